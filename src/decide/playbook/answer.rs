//! Stage 8: what is said. A proposer's words reach the answer only as claims that were checked.

use serde_json::Map;

use super::{
    Check, Disposition, Outcome, Stage, Status,
    disposition::Gate,
    manifest::{Explanation, Resolution},
    outside::Outside,
    prompts,
    proposal::Claim,
    propose,
    receipt::Receipt,
    replies::Role,
    state::State,
    support,
    verify::Verified,
};
use crate::{
    model::EvaluatorVersion,
    rules::{ANSWER, ClaimType, Work, explanation, feel::Value, plain, plain_json},
};

const MAX_ROWS_NAMED: usize = 20;

/// A failure if the playbook's `answer` has a hole that cannot be filled.
pub fn complete(state: &State) -> Option<Check> {
    let playbook = state.playbook;
    let (why, formulas): (_, Vec<_>) = match &playbook.answer {
        Some(answer) => (answer.render(&state.scope).err()?, answer.formulas().collect()),
        // With nothing else to say, the values are the answer.
        None if playbook.rules.is_empty() && playbook.claims.is_empty() => {
            playbook.steps.iter().find_map(|step| match &step.work {
                Work::Value(formula) => {
                    Some((state.scope.get(&step.name)?.unknown()?.into(), vec![formula]))
                }
                _ => None,
            })?
        }
        None => return None,
    };
    let verdict = state.undecidable(formulas, format!("The answer cannot be given: {why}."));
    Some(Check::new("answer_complete", Stage::Answer, verdict))
}

pub fn outcome(
    mut state: State,
    verified: Verified,
    gate: Gate,
    resolution: Option<&Resolution>,
    outside: &mut Outside,
) -> Outcome {
    let Verified { proposal, mut checks, receipts } = verified;
    let (playbook, disposition) = (state.playbook, gate.disposition);
    checks.sort_by_key(|check| check.status);
    state.receipts.extend(receipts);

    // A rule may name its decision while it waits for evidence, as a triage rule does with DEFER.
    let standing = matches!(disposition, Disposition::Accept | Disposition::Escalate);
    let deferred = disposition == Disposition::GatherEvidence
        && gate
            .blockers
            .iter()
            .filter(|blocker| blocker.calls_for != Disposition::Escalate)
            .all(|blocker| blocker.stage == Stage::Disposition);
    let decision = (standing || deferred)
        .then(|| state.packet.decision.clone().or(proposal.decision.clone()))
        .flatten();
    let mut claims = if standing { proposal.claims } else { Vec::new() };
    claims.retain(|claim| gate.tolerated.as_ref().is_none_or(|check| check.id != claim.id));
    let effects = match disposition {
        Disposition::Accept if playbook.rules.is_empty() => {
            proposal.effects.into_iter().filter(|effect| effect != ANSWER).collect()
        }
        Disposition::Accept => propose::ruled_effects(&state),
        _ => Vec::new(),
    };

    let values = values(&state);
    let answer = match disposition {
        Disposition::Accept => {
            let limitation = gate.tolerated.as_ref().map(|check| match check.stage {
                Stage::Proposal => {
                    format!("Limitation: the claim {} is not established.", check.id)
                }
                _ => format!("Limitation: {}", check.detail),
            });
            let body = released(&state, decision.as_deref(), &claims, &values);
            join(
                [body]
                    .into_iter()
                    .chain(limitation)
                    .chain(rows(&state))
                    .chain(explanation::tags(&state.packet)),
            )
        }
        _ => withheld(&gate, &checks),
    };

    // A run with nothing to weigh is a contract, a receipt and an answer.
    if disposition != Disposition::Accept || state.receipts.len() > 2 {
        state.receipts.push(gate_receipt(state.pipeline, &gate, &checks, resolution));
    }
    let explains = decision.is_some() && state.packet.decision.is_some();
    let explanation = explains.then(|| explain(&mut state, proposal.explanation, outside));
    let receipt = Receipt::new(
        Stage::Answer,
        "answer",
        "The answer says only what the gate allows.",
        state.pipeline,
    );
    state.receipts.push(receipt.flag("withheld", disposition != Disposition::Accept));
    state.receipts.sort_by_key(|receipt| receipt.stage);

    Outcome {
        disposition,
        decision,
        question: playbook.question.as_ref().map(|question| question.sketch(&state.scope)),
        answer,
        blockers: gate.blockers,
        checks,
        provisional: values
            .iter()
            .filter(|(name, value)| state.provisional.contains(name.as_str()) && !value.is_null())
            .map(|(name, _)| name.clone())
            .collect(),
        values,
        matched: state.matched,
        effects,
        claims,
        packet: state.packet,
        explanation,
        receipts: state.receipts,
        unrecorded: outside.unrecorded,
    }
}

