//! What was said about a record: by its adversary and author, and later by reviewers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One entry of the transcript.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Turn {
    /// Counts on from the record that this one regenerates.
    pub round: u32,
    pub by: String,
    /// `challenge`, `extend`, `defend`, `escalate`, or `note` for what befell the run.
    pub act: String,
    /// The open question it raises or answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    pub text: String,
}

/// A reviewer's word on one node: the body of a record that links to the judgment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Annotation {
    pub reviewer: String,
    pub node: String,
    pub verdict: Stance,
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    Approve,
    Reject,
    PushBack,
    Note,
}

impl Stance {
    /// Whether the author must answer it when the record is regenerated.
    pub fn objects(self) -> bool {
        matches!(self, Self::Reject | Self::PushBack)
    }
}
