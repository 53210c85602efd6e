//! The sealed record of a run. See `formats/manifest.md`.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use super::{
    Check, Disposition, Stage,
    proposal::{Claim, Offer},
    receipt::Receipt,
    replies::Replies,
};
use crate::{
    model::{
        Component, Error, EvaluatorVersion, Found, Hash, Instant, PipelineVersion, Read,
        ReadMethod, Record, Result, Scope,
    },
    rules::{Packet, Playbook, Tag},
    store::{Sealed, Sealing},
};

pub const KIND: &str = "manifest";

/// A decision as sealed in the log, with all that it read.
#[derive(Clone, Debug)]
pub struct Manifest {
    pub(crate) sealed: Sealed,
    pub(crate) body: Body,
}

impl Manifest {
    pub(crate) fn from_sealed(sealed: Sealed) -> Result<Self> {
        if sealed.record.kind != KIND {
            let (id, kind) = (sealed.id.short(), &sealed.record.kind);
            return Err(Error::input(format!("{id} is a record of kind {kind}, not a manifest")));
        }
        Ok(Self { body: sealed.record.body()?, sealed })
    }

    /// Names this event: two runs never share an id.
    pub fn id(&self) -> Hash {
        self.sealed.id
    }

    /// Equal for equal decisions, in any store and at any time.
    pub fn fingerprint(&self) -> Hash {
        self.body.fingerprint
    }

    /// Whether the decision may be released.
    pub fn disposition(&self) -> Disposition {
        self.body.outcome.disposition
    }

    /// The playbook's own word. None if no rule decided, or evidence or the proposal failed.
    pub fn decision(&self) -> Option<&str> {
        self.body.outcome.decision.as_deref()
    }

    /// Values and tool results by name. Numbers and dates are strings; an unknown is null.
    pub fn values(&self) -> &Map<String, Json> {
        &self.body.outcome.values
    }

    /// The answer; or what blocks it, and the next move.
    pub fn answer(&self) -> &str {
        &self.body.outcome.answer
    }

    /// Every condition of release, failures first.
    pub fn checks(&self) -> &[Check] {
        &self.body.outcome.checks
    }

    /// The effects that the caller may now carry out. Empty unless the run was accepted.
    pub fn effects(&self) -> &[String] {
        &self.body.outcome.effects
    }

    /// For a declared decision, the passages that its answer cites.
    pub fn cited(&self) -> BTreeSet<&str> {
        let claims = self.body.outcome.claims.iter().filter(|_| self.body.declared);
        claims.flat_map(|claim| &claim.support).map(|it| it.address()).collect()
    }

    /// For a declared decision, the passages that it read and does not cite.
    pub fn retrieved(&self) -> BTreeSet<&str> {
        let reads =
            self.sealed.record.reads.iter().filter(|it| self.body.declared && it.via.is_empty());
        let read = reads.flat_map(Read::passages).map(|it| it.address.as_str());
        &BTreeSet::from_iter(read) - &self.cited()
    }

    /// The id, the name of the playbook, the input and the whole outcome.
    pub fn to_json(&self) -> Json {
        json!(self)
    }
}

/// A sealed decision.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Manifest")]
struct Shown<'a> {
    id: Hash,
    fingerprint: Hash,
    #[serde(flatten)]
    outcome: &'a Outcome,
    playbook: &'a str,
    input: &'a Json,
    declared: bool,
    valid: Instant,
    commit: u64,
    recorded: Instant,
    follows: Option<Follows>,
    resolution: &'a Option<Resolution>,
    proposals: &'a [Offer],
    /// The passages that a declared answer cites.
    #[serde(skip_serializing_if = "Option::is_none")]
    cited: Option<BTreeSet<&'a str>>,
    /// Those that it read and does not cite.
    #[serde(skip_serializing_if = "Option::is_none")]
    retrieved: Option<BTreeSet<&'a str>>,
    /// What had moved or changed around its evidence since its playbook was written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<&'a str>,
}

crate::model::shown_as!(Manifest, Shown, |manifest| Shown {
    id: manifest.sealed.id,
    fingerprint: manifest.body.fingerprint,
    outcome: &manifest.body.outcome,
    playbook: &manifest.body.playbook.name,
    input: &manifest.body.input,
    declared: manifest.body.declared,
    valid: manifest.body.valid,
    commit: manifest.sealed.commit,
    recorded: manifest.sealed.recorded,
    follows: manifest.body.follows,
    resolution: &manifest.body.resolution,
    proposals: &manifest.body.proposals,
    cited: manifest.body.declared.then(|| manifest.cited()),
    retrieved: manifest.body.declared.then(|| manifest.retrieved()),
    warnings: manifest.body.replies.cautions.iter().map(|it| it.says.as_str()).collect(),
});

