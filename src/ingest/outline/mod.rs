//! The one outline builder: from the blocks of any format to paragraphs with ids.
//!
//! `candidates` proposes every reading of every mark, `fit` chooses the numbering that suits the whole
//! document, and `tree` puts the words in place. What does not fit becomes the load's `doubts`.

mod candidates;
mod contents;
mod costs;
mod doubts;
mod fit;
pub(super) mod lines;
mod marks;
mod names;
mod overrides;
mod provisions;
mod quotations;
mod roles;
mod side_headings;
mod tables;
mod terms;
#[cfg(test)]
pub(super) mod tests;
mod tree;
mod unit;
mod verdict;
mod writer;

#[cfg(any(test, feature = "fuzzing"))]
pub use marks::is_numbering;
pub use overrides::Overrides;
pub(super) use writer::Writer;

use super::{Document, block::Block, ids::slug};
use crate::model::{Error, Result};
use unit::{Form, Unit};

/// The id of text that precedes the first heading.
pub const PREAMBLE: &str = "preamble";

/// The paragraphs of one file.
#[cfg(any(test, feature = "fuzzing"))]
pub fn build(blocks: Vec<Block>, reader: &str) -> Result<Document> {
    build_files(vec![(String::new(), blocks)], reader, &Overrides::default())
}

/// The paragraphs of several named files that make one document, in the order given.
pub fn build_files(
    files: Vec<(String, Vec<Block>)>,
    reader: &str,
    overrides: &Overrides,
) -> Result<Document> {
    let mut units = units(files);
    let warnings = overrides.apply(&mut units);
    let listed = contents::remove(&mut units);
    tables::find(&mut units);
    quotations::find(&mut units);
    let candidates = candidates::propose(&units);
    let choices = fit::best(&units, &candidates);
    let unused = doubts::unused_marks(&units, &candidates, &choices);
    let (units, mut provisions) = provisions::apply(units, &candidates, &choices);
    roles::assign(&mut provisions, &units);
    side_headings::find(&mut provisions, &units);
    let nodes = tree::grow(&units, &provisions);
    if nodes.is_empty() {
        return Err(Error::input("there is no text to load"));
    }
    let ids = names::ids(&nodes, &provisions)?;
    let outline = doubts::Outline { nodes: &nodes, ids: &ids, provisions: &provisions };
    let doubts = outline.doubts(&unused, &listed);
    Ok(Document { reader: reader.into(), warnings, doubts, ..names::document(nodes, &ids) })
}

fn units(files: Vec<(String, Vec<Block>)>) -> Vec<Unit> {
    let several = files.len() > 1;
    let mut units = Vec::new();
    for (file, (name, blocks)) in files.into_iter().enumerate() {
        let stem = slug(name.rsplit_once('.').map_or(&name, |(stem, _)| stem));
        for mut unit in
            [Unit::new(Form::File, PREAMBLE.into())].into_iter().chain(Unit::all(blocks))
        {
            if several && unit.is_boundary() {
                unit.text = format!("{stem}/{}", unit.text);
            }
            units.push(Unit { file, ..unit });
        }
    }
    units
}
