//! Akoma Ntoso, in any version of its namespace.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;
use roxmltree::{Node, NodeId};

use super::{
    number,
    unit::Kind,
    walk::{self, Dialect, Shape, html_role, opening, parent_name},
};
use crate::{
    ingest::{
        Document,
        ids::slug,
        xml::{self, attribute},
        xml_text::Role,
    },
    model::{Force, Result, pattern},
};

const DIVISIONS: &str = "book tome part subpart title subtitle chapter subchapter division \
                         subdivision";
const PROVISIONS: &str = "article section rule subsection subrule paragraph subparagraph clause \
                          subclause point indent alinea list sublist level proviso transitional \
                          hcontainer item tblock blockContainer blockList";
const BLOCKS: &str = "p block heading subheading crossHeading intro wrapUp wrap content container \
                      listIntroduction listWrapUp listWrap formula citation recital \
                      quotedStructure embeddedStructure eol ol ul foreign";

/// Reads an act, a bill, a portion or a collection.
pub fn read(text: &str) -> Result<Document> {
    let document = xml::parse(text)?;
    let root = document.root_element();
    let dialect = Akn {
        namespace: root.tag_name().namespace(),
        has_articles: has_articles(root),
        main: root.descendants().find(|n| matches!(xml::name(*n), "act" | "bill")).map(|n| n.id()),
        periods: periods(root),
    };
    walk::document(&dialect, root, "akn/2", "Akoma Ntoso")
}

/// The dates of each temporal group, by its id. Of several intervals, that of force counts.
fn periods<'a>(root: Node<'a, '_>) -> HashMap<&'a str, Force> {
    let id = |node: Node<'a, '_>| attribute(node, "eId").or(attribute(node, "id"));
    let named = |tag| root.descendants().filter(move |it| xml::name(*it) == tag);
    let events =
        named("eventRef").filter_map(|it| Some((id(it)?, walk::day(attribute(it, "date"))?)));
    let events = HashMap::<_, _>::from_iter(events);
    let period = |group| {
        let is_force = |it: &Node| {
            attribute(*it, "refersTo").is_some_and(|it| it.to_lowercase().contains("force"))
        };
        let interval = xml::children(group, "timeInterval")
            .find(is_force)
            .or(xml::child(group, "timeInterval"))?;
        let date = |key| events.get(attribute(interval, key)?.trim_start_matches('#')).copied();
        Some((id(group)?, Force::dated(date("start"), date("end"))?))
    };
    let mut periods = HashMap::from_iter(named("temporalGroup").filter_map(period));
    // As in CLML, these date each wording. Only what had ended by the file's own date has ended.
    let is_uk = named("FRBRthis")
        .any(|it| attribute(it, "value").is_some_and(|it| it.contains("legislation.gov.uk")));
    if is_uk {
        let latest = periods.values().filter_map(|it: &Force| it.from).max();
        periods.retain(|_, it| it.to.is_some() && it.to <= latest);
    }
    periods
}

struct Akn<'a> {
    namespace: Option<&'a str>,
    /// Where there are articles, a section is a group of them.
    has_articles: bool,
    /// The law whose provisions are cited by number alone.
    main: Option<NodeId>,
    periods: HashMap<&'a str, Force>,
}

fn has_articles(node: Node) -> bool {
    node.children().any(|child| match xml::name(child) {
        "article" => true,
        "quotedStructure" | "embeddedStructure" | "attachments" | "hcontainer" => false,
        _ => has_articles(child),
    })
}

fn among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

