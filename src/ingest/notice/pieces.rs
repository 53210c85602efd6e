//! A provision as its drafter sees it: blocks of text, with numbered provisions among them.

use crate::model::{numerals, roman::from_roman};

#[derive(Clone, Debug)]
pub enum Piece {
    /// With the id of the paragraph that held it, if that was not its provision.
    Text(String, Option<String>),
    Node(Node),
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Empty until a quoted provision has its place.
    pub id: String,
    /// `Article` or `Chapter`, in small letters. Empty for an item.
    pub word: String,
    /// Its own number, without brackets.
    pub label: String,
    pub body: Vec<Piece>,
    /// A notice has stated it afresh, even if in the same words.
    pub is_restated: bool,
}

impl Piece {
    pub fn node(&self) -> Option<&Node> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text, _) = self { Some(text) } else { None }
    }
}

/// The last number in an id: `c` of `37(1)(c)`, `IV` of `chapter-IV`.
pub fn label_of(id: &str) -> &str {
    let id = id.rsplit_once(")-").map_or(id, |(unrepeated, _)| unrepeated).trim_end_matches(')');
    id.rsplit(['(', '.', '-', '/']).next().unwrap_or(id)
}

/// Orders the numbers of one list, so that `5a` follows `5` and `aa` follows `a`.
pub fn rank(label: &str, is_roman: bool) -> (u32, String) {
    let label = label.to_lowercase();
    let figures = label.find(|ch: char| !ch.is_ascii_digit()).unwrap_or(label.len());
    let numeral = (1..=label.len())
        .rev()
        .filter(|_| is_roman)
        .find_map(|end| Some((from_roman(label.get(..end)?)?, end)));
    let (value, end) =
        label[..figures].parse().ok().map(|it| (it, figures)).or(numeral).unwrap_or((0, 0));
    let rest = label[end..].trim();
    (value, numerals::latin(rest).map_or(rest.into(), |it| format!("{it:03}")))
}

pub fn is_continuation(id: &str) -> bool {
    id.rsplit('/').next().is_some_and(|it| {
        id.contains('/')
            && it.trim_end_matches(|ch: char| ch == '-' || ch.is_ascii_digit()) == "text"
    }) || id.ends_with("-continued")
}

pub fn is_title(text: &str) -> bool {
    text.len() < 400 && !text.trim_end().ends_with(['.', ':', ';', ',', '—', '–'])
}

impl Node {
    pub fn at(&self, path: &[usize]) -> &Self {
        path.iter()
            .fold(self, |node, at| node.body[*at].node().expect("a path leads through provisions"))
    }

    pub fn at_mut(&mut self, path: &[usize]) -> &mut Self {
        path.iter().fold(self, |node, at| match &mut node.body[*at] {
            Piece::Node(node) => node,
            Piece::Text(..) => unreachable!("a path leads through provisions"),
        })
    }

    /// Each provision beneath this one, with the way to it, in document order.
    pub fn descendants(&self) -> Vec<(Vec<usize>, &Self)> {
        let mut all = Vec::new();
        let mut todo = vec![(Vec::new(), self)];
        while let Some((path, node)) = todo.pop() {
            let children = node
                .body
                .iter()
                .enumerate()
                .rev()
                .filter_map(|(at, it)| Some(([&path[..], &[at]].concat(), it.node()?)));
            todo.extend(children);
            all.extend((!path.is_empty()).then_some((path, node)));
        }
        all
    }

    pub fn is_item(&self) -> bool {
        self.id.ends_with(')') || self.id.contains(")-")
    }

    /// 1 if its first block is its title.
    pub fn title_count(&self) -> usize {
        usize::from(
            !self.is_item() && self.body.len() > 1 && self.body[0].text().is_some_and(is_title),
        )
    }
}
