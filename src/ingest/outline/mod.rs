//! The one outline builder: from the blocks of any format to paragraphs with ids.
//!
//! Each pass settles one question about the units, and the tree is grown from the answers.

mod contents;
mod headings;
pub(super) mod lines;
mod lists;
mod names;
mod nesting;
mod number;
mod sections;
mod tables;
mod terms;
#[cfg(test)]
pub(super) mod tests;
mod tree;
mod unit;
mod writer;

#[cfg(any(test, feature = "fuzzing"))]
pub use number::is_numbering;
pub(super) use writer::Writer;

use super::{Document, block::Block, ids::slug};
use crate::model::{Error, Result};
use unit::{Form, Unit};

/// The id of text that precedes the first heading.
pub const PREAMBLE: &str = "preamble";

/// The paragraphs of one file.
#[cfg(test)]
pub fn build(blocks: Vec<Block>, reader: &str) -> Result<Document> {
    build_files(vec![(String::new(), blocks)], reader)
}

/// The paragraphs of several named files that make one document, in the order given.
pub fn build_files(files: Vec<(String, Vec<Block>)>, reader: &str) -> Result<Document> {
    let several = files.len() > 1;
    let mut units = Vec::new();
    for (name, blocks) in files {
        let stem = slug(name.rsplit_once('.').map_or(&name, |(stem, _)| stem));
        let file = std::iter::once(Unit::new(Form::File, PREAMBLE.into()));
        units.extend(file.chain(blocks.into_iter().filter_map(Unit::of)).map(|mut unit| {
            if several && unit.is_boundary() {
                unit.text = format!("{stem}/{}", unit.text);
            }
            unit
        }));
    }
    units.dedup_by(|next, unit| unit.join_label(next));
    contents::remove(&mut units);
    sections::find(&mut units);
    tables::find(&mut units);
    let nodes = tree::grow(&lists::find(units));
    if nodes.is_empty() {
        return Err(Error::input("there is no text to load"));
    }
    names::document(nodes, reader)
}
