//! A provision as its drafter sees it: blocks of text, with numbered provisions among them.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use crate::model::{Paragraph, numerals, roman::from_roman};

/// Deeper paragraphs are left as they are.
const MAX_DEPTH: usize = 64;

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

/// The root above these paragraphs, which are in document order.
pub fn tree(paragraphs: &[Paragraph]) -> Node {
    let ids: HashSet<&str> = paragraphs.iter().map(|it| it.id.as_str()).collect();
    let mut children: HashMap<&str, Vec<&Paragraph>> = HashMap::new();
    for paragraph in paragraphs {
        children
            .entry(paragraph.parent.as_deref().filter(|it| ids.contains(it)).unwrap_or_default())
            .or_default()
            .push(paragraph);
    }
    grown("", "", &children, 0)
}

fn grown(id: &str, text: &str, children: &HashMap<&str, Vec<&Paragraph>>, depth: usize) -> Node {
    let blocks = |text: &str, home: Option<&str>| {
        Vec::from_iter(
            text.split("\n\n")
                .filter(|it| !it.is_empty())
                .map(|it| Piece::Text(it.into(), home.map(String::from))),
        )
    };
    let mut body = blocks(text, None);
    for child in children.get(id).into_iter().flatten().filter(|_| depth < MAX_DEPTH) {
        let text = child.content.text.as_deref().unwrap_or_default();
        let follows_item = body.last().is_some_and(|it| it.node().is_some());
        match is_continuation(&child.id) && follows_item && !children.contains_key(&*child.id) {
            true => body.extend(blocks(text, Some(&child.id))),
            false => body.push(Piece::Node(grown(&child.id, text, children, depth + 1))),
        }
    }
    Node { id: id.into(), label: label_of(id).into(), body, ..Node::default() }
}

/// Some pieces of one provision, or some words of one piece.
#[derive(Clone, Debug)]
pub struct Place {
    pub holder: Vec<usize>,
    pub pieces: Range<usize>,
    pub words: Option<Range<usize>>,
    /// It is one whole provision, and not a subparagraph.
    pub is_provision: bool,
}

impl Place {
    pub fn provision(path: &[usize]) -> Self {
        let (at, holder) = path.split_last().expect("only the root has no path");
        Self { holder: holder.into(), pieces: *at..at + 1, words: None, is_provision: true }
    }

    /// The same text, as pieces of the provision itself.
    pub fn inside(&self, root: &Node) -> Self {
        if !self.is_provision {
            return self.clone();
        }
        let holder = [&self.holder[..], &[self.pieces.start]].concat();
        Self { pieces: 0..root.at(&holder).body.len(), holder, words: None, is_provision: false }
    }

    pub fn part(&self, pieces: Range<usize>, words: Option<Range<usize>>) -> Self {
        Self { holder: self.holder.clone(), pieces, words, is_provision: false }
    }
}
