//! Stage 1: the bounds of the task, the conditions on the case, and authority.

use std::collections::BTreeSet;

use serde_json::json;

use super::{
    Check, Disposition, Proposal, Stage,
    receipt::{CheckResult, Receipt},
    state::State,
};
use crate::rules::{ANSWER, Condition, Formula, Template};

pub fn open(state: &mut State) {
    let playbook = state.playbook;
    let contract = &playbook.contract;
    let effects = contract.effects.iter().map(String::as_str).filter(|effect| *effect != ANSWER);
    let required =
        playbook.steps.iter().filter(|step| step.reads().is_some_and(|spec| !spec.optional));
    let lists = [
        ("Effects", Vec::from_iter([ANSWER].into_iter().chain(effects))),
        ("Decisions", playbook.decisions()),
        ("Required evidence", required.map(|step| step.name.as_str()).collect()),
        ("Conditions", playbook.conditions.iter().map(|check| check.id.as_str()).collect()),
        ("Non-goals", contract.non_goals.iter().map(String::as_str).collect()),
    ];
    let lists = lists.iter().filter(|(_, items)| !items.is_empty());
    let mut terms: Vec<_> =
        lists.map(|(what, items)| format!("{what}: {}.", items.join(", "))).collect();
    terms.push(format!(
        "Consequence: {}.",
        json!(contract.consequence).as_str().unwrap_or_default()
    ));
    let receipt = Receipt::new(Stage::Contract, "contract", terms.join(" "), state.pipeline);
    state.receipts.push(receipt.inputs(playbook.inputs.iter().map(|input| &input.name)));
}

/// Tests the `pending` checks that no longer wait for a step, and takes them off the list.
pub fn conditions(state: &mut State, pending: &mut Vec<&Condition>) {
    let to_come = state.playbook.steps.iter().map(|step| &step.name);
    let to_come: BTreeSet<_> = to_come.filter(|name| !state.scope.contains_key(*name)).collect();
    let is_ready = |check: &mut &Condition| {
        check.formulas().flat_map(Formula::all_names).all(|name| !to_come.contains(&name))
    };
    for condition in pending.extract_if(.., is_ready) {
        let Condition { id, require, .. } = condition;
        let on_evidence = !state.evidence_under([require]).is_empty();
        let stage = if on_evidence { Stage::Evidence } else { Stage::Contract };
        let mut used = BTreeSet::new();
        let text = |template: &Template| template.sketch(&state.scope);
        let verdict = match require.test(&state.scope, &mut used) {
            Ok(true) => CheckResult::Pass(format!("`{}` holds.", require.source)),
            Ok(false) => CheckResult::fail(
                condition.otherwise,
                condition
                    .because
                    .as_ref()
                    .map_or(format!("`{}` does not hold.", require.source), text),
                condition.next.as_ref().map_or(next_move(condition.otherwise).into(), text),
            ),
            Err(why) => {
                state.undecidable([require], format!("Check {id} cannot be decided: {why}."))
            }
        };
        let check = [Check::new(id, stage, verdict)];
        let receipt = Receipt::new(stage, id, &require.source, state.evaluator);
        state.receipts.push(receipt.inputs(used).judged_by(&check));
        state.checks.extend(check);
    }
}

/// The next move when a playbook holds a decision back and names none.
pub fn next_move(disposition: Disposition) -> &'static str {
    match disposition {
        Disposition::Escalate => "Have a reviewer resolve it.",
        Disposition::GatherEvidence => "Supply what is missing, and run again.",
        _ => "Correct the case, or take it to the playbook's owner.",
    }
}

/// Holds a proposal to the contract. None if the contract and the proposal raise no such question.
pub fn authority(state: &State, proposal: &Proposal, ruled: &[String]) -> Option<Check> {
    let contract = &state.playbook.contract;
    let effects: Vec<&String> =
        proposal.effects.iter().filter(|effect| *effect != ANSWER).collect();
    if effects.is_empty() && contract.decisions.is_empty() {
        return None;
    }
    let beyond = |what: String| {
        let next = "Take the case to someone who has that authority.";
        CheckResult::fail(Disposition::Reject, format!("The contract does not allow {what}."), next)
    };
    let verdict = if let Some(effect) = effects.iter().find(|effect| !contract.allows(effect)) {
        beyond(format!("the effect {effect}"))
    } else if let Some(word) =
        proposal.decision.as_ref().filter(|word| !contract.allows_decision(word))
    {
        beyond(format!("the decision {word}"))
    } else {
        match effects.iter().find(|effect| !ruled.contains(effect)) {
            None => {
                CheckResult::Pass("The decision and its effects are within the contract.".into())
            }
            Some(effect) if state.playbook.rules.is_empty() => CheckResult::Refer(format!(
                "No rule can say whether the effect {effect} is called for."
            )),
            Some(effect) => {
                CheckResult::revise(format!("No rule that fired has the effect {effect}."))
            }
        }
    };
    Some(Check::new("within_authority", Stage::Contract, verdict))
}
