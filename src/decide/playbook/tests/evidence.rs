//! Qualifying evidence, and the gate's thresholds on it.

use serde_json::json;

use super::*;
use crate::rules::Tag;
use Disposition::*;

const ROWS: &str = r#"
{"address": "Rates#1", "edition": "7", "valid_from": "2020-01-01", "text": "The loan fee.", "data": {"region": "UK", "fee": 10}}
{"address": "Rates#2", "edition": "7", "valid_from": "2020-01-01", "text": "The loan fee abroad.", "data": {"region": "IE", "fee": 12}}
{"address": "Rates#3", "edition": "7", "valid_from": "2020-01-01", "text": "The loan fee, restated.", "data": {"region": "UK", "fee": 10.00}}
{"address": "Blog#1", "valid_from": "2020-01-01", "text": "No loan fee!", "data": {"region": "UK", "fee": 0}}
"#;

fn run(contract: &str, evidence: &str) -> Manifest {
    let source = format!(
        "name = 'n'\n[contract]\n{contract}\n[evidence.e]\n{evidence}\n[[rule]]\nid = 'R'\ndecide = 'GO'"
    );
    Desk::new(ROWS).run(&source, json!({}))
}

fn tags(manifest: &Manifest) -> Vec<Tag> {
    manifest.body.outcome.packet.uncertainty_tags.iter().copied().collect()
}

#[test]
fn a_search_is_scoped_by_source_and_fields_and_its_hits_must_agree() {
    let search = "search = '\"loan fee\"'\nagree_on = 'fee'\n";
    let conflict = run("", &format!("{search}where = {{ region = '\"UK\"' }}"));
    ends(&conflict, Escalate, "CONFLICT on fee");
    assert_eq!(tags(&conflict), [Tag::Conflict]);
    ends(&run("", &format!("{search}source = '\"Rates\"'")), Escalate, "Rates#2");
    ends(
        &run("", &format!("{search}source = '\"Rates\"'\nwhere = {{ region = '\"UK\"' }}")),
        Accept,
        "GO",
    );
    ends(&run("review_limit = 0", search), Abstain, "The contract allows 0");
}

#[test]
fn thin_evidence_is_tolerated_only_at_low_consequence_and_then_shown() {
    let thin = "search = '\"abroad\"'\nmin_hits = 2";
    ends(&run("", thin), GatherEvidence, "1 of the 2 matches");
    let low = run("consequence = 'low'", thin);
    ends(
        &low,
        Accept,
        "Limitation: Evidence `e` has 1 of the 2 matches it needs. Uncertainty: LOW_EVIDENCE.",
    );
    ends(&run("consequence = 'low'", "search = '\"zebra\"'\nmin_hits = 2"), Abstain, "zebra");
    ends(&run("", "search = '\"zebra\"'\noptional = true"), Accept, "GO");
}

#[test]
fn identity_edition_and_provenance_each_disqualify() {
    let get = "get = '\"Rates#1\"'\n";
    ends(
        &run("", &format!("{get}identity = {{ region = '\"UK\"', fee = 10.0 }}\nedition = 7")),
        Accept,
        "GO",
    );
    for (line, check) in [
        ("identity = { region = '\"IE\"' }", "e_identity"),
        ("identity = { owner = '\"x\"' }", "e_identity"),
        ("edition = 6", "e_edition"),
        ("pinned = true", "e_provenance"),
    ] {
        let manifest = run("", &format!("{get}{line}"));
        assert_eq!((manifest.disposition(), failed(&manifest)), (Abstain, vec![check]));
    }
}

#[test]
fn missing_evidence_that_can_be_fetched_names_the_request() {
    let manifest = run("", "get = '\"Rates#9\"'\ngather = 'Ask for schedule {4 + 5}.'");
    ends(&manifest, GatherEvidence, "Next: Ask for schedule 9.");
    assert_eq!(manifest.decision(), None);
}

#[test]
fn a_tag_is_released_at_medium_consequence_but_not_at_high_and_stale_never() {
    let desk = Desk::new("");
    let run = |level: &str, tag: &str| {
        let rule = format!("[[rule]]\nid = 'R'\ndecide = 'DEFER'\ntags = '{tag}'");
        desk.run(&format!("name = 'n'\n[contract]\nconsequence = '{level}'\n{rule}"), json!({}))
    };
    ends(&run("medium", "UNKNOWN"), Accept, "Uncertainty: UNKNOWN.");
    ends(&run("high", "UNKNOWN"), Escalate, "tagged UNKNOWN");
    ends(&run("low", "STALE"), Abstain, "STALE");
}

#[test]
fn a_playbook_that_cannot_decide_or_word_its_answer_abstains() {
    let desk = Desk::new(ROWS);
    let run = |rest: &str| {
        desk.run(&format!("name = 'n'\n{rest}\n[evidence.e]\nget = '\"Rates\"'"), json!({}))
    };
    ends(&run("[[rule]]\nid = 'R'\nwhen = 'false'\ndecide = 'GO'"), Abstain, "No rule decides");
    ends(&run("[[rule]]\nid = 'R'\nwhen = '7'\ndecide = 'GO'"), Abstain, "neither true nor false");
    ends(&run("[[rule]]\nid = 'R'\ndecide = 'GO'\nbecause = '{e.fee}'"), Abstain, "fee");
    ends(&run("answer = '{e.fee}'"), Abstain, "The answer cannot be given");
    ends(&run("[values]\ntotal = 'sum(e.parts.data.fee)'"), Accept, "total = 32.00.");
}
