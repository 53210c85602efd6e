//! Stage 6: sends each claim to the checker for its type.

use super::{
    Check, Proposal, Stage,
    checkers::{self, statement},
    contract,
    outside::Outside,
    prompts,
    proposal::{Claim, Offer},
    propose,
    receipt::{CheckResult, Receipt},
    replies::Role,
    state::{self, State},
    support::{self, Cited},
};
use crate::rules::{ClaimSpec, ClaimType};

const DECISION_CHECK: &str = "decision_consistency";
const SUPPORT_CHECK: &str = "claim_support";
/// The checks that rules which propose can only ever make of themselves.
pub const SELF_CHECKS: [&str; 2] = [DECISION_CHECK, SUPPORT_CHECK];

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
                Some(sample) => CheckResult::revise(format!(
                    "The model's reply is not a proposal: {}.",
                    sample.error.as_deref().unwrap_or_default()
                )),
                None => {
                    let error = offer.samples.first().and_then(|sample| sample.error.as_deref());
                    let detail = format!("The model did not reply: {}.", error.unwrap_or_default());
                    CheckResult::abstain(
                        detail,
                        "Check the model's server, or run without a model.",
                    )
                }
            }),
            Some(Proposal { decision: None, claims, .. })
                if claims.is_empty() && playbook.rules.is_empty() =>
            {
                Some(CheckResult::revise("The proposal decides nothing and claims nothing."))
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
        if let Some(verdict) = checkers::decision(state, proposal) {
            let check = Check::new(DECISION_CHECK, Stage::Proposal, verdict);
            let check = Check { independent: self.offer.is_some(), ..check };
            self.record(
                check,
                "The decision is the one that the rules reach.",
                self.state.evaluator,
                &[],
            );
        }
        if !proposal.claims.is_empty() {
            let check =
                Check::new(SUPPORT_CHECK, Stage::Proposal, checkers::supported(state, proposal));
            let check = Check { independent: self.offer.is_some(), ..check };
            self.record(
                check,
                "Each claim cites evidence in the envelope.",
                self.state.pipeline,
                &[],
            );
        }
        if let Some(verdict) = support::consistency(state, &proposal.claims) {
            let check = Check::new("version_consistency", Stage::Proposal, verdict);
            self.record(
                check,
                "No two claims rest on inconsistent versions.",
                self.state.pipeline,
                &[],
            );
        }
        // Rules were held to the contract when the playbook was read.
        if self.offer.is_some()
            && let Some(check) =
                contract::authority(state, proposal, &propose::ruled_effects(state))
        {
            self.record(check, "The proposal is within the contract.", self.state.pipeline, &[]);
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
        let verdict = match (state::is_wanted(state, spec), claim) {
            (Ok(false), None) => return,
            (Ok(false), Some(_)) => {
                CheckResult::revise(format!("Claim {id} does not apply to this case."))
            }
            (Err(why), _) => unmade(why),
            (Ok(true), Some(claim)) if claim.kind == spec.kind => {
                match checkers::substitution(state, claim, spec) {
                    Some(failure) => failure,
                    None => return self.claim(id.clone(), claim, Some(spec)),
                }
            }
            (Ok(true), Some(_)) => {
                CheckResult::revise(format!("Claim {id} must have the type {}.", spec.kind.name()))
            }
            (Ok(true), None) => match (self.offer, propose::claim(state, spec)) {
                (None, Err(why)) => unmade(why),
                _ => CheckResult::revise(format!("The proposal leaves out the claim {id}.")),
            },
        };
        let check = Check { material: spec.material, ..Check::new(id, Stage::Proposal, verdict) };
        self.record(check, &format!("Claim {id} is made."), self.state.pipeline, &[]);
    }

    fn claim(&mut self, id: String, claim: &Claim, spec: Option<&ClaimSpec>) {
        let state = self.state;
        let mut cited = support::cited_by(state, claim);
        if let Some(spec) = spec.filter(|spec| !spec.support.is_empty()) {
            cited.retain(|cited| spec.support.iter().any(|name| name == cited.exhibit.name));
        }
        let (mut by, mut independent) = (self.state.pipeline.to_string(), true);
        let verdict = match claim.kind {
            ClaimType::Calculation => {
                by = self.state.evaluator.into();
                independent =
                    self.offer.is_some() || spec.is_some_and(|spec| spec.recompute.is_some());
                checkers::calculation(state, claim, spec)
            }
            ClaimType::Temporal => checkers::temporal(state, claim, spec, &cited),
            ClaimType::Quote => checkers::quote(claim, &cited),
            ClaimType::Process => checkers::process(state, claim, spec),
            ClaimType::Entailment | ClaimType::Interpretation if statement(claim).is_empty() => {
                CheckResult::revise(format!("Claim {} has no text.", claim.id))
            }
            ClaimType::Entailment | ClaimType::Interpretation => {
                by = "a person".into();
                CheckResult::Refer(format!("A person must judge: {}", statement(claim)))
            }
        };
        let mut verdict = match verdict {
            CheckResult::Pass(_) | CheckResult::Refer(_) => {
                checkers::figures(state, claim, spec, &cited).unwrap_or(verdict)
            }
            failure => failure,
        };
        if claim.kind == ClaimType::Entailment && matches!(verdict, CheckResult::Refer(_)) {
            if cited.is_empty() {
                verdict = CheckResult::revise(format!(
                    "Claim {} cites nothing in the envelope.",
                    claim.id
                ));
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

    fn entailment(&mut self, claim: &Claim, cited: &[Cited]) -> Option<(String, CheckResult)> {
        let (id, statement) = (&claim.id, statement(claim));
        let (judge, reply) = self.outside.consult(Role::Judge, prompts::judge(statement, cited))?;
        let verdict = match reply.and_then(|reply| prompts::field_in(&reply, "verdict")).as_deref()
        {
            Ok("supported") => {
                CheckResult::Pass(format!("The judge finds that its evidence supports {id}."))
            }
            Ok("contradicted") => {
                CheckResult::revise(format!("The judge finds that its evidence contradicts {id}."))
            }
            Ok("neither") => CheckResult::revise(format!(
                "The judge finds that its evidence does not state {id}."
            )),
            Ok(_) => CheckResult::Refer(format!(
                "The judge gave no verdict, so a person must judge: {statement}"
            )),
            Err(why) => CheckResult::Refer(format!(
                "The judge failed ({why}), so a person must judge: {statement}"
            )),
        };
        Some((judge, verdict))
    }
}
