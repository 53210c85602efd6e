//! Views: what one reader may see at one commit and known time.

mod as_of;
mod citations;
mod columns;
mod commit_summaries;
mod diff;
mod document_order;
mod editions;
mod erasures;
mod lookup;
mod moves;
mod painter;
mod pins;
mod proofs;
mod reader_index;
mod records;
mod redaction;
mod resolver;
mod revisions;
mod seek;
mod timeline;
mod view;
mod zones;

pub use as_of::AsOf;
pub(crate) use citations::Resolution;
pub(crate) use columns::census::{Census, Fit};
pub(crate) use columns::sections::Columns;
pub(crate) use commit_summaries::CommitSummary;
pub use diff::{Changed, Diff, Moved};
pub use moves::similarity;
pub use reader_index::{ReaderIndexer, Touch};
pub use records::id_key;
pub(crate) use records::{DECISION_PREFIX, Sealed, TOKEN_KIND, UPLOAD_KIND};
pub use resolver::{Filter, Resolver, SharedResolvers};
pub(crate) use revisions::{Period, Revision, SourceSummary};
pub use timeline::Timeline;
pub use view::View;
