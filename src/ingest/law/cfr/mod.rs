//! The Code of Federal Regulations, as eCFR XML or as the XML of the annual edition.

mod effective;
mod markers;
mod nesting;
pub mod register;
mod section;
mod text;

use std::sync::LazyLock;

use regex::Regex;
use roxmltree::Node;

use super::{
    number,
    unit::{self, Item, Kind, Unit, joined},
};
use crate::{
    ingest::{
        Document,
        ids::slug,
        xml::{self, attribute},
    },
    model::{Result, citation::bare_number, pattern},
};

/// Reads a title, a volume or any part of one.
pub fn read(source: &str) -> Result<Document> {
    let document = xml::parse(source)?;
    let mut body = Vec::new();
    add(document.root_element(), "", &mut body);
    let mut read = unit::document(&body, "cfr/2", "CFR XML")?;
    read.warnings.extend(effective::warning(&read));
    read.warnings.extend(crate::ingest::xml_text::struck_warning(document.root(), &|_| false));
    Ok(read)
}

/// Adds what `node` holds to `body`. `outer` is the id of the container around it.
fn add(node: Node, outer: &str, body: &mut Vec<Item>) {
    if !node.is_element() || text::is_furniture(node) {
        return body.extend(text::item(node));
    }
    let name = xml::name(node);
    let level = if name.starts_with("DIV") { attribute(node, "TYPE") } else { None };
    match level.unwrap_or(name) {
        "SECTION" => {
            body.extend(section(node).into_iter().flat_map(|it| effective::texts(it, node)))
        }
        "APPENDIX" => body.extend(effective::texts(appendix(node, outer), node)),
        "SUBCHAP" => container(node, "subchapter", outer, body),
        level @ ("TITLE" | "SUBTITLE" | "CHAPTER" | "PART" | "SUBPART" | "SUBJGRP") => {
            container(node, &level.to_lowercase(), outer, body);
        }
        _ if level.is_some()
            || matches!(name, "ECFR" | "DLPSTEXTCLASS" | "TEXT" | "BODY" | "ECFRBRWS")
            || matches!(name, "CFRDOC" | "CFRGRANULE") =>
        {
            node.children().for_each(|child| add(child, outer, body));
        }
        _ => match section::note_name(node) {
            Some(name) => {
                push(body, Item::unit(Kind::Named, name, Vec::from_iter(text::item(node))))
            }
            None => body.extend(text::item(node)),
        },
    }
}

fn heading<'a, 'i>(node: Node<'a, 'i>) -> Option<Node<'a, 'i>> {
    node.children().find(|child| matches!(xml::name(*child), "HEAD" | "HD" | "RESERVED"))
}

fn container(node: Node, word: &str, outer: &str, body: &mut Vec<Item>) {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"[0-9A-Za-z.]{1,20}(?:[-–](?:[0-9][0-9A-Za-z.]{0,20}|[A-Z]{1,5}\b)){0,3}";
        let word = "(?i:(?:sub)?(?:title|chapter|part)s?)";
        Regex::new(&format!(r"^{word} ({number})[ —–-]*(.*?)(?:--Volume \d+)?$"))
            .expect("a valid regex")
    });
    let head = heading(node);
    // A volume of the annual edition prints these headings above its tables of contents.
    let listed = || {
        let holder = xml::child(node, "TOC").or(xml::child(node, "CFRTITLE"))?;
        heading(holder.children().find(|child| xml::name(*child).ends_with("HD"))?)
    };
    let line = head.or_else(listed).map(text::line).unwrap_or_default();
    let found = HEADING.captures(&line).filter(|_| word != "subjgrp");
    let (kind, id, title) = match found.as_ref().map(|found| found.extract().1) {
        Some([number, title]) => {
            let stands_alone = matches!(word, "title" | "subtitle" | "chapter" | "part");
            let number = number::plain(number, "");
            let id = joined(&[if stands_alone { "" } else { outer }, word, &number]);
            (Kind::Container, id, title)
        }
        None => (Kind::Heading, outer.to_string(), &*line),
    };
    let mut within = Vec::from_iter((!title.is_empty()).then(|| Item::Text(title.into())));
    node.children().filter(|child| Some(*child) != head).for_each(|c| add(c, &id, &mut within));
    if line.is_empty() {
        body.append(&mut within)
    } else {
        effective::texts(Item::unit(kind, id, within), node)
            .into_iter()
            .for_each(|it| push(body, it))
    }
}

/// Adds `item`, or continues the last unit with it: each volume opens its title and chapter again.
fn push(body: &mut Vec<Item>, item: Item) {
    match (body.last_mut(), item) {
        (
            Some(Item::Unit(last)),
            Item::Unit(Unit { kind, number, body: more, force: None, .. }),
        ) if matches!(kind, Kind::Container | Kind::Named)
            && (&last.kind, &last.number) == (&kind, &number) =>
        {
            let repeats_title = kind == Kind::Container && matches!(more[..], [Item::Text(_), ..]);
            more.into_iter().skip(repeats_title.into()).for_each(|item| push(&mut last.body, item));
        }
        (_, item) => body.push(item),
    }
}

fn section(node: Node) -> Option<Item> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"\S*\d\S*(?: ?(?:[-–]|,|through|to|and) ?(?:§ ?)?\d+\.\S*)*";
        Regex::new(&format!(r"^(?:§+|Sec\.|Section)? ?({number}) ?(.*)$")).expect("a valid regex")
    });
    let head = xml::child(node, "HEAD").or(xml::child(node, "SECTNO"));
    let line = head.map(text::line).unwrap_or_default();
    let [printed, title] = HEADING.captures(&line).map_or(["", &line], |found| found.extract().1);
    let printed = if printed.is_empty() { attribute(node, "N").unwrap_or(title) } else { printed };
    let number = bare_number(printed).replace(['§', ','], "").replace(" -", "-").replace("- ", "-");
    let body = section::body(node, head, title, false);
    if !number.is_empty() {
        return Some(Item::unit(Kind::Provision("section"), number, body));
    }
    // Typesetting leaves the odd section with no number, and mostly with nothing else.
    text::item(node).map(|_| Item::unit(Kind::Named, text::line(node), body))
}

fn appendix(node: Node, outer: &str) -> Item {
    static OWNER: LazyLock<Regex> =
        pattern!(r"(?i) (?:to|of) (?:subpart (\S+) (?:of|to) )?part (\S+)");
    let head = heading(node);
    let line = head.map_or_else(|| attribute(node, "N").unwrap_or_default().into(), text::line);
    let (label, title) = match line.split_once('—').or(line.split_once("--")) {
        Some(halves) => halves,
        None => line.split_at(line.find(" [").unwrap_or(line.len())),
    };
    let owner = OWNER.captures(label).map(|found| {
        let subpart = found.get(1).map(|letter| format!("subpart-{}", letter.as_str()));
        joined(&["part", &found[2], &subpart.unwrap_or_default()])
    });
    let name = label.split(" to ").next().unwrap_or(label);
    let (name, title) = match name.split(' ').collect::<Vec<_>>()[..] {
        [word, number] if number::is_number(number) => (joined(&[&slug(word), number]), title),
        [word] => (slug(word), title),
        _ => (slug(name), &*line),
    };
    let id = joined(&[owner.as_deref().unwrap_or(outer), &name]);
    Item::unit(Kind::Provision("section"), id, section::body(node, head, title.trim(), true))
}
