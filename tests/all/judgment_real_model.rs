//! A real model as author and adversary. `.ci/model` starts it and runs this.

use serde_json::json;

use crate::{
    judgment::{id, judge, waiting},
    support::{Sandbox, strings},
};

#[test]
#[ignore = "needs a model server"]
fn the_loop_ends_within_budget_in_a_valid_record_that_is_accepted_or_escalated() {
    // A small model fills every list to its limit, so the case is one sentence and one fact.
    let sandbox = Sandbox::new();
    let says = "The tenant gave notice by email.";
    sandbox.load(&[
        json!({"address": "Lease#1", "valid_from": "2020-01-01", "text": "The tenant must give notice in a form that is reasonable."}),
        json!({"address": "file:notice", "valid_from": "2020-01-01", "text": says}),
    ]);
    let url = std::env::var("KNOWABLE_MODEL_URL").expect("KNOWABLE_MODEL_URL names the server");
    let settings = "model = 'small'\nrequest.temperature = 0\ntimeout_seconds = 160\nrequest.repeat_penalty = 1.15";
    let config = sandbox.write("config.toml", format!("[model.m]\nurl = '{url}'\n{settings}"));
    let fact = json!({"id": "f1", "type": "fact", "text": says, "source": "file:notice"});
    let case = json!({"case": "notice", "question": "Was the notice reasonable?", "valid": "2026-01-01", "nodes": [fact]});
    let case = sandbox.write("case.json", case.to_string());
    let roles = ["judge", "author", case, "--author", "m", "--adversary", "m", "--config", config];
    let budget = ["--rounds", "2", "--max-seconds", "160", "--json"];
    let judged = sandbox.run(&[&roles[..], &budget].concat()).json();
    println!("{}", sandbox.run(&["judge", "memo", id(&judged)]).stdout);

    let turns = judged["transcript"].as_array().unwrap();
    assert!(turns.iter().all(|turn| turn["round"].as_u64().unwrap() <= 2));
    assert!(
        !judged["transcript"].to_string().contains("status"),
        "the server must take every form"
    );
    // Any reply that fits this form is a valid record, so only silence could fail to give one.
    judge(&sandbox, 0, "validate", &judged["record"], &[]);
    if judged["disposition"] == "ACCEPT" {
        assert!(waiting(&judged).is_empty());
        assert_eq!(turns.last().unwrap()["text"], "Nothing new.");
    } else {
        assert_eq!(judged["disposition"], "ESCALATE");
        assert!(!strings(&judged["checks"], "detail").concat().is_empty());
    }
    sandbox.ok(&["replay", id(&judged)]);
}
