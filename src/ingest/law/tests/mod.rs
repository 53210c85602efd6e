//! What the tests of all the readers share.

mod acts;
mod cfr;

use roxmltree::Node;

use super::recognise;
use crate::{
    ingest::{
        Document,
        tree::inspect::{assert_sound, corpus, own},
        xml,
    },
    model::Result,
};

fn try_read(source: &str) -> Result<Document> {
    let document = xml::parse(source)?;
    let root = document.root_element().tag_name();
    recognise(root.name(), root.namespace()).unwrap()(source).inspect(assert_sound)
}

fn read(source: &str) -> Document {
    try_read(source).unwrap()
}

/// Reads a real file and checks that it loses no word outside the elements in `left_out`.
fn real(path: &str, left_out: &str) -> Option<Document> {
    let source = corpus(path)?;
    let document = read(&source);
    assert!(document.warnings.iter().all(|warning| !warning.contains("again")), "{path}");
    let text = document.paragraphs.iter().map(own).collect::<Vec<_>>().join("\n");
    let mut rest = text.as_str();
    let left_out: Vec<&str> = left_out.split_whitespace().collect();
    let parsed = xml::parse(&source).unwrap();
    let mut pending = vec![parsed.root_element()];
    while let Some(node) = pending.pop() {
        if !left_out.contains(&xml::name(node)) && !is_mark(node) {
            pending.extend(node.children().rev());
        }
        let words = node.text().filter(|_| node.is_text()).unwrap_or_default();
        // Shorter words may be the numbers of paragraphs.
        for word in words.split(|ch: char| !ch.is_alphabetic()).filter(|word| word.len() > 5) {
            let at =
                rest.find(word).unwrap_or_else(|| panic!("{path} loses {word:?} of {words:?}"));
            rest = &rest[at + word.len()..];
        }
    }
    Some(document)
}

/// Text that dates a file, or a heading that opens with its unit's word and number.
fn is_mark(node: Node) -> bool {
    let first = node.text().unwrap_or_default().split_whitespace().next().unwrap_or_default();
    match xml::name(node) {
        "p" => matches!(first, "Current" | "Version"),
        "HD" | "HEAD" | "RESERVED" => {
            ["title", "subpart", "appendix", "supplement", "chapter", "subchapter"]
                .contains(&&*first.to_lowercase())
        }
        _ => false,
    }
}

fn ids(document: &Document) -> Vec<&str> {
    document.paragraphs.iter().map(|paragraph| &*paragraph.id).collect()
}

/// The sections or articles that `ids` lie in, each once.
fn sections(ids: &[&str]) -> Vec<String> {
    let section = regex::Regex::new(r"^\d+(\.\d+(-\d+\.\d+)?|[A-Z]+|er)?").unwrap();
    let mut sections = Vec::new();
    for found in ids.iter().filter_map(|id| section.find(id)) {
        if !sections.iter().any(|seen| seen == found.as_str()) {
            sections.push(found.as_str().to_string());
        }
    }
    sections
}

#[test]
fn other_xml_is_not_legislation() {
    assert!(recognise("catalog", None).is_none());
    assert!(recognise("bill", Some("urn:invoices")).is_none());
    assert!(recognise("bill", Some("http://schemas.gpo.gov/xml/uslm")).is_some());
}

#[test]
fn a_file_without_provisions_is_refused() {
    for root in ["akomaNtoso", "uscDoc", "Legislation", "ECFR", "ACT"] {
        let refusal = try_read(&format!("<{root}>words</{root}>")).unwrap_err();
        assert!(refusal.to_string().contains("no provisions"), "{root}");
    }
}

#[test]
fn the_deepest_xml_allowed_is_read() {
    for (root, open, close) in [
        ("akomaNtoso", "<point><num>1</num>", "</point>"),
        ("uscDoc", "<level><num>1</num>", "</level>"),
        ("ECFR", "<DIV5 TYPE='PART'><HEAD>PART 1</HEAD>", "</DIV5>"),
    ] {
        let source = format!("<{root}>{}{}</{root}>", open.repeat(198), close.repeat(198));
        assert_eq!(read(&source).paragraphs.len(), 198);
    }
}
