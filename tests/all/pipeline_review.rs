//! Carrying on from a sealed record: `--prepare`, `--resume`, `repropose` and `resolve`.

use serde_json::{Value, json};

use crate::{
    pipeline::{expense, loaded, says},
    support::{Sandbox, example},
};

fn id(run: &Value) -> &str {
    run["id"].as_str().unwrap()
}

pub fn sound_proposal() -> Value {
    let claim = |id, value| json!({"id": id, "type": "calculation", "value": value, "support": ["claim:EC-217"]});
    let claims = [
        claim("requested_total", "328.4"),
        claim("allowed_total", "325.4"),
        claim("excluded_total", "3"),
    ];
    json!({"decision": "PARTIAL", "claims": claims})
}

fn prepare(sandbox: &Sandbox) -> Value {
    let source = std::fs::read_to_string(example("expense/playbook.toml")).unwrap();
    let path = sandbox.write("p.toml", source.replace("[contract]", "[contract]\nrevisions = 1"));
    sandbox.ok(&["run", path, "--set", "claim_id=EC-217", "--prepare"])
}

#[test]
fn prepare_hands_out_evidence_but_no_answer_and_resume_checks_against_it() {
    let sandbox = loaded("expense/evidence.jsonl");
    let envelope = prepare(&sandbox);
    let task = envelope["task"].to_string();
    assert!(task.contains("meal_cap_gbp") && !task.contains("325.4"), "{task}");
    sandbox.load(&[
        json!({"address": "policy:P-17", "valid_from": "2026-04-01", "data": {"meal_cap_gbp": 99}}),
    ]);

    let (bad, good) = (
        example("expense/bad-proposal.json"),
        sandbox.write("good.json", sound_proposal().to_string()),
    );
    assert!(sandbox.refused(&["run", "--resume", id(&envelope)]).contains("needs a proposal"));
    let other =
        ["run", &example("expense/playbook.toml"), "--resume", id(&envelope), "--proposal", good];
    assert!(sandbox.refused(&other).contains("is not the playbook"));

    let first =
        sandbox.expect(1, &["run", "p.toml", "--resume", id(&envelope), "--proposal", &bad]);
    says(&first, "REVISE", "allowed_total");
    says(
        &sandbox.ok(&["run", "--resume", &id(&first)[..12], "--proposal", good]),
        "ACCEPT",
        "£325.40",
    );
    assert!(
        sandbox
            .refused(&["run", "--resume", id(&first), "--proposal", good])
            .contains("ended in ACCEPT")
    );
}

#[test]
fn going_back_to_the_envelope_does_not_renew_the_budget() {
    let sandbox = loaded("expense/evidence.jsonl");
    let envelope = prepare(&sandbox);
    let attempt =
        ["run", "--resume", id(&envelope), "--proposal", &example("expense/bad-proposal.json")];
    assert_eq!(sandbox.expect(1, &attempt)["disposition"], "REVISE");
    says(&sandbox.expect(1, &attempt), "REJECT", "No revision is left");
    assert!(sandbox.refused(&attempt).contains("ended in REJECT"));
}

#[test]
fn the_proposal_stage_runs_again_on_the_frozen_envelope() {
    let sandbox = loaded("expense/evidence.jsonl");
    let rejected = expense(&sandbox, 1, &["--proposal", &example("expense/bad-proposal.json")]);
    sandbox.load(&[json!({"address": "policy:P-17", "repeal": true, "valid_from": "2026-04-01"})]);
    let again = sandbox.ok(&["repropose", id(&rejected)]);
    says(&again, "ACCEPT", "£325.40");
    assert_eq!(
        (&again["before"]["disposition"], &again["follows"]["reproposes"]),
        (&json!("REJECT"), &rejected["id"])
    );
}

#[test]
fn an_id_gives_no_sight_of_forbidden_evidence() {
    let sandbox = loaded("expense/evidence.jsonl");
    sandbox.ok(&["restrict", "policy:P-17", "finance"]);
    let run = expense(&sandbox, 0, &[]);
    assert!(
        sandbox
            .refused(&["repropose", id(&run), "--as", "eve"])
            .contains("no run of yours has the id")
    );
    sandbox.ok(&["grant", "eve", "finance"]);
    sandbox.ok(&["repropose", id(&run), "--as", "eve"]);
}

#[test]
fn a_named_reviewer_resolves_an_escalation_once_with_a_listed_code() {
    let sandbox = Sandbox::new();
    let source = std::fs::read_to_string(example("triage/playbook.toml")).unwrap();
    let path =
        sandbox.write("p.toml", source.replace("[contract]", "[contract]\nreviewers = ['ana']"));
    let input = sandbox
        .write("in.json", r#"{"risk_score": 0.9, "evidence_count": 3, "identity_verified": true}"#);
    let [first, second] = [(); 2].map(|()| sandbox.expect(1, &["run", path, "--input", input]));
    says(&first, "ESCALATE", "at or above 0.8. Next: Have a reviewer");

    let resolve = |run, ruling, reason, reader| {
        ["resolve", id(run), ruling, "--reason", reason, "--as", reader]
    };
    assert!(
        sandbox
            .refused(&resolve(&first, "--accept", "RISK_CONFIRMED", "bob"))
            .contains("only ana may")
    );
    assert!(sandbox.refused(&resolve(&first, "--accept", "FINE", "ana")).contains("FALSE_ALARM"));
    let accepted = sandbox.ok(&resolve(&first, "--accept", "RISK_CONFIRMED", "ana"));
    assert_eq!(
        (&accepted["decision"], &accepted["resolution"]["by"]),
        (&json!("REVIEW"), &json!("ana"))
    );
    assert!(
        sandbox
            .refused(&resolve(&first, "--reject", "FALSE_ALARM", "ana"))
            .contains("already resolved")
    );
    assert!(
        sandbox
            .refused(&resolve(&accepted, "--reject", "FALSE_ALARM", "ana"))
            .contains("not ESCALATE")
    );
    says(
        &sandbox.expect(1, &resolve(&second, "--reject", "FALSE_ALARM", "ana")),
        "REJECT",
        "(FALSE_ALARM)",
    );
}
