//! Reads XML whose elements nest as the law's units do.

use roxmltree::Node;

use super::{
    number,
    unit::{Item, Kind, first_line, quoted_term},
};
use crate::ingest::xml::{self, Lines, Role};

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

    /// The words within `node`, on one line.
    fn line(&self, node: Node) -> String {
        xml::text(node, &|inner| self.role(inner)).replace('\n', " ")
    }

    /// A footnote, in brackets where its mark stood.
    fn footnote(&self, node: Node) -> Role {
        Role::Replace(format!(" [{}]", self.line(node)))
    }
}

/// The text and units within `node`.
pub fn body(dialect: &dyn Dialect, node: Node, label: Option<Node>) -> Vec<Item> {
    let mut walk = Walk { dialect, items: Vec::new(), lines: Lines::default() };
    walk.within(node, label);
    walk.flush();
    walk.items
}

struct Walk<'d> {
    dialect: &'d dyn Dialect,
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
        let dialect = self.dialect;
        let role = if node.is_element() { dialect.role(node) } else { Role::Skip };
        let shape =
            if matches!(role, Role::Skip) { Shape::Closed } else { dialect.shape(node, earlier) };
        match (shape, role) {
            (Shape::Unit { kind, number, label }, _) => {
                self.flush();
                let body = without_lone_term(body(dialect, node, label));
                if !body.is_empty() || !matches!(kind, Kind::Named | Kind::Heading) {
                    self.items.push(Item::unit(kind, number, body));
                }
            }
            (Shape::Passage, _) => {
                self.flush();
                self.passage(body(dialect, node, label));
            }
            (Shape::Open, Role::Inline) => self.within(node, label),
            (Shape::Open, Role::Block) => {
                self.lines.end_line();
                self.within(node, label);
                self.lines.end_line();
            }
            _ => self.lines.add(node, &|inner| dialect.role(inner)),
        }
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
        "sup" => Some(raised(node)),
        "table" | "caption" | "br" => Some(Role::Block),
        "tr" => Some(Role::Row),
        "td" | "th" => Some(Role::Cell),
        _ => None,
    }
}

/// Raised text runs on, as in `1er`, unless that would make ten cubed read as 103.
pub fn raised(node: Node) -> Role {
    let before = node.prev_sibling().and_then(|before| before.text()).unwrap_or_default();
    let is_exponent = before.ends_with(|ch: char| ch.is_ascii_digit())
        && node.text().is_some_and(|text| !text.starts_with(char::is_alphabetic));
    if is_exponent { Role::Between("^", "") } else { Role::Inline }
}

pub fn parent_name<'a>(node: Node<'a, '_>) -> &'a str {
    node.parent().map_or("", xml::name)
}

/// The element `name` among the first few children. Looking no further keeps the question
/// cheap to ask of a parent with very many.
pub fn opening<'a, 'i>(node: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    node.children().filter(Node::is_element).take(8).find(|child| xml::name(*child) == name)
}
