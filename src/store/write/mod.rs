//! From a batch to a commit.

mod admission;
mod append;
mod batch;
mod change;
mod commit;
mod derived_from;
mod indexer;
mod no_op_loads;
mod stage;
mod validate;

pub use append::Appender;
pub use batch::Batch;
pub(crate) use batch::{Embedder, Receipt, Sealing};
pub(crate) use change::Change;
pub use indexer::Indexer;

#[cfg(test)]
pub(super) use append::AS_FIRST_RELEASED;
