//! Reads XML whose elements nest as the law's units do.

use std::collections::BTreeSet;

use roxmltree::Node;

use super::{
    number,
    unit::{self, Item, Kind, Unit, first_line, quoted_term},
};
use crate::{
    ingest::{
        Document, xml,
        xml_text::{self, Lines, Role},
    },
    model::{Error, Force, Instant, Result, Span},
};

/// What an element is to the structure.
pub enum Shape<'a, 'i> {
    /// `label` is the element that prints the number, which is left out of the text.
    Unit { kind: Kind, number: String, label: Option<Node<'a, 'i>> },
    /// A passage with no number. It is a unit only if it defines a term.
    Passage,
    /// A wrapper or inline markup: units within it count.
    Open,
    /// A quotation, table or note: whatever is numbered within it is only text.
    Closed,
}

impl<'a, 'i> Shape<'a, 'i> {
    pub fn named(name: &str) -> Self {
        Self::unlabelled(Kind::Named, name)
    }

    pub fn unlabelled(kind: Kind, number: impl Into<String>) -> Self {
        Self::Unit { kind, number: number.into(), label: None }
    }

    /// A unit whose number is `printed` in `label`. With no number, a heading can still name it.
    pub fn numbered(kind: Kind, printed: &str, label: Option<Node<'a, 'i>>, headed: bool) -> Self {
        let word = match &kind {
            Kind::Division(word) | Kind::Schedule(word) => word.as_str(),
            Kind::Provision(word) => word,
            _ => "",
        };
        match number::plain(printed, word) {
            number if !number.is_empty() || matches!(kind, Kind::Schedule(_)) => {
                Self::Unit { kind, number, label }
            }
            _ if headed => Self::unlabelled(Kind::Heading, ""),
            _ => Self::Passage,
        }
    }
}

/// One XML vocabulary.
pub trait Dialect {
    fn role(&self, node: Node) -> Role;

    /// `earlier` counts the siblings of the same name before `node`, for lists that print no numbers.
    fn shape<'a, 'i>(&self, node: Node<'a, 'i>, earlier: usize) -> Shape<'a, 'i>;

    /// When `node` is in force, if it says.
    fn force(&self, _node: Node) -> Option<Force> {
        None
    }

    /// The places that a unit extends to, if it says. Empty for those of the whole law.
    fn extent(&self, _node: Node) -> Option<String> {
        None
    }

    /// The words within `node`, on one line.
    fn line(&self, node: Node) -> String {
        xml_text::text(node, &|inner| self.role(inner)).replace('\n', " ")
    }

    /// A footnote, in brackets where its mark stood.
    fn footnote(&self, node: Node) -> Role {
        Role::Replace(format!(" [{}]", self.line(node)))
    }
}

/// The paragraphs of a document, and what its loader should know of what was left out.
pub fn document(dialect: &dyn Dialect, root: Node, reader: &str, format: &str) -> Result<Document> {
    if root.descendants().filter(|it| is_dated_text(dialect, *it)).nth(MAX_DATED_TEXTS).is_some() {
        return Err(Error::input(format!(
            "over {MAX_DATED_TEXTS} passages within provisions have dates of their own"
        )));
    }
    let mut body = body(dialect, root, None, Span::new(Instant::MIN, None));
    narrow(&mut body, dialect.force(root));
    let mut document = unit::document(&body, reader, format)?;
    let is_never = |it: Node| {
        is_dated_text(dialect, it) && dialect.force(it).is_some_and(|it| it.status.is_some())
    };
    document.warnings.extend(xml_text::struck_warning(root, &is_never));
    Ok(document)
}

/// Each may have its provision read twice more.
const MAX_DATED_TEXTS: usize = 2000;

/// Whether `node` has dates, and is only a part of a provision's words.
fn is_dated_text(dialect: &dyn Dialect, node: Node) -> bool {
    let is_unit = |it: Node| it.is_element() && matches!(dialect.shape(it, 0), Shape::Unit { .. });
    node.is_element() && dialect.force(node).is_some() && !node.descendants().any(is_unit)
}

fn narrow(items: &mut [Item], force: Option<Force>) {
    for item in items {
        if let (Item::Unit(unit), Some(force)) = (item, &force) {
            unit.narrow(force);
        }
    }
}

/// `during`, cut wherever some of the own words of `unit` start or end.
fn stretches(dialect: &dyn Dialect, unit: Node, during: Span) -> Vec<Span> {
    let mut cuts = BTreeSet::from([during.from, during.to]);
    let mut pending = Vec::from_iter(unit.children());
    while let Some(node) = pending.pop() {
        if !node.is_element() || matches!(dialect.shape(node, 0), Shape::Unit { .. }) {
            continue;
        }
        if is_dated_text(dialect, node) {
            let dates = dialect.force(node).into_iter().flat_map(|it| [it.from, it.to]);
            cuts.extend(dates.flatten().filter(|at| during.contains(*at)));
        }
        pending.extend(node.children());
    }
    cuts.iter().zip(cuts.iter().skip(1)).map(|(&from, &to)| Span { from, to }).collect()
}

/// The text and units within `node`, as they read at the start of `during`.
fn body(dialect: &dyn Dialect, node: Node, label: Option<Node>, during: Span) -> Vec<Item> {
    let mut walk = Walk { dialect, during, items: Vec::new(), lines: Lines::default() };
    walk.within(node, label);
    walk.flush();
    walk.items
}

