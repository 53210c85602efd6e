//! How does a request become a manifest?
//!
//! | Stage | File | What it establishes |
//! |---|---|---|
//! | 1 | `contract` | The request is within bounds, and so is what is proposed |
//! | 2 | `decompose` | An order of work, and the arithmetic |
//! | 3 | `evidence` | What was in force, and whether it qualifies |
//! | 4 | `tools` | What programs replied |
//! | 5 | `propose` | What the rules conclude, and what is claimed |
//! | 6 | `verify` | Which claims hold |
//! | 7 | `disposition` | Whether the decision may be released |
//! | 8 | `answer` | What is said |
//!
//! The stages are a pure function of playbook, input, evidence and replies. Only `outside` calls a
//! program or a model or reads a clock, and in a [`rerun`] it has nothing to call.

mod answer;
mod author;
mod batch;
mod builtin;
mod cautions;
mod checkers;
pub(super) mod command;
mod config;
mod contract;
mod declared;
mod decompose;
mod disposition;
mod each;
mod evidence;
mod follow;
pub(super) mod manifest;
mod options;
pub(super) mod outside;
pub(super) mod prompts;
mod proposal;
mod propose;
mod receipt;
mod replies;
mod ruling;
mod run;
mod stages;
mod state;
mod support;
mod tables;
#[cfg(test)]
mod tests;
mod tool;
mod tools;
mod verify;

pub(crate) use batch::{Decided, Runs};
pub(crate) use config::Config;
pub use declared::Declaration;
pub use follow::Envelope;
pub use manifest::Manifest;
pub(crate) use manifest::{Body, Outcome, Versions};
pub use options::RunOptions;
pub use proposal::Proposal;
pub(crate) use proposal::SCHEMA as PROPOSAL_SCHEMA;
pub use receipt::{Check, Stage, Status};
pub use ruling::Ruling;
#[cfg(feature = "python")]
pub(crate) use run::typed_values;
pub(crate) use run::{rerun, run_unsealed, table_reads};
pub(crate) use state::TableRead;
pub use tool::{Tool, ToolCall, ToolError, ToolErrorClass, ToolInfo};

pub use crate::rules::{Disposition, Playbook};
