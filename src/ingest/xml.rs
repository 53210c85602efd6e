//! XML that is safe to walk, and its words as plain text.

use roxmltree::{Document, Node, ParsingOptions};

use crate::model::{Error, Result};

/// Readers recurse over elements, so this bounds their stack.
const MAX_DEPTH: usize = 200;
const MAX_ENTITIES: usize = 1000;
const MAX_EXPANSION_BYTES: usize = 16 << 20;
/// How many references the parser follows from within one entity.
const NESTED_REFERENCES: usize = 256;

/// Parses `text`. A DOCTYPE is allowed, but nothing that it points to is ever opened.
pub fn parse(text: &str) -> Result<Document<'_>> {
    let body = text.trim_start_matches(|ch: char| ch.is_whitespace() || ch == '\u{feff}');
    let skipped = text[..text.len() - body.len()].matches('\n').count();
    let line = |row: u32| format!("line {}", row as usize + skipped);
    check_entities(body)?;
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(body, options).map_err(|error| {
        use roxmltree::Error::{UnclosedRootNode, UnexpectedEndOfStream, UnknownEntityReference};
        let cause = error.to_string().replace(&format!(" at {}", error.pos()), "");
        let refusal = Error::input(format!("the XML is not well formed: {cause}"));
        match error {
            UnclosedRootNode | UnexpectedEndOfStream => refusal
                .at(format!("line {}", text.lines().count()))
                .with_hint("the file may have been cut short"),
            UnknownEntityReference(_, at) => refusal
                .at(line(at.row))
                .with_hint("external entities are never read: write the text itself instead"),
            _ => refusal.at(line(error.pos().row)),
        }
    })?;
    let mut open = Vec::new();
    for node in document.descendants().filter(Node::is_element) {
        while open.last().is_some_and(|last| Some(*last) != node.parent()) {
            open.pop();
        }
        open.push(node);
        if open.len() > MAX_DEPTH {
            return Err(Error::input(format!("elements are nested more than {MAX_DEPTH} deep"))
                .at(line(document.text_pos_at(node.range().start).row)));
        }
    }
    Ok(document)
}

/// Refuses entities that could expand too far, judging by the worst case.
fn check_entities(text: &str) -> Result<()> {
    let (mut longest, mut fan_out) = (0, 1);
    for (count, (at, _)) in text.match_indices("<!ENTITY").enumerate() {
        if count == MAX_ENTITIES {
            return Err(Error::input(format!("the XML declares over {MAX_ENTITIES} entities")));
        }
        let Some(quote) = text[at..].find(['"', '\'']).map(|offset| at + offset) else { break };
        let value = text[quote + 1..].split(&text[quote..=quote]).next().unwrap_or_default();
        longest = longest.max(value.len());
        if references(value) > 0 {
            fan_out = NESTED_REFERENCES;
        }
    }
    if longest > 0
        && longest.saturating_mul(fan_out).saturating_mul(references(text)) > MAX_EXPANSION_BYTES
    {
        let limit = MAX_EXPANSION_BYTES >> 20;
        return Err(Error::input(format!("the XML's entities could expand beyond {limit} MiB")));
    }
    Ok(())
}

fn references(text: &str) -> usize {
    let built_in = ["#", "amp;", "lt;", "gt;", "quot;", "apos;"];
    text.split('&').skip(1).filter(|rest| !built_in.iter().any(|n| rest.starts_with(n))).count()
}

/// An element's name without its namespace; empty for any other node.
pub fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

/// The first child element called `wanted`, in any namespace.
pub fn child<'a, 'i>(node: Node<'a, 'i>, wanted: &str) -> Option<Node<'a, 'i>> {
    children(node, wanted).next()
}

/// What an element contributes to plain text.
pub enum Role {
    Inline,
    /// Lines of its own.
    Block,
    /// Nothing.
    Skip,
    /// One line, whose cells are set apart by bars.
    Row,
    Cell,
    /// A list, with its first number if it is numbered.
    List(Option<u64>),
    Item,
    /// Its words on a line that opens with this number.
    Numbered(String),
    /// This number instead of its own words, on one line with the words that follow it.
    Number(String),
    /// Its words between these two.
    Between(&'static str, &'static str),
    /// These words instead of its own.
    Replace(String),
}

/// Plain text in the making: single spaces within lines, and no empty line.
#[derive(Default)]
pub struct Lines {
    text: String,
    gap: Option<char>,
    /// True from an item's marker to its first word, which stay on one line.
    after_marker: bool,
    /// The cells so far in each open row.
    rows: Vec<usize>,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
}

impl Lines {
    pub fn push(&mut self, words: &str) {
        for ch in words.chars() {
            if ch.is_whitespace() {
                self.gap.get_or_insert(' ');
                continue;
            }
            if let Some(gap) = self.gap.take().filter(|_| !self.text.is_empty()) {
                self.text.push(gap);
            }
            self.after_marker = false;
            self.text.push(ch);
        }
    }

