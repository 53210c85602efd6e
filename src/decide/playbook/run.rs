//! Takes a request through the stages: live, or again from what a manifest recorded.

use serde_json::Value as Json;

use super::{
    Body, Disposition, Manifest, Playbook, answer, contract,
    disposition::Gate,
    manifest::{KIND, Resolution, Versions},
    options::{Proposer, RunOptions},
    outside::Outside,
    proposal::Offer,
    propose,
    replies::ToolReply,
    stages::{self, judge},
    state::{State, TableRead},
    verify::Verified,
};
use crate::{
    inquiry::{Evidence, Frozen, Inquiry},
    model::{
        Component, Error, EvaluatorVersion, Hash, Instant, PipelineVersion, Read, Record, Result,
        Scope,
    },
    rules::{bind, feel::Zones},
    store::View,
};

impl Playbook {
    /// Decides from what `inquiry` sees, and seals a manifest whatever the disposition.
    ///
    /// Fails, sealing nothing, if `input` does not fit the playbook or the store is unavailable.
    pub fn run(&self, inquiry: Inquiry, input: Json) -> Result<Manifest> {
        self.run_with(inquiry, input, &RunOptions::new())
    }

    /// Like [`Self::run`], with tools, models or a proposal.
    pub fn run_with(
        &self,
        mut inquiry: Inquiry,
        input: Json,
        options: &RunOptions,
    ) -> Result<Manifest> {
        let view = inquiry.view().clone();
        let input = bind(&self.inputs, &input)?;
        let request = Request::new(self, &view, inquiry.valid(), &input);
        let body = request.live(&mut inquiry, options, Vec::new(), 0)?;
        Manifest::from_sealed(inquiry.seal(Record::new(KIND, &body))?)
    }
}

/// Derives a manifest's decision again from `evidence`, calling no model and no program.
///
/// With the playbook and evidence of the original run, the result equals `body`. A call that has no
/// recorded reply fails, and sets `outcome.unrecorded`. The scope is copied from `body`.
pub fn rerun(body: &Body, playbook: &Playbook, evidence: &mut dyn Evidence) -> Result<Body> {
    if body.declared {
        return Err(Error::input("a declared manifest has no playbook to run again"));
    }
    // The playbook of a what-if may have dropped an input.
    let mut input = body.input.as_object().cloned().unwrap_or_default();
    input.retain(|name, _| playbook.inputs.iter().any(|input| input.name == *name));
    let input = bind(&playbook.inputs, &input.into())?;
    let request = Request::under(playbook, (&body.scope, body.valid), &input, &body.versions);
    let mut outside = Outside::recorded(body.replies.clone());
    let state = request.gather(evidence, &mut outside)?;
    let judged = judge(&state, body.proposals.last(), body.resolution.as_ref(), &mut outside);
    let again =
        request.conclude(state, judged, body.proposals.clone(), body.resolution.clone(), outside);
    Ok(Body { follows: body.follows, ..again })
}

/// The values of `body`'s playbook on `evidence`, with the types that a manifest's JSON drops.
#[cfg(feature = "python")]
pub fn typed_values(body: &Body, evidence: &mut dyn Evidence) -> Result<crate::rules::feel::Scope> {
    let playbook = &body.playbook()?;
    let request = Request::under(playbook, (&body.scope, body.valid), &body.input, &body.versions);
    Ok(request.gather(evidence, &mut Outside::recorded(body.replies.clone()))?.scope)
}

/// The look-ups that a sealed run made in stored tables, but for evidence that it also read whole.
pub fn table_reads(body: &Body, playbook: &Playbook, reads: &[Read]) -> Result<Vec<TableRead>> {
    let request = Request::under(playbook, (&body.scope, body.valid), &body.input, &body.versions);
    let state = request
        .gather(&mut Frozen::new(reads.to_vec()), &mut Outside::recorded(body.replies.clone()))?;
    let whole =
        state.envelope.iter().filter(|it| !it.is_table).filter_map(|it| it.read.get.as_deref());
    let whole = std::collections::HashSet::<&str>::from_iter(whole);
    Ok(state.table_reads.into_iter().filter(|it| !whole.contains(it.citation.as_str())).collect())
}

/// A live run on evidence that is in no store, so that there is nowhere to seal it.
pub fn run_unsealed(
    playbook: &Playbook,
    (scope, valid): (&Scope, Instant),
    versions: &Versions,
    input: &Json,
    evidence: &mut dyn Evidence,
    options: &RunOptions,
) -> Result<Body> {
    let input = &bind(&playbook.inputs, input)?;
    Request::under(playbook, (scope, valid), input, versions).live(evidence, options, Vec::new(), 0)
}

