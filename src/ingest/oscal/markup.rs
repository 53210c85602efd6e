//! OSCAL's markup as plain text: Markdown in JSON and YAML, and a subset of HTML in XML.
//!
//! A parameter's place is left as `{{ insert: param, ID }}`.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use roxmltree::Node;
use serde::Deserialize;

use crate::ingest::{
    xml::{self},
    xml_text::{self, Lines, Role},
};

/// The plain text of any number of paragraphs, lists and tables.
#[derive(Default, Deserialize)]
#[serde(from = "Option<String>")]
pub struct Prose(pub String);

/// The plain text of a title, label or choice.
#[derive(Default, Deserialize)]
#[serde(from = "Option<String>")]
pub struct Line(pub String);

impl From<Option<String>> for Prose {
    fn from(markdown: Option<String>) -> Self {
        Self(from_markdown(markdown.unwrap_or_default().trim_start()))
    }
}

impl From<Option<String>> for Line {
    fn from(markdown: Option<String>) -> Self {
        // A word in front keeps a title such as `1. Scope` from being read as a list.
        let line = markdown.unwrap_or_default().replace(['\n', '\r'], " ");
        let plain = from_markdown(&format!("x {line}"));
        Self(plain.strip_prefix('x').unwrap_or(&plain).trim_start().into())
    }
}

fn from_markdown(markdown: &str) -> String {
    let mut lines = Lines::default();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            // OSCAL's Markdown has no HTML, so `<name>` is the author's own text.
            Event::Text(words)
            | Event::Code(words)
            | Event::Html(words)
            | Event::InlineHtml(words) => lines.push(&words),
            Event::SoftBreak => lines.push(" "),
            Event::Start(Tag::List(first)) => lines.start_list(first),
            Event::End(TagEnd::List(_)) => lines.end_list(),
            Event::Start(Tag::Item) => lines.start_item(),
            Event::Start(Tag::TableHead | Tag::TableRow) => lines.start_row(),
            Event::Start(Tag::TableCell) => lines.start_cell(),
            Event::End(end @ (TagEnd::TableHead | TagEnd::TableRow)) => {
                lines.end_row(end == TagEnd::TableHead)
            }
            Event::HardBreak
            | Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item)
            | Event::End(TagEnd::CodeBlock | TagEnd::HtmlBlock) => lines.end_line(),
            _ => {}
        }
    }
    lines.finish()
}

/// The plain text within an element, without what the model holds apart.
pub fn from_xml(node: Node) -> String {
    xml_text::text(node, &role)
}

fn role(node: Node) -> Role {
    let attribute = |name| node.attribute(name);
    match xml::name(node) {
        "title" | "prop" | "link" | "part" | "test" | "remarks" => Role::Skip,
        "p" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "pre" | "blockquote" | "br" => Role::Block,
        "ol" => Role::List(Some(attribute("start").and_then(|n| n.parse().ok()).unwrap_or(1))),
        "ul" => Role::List(None),
        "li" => Role::Item,
        "tr" => Role::Row,
        "td" | "th" => Role::Cell,
        "q" => Role::Between("\"", "\""),
        "sub" => Role::Between("~", "~"),
        "sup" => Role::Between("^", "^"),
        "img" => Role::Replace(attribute("alt").unwrap_or_default().into()),
        "insert" => {
            let id = attribute("id-ref").or(attribute("param-id")).unwrap_or_default();
            Role::Replace(format!("{{{{ insert: param, {id} }}}}"))
        }
        _ => Role::Inline,
    }
}
