//! The one kind of thing that the log holds. See `formats/log.md`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Error, Hash, Labels, Read, Result, canonical};

/// An entry of the log. Kinds differ only in their body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub kind: String,
    /// The version of this kind's body.
    pub version: u32,
    /// Who wrote it; absent for the store's owner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    /// The ids of earlier records that this one is about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Hash>,
    /// The evidence it rests on. The log holds each passage's content by hash alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reads: Vec<Read>,
    pub body: Value,
}

impl Record {
    pub fn new(kind: &str, body: &impl Serialize) -> Self {
        Self {
            kind: kind.into(),
            version: 1,
            actor: None,
            links: Vec::new(),
            reads: Vec::new(),
            body: canonical::to_value(body),
        }
    }

    pub fn body<T: DeserializeOwned>(&self) -> Result<T> {
        let Self { kind, version, .. } = self;
        if *version != 1 {
            return Err(Error::unsupported(format!("version {version} of {kind} is unsupported"))
                .with_hint("a later release of Knowable wrote this record"));
        }
        T::deserialize(&self.body)
            .map_err(|cause| Error::damaged(format!("a {kind} record is malformed: {cause}")))
    }

    pub fn has_searched(&self) -> bool {
        self.reads.iter().any(|read| read.search.is_some())
    }

    /// The labels of all that the record read.
    pub fn labels(&self) -> Labels {
        let shown = self.reads.iter().flat_map(Read::shown);
        shown.flat_map(|passage| passage.labels.iter().cloned()).collect()
    }
}