pub(super) struct Request<'a> {
    playbook: &'a Playbook,
    scope: &'a Scope,
    valid: Instant,
    input: &'a Json,
    versions: Versions,
}

impl<'a> Request<'a> {
    /// A new run, on what `view` shows.
    pub fn new(playbook: &'a Playbook, view: &'a View, valid: Instant, input: &'a Json) -> Self {
        Self::under(playbook, (view.scope(), valid), input, &Versions::current(view.read_method()))
    }

    /// One under an earlier run's versions. The evaluator is always the playbook's.
    pub fn under(
        playbook: &'a Playbook,
        (scope, valid): (&'a Scope, Instant),
        input: &'a Json,
        versions: &Versions,
    ) -> Self {
        Self { playbook, scope, valid, input, versions: versions.clone() }
    }

    /// A run that may call out. `tools` are replies it has, and `spent` its failed attempts.
    pub fn live(
        &self,
        evidence: &mut dyn Evidence,
        options: &RunOptions,
        tools: Vec<ToolReply>,
        spent: u32,
    ) -> Result<Body> {
        options.validate()?;
        let mut outside = Outside::live(options, &self.playbook.contract, tools);
        let state = self.gather(evidence, &mut outside)?;
        let mut offers = Vec::new();
        let mut failed = Vec::new();
        let judged = loop {
            let revision = spent.saturating_add(offers.len() as u32);
            let may_ask_again = match &options.proposer {
                Proposer::HandedIn(proposal) => {
                    offers.push(Offer::handed_in(proposal.clone(), revision));
                    false
                }
                // No proposal could be released, so none is paid for.
                Proposer::Model(model, samples) if !state.is_blocked() => {
                    offers.push(propose::from_model(
                        &state,
                        &mut outside,
                        &**model,
                        *samples,
                        revision,
                        &failed,
                    ));
                    true
                }
                _ => false,
            };
            let (verified, gate) = judge(&state, offers.last(), None, &mut outside);
            if !may_ask_again || gate.disposition != Disposition::Revise {
                break (verified, gate);
            }
            let repairable = gate
                .blockers
                .into_iter()
                .filter(|blocker| blocker.calls_for == Disposition::Revise);
            failed = repairable.map(|blocker| blocker.id).collect();
        };
        Ok(self.conclude(state, judged, offers, None, outside))
    }

    /// Stages 1 to 4, and the rules: all that does not depend on who proposes.
    pub fn gather(&self, evidence: &mut dyn Evidence, outside: &mut Outside) -> Result<State<'a>> {
        let pipeline = PipelineVersion::named(&self.versions.pipeline)?;
        let mut state = State::new(self.playbook, self.input, self.valid, pipeline);
        match pipeline {
            PipelineVersion::Pipeline1 | PipelineVersion::Pipeline2 => contract::open(&mut state),
            #[cfg(test)]
            PipelineVersion::Test => {}
        }
        if self.playbook.evaluator != EvaluatorVersion::Feel1 {
            state.scope.zones = Some(Zones::following(outside.replies.zones.clone()).into());
        }
        stages::gather(&mut state, evidence, outside)?;
        Ok(state)
    }

    fn conclude(
        &self,
        state: State,
        (verified, gate): (Verified, Gate),
        proposals: Vec<Offer>,
        resolution: Option<Resolution>,
        mut outside: Outside,
    ) -> Body {
        let reads: Vec<Read> = state.envelope.iter().map(|exhibit| exhibit.read.clone()).collect();
        let zones = state.scope.zones.clone();
        let outcome = answer::outcome(state, verified, gate, resolution.as_ref(), &mut outside);
        outside.replies.zones = zones.map(|it| it.used()).unwrap_or_default();
        let mut body = Body {
            scope: self.scope.clone(),
            valid: self.valid,
            playbook: self.playbook.embedded(),
            input: self.input.clone(),
            declared: false,
            versions: Versions {
                evaluator: self.playbook.evaluator.name().into(),
                ..self.versions.clone()
            },
            replies: outside.replies,
            proposals,
            resolution,
            follows: None,
            outcome,
            fingerprint: Hash([0; 32]),
        };
        body.fingerprint = body.fingerprint_with(&reads);
        body
    }
}