struct Walk<'d> {
    dialect: &'d dyn Dialect,
    during: Span,
    items: Vec<Item>,
    lines: Lines,
}

impl Walk<'_> {
    fn within(&mut self, node: Node, label: Option<Node>) {
        let mut seen = std::collections::HashMap::new();
        for child in node.children().filter(|child| label.is_none_or(|l| l.id() != child.id())) {
            let earlier = seen.entry(xml::name(child)).or_insert(0);
            self.add(child, *earlier, label);
            *earlier += 1;
        }
    }

    fn add(&mut self, node: Node, earlier: usize, label: Option<Node>) {
        let (dialect, during) = (self.dialect, self.during);
        let role_of = |node: Node| match dialect.force(node) {
            Some(force) if !force.span().contains(during.from) && is_dated_text(dialect, node) => {
                Role::Skip
            }
            _ => dialect.role(node),
        };
        let is_open =
            node.is_element() && !xml_text::is_struck(node) && !xml_text::is_formula(node);
        let role = if is_open { role_of(node) } else { Role::Skip };
        let shape =
            if matches!(role, Role::Skip) { Shape::Closed } else { dialect.shape(node, earlier) };
        let first = self.items.len();
        match (shape, role) {
            (Shape::Unit { kind, number, label }, _) => {
                self.flush();
                let stretches = stretches(dialect, node, during);
                for stretch in &stretches {
                    let body = without_lone_term(body(dialect, node, label, *stretch));
                    let from = Some(stretch.from).filter(|it| *it != Instant::MIN);
                    let force = Force::dated(from, stretch.end()).filter(|_| stretches.len() > 1);
                    if !body.is_empty() || !matches!(kind, Kind::Named | Kind::Heading) {
                        let unit = Unit::new(kind.clone(), &number, body);
                        self.items.push(Item::Unit(Unit {
                            force,
                            extent: dialect.extent(node),
                            ..unit
                        }));
                    }
                }
            }
            (Shape::Passage, _) => {
                self.flush();
                self.passage(body(dialect, node, label, during));
            }
            (Shape::Open, Role::Inline) => self.within(node, label),
            (Shape::Open, Role::Block) => {
                self.lines.end_line();
                self.within(node, label);
                self.lines.end_line();
            }
            _ => return self.lines.add(node, &role_of),
        }
        narrow(&mut self.items[first..], dialect.force(node));
    }

    /// Adds what an unnumbered passage holds. The opening words of a unit stay its own even if
    /// they define a term.
    fn passage(&mut self, mut body: Vec<Item>) {
        let opening = first_line(&body).trim_start_matches(['-', '–', '—', '•', ' ']);
        if let Some(term) = quoted_term(opening).filter(|_| !self.items.is_empty()) {
            let term = term.to_string();

            let rest = body.split_off(body.iter().position(Item::is_term).unwrap_or(body.len()));
            self.items.push(Item::unit(Kind::Term, term, body));
            body = rest;
        }
        self.items.append(&mut body);
    }

    fn flush(&mut self) {
        let text = std::mem::take(&mut self.lines).finish();
        match self.items.last_mut() {
            _ if text.is_empty() => {}
            // The full stop after a quotation or a list is no paragraph.
            Some(last) if !text.contains(char::is_alphanumeric) && text.len() <= 4 => {
                append(last, text);
            }
            _ => self.items.push(Item::Text(text)),
        }
    }
}

/// A provision that is one definition and no list of them keeps it as its own text.
fn without_lone_term(mut body: Vec<Item>) -> Vec<Item> {
    let is_heading =
        |item: &Item| matches!(item, Item::Text(text) if !text.ends_with([':', '—', '-']));
    let is_lone = body.iter().filter(|item| item.is_term()).count() == 1;
    if is_lone
        && is_heading(&body[0])
        && body.get(1).is_some_and(Item::is_term)
        && let Item::Unit(term) = body.remove(1)
    {
        body.splice(1..1, term.body);
    }
    body
}

fn append(item: &mut Item, marks: String) {
    match item {
        Item::Text(text) => *text += &marks,
        Item::Unit(unit) => match unit.body.last_mut() {
            Some(last) => append(last, marks),
            None => unit.body.push(Item::Text(marks)),
        },
    }
}

/// The role of the HTML elements that these vocabularies borrow.
pub fn html_role(node: Node) -> Option<Role> {
    match xml::name(node) {
        "sup" => Some(Role::RAISED),
        "sub" => Some(Role::LOWERED),
        "table" | "caption" | "br" => Some(Role::Block),
        "tr" => Some(Role::Row),
        "td" | "th" => Some(Role::Cell),
        _ => None,
    }
}

/// The day that an attribute names, with or without a time after it.
pub fn day(text: Option<&str>) -> Option<Instant> {
    text?.trim().get(..10)?.parse().ok()
}

pub fn parent_name<'a>(node: Node<'a, '_>) -> &'a str {
    node.parent().map_or("", xml::name)
}

/// The element `name` among the first few children. Looking no further keeps the question
/// cheap to ask of a parent with very many.
pub fn opening<'a, 'i>(node: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    node.children().filter(Node::is_element).take(8).find(|child| xml::name(*child) == name)
}
