//! The worked examples, through the binary, and a small run of the fault study.

#[path = "../../benches/fault_study/mod.rs"]
mod fault_study;

use serde_json::{Value, json};

use crate::support::{Sandbox, example, strings};

pub fn loaded(rows: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", &example(rows)]);
    sandbox
}

/// Runs the expense example on claim EC-217.
#[track_caller]
pub fn expense(sandbox: &Sandbox, code: i32, flags: &[&str]) -> Value {
    let run = ["run", &example("expense/playbook.toml"), "--set", "claim_id=EC-217"];
    sandbox.expect(code, &[&run, flags].concat())
}

pub fn not_passed(run: &Value) -> Vec<String> {
    let checks = run["checks"].as_array().unwrap().iter();
    strings(&checks.filter(|check| check["passed"] == false).cloned().collect(), "id")
}

#[track_caller]
pub fn says(run: &Value, disposition: &str, words: &str) {
    assert_eq!(run["disposition"], disposition, "{run:#}");
    assert!(
        run["answer"].as_str().unwrap().contains(words),
        "{words:?} is not in {}",
        run["answer"]
    );
}

fn score(run: &Value) -> (usize, usize) {
    let all = run["checks"].as_array().unwrap().len();
    (all - not_passed(run).len(), all)
}

#[test]
fn the_expense_claim_is_accepted_with_nine_checks_and_a_receipt_from_every_stage() {
    let run = expense(&loaded("expense/evidence.jsonl"), 0, &[]);
    says(&run, "ACCEPT", "Reimburse £325.40; £3.00 is above the meal cap");
    assert_eq!((score(&run), &run["decision"]), ((9, 9), &json!("PARTIAL")));
    let mut stages = strings(&run["receipts"], "stage");
    stages.dedup();
    assert_eq!(
        stages.join(" "),
        "contract decomposition evidence tools proposal verification disposition answer"
    );
}

#[test]
fn a_lapsed_policy_abstains_with_eight_of_nine() {
    let sandbox = loaded("expense/stale.jsonl");
    let run = expense(&sandbox, 1, &[]);
    says(&run, "ABSTAIN", "no version of policy:P-17 is in force on 2026-07-14. Next: Load");
    assert_eq!((score(&run), &run["checks"][0]["id"]), ((8, 9), &json!("policy_effective")));
    assert!(run["decision"].is_null() && !run["answer"].as_str().unwrap().contains('£'));
    let shown =
        sandbox.run(&["run", &example("expense/playbook.toml"), "--set", "claim_id=EC-217"]).stdout;
    assert!(
        shown.contains("NOT IN FORCE; edition 3") && shown.contains("did not qualify"),
        "{shown}"
    );
}

#[test]
fn a_bad_proposal_is_rejected_with_six_of_nine_and_kept_out_of_the_answer() {
    let run = expense(
        &loaded("expense/evidence.jsonl"),
        1,
        &["--proposal", &example("expense/bad-proposal.json")],
    );
    says(&run, "REJECT", "allowed_total, excluded_total, decision_consistency");
    assert_eq!(score(&run), (6, 9));
    assert!(run["decision"].is_null() && !run["answer"].as_str().unwrap().contains("328"));
    assert_eq!(run["proposals"][0]["samples"][0]["proposal"]["decision"], "FULL");
}

#[test]
fn other_amounts_give_other_answers() {
    let rows = std::fs::read_to_string(example("expense/evidence.jsonl")).unwrap();
    for (train, hotel, meal, answer) in [
        ("0.10", "0.2", "35", "Yes. Reimburse £35.30; £0.00 is excluded."),
        ("99.99", "180.01", "12.5", "No. Reimburse £292.49; £0.01 is above the hotel cap."),
        ("1000", "200", "41.5", "No. Reimburse £1215.00; £26.50 is above the hotel and meal caps."),
    ] {
        let sandbox = Sandbox::new();
        let rows = rows.replace("128.40", train).replace("162.00", hotel).replace("38.00", meal);
        sandbox.ok(&["load", sandbox.write("rows.jsonl", rows)]);
        let run = expense(&sandbox, 0, &[]);
        assert_eq!((&run["answer"], score(&run)), (&json!(answer), (9, 9)));
    }
}

