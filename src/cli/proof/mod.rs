//! The commands that replay, verify, export and sign.

mod check;
mod report;

pub use check::Replay;
