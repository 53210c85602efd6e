//! Puts each unit's words into a node, so that nodes in order read as the document does.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    names::{Claim, Name},
    nesting::OpenSections,
    number::{Counter, Kind, Number, gap},
    terms,
    unit::{Form, Unit},
};
use crate::ingest::ids::slug;

const MAX_LIST_DEPTH: usize = 12;
/// How many units ahead to look for a list's next item.
const LOOK_AHEAD: usize = 24;

/// A paragraph that has no id yet.
pub struct Node {
    pub parent: Option<usize>,
    pub name: Name,
    pub text: String,
    pub data: Value,
    pub aliases: Vec<String>,
    /// The node whose id goes before this one's number, where numbers start again in each part.
    scope: Option<usize>,
    glossary: bool,
}

/// An open list item or term.
struct Frame<'a> {
    /// A bullet has no node of its own, and names the one that it lies in.
    node: usize,
    /// The depth that the format gives. None for an item known only by its marker.
    depth: Option<u8>,
    number: Option<&'a Number>,
    is_term: bool,
    /// True if unmarked text after it is its own: so for `2.` in an article, but not for `(b)`.
    keeps_text: bool,
}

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

/// The next few units of the same section.
fn nearby(ahead: &[Unit]) -> impl Iterator<Item = &Unit> {
    ahead.iter().take(LOOK_AHEAD).take_while(|unit| !unit.section && !unit.is_boundary())
}

