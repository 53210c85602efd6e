//! Puts each unit's words into a node, so that the nodes in order read as the document does.
//!
//! The provisions already have their parents. What is placed here has no number: headings, running
//! text, bullets, definitions and tables. None of it moves a provision or changes its id.

use std::collections::HashMap;

use super::{
    costs::Link,
    marks::{Counter, Series},
    names::{Claim, Name, Node},
    provisions::{Provision, Role},
    tables, terms,
    unit::{Form, Unit, is_title, leads_on},
};
use crate::ingest::ids::slug;

const MAX_FRAMES: usize = 48;
/// How many units ahead to look for another definition.
const LOOK_AHEAD: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Provision(usize),
    Heading(u8),
    Term,
    Table,
    /// It has no node of its own, and names the one that it lies in.
    Bullet,
}

/// Something that is open, and may hold what comes next.
struct Frame {
    kind: Kind,
    node: usize,
    unit: usize,
    /// True if running text after it is its own: so for `2.` in an article, but not for `(b)`.
    keeps_text: bool,
}

struct Tree<'a> {
    units: &'a [Unit],
    provisions: &'a [Provision],
    nodes: Vec<Node>,
    frames: Vec<Frame>,
    /// For each provision so far: its node, and the node whose id goes before its number.
    placed: Vec<(usize, Option<usize>)>,
    /// How many lists of each parent open with each number.
    lists: HashMap<(Option<usize>, &'a str), usize>,
    /// The id for text outside any section, and its node once there is some.
    part: (&'a str, Option<usize>),
    /// The node that holds the latest text after a list.
    tail: Option<usize>,
    /// True once the open section has defined a term.
    has_terms: bool,
}

/// The nodes of a document in order, each after its parent.
pub fn grow(units: &[Unit], provisions: &[Provision]) -> Vec<Node> {
    let mut tree = Tree {
        units,
        provisions,
        nodes: Vec::new(),
        frames: Vec::new(),
        placed: Vec::new(),
        lists: HashMap::new(),
        part: ("", None),
        tail: None,
        has_terms: false,
    };
    for (_, first) in provisions.iter().enumerate().filter(|(at, it)| it.first == *at) {
        *tree.lists.entry((first.parent, &first.mark.value)).or_default() += 1;
    }
    for (at, unit) in units.iter().enumerate() {
        let next = provisions.get(tree.placed.len());
        let has_ended = |frame: &Frame| {
            units[frame.unit].is_stated && units[frame.unit].enclosed >= unit.enclosed
        };
        if let Some(ended) = tree.frames.iter().position(has_ended) {
            tree.close_from(ended);
        }
        match unit.form {
            _ if next.is_some_and(|next| next.unit == at) => tree.add_provision(),
            _ if next.is_some_and(|next| next.side_heading == Some(at)) => {}
            Form::File | Form::Part => {
                tree.part = (&unit.text, None);
                tree.close_from(0);
            }
            Form::Heading(level) if !unit.is_quoted => tree.add_heading(at, level),
            _ => tree.add_text(at),
        }
    }
    tree.nodes
}

impl<'a> Tree<'a> {
    fn next(&self) -> Option<&'a Provision> {
        self.provisions.get(self.placed.len())
    }

    fn frame_of(&self, provision: Option<usize>) -> Option<usize> {
        self.frames.iter().rposition(|frame| Some(frame.kind) == provision.map(Kind::Provision))
    }

    /// How many frames must stay open to hold the next provision.
    fn floor(&self) -> usize {
        let parent = self.next().and_then(|next| next.parent);
        let mut above = std::iter::successors(parent, |it| self.provisions[*it].parent);
        above.find_map(|it| self.frame_of(Some(it))).map_or(0, |at| at + 1)
    }

    fn close_from(&mut self, at: usize) {
        self.frames.truncate(at.max(self.floor()));
    }

    /// Closes frames from the innermost, up to the first that `holds`.
    fn close_until(&mut self, holds: impl Fn(&Self, &Frame) -> bool) {
        let holder = self.frames.iter().rposition(|frame| holds(self, frame));
        self.close_from(holder.map_or(0, |at| at + 1));
    }

    fn provision(&self, frame: &Frame) -> Option<&'a Provision> {
        match frame.kind {
            Kind::Provision(at) => Some(&self.provisions[at]),
            _ => None,
        }
    }

    fn is_section(&self, frame: &Frame) -> bool {
        self.provision(frame).map_or(matches!(frame.kind, Kind::Heading(_)), |it| {
            self.units[it.unit].level().is_some()
                || it.role != Role::Item && it.role != Role::Group("recital")
        })
    }

    /// Whether the next provision is this frame's next sibling.
    fn goes_on(&self, frame: &Frame) -> bool {
        self.next().and_then(|next| next.link.last()).map(Kind::Provision) == Some(frame.kind)
    }

    fn push(&mut self, parent: Option<usize>, name: Name, text: &str, unit: usize) -> usize {
        let Unit { file, page, .. } = self.units[unit];
        // What comes after a section cannot go back into the text before it.
        self.part.1.take_if(|_| parent.is_none());
        self.nodes.push(Node { parent, name, text: text.into(), file, page, ..Node::default() });
        self.nodes.len() - 1
    }

    fn open(&mut self, kind: Kind, node: usize, unit: usize, keeps_text: bool) {
        if self.frames.len() < MAX_FRAMES || matches!(kind, Kind::Provision(_)) {
            self.frames.push(Frame { kind, node, unit, keeps_text });
        }
    }

    /// The node that new text or a new item lies in.
    fn holder(&mut self, unit: usize) -> usize {
        self.frames.last().map(|frame| frame.node).or(self.part.1).unwrap_or_else(|| {
            let node = self.push(None, Name::Own(self.part.0.into(), Claim::Part), "", unit);
            *self.part.1.insert(node)
        })
    }

    fn add_heading(&mut self, at: usize, level: u8) {
        let heads_next = self.next().is_some_and(|next| {
            self.units[at..next.unit].iter().take(4).all(|unit| unit.level().is_some())
        });
        self.close_until(|tree, frame| {
            let unit = &tree.units[frame.unit];
            match (tree.provision(frame), unit.level()) {
                _ if unit.is_stated => true,
                // An annex is never empty, however its second title is set.
                (Some(provision), _) if provision.mark.is_annex() && frame.unit + 1 == at => true,
                (Some(_), _) if tree.goes_on(frame) && !heads_next && unit.level().is_none() => {
                    true
                }
                (_, Some(outer)) => outer < level,
                // A heading ends a clause, but may divide a titled section.
                (Some(provision), None) => {
                    provision.role != Role::Item
                        && level > 1
                        && !heads_next
                        && is_title(&unit.text[provision.mark.end..])
                }
                (None, None) => false,
            }
        });
        let text = &self.units[at].text;
        let parent = self.frames.last().map(|frame| frame.node);
        let node = self.push(parent, Name::Own(slug(text), Claim::Title), text, at);
        self.nodes[node].glossary = terms::is_glossary(text);
        self.has_terms = false;
        self.open(Kind::Heading(level), node, at, true);
    }

    fn add_provision(&mut self) {
        let at = self.placed.len();
        let provision = &self.provisions[at];
        let unit = &self.units[provision.unit];
        let first = &self.provisions[provision.first];
        let holds = |frame: &&Frame| match frame.kind {
            Kind::Heading(_) if self.units[frame.unit].is_stated => true,
            Kind::Heading(level) => match unit.level() {
                Some(own) => level < own,
                None => !matches!(provision.role, Role::Group(_)) || frame.unit < first.unit,
            },
            Kind::Term => {
                provision.role == Role::Item
                    && frame.unit < first.unit
                    && self.defines(frame, first)
            }
            _ => false,
        };
        let floor = self.floor();
        self.frames.truncate(floor + self.frames[floor..].iter().take_while(holds).count());
        let is_listed = provision.role == Role::Item || provision.role == Role::Group("recital");
        let parent = if is_listed {
            Some(self.holder(provision.unit))
        } else {
            self.frames.last().map(|frame| frame.node)
        };
        let scope = self.scope(at, parent);
        let words = &unit.text[provision.mark.end..];
        let title = provision.side_heading.map(|line| &self.units[line]);
        let text = title.map_or(words.into(), |title| format!("{}\n\n{words}", title.text));
        let node = self.push(parent, self.name(provision, scope), text.trim_end(), provision.unit);

        let label = unit.text[..provision.mark.end]
            .trim_end_matches(|ch: char| !ch.is_alphanumeric() && !matches!(ch, ')' | '§'));
        let is_outermost_list = provision.parent.is_none()
            && self.lists.get(&(None, first.mark.value.as_str())) == Some(&1);
        let own = &mut self.nodes[node];
        own.provision = Some(at);
        own.glossary = terms::is_glossary(title.map_or(words, |title| &title.text));
        if let Form::Record(data) = &unit.form {
            own.data = data.clone();
        }
        match provision.role {
            Role::Group("recital") => {}
            Role::Item
                if is_outermost_list && !provision.mark.value.starts_with(char::is_numeric) =>
            {
                own.aliases.push(label.into())
            }
            Role::Item if provision.mark.series == Series::Decimal => {
                own.aliases.push(label.into())
            }
            Role::Item => {}
            _ if scope.is_none() => {
                own.aliases = vec![label.into(), provision.mark.value.trim_end_matches(".0").into()]
            }
            Role::Section
                if provision.mark.announced
                    || provision.mark.series == Series::Decimal && provision.annex.is_none() =>
            {
                own.aliases.push(label.into())
            }
            _ => {}
        }
        own.aliases.extend(
            terms::defined(words, false)
                .filter(|_| provision.mark.style().is_some() || !words.ends_with(':'))
                .map(String::from),
        );
        own.aliases.extend(title.filter(|it| it.level().is_some()).map(|it| slug(&it.text)));

        let is_figure = provision.mark.style().is_none_or(|style| style.counter == Counter::Digits);
        let is_outermost_item = self.frames.last().is_none_or(|frame| self.is_section(frame));
        let is_led_into = parent.is_some_and(|parent| self.nodes[parent].text.ends_with(':'));
        let keeps_text = unit.level().is_some()
            || words.is_empty()
            || !is_listed && !matches!(unit.form, Form::Record(_))
            || is_figure
                && is_outermost_item
                && !is_led_into
                && unit.item_depth().is_none()
                && !matches!(unit.form, Form::Record(_));
        self.has_terms &= is_listed;
        self.placed.push((node, scope));
        self.open(Kind::Provision(at), node, provision.unit, keeps_text);
    }

    /// Whether a list is part of the definition before it, and not the next clause of its section.
    fn defines(&self, term: &Frame, first: &Provision) -> bool {
        let is_clause = first.mark.style().is_some_and(|it| it.suits_sections());
        first.link == (Link::Starts { missing: 0 })
            && (term.keeps_text || !is_clause || !self.units[term.unit].text.ends_with('.'))
    }

    /// The node whose id goes before this provision's number. `holder` is the node that it lies in.
    fn scope(&self, at: usize, holder: Option<usize>) -> Option<usize> {
        let provision = &self.provisions[at];
        let first = &self.provisions[provision.first];
        if let Some(parent) = provision
            .parent
            .filter(|it| provision.mark.beneath(&self.provisions[*it].mark).is_some())
        {
            let outer = &self.provisions[parent];
            let is_lettered = provision.mark.value.starts_with(char::is_alphabetic);
            if !matches!(outer.role, Role::Group(_)) || is_lettered || !outer.mark.is_annex() {
                return self.placed[parent].1;
            }
        }
        if provision.role != Role::Item && !provision.is_scoped
            || provision.mark.series == Series::Decimal
                && provision.mark.value.starts_with(char::is_alphabetic)
        {
            return None;
        }
        // A heading in the middle of a list changes nothing.
        if provision.first != at
            && (first.parent == provision.parent || provision.role != Role::Item)
        {
            return self.placed[provision.first].1.or(holder);
        }
        let parent = provision.parent.map(|parent| self.placed[parent].0);
        let is_one_of_several = self
            .lists
            .get(&(provision.parent, first.mark.value.as_str()))
            .is_some_and(|count| *count > 1)
            && !(provision.parent == at.checked_sub(1)
                && parent.is_some_and(|it| leads_on(&self.nodes[it].text)));
        let is_defined = self.frames.last().is_some_and(|frame| frame.kind == Kind::Term);
        match provision.annex {
            _ if is_defined || is_one_of_several || parent.is_none() => holder,
            // An annex numbers its paragraphs right through its parts, as a rule.
            Some(annex) if provision.role == Role::Section && self.runs_through(at) => {
                Some(self.placed[annex].0)
            }
            _ => parent,
        }
    }

    /// Whether no other sequence of the annex starts as this one does.
    fn runs_through(&self, first: usize) -> bool {
        let own = &self.provisions[first];
        let within = self
            .provisions
            .iter()
            .enumerate()
            .skip(own.annex.unwrap_or(0) + 1)
            .take_while(|(_, it)| it.annex == own.annex);
        let mut rivals = within.filter(|(at, it)| {
            it.first == *at && it.role == Role::Section && it.mark.value == own.mark.value
        });
        rivals.nth(1).is_none()
    }

    fn name(&self, provision: &Provision, scope: Option<usize>) -> Name {
        let value = &provision.mark.value;
        let (own, joint) = match provision.role {
            Role::Group(word) if value.is_empty() => (word.to_string(), "/"),
            Role::Group(word) => (format!("{word}-{value}"), "/"),
            Role::Section => (value.clone(), "."),
            Role::Item => (format!("({value})"), ""),
        };
        let claim = match self.units[provision.unit].form {
            Form::Record(_) => Claim::Row,
            _ => Claim::Section,
        };
        scope.map_or(Name::Own(own.clone(), claim), |scope| {
            Name::Under(scope, format!("{joint}{own}"))
        })
    }

    fn in_glossary(&self) -> bool {
        // A subsection with a title of its own, such as `Acronyms`, has its own subject.
        self.frames
            .iter()
            .rfind(|frame| self.is_section(frame))
            .is_some_and(|frame| self.nodes[frame.node].glossary)
    }

    /// The term that the unit defines.
    fn term(&self, at: usize) -> Option<&'a str> {
        let unit = &self.units[at];
        let mut ahead = (at + 1..self.units.len())
            .take(LOOK_AHEAD)
            .take_while(|at| self.units[*at].level().is_none());
        // One `Summary:` above numbered definitions is no list of terms.
        let is_listing = self.in_glossary()
            && (self.has_terms
                || ahead.any(|at| {
                    let is_numbered =
                        self.provisions.binary_search_by_key(&at, |it| it.unit).is_ok();
                    !is_numbered && terms::defined(&self.units[at].text, true).is_some()
                }));
        let in_item = self
            .frames
            .last()
            .is_some_and(|frame| self.provision(frame).is_some() && !self.is_section(frame));
        match &unit.form {
            _ if unit.is_quoted => None,
            Form::Term(term) => Some(term),
            Form::Text => terms::defined(&unit.text, is_listing),
            Form::Item { depth: 0, .. } | Form::Row { header: false, .. } => {
                terms::defined(&unit.text, is_listing && !in_item)
            }
            _ => None,
        }
    }

    fn add_text(&mut self, at: usize) {
        let unit = &self.units[at];
        let term = self.term(at);
        if let Some(last) =
            self.frames.iter().position(|frame| frame.kind == Kind::Term && term.is_some())
        {
            // A list that starts in a later definition lies in no item of this one.
            if self.in_glossary() && self.next().is_some_and(|it| it.first == self.placed.len()) {
                let holds_items = |frame: &Frame| !self.is_section(frame);
                if self.frames[last..].iter().all(holds_items) {
                    self.frames.truncate(last);
                }
            }
            self.close_from(last);
        }
        self.close_until(|tree, frame| tree.holds_text(frame, at, term.is_some()));
        let holder = self.holder(at);
        if let Some(term) = term {
            let node = self.add_term(holder, term, at);
            return self.open(Kind::Term, node, at, self.in_glossary());
        }
        if let Some(id) = tables::caption(self.units, at) {
            let node = self.push(Some(holder), Name::Own(id, Claim::Title), &unit.text, at);
            return self.open(Kind::Table, node, at, false);
        }
        self.write(holder, at);
        if unit.item_depth().is_some() {
            self.open(Kind::Bullet, holder, at, false);
        }
    }

    fn holds_text(&self, frame: &Frame, at: usize, is_term: bool) -> bool {
        let unit = &self.units[at];
        let outer = &self.units[frame.unit];
        let outer_depth = match outer.form {
            Form::Term(_) | Form::Row { .. } | Form::Record(_) => Some(0),
            _ => outer.item_depth(),
        };
        // Words that lead into the rest of a list are not those of the item before them.
        let leads_into_next =
            unit.text.ends_with(':') && self.next().is_some_and(|next| next.unit == at + 1);
        let is_within_list = self.goes_on(frame) && !leads_into_next;
        match (frame.kind, outer_depth) {
            (Kind::Table, _) => {
                unit.is_row() || unit.form == Form::Verbatim && frame.unit + 1 == at
            }
            _ if frame.keeps_text && self.is_section(frame) => true,
            (_, Some(depth)) => match unit.form {
                // Bullets that an item leads into are its own, however they are indented.
                Form::Item { depth: own, .. } if own == depth => {
                    self.provision(frame).is_some() && outer.text.ends_with(':')
                }
                Form::Item { depth: own, .. } | Form::More(own) => own >= depth,
                _ => is_within_list && outer.is_counted() && !matches!(outer.form, Form::Record(_)),
            },
            // What is set within a typed item is its own.
            _ if unit.depth().is_some() && frame.kind != Kind::Term => true,
            (Kind::Term, _) => frame.keeps_text || unit.depth().is_some(),
            _ => {
                frame.keeps_text
                    || is_within_list
                    || is_term && frame.unit + 1 == at && outer.text.ends_with([':', '—', '–', ','])
            }
        }
    }

    fn add_term(&mut self, holder: usize, term: &str, at: usize) -> usize {
        let unit = &self.units[at];
        self.has_terms = true;
        if !self.in_glossary() && matches!(unit.form, Form::Term(_)) {
            return self.push(
                Some(holder),
                Name::Under(holder, format!("/{}", slug(term))),
                &unit.text,
                at,
            );
        }
        // `Registration Authority (RA)` is cited by either name.
        let (name, short) = term.split_once(" (").unwrap_or((term, ""));
        let node = self.push(Some(holder), Name::Own(slug(name), Claim::Term), &unit.text, at);
        let short = short.strip_suffix(')').filter(|short| !short.contains(' '));
        self.nodes[node].aliases.extend(short.map(String::from));
        node
    }

    /// Adds text to `holder`; once that has children, to a further child, which keeps the order.
    fn write(&mut self, holder: usize, at: usize) {
        let unit = &self.units[at];
        let last = self.nodes.len() - 1;
        let in_tail = self.tail == Some(last) && self.nodes[last].parent == Some(holder);
        if holder != last && !in_tail {
            self.tail =
                Some(self.push(Some(holder), Name::Under(holder, "/text".into()), &unit.text, at));
            return;
        }
        let node = &mut self.nodes[last];
        if node.text.is_empty() {
            node.glossary = terms::is_glossary(&unit.text);
        } else {
            node.text.push_str(if unit.is_row() && self.units[at - 1].is_row() {
                "\n"
            } else {
                "\n\n"
            });
        }
        node.text.push_str(&unit.text);
    }
}
