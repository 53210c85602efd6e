//! Parses a page, within limits.

use std::{borrow::Cow, sync::LazyLock};

use html5ever::{driver, tendril::TendrilSink};
use regex::Regex;
use scraper::{Html, HtmlTreeSink};

use crate::model::{Error, Result, pattern};

/// Browsers stop at the same depth.
pub const MAX_DEPTH: usize = 512;
const MAX_ATTRIBUTES: usize = 10_000;
/// A page may have a node for each of its bytes, and this many more.
const SPARE_NODES: usize = 100_000;
/// How much is parsed between two looks at the tree.
const PIECE_BYTES: usize = 1024;

/// Elements that have no content, or whose end tag may be left out.
const UNCLOSED: [&str; 25] = [
    "area", "base", "br", "col", "colgroup", "dd", "dt", "embed", "hr", "img", "input", "li",
    "link", "meta", "option", "p", "param", "source", "tbody", "td", "th", "thead", "tr", "track",
    "wbr",
];

pub fn too_deep() -> Error {
    Error::input(format!("elements are nested more than {MAX_DEPTH} deep"))
        .with_hint("look for tags that are opened and never closed")
}

/// The page's tree. The parser mends misplaced tags by nesting and copying elements, so the source
/// does not tell how large the tree will be, and it is watched as it grows.
pub fn parse(html: &str) -> Result<Html> {
    check_tags(html)?;
    let sink = HtmlTreeSink::new(Html::new_document());
    let (mut parser, mut done) = (driver::parse_document(sink, Default::default()), 0);
    while done < html.len() {
        let end = (done + PIECE_BYTES..html.len()).find(|at| html.as_bytes()[*at] == b'<');
        let end = end.unwrap_or(html.len());
        parser.process(html[done..end].into());
        done = end;
        let page = parser.tokenizer.sink.sink.0.borrow();
        let mut nodes = page.tree.nodes();
        if nodes.len() > done + SPARE_NODES {
            return Err(Error::input("unclosed elements are repeated too often")
                .with_hint("look for tags such as <b> and <font> that are never closed"));
        }
        if nodes.next_back().is_some_and(|last| last.ancestors().count() > MAX_DEPTH * 4) {
            return Err(too_deep());
        }
    }
    Ok(parser.finish())
}

/// How many gaps stand outside quotes in the rest of a tag.
fn attributes(rest: &str) -> usize {
    let (mut count, mut quote, mut in_gap) = (0, None, false);
    for byte in rest.bytes().take_while(|byte| !matches!(byte, b'<' | b'>')) {
        match quote {
            None if matches!(byte, b'"' | b'\'') => quote = Some(byte),
            None => count += usize::from(byte.is_ascii_whitespace() && !in_gap),
            Some(open) => quote = (byte != open).then_some(open),
        }
        in_gap = byte.is_ascii_whitespace();
    }
    count
}

/// The parser's time grows with the square of the depth, and of an element's attributes.
fn check_tags(html: &str) -> Result<()> {
    static TAG: LazyLock<Regex> =
        pattern!(r"(?is)<!--.*?(?:-->|\z)|<script\b.*?(?:</script|\z)|<(/?)([a-z][a-z0-9:-]*)");
    let mut open: Vec<String> = Vec::new();
    for tag in TAG.captures_iter(html) {
        let Some(name) = tag.get(2).map(|name| name.as_str().to_ascii_lowercase()) else {
            continue;
        };
        if !tag[1].is_empty() {
            open.truncate(open.iter().rposition(|outer| *outer == name).unwrap_or(open.len()));
        } else if !UNCLOSED.contains(&name.as_str()) && (name != "a" || open.last() != Some(&name))
        {
            open.push(name);
        }
        let span = tag.get_match().range();
        let line = || format!("line {}", html[..span.start].matches('\n').count() + 1);
        // Parsers close some elements unasked, so the exact limit is applied to the tree.
        if open.len() > MAX_DEPTH * 4 {
            return Err(too_deep().at(line()));
        }
        if attributes(&html[span.end..]) > MAX_ATTRIBUTES {
            let cause = format!("an element has more than {MAX_ATTRIBUTES} attributes");
            return Err(Error::input(cause).at(line()));
        }
    }
    Ok(())
}

/// XHTML writes an empty element as `<title/>`, which to an HTML parser never ends.
pub fn with_end_tags(html: &str) -> Cow<'_, str> {
    static EMPTY: LazyLock<Regex> = pattern!(r#"<([a-zA-Z][a-zA-Z0-9]*)((?:\s[^<>]*["'])?)\s*/>"#);
    EMPTY.replace_all(html, |tag: &regex::Captures| match &tag[1] {
        // Of the end tags of empty elements, only this one is not ignored.
        name if name.eq_ignore_ascii_case("br") => "<br>".to_string(),
        name => format!("<{name}{}></{name}>", &tag[2]),
    })
}
