//! Effective-date notes, which say that a text starts, ends or gives way to another on a later day.

use std::sync::LazyLock;

use regex::Regex;
use roxmltree::Node;

use super::{section, text};
use crate::{
    ingest::{
        Document,
        law::unit::{Item, Kind, Unit},
        parse_moment,
        table::brief_list,
        xml,
    },
    model::{Force, Instant, Moment, pattern},
};

/// The name of a note's text that could not be put in its place.
const UNPLACED: &str = "unapplied-amendment";

fn day(pattern: &Regex, note: &str) -> Option<Moment> {
    parse_moment(&pattern.captures_iter(note).last()?[1].replace("Sept.", "Sep."), None).ok()
}

fn narrowed(mut unit: Unit, from: Option<Instant>, to: Option<Instant>) -> Unit {
    unit.narrow(&Force { from, to, status: None });
    unit
}

/// Each text that `item` has over time, by the notes within `node`.
pub fn texts(item: Item, node: Node) -> Vec<Item> {
    let Item::Unit(unit) = item else { return vec![item] };
    let mut texts = vec![unit];
    for note in node.children().filter(|it| text::is_date_note(*it)) {
        let last = texts.pop().into_iter();
        texts.extend(last.flat_map(|unit| apply(unit, note, xml::name(node))));
    }
    texts.into_iter().map(Item::Unit).collect()
}

fn apply(mut unit: Unit, note: Node, holder: &str) -> Vec<Unit> {
    static STARTS: LazyLock<Regex> = pattern!(
        r"(?:effective|delayed until|delayed to)(?: on| as of| from)? (\p{Lu}\w+\.? \d{1,2}, \d{4})"
    );
    static ENDS: LazyLock<Regex> =
        pattern!(r"\d,? (?:through|until) (\p{Lu}\w+\.? \d{1,2}, \d{4})");
    static WHOLE: LazyLock<Regex> = pattern!(
        r"\d{4}, (§|(?i:part|subpart|appendix)) ?([\w.–-]+)(?:,? \(?consisting of [^()]*?[,)]| to part \w+)? (?:was|is) (added|revised|removed|stayed|suspended)\b"
    );
    static PARAGRAPH: LazyLock<Regex> = pattern!(
        r"(?:paragraph ((?:\(\w+\))+) (?:was|is) (added|removed)|amended by (adding|removing) paragraph ((?:\(\w+\))+)), effective"
    );
    let said = text::line(note);
    let starts = day(&STARTS, &said).map(Moment::start).filter(|_| !said.contains("indefinitely"));
    let ends =
        day(&ENDS, &said).map(|it| if said.contains(" through ") { it.end() } else { it.start() });
    let other = Vec::from_iter(note.children().filter(|it| text::is_other_text(*it)));
    let is_superseded =
        said.contains("superseded text") || other.iter().any(|it| xml::name(*it) == "SUPERSED");
    // A note in one section may speak of its whole subpart, and so of that section too.
    let is_own = |it: &regex::Captures| match &it[1] {
        "§" => it[2].replace('–', "-") == unit.number.replace('–', "-"),
        _ => {
            holder == "SECTION"
                || unit.kind != Kind::Container
                || unit.number.ends_with(&format!("-{}", &it[2]))
        }
    };
    let verb = WHOLE.captures(&said).filter(is_own).map(|it| it[3].to_string());
    let added = starts.map_or(Force::never(Force::PENDING), |from| Force {
        from: Some(from),
        to: ends,
        status: None,
    });
    match (verb.as_deref(), starts) {
        (Some("added"), _) => {
            unit.narrow(&added);
            return vec![unit];
        }
        (Some("removed" | "stayed" | "suspended"), _) if let Some(stops) = day(&STARTS, &said) => {
            let resumed = ends.map(|from| narrowed(unit.clone(), Some(from), None));
            return [narrowed(unit, None, Some(stops.start()))]
                .into_iter()
                .chain(resumed)
                .collect();
        }
        _ => {}
    }
    let holder =
        other.iter().flat_map(|it| it.descendants()).find(|it| xml::name(*it) == "SECTION");
    let holder =
        holder.or(other.iter().copied().find(|it| matches!(xml::name(*it), "REVTXT" | "SUPERSED")));
    let set_out = holder.map(|it| section::body(it, xml::child(it, "SECTNO"), "", false));
    let twin = set_out.and_then(|new| match verb.as_deref() {
        Some("revised") if !has_stars(&new) => Some(with_notes(new, &unit.body)),
        _ if said.contains("redesignat") || said.contains("remov") || is_superseded => None,
        _ => amended(unit.body.clone(), new, "", &said),
    });
    match (twin.map(|body| Unit { body, ..unit.clone() }), starts) {
        (Some(old), Some(_)) if is_superseded => {
            vec![narrowed(old, None, starts), narrowed(unit, starts, None)]
        }
        (_, Some(_)) if is_superseded => vec![narrowed(unit, starts, None)],
        (Some(new), Some(_)) => {
            let resumed = ends.map(|from| narrowed(unit.clone(), Some(from), None));
            [narrowed(unit, None, starts), narrowed(new, starts, ends)]
                .into_iter()
                .chain(resumed)
                .collect()
        }
        _ => {
            let named = PARAGRAPH.captures(&said).filter(|_| other.is_empty());
            let named = named.map(|it| (it.get(1).or(it.get(4)), it.get(2).or(it.get(3))));
            if let Some((Some(path), Some(verb))) = named
                && let Some(paragraph) = beneath(&mut unit, path.as_str())
            {
                let removed = Force { to: starts, ..Force::default() };
                paragraph.narrow(if verb.as_str().starts_with("add") { &added } else { &removed });
            } else if !other.is_empty() || starts.is_some() {
                let words = other.into_iter().flat_map(text::item);
                let mut unplaced = Unit::new(
                    Kind::Named,
                    UNPLACED,
                    [Item::Text(said)].into_iter().chain(words).collect(),
                );
                unplaced.narrow(&Force::never("an amendment that could not be applied"));
                unit.body.push(Item::Unit(unplaced));
            }
            vec![unit]
        }
    }
}

