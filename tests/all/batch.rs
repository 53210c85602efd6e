//! `run --batch`.

use serde_json::json;

use crate::support::{Sandbox, strings};

const PLAYBOOK: &str = "name = 'cap'\ninput = { meal = 'number', rate = 'number' }\nevidence.cap.get = '\"cap\"'\n\
    [[rule]]\nid = 'OVER'\nwhen = 'meal * rate > cap.data.gbp'\ndecide = 'PARTIAL'\nbecause = 'Over.'\n\
    [[rule]]\nid = 'WITHIN'\ndecide = 'FULL'\nbecause = 'Within.'\n";

fn cap(gbp: u32) -> serde_json::Value {
    json!({"address": "cap", "valid_from": "2020-01-01", "data": {"gbp": gbp}})
}

#[test]
fn each_line_is_decided_as_a_run_of_its_own_would_be_and_sealed_once() {
    let sandbox = Sandbox::new();
    sandbox.load(&[cap(35)]);
    let run = ["run", sandbox.write("cap.toml", PLAYBOOK), "--set", "rate=1"];
    let lines = sandbox.write("in.jsonl", "{\"meal\": 30}\r\n\r\n{\"meal\": 38}\r\n{\"meal\": 50}");
    let batch = [&run[..], &["--batch", lines, "--key", "night"]].concat();
    let runs = sandbox.ok(&batch)["runs"].take();
    assert_eq!(
        (strings(&runs, "decision").join(" "), &runs[1]["line"]),
        ("FULL PARTIAL PARTIAL".into(), &json!(3))
    );
    assert_eq!(sandbox.load(&[cap(40)])["affected"], 3);
    assert_eq!(sandbox.ok(&batch)["runs"], runs, "a retry returns what was sealed");

    let alone = sandbox.ok(&[&run[..], &["--set", "meal=38", "--at-commit", "1"]].concat());
    assert_eq!(alone["fingerprint"], runs[1]["fingerprint"]);
    assert_eq!(sandbox.ok(&["replay", runs[1]["id"].as_str().unwrap()])["ok"], true);
    let impact = sandbox.ok(&["impact", "--commit", "3"]);
    assert_eq!(strings(&impact["manifests"], "outcome")[..3], ["same", "changed", "same"]);
    sandbox.ok(&["check"]);
}

#[test]
fn a_bad_line_seals_nothing_and_an_abstention_exits_1() {
    let sandbox = Sandbox::new();
    let run =
        ["run", sandbox.write("cap.toml", PLAYBOOK), "--set", "rate=1", "--batch", "in.jsonl"];
    for bad in ["{\"mael\": 2}", "{\"meal\": \"lots\"}", "[1]", "{\"meal\": "] {
        sandbox.write("in.jsonl", format!("{{\"meal\": 1}}\n{bad}\n"));
        assert!(sandbox.refused(&run).contains("in.jsonl, line 2"), "{bad}");
    }
    assert_eq!(sandbox.ok(&["log"])["commits"].as_array().unwrap().len(), 1);
    sandbox.write("in.jsonl", "{\"meal\": 1}\n".repeat(1001));
    assert_eq!(sandbox.expect(1, &run)["dispositions"], json!({"ABSTAIN": 1001}));
    assert_eq!(sandbox.ok(&["log"])["commits"].as_array().unwrap().len(), 3, "two groups");
}
