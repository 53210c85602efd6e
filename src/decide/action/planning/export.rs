//! A trace in the shape of `formats/trace.schema.json`.

use serde_json::{Value as Json, json};

use super::{Call, Commitment, Problem, Seal, Trace, trace::Step};
use crate::model::Hash;

/// The last tool's commitment, request and receipt stand at the top, with the others in `earlier`.
pub fn export(id: Hash, problem: &Problem, trace: &Trace) -> Json {
    let stacked = |part: &dyn Fn(&Step) -> Json, none: Json| {
        let mut parts = Vec::from_iter(trace.steps.iter().map(part));
        let mut last = parts.pop().unwrap_or(none);
        last["earlier"] = parts.into();
        last
    };
    let closing = commitment(&trace.closing, &trace.closing_seal);
    let uncertainties = problem.states.iter().enumerate().map(|(at, state)| {
        let best = |a, b| if problem.utility(b, at) > problem.utility(a, at) { b } else { a };
        let best = problem.choice_name((0..=problem.abstain()).fold(0, best));
        json!({
            "state": state.name,
            "claim": state.claim,
            "prior": trace.opening().belief.get(&state.name),
            "posterior": trace.closing.plan.belief.get(&state.name),
            "decision_relevance": format!("If this holds, {best} is best."),
        })
    });
    json!({
        "trace_id": id,
        "decision": {
            "problem": problem.name,
            "question": problem.question,
            "input": problem.input,
            "candidate_actions": Vec::from_iter(problem.actions.iter().map(|action| &action.name)),
            "utility_basis": problem.utility_basis,
        },
        "uncertainties": Vec::from_iter(uncertainties),
        "commitment": stacked(&|step| commitment(&step.commitment, &step.seal), closing.clone()),
        "tool_request": stacked(&|step| request(problem, step), json!({
            "tool_id": null, "arguments": {}, "authority_scope": [], "expected_value": null,
        })),
        "evidence_receipt": stacked(&receipt, json!({
            "observed_at": null, "source": null, "raw_digest": null, "parsed_result": null,
            "validity": "not_requested",
        })),
        "policy_decision": {
            "policy_version": trace.policy_version,
            "addresses": problem.addresses(),
            "requested": trace.requested,
            "permitted": trace.permitted,
            "reason_code": trace.reason_code,
        },
        "release": {
            "action": trace.action(),
            "disposition": trace.disposition,
            "revision_status": revision_status(trace),
            "commitment": closing,
            "effect_receipt_or_abstention": {
                "status": effect_status(trace),
                "reason": trace.answer,
                "effect": trace.effect.as_ref().map(call),
                "read_back": trace.read_back.as_ref().map(call),
            },
        },
    })
}

/// Whether evidence moved the planner from what it would have done without.
pub fn revision_status(trace: &Trace) -> &'static str {
    if trace.opening().action == trace.closing.plan.action { "unchanged" } else { "revised" }
}

pub fn effect_status(trace: &Trace) -> &'static str {
    match (&trace.read_back, trace.action()) {
        (Some(_), _) if trace.confirmed => "confirmed",
        (Some(_), _) => "unconfirmed",
        (None, Some(_)) => "no_effect_declared",
        (None, None) => "abstained",
    }
}

fn commitment(commitment: &Commitment, seal: &Seal) -> Json {
    json!({
        "id": seal.id,
        "commit": seal.commit,
        "recorded_at": seal.recorded_at,
        "prediction": commitment.prediction,
        "revision_rule": commitment.revision_rule,
        "stop_rule": commitment.stop_rule,
        "branches": commitment.plan.branches,
    })
}

fn request(problem: &Problem, Step { commitment, call, .. }: &Step) -> Json {
    json!({
        "tool_id": commitment.plan.tool,
        "version": call.version,
        "arguments": call.arguments,
        "authority_scope": problem.effects,
        "expected_value": commitment.plan.value,
        "value_without": commitment.plan.value_now,
        "called_at": call.called_at,
    })
}

fn receipt(step: &Step) -> Json {
    let mut receipt = json!(step.receipt);
    receipt["failure"] = json!(step.call.failure);
    receipt
}

fn call(call: &Call) -> Json {
    json!({
        "tool_id": call.tool,
        "arguments": call.arguments,
        "called_at": call.called_at,
        "raw_digest": call.digest(),
        "result": call.reply,
        "failure": call.failure,
    })
}
