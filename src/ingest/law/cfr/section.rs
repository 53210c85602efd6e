//! Builds the outline of a section or appendix from its flat run of paragraphs.

use std::sync::LazyLock;

use regex::Regex;
use roxmltree::Node;

use super::{
    markers::{Habits, Opening, openings},
    nesting::{self, Omitted},
    text::{self, STARS},
};
use crate::{
    ingest::{
        law::unit::{Item, Kind, Unit},
        xml::{self, attribute},
    },
    model::pattern,
};

enum Line {
    Opens(Opening),
    /// Words, a table or an extract that belong to the paragraph before.
    Follows(String),
    /// The end of a sentence that a list interrupted.
    Resumes(String),
}

/// The name under which an editorial note is kept apart from the rule's own words.
pub fn note_name(node: Node) -> Option<&'static str> {
    Some(match xml::name(node) {
        "AUTH" | "SECAUTH" | "PARAUTH" => "authority",
        "CITA" | "SOURCE" => "source",
        "FTNT" => "footnotes",
        "EDNOTE" | "EFFDNOT" | "EFFDNOTP" | "APPRO" | "CROSSREF" => "notes",
        _ => return None,
    })
}

/// The body of a section whose heading `head` has the words `title`.
pub fn body(node: Node, head: Option<Node>, title: &str, is_appendix: bool) -> Vec<Item> {
    let subject = xml::child(node, "SUBJECT").map(text::line).unwrap_or_default();
    let mut habits = Habits { definitions: announces_terms(title, &subject), dotted: is_appendix };
    // The opening run, and in an appendix one more for each heading.
    let mut runs = vec![(String::new(), vec![Line::Follows(title.into())])];
    let mut notes: Vec<(&str, Vec<Item>)> = Vec::new();
    for child in node.children().filter(|child| head.is_none_or(|head| head.id() != child.id())) {
        let name = xml::name(child);
        // Within a section, an authority citation is a specimen that the text refers to.
        let note = note_name(child).filter(|_| name != "AUTH" || is_appendix);
        // The source note ends the rule, so a heading after it is the editor's.
        let is_closed = || !is_appendix && notes.iter().any(|(name, _)| *name == "source");
        if let Some(note) = note.or((name == "HD" && is_closed()).then_some("notes")) {
            match notes.iter_mut().find(|(name, _)| *name == note) {
                Some((_, items)) => items.extend(text::item(child)),
                None => notes.push((note, Vec::from_iter(text::item(child)))),
            }
            continue;
        }
        if is_appendix && name.starts_with("HD") {
            habits.definitions = announces_terms(&text::line(child), "");
            runs.push((topic(&text::line(child)).into(), Vec::new()));
        }
        if let Some((_, lines)) = runs.last_mut() {
            lines.extend(lines_of(child, habits));
        }
    }
    let mut body = Vec::new();
    for (heading, lines) in runs {
        match heading.is_empty() {
            true => body.extend(nest(lines)),
            false => body.push(Item::unit(Kind::Named, heading, nest(lines))),
        }
    }
    body.extend(notes.into_iter().map(|(name, items)| Item::unit(Kind::Named, name, items)));
    body
}

/// What names a heading in an appendix: its number, such as `2(e)` or `Section 1013.2`, else its words.
fn topic(heading: &str) -> &str {
    static NUMBER: LazyLock<Regex> =
        pattern!(r"^(?:(?:Section|Paragraph) [0-9][0-9.]*(?:\(\w+\))*|[0-9]+(?:\(\w+\))+)");
    NUMBER.find(heading).map_or(heading, |number| number.as_str())
}

fn announces_terms(title: &str, subject: &str) -> bool {
    let title = format!("{title} {subject}").to_lowercase();
    ["defin", "meaning of", "glossary"].iter().any(|word| title.contains(word))
}

fn lines_of(node: Node, habits: Habits) -> Vec<Line> {
    let name = xml::name(node);
    // A table without column headings is running text set in columns, such as a list of fees.
    let is_heading =
        |cell: Node| matches!(xml::name(cell), "CHED" | "TH") && text::item(cell).is_some();
    if matches!(name, "GPOTABLE" | "TABLE" | "DIV" | "TBODY") && !node.descendants().any(is_heading)
    {
        return node.children().flat_map(|child| lines_of(child, habits)).collect();
    }
    let is_flush = name == "FP" && attribute(node, "SOURCE").is_none();
    if matches!(name, "P" | "ROW" | "TR") || name.starts_with("P-") || name.starts_with("FP") {
        let opened = openings(&text::marked(node), habits);
        if !opened.is_empty() {
            return opened.into_iter().map(Line::Opens).collect();
        }
    }
    match text::plain(node) {
        words if words.is_empty() => Vec::new(),
        words if is_flush && words.starts_with(char::is_lowercase) => vec![Line::Resumes(words)],
        words => vec![Line::Follows(words)],
    }
}

fn nest(mut lines: Vec<Line>) -> Vec<Item> {
    let mut omitted = Omitted::Nothing;
    for line in &mut lines {
        omitted = match line {
            Line::Opens(opening) => {
                opening.marker.omitted = omitted;
                if opening.text.ends_with("* * *") { Omitted::Words } else { Omitted::Nothing }
            }
            Line::Follows(words) if words == STARS && omitted == Omitted::Nothing => {
                Omitted::Paragraphs
            }
            _ => omitted,
        };
    }
    let markers = lines.iter().filter_map(|line| match line {
        Line::Opens(opening) => Some(&opening.marker),
        _ => None,
    });
    let mut depths = nesting::depths(&markers.collect::<Vec<_>>()).into_iter().peekable();
    let mut open = Open::default();
    for line in lines {
        match line {
            Line::Opens(opening) => {
                open.close_to(depths.next().unwrap_or_default());
                let kind =
                    if opening.is_term() { Kind::Term } else { Kind::Provision("paragraph") };
                let body = vec![Item::Text(opening.text)];
                open.units.push(Unit::new(kind, opening.label, body));
            }
            Line::Follows(words) => open.innermost().push(Item::Text(words)),
            Line::Resumes(words) => {
                let list = open.units.len().saturating_sub(1);
                if depths.peek().is_none_or(|&next| next < list) {
                    open.close_to(list);
                }
                open.innermost().push(Item::Text(words));
            }
        }
    }
    open.close_to(0);
    open.done
}

/// The paragraphs still taking text, outermost first.
#[derive(Default)]
struct Open {
    done: Vec<Item>,
    units: Vec<Unit>,
}

impl Open {
    fn innermost(&mut self) -> &mut Vec<Item> {
        self.units.last_mut().map_or(&mut self.done, |unit| &mut unit.body)
    }

    fn close_to(&mut self, depth: usize) {
        while self.units.len() > depth
            && let Some(unit) = self.units.pop()
        {
            self.innermost().push(Item::Unit(unit));
        }
    }
}
