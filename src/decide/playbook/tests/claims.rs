//! Proposals from files and models: each claim's checker, samples, revisions and rulings.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use serde_json::json;

use super::{
    core::{MEAL_CAP, ROWS, claim},
    *,
};
use crate::{Model, Prompt};
use Disposition::*;

const LAW: &str = r#"
{"address": "Act#1", "edition": "old", "valid_from": "2019-01-01", "text": "Notice is due within 30 days."}
{"address": "Act#1", "edition": "new", "valid_from": "2021-01-01", "text": "Notice is due within 15 days."}
{"address": "Act#1(a)", "parent": "1", "valid_from": "2021-01-01", "text": "It must be in writing."}
{"address": "Act#2", "valid_from": "2019-01-01", "text": "The fee is £350."}
"#;

const OPEN: &str =
    "name = 'n'\nquestion = 'When is notice due?'\n[contract]\n[evidence.act]\nget = '\"Act\"'\n";

#[derive(Clone)]
struct Script {
    name: &'static str,
    replies: Arc<Mutex<VecDeque<String>>>,
    heard: Arc<Mutex<Vec<String>>>,
}

fn script(name: &'static str, replies: &[Json]) -> Script {
    let replies =
        replies.iter().map(|reply| reply.as_str().map_or(reply.to_string(), String::from));
    Script { name, replies: Arc::new(Mutex::new(replies.collect())), heard: Arc::default() }
}

impl Model for Script {
    fn name(&self) -> &str {
        self.name
    }

    fn ask(&self, prompt: &Prompt) -> Result<String, String> {
        self.heard.lock().unwrap().push(prompt.user.clone());
        self.replies.lock().unwrap().pop_front().ok_or("down".into())
    }
}

fn handing(proposal: Json) -> RunOptions {
    RunOptions::new().proposal(Proposal::from_json(&proposal).unwrap())
}

fn claiming(mut claim: Json) -> Json {
    claim["id"] = "c".into();
    json!({"claims": [claim]})
}

fn with_contract(source: &str, terms: &str) -> String {
    format!("{}\n[contract]\n{terms}", source.replace("[contract]\n", ""))
}

#[test]
fn a_quote_is_held_to_the_paragraph_it_cites_and_only_the_quote_is_shown() {
    let desk = Desk::new(LAW);
    let run = |quote: &str, text: &str, support: Json| {
        let claim = json!({"type": "quote", "quote": quote, "text": text, "support": [support]});
        desk.run_with(OPEN, json!({}), &handing(claiming(claim)))
    };
    let sound = run("due  within 15 days", "It is never due in 15 days.", json!("Act#1"));
    assert_eq!((sound.disposition(), sound.answer()), (Accept, "“due  within 15 days” [Act#1]"));
    assert!(sound.body.judged());
    ends(&run("in writing", "", json!("Act#1")), Accept, "in writing");
    for (quote, text, support) in [
        ("within 30 days", "", json!("Act#1")),
        ("within 15 days", "That is 14 days.", json!("Act#1")),
        ("The fee is £350", "", json!("Act#1")),
        ("The fee is £35", "", json!("Act#2")),
        ("within 15 days", "", json!("Other#1")),
        ("within 15 days", "", json!({"address": "Act#1", "edition": "old"})),
        ("", "", json!("Act#1")),
    ] {
        let manifest = run(quote, text, support);
        ends(&manifest, Reject, "claim:c");
        assert!(!manifest.answer().contains("days") && manifest.body.proposals.len() == 1);
    }
}

#[test]
fn temporal_process_and_calculation_claims_are_checked_by_their_own_means() {
    let desk = Desk::new(LAW);
    let source = format!(
        "{OPEN}[evidence.annex]\nget = '\"Annex\"'\noptional = true\n[values]\nc = '1 / 4'"
    );
    for (kind, value, disposition) in [
        ("temporal", json!("2021-01-01"), Accept),
        ("temporal", json!("2020-12-31"), Reject),
        ("temporal", json!("soon"), Reject),
        ("process", json!(["act", "c"]), Accept),
        ("process", json!("annex"), Reject),
        ("process", json!("audit"), Reject),
        ("process", json!([]), Reject),
        ("calculation", json!("0.250"), Accept),
        ("calculation", json!(0.26), Reject),
        ("calculation", Json::Null, Reject),
    ] {
        let claim = json!({"type": kind, "value": value, "support": ["Act#1"]});
        let manifest = desk.run_with(&source, json!({}), &handing(claiming(claim)));
        assert_eq!(manifest.disposition(), disposition, "{kind} {value}");
    }
    let unknown = claiming(json!({"type": "calculation", "value": 1}));
    ends(&desk.run_with(OPEN, json!({}), &handing(unknown)), Reject, "claim:c");
    ends(&desk.run_with(OPEN, json!({}), &handing(json!({}))), Reject, "proposal_formed");
}

