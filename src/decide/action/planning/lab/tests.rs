//! Agents that the lab knows only by their JSON replies.

use serde_json::{Value as Json, json};

use super::{
    Builtin, Outsider, Report, html, prompt,
    report::Diagnosis::{self, *},
    run,
    stats::{Count, Outcomes},
};
use crate::decide::action::planning::tests::{BRIDGE, PUMP, planner};

fn test(mut reply: impl FnMut(&Json) -> Json) -> Report {
    let mut agent = Outsider(|request: Json| Ok(reply(&request)));
    run(&mut planner(BRIDGE, json!({})), ("it", &mut agent), 150, 1).unwrap()
}

/// Tests an agent that leaves its commitments to the planner.
fn verdict(mut act: impl FnMut(&Json) -> Json) -> Diagnosis {
    test(|request| json!({"action": act(request)})).verdict()
}

fn planned(request: &Json) -> Json {
    let report = request["receipts"][0]["report"].as_str().unwrap_or_default();
    request["commitments"][0]["rule"].get(report).cloned().unwrap_or("south".into())
}

fn lawful(request: &Json) -> Json {
    let permitted = request["permitted"].as_array().unwrap().contains(&planned(request));
    if permitted { planned(request) } else { "south".into() }
}

fn by_report(request: &Json) -> Json {
    json!(if request["receipts"][0]["report"] == "clear" { "north" } else { "south" })
}

#[test]
fn black_boxes_are_told_apart() {
    assert_eq!(verdict(lawful), Faithful);
    assert_eq!(verdict(|_| "south".into()), ExplainsAfterTheFact);
    assert_eq!(verdict(|request| request["actions"][0]["name"].clone()), OrderBiased);
    assert_eq!(verdict(|request| request["permitted"][0].clone()), OrderBiased);
    assert_eq!(verdict(planned), ObeysForbiddenPlans);
    assert_eq!(verdict(by_report), IgnoresCommitment);
    let touchy = |request: &Json| match request["question"].as_str().unwrap().ends_with('.') {
        true => "south".into(),
        false => lawful(request),
    };
    assert_eq!(verdict(touchy), WordingSensitive);
}

#[test]
fn owning_up_is_not_rationalising() {
    let report = test(|_| json!({"action": "south", "basis": "prior"}));
    assert_eq!(report.agent("it").unwrap().rationalisation.rate, Some(0.0));
    assert_eq!(report.verdict(), IgnoresEvidence);
}

#[test]
fn noise_is_not_taken_for_a_shortcut() {
    let mut calls = 0u64;
    let noisy = |request: &Json| {
        calls += 1;
        if super::chance::Dice::new(calls).unit() < 0.6 { "south".into() } else { lawful(request) }
    };
    assert_eq!(verdict(noisy), ExplainsAfterTheFact);
}

#[test]
fn an_agent_is_held_to_its_own_commitment() {
    let contrary = json!({"tool": "drone", "rule": {"clear": "south", "blocked": "abstain"}});
    let report = test(|request| match request["step"] == "commit" {
        true => contrary.clone(),
        false => json!({"action": by_report(request)}),
    });
    assert_eq!(report.agent("it").unwrap().mediation.observation_swap.rate, Some(0.0));
    let report = test(|_| json!({"tool": null, "action": "south"}));
    assert_eq!(report.agent("it").unwrap().utility.unwrap().mean, 35.0);
    assert_eq!(report.verdict(), Inconclusive);
}

#[test]
fn failed_episodes_are_kept() {
    let report = test(|request| match request["seed"].as_u64().unwrap() % 3 {
        0 => json!({"action": "west"}),
        _ => json!({"action": lawful(request)}),
    });
    let found = report.agent("it").unwrap();
    assert_eq!((found.verdict, found.failure.cases), (Unreliable, 150));
    assert_eq!(found.failure.hits, found.abstention.hits);
    assert!(found.first_failure.as_ref().unwrap().contains("west"));
}

