//! An embedded evidence store: what every paragraph said on every date, when that became public,
//! and which decisions relied on it.

mod ingest;

mod inquiry;

mod model;

mod rules;

pub use model::{
    Address, Basis, Content, Edition, Error, ErrorKind, Hash, Instant, Paragraph, Passage, Pin,
    Query, Reader, Result, Row,
};

#[cfg(test)]
mod testing;
