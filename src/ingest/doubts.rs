//! What a reader is unsure of in an outline.

use schemars::JsonSchema;
use serde::Serialize;

/// A place where the outline does not fit the document.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Doubt {
    /// What does not fit.
    pub kind: DoubtKind,
    /// The id of the paragraph at or after which it lies.
    pub paragraph: String,
    /// That paragraph's file, with its page or line.
    pub place: String,
    /// The doubt in a sentence.
    pub says: String,
}

/// The kinds of [`Doubt`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DoubtKind {
    /// Numbers are missing from a sequence.
    Gap,
    /// A number is used again, or is out of order.
    Repeat,
    /// A paragraph is longer than any provision.
    Giant,
    /// A line opens with what looks like a number, and was left as text.
    MarkInText,
    /// The contents list a section that was not found.
    NoSection,
}

impl Doubt {
    pub(super) fn new(kind: DoubtKind, paragraph: &str, says: String) -> Self {
        Self { kind, paragraph: paragraph.into(), place: String::new(), says }
    }
}
