//! Which passages match in this view?
//!
//! tantivy holds the postings of every distinct content, and nothing about time or access. The
//! scorer here takes all statistics from the passages that the view shows, so hits and scores are
//! those of a fresh store that holds nothing else. `formats/search.md` specifies both halves.

mod analyser;
mod bitmap;
mod corpus;
mod directory;
mod erase;
mod index;
mod language;
mod parsed_query;
mod postings;
mod ranking;
mod schema;
mod scorer;
mod segment;
mod snippet;

pub(crate) use analyser::{terms, words};
pub use scorer::Hit;
pub(crate) use snippet::snippet;

#[cfg(test)]
mod tests;
