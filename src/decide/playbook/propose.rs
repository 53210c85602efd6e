//! Stage 5: applies the rules, and forms a proposal from them or from a model.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::{
    Check, Proposal, Stage, Status, contract, evidence,
    outside::Outside,
    prompts,
    proposal::{Claim, Offer, Sample, Support},
    receipt::{CheckResult, Receipt},
    state::{State, is_wanted},
};
use crate::{
    inquiry::Evidence,
    llm::Model,
    model::{Result, wording},
    rules::{ANSWER, ClaimSpec, ClaimType, Rule, Turn, apply},
};

/// Makes the decision packet.
pub fn apply_rules(state: &mut State, store: &mut dyn Evidence) -> Result<()> {
    let rules = &state.playbook.rules;
    let (mut packet, turns) = apply(rules, &state.scope);
    packet.uncertainty_tags.append(&mut state.packet.uncertainty_tags);
    packet.inputs_used = through_values(state, packet.inputs_used);
    state.packet = packet;
    for (rule, turn) in rules.iter().zip(&turns) {
        if turn.was_applied() && !rule.encodes.is_empty() {
            evidence::rule_wording(state, rule, store)?;
        }
        if *turn == Turn::Fired {
            state.checks.extend(hold(state, rule));
        }
        state.receipts.push(rule_receipt(state, rule, turn));
    }
    state.turns = turns;
    Ok(())
}

/// Replaces each value by the inputs, evidence fields and tool results that it came from.
fn through_values(state: &State, used: BTreeSet<String>) -> BTreeSet<String> {
    let (mut pending, mut seen) = (Vec::from_iter(used), BTreeSet::new());
    let mut leaves = BTreeSet::new();
    while let Some(path) = pending.pop() {
        match state.used.get_key_value(path.split('.').next().unwrap_or(&path)) {
            Some((value, sources)) if seen.insert(*value) => {
                pending.extend(sources.iter().cloned())
            }
            Some(_) => {}
            None => _ = leaves.insert(path),
        }
    }
    leaves
}

fn hold(state: &State, rule: &Rule) -> Option<Check> {
    let (id, disposition) = (&rule.id, rule.hold?);
    let because = rule.because.as_ref().map(|because| because.sketch(&state.scope));
    let next = rule.next.as_ref().map(|next| next.sketch(&state.scope));
    let verdict = CheckResult::fail(
        disposition,
        because.unwrap_or_else(|| format!("Rule {id} holds the decision back.")),
        next.unwrap_or_else(|| contract::next_move(disposition).into()),
    );
    Some(Check::new(format!("{id}_clear"), Stage::Disposition, verdict))
}

fn rule_receipt(state: &State, rule: &Rule, turn: &Turn) -> Receipt {
    let id = &rule.id;
    let receipt = |what: &str| {
        Receipt::new(Stage::Proposal, id, format!("Rule {id} {what}."), state.evaluator)
    };
    let names = BTreeSet::from_iter(rule.triggers().flat_map(|formula| formula.all_names()));
    let names = names.into_iter().filter(|name| state.scope.contains_key(name));
    match turn {
        Turn::Fired => receipt("fires").inputs(names),
        Turn::Passed => receipt("does not fire").inputs(names),
        Turn::Undecided(why) => {
            receipt("can be decided").inputs(names).flag("unknown", true).ended(Status::Failed, why)
        }
        Turn::Suppressed => {
            receipt("is not tried").ended(Status::NotRun, "an earlier rule suppressed it")
        }
        Turn::Unreached => {
            receipt("is not tried").ended(Status::NotRun, "an earlier rule ended the run")
        }
    }
}

/// The effects of the rules that fired.
pub fn ruled_effects(state: &State) -> Vec<String> {
    let fired =
        state.playbook.rules.iter().zip(&state.turns).filter(|(_, turn)| **turn == Turn::Fired);
    let effects = fired.flat_map(|(rule, _)| &rule.effects).filter(|effect| *effect != ANSWER);
    BTreeSet::from_iter(effects.cloned()).into_iter().collect()
}

/// The evidence that a declared claim is about, by name.
pub fn grounds<'a>(state: &State<'a>, spec: &'a ClaimSpec) -> Vec<&'a str> {
    match (&spec.support[..], &spec.value) {
        ([], Some(value)) => state.evidence_under([value]),
        ([], None) => state.evidence_under(spec.formulas()),
        (named, _) => named.iter().map(String::as_str).collect(),
    }
}

/// The proposal that the playbook itself makes.
pub fn from_rules(state: &State) -> Proposal {
    let wanted = state.playbook.claims.iter().filter(|spec| is_wanted(state, spec) == Ok(true));
    Proposal {
        decision: state.packet.decision.clone(),
        claims: wanted.filter_map(|spec| claim(state, spec).ok()).collect(),
        effects: ruled_effects(state),
        ..Proposal::default()
    }
}

/// A declared claim as the playbook makes it, or why the playbook cannot.
pub fn claim(state: &State, spec: &ClaimSpec) -> std::result::Result<Claim, String> {
    let scope = &state.scope;
    let text = spec.text.as_ref().map(|text| text.render(scope)).transpose()?;
    let quote = spec.quote.as_ref().map(|quote| quote.render(scope)).transpose()?;
    let value = match (spec.kind, &spec.value) {
        (ClaimType::Quote, _) if quote.is_none() => Err("only a proposer can supply its quote"),
        (ClaimType::Entailment | ClaimType::Interpretation, _) if text.is_none() => {
            Err("only a proposer can supply its text")
        }
        (ClaimType::Process, _) => Ok(spec.steps.clone().into()),
        (_, Some(value)) => Ok(value.known(scope)?.to_json()),
        (_, None) => Ok(Json::Null),
    }?;
    let names = grounds(state, spec);
    let exhibits = state.envelope.iter().filter(|exhibit| names.contains(&exhibit.name));
    let support = exhibits.flat_map(|exhibit| exhibit.shown()).map(|found| Support::Version {
        address: found.address.to_string(),
        edition: None,
        wording: Some(wording(&found.passages).short()),
    });
    Ok(Claim {
        id: spec.id.clone(),
        kind: spec.kind,
        text,
        value,
        quote,
        support: support.collect(),
    })
}

/// Asks a model. It is told which checks its last attempt `failed`, but never their answers.
pub fn from_model(
    state: &State,
    outside: &mut Outside,
    model: &dyn Model,
    samples: u32,
    revision: u32,
    failed: &[String],
) -> Offer {
    let prompt = prompts::propose(state, failed);
    let sample = |number: u32| {
        let mut prompt = prompt.clone();
        prompt.sample =
            (samples > 1).then_some(revision.saturating_mul(samples).saturating_add(number));
        let (reply, served) = outside.ask(model, prompt);
        let sample = Sample { served, ..Sample::default() };
        let reply = match reply {
            Ok(reply) => reply,
            Err(error) => return Sample { error: Some(error), ..sample },
        };
        let json = prompts::json_in(&reply);
        match json.and_then(|json| Proposal::from_json(&json).map_err(|error| error.to_string())) {
            Ok(proposal) => Sample { proposal: Some(proposal), ..sample },
            Err(error) => Sample { reply: Some(reply), error: Some(error), ..sample },
        }
    };
    Offer {
        model: Some(model.name().into()),
        revision,
        samples: (0..samples).map(sample).collect(),
    }
}
