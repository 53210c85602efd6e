//! What `commitment`, `trace` and `lab` records hold.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value as Json, json};

use crate::{
    decide::{
        action::planning::{Commitment, Problem, Trace, lab::Report},
        playbook::{Disposition, manifest::Embedded},
    },
    model::{ActionVersion, Component, Error, Hash, Instant, Read, Record, Result, Scope},
};

pub const COMMITMENT: &str = "commitment";
pub const TRACE: &str = "trace";
pub const LAB: &str = "lab";

/// A commitment has no reads, so every reader sees it. One that policy from the store has shaped is
/// therefore only a salted digest, which its trace opens.
#[derive(Serialize, Deserialize)]
pub struct CommitmentBody {
    pub digest: Hash,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commitment: Option<Commitment>,
}

/// The keys that every decision has, around what this kind of run found.
#[derive(Serialize, Deserialize)]
pub struct Body<T> {
    pub scope: Scope,
    pub valid: Instant,
    /// The problem file.
    pub playbook: Embedded,
    pub input: Json,
    pub versions: Json,
    pub run: T,
    pub outcome: Outcome,
    pub fingerprint: Hash,
}

pub type TraceBody = Body<Trace>;
pub type LabBody = Body<Tested>;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    pub disposition: Disposition,
    pub decision: Option<String>,
    pub question: String,
    pub answer: String,
    /// Numbers are strings, as in a manifest.
    pub values: Map<String, Json>,
}

#[derive(Serialize, Deserialize)]
pub struct Tested {
    pub report: Report,
    /// A hash of each thing that the report is about, under names such as `tool drone`.
    pub pins: BTreeMap<String, Hash>,
}

pub fn as_strings(values: Map<String, Json>) -> Map<String, Json> {
    let text = |value: Json| if value.is_number() { value.to_string().into() } else { value };
    values.into_iter().map(|(name, value)| (name, text(value))).collect()
}

/// Where and when a problem was looked at, and what was read for it.
pub struct Setting<'a> {
    pub scope: &'a Scope,
    pub valid: Instant,
    pub problem: &'a Problem,
    pub reads: &'a [Read],
}

impl Setting<'_> {
    /// `essence` is the part of `run` that the fingerprint covers: no clock reading, id or salt.
    pub fn body<T>(&self, run: T, essence: Json, outcome: Outcome) -> Body<T> {
        let Problem { name, source, input, .. } = self.problem;
        let playbook = Embedded { name: name.clone(), source: source.clone() };
        let passages =
            self.reads.iter().filter(|read| read.via.is_empty()).flat_map(Read::passages);
        let evidence =
            Vec::from_iter(passages.map(|passage| json!([passage.address, passage.hash])));
        let covered = json!({
            "playbook": playbook, "input": input, "evidence": evidence, "run": essence,
            "outcome": outcome,
        });
        Body {
            scope: self.scope.clone(),
            valid: self.valid,
            input: input.clone(),
            versions: self.problem.versions.clone(),
            fingerprint: Hash::of_json("fingerprint", &covered),
            playbook,
            run,
            outcome,
        }
    }

    pub fn trace(&self, trace: Trace) -> TraceBody {
        let beliefs = trace.closing.plan.belief.iter();
        let mut values =
            Map::from_iter(beliefs.map(|(state, p)| (format!("p.{state}"), p.clone())));
        values.insert("spent".into(), trace.spent().into());
        let outcome = Outcome {
            disposition: trace.disposition,
            decision: trace.action().map(String::from),
            question: self.problem.question.clone(),
            answer: trace.answer.clone(),
            values: as_strings(values),
        };
        let readings = trace.steps.iter().map(|step| {
            json!([step.commitment.plan.tool, step.receipt.parsed_result, step.receipt.validity])
        });
        let essence = json!([Vec::from_iter(readings), trace.proposed, trace.reason_code]);
        self.body(trace, essence, outcome)
    }
}

impl<T: DeserializeOwned> Body<T> {
    /// The body of `record`, which must be of this kind and of versions that this release has.
    pub fn of(record: &Record, kind: &str) -> Result<Self> {
        if record.kind != kind {
            return Err(Error::input(format!("that is a {} record, not a {kind}", record.kind)));
        }
        ActionVersion::recorded(&record.body["versions"], true)?;
        record.body()
    }

    pub fn problem(&self) -> Result<Problem> {
        let input = self.input.as_object().cloned().unwrap_or_default();
        Problem::parse_under(&self.playbook.source, &input, &self.versions)
    }
}
