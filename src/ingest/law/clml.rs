//! The Crown Legislation Markup Language of legislation.gov.uk.

use roxmltree::Node;

use super::{
    clml_marks::{self, is_only_section},
    number,
    unit::{self, Kind},
    walk::{self, Dialect, Shape, html_role, opening, parent_name},
};
use crate::{
    ingest::{
        Document,
        ids::slug,
        xml::{self, attribute},
        xml_text::Role,
    },
    model::{Force, Instant, Result},
};

/// Reads an act, a statutory instrument or retained EU law.
pub fn read(text: &str) -> Result<Document> {
    let source = xml::parse(text)?;
    let root = source.root_element();
    let (dialect, mut warnings) = (Clml::of(root), Vec::from_iter(clml_marks::unapplied(root)));
    let mut document = walk::document(&dialect, root, "clml/2", "CLML")?;
    // Only the provisions that differ have an extent of their own.
    let preamble = document.paragraphs.iter_mut().find(|it| it.id == "preamble");
    if let Some(preamble) = preamble.filter(|_| dialect.extent != WHOLE_UK) {
        preamble.content.data.get_or_insert_default()["extent"] = dialect.extent.into();
    }
    warnings.extend(dialect.superseded.map(|day| {
        let day = day.date();
        format!("the file says that it was amended on {day}; load the version of that day too, or end this one with --valid-to")
    }));
    document.warnings.extend(warnings);
    Ok(document)
}

const WHOLE_UK: &str = "E+W+S+N.I.";

struct Clml<'a> {
    /// That of the whole law.
    extent: &'a str,
    /// When a later version of the file starts.
    superseded: Option<Instant>,
}

impl<'a> Clml<'a> {
    fn of(root: Node<'a, '_>) -> Self {
        Self {
            extent: attribute(root, "RestrictExtent").unwrap_or(WHOLE_UK),
            superseded: walk::day(attribute(root, "RestrictEndDate")),
        }
    }
}

impl Dialect for Clml<'_> {
    fn force(&self, node: Node) -> Option<Force> {
        clml_marks::force(node, self.superseded)
    }

    fn extent(&self, node: Node) -> Option<String> {
        let section = xml::child(node, "P1").filter(|it| is_only_section(*it));
        let stated =
            section.into_iter().chain([node]).find_map(|it| attribute(it, "RestrictExtent"))?;
        Some(if stated == self.extent { String::new() } else { stated.into() })
    }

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
            "Superior" => Role::RAISED,
            "Inferior" => Role::LOWERED,
            "Repeal" | "Addition" | "Substitution" if let Some(scope) = clml_marks::scope(node) => {
                Role::Replace(format!("[{}: {scope}]", self.line(node)))
            }
            "Image" => Role::Replace("[image]".into()),
            "Addition" | "Substitution" | "Repeal" | "Emphasis" | "Strong" | "SmallCaps"
            | "Uppercase" | "Underline" | "Span" | "Term" | "Definition" | "Proviso"
            | "Abbreviation" | "Acronym" | "Citation" | "CitationSubRef" | "CitationList"
            | "InternalLink" | "ExternalLink" | "InlineAmendment" | "InlineExtract"
            | "AppendText" => Role::Inline,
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
