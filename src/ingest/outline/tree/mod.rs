//! Puts each unit's words into a node, so that nodes in order read as the document does.

mod body;

use std::collections::HashSet;

use serde_json::Value;

use super::{
    names::{Claim, Name, Node},
    nesting::OpenSections,
    number::{Kind, Number},
    terms,
    unit::{Form, Unit},
};
use crate::ingest::ids::slug;

#[derive(Default)]
struct Tree<'a> {
    nodes: Vec<Node>,
    sections: OpenSections<'a>,
    items: Vec<Frame<'a>>,
    /// The id for text outside any section, and its node once there is some.
    part: (&'a str, Option<usize>),
    new_file: bool,
    /// True once the open section has defined a term.
    has_terms: bool,
    /// The node that holds the latest text after a list.
    tail: Option<usize>,
    /// The kinds of section whose numbers start again.
    restarting: HashSet<&'a Kind>,
    /// True until the first article of a document that has some.
    before_articles: bool,
    /// True if the document's only numbers are those of one long list.
    one_list: bool,
}

/// The nodes of a document in order, each after its parent.
pub fn grow(units: &[Unit]) -> Vec<Node> {
    let numbers = |section: bool| {
        units
            .iter()
            .filter(move |unit| unit.section == section)
            .filter_map(|unit| unit.number.as_ref())
    };
    let mut listed = HashSet::new();
    let mut tree = Tree {
        restarting: restarting(units),
        before_articles: numbers(true).any(|number| number.kind == Kind::Provision("article")),
        one_list: numbers(true).all(|number| matches!(number.kind, Kind::Division { .. }))
            && units.iter().filter(|unit| !unit.section && depth(unit).unwrap_or(0) == 0).all(
                |unit| {
                    unit.number.as_ref().is_none_or(|number| {
                        !number.is_stopped_digit() || listed.insert(&number.value)
                    })
                },
            ),
        ..Tree::default()
    };
    for (at, unit) in units.iter().enumerate() {
        match unit.form {
            Form::File | Form::Part => tree.start_part(unit),
            _ if unit.section => tree.open_section(unit),
            _ => {
                let in_table = [&units[at.saturating_sub(1)], unit]
                    .iter()
                    .all(|unit| matches!(unit.form, Form::Row { .. }));
                tree.add(unit, &units[at + 1..], if in_table { "\n" } else { "\n\n" });
            }
        }
    }
    tree.nodes
}

/// The kinds whose first number comes again after a heading of another kind, annexes aside.
fn restarting(units: &[Unit]) -> HashSet<&Kind> {
    let numbers = units.iter().filter(|unit| unit.section).filter_map(|unit| unit.number.as_ref());
    let (mut started, mut restarting) = (HashSet::new(), HashSet::new());
    let mut last: Option<&Number> = None;
    for number in numbers.take_while(|number| !number.is_annex()) {
        let opens = number.path.iter().all(|&step| step == 1);
        let after_other = last.is_some_and(|last| last.kind != number.kind);
        if opens && !started.insert((&number.kind, &number.value)) && after_other {
            restarting.insert(&number.kind);
        }
        last = Some(number);
    }
    restarting
}

impl<'a> Tree<'a> {
    fn push(&mut self, parent: Option<usize>, name: Name, text: &str) -> usize {
        let (text, aliases) = (text.into(), Vec::new());
        self.nodes.push(Node {
            parent,
            name,
            text,
            data: Value::Null,
            aliases,
            scope: None,
            glossary: false,
        });
        self.nodes.len() - 1
    }

    fn start_part(&mut self, unit: &'a Unit) {
        self.items.clear();
        self.part = (&unit.text, None);
        self.new_file = true;
        if unit.form == Form::Part {
            self.sections.clear();
        }
    }