fn depth(unit: &Unit) -> Option<u8> {
    match unit.form {
        Form::Item { depth, .. } | Form::More(depth) => Some(depth),
        _ => None,
    }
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
            let node = self.push(None, Name::Own(self.part.0.into(), Claim::Title), "");
            *self.part.1.insert(node)
        })
    }

    fn in_glossary(&self) -> bool {
        // A subsection with a title of its own, such as `Acronyms`, has its own subject.
        self.sections.nodes().next().is_some_and(|node| self.nodes[node].glossary)
    }

    fn add(&mut self, unit: &'a Unit, ahead: &[Unit], joint: &str) {
        if let Some(number) = &unit.number {
            return self.add_numbered(unit, number);
        }
        let outermost = self.items.iter().all(|frame| frame.is_term || frame.number.is_none());
        // One `Summary:` above numbered definitions is no list of terms.
        let listing = self.in_glossary()
            && (self.has_terms
                || nearby(ahead).any(|next| {
                    next.number.is_none() && terms::defined(&next.text, true).is_some()
                }));
        let term = match &unit.form {
            Form::Term(term) => Some(term.as_str()),
            Form::Text => terms::defined(&unit.text, listing),
            Form::Item { depth: 0, .. } | Form::Row { header: false, .. } => {
                terms::defined(&unit.text, listing && outermost)
            }
            _ => None,
        };
        if let Some(at) = self.items.iter().position(|frame| frame.is_term && term.is_some()) {
            self.items.truncate(at);
        }
        match unit.form {
            Form::Item { depth, .. } => self.close_deeper(Some(depth), true),
            _ => {
                self.close_deeper(depth(unit), false);
                self.close_finished(ahead);
            }
        }
        let holder = self.holder();
        let node = match term {
            Some(term) => self.add_term(holder, term, unit),
            None => {
                self.write(holder, &unit.text, joint);
                holder
            }
        };
        let depth = match unit.form {
            Form::Item { depth, .. } => Some(depth),
            Form::Term(_) | Form::Row { .. } if term.is_some() => Some(0),
            _ if term.is_some() => None,
            _ => return,
        };
        let (is_term, keeps_text) = (term.is_some(), self.in_glossary());
        self.items.push(Frame { node, depth, number: None, is_term, keeps_text });
    }

    fn add_term(&mut self, holder: usize, term: &str, unit: &Unit) -> usize {
        self.has_terms = true;
        if self.in_glossary() || !matches!(unit.form, Form::Term(_)) {
            // `Registration Authority (RA)` is cited by either name.
            let (name, short) = term.split_once(" (").unwrap_or((term, ""));
            let node = self.push(Some(holder), Name::Own(slug(name), Claim::Term), &unit.text);
            self.nodes[node].aliases.extend(
                short.strip_suffix(')').filter(|short| !short.contains(' ')).map(String::from),
            );
            return node;
        }
        self.push(Some(holder), Name::Under(holder, format!("/{}", slug(term))), &unit.text)
    }

    fn add_numbered(&mut self, unit: &'a Unit, number: &'a Number) {
        match unit.form {
            _ if number.style().is_none() => self.items.clear(),
            Form::More(depth) => self.close_deeper(Some(depth), false),
            Form::Item { depth, .. } => {
                self.close_deeper(Some(depth), false);
                // Lists are often flat in the file though `(a)` after `1.` plainly goes deeper.
                let last = self.items.iter().rev().find(|frame| frame.depth == Some(depth));
                let deeper =
                    |frame: &Frame| frame.number.is_some_and(|last| last.kind != number.kind);
                if last.is_some_and(|last| !deeper(last)) {
                    let at = self.items.iter().rposition(|frame| frame.depth == Some(depth));
                    self.items.truncate(at.unwrap_or(0));
                }
            }
            _ => {}
        }
        self.close_peer(unit, number);
        self.items.truncate(MAX_LIST_DEPTH - 1);

        let holder = self.holder();
        let top_level = self.items.is_empty();
        let unnumbered = top_level && self.sections.numbered().is_none();
        let recital =
            number.style().is_some_and(|style| style.bracketed && style.counter == Counter::Digits);
        let name = match () {
            _ if unnumbered && recital && self.before_articles => {
                Name::Own(format!("recital-{}", number.value), Claim::Section)
            }
            _ if top_level && self.one_list && number.is_stopped_digit() => {
                Name::Own(number.value.clone(), Claim::Row)
            }
            _ => Name::Under(holder, format!("({})", number.value)),
        };
        let keeps_text = top_level
            && number.style().is_some_and(|style| style.counter == Counter::Digits)
            && !self.nodes[holder].text.ends_with(':');
        let node = self.push(Some(holder), name, unit.words());
        if let Form::Record(data) = &unit.form {
            self.nodes[node].data = data.clone();
        }
        if number.style().is_none() {
            return self.number(node, unit, number, Claim::Row);
        }
        self.nodes[node].aliases.extend(terms::defined(unit.words(), false).map(String::from));
        let depth = match unit.form {
            Form::Item { depth, .. } => Some(depth),
            Form::Record(_) => Some(0),
            _ => None,
        };
        self.items.push(Frame { node, depth, number: Some(number), is_term: false, keeps_text });
    }

    /// Closes the items that the format sets deeper than `depth`, or also those at it.
    fn close_deeper(&mut self, depth: Option<u8>, also_level: bool) {
        let closed = |frame: &Frame| frame.depth > depth || also_level && frame.depth == depth;
        if let Some(at) = self.items.iter().position(closed) {
            self.items.truncate(at);
        }
    }

    /// Closes the item that `number` follows in its list.
    fn close_peer(&mut self, unit: &Unit, number: &Number) {
        // What the format sets within an item cannot be that item's peer.
        let encloses = |frame: &Frame| match unit.form {
            Form::Item { depth, .. } => frame.depth.is_some_and(|outer| outer < depth),
            Form::More(_) => frame.depth.is_some(),
            _ => false,
        };
        let floor = self.items.iter().rposition(encloses).map_or(0, |at| at + 1);
        let peers = || {
            let frames = self.items.iter().enumerate().skip(floor).rev();
            frames.filter_map(|(at, frame)| {
                Some((at, frame.number.filter(|peer| peer.kind == number.kind)?))
            })
        };
        let followed = peers().find(|(_, peer)| gap(&peer.path, &number.path) == Some(0));
        let peer = followed.or_else(|| peers().next()).map(|(at, _)| at);
        // A list set within an unmarked item may be written as that item is.
        let nested =
            |at: &usize| number.is_first() && unit.is_counted() && self.items[*at].depth.is_none();
        match peer.filter(|at| !nested(at)) {
            Some(at) => self.items.truncate(at),
            None if unit.form == Form::Text && number.is_stopped_digit() => {
                self.close_deeper(None, false)
            }
            None => {}
        }
    }

    /// Before unmarked text, closes the unmarked items whose list does not go on after it.
    fn close_finished(&mut self, ahead: &[Unit]) {
        let upcoming: Vec<&Number> =
            nearby(ahead).filter_map(|unit| unit.number.as_ref()).collect();
        while let Some(frame) =
            self.items.last().filter(|frame| frame.depth.is_none() && !frame.keeps_text)
        {
            let goes_on = frame.number.is_some_and(|number| {
                let next = upcoming.iter().find(|next| next.kind == number.kind);
                next.is_some_and(|next| gap(&number.path, &next.path).is_some())
            });
            if goes_on {
                break;
            }
            self.items.pop();
        }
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
