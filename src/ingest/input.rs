//! Which format a file is in. Content decides; the name only settles what content cannot.

use std::sync::LazyLock;

use regex::Regex;

use super::{Document, decode::decode, format::Format, law, table};
use crate::model::{Error, Result, pattern};

/// A file with its format known: `bytes` for a binary format, else `text`.
pub struct Input {
    pub format: Format,
    pub bytes: Vec<u8>,
    pub text: String,
}

impl Input {
    pub fn new(mut bytes: Vec<u8>, extension: &str, format: Option<Format>) -> Result<Self> {
        let format = match format {
            None => binary(&bytes, Format::named(extension))?,
            stated => stated,
        };
        if let Some(format @ (Format::Docx | Format::Pdf | Format::Xlsx)) = format {
            return Ok(Self { format, bytes, text: String::new() });
        }
        // A browser passes over a stray NUL. Many are a sign of another encoding.
        let is_page = format.or(Format::named(extension)) == Some(Format::Html);
        if is_page && bytes.iter().filter(|byte| **byte == 0).count() * 20 < bytes.len() {
            bytes.retain(|byte| *byte != 0);
        }
        let text = decode(bytes)?;
        let format = format.unwrap_or_else(|| textual(text.trim_start(), Format::named(extension)));
        Ok(Self { format, bytes: Vec::new(), text })
    }
}

fn binary(bytes: &[u8], named: Option<Format>) -> Result<Option<Format>> {
    // A zip lists its entries at the end, so the last name found is never an embedded file's.
    let last = |name: &[u8]| bytes.windows(name.len()).rposition(|window| window == name);
    // PDF readers allow some junk before the header.
    let slack = if named == Some(Format::Pdf) { 1024 } else { 1 };
    let kind = if bytes.trim_ascii_start().windows(5).take(slack).any(|start| start == b"%PDF-") {
        return Ok(Some(Format::Pdf));
    } else if bytes.starts_with(b"PK\x03\x04") {
        match (last(b"word/document"), last(b"xl/workbook.xml")) {
            (None, None) if matches!(named, Some(Format::Docx | Format::Xlsx)) => return Ok(named),
            (None, None) => "a zip archive that is neither DOCX nor xlsx",
            (word, excel) => {
                return Ok(Some(if word > excel { Format::Docx } else { Format::Xlsx }));
            }
        }
    } else if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        "an encrypted Office file, or an old one (.doc or .xls)"
    } else if bytes.starts_with(b"{\\rtf") {
        "RTF"
    } else {
        return Ok(None);
    };
    Err(Error::input(format!("this is {kind}, which cannot be read"))
        .with_hint("unpack it, or save it as .docx or .xlsx with no password"))
}

fn textual(text: &str, named: Option<Format>) -> Format {
    static JSON: LazyLock<Regex> = pattern!(r#"^(\[\s*)?\{\s*["}]|^\[\s*\]\s*$"#);
    static OSCAL: LazyLock<Regex> = LazyLock::new(|| {
        let models = "catalog|profile|component-definition|system-security-plan";
        Regex::new(&format!(
            r#"^\{{\s*("\$schema"\s*:\s*"[^"]*"\s*,\s*)?"({models})"\s*:|(?m)^"?({models})"?:\s*$"#
        ))
        .expect("a valid pattern")
    });
    static HEADING: LazyLock<Regex> = pattern!(r"(?m)^#{1,6} +\S");
    if text.starts_with('<')
        && let Some(format) = markup(text, named)
    {
        return format;
    }
    let is_json = JSON.is_match(text) || named == Some(Format::Json);
    if (is_json || named.is_none()) && text.contains("oscal-version") && OSCAL.is_match(text) {
        return Format::Oscal;
    }
    match named {
        _ if is_json => Format::Json,
        Some(format @ (Format::Markdown | Format::Html | Format::Asciidoc | Format::Rst)) => format,
        Some(Format::Csv | Format::Tsv) => Format::Csv,
        _ if table::is_delimited(text) => Format::Csv,
        // In a `.txt`, a `#` far down is more likely a comment in some code than a heading.
        Some(Format::Text) if !text.starts_with('#') => Format::Text,
        _ if text.starts_with("= ") => Format::Asciidoc,
        _ if HEADING.is_match(text) => Format::Markdown,
        _ => Format::Text,
    }
}

fn markup(text: &str, named: Option<Format>) -> Option<Format> {
    const HTML: &str =
        "head body meta title link style div p h1 h2 h3 section article main table a";
    let (name, namespace) = root_element(text)?;
    let lower = name.to_lowercase();
    let doctype = text.get(..14).is_some_and(|start| start.eq_ignore_ascii_case("<!doctype html"));
    let declared = text.starts_with("<?xml");
    Some(match named {
        _ if lower == "html" || doctype => Format::Html,
        Some(Format::Markdown | Format::Text) if !declared => return None,
        _ if namespace.contains("/ns/oscal") => Format::Oscal,
        _ if legislation(text).is_some() => Format::Xml,
        Some(Format::Html) => Format::Html,
        _ if declared || named == Some(Format::Xml) => Format::Xml,
        _ if HTML.split(' ').any(|tag| tag == lower) => Format::Html,
        _ => Format::Xml,
    })
}

/// The reader for this XML, if its root is that of legislation.
pub fn legislation(text: &str) -> Option<fn(&str) -> Result<Document>> {
    let (name, namespace) = root_element(text)?;
    law::recognise(name, Some(namespace).filter(|namespace| !namespace.is_empty()))
}

/// The first element's local name and namespace, found without parsing what may not be XML.
fn root_element(text: &str) -> Option<(&str, &str)> {
    static TAG: LazyLock<Regex> =
        pattern!(r"(?s)<!--.*?-->|<\?.*?\?>|<(?:([\w.-]+):)?([\w.-]+)(\s[^>]*)?/?>");
    static XMLNS: LazyLock<Regex> = pattern!(r#"xmlns(?::([\w.-]+))?\s*=\s*["']([^"']*)"#);
    fn group<'a>(found: &regex::Captures<'a>, index: usize) -> &'a str {
        found.get(index).map_or("", |part| part.as_str())
    }
    let tag = TAG.captures_iter(text).find(|found| found.get(2).is_some())?;
    let bound = XMLNS.captures_iter(group(&tag, 3)).find(|it| group(it, 1) == group(&tag, 1));
    Some((group(&tag, 2), bound.map_or("", |found| group(&found, 2))))
}
