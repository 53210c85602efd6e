//! The Crown Legislation Markup Language of legislation.gov.uk.

use roxmltree::Node;

use super::{
    number,
    unit::{self, Kind},
    walk::{self, Dialect, Shape, html_role, opening, parent_name},
};
use crate::{
    ingest::{
        Document,
        ids::slug,
        xml::{self, Role, attribute},
    },
    model::Result,
};

/// Reads an act, a statutory instrument or retained EU law.
pub fn read(text: &str) -> Result<Document> {
    let source = xml::parse(text)?;
    let root = source.root_element();
    let mut document = unit::document(&walk::body(&Clml, root, None), "clml/1", "CLML")?;
    let prospective = root.descendants().filter(|n| attribute(*n, "Status") == Some("Prospective"));
    if let count @ 1.. = prospective.count() {
        document.warnings.push(format!("loaded provisions marked as not yet in force: {count}"));
    }
    Ok(document)
}

struct Clml;

impl Dialect for Clml {
    fn role(&self, node: Node) -> Role {
        match xml::name(node) {
            // Commentaries record amendments, whose effect is already in the text.
            "Metadata" | "Contents" | "Commentaries" | "CommentaryRef" | "FootnoteRef"
            | "MarginNoteRef" | "Resources" => Role::Skip,
            "Number" if parent_name(node) == "Footnote" => Role::Skip,
            "Pnumber" if parent_name(node) == "P1" => Role::Number(self.line(node)),
            "Pnumber" => Role::Number(format!("({})", self.line(node))),
            "ListItem" => match attribute(node, "NumberOverride") {
                Some(number) => Role::Numbered(format!("({})", number::plain(number, ""))),
                None => Role::Block,
            },
            "Character" => Role::Replace(character(node).into()),
            "Superior" => walk::raised(node),
            "Image" => Role::Replace("[image]".into()),
            "Addition" | "Substitution" | "Repeal" | "Emphasis" | "Strong" | "SmallCaps"
            | "Uppercase" | "Underline" | "Inferior" | "Span" | "Term" | "Definition"
            | "Proviso" | "Abbreviation" | "Acronym" | "Citation" | "CitationSubRef"
            | "CitationList" | "InternalLink" | "ExternalLink" | "InlineAmendment"
            | "InlineExtract" | "AppendText" => Role::Inline,
            _ => html_role(node).unwrap_or(Role::Block),
        }
    }

    fn shape<'a, 'i>(&self, node: Node<'a, 'i>, earlier: usize) -> Shape<'a, 'i> {
        let provision = Kind::Provision("paragraph");
        let (kind, label) = match xml::name(node) {
            "BlockAmendment" | "BlockExtract" | "Tabular" | "table" | "Form" | "Figure"
            | "Footnote" | "MarginNote" | "Comment" => return Shape::Closed,
            "PrimaryPrelims" | "SecondaryPrelims" | "EUPrelims" => return Shape::named("preamble"),
            "SignedSection" => return Shape::named("signatures"),
            "ExplanatoryNotes" => return Shape::named("explanatory-note"),
            "EarlierOrders" => return Shape::named("earlier-orders"),
            "Footnotes" => return Shape::named("footnotes"),
            "MarginNotes" => return Shape::named("margin-notes"),
            // Wording that differs in one part of the United Kingdom.
            "Version" => {
                let extent = attribute(node, "Description").map(slug).unwrap_or_default();
                let number = node.descendants().find(|inner| xml::name(*inner) == "Pnumber");
                let number = number.map(|label| self.line(label)).unwrap_or_default();
                let name = unit::joined(&[&extent, &number]);
                return Shape::unlabelled(Kind::Schedule("version".into()), name);
            }
            "Text" => return Shape::Passage,
            "ListItem" => return list_item(node, earlier),
            // The group holds the heading of its one section, so the two are one unit.
            "P1" if is_only_section(node) => return Shape::Open,
            "P1group" => (
                provision,
                xml::child(node, "P1")
                    .filter(|one| is_only_section(*one))
                    .and_then(|one| opening(one, "Pnumber")),
            ),
            "P1" | "P2" | "P3" | "P4" | "P5" | "P6" | "P7" => (provision, opening(node, "Pnumber")),
            "Schedules" | "Pblock" | "PsubBlock" | "P2group" | "P3group" => (Kind::Heading, None),
            "Division" if node.ancestors().any(|outer| xml::name(outer) == "EUPreamble") => {
                (Kind::Recital, opening(node, "Number"))
            }
            "Division" => (provision, opening(node, "Number")),
            name @ ("Group" | "Part" | "Chapter" | "EUPart" | "EUTitle" | "EUChapter"
            | "EUSection" | "EUSubsection") => {
                let word = name.trim_start_matches("EU").to_lowercase();
                (Kind::Division(word), opening(node, "Number"))
            }
            name @ ("Schedule" | "Appendix" | "Attachment") => {
                let label = opening(node, "Number");
                let printed = label.and_then(|label| number::schedule(&self.line(label)));
                (Kind::Schedule(printed.map_or(name.to_lowercase(), |(word, _)| word)), label)
            }
            _ => return Shape::Open,
        };
        let printed = label.map(|label| self.line(label)).unwrap_or_default();
        Shape::numbered(kind, &printed, label, opening(node, "Title").is_some())
    }
}

fn is_only_section(node: Node) -> bool {
    let mut others = node.prev_siblings().skip(1).chain(node.next_siblings().skip(1));
    parent_name(node) == "P1group" && others.all(|other| xml::name(other) != "P1")
}

fn list_item<'a, 'i>(node: Node<'a, 'i>, earlier: usize) -> Shape<'a, 'i> {
    let Some(list) = node.parent().filter(|list| xml::name(*list) == "OrderedList") else {
        return Shape::Passage;
    };
    let first = match attribute(list, "Type") {
        Some("alpha") => 'a',
        Some("alphaUpper" | "alphaupper") => 'A',
        Some("roman") => 'i',
        Some("romanUpper" | "romanupper") => 'I',
        _ => '1',
    };
    let counted = number::counted(earlier + 1, first);
    let printed = attribute(node, "NumberOverride").unwrap_or(&counted);
    Shape::numbered(Kind::Provision("paragraph"), printed, None, false)
}

fn character(node: Node) -> &'static str {
    match attribute(node, "Name") {
        Some("Minus") => "−",
        Some("DotPadding") => " ... ",
        _ => " ",
    }
}
