//! United States Legislative Markup: the US Code, public laws, bills and statute compilations.

use roxmltree::Node;

use super::{
    unit::Kind,
    walk::{self, Dialect, Shape, html_role, parent_name},
};
use crate::{
    ingest::{
        Document,
        ids::slug,
        xml::{self, attribute},
        xml_text::Role,
    },
    model::{Force, Moment, Result},
};

/// Reads a USLM document of version 1 or 2.
pub fn read(text: &str) -> Result<Document> {
    let document = xml::parse(text)?;
    walk::document(&Uslm, document.root_element(), "uslm/2", "USLM")
}

struct Uslm;

fn kind(node: Node) -> Option<Kind> {
    Some(match xml::name(node) {
        name @ ("title" | "subtitle" | "chapter" | "subchapter" | "part" | "subpart"
        | "division" | "subdivision" | "article" | "subarticle" | "preliminary") => {
            Kind::Division(name.into())
        }
        name @ ("appendix" | "schedule") => Kind::Schedule(name.into()),
        "compiledAct" | "courtRules" | "reorganizationPlan" => Kind::Heading,
        "section" => Kind::Provision("section"),
        "courtRule" => Kind::Provision("rule"),
        "subsection" | "paragraph" | "subparagraph" | "clause" | "subclause" | "item"
        | "subitem" | "subsubitem" | "level" | "listItem" => Kind::Provision("paragraph"),
        _ => return None,
    })
}

impl Dialect for Uslm {
    fn force(&self, node: Node) -> Option<Force> {
        match attribute(node, "status").unwrap_or_default() {
            "proposed" | "pending" => Some(Force::never(Force::PENDING)),
            "hadItsEffect" => Some(Force::never("spent")),
            "notAdopted" => Some(Force::never("not adopted")),
            status @ ("withdrawn" | "cancelled" | "suspended" | "renumbered" | "repealed"
            | "expired" | "terminated" | "omitted" | "transferred" | "redesignated") => {
                Some(Force::never(status))
            }
            _ => {
                let day = |key| walk::day(attribute(node, key));
                Force::dated(
                    day("startPeriod"),
                    day("endPeriod").map(|last| Moment::Day(last).end()),
                )
            }
        }
    }

    fn role(&self, node: Node) -> Role {
        let is = |key, value| attribute(node, key).is_some_and(|given| given.contains(value));
        match xml::name(node) {
            "meta" | "toc" | "page" | "editionNote" | "centerRunningHead" | "leftRunningHead"
            | "rightRunningHead" | "ear" | "endMarker" => Role::Skip,
            "ref" if is("class", "footnoteRef") => Role::Skip,
            "note" if is("type", "footnote") => self.footnote(node),
            "footnote" | "sidenote" => self.footnote(node),
            "note" if is_currency_note(node) => Role::Skip,
            "num" | "sup" if is_footnote_number(node) => Role::Skip,
            "num" => Role::Number(self.line(node)),
            "img" => Role::Replace(attribute(node, "alt").unwrap_or("[image]").into()),
            "row" | "header" => Role::Row,
            "column" => Role::Cell,
            "p" | "heading" | "subheading" | "crossHeading" | "content" | "chapeau" | "text"
            | "continuation" | "note" | "notes" | "sourceCredit" | "elided" | "block"
            | "longTitle" | "docTitle" | "officialTitle" | "enactingFormula" | "recital"
            | "resolvingClause" | "signature" | "name" | "role" | "action" | "layout" => {
                Role::Block
            }
            _ if kind(node).is_some() || parent_name(node) == "preface" => Role::Block,
            name if name.ends_with("Note") => Role::Block,
            _ => html_role(node).unwrap_or(Role::Inline),
        }
    }

    fn shape<'a, 'i>(&self, node: Node<'a, 'i>, earlier: usize) -> Shape<'a, 'i> {
        let kind = match (xml::name(node), kind(node)) {
            (_, Some(kind)) => kind,
            (name @ ("preface" | "preamble" | "notes" | "signatures"), _) => {
                return Shape::named(name);
            }
            ("longTitle", _) => return Shape::named("long-title"),
            ("enactingFormula", _) => return Shape::named("enacting-formula"),
            ("sourceCredit", _) => return Shape::named("source"),
            ("quotedContent" | "quotedText" | "table" | "layout" | "note", _) => {
                return Shape::Closed;
            }
            (name, _) if name.ends_with("Note") => return Shape::Closed,
            ("p", _) => return Shape::Passage,
            _ => return Shape::Open,
        };
        let label = xml::child(node, "num");
        let mut printed = label.map(|label| self.number(label)).unwrap_or_default();
        if kind == Kind::Heading {
            // Acts and rules gathered in an appendix each number their provisions afresh.
            let heading = xml::child(node, "heading").map(|heading| self.line(heading));
            let name = slug(&heading.unwrap_or(printed));
            return Shape::unlabelled(Kind::Schedule(name), "");
        }
        if printed.is_empty() && earlier == 0 && self.precedes_section_two(node) {
            // Older acts print no number on their first section.
            printed = "1".into();
        }
        Shape::numbered(kind, &printed, label, xml::child(node, "heading").is_some())
    }
}

impl Uslm {
    fn number(&self, label: Node) -> String {
        let value = attribute(label, "value").filter(|value| !value.trim().is_empty());
        value.map_or_else(|| self.line(label), Into::into)
    }

    fn precedes_section_two(&self, node: Node) -> bool {
        let mut sections = node.next_siblings().filter(|next| xml::name(*next) == "section");
        xml::name(node) == "section"
            && sections.nth(1).is_none_or(|next| {
                xml::child(next, "num").is_some_and(|label| self.number(label) == "2")
            })
    }
}

/// `Current through 118-158` dates the file, not the law.
fn is_currency_note(node: Node) -> bool {
    let texts = node.descendants().filter(Node::is_text).filter_map(|text| text.text());
    let opening = texts.flat_map(str::split_whitespace).take(2);
    parent_name(node) != "notes" && opening.eq(["Current", "through"])
}

fn is_footnote_number(node: Node) -> bool {
    let is_footnote =
        |note: Node| xml::name(note) == "footnote" || attribute(note, "type") == Some("footnote");
    let is_first = node.prev_sibling().is_none_or(|before| {
        before.is_text() && before.text().is_some_and(|text| text.trim().is_empty())
    });
    is_first && node.ancestors().skip(1).take(2).any(is_footnote)
}
