//! What a format without explicit structure hands to the outline builder.

/// One visual unit of a document. Text is plain, with any number it shows left at its start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Block {
    /// A line that the format marks as a heading. Level 1 is outermost.
    Heading {
        level: u8,
        text: String,
    },
    /// Running text. It may still open with a number, such as `(a)` or `Article 5`.
    Text(String),
    /// A list item. `marker` is its number as shown, such as `3.` or `(b)`; a bullet has none.
    /// Depth 0 is outermost.
    Item {
        depth: u8,
        marker: Option<String>,
        text: String,
    },
    /// A table row.
    Row {
        cells: Vec<String>,
        header: bool,
    },
    /// A term that the format marks as defined, with its definition.
    Term {
        term: String,
        text: String,
    },
    /// Code, a figure or a quotation: kept as it is, and never searched for numbers.
    Verbatim(String),
    /// A further paragraph of the list item at `depth`. A term counts as an item at depth 0.
    More {
        depth: u8,
        text: String,
    },
    /// Ends every open section. What follows, up to the next heading, has this id.
    Part(String),
    /// What follows is on this page, counted from 1.
    Page(u32),
    /// The format states that the next heading holds all up to the matching `Close`.
    Open,
    Close,
}

impl Block {
    #[cfg(feature = "documents")]
    pub fn texts(&mut self) -> &mut [String] {
        match self {
            Self::Heading { text, .. }
            | Self::Text(text)
            | Self::Item { text, .. }
            | Self::Term { text, .. }
            | Self::Verbatim(text)
            | Self::More { text, .. } => std::slice::from_mut(text),
            Self::Row { cells, .. } => cells,
            Self::Part(_) | Self::Page(_) | Self::Open | Self::Close => &mut [],
        }
    }
}