/// The body of a manifest record. The evidence itself is in the record's reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Body {
    pub scope: Scope,
    /// The valid time of every read that named none.
    pub valid: Instant,
    pub playbook: Embedded,
    pub input: Json,
    /// An outside pipeline decided, so there is no playbook to run again.
    pub declared: bool,
    pub versions: Versions,
    pub replies: Replies,
    /// Each proposal from outside the rules. The outcome is about the last.
    pub proposals: Vec<Offer>,
    pub resolution: Option<Resolution>,
    pub follows: Option<Follows>,
    pub outcome: Outcome,
    pub fingerprint: Hash,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Embedded {
    pub name: String,
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Versions {
    pub evaluator: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub citations: Option<String>,
    pub analyser: String,
    pub scorer: String,
    pub pipeline: String,
}

impl Versions {
    /// Those of a new decision that reads by this method.
    pub fn current(search: ReadMethod) -> Self {
        Self {
            evaluator: EvaluatorVersion::newest().name().into(),
            citations: Some(search.citations.name().into()),
            analyser: search.analyser.name().into(),
            scorer: search.scorer.name().into(),
            pipeline: PipelineVersion::newest().name().into(),
        }
    }

    /// Those of a manifest or an envelope, if this release has each one that it used. Ask this
    /// before reading the rest of the body, which a later release may have changed.
    pub fn of(record: &Record) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            versions: Versions,
        }
        let Head { versions } = record.body()?;
        PipelineVersion::named(&versions.pipeline)?;
        ReadMethod::of(record)?;
        if record.body["declared"] != true {
            EvaluatorVersion::named(&versions.evaluator)?;
        }
        Ok(versions)
    }

    /// A playbook as this evaluator reads it.
    pub fn playbook(&self, source: &str) -> Result<Playbook> {
        Playbook::parse_as(source, EvaluatorVersion::named(&self.evaluator)?)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    pub disposition: Disposition,
    pub decision: Option<String>,
    pub question: Option<String>,
    pub answer: String,
    /// What stands in the way of release, the governing ones first.
    pub blockers: Vec<Blocker>,
    pub checks: Vec<Check>,
    pub values: Map<String, Json>,
    /// The rows that gave each decision table's value, by the table's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub matched: BTreeMap<String, Vec<String>>,
    /// The values that rest on evidence that did not qualify.
    pub provisional: Vec<String>,
    pub effects: Vec<String>,
    /// The claims behind a decision that is released or awaits review.
    pub claims: Vec<Claim>,
    pub packet: Packet,
    pub explanation: Option<Explanation>,
    pub receipts: Vec<Receipt>,
    /// A rerun needed a tool's or a judge's reply that was never recorded.
    pub unrecorded: bool,
}

impl Outcome {
    /// Whether a parameter or a rule rests on wording that has changed.
    pub fn is_stale(&self) -> bool {
        self.packet.uncertainty_tags.contains(&Tag::Stale)
    }
}

impl Body {
    /// `record` with this body, as the log will hold it.
    pub(crate) fn sealing(&self, record: Record) -> Sealing {
        // Only the bytes need the whole body. This much of it is what the store files and compares.
        let outcome = &self.outcome;
        let mut gist = json!({
            "scope": {"pin": self.scope.pin}, "playbook": self.playbook, "input": self.input,
            "outcome": {"disposition": outcome.disposition, "decision": outcome.decision},
            "follows": self.follows,
        });
        if !self.replies.cautions.is_empty() {
            gist["replies"] = json!({"cautions": []});
        }
        Sealing::with_body(Record { body: gist, ..record }, Some(self))
    }

    /// Its playbook, as the evaluator that it ran under reads it.
    pub fn playbook(&self) -> Result<Playbook> {
        self.versions.playbook(&self.playbook.source)
    }

    /// Whether a model, a person, a proposal file or an outside pipeline had a say.
    pub fn judged(&self) -> bool {
        self.declared
            || !self.proposals.is_empty()
            || self.resolution.is_some()
            || self.replies.has_judgment()
    }

    /// The fingerprint that this body has with these reads.
    pub fn fingerprint_with(&self, reads: &[Read]) -> Hash {
        let content = |found: &Found| -> Json {
            found.passages.iter().map(|passage| json!([passage.address, passage.hash])).collect()
        };
        let evidence = reads.iter().filter(|read| read.via.is_empty()).map(|read| {
            json!({
                "found": Vec::from_iter(read.found.iter().map(content)),
                "nearest": read.nearest.as_ref().map(content),
            })
        });
        let outcome = &self.outcome;
        let checks = outcome.checks.iter().map(|check| json!([check.id, check.status]));
        let covered = json!({
            "playbook": {"name": self.playbook.name, "source": self.playbook.source},
            "input": self.input,
            "evidence": Vec::from_iter(evidence),
            "disposition": outcome.disposition,
            "decision": outcome.decision,
            "answer": outcome.answer,
            "values": outcome.values,
            "effects": outcome.effects,
            "claims": outcome.claims,
            "checks": Vec::from_iter(checks),
            "packet": outcome.packet,
        });
        Hash::of_json("fingerprint", &covered)
    }
}

/// The packet in words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    pub text: String,
    /// `template`, `proposal`, or a model's name.
    pub by: String,
    /// Why an explanation that was offered is not the one used.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<String>,
}

/// How a manifest carries on from an earlier record, which it also links to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Follows {
    /// An attempt on an envelope, or on a run that asked for a revision.
    Resumes(Hash),
    /// The proposal stage again, with a budget of its own.
    Reproposes(Hash),
    Resolves(Hash),
}

/// A proposition that stands in the way of release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Blocker {
    /// The check that raised it, or the limit of the gate.
    pub id: String,
    pub stage: Stage,
    pub calls_for: Disposition,
    pub proposition: String,
    pub next: String,
}

/// A person's ruling on an escalation. It covers what they were shown, and nothing else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Resolution {
    /// Null for the store's owner.
    pub by: Option<String>,
    pub release: bool,
    pub reason_code: String,
    pub note: Option<String>,
    pub decision: Option<String>,
    pub propositions: Vec<String>,
    /// The last commit that they had seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<u64>,
}
