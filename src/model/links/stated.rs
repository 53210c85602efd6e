//! The links and moves that a publisher or a person states. Each is the body of a record.

use serde::{Deserialize, Serialize};

use crate::model::{Address, Instant};

/// A link in a file's markup, between two paragraphs of its edition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MarkedLink {
    pub from: String,
    pub to: String,
    /// The bytes of `from`'s text that are the link. The words themselves could not be erased.
    pub words: (usize, usize),
}

/// Links that start in one source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StatedLinks {
    pub source: String,
    /// The position of the edition whose markup has `marked`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edition: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marked: Vec<MarkedLink>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<(Address, Address)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<(Address, Address)>,
}

/// Pairs of an old and a new paragraph number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatedMoves {
    pub source: String,
    pub effective: Instant,
    /// The commit of the edition that starts then, if one does, and otherwise 0.
    pub arrived: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<(String, String)>,
    /// Those that are no move, however alike their words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<(String, String)>,
}
