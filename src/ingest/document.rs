//! What every reader of editions returns.

use super::doubts::Doubt;
use crate::model::{
    Edition, Origin, Paragraph, Row, RowStream, Settings, SourceFile, Spot, links::MarkedLink,
};

/// The paragraphs of one file or folder.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// In document order, each after its parent, with no id twice.
    pub paragraphs: Vec<Paragraph>,
    /// The reader and its version, such as `markdown/1`.
    pub reader: String,
    /// How the ids start that its kind of document leaves out without repealing them.
    pub omits: Vec<String>,
    /// What the loader should know, such as a number used twice.
    pub warnings: Vec<String>,
    /// Where the outline does not fit the document.
    pub doubts: Vec<Doubt>,
    /// Where each paragraph is, in their order. Empty until that is known.
    pub spots: Vec<Spot>,
    /// Each id that ends in a repeat's `-2`, with the id that it repeats.
    pub repeats: Vec<(String, String)>,
    /// The files that it was read from.
    pub files: Vec<SourceFile>,
    /// The links in its markup.
    pub links: Vec<MarkedLink>,
    /// Pairs of an id that it says is withdrawn, and where that went.
    pub moves: Vec<(String, String)>,
}

/// What a file of rows or a plan asserts.
#[derive(Clone, Debug, Default)]
pub struct Dated {
    /// In the file's order.
    pub rows: Vec<Row>,
    /// More rows, which follow those and are read as they are needed.
    pub streams: Vec<RowStream>,
    /// In the plan's order.
    pub editions: Vec<Edition>,
    /// What the loader should know.
    pub warnings: Vec<String>,
    /// Where the editions' outlines do not fit their documents.
    pub doubts: Vec<Doubt>,
}

impl Dated {
    /// Adds `edition`, with the paragraphs of the document that was read with `settings`.
    pub fn add(&mut self, edition: Edition, document: Document, settings: Settings) {
        let ids = document.paragraphs.iter().map(|paragraph| paragraph.id.clone());
        let origin =
            Origin { files: document.files, spots: ids.zip(document.spots).collect(), settings };
        self.warnings.extend(document.warnings);
        self.doubts.extend(document.doubts);
        self.editions.push(Edition {
            paragraphs: document.paragraphs,
            reader: document.reader,
            omits: document.omits,
            repeats: document.repeats,
            origin: Some(origin),
            links: document.links,
            moves: document.moves,
            ..edition
        });
    }
}

impl Document {
    /// Notes that this is an EU consolidation. Most leave out the preamble, which still stands.
    pub(super) fn note_consolidation(&mut self) {
        if !self.paragraphs.iter().any(|it| it.id.starts_with("recital-")) {
            self.omits = ["preamble", "recital-", "signatures"].map(String::from).into();
        }
    }
}
