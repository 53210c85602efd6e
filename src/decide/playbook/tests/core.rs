//! The fixed core of the playbook language, fingerprints, and reruns.

use serde_json::json;

use super::*;
use crate::{ErrorKind, model::wording};
use Disposition::*;

pub const MEAL_CAP: &str = r#"
name = "meal-cap"
question = "Can claim {claim_id} be reimbursed in full?"

[input]
claim_id = "string"

[evidence.claim]
get = '"claim:" + claim_id'

[evidence.policy]
get = '"policy:P-17"'
valid = "date(claim.data.travel_date)"

[values]
excess = "max(0, claim.data.meal_gbp - policy.data.meal_cap_gbp)"

[[rule]]
id = "OVER_CAP"
when = "excess > 0"
decide = "PARTIAL"
because = "£{excess} is above the meal cap."

[[rule]]
id = "WITHIN_CAP"
decide = "FULL"
because = "The meal is within the cap."
"#;

pub const ROWS: &str = r#"
{"address": "Handbook#4.2", "valid_from": "2020-01-01", "text": "Meals are capped at £35."}
{"address": "policy:P-17", "valid_from": "2020-04-01", "labels": ["finance"], "data": {"meal_cap_gbp": 35.00}, "derived_from": ["Handbook#4.2"]}
{"address": "claim:over", "valid_from": "2020-01-01", "data": {"travel_date": "2020-07-14", "meal_gbp": 38.00}}
{"address": "claim:under", "valid_from": "2020-01-01", "data": {"travel_date": "2020-07-14", "meal_gbp": 12}}
{"address": "claim:early", "valid_from": "2020-01-01", "data": {"travel_date": "2020-02-02", "meal_gbp": 38}}
{"address": "claim:blank", "valid_from": "2020-01-01", "data": {"travel_date": "2020-07-14"}}
{"address": "claim:typo", "valid_from": "2020-01-01", "data": {"travel_date": "2020-07-14", "meal_gbp": "lots"}}
"#;

const AMENDMENT: &str = r#"{"address": "Handbook#4.2", "valid_from": "2020-01-01", "text": "Meals are capped at £40."}"#;

pub fn claim(id: &str) -> Json {
    json!({"claim_id": id})
}

#[test]
fn the_first_rule_that_decides_ends_the_run() {
    let desk = Desk::new(ROWS);
    let over = desk.run(MEAL_CAP, claim("over"));
    assert_eq!((over.decision(), over.answer()), (Some("PARTIAL"), "£3.00 is above the meal cap."));
    assert_eq!(over.values()["excess"], "3.00");
    assert_eq!(
        json!(over.body.outcome.packet),
        json!({
            "decision": "PARTIAL", "fired_rules": ["OVER_CAP"], "suppressed_rules": [],
            "uncertainty_tags": [], "inputs_used": ["claim.data.meal_gbp", "policy.data.meal_cap_gbp"],
            "rationale_points": ["£3.00 is above the meal cap."],
        })
    );
    assert!(!over.body.judged());
    assert_eq!(desk.run(MEAL_CAP, claim("under")).decision(), Some("FULL"));
}

#[test]
fn a_missing_field_or_a_wrong_type_is_never_false() {
    let desk = Desk::new(ROWS);
    for id in ["blank", "typo"] {
        let manifest = desk.run(MEAL_CAP, claim(id));
        ends(&manifest, Abstain, "OVER_CAP");
        ends(&manifest, Abstain, "meal_gbp");
        assert_eq!(manifest.decision(), None);
    }
}

#[test]
fn a_failed_check_is_told_from_those_it_stopped() {
    let manifest = Desk::new(ROWS).run(MEAL_CAP, claim("absent"));
    ends(&manifest, Abstain, "claim:absent");
    let statuses: Vec<_> =
        manifest.checks().iter().map(|check| (&*check.id, check.status)).collect();
    assert_eq!(
        statuses,
        [
            ("claim_effective", Status::Failed),
            ("policy_effective", Status::NotRun),
            ("decision_consistency", Status::NotRun)
        ]
    );
}

#[test]
fn arithmetic_runs_on_the_nearest_version_but_release_does_not() {
    let desk = Desk::new(ROWS);
    let manifest = desk.run(MEAL_CAP, claim("early"));
    ends(&manifest, Abstain, "no version of policy:P-17 is in force on 2020-02-02");
    assert_eq!((manifest.decision(), &manifest.values()["excess"]), (None, &json!("3.00")));
    assert_eq!(manifest.body.outcome.provisional, ["excess"]);

    let optional = MEAL_CAP.replace("valid = ", "optional = true\nvalid = ");
    let manifest = desk.run(&optional, claim("early"));
    ends(&manifest, Abstain, "OVER_CAP");
    assert_eq!(manifest.values()["excess"], Json::Null);
    let guarded = optional.replace("excess > 0", "policy != null and excess > 0");
    ends(&desk.run(&guarded, claim("early")), Accept, "within the cap");
}

