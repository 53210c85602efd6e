//! XML that is safe to walk.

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
        assert_eq!(parse(xml).unwrap().root_element().text(), Some("§ 1"));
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
