//! The change feed: what an outside copy of a view must do to become a copy of a later one.

mod candidates;
mod cursor;
mod page;

pub use candidates::turning_point;
pub(crate) use cursor::Cursor;
pub use page::{ChangeKind, PassageChange};
