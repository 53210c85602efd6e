//! A reviewer's objection, which follows a case from one judgment to the next.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    record::{Node, Response},
    review::Annotation,
};
use crate::model::Hash;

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

impl Node {
    /// An open question, a node outside its author's comfort zone, or one to which an objection is open.
    pub fn needs_attention(&self, objections: &[Objection]) -> bool {
        self.is_open()
            || self.in_comfort_zone == Some(false)
            || objections.iter().any(|it| it.open && it.at == self.id)
    }
}