/// The paragraph at a path such as `(b)(2)`.
fn beneath<'u>(unit: &'u mut Unit, path: &str) -> Option<&'u mut Unit> {
    path.split(['(', ')']).filter(|it| !it.is_empty()).try_fold(unit, |unit, step| {
        unit.body.iter_mut().find_map(|item| match item {
            Item::Unit(inner) if inner.number == step => Some(inner),
            _ => None,
        })
    })
}

fn is_stars(line: &str) -> bool {
    line.chars().all(|ch| ch == '*' || ch.is_whitespace())
}

fn has_stars(body: &[Item]) -> bool {
    body.iter().any(|item| match item {
        Item::Text(text) => text.contains("* *"),
        Item::Unit(unit) => has_stars(&unit.body),
    })
}

fn with_notes(mut new: Vec<Item>, old: &[Item]) -> Vec<Item> {
    new.extend(
        old.iter().filter(|it| it.as_unit().is_some_and(|it| it.kind == Kind::Named)).cloned(),
    );
    new
}

/// `old` with the paragraphs that `new` sets out between stars. None unless the note names each,
/// and each has its place.
fn amended(mut old: Vec<Item>, new: Vec<Item>, path: &str, said: &str) -> Option<Vec<Item>> {
    let mut changed = false;
    for item in new {
        let Item::Unit(mut unit) = item else { continue };
        let path = format!("{path}({})", unit.number);
        let is_context =
            matches!(unit.body.first(), Some(Item::Text(text)) if text.trim_end().ends_with("* *"));
        unit.body.retain(|it| !matches!(it, Item::Text(text) if is_stars(text)));
        let at = old.iter().position(|it| it.as_unit().is_some_and(|it| it.number == unit.number));
        let is_named =
            said.match_indices(&path).any(|(at, _)| !said[at + path.len()..].starts_with('('));
        match at.map(|at| &mut old[at]) {
            Some(Item::Unit(outer)) if !is_named || is_context => {
                outer.body = amended(std::mem::take(&mut outer.body), unit.body, &path, said)?;
            }
            _ if !is_named || has_stars(&unit.body) || said.contains("introductory") => {
                return None;
            }
            Some(replaced) => *replaced = Item::Unit(unit),
            None => {
                let is_paragraph =
                    |it: &Item| it.as_unit().is_some_and(|it| it.kind != Kind::Named);
                let after = old.iter().rposition(is_paragraph).filter(|_| said.contains("add"))?;
                old.insert(after + 1, Item::Unit(unit));
            }
        }
        changed = true;
    }
    changed.then_some(old)
}

pub fn warning(document: &Document) -> Option<String> {
    let ids = document.paragraphs.iter().filter_map(|it| it.id.strip_suffix(UNPLACED));
    let ids = brief_list(ids.map(|id| id.trim_end_matches('-')));
    (!ids.is_empty()).then(|| {
        format!("effective-date notes amend these in ways that were not applied, so load a later edition from that date: {ids}")
    })
}
