//! An embedded evidence store: what every paragraph said on every date, when that became public,
//! and which decisions relied on it.

mod audit;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

mod ingest;

mod inquiry;

mod llm;

mod model;

mod pipeline;

mod rules;

mod search;

mod store;

pub use audit::{Affected, How, Impact, Outcome, Touch, Verdict};
pub use inquiry::Inquiry;
#[cfg(feature = "llm")]
pub use llm::ChatModel;
pub use llm::{Model, Prompt};
pub use model::{
    Address, Basis, Content, Edition, Error, ErrorKind, Hash, Instant, Paragraph, Passage, Pin,
    Query, Reader, Result, Row,
};
pub use pipeline::{
    Check, Declaration, Disposition, Envelope, Manifest, Playbook, Proposal, Ruling, RunOptions,
    Stage, Status, Tool, ToolCall, ToolError, ToolErrorClass, ToolInfo,
};
pub use search::Hit;
pub use store::{AsOf, Batch, Changed, Diff, Moved, Store, View};

#[cfg(test)]
mod testing;
