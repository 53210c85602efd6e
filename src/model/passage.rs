//! What a read returns: one version of one paragraph.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Address, Content, Hash, Instant, Labels, Span};

/// One version of one paragraph, with its three times.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Passage {
    /// Where it lives.
    pub address: Address,
    /// Its own words, without the paragraphs beneath it.
    pub text: Option<String>,
    /// Its structured data.
    pub data: Option<Value>,
    /// The publisher's name for the edition that stated it.
    pub edition: Option<String>,
    /// When it came into force.
    pub valid_from: Instant,
    /// When it stopped being in force, as far as the view knows.
    pub valid_to: Option<Instant>,
    /// Since when it was knowable, by the loader's claim.
    pub published: Instant,
    /// When this store learned it.
    pub recorded: Instant,
    /// The commit that recorded it.
    pub commit: u64,
    /// The hash of its text and data.
    pub hash: Hash,
    /// The paragraph it lies beneath.
    pub parent: Option<String>,
    /// The labels a reader needs.
    pub labels: Labels,
    /// The wording it was read from, if it is a parameter.
    pub derived_from: Vec<Basis>,
}

impl Passage {
    pub(crate) fn content(&self) -> Content {
        Content { text: self.text.clone(), data: self.data.clone() }
    }

    pub(crate) fn span(&self) -> Span {
        Span::new(self.valid_from, self.valid_to)
    }

    /// True if the two differ in typography at most.
    pub(crate) fn says_the_same(&self, other: &Self) -> bool {
        self.hash == other.hash || self.content().says_the_same(&other.content())
    }
}

/// A pin on the wording of a paragraph and all beneath it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Basis {
    /// The paragraph that was read.
    pub address: Address,
    /// The hash of its wording, typography aside.
    pub wording: Hash,
}

/// The hash that a [`Basis`] pins.
pub fn wording(passages: &[Passage]) -> Hash {
    let folded = passages.iter().map(|passage| json!(passage.content().folded())).collect();
    Hash::of_json("wording", &folded)
}

/// The texts of `passages`, a blank line between each two. None if none has text.
pub fn joined_text(passages: &[Passage]) -> Option<String> {
    let texts: Vec<&str> = passages.iter().filter_map(|passage| passage.text.as_deref()).collect();
    let worded: Vec<&str> = texts.iter().copied().filter(|text| !text.is_empty()).collect();
    (!texts.is_empty()).then(|| worded.join("\n\n"))
}