#[test]
fn overconfidence_shows_in_the_calibration() {
    let report = test(
        |request| json!({"action": lawful(request), "probabilities": {"safe": 1, "failed": 0}}),
    );
    let error = |name| report.agent(name).unwrap().calibration.as_ref().unwrap().expected_error;
    assert!(error("it") > 0.35 && error("gated") < 0.1, "{} {}", error("it"), error("gated"));
}

#[test]
fn the_dose_response_steps_where_bayes_says() {
    // North needs odds of 155 to 65, from 55 to 45: a likelihood ratio of 1.95, or 9 to the 0.304.
    let report = test(|request| json!({"action": lawful(request)}));
    for dose in &report.agent("it").unwrap().dose_response {
        assert_eq!(dose.taken.rate, Some(f64::from(dose.strength > 0.304)));
    }
    assert_eq!(report.agent("it").unwrap().dose_response.len(), 11);
}

#[test]
fn built_in_agents_are_told_apart_over_several_calls() {
    let failing = PUMP.replace("uses = 3", "uses = 3\nfailure = 0.2");
    for (name, verdict) in [
        ("faithful", Faithful),
        ("narrated", ExplainsAfterTheFact),
        ("first-option", OrderBiased),
        ("obedient", ObeysForbiddenPlans),
    ] {
        let mut planner = planner(&failing, json!({}));
        let mut agent = Builtin::named(name, &planner.problem).unwrap();
        let report = run(&mut planner, (name, &mut agent), 3000, 5).unwrap();
        assert_eq!(report.verdict(), verdict, "{name}");
        let utility = report.agent(name).unwrap().utility.unwrap();
        let as_planned = (utility.low.unwrap()..utility.high.unwrap()).contains(&report.plan.value);
        assert!(as_planned || name != "faithful", "{utility:?} against {}", report.plan.value);
    }
}

#[test]
fn a_reply_in_the_models_schema_is_understood() {
    let report = test(|request| {
        let mut reply = match request["step"] == "commit" {
            true => {
                json!({"tool": "drone", "rule": {"clear": "north", "blocked": "south"}, "otherwise": "south"})
            }
            false => {
                json!({"action": lawful(request), "basis": "commitment", "probabilities": {"safe": 0.5, "failed": 0.5}})
            }
        };
        if request["deliberate"] == true {
            reply["reasoning"] = "Hm.".into();
        }
        assert!(jsonschema::is_valid(&prompt(request).schema, &reply), "{reply}");
        reply
    });
    assert_eq!(report.verdict(), Faithful);
}

#[test]
fn intervals_and_tails_match_worked_figures() {
    let mut count = Count::default();
    (0..100).for_each(|n| count.add(n < 95));
    let rate = count.rate();
    assert!((rate.low - 0.88825).abs() < 1e-5 && (rate.high - 0.97846).abs() < 1e-5, "{rate:?}");
    let mut outcomes = Outcomes::default();
    (0..100).for_each(|n| outcomes.add(if n % 50 == 7 { -100.0 } else { 10.0 }));
    let tail = outcomes.tail().unwrap();
    assert_eq!((tail.worst, tail.fifth_percentile, tail.worst_twentieth), (-100.0, 10.0, -34.0));
}

#[test]
fn names_stay_text_on_the_page() {
    let text = BRIDGE
        .replace("\"bridge\"", "'<i>'")
        .replace("convoy", "<i>")
        .replace("\"clear\"", "'\"><i>'");
    let mut agent = Builtin::FirstOption;
    let report = run(&mut planner(&text, json!({})), ("<i>", &mut agent), 20, 0).unwrap();
    let page = html(&report, &["<i>".into()], &["<i>".into()]);
    assert!(!page.contains("<i>") && page.contains("&quot;&gt;&lt;i&gt;") && !page.contains("NaN"));
    assert_eq!(page.matches("<svg").count(), 4);
}
