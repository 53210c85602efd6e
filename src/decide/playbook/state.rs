//! What the stages of one run have established so far.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde_json::Value as Json;

use super::{
    Check, Disposition, Playbook, Status,
    receipt::{CheckResult, Receipt},
};
use crate::{
    model::{Component, Found, Instant, PipelineVersion, Read},
    rules::{
        ClaimSpec, Formula, Packet, Turn,
        decision_table::Layout,
        feel::{Scope, Value},
        input_scope,
    },
};

pub struct State<'a> {
    pub playbook: &'a Playbook,
    pub input: &'a Json,
    /// The playbook and input of the run, which differ from those above within a call.
    pub outermost: &'a Playbook,
    pub outermost_input: &'a Json,
    /// The calls that lead here, such as `line[2]/`.
    pub path: String,
    /// The place of the item that a step with `each` is on, such as `[2]`.
    pub item: String,
    /// Whether a check of a caller has failed.
    pub is_stopped_above: bool,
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
    /// The rows that gave each table's value.
    pub matched: BTreeMap<String, Vec<String>>,
    pub table_reads: Vec<TableRead>,
}

/// One look-up in a stored table.
#[derive(Clone, Debug)]
pub struct TableRead {
    pub citation: String,
    pub valid: Instant,
    pub layout: Arc<Layout>,
    pub inputs: Vec<Value>,
}

/// One entry of the evidence envelope.
pub struct Exhibit<'a> {
    pub name: &'a str,
    pub read: Read,
    pub optional: bool,
    pub historical: bool,
    /// Only the rows that match count as read.
    pub is_table: bool,
}

impl Exhibit<'_> {
    /// As evidence of the step that called the playbook which read it.
    pub fn renamed(self, name: &str) -> Exhibit<'_> {
        let Self { read, optional, historical, is_table, .. } = self;
        Exhibit { name, read, optional, historical, is_table }
    }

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
            outermost: playbook,
            outermost_input: input,
            path: String::new(),
            item: String::new(),
            is_stopped_above: false,
            valid,
            pipeline: pipeline.name(),
            minds_days: pipeline != PipelineVersion::Pipeline1,
            evaluator: playbook.evaluator.name(),
            scope: input_scope(&playbook.inputs, input, playbook.evaluator),
            envelope: Vec::new(),
            used: BTreeMap::new(),
            missing: BTreeSet::new(),
            provisional: BTreeSet::new(),
            packet: Packet::default(),
            turns: Vec::new(),
            checks: Vec::new(),
            receipts: Vec::new(),
            matched: BTreeMap::new(),
            table_reads: Vec::new(),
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
        let evidence = steps.filter(|step| step.brings_evidence());
        evidence.map(|step| step.name.as_str()).collect()
    }

    /// Whether a check has failed, so that nothing outside may be changed.
    pub fn forbids_effects(&self) -> bool {
        self.is_stopped_above || self.checks.iter().any(|check| check.material && !check.passed)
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
