//! A source's text while a notice is applied to it.

use std::collections::{HashMap, HashSet};

use super::{
    edits,
    operation::{Operation, Unapplied},
    pieces::{Node, Piece, is_continuation, label_of},
    places::Locator,
    wording::narrowed,
};
use crate::model::{Address, Paragraph};

/// Deeper paragraphs are left as they are.
const MAX_DEPTH: usize = 64;

/// One paragraph as the store would hold it.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub id: String,
    pub parent: Option<String>,
    /// The sibling before it. Empty for the first.
    pub after: String,
    pub text: String,
    is_restated: bool,
}

#[derive(Clone)]
pub struct Draft {
    source: String,
    root: Node,
    aliases: HashMap<String, Vec<String>>,
    original: Vec<Line>,
    /// The last instruction to change or remove each paragraph.
    by: HashMap<String, String>,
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

fn flatten(node: &Node, parent: Option<&str>, after: &str, lines: &mut Vec<Line>) {
    let joined = |run: &[Piece]| {
        Vec::from_iter(run.iter().filter_map(Piece::text).filter(|it| !it.is_empty())).join("\n\n")
    };
    let own = node.body.iter().take_while(|it| it.text().is_some()).count();
    let id = Some(node.id.as_str()).filter(|it| !it.is_empty());
    let line = |id: &str, parent: Option<&str>, after: &str, text| Line {
        id: id.into(),
        parent: parent.map(String::from),
        after: after.into(),
        text,
        is_restated: node.is_restated,
    };
    lines.extend(id.map(|id| line(id, parent, after, joined(&node.body[..own]))));
    let home = |piece: &Piece| if let Piece::Text(_, home) = piece { home.clone() } else { None };
    let kept: HashSet<String> = node.body[own..].iter().filter_map(home).collect();
    let mut used = HashSet::new();
    let mut last = String::new();
    for run in node.body[own..].chunk_by(|one, next| one.text().and(next.text()).is_some()) {
        if let [Piece::Node(child)] = run {
            flatten(child, id, &last, lines);
            last.clone_from(&child.id);
            continue;
        }
        let fresh = (1..).map(|it| {
            if it == 1 { format!("{}/text", node.id) } else { format!("{}/text-{it}", node.id) }
        });
        let mut ids = run.iter().filter_map(home).chain(fresh.filter(|it| !kept.contains(it)));
        let own = ids.find(|it| used.insert(it.clone())).unwrap_or_default();
        lines.push(line(&own, id, &last, joined(run)));
        last = own;
    }
}

impl Draft {
    /// From a source's paragraphs, in document order.
    pub fn new(source: &str, paragraphs: &[Paragraph]) -> Self {
        let ids: HashSet<&str> = paragraphs.iter().map(|it| it.id.as_str()).collect();
        let mut children: HashMap<&str, Vec<&Paragraph>> = HashMap::new();
        for paragraph in paragraphs {
            children
                .entry(
                    paragraph.parent.as_deref().filter(|it| ids.contains(it)).unwrap_or_default(),
                )
                .or_default()
                .push(paragraph);
        }
        let aliases = paragraphs.iter().map(|it| (it.id.clone(), it.aliases.clone())).collect();
        let mut draft = Self {
            source: source.into(),
            root: grown("", "", &children, 0),
            aliases,
            original: Vec::new(),
            by: HashMap::new(),
        };
        draft.original = draft.lines();
        draft
    }

    pub fn lines(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        flatten(&self.root, None, "", &mut lines);
        lines
    }

    fn locator(&self) -> Locator<'_> {
        Locator::new(&self.root, |id| self.aliases.get(id).cloned().unwrap_or_default())
    }

    /// The innermost provision that these steps are known to lead into.
    pub fn nearest(&self, steps: &[String]) -> Address {
        let locator = self.locator();
        let path = locator
            .find(&locator.whole(), steps)
            .map_or_else(|(_, path)| path, |places| places[0].inside(&self.root).holder);
        Address::join(&self.source, &self.root.at(&path).id)
    }

