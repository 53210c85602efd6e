//! What every reader of editions returns.

use crate::model::{Edition, Paragraph, Row, RowStream};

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
}

impl Document {
    /// Notes that this is an EU consolidation. Most leave out the preamble, which still stands.
    pub(super) fn note_consolidation(&mut self) {
        if !self.paragraphs.iter().any(|it| it.id.starts_with("recital-")) {
            self.omits = ["preamble", "recital-", "signatures"].map(String::from).into();
        }
    }
}
