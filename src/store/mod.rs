//! What is true in this view?
//!
//! The log and the content it names are the truth. Every other table is derived from them by
//! `index`, and a view answers from those tables alone.

mod append;
mod as_of;
mod backup;
mod batch;
mod blocks;
mod bodies;
mod change;
mod check;
mod columns;
mod commit;
mod contents;
mod controls;
mod diff;
mod editions;
mod engine;
mod entry;
mod erase;
mod handle;
mod history;
mod idle;
mod index;
mod journal;
mod log;
mod lookup;
mod marks;
mod moves;
mod order;
mod overlay;
mod packing;
mod painter;
mod pins;
mod proofs;
mod readers;
mod rebuild;
mod records;
mod resolve;
mod resolver;
mod seek;
mod stage;
mod tables;
mod timeline;
mod turn;
mod validate;
mod view;

pub use as_of::AsOf;
pub(crate) use backup::Backup;
pub use batch::Batch;
pub(crate) use batch::{Receipt, Sealing};
pub(crate) use change::Change;
pub(crate) use columns::{Census, Columns, Fit};
pub(crate) use controls::Control;
pub use diff::{Changed, Diff, Moved};
pub(crate) use erase::Erased;
pub use handle::Store;
pub(crate) use history::{Period, Revision, SourceSummary};
pub(crate) use journal::CommitSummary;
pub(crate) use log::ERASED;
pub(crate) use packing::{Unpacker, put_number};
pub(crate) use records::{DECISION_PREFIX, Sealed, TOKEN_KIND};
pub(crate) use resolve::Resolution;
pub(crate) use tables::locked;
pub(crate) use view::Version;
pub use view::View;

#[cfg(test)]
mod tests;
