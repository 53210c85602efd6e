//! What are an address, a span, a passage, a hash, a record? No I/O.

mod access;
mod address;
mod assertion;
pub(crate) mod canonical;
pub(crate) mod citation;
mod commencement;
mod content;
mod error;
mod force;
mod hash;
pub(crate) mod links;
pub(crate) mod merkle;
pub(crate) mod numerals;
mod origin;
mod passage;
mod pattern;
mod pin;
mod ranking;
mod read;
mod record;
pub(crate) mod roman;
mod schema;
mod standing;
pub(crate) mod steps;
pub(crate) mod table;
mod time;
pub(crate) mod typography;
mod vector;
pub(crate) mod versions;
pub(crate) mod vocabulary;
pub(crate) mod walk;
pub(crate) mod words;
mod zone;

pub use access::{Access, Labels, Reader, check_name};
pub use address::Address;
pub use assertion::{Days, Edition, End, Paragraph, Row, RowStream};
pub use commencement::{Commencement, NoticeKind, Starting};
pub use content::Content;
pub use error::{Error, ErrorKind, Refusal, Result};
pub use force::Force;
pub use hash::Hash;
pub use origin::{Origin, Provenance, Settings, SourceFile, Spot};
pub use passage::{Basis, Passage, joined_text, wording, wording_of};
pub(crate) use pattern::pattern;
pub use pin::Pin;
pub use ranking::{Encoding, Ranking};
pub use read::{Found, Query, Read, Scope, straddled};
pub use record::Record;
pub(crate) use schema::{shown_as, string_schema};
pub use standing::Standing;
pub use time::{DAY_MICROS, Instant, Moment, Span};
pub use vector::{ContentVector, Meaning, Vector};
pub(crate) use versions::{
    ActionVersion, AnalyserVersion, CitationsVersion, Component, EvaluatorVersion, JudgmentVersion,
    PipelineVersion, ReadMethod, ScorerVersion,
};
pub use zone::Zone;