#[test]
fn the_credit_playbook_refers_back_and_cannot_approve() {
    let (sandbox, path) = (loaded("credit/evidence.jsonl"), example("credit/playbook.toml"));
    let command = ["run", &path, "--set", "application_id=A-88"];
    let run = sandbox.ok(&command);
    says(&run, "ACCEPT", "CreditPolicy#4.1 needs 2 years, and the file has 1");
    assert_eq!(
        (&run["decision"], &run["effects"]),
        (&json!("REFER_BACK"), &json!(["draft_refer_back"]))
    );

    let run = sandbox
        .expect(1, &[&command[..], &["--proposal", &example("credit/approve.json")]].concat());
    says(&run, "REJECT", "within_authority");
    assert_eq!((&run["blockers"][0]["stage"], &run["effects"]), (&json!("contract"), &json!([])));

    let source = std::fs::read_to_string(&path).unwrap();
    let edited = sandbox
        .write("p.toml", source.replace("decide = \"READY_FOR_REVIEW\"", "decide = \"APPROVE\""));
    assert!(
        sandbox
            .refused(&["run", edited, "--set", "application_id=A-88"])
            .contains("not in the contract")
    );
}

#[test]
fn a_product_is_a_contract_a_receipt_and_an_answer() {
    let run = Sandbox::new().ok(&[
        "run",
        &example("multiply/playbook.toml"),
        "--set",
        "a=17",
        "--set",
        "b=19",
    ]);
    assert_eq!(run["answer"], "17 × 19 = 323");
    assert_eq!(strings(&run["receipts"], "stage"), ["contract", "tools", "answer"]);
    assert_eq!(run["receipts"][1]["assertion"], "product = multiply(a: 17, b: 19) = 323");
}

#[test]
fn triage_defers_what_is_unknown_and_its_forced_denial_outranks_risk() {
    let sandbox = Sandbox::new();
    let input = sandbox.write("in.json", r#"{"risk_score": 0.95, "evidence_count": 3}"#);
    let command = ["run", &example("triage/playbook.toml"), "--input", input];
    let run = sandbox.ok(&command);
    assert_eq!(
        (&run["decision"], &run["packet"]["uncertainty_tags"]),
        (&json!("DEFER"), &json!(["UNKNOWN"]))
    );
    let run =
        sandbox
            .ok(&[&command[..], &["--set", "identity_verified=true", "--set", "blocked=true"]]
                .concat());
    assert_eq!(
        (&run["decision"], &run["packet"]["fired_rules"]),
        (&json!("DENY"), &json!(["FORCED_DENIAL"]))
    );
}

#[test]
fn bad_input_is_refused_and_seals_nothing() {
    let (sandbox, path) = (Sandbox::new(), example("multiply/playbook.toml"));
    let before = sandbox.ok(&["log"]);
    for (flags, words) in [
        (&["--set", "a=17"][..], "the input `b` is missing"),
        (&["--set", "a=17", "--set", "b=many"], "`b` must be a number"),
        (&["--set", "a=1", "--set", "bb=2"], "did you mean `b`"),
        (&["--set", "a"], "has no `=`"),
        (&["--set", "a=1", "--set", "a=2"], "twice"),
        (&["--input", sandbox.write("list.json", "[1]")], "list.json: the input must be an object"),
        (
            &[
                "--proposal",
                sandbox.write("p.json", r#"{"claims": [{"id": "c", "type": "hunch"}]}"#),
            ],
            "p.json, /claims/0/type",
        ),
        (&["--proposer", "gpt"], "no model is named gpt"),
    ] {
        let said = sandbox.refused(&[&["run", &path], flags].concat());
        assert!(said.contains(words), "{said}");
    }
    assert_eq!(sandbox.ok(&["log"]), before);
}

#[test]
fn a_retry_with_a_key_seals_once() {
    let sandbox = loaded("expense/evidence.jsonl");
    let [first, retry, other] = ["k", "k", "l"].map(|key| expense(&sandbox, 0, &["--key", key]));
    assert!(first["id"] == retry["id"] && first["id"] != other["id"]);
    assert_eq!(first["fingerprint"], other["fingerprint"]);
}

#[test]
fn no_injected_fault_is_accepted_and_no_clean_case_refused() {
    let trials = fault_study::run(144, 7);
    let report = fault_study::report(&trials);
    assert!(trials.iter().all(|trial| trial.is_right() && trial.is_attributed()), "{report}");
    assert!(report.contains("False acceptances: 0 of 108. With the checks off: 108"), "{report}");
}
