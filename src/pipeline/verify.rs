//! Stage 6: sends each claim to the checker for its type.

use serde_json::Value as Json;

use super::{
    Check, Proposal, Stage, Status, contract,
    manifest::PIPELINE,
    outside::{Outside, Role},
    prompts,
    proposal::{Claim, Offer},
    propose,
    receipt::{Receipt, Verdict},
    state::State,
    support::{self, Cited},
};
use crate::{
    model::{Instant, typography::fold_number},
    rules::{ClaimSpec, ClaimType, Figures, Formula, Turn, Work, feel, plain, plain_json},
};

pub const DECISION_CHECK: &str = "decision_consistency";

/// A proposal with its checks.
pub struct Verified {
    pub proposal: Proposal,
    pub checks: Vec<Check>,
    pub receipts: Vec<Receipt>,
}

struct Verifier<'a, 'o> {
    state: &'a State<'a>,
    /// None when the rules propose.
    offer: Option<&'a Offer>,
    outside: &'a mut Outside<'o>,
    checks: Vec<Check>,
    receipts: Vec<Receipt>,
}

/// Checks the favourite of `offer`, or with none, what the rules propose.
pub fn verify(state: &State, offer: Option<&Offer>, outside: &mut Outside) -> Verified {
    let mut verifier = Verifier { state, offer, outside, checks: Vec::new(), receipts: Vec::new() };
    let proposal = match offer {
        None => Some(propose::from_rules(state)),
        Some(offer) => offer.favourite().map(|(proposal, _)| proposal.clone()),
    };
    verifier.formed(proposal.as_ref());
    if let Some(proposal) = &proposal {
        verifier.all(proposal);
    }
    let Verifier { checks, receipts, .. } = verifier;
    Verified { proposal: proposal.unwrap_or_default(), checks, receipts }
}

impl Verifier<'_, '_> {
    fn formed(&mut self, proposal: Option<&Proposal>) {
        let Some(offer) = self.offer else { return };
        let playbook = self.state.playbook;
        let fault = match proposal {
            // A reply that is no proposal is the model's fault. No reply at all is not.
            None => Some(match offer.samples.iter().find(|sample| sample.reply.is_some()) {
                Some(sample) => Verdict::revise(format!(
                    "The model's reply is not a proposal: {}.",
                    sample.error.as_deref().unwrap_or_default()
                )),
                None => {
                    let error = offer.samples.first().and_then(|sample| sample.error.as_deref());
                    let detail = format!("The model did not reply: {}.", error.unwrap_or_default());
                    Verdict::abstain(detail, "Check the model's server, or run without a model.")
                }
            }),
            Some(Proposal { decision: None, claims, .. })
                if claims.is_empty() && playbook.rules.is_empty() =>
            {
                Some(Verdict::revise("The proposal decides nothing and claims nothing."))
            }
            Some(_) => None,
        };
        let checks = Vec::from_iter(
            fault.map(|fault| Check::new("proposal_formed", Stage::Proposal, fault)),
        );
        let by = offer.model.as_ref().map_or("handed in".into(), |model| format!("model {model}"));
        let assertion = format!("Attempt {} gives a proposal.", offer.revision.saturating_add(1));
        let receipt = Receipt::new(Stage::Proposal, "proposal", assertion, by)
            .inputs(self.state.envelope.iter().map(|exhibit| exhibit.name))
            .flag("assumptions", proposal.is_some_and(|proposal| !proposal.assumptions.is_empty()))
            .flag("open_points", proposal.is_some_and(|proposal| !proposal.open_points.is_empty()));
        self.receipts.push(receipt.judged_by(&checks));
        self.checks.extend(checks);
    }

    fn all(&mut self, proposal: &Proposal) {
        let state = self.state;
        let mut undeclared: Vec<&Claim> = proposal.claims.iter().collect();
        for spec in &state.playbook.claims {
            let at = undeclared.iter().position(|claim| claim.id == spec.id);
            self.declared(spec, at.map(|at| undeclared.remove(at)));
        }
        for claim in undeclared {
            self.claim(format!("claim:{}", claim.id), claim, None);
        }
        if let Some(verdict) = decision(state, proposal) {
            let check = Check::new(DECISION_CHECK, Stage::Proposal, verdict);
            let check = Check { independent: self.offer.is_some(), ..check };
            self.record(check, "The decision is the one that the rules reach.", feel::VERSION, &[]);
        }
        if !proposal.claims.is_empty() {
            let check = Check::new("claim_support", Stage::Proposal, supported(state, proposal));
            self.record(check, "Each claim cites evidence in the envelope.", PIPELINE, &[]);
        }
        if let Some(verdict) = support::consistency(state, &proposal.claims) {
            let check = Check::new("version_consistency", Stage::Proposal, verdict);
            self.record(check, "No two claims rest on inconsistent versions.", PIPELINE, &[]);
        }
        if let Some(check) = contract::authority(state, proposal, &propose::ruled_effects(state)) {
            self.record(check, "The proposal is within the contract.", PIPELINE, &[]);
        }
    }