fn values(state: &State) -> Map<String, serde_json::Value> {
    let shows_functions = state.playbook.evaluator == EvaluatorVersion::Feel1;
    let computed =
        state.playbook.steps.iter().filter(|step| !matches!(step.work, Work::Evidence(_)));
    let named = computed.filter_map(|step| Some((step.name.clone(), state.scope.get(&step.name)?)));
    let shown = named.filter(|(_, value)| shows_functions || !matches!(value, Value::Function(_)));
    shown.map(|(name, value)| (name, value.to_json())).collect()
}

/// A sentence for each table that names the rows behind its value.
fn rows(state: &State) -> impl Iterator<Item = String> {
    state.matched.iter().map(|(table, rows)| {
        let named = rows[..rows.len().min(MAX_ROWS_NAMED)].join(", ");
        match rows.len() {
            0 => format!("Table {table}: no row."),
            1..=MAX_ROWS_NAMED => format!("Table {table}: {named}."),
            count => format!("Table {table}: {named} and {} more.", count - MAX_ROWS_NAMED),
        }
    })
}

/// The decision and the answer that a called playbook hands to its caller.
pub fn of_call(state: &State, verified: &Verified, gate: &Gate) -> (Option<String>, String) {
    let decision = state.packet.decision.clone();
    let answer = match gate.disposition {
        Disposition::Accept => {
            released(state, decision.as_deref(), &verified.proposal.claims, &values(state))
        }
        _ => withheld(gate, &verified.checks),
    };
    (decision, answer)
}

fn join(sentences: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(sentences.into_iter().filter(|sentence| !sentence.is_empty())).join(" ")
}

fn released(
    state: &State,
    decision: Option<&str>,
    claims: &[Claim],
    values: &Map<String, serde_json::Value>,
) -> String {
    let decided = || decision.map(|decision| format!("The decision is {decision}."));
    match &state.playbook.answer {
        Some(answer) => answer.sketch(&state.scope),
        None if !state.packet.rationale_points.is_empty() => {
            join(state.packet.rationale_points.clone())
        }
        None if decision.is_some() || !claims.is_empty() => {
            join(decided().into_iter().chain(claims.iter().map(|claim| sentence(state, claim))))
        }
        None => join(values.keys().map(|name| format!("{name} = {}.", plain(&state.scope[name])))),
    }
}

/// A claim in words that were checked. A proposer's own text was, only if that is the claim.
fn sentence(state: &State, claim: &Claim) -> String {
    let cited = support::cited_by(state, claim);
    let mut addresses = Vec::from_iter(cited.iter().map(|cited| cited.address.as_str()));
    addresses.dedup();
    let spec = state.playbook.claims.iter().find(|spec| spec.id == claim.id);
    let (id, value, addresses) = (&claim.id, plain_json(&claim.value), addresses.join(", "));
    match (claim.kind, spec.and_then(|spec| spec.text.as_ref())) {
        (ClaimType::Quote, _) => {
            let quote = claim.quote.as_deref().unwrap_or_default().trim();
            let source = cited.iter().find(|cited| cited.holds(quote));
            format!("“{quote}” [{}]", source.map_or("", |cited| cited.address.as_str()))
        }
        (ClaimType::Entailment | ClaimType::Interpretation, _) => {
            let text = claim.text.as_deref().unwrap_or_default();
            if addresses.is_empty() { text.into() } else { format!("{text} [{addresses}]") }
        }
        (_, Some(own)) => own.sketch(&state.scope),
        (ClaimType::Calculation, None) => format!("{id} = {value}."),
        (ClaimType::Temporal, None) => format!("In force on {value}: {addresses}."),
        (ClaimType::Process, None) => String::new(),
    }
}

