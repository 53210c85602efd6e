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
    /// The time zone of its source's days, if one was stated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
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

    /// Whether two readings have the same addresses in the same order, and each says the same.
    pub(crate) fn all_say_the_same(one: &[Self], other: &[Self]) -> bool {
        let alike = |(a, b): (&Self, &Self)| a.address == b.address && a.says_the_same(b);
        one.len() == other.len() && one.iter().zip(other).all(alike)
    }

    /// How many of the others each passage of a reading lies beneath.
    pub(crate) fn depths(passages: &[Self]) -> Vec<usize> {
        let mut known = std::collections::HashMap::new();
        let depths = passages.iter().map(|passage| {
            let above = passage.parent.as_deref().and_then(|parent| known.get(parent));
            let depth = above.map_or(0, |above| above + 1);
            known.insert(passage.address.key(), depth);
            depth
        });
        depths.collect()
    }
}

/// A pin on the wording of a paragraph and all beneath it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "WrittenBasis", into = "WrittenBasis")]
#[non_exhaustive]
pub struct Basis {
    /// The paragraph that was read.
    pub address: Address,
    /// The hash of its wording, typography aside. Zeros if that is erased, or hidden from the reader.
    pub wording: Hash,
    /// The commit at which it was last said to hold despite a change of its context.
    pub(crate) reaffirmed: Option<u64>,
}

/// A pin on the wording of a paragraph and all beneath it.
#[derive(Serialize, Deserialize, JsonSchema)]
struct WrittenBasis {
    /// The paragraph that was read.
    address: Address,
    /// The hash of its wording, typography aside. Null if it is withheld.
    wording: Option<Hash>,
    /// The commit at which it was last said to hold despite a change of its context.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reaffirmed: Option<u64>,
    /// The wording is erased, or hidden from the reader.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    withheld: bool,
}

impl From<Basis> for WrittenBasis {
    fn from(Basis { address, wording, reaffirmed }: Basis) -> Self {
        let withheld = wording == Hash::BLANK;
        Self { address, wording: Some(wording).filter(|_| !withheld), reaffirmed, withheld }
    }
}

impl From<WrittenBasis> for Basis {
    fn from(WrittenBasis { address, wording, reaffirmed, .. }: WrittenBasis) -> Self {
        Self { address, wording: wording.unwrap_or(Hash::BLANK), reaffirmed }
    }
}

impl Basis {
    /// Stands in for the address of a basis that the reader may not know of.
    pub(crate) const WITHHELD: &str = "(withheld)";
}

/// The hash that a [`Basis`] pins.
pub fn wording(passages: &[Passage]) -> Hash {
    wording_of(passages.iter().map(Passage::content))
}

pub fn wording_of(contents: impl IntoIterator<Item = Content>) -> Hash {
    Hash::of_json("wording", &contents.into_iter().map(|content| json!(content.folded())).collect())
}

/// The texts of `passages`, a blank line between each two. None if none has text.
pub fn joined_text(passages: &[Passage]) -> Option<String> {
    let texts: Vec<&str> = passages.iter().filter_map(|passage| passage.text.as_deref()).collect();
    let worded: Vec<&str> = texts.iter().copied().filter(|text| !text.is_empty()).collect();
    (!texts.is_empty()).then(|| worded.join("\n\n"))
}
