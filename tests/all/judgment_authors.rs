//! Programs and scripted models as author and adversary.

use serde_json::{Value, json};

use crate::{
    judgment::{id, judge, sound, waiting},
    pipeline::loaded,
    pipeline_models::{completion, serve},
    support::{Sandbox, example, strings},
};

fn author(sandbox: &Sandbox, code: i32, flags: &[&str]) -> Value {
    let case = example("revenue/case.json");
    sandbox.expect(code, &[&["judge", "author", &case, "--config", "config.toml"], flags].concat())
}

/// Anchors to the first sentence of the paragraph that best matches the case.
fn draft(conclusion: &str) -> Value {
    let rival = |mut step: Value| {
        (step["alternative"], step["rejected_because"]) =
            (json!("One obligation."), json!("Partners do it."));
        step
    };
    json!({
        "interpretations": [rival(json!({"text": "Another firm could perform the implementation work.", "anchor": "s1/01", "facts": ["f3"]}))],
        "thresholds": [rival(json!({
            "text": "The middle of the range.", "anchor": "s1/01", "derivation": "The mean.", "value": 30000,
            "inputs": [{"name": "low", "value": 27000, "from": "f3"}, {"name": "high", "value": 33000, "from": "f3"}],
            "expression": "(low + high) / 2", "sensitivity": "Small.", "confidence_percent": 70,
        }))],
        "conclusion": rival(json!({
            "text": conclusion, "decision": "SEPARATE", "confidence_percent": 85, "in_comfort_zone": true, "comfort_reason": "Plain.",
        })),
        "open_questions": [],
    })
}

fn attack(text: &str) -> Value {
    json!({"challenges": [{"dimension": "completeness", "node": "i1", "text": text}]})
}

fn answer(chosen: &str) -> Value {
    json!({"reason": "Partners are independent.", "move": chosen, "wording": "Partners are our agents."})
}

const BOTH: [&str; 4] = ["--author", "m", "--adversary", "m"];

#[test]
fn prepare_gives_the_standards_in_force_on_the_date() {
    let (sandbox, case) = (loaded("revenue/evidence.jsonl"), example("revenue/case.json"));
    let prepared = sandbox.ok(&["judge", "prepare", &case, "--top", "1"]);
    let captured = &prepared["nodes"][2]["captured"];
    assert_eq!(
        [&captured["address"], &captured["edition"]],
        ["Example Revenue Standard#3", "fictional-2025"]
    );
}

#[test]
fn a_model_drafts_extends_and_is_accepted_when_nothing_new_comes() {
    let sandbox = loaded("revenue/evidence.jsonl");
    let script = [
        draft("It is separate."),
        attack("Are they agents?"),
        answer("add_alternative"),
        attack("Are they agents?"),
    ];
    let requests = serve(&sandbox, "", script.map(completion).into());
    let judged = author(&sandbox, 0, &BOTH);
    assert_eq!(strings(&judged["transcript"], "act"), ["challenge", "extend", "note"]);
    assert!(judged["record"].to_string().contains("Partners are our agents."));
    assert_eq!(judged["values"]["t1"], "30000");
    let messages = Vec::from_iter(requests.try_iter().map(|(_, body)| body["messages"].clone()));
    assert!(
        messages.iter().all(|it| it.as_array().unwrap().len() == 2)
            && messages[0][0] != messages[1][0]
    );
    // Standards that were retrieved and not used are no part of what it rests on.
    assert_eq!(judged["rests_on"].as_object().unwrap().len(), 3);
    sandbox.ok(&["replay", id(&judged)]);
}

#[test]
fn every_other_ending_is_an_escalation_that_says_why() {
    let sound = || draft("It is separate.");
    let endless = vec![sound(), attack("One."), answer("defend"), attack("Two."), answer("defend")];
    let mut invented = answer("defend");
    invented["decision"] = json!("SEPARATE");
    for (script, why) in [
        (endless, "the budget of rounds, 2, is spent"),
        (vec![json!("prose"), json!({})], "it has no conclusion"),
        (vec![sound(), json!({"verdict": "fine"})], "does not fit the form"),
        (vec![sound(), attack("One."), json!(7), attack("One.")], "Challenges to answer"),
        (
            vec![
                draft("It is worth $99."),
                json!({"challenges": []}),
                invented,
                json!({"challenges": []}),
            ],
            "Questions for a reviewer",
        ),
    ] {
        let sandbox = loaded("revenue/evidence.jsonl");
        let _requests =
            serve(&sandbox, "retries = 0", script.into_iter().map(completion).collect());
        let judged = author(&sandbox, 1, &[&BOTH[..], &["--rounds", "2"]].concat());
        assert_eq!(judged["disposition"], "ESCALATE");
        assert!(
            judged["answer"].as_str().unwrap().contains(why),
            "{why} is not in {}",
            judged["answer"]
        );
        sandbox.ok(&["replay", id(&judged)]);
        assert!(sandbox.run(&["judge", "memo", id(&judged)]).stdout.contains("ESCALATE"));
    }
}

#[test]
fn what_an_author_was_shown_labels_the_judgment() {
    let sandbox = loaded("revenue/evidence.jsonl");
    let text = "Counsel's view is that the partners are not independent of us.";
    sandbox.load(&[json!({"address": "Advice#1", "valid_from": "2020-01-01", "text": text, "labels": ["legal"]})]);
    sandbox.write("draft.json", sound("acme-implementation", "X").to_string());
    sandbox.write("config.toml", "[tool.p]\ncommand = ['cat', 'draft.json']");
    let judged = author(&sandbox, 1, &["--author", "p", "--source", "Advice"]);
    assert!(judged["transcript"].to_string().contains("may not change"));
    sandbox.refused(&["judge", "memo", id(&judged), "--as", "eve"]);
    sandbox.ok(&["replay", id(&judged)]);
}

#[test]
fn adversaries_take_turns_and_a_program_cannot_drop_a_challenge() {
    let (sandbox, record) = (loaded("revenue/evidence.jsonl"), sound("a", "X"));
    sandbox.write("same.json", record.to_string());
    sandbox.write("quiet.json", json!({"challenges": []}).to_string());
    sandbox.write("sharp.json", attack("Are they agents?").to_string());
    let tools = ["same", "quiet", "sharp"]
        .map(|it| format!("[tool.{it}]\ncommand = ['cat', '{it}.json']\n"));
    let config = sandbox.write("config.toml", tools.concat());
    let flags =
        ["--config", config, "--author", "same", "--adversary", "quiet", "--adversary", "sharp"];
    let judged = judge(&sandbox, 1, "seal", &record, &flags);
    assert_eq!(judged["disposition"], "ESCALATE");
    assert_eq!(waiting(&judged)[0]["challenge"]["by"], "program sharp");
}
