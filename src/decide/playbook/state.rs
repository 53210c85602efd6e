//! What the stages of one run have established so far.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::{
    Check, Disposition, Playbook, Status,
    receipt::{CheckResult, Receipt},
};
use crate::{
    model::{Component, Found, Instant, PipelineVersion, Read},
    rules::{
        ClaimSpec, Formula, Packet, Turn, Work,
        feel::{Scope, Value},
        input_scope,
    },
};

pub struct State<'a> {
    pub playbook: &'a Playbook,
    pub input: &'a Json,
    pub valid: Instant,
    /// The names of the versions at work, for receipts.
    pub pipeline: &'static str,
    pub evaluator: &'static str,
    /// Whether an instant is held to its own calendar day too.
    pub minds_days: bool,
    /// The value of each input and step.
    pub scope: Scope,
    pub envelope: Vec<Exhibit<'a>>,
    /// The names and fields that each value read.
    pub used: BTreeMap<&'a str, BTreeSet<String>>,
    /// Steps that gave nothing, for a reason that a check already reports, and all that need them.
    pub missing: BTreeSet<&'a str>,
    /// Evidence that did not qualify, and all that needs it.
    pub provisional: BTreeSet<&'a str>,
    pub packet: Packet,
    pub turns: Vec<Turn>,
    pub checks: Vec<Check>,
    pub receipts: Vec<Receipt>,
}

/// One entry of the evidence envelope.
pub struct Exhibit<'a> {
    pub name: &'a str,
    pub read: Read,
    pub optional: bool,
    pub historical: bool,
}

impl Exhibit<'_> {
    /// What expressions see. The nearest version stands in only where its miss blocks release.
    pub fn shown(&self) -> impl Iterator<Item = &Found> {
        self.read.found.iter().chain(self.read.nearest.iter().filter(|_| !self.optional))
    }
}

impl<'a> State<'a> {
    pub fn new(
        playbook: &'a Playbook,
        input: &'a Json,
        valid: Instant,
        pipeline: PipelineVersion,
    ) -> Self {
        Self {
            playbook,
            input,
            valid,
            pipeline: pipeline.name(),
            minds_days: pipeline != PipelineVersion::Pipeline1,
            evaluator: playbook.evaluator.name(),
            scope: input_scope(&playbook.inputs, input),
            envelope: Vec::new(),
            used: BTreeMap::new(),
            missing: BTreeSet::new(),
            provisional: BTreeSet::new(),
            packet: Packet::default(),
            turns: Vec::new(),
            checks: Vec::new(),
            receipts: Vec::new(),
        }
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.scope.insert(name.into(), value);
    }

    /// Gives a step no value.
    pub fn lose(&mut self, name: &'a str, reason: String) {
        self.set(name, Value::Unknown(reason.into()));
        self.missing.insert(name);
    }

    /// The verdict when `formulas` gave nothing: it never ran if an earlier failure is the cause.
    pub fn undecidable<'f>(
        &self,
        formulas: impl IntoIterator<Item = &'f Formula>,
        detail: String,
    ) -> CheckResult {
        let mut names = formulas.into_iter().flat_map(Formula::all_names);
        match names.any(|name| self.missing.contains(name.as_str())) {
            true => CheckResult::NotRun(detail),
            false => {
                CheckResult::abstain(detail, "Supply what is missing, or correct the playbook.")
            }
        }
    }

    /// The evidence that `formulas` rest on, by name.
    pub fn evidence_under<'f>(
        &self,
        formulas: impl IntoIterator<Item = &'f Formula>,
    ) -> Vec<&'a str> {
        let steps = self.playbook.lineage(formulas).into_iter();
        let evidence = steps.filter(|step| matches!(step.work, Work::Evidence(_)));
        evidence.map(|step| step.name.as_str()).collect()
    }

    /// Whether the run is already sure to end without a release, whatever is proposed.
    pub fn is_blocked(&self) -> bool {
        self.checks.iter().any(|check| {
            check.material
                && check.status != Status::Passed
                && check.calls_for != Some(Disposition::Escalate)
        })
    }
}

/// Whether this case calls for a declared claim, or why that is unknown.
pub fn is_wanted(state: &State, spec: &ClaimSpec) -> std::result::Result<bool, String> {
    spec.when.as_ref().map_or(Ok(true), |when| when.test(&state.scope, &mut BTreeSet::new()))
}