#[test]
fn forbidden_evidence_gives_the_same_decision_as_none() {
    let run = |rows: &str| {
        let desk = Desk::new(rows);
        let view = desk.store.view(Reader::named("ana"), AsOf::now()).unwrap();
        Playbook::parse(MEAL_CAP).unwrap().run(view.inquiry(), claim("over")).unwrap().body.outcome
    };
    let without = Vec::from_iter(ROWS.lines().filter(|row| !row.contains("finance"))).join("\n");
    assert_eq!(run(ROWS), run(&without));
    assert_eq!(run(ROWS).disposition, Abstain);
}

#[test]
fn a_stale_parameter_blocks_release() {
    let desk = Desk::new(ROWS);
    desk.load(AMENDMENT);
    let manifest = desk.run(MEAL_CAP, claim("over"));
    ends(&manifest, Abstain, "policy:P-17 is STALE");
    assert!(manifest.body.outcome.is_stale());
}

#[test]
fn a_rule_is_stale_once_the_wording_it_encodes_changes_whether_or_not_it_fires() {
    let desk = Desk::new(ROWS);
    let hash = wording(&desk.view().get("Handbook#4.2", desk.view().valid()).unwrap()).short();
    let source = format!(
        "name = 'p'\n[input]\nmeal = 'number'\n\
         [[rule]]\nid = 'FREE'\nwhen = 'meal = 0'\ndecide = 'NONE'\n\
         [[rule]]\nid = 'CAP'\nwhen = 'meal > 35'\ndecide = 'PARTIAL'\n\
         encodes = {{ address = 'Handbook#4.2', wording = '{hash}' }}\n\
         [[rule]]\nid = 'ELSE'\ndecide = 'FULL'\n"
    );
    ends(&desk.run(&source, json!({"meal": 38})), Accept, "PARTIAL");
    desk.load(AMENDMENT);
    ends(&desk.run(&source, json!({"meal": 38})), Abstain, "Rule CAP is STALE");
    ends(&desk.run(&source, json!({"meal": 5})), Abstain, "Rule CAP is STALE");
    ends(&desk.run(&source, json!({"meal": 0})), Accept, "NONE");
}

#[test]
fn equal_decisions_have_equal_fingerprints_in_any_store() {
    let (one, other) = (
        Desk::new(ROWS),
        Desk::new(r#"{"address": "x", "valid_from": "2001-01-01", "text": "x"}"#),
    );
    other.load(ROWS);
    let mut seen = std::collections::BTreeSet::new();
    for id in ["over", "under", "early", "absent"] {
        let (first, second) = (one.run(MEAL_CAP, claim(id)), other.run(MEAL_CAP, claim(id)));
        assert_eq!(first.fingerprint(), second.fingerprint());
        assert!(first.id() != second.id() && seen.insert(first.fingerprint()));
    }
    other.load(r#"{"address": "claim:over", "valid_from": "2020-01-01", "text": "Lunch.", "data": {"travel_date": "2020-07-14", "meal_gbp": 38.00}}"#);
    assert!(seen.insert(other.run(MEAL_CAP, claim("over")).fingerprint()));
}

#[test]
fn a_rerun_follows_new_evidence_and_refuses_unknown_semantics() {
    let desk = Desk::new(ROWS);
    let mut body = desk.run(MEAL_CAP, claim("over")).body;
    desk.load(
        r#"{"address": "policy:P-17", "valid_from": "2020-04-01", "data": {"meal_cap_gbp": 40}}"#,
    );
    let playbook = Playbook::parse(MEAL_CAP).unwrap();
    let again = rerun(&body, &playbook, &mut desk.view().inquiry()).unwrap();
    assert_eq!(again.outcome.decision.as_deref(), Some("FULL"));

    body.versions.evaluator = "feel/99".into();
    let error = body.playbook().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
}

#[test]
fn an_outside_pipeline_seals_what_it_read() {
    let desk = Desk::new(ROWS);
    let mut inquiry = desk.view().inquiry();
    inquiry.read("Handbook#4.2", desk.view().valid()).unwrap();
    let declared =
        Declaration::new("our-agent", Accept, "Up to £35.").decision("CAPPED").value("cap", 35);
    let manifest = declared.clone().seal(inquiry).unwrap();
    assert!(manifest.body.declared && manifest.body.judged());
    assert_eq!((manifest.sealed.record.reads.len(), &manifest.values()["cap"]), (1, &json!("35")));
    assert!(declared.check("cited", false, "No.").seal(desk.view().inquiry()).is_err());
}

#[test]
fn the_fingerprint_is_the_specified_one() {
    let specification = include_str!("../../../../formats/manifest.md");
    let mut vector = specification.lines().skip_while(|line| *line != "```text").skip(1);
    let (bytes, hash) = (vector.next().unwrap(), vector.next().unwrap());
    assert_eq!(crate::Hash::of("fingerprint", &[bytes.as_bytes()]).to_string(), hash);
    let manifest = Desk::new("").run("name='n'\nanswer='yes'", json!({}));
    assert_eq!(manifest.fingerprint().to_string(), hash);
}
