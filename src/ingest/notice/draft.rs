//! A source's text while a notice is applied to it.

use std::collections::{HashMap, HashSet};

use super::{
    edits,
    operation::{Operation, Unapplied, Verb},
    pieces::{Node, Piece, tree},
    places::Locator,
    stars,
    wording::narrowed,
};
use crate::model::{Address, Paragraph};

/// Stands between the instructions behind one paragraph.
pub const INSTRUCTIONS_APART: &str = "; ";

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

/// A paragraph as it was and as it is, and the instruction behind that.
pub type Change = (Option<Line>, Option<Line>, String);

#[derive(Clone)]
pub struct Draft {
    source: String,
    root: Node,
    aliases: HashMap<String, Vec<String>>,
    original: Vec<Line>,
    /// The lines after the last instruction.
    current: Vec<Line>,
    /// The instructions that have changed or removed each paragraph.
    by: HashMap<String, Vec<String>>,
    /// Where a redesignation has failed, so that later instructions count by numbers which the text lacks.
    unmoved: Vec<Vec<String>>,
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
        let aliases = paragraphs.iter().map(|it| (it.id.clone(), it.aliases.clone())).collect();
        let mut draft = Self {
            source: source.into(),
            root: tree(paragraphs),
            aliases,
            original: Vec::new(),
            current: Vec::new(),
            unmoved: Vec::new(),
            by: HashMap::new(),
        };
        draft.current = draft.lines();
        draft.settle();
        draft
    }

    pub fn lines(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        flatten(&self.root, None, "", &mut lines);
        lines
    }

    fn locator(&self) -> Locator<'_> {
        Locator::new(&self.root, &self.aliases)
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
        self.by.clear();
        self.original.clone_from(&self.current);
    }

    /// Applies all the operations of one instruction, or none.
    pub fn apply(&mut self, operations: &[Operation]) -> Result<(), Unapplied> {
        let kept = self.root.clone();
        for operation in operations {
            if let Err(why) = self.apply_one(operation) {
                self.root = kept;
                let moves = operations.iter().filter(|it| it.verb == Verb::Move);
                self.unmoved.extend(
                    moves
                        .filter_map(|it| Some(it.at.split_last()?.1.to_vec()))
                        .filter(|it| !it.is_empty()),
                );
                let address = Some(self.nearest(&operation.at));
                return Err(Unapplied {
                    instruction: operation.instruction.clone(),
                    why,
                    address,
                    at: Vec::new(),
                });
            }
        }
        let after = self.lines();
        let before = std::mem::replace(&mut self.current, after);
        for (old, new) in differences(&before, &self.current) {
            if let Some((line, operation)) = new.or(old).zip(operations.first()) {
                let by = self.by.entry(line.id).or_default();
                by.extend(
                    (!by.contains(&operation.instruction)).then(|| operation.instruction.clone()),
                );
            }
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
        if self.unmoved.iter().any(|it| operation.at.starts_with(it)) {
            return Err("it follows a redesignation that was not applied".into());
        }
        if stars::takes(operation) {
            return stars::apply(&mut self.root, operation);
        }
        let locator = self.locator();
        let places = locator.find(&locator.whole(), &operation.at).map_err(|(why, _)| why)?;
        let beside = operation
            .after
            .as_ref()
            .or(operation.before.as_ref())
            .map(|steps| locator.find(&places[0], steps));
        let beside = beside.transpose().map_err(|(why, _)| why)?.and_then(|mut it| it.pop());
        let mut spared = Vec::new();
        for steps in &operation.except {
            spared.extend(locator.find(&places[0], steps).map_err(|(why, _)| why)?);
        }
        edits::apply(&mut self.root, operation, places, beside, &spared)
    }

    /// Each paragraph that differs or is restated, as it was and as it is, with the instruction behind that.
    pub fn changes(&self) -> Vec<Change> {
        let changes = differences(&self.original, &self.current).into_iter().map(|(old, new)| {
            let by = new.as_ref().or(old.as_ref()).and_then(|it| self.by.get(&it.id));
            (old, new, by.map(|it| it.join(INSTRUCTIONS_APART)).unwrap_or_default())
        });
        changes.collect()
    }
}

/// What is gone comes first, since a repeal covers all that then lies beneath it.
fn differences(before: &[Line], after: &[Line]) -> Vec<(Option<Line>, Option<Line>)> {
    // An instruction changes few lines, so those before and after them need no looking up.
    let start = before.iter().zip(after).take_while(|(old, new)| old == new).count();
    let ends = before[start..].iter().rev().zip(after[start..].iter().rev());
    let end = ends.take_while(|(old, new)| old == new).count();
    let before = &before[start..before.len() - end];
    let after = &after[start..after.len() - end];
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