    fn open_section(&mut self, unit: &'a Unit) {
        self.items.clear();
        self.has_terms = false;
        self.sections.close_for(unit, std::mem::take(&mut self.new_file));
        let parent = self.sections.nodes().next();
        let node = self.push(parent, Name::Own(slug(&unit.text), Claim::Title), unit.words());
        self.nodes[node].glossary = terms::is_glossary(unit.words());
        if let Some(number) = &unit.number {
            self.before_articles &= number.kind != Kind::Provision("article");
            self.number(node, unit, number, Claim::Section);
        }
        self.sections.open(node, unit);
    }

    /// Names a section or a row by its number.
    fn number(&mut self, node: usize, unit: &Unit, number: &Number, claim: Claim) {
        let scope = self.sections.numbered().and_then(|(outer_node, outer)| {
            let lettered =
                number.kind == Kind::Decimal && number.value.starts_with(char::is_alphabetic);
            let in_division = matches!(outer.kind, Kind::Division { .. });
            match number.kind {
                Kind::Code(_) => None,
                _ if lettered => None,
                _ if number.extends(outer) && !in_division => self.nodes[outer_node].scope,
                Kind::Division { word: "section", .. } => Some(outer_node),
                _ if number.is_simple() && !in_division => Some(outer_node),
                _ if self.restarting.contains(&number.kind) => Some(outer_node),
                // Each part of an annex counts from one, as a rule.
                _ => self.sections.annex().map(|annex| {
                    if matches!(number.kind, Kind::Provision(_)) { annex } else { outer_node }
                }),
            }
        });
        let (own, joint) = match &number.kind {
            Kind::Division { word, .. } if number.value.is_empty() => (word.to_string(), "/"),
            Kind::Division { word, .. } => (format!("{word}-{}", number.value), "/"),
            Kind::Marker(style) if style.bracketed && scope.is_some() => {
                (format!("({})", number.value), "")
            }
            _ => (number.value.clone(), "."),
        };
        let node = &mut self.nodes[node];
        node.scope = scope;
        node.name = match scope {
            Some(scope) => Name::Under(scope, format!("{joint}{own}")),
            None => Name::Own(own, claim),
        };
        if scope.is_none() || number.announced && joint == "." {
            let printed = unit.text[..number.end]
                .trim_end_matches(|ch: char| !ch.is_alphanumeric() && ch != ')');
            node.aliases = vec![printed.into(), number.value.trim_end_matches(".0").into()];
        }
    }

    /// The node that new text or a new item lies in.
    fn holder(&mut self) -> usize {
        if std::mem::take(&mut self.new_file) {
            self.sections.clear();
        }
        let open = self.items.last().map(|frame| frame.node).or(self.sections.nodes().next());
        open.or(self.part.1).unwrap_or_else(|| {
            let node = self.push(None, Name::Own(self.part.0.into(), Claim::Part), "");
            *self.part.1.insert(node)
        })
    }

    /// Adds text to `holder`; once that has children, to a further child, which keeps the order.
    fn write(&mut self, holder: usize, text: &str, joint: &str) {
        let last = self.nodes.len() - 1;
        let in_tail = self.tail == Some(last) && self.nodes[last].parent == Some(holder);
        if holder != last && !in_tail {
            self.tail = Some(self.push(Some(holder), Name::Under(holder, "/text".into()), text));
            return;
        }
        let node = &mut self.nodes[last];
        if node.text.is_empty() {
            node.glossary = terms::is_glossary(text);
        } else {
            node.text.push_str(joint);
        }
        node.text.push_str(text);
    }
}

/// An open list item or term.
pub struct Frame<'a> {
    /// A bullet has no node of its own, and names the one that it lies in.
    pub node: usize,
    /// The depth that the format gives. None for an item known only by its marker.
    depth: Option<u8>,
    number: Option<&'a Number>,
    is_term: bool,
    /// True if unmarked text after it is its own: so for `2.` in an article, but not for `(b)`.
    keeps_text: bool,
    /// True for a numbered item that ends in a colon.
    leads_in: bool,
}

pub fn depth(unit: &Unit) -> Option<u8> {
    match unit.form {
        Form::Item { depth, .. } | Form::More(depth) => Some(depth),
        _ => None,
    }
}
