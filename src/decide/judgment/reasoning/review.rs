//! What was said about a record: by its adversary and author, and later by reviewers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::record::{Node, Response};
use crate::model::Hash;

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

/// A rejection or a push-back, as it bears on the judgment that it was made on or a later one.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Objection {
    /// The id of the annotation's own record.
    pub id: Hash,
    /// The earlier judgment that it was made on. Null if it was made on this one.
    pub made_on: Option<Hash>,
    #[serde(flatten)]
    pub annotation: Annotation,
    /// Where it now belongs: its node, or once that is gone, the question that it became or a conclusion.
    pub at: String,
    /// What the author has answered.
    pub response: Option<Response>,
    /// True until its reviewer approves that node, on that judgment or a later one.
    pub open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    Approve,
    Reject,
    PushBack,
    Note,
}

impl Node {
    /// An open question, a node outside its author's comfort zone, or one to which an objection is open.
    pub fn needs_attention(&self, objections: &[Objection]) -> bool {
        self.is_open()
            || self.in_comfort_zone == Some(false)
            || objections.iter().any(|it| it.open && it.at == self.id)
    }
}

impl Stance {
    /// Whether the author must answer it when the record is regenerated.
    pub fn objects(self) -> bool {
        matches!(self, Self::Reject | Self::PushBack)
    }
}
