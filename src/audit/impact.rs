//! What is asked of impact, and what it says of one decision.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{
    closing::Closed,
    decision::Verdict,
    redecide::Outcome,
    touch::{How, Reliance, Touch},
};
use crate::{
    decide::playbook::Playbook,
    model::{Address, Hash, Instant, Standing},
    store::DecisionFilter,
};

/// Which changes to trace. An address converts into one.
#[derive(Clone, Debug, Default)]
pub struct Impact {
    pub(super) address: Option<Address>,
    pub(super) commit: Option<u64>,
    pub(super) since: Option<u64>,
    pub(super) open: bool,
    pub(crate) trial: Option<Arc<Playbook>>,
    /// Only reads that asked about this day.
    pub(crate) day: Option<Instant>,
    pub(crate) decisions: DecisionFilter,
}

impl Impact {
    /// Every change.
    pub fn all() -> Self {
        Self::default()
    }

    /// Only changes at or beneath `address`, or that reach a decision through it.
    pub fn address(self, address: Address) -> Self {
        Self { address: Some(address), ..self }
    }

    /// Only what this commit changed.
    pub fn commit(self, commit: u64) -> Self {
        Self { commit: Some(commit), ..self }
    }

    /// Only what is news after this commit: later changes, and decisions that were sealed later on
    /// evidence that had changed already.
    pub fn since(self, commit: u64) -> Self {
        Self { since: Some(commit), ..self }
    }

    /// Only decisions that nobody has closed, or that a further change has reopened.
    pub fn open(self) -> Self {
        Self { open: true, ..self }
    }

    /// Decides with `playbook` in place of those of its name, and also lists the decisions that
    /// it alone changes.
    pub fn what_if(self, playbook: Playbook) -> Self {
        Self { trial: Some(Arc::new(playbook)), ..self }
    }
}

impl From<&Address> for Impact {
    fn from(address: &Address) -> Self {
        Self::all().address(address.clone())
    }
}

/// A decision that a change touches.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Affected {
    /// The id of its manifest.
    pub id: Hash,
    /// The name of its playbook or pipeline.
    pub playbook: String,
    /// What it was asked.
    pub input: Value,
    /// When it was sealed.
    pub decided: Instant,
    /// The way that the change reaches it.
    pub how: How,
    /// For a declared answer with citations, whether any change reaches one of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reliance: Option<Reliance>,
    /// What became of it.
    pub outcome: Outcome,
    /// Whether its disposition or its decision differs, and not only a value or its wording.
    pub flipped: bool,
    /// Why it needs review, if it does.
    pub why: Option<String>,
    /// Whether a change had been published by its known time, and not yet loaded.
    pub knowable_then: bool,
    /// How it came out.
    pub before: Verdict,
    /// How it comes out on today's knowledge, at its own valid time and with its own grants.
    pub after: Verdict,
    /// Each changed passage.
    pub changes: Vec<Touch>,
    /// For a judgment, the nodes that rest on a changed passage.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<String>,
    /// For a judgment, the conclusions that do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conclusions: Vec<String>,
    /// Whether it still waits for someone.
    pub open: bool,
    /// What has become of it.
    pub standing: Standing,
    pub(crate) closings: Vec<Closed>,
    /// Whether `close` can supersede it by making it again.
    #[serde(skip)]
    pub(crate) is_remakeable: bool,
}
