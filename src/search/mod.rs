//! Which passages match in this view?
//!
//! tantivy holds the postings of every distinct content, and nothing about time or access. The
//! scorer here takes all statistics from the passages that the view shows, so hits and scores are
//! those of a fresh store that holds nothing else. `formats/search.md` specifies both halves.

mod analyser;
mod bitmap;
mod context;
mod corpora;
mod corpus;
mod directory;
mod embedding;
mod equations;
mod erase;
mod index;
mod kept_files;
mod language;
mod meaning;
mod parsed_query;
mod postings;
mod ranking;
mod schema;
mod scorer;
mod segment;
mod snippet;
mod vocabulary;
mod word_order;
mod words;

pub(crate) use analyser::terms;
pub(crate) use embedding::encode;
pub use scorer::Hit;
pub(crate) use snippet::{matches, snippet};
pub use vocabulary::Suggestion;
pub(crate) use words::words;

#[cfg(test)]
mod meaning_tests;
#[cfg(test)]
mod ranking_tests;
#[cfg(test)]
mod tests;
