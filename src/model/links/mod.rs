//! What a source's text says of its own parts, and of other sources: references, terms and lead-ins.

pub mod definitions;
mod lead_ins;
pub mod references;
mod source;
mod stated;
pub mod targets;
mod terms;
#[cfg(test)]
mod tests;
mod tokens;

pub use lead_ins::{heading, is_open, lead_in_words, leads_in, wording_with_lead_ins};
pub use source::{Cited, LinkedSource};
pub use stated::{MarkedLink, StatedLinks, StatedMoves};
