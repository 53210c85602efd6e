//! The one standing that a decision has, which follows from the log.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Hash, Record};

/// What has become of a decision.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    std::hash::Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Standing {
    /// It holds as it was sealed.
    Stands,
    /// It escalated, and waits for a ruling.
    Waiting,
    /// It escalated, and a ruling has taken its place.
    Resolved,
    /// A later decision has taken its place.
    Superseded,
    /// It no longer holds, and nothing has taken its place.
    Withdrawn,
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Standing {
    /// Whether it can still be closed, and a change to its evidence still matters.
    pub(crate) fn is_live(self) -> bool {
        self <= Self::Waiting
    }

    pub(crate) fn when_sealed(decision: &Record) -> Self {
        if decision.body["outcome"]["disposition"] == "ESCALATE" {
            Self::Waiting
        } else {
            Self::Stands
        }
    }

    /// What `later` makes of the decision `id`, if it is a closing, a ruling or a regeneration of it.
    pub(crate) fn given_by(later: &Record, id: &Hash) -> Option<Self> {
        let (body, id) = (&later.body, id.to_string());
        match (later.kind.as_str(), body["action"].as_str()) {
            ("closing", Some("withdrawn")) if body["decision"] == id => Some(Self::Withdrawn),
            ("closing", Some("superseded")) if body["decision"] == id => Some(Self::Superseded),
            ("closing", _) if body["decision"] == id => Some(Self::Stands),
            ("manifest", _) if body["follows"]["resolves"] == id => Some(Self::Resolved),
            ("judgment", _) if body["proceedings"]["follows"] == id => Some(Self::Superseded),
            _ => None,
        }
    }
}
