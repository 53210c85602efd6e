//! What paragraphs does this file hold?

mod block;
mod document;

pub use document::Document;