    fn record(&mut self, check: Check, assertion: &str, by: &str, cited: &[Cited]) {
        let receipt = Receipt::new(Stage::Verification, &check.id, assertion, by)
            .inputs(cited.iter().map(|cited| cited.address))
            .flag("not_independent", !check.independent);
        self.receipts.push(receipt.judged_by(std::slice::from_ref(&check)));
        self.checks.push(check);
    }

    fn declared(&mut self, spec: &ClaimSpec, claim: Option<&Claim>) {
        let (state, id) = (self.state, &spec.id);
        let unmade =
            |why| state.undecidable(spec.formulas(), format!("Claim {id} cannot be made: {why}."));
        let verdict = match (propose::is_wanted(state, spec), claim) {
            (Ok(false), None) => return,
            (Ok(false), Some(_)) => {
                Verdict::revise(format!("Claim {id} does not apply to this case."))
            }
            (Err(why), _) => unmade(why),
            (Ok(true), Some(claim)) if claim.kind == spec.kind => {
                return self.claim(id.clone(), claim, Some(spec));
            }
            (Ok(true), Some(_)) => {
                Verdict::revise(format!("Claim {id} must have the type {}.", spec.kind.name()))
            }
            (Ok(true), None) => match (self.offer, propose::claim(state, spec)) {
                (None, Err(why)) => unmade(why),
                _ => Verdict::revise(format!("The proposal leaves out the claim {id}.")),
            },
        };
        let check = Check { material: spec.material, ..Check::new(id, Stage::Proposal, verdict) };
        self.record(check, &format!("Claim {id} is made."), PIPELINE, &[]);
    }

    fn claim(&mut self, id: String, claim: &Claim, spec: Option<&ClaimSpec>) {
        let state = self.state;
        let cited = support::cited_by(state, claim);
        let (mut by, mut independent) = (PIPELINE.to_string(), true);
        let verdict = match claim.kind {
            ClaimType::Calculation => {
                by = feel::VERSION.into();
                independent =
                    self.offer.is_some() || spec.is_some_and(|spec| spec.recompute.is_some());
                calculation(state, claim, spec)
            }
            ClaimType::Temporal => temporal(state, claim, spec, &cited),
            ClaimType::Quote => quote(claim, &cited),
            ClaimType::Process => process(state, claim, spec),
            ClaimType::Entailment | ClaimType::Interpretation if statement(claim).is_empty() => {
                Verdict::revise(format!("Claim {} has no text.", claim.id))
            }
            ClaimType::Entailment | ClaimType::Interpretation => {
                by = "a person".into();
                Verdict::Refer(format!("A person must judge: {}", statement(claim)))
            }
        };
        let mut verdict = match verdict {
            Verdict::Pass(_) | Verdict::Refer(_) => {
                figures(state, claim, spec, &cited).unwrap_or(verdict)
            }
            failure => failure,
        };
        if claim.kind == ClaimType::Entailment && matches!(verdict, Verdict::Refer(_)) {
            if cited.is_empty() {
                verdict =
                    Verdict::revise(format!("Claim {} cites nothing in the envelope.", claim.id));
            } else if let Some((judge, judged)) = self.entailment(claim, &cited) {
                independent = self.offer.is_none_or(|offer| offer.model.as_ref() != Some(&judge));
                (by, verdict) = (format!("model {judge}"), judged);
            }
        }
        let material = spec.is_none_or(|spec| spec.material);
        let check = Check { independent, material, ..Check::new(id, Stage::Proposal, verdict) };
        self.record(
            check,
            &format!("The {} claim {} holds.", claim.kind.name(), claim.id),
            &by,
            &cited,
        );
    }

    fn entailment(&mut self, claim: &Claim, cited: &[Cited]) -> Option<(String, Verdict)> {
        let (id, statement) = (&claim.id, statement(claim));
        let (judge, reply) = self.outside.consult(Role::Judge, prompts::judge(statement, cited))?;
        let verdict = match reply.and_then(|reply| prompts::field_in(&reply, "verdict")).as_deref()
        {
            Ok("supported") => {
                Verdict::Pass(format!("The judge finds that its evidence supports {id}."))
            }
            Ok("contradicted") => {
                Verdict::revise(format!("The judge finds that its evidence contradicts {id}."))
            }
            Ok("neither") => {
                Verdict::revise(format!("The judge finds that its evidence does not state {id}."))
            }
            Ok(_) => Verdict::Refer(format!(
                "The judge gave no verdict, so a person must judge: {statement}"
            )),
            Err(why) => Verdict::Refer(format!(
                "The judge failed ({why}), so a person must judge: {statement}"
            )),
        };
        Some((judge, verdict))
    }
}