    /// Takes the text as it now stands for the one that later changes are counted from.
    pub fn settle(&mut self) {
        self.original = self.lines();
    }

    /// Applies all the operations of one instruction, or none.
    pub fn apply(&mut self, operations: &[Operation]) -> Result<(), Unapplied> {
        let before = self.lines();
        let kept = self.root.clone();
        for operation in operations {
            if let Err(why) = self.apply_one(operation) {
                self.root = kept;
                let address = Some(self.nearest(&operation.at));
                return Err(Unapplied {
                    instruction: operation.instruction.clone(),
                    why,
                    address,
                    at: Vec::new(),
                });
            }
        }
        for (old, new) in differences(&before, &self.lines()) {
            self.by.extend(
                new.or(old)
                    .zip(operations.first())
                    .map(|(line, it)| (line.id, it.instruction.clone())),
            );
        }
        Ok(())
    }

    /// Makes a correction in a version that has been amended elsewhere in the same sentence, if it still has the error.
    pub fn apply_if_needed(&mut self, operation: &Operation) {
        let narrower = operation
            .old
            .as_deref()
            .zip(operation.new.as_deref())
            .map(|(old, new)| narrowed(old, new));
        let narrower = narrower.map(|(old, new)| Operation {
            old: Some(old),
            new: Some(new),
            ..operation.clone()
        });
        // Words that the new wording holds are there after the correction too.
        let is_done = |it: &Operation| {
            self.clone().apply_one(&Operation { old: it.new.clone(), ..it.clone() }).is_ok()
                && it
                    .new
                    .as_ref()
                    .zip(it.old.as_ref())
                    .is_some_and(|(new, old)| new.contains(old.as_str()))
        };
        let tries = Vec::from_iter(
            [operation.clone()]
                .into_iter()
                .chain(narrower)
                .filter(|it| it.old.is_some())
                .take_while(|it| !is_done(it)),
        );
        tries.into_iter().find(|it| self.apply(std::slice::from_ref(it)).is_ok());
    }

    fn apply_one(&mut self, operation: &Operation) -> Result<(), String> {
        let locator = self.locator();
        let places = locator.find(&locator.whole(), &operation.at).map_err(|(why, _)| why)?;
        let beside = operation
            .after
            .as_ref()
            .or(operation.before.as_ref())
            .map(|steps| locator.find(&places[0], steps));
        let beside = beside.transpose().map_err(|(why, _)| why)?.and_then(|mut it| it.pop());
        edits::apply(&mut self.root, operation, places, beside)
    }

    /// Each paragraph that differs or is restated, as it was and as it is, with the instruction behind that.
    pub fn changes(&self) -> Vec<(Option<Line>, Option<Line>, &str)> {
        let changes = differences(&self.original, &self.lines()).into_iter().map(|(old, new)| {
            let by = new.as_ref().or(old.as_ref()).and_then(|it| self.by.get(&it.id));
            (old, new, by.map_or("", String::as_str))
        });
        changes.collect()
    }
}

/// What is gone comes first, since a repeal covers all that then lies beneath it.
fn differences(before: &[Line], after: &[Line]) -> Vec<(Option<Line>, Option<Line>)> {
    let mut old: HashMap<&str, &Line> = before.iter().map(|it| (it.id.as_str(), it)).collect();
    let pairs = Vec::from_iter(after.iter().map(|new| (old.remove(&*new.id), new)));
    let is_same = |old: &Line, new: &Line| {
        (&old.text, &old.parent, old.is_restated) == (&new.text, &new.parent, new.is_restated)
    };
    let changed = pairs.into_iter().filter(|(old, new)| old.is_none_or(|old| !is_same(old, new)));
    let gone =
        before.iter().filter(|it| old.contains_key(&*it.id)).map(|it| (Some(it.clone()), None));
    gone.chain(changed.map(|(old, new)| (old.cloned(), Some(new.clone())))).collect()
}
