//! What every reader of editions returns.

use crate::model::Paragraph;

/// The paragraphs of one file or folder.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// In document order, each after its parent, with no id twice.
    pub paragraphs: Vec<Paragraph>,
    /// The reader and its version, such as `markdown/1`.
    pub reader: String,
    /// What the loader should know, such as a number used twice.
    pub warnings: Vec<String>,
}
