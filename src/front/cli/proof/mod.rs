//! The commands that replay, verify, export and sign.

mod check;
mod export;
mod problems;
mod report;
mod sign;

pub use check::{Replay, Verify};
pub use export::{Artifacts, Export};
pub use problems::{Eval, Problem};
pub use sign::{Keygen, Prove, SignCheckpoint};
