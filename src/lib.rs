//! An embedded evidence store: what every paragraph said on every date, when that became public,
//! and which decisions relied on it.

mod ingest;

mod inquiry;

mod model;

mod rules;

mod search;

mod store;

pub use inquiry::Inquiry;
pub use model::{
    Address, Basis, Content, Edition, Error, ErrorKind, Hash, Instant, Paragraph, Passage, Pin,
    Query, Reader, Result, Row,
};
pub use search::Hit;
pub use store::{AsOf, Batch, Changed, Diff, Moved, Store, View};

#[cfg(test)]
mod testing;
