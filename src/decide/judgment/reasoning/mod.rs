//! Is this judgment well formed? Nothing here reads a store, a file or a clock.

mod diff;
mod graph;
pub mod memo;
mod objection;
mod record;
mod review;
mod shape;
#[cfg(test)]
mod tests;
mod threshold;
mod validate;

pub use diff::Diff;
pub use graph::Graph;
pub use objection::Objection;
pub use record::{
    Action, Captured, Challenge, Dimension, Edge, Input, Judgment, Kind, Link, Node, Response,
};
pub use review::{Annotation, Stance, Turn};
pub use shape::SCHEMA;
pub use shape::parse;
pub use validate::{Fault, validate};
