//! A real model as author and adversary. `.ci/model` starts it and runs this.

use crate::{
    judgment::{id, judge, waiting},
    pipeline::loaded,
    support::{example, strings},
};

#[test]
#[ignore = "needs a model server"]
fn the_loop_ends_within_budget_in_a_valid_record_or_an_honest_escalation() {
    let sandbox = loaded("revenue/evidence.jsonl");
    let url = std::env::var("KNOWABLE_MODEL_URL").expect("KNOWABLE_MODEL_URL names the server");
    let settings = "model = 'small'\ntimeout_seconds = 160\nrequest.repeat_penalty = 1.15";
    let config = sandbox.write("config.toml", format!("[model.m]\nurl = '{url}'\n{settings}"));
    let case = example("revenue/case.json");
    let roles = ["judge", "author", &case, "--author", "m", "--adversary", "m", "--config", config];
    let budget = ["--top", "2", "--rounds", "2", "--max-seconds", "160", "--json"];
    let judged = sandbox.run(&[&roles[..], &budget].concat()).json();
    println!("{}", sandbox.run(&["judge", "memo", id(&judged)]).stdout);

    let turns = judged["transcript"].as_array().unwrap();
    assert!(turns.iter().all(|turn| turn["round"].as_u64().unwrap() <= 2));
    assert!(
        !judged["transcript"].to_string().contains("status"),
        "the server must take every form"
    );
    let checks = judged["checks"].as_array().unwrap();
    let valid = checks[0]["id"] == "valid_record" && checks[0]["passed"] == true;
    judge(&sandbox, i32::from(!valid), "validate", &judged["record"], &[]);
    if judged["disposition"] == "ACCEPT" {
        assert!(valid && waiting(&judged).is_empty());
        assert_eq!(turns.last().unwrap()["text"], "Nothing new.");
    } else {
        assert_eq!(judged["disposition"], "ESCALATE");
        assert!(!strings(&judged["checks"], "detail").concat().is_empty());
    }
    sandbox.ok(&["replay", id(&judged)]);
}
