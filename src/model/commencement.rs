//! A start that is stated apart from the text that it starts.

use serde::{Deserialize, Serialize};

use super::Instant;

/// The body of a `commencement` record. It quotes nothing, so that no erasure need touch it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commencement {
    pub source: String,
    pub of: Starting,
    pub effective: Instant,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub published: Option<Instant>,
}

/// What a commencement dates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Starting {
    /// The provision with this id, and all beneath it. The empty id is the whole source.
    Paragraph(String),
    /// The editions so far that start then, and the rows that correct them.
    Editions(Instant),
    /// The amending rows so far whose edition is this notice and instruction.
    Instruction(String),
}

/// What kind of notice made a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NoticeKind {
    Amendment,
    Corrigendum,
}
