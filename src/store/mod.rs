//! What is true in this view?
//!
//! The log and the content it names are the truth. Every other table is derived from them, and a
//! view answers from those tables alone. Each folder imports only from those before it: `disk`,
//! `log`, `read`, `write`, `admin`.

mod admin;
mod disk;
mod log;
mod read;
mod write;

pub(crate) use admin::{Backup, Erased};
pub use disk::Store;
pub(crate) use disk::{
    Summed, Summing, Unpacker, create_private_dir, decode, encode, lock_file, locked, private_file,
    put_number, share, system_time,
};
pub(crate) use log::{Control, ERASED};
#[cfg(feature = "server")]
pub(crate) use read::Waiter;
pub use read::{
    AsOf, Bearing, ChangeKind, Changed, Descent, DescentKind, Diff, Link, LinkKind, Moved,
    PassageChange, Unresolved, Upcoming, View,
};
pub(crate) use read::{
    Census, Columns, CommitSummary, ContextChange, Cursor, DECISION_KINDS, DECISION_PREFIX,
    DecisionFilter, Fit, Footing, Linker, NoticeRow, Outstanding, Period, Reaffirmation,
    Resolution, Revision, Sealed, SourceSummary, TOKEN_KIND, Vantage, check_awaited, playbook_hash,
};
pub use write::Batch;
pub(crate) use write::{Change, Embedder, Receipt, Sealing};

#[cfg(test)]
mod tests;