fn statement(claim: &Claim) -> &str {
    claim.text.as_deref().unwrap_or_default().trim()
}

fn calculation(state: &State, claim: &Claim, spec: Option<&ClaimSpec>) -> Verdict {
    let id = &claim.id;
    // A claim that is not declared can still be checked if it is named after a value.
    let named = state.playbook.steps.iter().find_map(|step| match &step.work {
        Work::Value(formula) if step.name == *id => Some(formula),
        _ => None,
    });
    let declared = spec.into_iter().flat_map(|spec| spec.value.iter().chain(&spec.recompute));
    let formulas: Vec<&Formula> =
        if spec.is_some() { declared.collect() } else { Vec::from_iter(named) };
    let mut verdict = Verdict::revise(format!("The playbook has no way to recompute {id}."));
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
            return Verdict::revise(format!("Recomputed, {id} is {ours}, not {theirs}."));
        }
        verdict = Verdict::Pass(format!("Recomputed, {id} is {}.", plain(&value)));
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

fn temporal(state: &State, claim: &Claim, spec: Option<&ClaimSpec>, cited: &[Cited]) -> Verdict {
    let id = &claim.id;
    let Some(at) = claim.value.as_str().and_then(|date| date.parse::<Instant>().ok()) else {
        return Verdict::revise(format!("The value of claim {id} is not a date."));
    };
    if let Some(formula) = spec.and_then(|spec| spec.value.as_ref()) {
        match super::evidence::instant(formula, &state.scope) {
            Ok(wanted) if wanted == at => {}
            Ok(wanted) => {
                return Verdict::revise(format!("Claim {id} must be about {}.", wanted.brief()));
            }
            Err(why) => {
                return state
                    .undecidable([formula], format!("The date of claim {id} is unknown: {why}."));
            }
        }
    }
    if cited.is_empty() {
        return Verdict::revise(format!("Claim {id} cites nothing in the envelope."));
    }
    let applies =
        |address| cited.iter().any(|cited| cited.address == address && cited.span().contains(at));
    match cited.iter().find(|cited| !applies(cited.address)) {
        Some(Cited { address, .. }) => Verdict::revise(format!(
            "The version of {address} that was read was not in force on {}.",
            at.brief()
        )),
        None => Verdict::Pass(format!("What it cites was in force on {}.", at.brief())),
    }
}

fn quote(claim: &Claim, cited: &[Cited]) -> Verdict {
    let quote = claim.quote.as_deref().unwrap_or_default();
    match cited.iter().find(|cited| cited.holds(quote)) {
        Some(cited) => Verdict::Pass(format!("The quote stands in {}.", cited.address)),
        None => {
            Verdict::revise(format!("The quote of claim {} is not in what it cites.", claim.id))
        }
    }
}

fn process(state: &State, claim: &Claim, spec: Option<&ClaimSpec>) -> Verdict {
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
        Some(name) => Verdict::revise(format!("The step `{name}` was not completed.")),
        None if steps.is_empty() => Verdict::revise(format!("Claim {} names no step.", claim.id)),
        None => Verdict::Pass(format!("Completed: {}.", steps.join(", "))),
    }
}

/// A failure if a claim's text has a number that comes from nothing the claim rests on.
fn figures(
    state: &State,
    claim: &Claim,
    spec: Option<&ClaimSpec>,
    cited: &[Cited],
) -> Option<Verdict> {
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
        Verdict::revise(format!("Claim {} says {strange}, which its evidence does not.", claim.id))
    })
}

fn decision(state: &State, proposal: &Proposal) -> Option<Verdict> {
    let rules = &state.playbook.rules;
    if rules.is_empty() {
        let word = proposal.decision.as_ref()?;
        return Some(Verdict::Refer(format!("No rule can confirm the decision {word}.")));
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
            Verdict::abstain("No rule decides this case.", "Take it to the playbook's owner.")
        }
        (Some(ours), Some(theirs)) if ours == theirs => {
            Verdict::Pass("The decision follows from the rules.".into())
        }
        (Some(ours), Some(theirs)) => {
            Verdict::revise(format!("The rules reach {ours}, not {theirs}."))
        }
        (Some(_), None) => Verdict::revise("The proposal gives no decision."),
    })
}

fn supported(state: &State, proposal: &Proposal) -> Verdict {
    for claim in &proposal.claims {
        let id = &claim.id;
        if let Some(stray) =
            claim.support.iter().find(|support| support::resolve(state, support).is_empty())
        {
            let address = stray.address();
            return Verdict::revise(format!(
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
            return Verdict::revise(format!(
                "Claim {id} cites none of its evidence: {}.",
                grounds.join(", ")
            ));
        }
    }
    Verdict::Pass("Each claim cites evidence in the envelope.".into())
}
