//! Tools: types, authority, time-outs, keys, and replies that a rerun reuses.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::json;

use super::*;
use Disposition::*;

const FX: &str = r#"
name = "fx"
answer = "{euros}"
[contract]
[input]
pounds = "number"
[tool.euros]
use = "convert"
with = { amount = "pounds" }
"#;

#[derive(Clone)]
struct Fake {
    info: ToolInfo,
    reply: fn() -> Result<Json, ToolError>,
    calls: Arc<Mutex<Vec<ToolCall>>>,
}

impl Fake {
    fn new(reply: fn() -> Result<Json, ToolError>) -> Self {
        let info = ToolInfo::new("convert", "3")
            .arguments(json!({"properties": {"amount": {"type": "number", "minimum": 0}}}))
            .result(json!({"type": "number"}));
        Self { info, reply, calls: Arc::default() }
    }

    fn run(&self, desk: &Desk, source: &str, pounds: i32) -> Manifest {
        desk.run_with(source, json!({"pounds": pounds}), &RunOptions::new().tool(self.clone()))
    }

    fn keys(&self) -> Vec<String> {
        self.calls.lock().unwrap().iter().map(|call| call.idempotency_key.clone()).collect()
    }
}

impl Tool for Fake {
    fn info(&self) -> ToolInfo {
        self.info.clone()
    }

    fn call(&self, call: &ToolCall) -> Result<Json, ToolError> {
        self.calls.lock().unwrap().push(call.clone());
        (self.reply)()
    }
}

#[test]
fn the_same_call_has_the_same_key_and_a_rerun_makes_none() {
    let (desk, tool) = (Desk::new(""), Fake::new(|| Ok(json!(12))));
    for pounds in [10, 10, 11] {
        ends(&tool.run(&desk, FX, pounds), Accept, "12");
    }
    let keys = tool.keys();
    assert!(keys.len() == 3 && keys[0] == keys[1] && keys[1] != keys[2]);
}

#[test]
fn each_failure_has_its_class() {
    let desk = Desk::new("");
    let sound = Fake::new(|| Ok(json!(12)));
    ends(&sound.run(&desk, FX, -1), Abstain, "(arguments: ");
    ends(&sound.run(&desk, &format!("{FX}requires = 'pounds < 5'"), 9), Abstain, "(precondition: ");
    assert!(sound.keys().is_empty());
    ends(&sound.run(&desk, &format!("{FX}returns = 'date'"), 1), Abstain, "(result: ");
    ends(&Fake::new(|| Ok(json!("12"))).run(&desk, FX, 1), Abstain, "(result: ");
    ends(&Fake::new(|| panic!("on purpose")).run(&desk, FX, 1), Abstain, "(failed: it panicked");
    ends(&desk.run(FX, json!({"pounds": 1})), Abstain, "(unavailable: no tool is named convert");

    let stuck = Fake::new(|| {
        std::thread::sleep(Duration::from_secs(3600));
        Ok(json!(12))
    });
    ends(&stuck.run(&desk, &format!("{FX}timeout_seconds = 0.01"), 1), Abstain, "(timeout: ");
    let limited =
        stuck.run(&desk, &FX.replace("[contract]", "[contract]\ntime_limit_seconds = 0.01"), 1);
    assert!(limited.body.outcome.blockers.iter().any(|blocker| blocker.id == "time_limit"));
}

#[test]
fn an_effect_needs_the_contract_and_a_case_that_stands() {
    let desk = Desk::new("");
    let mut tool = Fake::new(|| Ok(json!(12)));
    tool.info = tool.info.effect("trade");
    ends(&tool.run(&desk, FX, 1), Abstain, "does not allow the effect trade");
    let allowed = FX.replace("[contract]", "[contract]\neffects = ['trade']");
    let unmet = format!("{allowed}[evidence.mandate]\nget = '\"mandate\"'");
    assert_eq!(tool.run(&desk, &unmet, 1).disposition(), Abstain);
    let refused =
        format!("{allowed}[check.small]\nrequire = 'pounds < limit'\n[values]\nlimit = '5'");
    assert_eq!(tool.run(&desk, &refused, 9).disposition(), Abstain);
    assert!(tool.keys().is_empty());
    ends(&tool.run(&desk, &refused, 1), Accept, "12");
}

#[test]
fn an_advisory_tool_may_fail_or_hold_but_never_release() {
    let source = |rule: &str| {
        format!(
            "{}advisory = true\n{rule}\n[[rule]]\nid = 'OK'\ndecide = 'GO'",
            FX.replace("answer = \"{euros}\"", "")
        )
    };
    let desk = Desk::new("");
    ends(&desk.run(&source(""), json!({"pounds": 1})), Accept, "GO");
    let warning = "[[rule]]\nid = 'BIG'\nwhen = 'euros > 10'\ndecide = 'STOP'\n";
    let error = Playbook::parse(&source(warning)).unwrap_err();
    assert!(error.to_string().contains("advisory tool `euros`"), "{error}");
    let held = source(&format!("{warning}hold = 'ESCALATE'"));
    ends(&Fake::new(|| Ok(json!(12))).run(&desk, &held, 1), Escalate, "BIG");
}

#[test]
fn a_rerun_with_other_arguments_is_flagged_and_calls_nothing() {
    let (desk, tool) = (Desk::new(""), Fake::new(|| Ok(json!(12))));
    let body = tool.run(&desk, FX, 10).body;
    let doubled =
        Playbook::parse(&FX.replace("amount = \"pounds\"", "amount = \"2 * pounds\"")).unwrap();
    let again = rerun(&body, &doubled, &mut desk.view().inquiry()).unwrap().outcome;
    assert_eq!((again.disposition, again.unrecorded, tool.keys().len()), (Abstain, true, 1));
}

#[test]
fn built_in_tools_are_exact_and_typed() {
    let desk = Desk::new("");
    let run = |tool: &str, a: &str, b: &str| {
        desk.run(
            &format!("name = 'n'\n[tool.it]\nuse = '{tool}'\nwith = {{ a = {a}, b = {b} }}"),
            json!({}),
        )
    };
    ends(&run("add", "0.1", "0.2"), Accept, "it = 0.3.");
    ends(&run("subtract", "1", "2.50"), Accept, "it = -1.50.");
    ends(&run("days_between", "2024-02-01", "2024-03-01"), Accept, "it = 29.");
    ends(&run("divide", "1", "0"), Abstain, "(failed: ");
    ends(&run("multiply", "true", "2"), Abstain, "(arguments: ");
}
