//! A real model, too small to be right, in each role. `.ci/model` starts it and runs these.

use serde_json::{Value, json};

use crate::{
    pipeline::{expense, loaded, not_passed},
    support::{Sandbox, example},
};

fn configure(sandbox: &Sandbox) -> &'static str {
    let url = std::env::var("KNOWABLE_MODEL_URL").expect("KNOWABLE_MODEL_URL names the server");
    let settings = "model = 'small'\nrequest.temperature = 0\ntimeout_seconds = 300\nrequest.max_tokens = 1500";
    sandbox.write("config.toml", format!("[model.m]\nurl = '{url}'\n{settings}"))
}

fn run(sandbox: &Sandbox, args: &[&str]) -> Value {
    let run = sandbox.run(&[args, &["--json", "--config", configure(sandbox)]].concat()).json();
    println!(
        "{}: {}\n{}\n{}",
        run["disposition"], run["answer"], run["proposals"], run["explanation"]
    );
    sandbox.ok(&["replay", run["id"].as_str().unwrap()]);
    run
}

#[test]
#[ignore = "needs a model server"]
fn its_proposal_is_released_only_if_every_amount_is_right() {
    let sandbox = loaded("expense/evidence.jsonl");
    let run = run(
        &sandbox,
        &["run", &example("expense/playbook.toml"), "--set", "claim_id=EC-217", "--proposer", "m"],
    );
    let proposal = &run["proposals"][0]["samples"][0]["proposal"];
    let claims = proposal["claims"].as_array().expect("the reply fits the schema");
    let mut wrong = Vec::new();
    for (id, right) in
        [("requested_total", 328.4), ("allowed_total", 325.4), ("excluded_total", 3.0)]
    {
        let claimed = claims.iter().find(|claim| claim["id"] == id);
        let value = claimed.and_then(|claim| claim["value"].as_str()?.trim().parse::<f64>().ok());
        wrong.extend((value != Some(right)).then_some(id));
    }
    wrong.extend((proposal["decision"] != "PARTIAL").then_some("decision_consistency"));
    let mut failed = not_passed(&run);
    assert_eq!(run["disposition"], if failed.is_empty() { "ACCEPT" } else { "REJECT" });
    failed.retain(|id| id != "claim_support");
    assert_eq!(failed, wrong);
}

#[test]
#[ignore = "needs a model server"]
fn its_explanation_changes_nothing_that_was_decided() {
    let sandbox = loaded("expense/evidence.jsonl");
    let run = run(
        &sandbox,
        &["run", &example("expense/playbook.toml"), "--set", "claim_id=EC-217", "--explainer", "m"],
    );
    assert_eq!(run["fingerprint"], expense(&sandbox, 0, &[])["fingerprint"]);
    let explanation = &run["explanation"];
    assert!(explanation["text"].as_str().unwrap().contains("PARTIAL"));
    assert_eq!(explanation["by"] == "template", explanation["refused"].is_array());
    assert!(!explanation["refused"].to_string().contains("reply"), "the reply fits the schema");
}

#[test]
#[ignore = "needs a model server"]
fn as_a_judge_it_gives_a_verdict() {
    let sandbox = Sandbox::new();
    sandbox.load(&[json!({"address": "Act#1", "valid_from": "2020-01-01", "text": "Notice must be in writing."})]);
    let source = "name = 'n'\n[evidence.act]\nget = '\"Act#1\"'\n\
        [claim.written]\ntype = 'entailment'\ntext = 'Notice has to be written.'\nsupport = ['act']";
    let run = run(&sandbox, &["run", sandbox.write("p.toml", source), "--judge", "m"]);
    let check =
        run["checks"].as_array().unwrap().iter().find(|check| check["id"] == "written").unwrap();
    assert!(check["detail"].as_str().unwrap().starts_with("The judge finds"), "{check}");
    assert_eq!(run["disposition"] == "ACCEPT", check["passed"] == true);
}