#[test]
fn two_claims_may_not_rest_on_versions_that_never_met() {
    let desk = Desk::new(LAW);
    let source = format!("{OPEN}[evidence.then]\nget = '\"Act#1\"'\nvalid = 2020-06-01\n");
    let quote = |id, quote, support| json!({"id": id, "type": "quote", "quote": quote, "support": [support]});
    let mixed = handing(
        json!({"claims": [quote("a", "30 days", "then"), quote("b", "in writing", "Act#1(a)")]}),
    );
    ends(&desk.run_with(&source, json!({}), &mixed), Reject, "version_consistency");
    let by_address = handing(
        json!({"claims": [quote("a", "30 days", "Act#1"), quote("b", "15 days", "Act#1")]}),
    );
    ends(&desk.run_with(&source, json!({}), &by_address), Reject, "version_consistency");
    ends(
        &desk.run_with(&format!("{source}historical = true"), json!({}), &mixed),
        Accept,
        "30 days",
    );
    let compatible =
        handing(json!({"claims": [quote("a", "30 days", "then"), quote("b", "£350", "Act#2")]}));
    ends(&desk.run_with(&source, json!({}), &compatible), Accept, "£350");
}

#[test]
fn a_declared_claim_can_be_neither_left_out_nor_retyped_nor_unsupported() {
    let (desk, source) = (Desk::new(ROWS), format!("{MEAL_CAP}[claim.over]\nvalue = 'excess'\n"));
    let run = |claims: Json| {
        desk.run_with(
            &source,
            claim("over"),
            &handing(json!({"decision": "PARTIAL", "claims": claims})),
        )
    };
    assert_eq!(failed(&run(json!([]))), ["over"]);
    assert_eq!(
        failed(&run(
            json!([{"id": "over", "type": "process", "value": "claim", "support": ["claim"]}])
        )),
        ["over"]
    );
    assert_eq!(
        failed(&run(json!([{"id": "over", "type": "calculation", "value": 3}]))),
        ["claim_support"]
    );
    let sound =
        run(json!([{"id": "over", "type": "calculation", "value": 3, "support": ["claim:over"]}]));
    assert!(sound.checks().iter().all(|check| check.passed && check.independent));

    let high = with_contract(&source, "consequence = 'high'");
    ends(&desk.run(&high, claim("over")), Escalate, "only its proposer checked over");
    let second = |formula: &str| {
        high.replace("value = 'excess'", &format!("value = 'excess'\nrecompute = '{formula}'"))
    };
    ends(&desk.run(&second("claim.data.meal_gbp - 35"), claim("over")), Accept, "£3.00");
    ends(
        &desk.run(&second("claim.data.meal_gbp - 30"), claim("over")),
        Reject,
        "Correct the playbook",
    );
}

#[test]
fn entailment_goes_to_a_judge_who_has_not_seen_the_draft_or_else_to_a_person() {
    let desk = Desk::new(LAW);
    let mut draft = claiming(
        json!({"type": "entailment", "text": "Notice takes 15 days at most.", "support": ["Act#1"]}),
    );
    draft["assumptions"] = json!(["Days are calendar days."]);
    let judged = |source: &str, judge: &Script| {
        let options = RunOptions::new().proposer(script("writer", std::slice::from_ref(&draft)), 1);
        desk.run_with(source, json!({}), &options.judge(judge.clone()))
    };
    let says = |name, verdict: &str| script(name, &[json!({"verdict": verdict})]);

    let judge = says("judge", "supported");
    ends(&judged(OPEN, &judge), Accept, "Notice takes 15 days at most. [Act#1]");
    let heard = judge.heard.lock().unwrap().join("");
    assert!(
        heard.contains("within 15 days")
            && !["calendar", "When is", "£350"].iter().any(|it| heard.contains(it))
    );

    ends(&judged(OPEN, &says("judge", "contradicted")), Reject, "claim:c");
    ends(&judged(OPEN, &says("judge", "yes")), Escalate, "a person must judge");
    ends(&judged(OPEN, &script("judge", &[])), Escalate, "The judge failed (down)");
    ends(&desk.run_with(OPEN, json!({}), &handing(draft.clone())), Escalate, "A person must judge");
    let mirror = judged(&with_contract(OPEN, "consequence = 'high'"), &says("writer", "supported"));
    ends(&mirror, Escalate, "only its proposer checked claim:c");
}

