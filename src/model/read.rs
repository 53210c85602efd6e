//! What a decision asked of the store and what it got, misses included.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Access, Address, Instant, Meaning, Passage, Pin, Result, Vector};

/// Everything that fixes what an inquiry sees.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Scope {
    pub pin: Pin,
    pub known: Instant,
    pub access: Access,
}

/// A search: words and quoted phrases, and where to look.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Query {
    pub(crate) text: String,
    pub(crate) top: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) source: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) fields: BTreeMap<String, Value>,
    /// The read holds each hit without the paragraphs beneath it, since they were not shown.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) hits_alone: bool,
    /// It leaves meaning out, in a store that has vectors.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) words_only: bool,
    /// The vector that was used, so that a replay needs no model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) meaning: Option<Meaning>,
    /// The caller's own, before a view has checked it.
    #[serde(skip)]
    pub(crate) vector: Option<Vector>,
}

impl Query {
    /// The ten best matches for `text`. No text is a syntax error.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            top: 10,
            source: None,
            fields: BTreeMap::new(),
            hits_alone: false,
            words_only: false,
            meaning: None,
            vector: None,
        }
    }

    /// How many hits to return.
    pub fn top(mut self, top: usize) -> Self {
        self.top = top;
        self
    }

    /// Ranks by words alone, even where the store has vectors.
    pub fn words_only(mut self) -> Self {
        self.words_only = true;
        self
    }

    /// The query's vector, from the model that gave the store its own. Fails if it is no direction.
    pub fn vector(mut self, numbers: &[f32]) -> Result<Self> {
        self.vector = Some(Vector::of(numbers)?);
        Ok(self)
    }

    /// Whether it is `recorded` as that was asked, before it had a vector.
    pub(crate) fn is_asked_by(&self, recorded: &Self) -> bool {
        self == recorded || *self == Self { meaning: None, ..recorded.clone() }
    }

    /// Only hits from this source. Scores do not change.
    pub fn source(mut self, source: impl Into<String>) -> Self {
        self.source = Some(source.into());
        self
    }

    /// Only hits whose `data` has this value in `field`, or in a list there.
    pub fn field(mut self, field: impl Into<String>, value: impl Into<Value>) -> Self {
        self.fields.insert(field.into(), value.into());
        self
    }
}

/// An address and all beneath it, in document order. Never empty.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    pub address: Address,
    pub passages: Vec<Passage>,
    /// Its BM25 score, if a search found it: the shortest decimal that gives the same double.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<String>,
}

impl Found {
    /// The passage at the address itself. A source made of paragraphs has none.
    pub fn head(&self) -> Option<&Passage> {
        self.passages.first().filter(|passage| passage.address == self.address)
    }
}

/// One read of an inquiry. Exactly one of `get` and `search` is set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Read {
    /// The address or citation, as asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub get: Option<String>,
    /// The `get` was of the passage alone, without the paragraphs beneath it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub alone: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<Query>,
    pub valid: Instant,
    /// What was in force: at most one for a `get`, the ordered hits for a search.
    pub found: Vec<Found>,
    /// Beside a miss, the nearest visible version. It was not in force.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nearest: Option<Found>,
    /// Beside a miss, the addresses that an ambiguous citation could mean.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Address>,
    /// Set when the read checked a pin: the parameters or rule that lead here, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<String>,
    /// Pinned wording, at any depth, that differs from what is in force. Any makes this `STALE`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<Address>,
    /// For a read that checked a pin, the lead-ins above what it found, nearest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lead_ins: Vec<Passage>,
}

impl Read {
    /// The `via` of a read that is there only so that its record carries the labels of what it names.
    pub(crate) const CONTEXT: &str = "context";

    /// Nothing asked yet, and nothing found.
    pub fn empty(valid: Instant) -> Self {
        Self {
            get: None,
            alone: false,
            search: None,
            valid,
            found: Vec::new(),
            nearest: None,
            candidates: Vec::new(),
            via: Vec::new(),
            stale: Vec::new(),
            lead_ins: Vec::new(),
        }
    }

    /// Every passage that was in force.
    pub fn passages(&self) -> impl Iterator<Item = &Passage> {
        self.found.iter().flat_map(|found| &found.passages)
    }

    /// Every passage shown, the nearest version beside a miss included.
    pub fn shown(&self) -> impl Iterator<Item = &Passage> {
        self.found
            .iter()
            .chain(&self.nearest)
            .flat_map(|found| &found.passages)
            .chain(&self.lead_ins)
    }

    pub fn shown_mut(&mut self) -> impl Iterator<Item = &mut Passage> {
        let found = self.found.iter_mut().chain(&mut self.nearest);
        found.flat_map(|found| &mut found.passages).chain(&mut self.lead_ins)
    }
}

/// A source with no zone that reads differently on the two sides of the midnight between `read`
/// and `other`, which ask the same thing at one instant's UTC day and at its own day.
pub fn straddled<'a>(read: &'a Read, other: &'a Read) -> Option<&'a str> {
    let midnight = read.valid.max(other.valid).start_of_day();
    let only_in = |one: &'a Read, other: &'a Read| {
        let others = BTreeMap::from_iter(other.passages().map(|it| (&it.address, it)));
        one.passages().find(move |it| {
            it.zone.is_none()
                && (it.valid_from == midnight || it.valid_to == Some(midnight))
                && others.get(&it.address).is_none_or(|twin| !twin.says_the_same(it))
        })
    };
    only_in(read, other).or_else(|| only_in(other, read)).map(|it| it.address.source())
}
