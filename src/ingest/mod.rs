//! What paragraphs does this file hold?

mod block;
mod document;
mod ids;

pub use document::Document;
