//! What a run directory is made from, and the names of its files.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{
    audit::{proof::Seal, prov},
    model::{Content, Error, Hash, Read, Record, Result, Scope, Standing, canonical},
};

/// Paths within a directory, with `/` between their parts, and their bytes.
pub type Files = BTreeMap<String, Vec<u8>>;

pub const MANIFEST: &str = "manifest.json";
pub const META: &str = "run_meta.json";
pub const RECORD: &str = "provenance/record.json";
pub const SEAL: &str = "provenance/seal.json";
pub const SIGNATURE: &str = "signature.dsse.json";
pub const STANDING: &str = "standing.json";
pub const ANNOTATIONS: &str = "annotations.json";
pub const PLAN: &str = "plan.json";
pub const TRACE: &str = "trace.jsonl";
pub const EVIDENCE: &str = "evidence";

/// All that a run directory is made from.
pub struct Bundle {
    /// The record as it was hashed, in which passages have a hash and no content.
    pub logged: Json,
    pub record: Record,
    pub seal: Seal,
    pub contents: BTreeMap<Hash, Content>,
    /// None if nothing had befallen it.
    pub afterwards: Option<Afterwards>,
    /// For a judgment, oldest first.
    pub annotations: Vec<Annotated>,
}

/// What a reviewer said of the judgment, or an objection to one that it regenerates.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Annotated {
    /// Whether it is an objection that was still open when this was exported.
    pub open: bool,
    pub annotation: Proven,
}

/// What had become of a decision when it was exported.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Afterwards {
    pub standing: Standing,
    /// The ruling or the decision that took its place.
    pub successor: Option<Hash>,
    /// Oldest first.
    pub closings: Vec<Proven>,
}

/// A record as it was hashed, and its place in the log.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proven {
    pub record: Json,
    pub seal: Seal,
}

pub fn contents(reads: &[Read]) -> BTreeMap<Hash, Content> {
    reads.iter().flat_map(Read::shown).map(|passage| (passage.hash, passage.content())).collect()
}

impl Bundle {
    pub fn new(mut logged: Json, seal: Seal, contents: BTreeMap<Hash, Content>) -> Result<Self> {
        logged.sort_all_objects();
        let record =
            Record::deserialize(&logged).map_err(|cause| Error::input(cause.to_string()))?;
        record.body::<Json>()?;
        if Scope::deserialize(&record.body["scope"]).is_err()
            || !record.body["fingerprint"].is_string()
        {
            let (id, kind) = (seal.id.short(), &record.kind);
            return Err(Error::input(format!("{id} is a record of kind {kind}, not a decision")));
        }
        Ok(Self { logged, record, seal, contents, afterwards: None, annotations: Vec::new() })
    }

    /// For a run that was made with no store.
    pub fn unlogged(mut record: Record) -> Result<Self> {
        let contents = contents(&record.reads);
        for passage in record.reads.iter_mut().flat_map(Read::shown_mut) {
            (passage.text, passage.data) = (None, None);
        }
        let logged = canonical::to_value(&record);
        let seal = Seal::unlogged(&logged);
        Self::new(logged, seal, contents)
    }

    pub fn id(&self) -> Hash {
        self.seal.id
    }

    pub fn standing(&self) -> Standing {
        self.afterwards
            .as_ref()
            .map_or_else(|| Standing::when_sealed(&self.record), |it| it.standing)
    }

    pub fn prov(&self) -> Json {
        let standing = self.afterwards.as_ref().map(|it| it.standing);
        prov::document(self.id(), &self.record, self.closing("recorded"), standing)
    }

    /// A field of the commit that sealed it, or null.
    pub fn closing(&self, field: &str) -> &Json {
        self.seal.log.as_ref().map_or(&Json::Null, |log| &log.closing.record["body"][field])
    }
}