#[test]
fn a_model_revises_within_its_budget_without_being_told_the_answer() {
    let desk = Desk::new(ROWS);
    let (wrong, right) =
        (json!({"decision": "FULL"}), json!("```json\n{\"decision\": \"PARTIAL\"}\n```"));
    let run = |revisions: u32, model: &Script| {
        let source = with_contract(MEAL_CAP, &format!("revisions = {revisions}"));
        desk.run_with(&source, claim("over"), &RunOptions::new().proposer(model.clone(), 1))
    };
    let replies = [json!("Sure!"), wrong, right];
    let model = script("m", &replies);
    let manifest = run(2, &model);
    assert_eq!((manifest.decision(), manifest.body.proposals.len()), (Some("PARTIAL"), 3));
    let last = model.heard.lock().unwrap().pop().unwrap();
    assert!(
        last.ends_with("failed these checks: decision_consistency.") && !last.contains("excess")
    );

    let spent = run(1, &script("m", &replies));
    assert_eq!((spent.disposition(), spent.decision()), (Reject, None));
    ends(&run(2, &script("m", &[])), Abstain, "The model did not reply: down");

    let unasked = script("m", &replies);
    ends(
        &desk.run_with(MEAL_CAP, claim("early"), &RunOptions::new().proposer(unasked.clone(), 1)),
        Abstain,
        "in force",
    );
    assert!(unasked.heard.lock().unwrap().is_empty());
}

#[test]
fn samples_must_agree_as_far_as_the_consequence_demands_and_agreement_proves_nothing() {
    let desk = Desk::new(ROWS);
    for (level, right, drawn, disposition) in [
        ("low", 3, 5, Accept),
        ("low", 1, 2, Escalate),
        ("medium", 3, 5, Escalate),
        ("medium", 2, 3, Accept),
        ("high", 4, 5, Escalate),
        ("high", 5, 5, Accept),
        ("low", 0, 5, Reject),
    ] {
        let replies =
            (0..drawn).map(|at| json!({"decision": if at < right { "PARTIAL" } else { "FULL" }}));
        let options = RunOptions::new().proposer(script("m", &Vec::from_iter(replies)), drawn);
        let manifest = desk.run_with(
            &with_contract(MEAL_CAP, &format!("consequence = '{level}'")),
            claim("over"),
            &options,
        );
        assert_eq!(manifest.disposition(), disposition, "{level}: {right} of {drawn}");
    }
}

#[test]
fn an_explanation_cannot_move_the_decision_or_its_fingerprint() {
    let desk = Desk::new(ROWS);
    let plain = desk.run(MEAL_CAP, claim("over"));
    for (text, by) in [
        ("PARTIAL, since the meal is £3 above the cap.", "m"),
        ("PARTIAL, given past behaviour.", "template"),
    ] {
        let options = RunOptions::new().explainer(script("m", &[json!({"explanation": text})]));
        let manifest = desk.run_with(MEAL_CAP, claim("over"), &options);
        assert_eq!((manifest.fingerprint(), manifest.body.judged()), (plain.fingerprint(), false));
        let explanation = manifest.body.outcome.explanation.unwrap();
        assert_eq!((&*explanation.by, explanation.text == text), (by, by == "m"));
    }
}

#[test]
fn a_ruling_covers_only_what_the_reviewer_was_shown() {
    let desk = Desk::new(ROWS);
    let source =
        MEAL_CAP.replace("decide = \"PARTIAL\"", "decide = \"PARTIAL\"\nhold = \"ESCALATE\"");
    let id = desk.run(&source, claim("over")).id().to_string();
    let resolved = replayed(desk.view().rule_on(&id, Ruling::accept("OK")).unwrap());
    assert_eq!((resolved.disposition(), resolved.body.judged()), (Accept, true));

    desk.load(
        r#"{"address": "policy:P-17", "valid_from": "2020-04-01", "data": {"meal_cap_gbp": 20}}"#,
    );
    let again =
        rerun(&resolved.body, &Playbook::parse(&source).unwrap(), &mut desk.view().inquiry())
            .unwrap();
    assert_eq!(again.outcome.disposition, Escalate);
}

#[test]
fn a_resumed_run_sees_the_pinned_evidence_and_replays() {
    let desk = Desk::new(ROWS);
    let playbook = Playbook::parse(MEAL_CAP).unwrap();
    let envelope =
        playbook.prepare(desk.view().inquiry(), claim("over"), &RunOptions::new()).unwrap();
    desk.load(
        r#"{"address": "policy:P-17", "valid_from": "2020-04-01", "data": {"meal_cap_gbp": 40}}"#,
    );
    let resumed =
        desk.view().resume(&envelope.id().to_string(), &handing(json!({"decision": "PARTIAL"})));
    ends(&replayed(resumed.unwrap()), Accept, "£3.00");
}

#[test]
fn a_proposer_cannot_swap_a_declared_statement_or_source_for_an_easier_one() {
    let desk = Desk::new(LAW);
    let fee = "[evidence.fee]\nget = '\"Act#2\"'\n[claim.c]\ntype = 'quote'\n";
    let run = |spec: &str, quote: &str| {
        let claim = json!({"type": "quote", "quote": quote, "support": ["Act#1", "Act#2"]});
        desk.run_with(&format!("{OPEN}{fee}{spec}"), json!({}), &handing(claiming(claim)))
    };
    ends(&run("support = ['fee']", "£350"), Accept, "£350");
    assert_eq!(failed(&run("support = ['fee']", "15 days")), ["c"]);
    assert_eq!(failed(&run("quote = '30 days'", "15 days")), ["c"]);
}
