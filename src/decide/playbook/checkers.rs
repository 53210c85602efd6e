//! The checkers of stage 6 that need no model.

use serde_json::Value as Json;

use super::{
    Proposal, Status, evidence,
    proposal::Claim,
    propose,
    receipt::CheckResult,
    state::State,
    support::{self, Cited},
};
use crate::{
    model::{
        Instant, Moment, Zone,
        typography::{fold, fold_number},
    },
    rules::{ClaimSpec, ClaimType, Figures, Formula, Turn, Work, plain, plain_json},
};

pub fn statement(claim: &Claim) -> &str {
    claim.text.as_deref().unwrap_or_default().trim()
}

pub fn calculation(state: &State, claim: &Claim, spec: Option<&ClaimSpec>) -> CheckResult {
    let id = &claim.id;
    // A claim that is not declared can still be checked if it is named after a value.
    let named = state.playbook.steps.iter().find_map(|step| match &step.work {
        Work::Value(formula) if step.name == *id => Some(formula),
        _ => None,
    });
    let declared = spec.into_iter().flat_map(|spec| spec.value.iter().chain(&spec.recompute));
    let formulas: Vec<&Formula> =
        if spec.is_some() { declared.collect() } else { Vec::from_iter(named) };
    let mut verdict = CheckResult::revise(format!("The playbook has no way to recompute {id}."));
    for formula in formulas {
        let value = match formula.known(&state.scope) {
            Ok(value) => value,
            Err(why) => {
                return state
                    .undecidable([formula], format!("Claim {id} cannot be recomputed: {why}."));
            }
        };
        if !same(&value.to_data(), &claim.value) {
            let (ours, theirs) = (plain(&value), plain_json(&claim.value));
            return CheckResult::revise(format!("Recomputed, {id} is {ours}, not {theirs}."));
        }
        verdict = CheckResult::Pass(format!("Recomputed, {id} is {}.", plain(&value)));
    }
    verdict
}

/// Whether a claimed value is the recomputed one. A proposer may write any scalar as text.
pub fn same(ours: &Json, theirs: &Json) -> bool {
    match (ours, theirs) {
        (Json::Array(ours), Json::Array(theirs)) => {
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(ours, theirs)| same(ours, theirs))
        }
        (Json::Object(ours), Json::Object(theirs)) => {
            ours.len() == theirs.len()
                && ours
                    .iter()
                    .all(|(key, ours)| theirs.get(key).is_some_and(|theirs| same(ours, theirs)))
        }
        (Json::Number(ours), Json::Number(_) | Json::String(_)) => {
            fold_number(plain_json(theirs).trim())
                .is_some_and(|theirs| Some(theirs) == fold_number(ours.as_str()))
        }
        (Json::Bool(_) | Json::Array(_) | Json::Object(_), Json::String(text)) => {
            text.parse().is_ok_and(|theirs: Json| !theirs.is_string() && same(ours, &theirs))
        }
        _ => ours == theirs,
    }
}

pub fn temporal(
    state: &State,
    claim: &Claim,
    spec: Option<&ClaimSpec>,
    cited: &[Cited],
) -> CheckResult {
    let id = &claim.id;
    let Some(at) = claim.value.as_str().and_then(|date| date.parse::<Instant>().ok()) else {
        return CheckResult::revise(format!("The value of claim {id} is not a date."));
    };
    if let Some(formula) = spec.and_then(|spec| spec.value.as_ref()) {
        match evidence::moment(formula, &state.scope).map(Moment::start) {
            Ok(wanted) if wanted == at => {}
            Ok(wanted) => {
                return CheckResult::revise(format!(
                    "Claim {id} must be about {}.",
                    wanted.brief()
                ));
            }
            Err(why) => {
                return state
                    .undecidable([formula], format!("The date of claim {id} is unknown: {why}."));
            }
        }
    }
    if cited.is_empty() {
        return CheckResult::revise(format!("Claim {id} cites nothing in the envelope."));
    }
    let applies = |address| {
        cited.iter().any(|cited| {
            let zone = cited.passages.first().and_then(|it| Zone::named(it.zone.as_ref()?).ok());
            cited.address == address
                && cited.span().contains(zone.map_or(at, |zone| zone.place(at)))
        })
    };
    match cited.iter().find(|cited| !applies(cited.address)) {
        Some(Cited { address, .. }) => CheckResult::revise(format!(
            "The version of {address} that was read was not in force on {}.",
            at.brief()
        )),
        None => CheckResult::Pass(format!("What it cites was in force on {}.", at.brief())),
    }
}

pub fn quote(claim: &Claim, cited: &[Cited]) -> CheckResult {
    let quote = claim.quote.as_deref().unwrap_or_default();
    match cited.iter().find(|cited| cited.holds(quote)) {
        Some(cited) => CheckResult::Pass(format!("The quote stands in {}.", cited.address)),
        None => {
            CheckResult::revise(format!("The quote of claim {} is not in what it cites.", claim.id))
        }
    }
}