/// What blocks release, and the next move. Of a failed proposal it names only the checks.
fn withheld(gate: &Gate, checks: &[Check]) -> String {
    let governing = gate.blockers.iter().filter(|blocker| blocker.calls_for == gate.disposition);
    let first_stage = gate.blockers.first().map(|first| first.stage);
    let of_proposal = matches!(gate.disposition, Disposition::Revise | Disposition::Reject)
        && first_stage != Some(Stage::Disposition);
    // A check that never ran adds nothing to the failure that stopped it.
    let never_ran = |id: &str| checks.iter().any(|it| it.id == id && it.status == Status::NotRun);
    let governing = governing.enumerate().filter(|(at, it)| *at == 0 || !never_ran(&it.id));
    let governing: Vec<_> = governing.map(|(_, blocker)| blocker).collect();
    let mut moves: Vec<String> = Vec::new();
    for blocker in &governing {
        moves.extend((!moves.contains(&blocker.next)).then(|| blocker.next.clone()));
    }
    let reasons = match of_proposal {
        true => {
            let ids = Vec::from_iter(governing.iter().map(|blocker| blocker.id.as_str()));
            format!("The proposal is not released. It failed: {}.", ids.join(", "))
        }
        false => join(governing.iter().map(|blocker| blocker.proposition.clone())),
    };
    format!("{reasons} Next: {}", join(moves))
}

fn gate_receipt(
    pipeline: &str,
    gate: &Gate,
    checks: &[Check],
    resolution: Option<&Resolution>,
) -> Receipt {
    let assertion = format!("The disposition is {}.", gate.disposition);
    let receipt = Receipt::new(Stage::Disposition, "gate", assertion, pipeline)
        .inputs(checks.iter().map(|check| &check.id))
        .inputs(resolution.map(|resolution| format!("reason code {}", resolution.reason_code)))
        .flag("tolerated", gate.tolerated.is_some());
    Receipt {
        reason: gate.blockers.first().map(|first| format!("blocked by {}", first.id)),
        ..receipt
    }
}

/// The explainer's words, else the proposal's, if they keep to the packet; or the template's.
fn explain(state: &mut State, proposed: Option<String>, outside: &mut Outside) -> Explanation {
    let packet = &state.packet;
    let template = |refused| Explanation {
        text: explanation::template(packet),
        by: "template".into(),
        refused,
    };
    let (by, offered) = match (outside.consult(Role::Explainer, prompts::explain(packet)), proposed)
    {
        (Some((model, reply)), _) => {
            (model, reply.and_then(|reply| prompts::field_in(&reply, "explanation")))
        }
        (None, Some(text)) => ("proposal".into(), Ok(text)),
        (None, None) => return template(Vec::new()),
    };
    let faults = match &offered {
        Ok(text) => explanation::faults(text, packet, &state.playbook.decisions()),
        Err(why) => vec![why.clone()],
    };
    let receipt =
        Receipt::new(Stage::Answer, "explanation", "The explanation keeps to the packet.", &by);
    let (receipt, explanation) = match offered {
        Ok(text) if faults.is_empty() => (receipt, Explanation { text, by, refused: faults }),
        _ => (receipt.ended(Status::Failed, faults.join("; ")), template(faults)),
    };
    state.receipts.push(receipt);
    explanation
}