impl Dialect for Akn<'_> {
    fn force(&self, node: Node) -> Option<Force> {
        let status = match attribute(node, "status") {
            Some("prospective" | "pending") => Some(Force::PENDING),
            status => status.filter(|it| ["removed", "repealed", "abrogated"].contains(it)),
        };
        let period =
            || self.periods.get(attribute(node, "period")?.trim_start_matches('#')).cloned();
        // The metadata uses the same attributes, to date amendments.
        let is_text = |_: &Force| !node.ancestors().any(|it| xml::name(it) == "meta");
        status.map(Force::never).or_else(period).filter(is_text)
    }

    fn role(&self, node: Node) -> Role {
        let name = xml::name(node);
        // Publishers put their own metadata beside the text of a provision.
        if node.tag_name().namespace() != self.namespace {
            let is_metadata = among(PROVISIONS, parent_name(node))
                || among(DIVISIONS, parent_name(node))
                || parent_name(node) == "body";
            return html_role(node).unwrap_or(if is_metadata { Role::Skip } else { Role::Inline });
        }
        match name {
            "meta" | "toc" | "noteRef" | "eop" => Role::Skip,
            "authorialNote" if parent_name(node) == "num" => Role::Skip,
            "authorialNote" => self.footnote(node),
            "num" => Role::Number(self.line(node)),
            "li" => Role::Block,
            "img" => Role::Replace(attribute(node, "alt").unwrap_or("[image]").into()),
            "longTitle" => Role::Replace(undated(&self.line(node))),
            _ if [BLOCKS, PROVISIONS, DIVISIONS].iter().any(|all| among(all, name)) => Role::Block,
            _ => html_role(node).unwrap_or(Role::Inline),
        }
    }

    fn shape<'a, 'i>(&self, node: Node<'a, 'i>, earlier: usize) -> Shape<'a, 'i> {
        let name = match xml::name(node) {
            "hcontainer" => attribute(node, "name").unwrap_or("hcontainer"),
            name => name,
        };
        let kind = match name {
            "quotedStructure" | "embeddedStructure" | "quotedText" | "table" | "foreign" => {
                return Shape::Closed;
            }
            "p" => return Shape::Passage,
            "coverPage" => return Shape::named("cover"),
            "preface" | "preamble" | "conclusions" => return Shape::named(name),
            "attachment" | "component" => return self.attachment(node),
            "schedules" => return Shape::Open,
            "li" => return list_item(node, earlier),
            "recital" => Kind::Recital,
            _ if number::schedule(name).is_some() => Kind::Schedule(name.to_lowercase()),
            "section" | "subsection" if self.groups_articles(node) => Kind::Division(name.into()),
            _ if among(DIVISIONS, name) => Kind::Division(name.into()),
            "article" => Kind::Provision("article"),
            "section" => Kind::Provision("section"),
            _ if among(PROVISIONS, xml::name(node)) => Kind::Provision("paragraph"),
            _ => return Shape::Open,
        };
        let label = xml::child(node, "num");
        // Nordic laws cite a section's unnumbered subsections by counting them.
        let is_twin = |it: Option<Node>| {
            it.is_some_and(|it| xml::name(it) == name && xml::child(it, "num").is_none())
        };
        if name == "subsection"
            && label.is_none()
            && parent_name(node) == "section"
            && (is_twin(node.prev_sibling_element()) || is_twin(node.next_sibling_element()))
        {
            return Shape::unlabelled(kind, (earlier + 1).to_string());
        }
        let printed = label.map(|label| self.line(label)).unwrap_or_default();
        Shape::numbered(kind, &printed, label, xml::child(node, "heading").is_some())
    }
}

impl Akn<'_> {
    fn groups_articles(&self, node: Node) -> bool {
        let is_inner = node.ancestors().any(|outer| among("article attachment", xml::name(outer)));
        if is_inner { has_articles(node) } else { self.has_articles }
    }

    /// An attached document is named as a schedule if its heading allows, else by its own name.
    fn attachment<'a, 'i>(&self, node: Node<'a, 'i>) -> Shape<'a, 'i> {
        let inner = node.children().find(|child| opening(*child, "meta").is_some());
        let Some(inner) = inner.filter(|inner| Some(inner.id()) != self.main) else {
            return Shape::Open;
        };
        let title = xml::child(inner, "preface").and_then(|preface| preface.first_element_child());
        let headings = [xml::child(node, "num"), xml::child(node, "heading"), title];
        let headings = headings.map(|heading| heading.map(|heading| self.line(heading)));
        let (word, number) =
            headings.iter().flatten().find_map(|line| number::schedule(line)).unwrap_or_else(
                || {
                    let name = attribute(inner, "name").unwrap_or("attachment");
                    let number = number::plain(headings[0].as_deref().unwrap_or_default(), "");
                    let heading = headings[1].as_deref().filter(|_| number.is_empty());
                    (slug(heading.unwrap_or(name)), number)
                },
            );
        Shape::Unit { kind: Kind::Schedule(word), number, label: xml::child(node, "num") }
    }
}

/// An item of an ordered list has the number that a browser would show.
fn list_item<'a, 'i>(node: Node<'a, 'i>, earlier: usize) -> Shape<'a, 'i> {
    let Some(list) = node.parent().filter(|list| xml::name(*list) == "ol") else {
        return Shape::Passage;
    };
    let number = |node, name| attribute(node, name).and_then(|value| value.parse::<usize>().ok());
    let count = number(node, "value")
        .unwrap_or_else(|| number(list, "start").unwrap_or(1).saturating_add(earlier));
    let style = attribute(list, "type").or(attribute(list, "symbol")).unwrap_or_default();
    let first = style.chars().find(char::is_ascii_alphanumeric).unwrap_or('1');
    Shape::unlabelled(Kind::Provision("paragraph"), number::counted(count, first))
}

/// A title without the date of consolidation that some publishers put before it.
fn undated(title: &str) -> String {
    static STAMP: LazyLock<Regex> = pattern!(r"(?i)^(\w+ )?[ck]onsolid[^:]*\d ?: ");
    STAMP.replace(title, "").into()
}
