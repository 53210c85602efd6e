//! The words of CFR elements.

use roxmltree::Node;

use crate::ingest::{
    law::{unit::Item, walk::parent_name},
    xml::{self, attribute},
    xml_text::{Lines, Role},
};

/// Marks around italics, which tell `(1)` at the second level from `(1)` at the fifth.
/// XML cannot hold these characters, so no text is mistaken for them.
pub const ITALIC: &str = "\u{1}";
pub const UPRIGHT: &str = "\u{2}";

/// Stands on a line of its own for whole paragraphs that are kept.
pub const STARS: &str = "* * * * *";

/// True for metadata, tables of contents, running heads, page marks and links to amendments.
pub fn is_furniture(node: Node) -> bool {
    let name = xml::name(node);
    matches!(name, "HEADER" | "FDSYS" | "AMDDATE" | "VOLUME" | "FMTR" | "BMTR" | "CFRTITLE")
        || matches!(name, "CFRTOC" | "TOC" | "CONTENTS" | "EAR" | "LRH" | "RRH" | "PRTPAGE")
        || matches!(name, "FTREF" | "XREF")
}

pub fn is_date_note(node: Node) -> bool {
    matches!(xml::name(node), "EFFDNOT" | "EFFDNOTP")
}

/// True for what an effective-date note sets out of a future or a superseded text.
pub fn is_other_text(node: Node) -> bool {
    let leads_in = |it: Node| {
        it.descendants()
            .any(|it| it.is_text() && it.text().is_some_and(|it| it.contains("follows")))
    };
    node.parent().is_some_and(|note| {
        let opening = note.children().filter(Node::is_element).take(4);
        is_date_note(note)
            && (matches!(xml::name(node), "REVTXT" | "SUPERSED")
                || opening.take_while(|it| *it != node).any(leads_in))
    })
}

fn role(node: Node) -> Role {
    match xml::name(node) {
        _ if is_furniture(node) || is_other_text(node) => Role::Skip,
        "SU" if is_footnote_number(node) => Role::Skip,
        "SU" | "sup" => Role::Between("^", ""),
        "E" if attribute(node, "T") == Some("51") => Role::Between("^", ""),
        "FR" => Role::Between(" ", ""),
        "E" | "I" | "B" | "AC" | "sub" | "em" | "strong" | "span" | "a" | "A" => Role::Inline,
        "GID" => Role::Between("[Graphic ", "]"),
        "img" => Role::Replace("[Graphic]".into()),
        "BOXHD" if node.children().all(|cell| !cell.has_children()) => Role::Skip,
        "ROW" | "BOXHD" | "TR" => Role::Row,
        "ENT" | "CHED" | "TD" | "TH" => Role::Cell,
        "STARS" => Role::Replace(" * * * ".into()),
        _ => Role::Block,
    }
}

/// A raised number is a footnote's if it opens one, or if the mark of a reference follows it.
fn is_footnote_number(node: Node) -> bool {
    let opens_footnote = node.parent().is_some_and(|line| parent_name(line) == "FTNT")
        && node.prev_sibling_element().is_none();
    let is_set_apart = node.prev_sibling().and_then(|before| before.text()).is_some_and(|before| {
        before.ends_with(|ch: char| ch.is_whitespace() || ".,;:”".contains(ch))
    });
    let next = node.next_sibling_element().map(xml::name);
    let in_text = parent_name(node) == "P";
    opens_footnote || next == Some("FTREF") || is_set_apart && in_text && is_digits(node)
}

fn is_digits(node: Node) -> bool {
    // An isotope's mass number is raised too, but stands directly before its element.
    let after = node.next_sibling().and_then(|next| next.text()).unwrap_or_default();
    node.text().is_some_and(|text| text.trim().parse::<u16>().is_ok())
        && !after.starts_with(char::is_alphabetic)
}

/// All the words of `node`, if it has any.
pub fn item(node: Node) -> Option<Item> {
    Some(plain(node)).filter(|text| !text.is_empty()).map(Item::Text)
}

pub fn plain(node: Node) -> String {
    let mut lines = Lines::default();
    lines.add(node, &role);
    lines.finish()
}

pub fn line(node: Node) -> String {
    plain(node).replace('\n', " ")
}

/// The words of a paragraph with its italics marked.
pub fn marked(node: Node) -> String {
    let mut lines = Lines::default();
    lines.add(node, &|inner| match (xml::name(inner), attribute(inner, "T")) {
        ("I" | "em", _) | ("E", Some("03")) => Role::Between(ITALIC, UPRIGHT),
        _ => role(inner),
    });
    // A page mark may split one run of italics in two.
    lines.finish().replace("\u{2}\u{1}", "").replace('\n', " ")
}

pub fn unmarked(marked: &str) -> String {
    let mut lines = Lines::default();
    lines.push(&marked.replace(ITALIC, "").replace(UPRIGHT, ""));
    lines.finish()
}
