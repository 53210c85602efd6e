//! What a memo is made of, in whichever format it is written.

/// Every string in these is plain text, which the writers escape.
pub enum Span {
    Text(String),
    Strong(String),
    /// A link to the node with this id.
    Ref(String),
}

pub type Line = Vec<Span>;

pub enum Block {
    Title(String),
    Section(&'static str),
    /// Starts a node's entry, which its links lead to. Flagged if it needs attention.
    Node {
        id: String,
        heading: String,
        flagged: bool,
    },
    Paragraph(Line),
    Quote(String),
    List(Vec<Line>),
    Collapsed(String, Vec<Line>),
    /// The place of the picture of the graph.
    Drawing,
}