    pub fn end_line(&mut self) {
        if self.rows.is_empty() && !self.after_marker {
            self.gap = Some('\n');
        } else {
            self.push(" ");
        }
    }

    pub fn start_list(&mut self, first: Option<u64>) {
        self.lists.push(first);
    }

    pub fn end_list(&mut self) {
        self.lists.pop();
    }

    pub fn start_item(&mut self) {
        let marker = match self.lists.last_mut() {
            Some(Some(next)) => format!("{}.", std::mem::replace(next, next.saturating_add(1))),
            _ => "-".into(),
        };
        self.start_with(&marker);
    }

    fn start_with(&mut self, marker: &str) {
        self.end_line();
        self.push(marker);
        self.push(" ");
        self.after_marker = true;
    }

    pub fn start_row(&mut self) {
        self.end_line();
        self.rows.push(0);
    }

    pub fn start_cell(&mut self) {
        let earlier = self.rows.last_mut().map(|cells| std::mem::replace(cells, *cells + 1));
        self.push(if earlier.is_some_and(|cells| cells > 0) { " | " } else { " " });
    }

    pub fn end_row(&mut self) {
        self.rows.pop();
        self.end_line();
    }

    /// Adds `node` and all within it.
    pub fn add(&mut self, node: Node, role: &dyn Fn(Node) -> Role) {
        if !node.is_element() {
            return self.push(node.text().filter(|_| node.is_text()).unwrap_or_default());
        }
        let own = role(node);
        match &own {
            Role::Skip => return,
            Role::Replace(words) => return self.push(words),
            Role::Number(number) => return self.start_with(number),
            Role::Numbered(number) => self.start_with(number),
            Role::Inline => {}
            Role::Block => self.end_line(),
            Role::Row => self.start_row(),
            Role::Cell => self.start_cell(),
            Role::List(first) => self.start_list(*first),
            Role::Item => self.start_item(),
            Role::Between(open, _) => self.push(open),
        }
        node.children().for_each(|child| self.add(child, role));
        match own {
            Role::Block | Role::Item | Role::Numbered(_) => self.end_line(),
            Role::List(_) => self.end_list(),
            Role::Row => self.end_row(),
            Role::Between(_, close) => self.push(close),
            _ => {}
        }
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// The words within `node`, with each element beneath it treated as `role` says.
pub fn text(node: Node, role: &dyn Fn(Node) -> Role) -> String {
    let mut lines = Lines::default();
    node.children().for_each(|child| lines.add(child, role));
    lines.finish()
}

pub fn children<'a, 'x>(node: Node<'a, 'x>, tag: &str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| name(*child) == tag)
}

/// The attribute called `key`, in any namespace.
pub fn attribute<'a>(node: Node<'a, '_>, key: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == key).map(|attribute| attribute.value())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(xml: &str) -> String {
        parse(xml).unwrap_err().to_string()
    }

    #[test]
    fn a_doctype_and_small_entities_are_read() {
        let xml = "\u{feff}\n<?xml version='1.0'?><!DOCTYPE a SYSTEM 'a.dtd' [<!ENTITY s '§'>]>\
                   <a>&s; 1<!-- no --><?page 2?></a>";
        assert_eq!(text(parse(xml).unwrap().root_element(), &|_| Role::Inline), "§ 1");
    }

    #[test]
    fn external_entities_are_not_read() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("outside.txt");
        std::fs::write(&file, "outside").unwrap();
        let xml = format!("<!DOCTYPE a [<!ENTITY x SYSTEM '{}'>]>\n<a>&x;</a>", file.display());
        let refusal = refusal(&xml);
        assert!(refusal.starts_with("line 2:") && refusal.contains("entity"), "{refusal}");
    }

    #[test]
    fn expansion_and_nesting_are_bounded() {
        let (value, uses) = ("x".repeat(10_000), "&x;".repeat(10_000));
        let wide = format!("<!DOCTYPE a [<!ENTITY x '{value}'>]><a>{uses}</a>");
        assert!(refusal(&wide).contains("16 MiB"));
        assert!(refusal("<!DOCTYPE a [<!ENTITY x '&x;'>]><a>&x;</a>").contains("loop"));
        let nested = |depth| "<a>".repeat(depth) + &"</a>".repeat(depth);
        assert!(parse(&nested(MAX_DEPTH)).is_ok());
        assert!(refusal(&nested(100_000)).contains("200 deep"));
    }

    #[test]
    fn faults_name_their_line() {
        assert!(refusal("\n<a>\n<b></a>").starts_with("line 3:"));
        assert!(refusal("<a>\n<b>\ncut").starts_with("line 3:"));
    }
}
