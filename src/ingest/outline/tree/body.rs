//! What lies within a section: running text, list items, numbered rows and terms.

use super::{Frame, Tree, depth};
use crate::ingest::{
    ids::slug,
    outline::{
        names::{Claim, Name},
        number::{Counter, Number, gap},
        terms,
        unit::{Form, Unit},
    },
};

const MAX_LIST_DEPTH: usize = 12;
/// How many units ahead to look for a list's next item.
const LOOK_AHEAD: usize = 24;

/// The next few units of the same section.
fn nearby(ahead: &[Unit]) -> impl Iterator<Item = &Unit> {
    ahead.iter().take(LOOK_AHEAD).take_while(|unit| !unit.section && !unit.is_boundary())
}

impl<'a> Tree<'a> {
    fn in_glossary(&self) -> bool {
        // A subsection with a title of its own, such as `Acronyms`, has its own subject.
        self.sections.nodes().next().is_some_and(|node| self.nodes[node].glossary)
    }

    pub fn add(&mut self, unit: &'a Unit, ahead: &[Unit], joint: &str) {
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
            Form::Item { depth, .. } => {
                self.close_deeper(Some(depth));
                self.items.pop_if(|frame| frame.depth == Some(depth) && frame.number.is_none());
                // Bullets that an item leads into are its own, however they are indented.
                while self
                    .items
                    .pop_if(|frame| frame.depth == Some(depth) && !frame.leads_in)
                    .is_some()
                {}
            }
            _ => {
                self.close_deeper(depth(unit));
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
        self.items.push(Frame { node, depth, number: None, is_term, keeps_text, leads_in: false });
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
            Form::More(depth) => self.close_deeper(Some(depth)),
            Form::Text if number.is_stopped_digit() => self.close_deeper(Some(0)),
            Form::Item { depth, .. } => {
                self.close_deeper(Some(depth));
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
        self.items.push(Frame {
            node,
            depth,
            number: Some(number),
            is_term: false,
            keeps_text,
            leads_in: unit.text.ends_with(':'),
        });
    }

    /// Closes the items that the format sets deeper than `depth`.
    fn close_deeper(&mut self, depth: Option<u8>) {
        let closed = |frame: &Frame| frame.depth > depth;
        if let Some(at) = self.items.iter().position(closed) {
            self.items.truncate(at);
        }
    }

    /// Closes the item that `number` follows in its list.
    fn close_peer(&mut self, unit: &Unit, number: &Number) {
        // What the format sets within an item cannot be that item's peer.
        let encloses = |frame: &Frame| match unit.form {
            Form::Item { depth, counted } => {
                frame.depth.map_or(depth > 0 && !counted, |outer| outer < depth)
            }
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
            // A list that goes on from earlier is no part of the last definition.
            None if unit.form == Form::Text && !number.is_first() => {
                self.items.truncate(
                    self.items.iter().position(|frame| frame.is_term).unwrap_or(usize::MAX),
                );
            }
            None if unit.form == Form::Text && number.is_stopped_digit() => {
                self.close_deeper(None);
                // Outside a glossary, a definition that has ended does not hold the next clauses.
                let ended = |node: usize| self.nodes[node].text.ends_with('.');
                self.items.pop_if(|frame| frame.is_term && !frame.keeps_text && ended(frame.node));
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
}
