//! Work on a whole store: opening, rebuilding, checking, backing up and erasing.

mod backup;
mod check;
mod copies;
mod erase;
mod open;
mod rebuild;

pub(crate) use backup::Backup;
pub(crate) use erase::Erased;