pub fn process(state: &State, claim: &Claim, spec: Option<&ClaimSpec>) -> CheckResult {
    let named = plain_json(&claim.value);
    let named = named.split(',').map(|name| name.trim_matches([' ', '[', ']', '"']));
    let required = spec.into_iter().flat_map(|spec| &spec.steps).map(String::as_str);
    let mut steps: Vec<&str> = required.chain(named.filter(|_| !claim.value.is_null())).collect();
    steps.sort_unstable();
    steps.dedup();
    let is_done = |name: &str| {
        let mut receipts = state.receipts.iter().filter(|receipt| receipt.id == name).peekable();
        receipts.peek().is_some()
            && receipts.all(|receipt| {
                receipt.result == Status::Passed
                    && !receipt.flags.iter().any(|flag| flag == "missing")
            })
    };
    match steps.iter().find(|name| !is_done(name)) {
        Some(name) => CheckResult::revise(format!("The step `{name}` was not completed.")),
        None if steps.is_empty() => {
            CheckResult::revise(format!("Claim {} names no step.", claim.id))
        }
        None => CheckResult::Pass(format!("Completed: {}.", steps.join(", "))),
    }
}

/// A failure if a claim's text has a number that comes from nothing the claim rests on.
pub fn figures(
    state: &State,
    claim: &Claim,
    spec: Option<&ClaimSpec>,
    cited: &[Cited],
) -> Option<CheckResult> {
    let text = claim.text.as_ref()?;
    let mut known = Figures::default();
    for Cited { address, passages, .. } in cited {
        known.add(address.as_str());
        for passage in passages.iter().filter(|_| claim.kind != ClaimType::Quote) {
            known.add(passage.text.as_deref().unwrap_or_default());
            known.add(&passage.data.as_ref().map(plain_json).unwrap_or_default());
        }
    }
    match claim.kind {
        ClaimType::Quote => known.add(claim.quote.as_deref().unwrap_or_default()),
        ClaimType::Calculation | ClaimType::Temporal => known.add(&plain_json(&claim.value)),
        _ => {}
    }
    if claim.kind != ClaimType::Quote {
        known.add(&plain_json(state.input));
        let own = spec.and_then(|spec| spec.text.as_ref());
        known.add(&own.map(|own| own.sketch(&state.scope)).unwrap_or_default());
    }
    let strange = known.strangers(text).join(", ");
    (!strange.is_empty()).then(|| {
        CheckResult::revise(format!(
            "Claim {} says {strange}, which its evidence does not.",
            claim.id
        ))
    })
}

pub fn decision(state: &State, proposal: &Proposal) -> Option<CheckResult> {
    let rules = &state.playbook.rules;
    if rules.is_empty() {
        let word = proposal.decision.as_ref()?;
        return Some(CheckResult::Refer(format!("No rule can confirm the decision {word}.")));
    }
    for (rule, turn) in rules.iter().zip(&state.turns) {
        if let Turn::Undecided(why) = turn {
            return Some(state.undecidable(
                rule.formulas(),
                format!("Rule {} cannot be decided: {why}.", rule.id),
            ));
        }
    }
    Some(match (&state.packet.decision, &proposal.decision) {
        (None, _) => {
            CheckResult::abstain("No rule decides this case.", "Take it to the playbook's owner.")
        }
        (Some(ours), Some(theirs)) if ours == theirs => {
            CheckResult::Pass("The decision follows from the rules.".into())
        }
        (Some(ours), Some(theirs)) => {
            CheckResult::revise(format!("The rules reach {ours}, not {theirs}."))
        }
        (Some(_), None) => CheckResult::revise("The proposal gives no decision."),
    })
}

pub fn supported(state: &State, proposal: &Proposal) -> CheckResult {
    for claim in &proposal.claims {
        let id = &claim.id;
        if let Some(stray) =
            claim.support.iter().find(|support| support::resolve(state, support).is_empty())
        {
            let address = stray.address();
            return CheckResult::revise(format!(
                "Claim {id} cites {address}, or a version of it, that the run did not read."
            ));
        }
        let Some(spec) = state.playbook.claims.iter().find(|spec| spec.id == *id) else { continue };
        let mut grounds = propose::grounds(state, spec);
        grounds.retain(|name| {
            state
                .envelope
                .iter()
                .any(|exhibit| exhibit.name == *name && exhibit.shown().next().is_some())
        });
        let cited = support::cited_by(state, claim);
        if !grounds.is_empty() && !cited.iter().any(|cited| grounds.contains(&cited.exhibit.name)) {
            return CheckResult::revise(format!(
                "Claim {id} cites none of its evidence: {}.",
                grounds.join(", ")
            ));
        }
    }
    CheckResult::Pass("Each claim cites evidence in the envelope.".into())
}

/// A failure if the playbook fixes a claim's statement or quote, and the proposal makes another.
pub fn substitution(state: &State, claim: &Claim, spec: &ClaimSpec) -> Option<CheckResult> {
    let (wanted, made) = match spec.kind {
        ClaimType::Quote => (spec.quote.as_ref()?, &claim.quote),
        ClaimType::Entailment | ClaimType::Interpretation => (spec.text.as_ref()?, &claim.text),
        _ => return None,
    };
    let wanted = wanted.sketch(&state.scope);
    (fold(&wanted) != fold(made.as_deref().unwrap_or_default()))
        .then(|| CheckResult::revise(format!("Claim {} must say: {wanted}", claim.id)))
}
