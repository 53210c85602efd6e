//! What must be done to a page before it is parsed.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

use crate::{
    ingest::outline::pattern,
    model::{Error, Result},
};

/// Browsers stop at the same depth.
pub const MAX_DEPTH: usize = 512;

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

/// Refuses deep nesting before the parser, whose time grows with its square.
pub fn check_depth(html: &str) -> Result<()> {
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
        // Parsers close some elements unasked, so the exact limit is applied to the tree.
        if open.len() > MAX_DEPTH * 4 {
            let line = html[..tag.get_match().start()].matches('\n').count() + 1;
            return Err(too_deep().at(format!("line {line}")));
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
