//! Tables of contents, whose entries must not take the numbers of the sections they list.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use regex::Regex;

use super::{
    number::Number,
    unit::{Form, Unit},
};
use crate::ingest::ids::slug;
use crate::model::pattern;

const TITLES: [&str; 8] = [
    "contents",
    "table-of-contents",
    "table-des-matières",
    "sommaire",
    "inhalt",
    "inhaltsverzeichnis",
    "inhaltsübersicht",
    "índice",
];
const MAX_ENTRY_BYTES: usize = 300;
/// How many entries in a row may match no heading, being wrapped or out of date.
const MAX_STRAYS: usize = 3;

/// A line that might be listed, or be the listing.
struct Line {
    /// Its words without number or page; its number if it has no words.
    title: String,
    /// Its number alone, where a word announces it, since its title may be on the next line.
    label: Option<String>,
    paged: bool,
}

impl Line {
    fn of(unit: &Unit) -> Option<Self> {
        static PAGE: LazyLock<Regex> =
            pattern!(r"(?:(?:\s*[.·_]){2,}|\s*…+|\t|\s\s|\s\|)\s*(?:[0-9]{1,4}|[ivx]{1,5})$");
        if unit.is_boundary() || unit.text.len() > MAX_ENTRY_BYTES {
            return None;
        }
        let text = PAGE.replace(&unit.text, "");
        let number = Number::opening(&text);
        let (label, words) = text.split_at(number.as_ref().map_or(0, |number| number.end));
        Some(Self {
            title: slug(if words.is_empty() { label } else { words }),
            label: number.filter(|number| number.announced).map(|_| slug(label)),
            paged: text.len() < unit.text.len(),
        })
    }

    /// The title, and the title less a page number that only a space sets off.
    fn titles(&self) -> impl Iterator<Item = &str> {
        let unpaged = self.title.trim_end_matches(|ch: char| ch.is_ascii_digit()).strip_suffix('-');
        [Some(self.title.as_str()), unpaged, self.label.as_deref()].into_iter().flatten()
    }
}

/// Leaves out what is evidently a table of contents. A bare list of later headings stays as text.
pub fn remove(units: &mut Vec<Unit>) {
    let lines: Vec<Option<Line>> = units.iter().map(Line::of).collect();
    // Where each title last occurs; a marked heading counts wherever it is.
    let mut targets: HashMap<&str, usize> = HashMap::new();
    for (at, line) in lines.iter().enumerate() {
        if let Some(line) = line.as_ref().filter(|line| !line.paged) {
            let place = if units[at].section { usize::MAX } else { at };
            targets.entry(&line.title).and_modify(|last| *last = place.max(*last)).or_insert(place);
        }
    }
    let mut dropped = vec![false; units.len()];
    let mut at = 0;
    while at < units.len() {
        let titled = lines[at].as_ref().is_some_and(|line| TITLES.contains(&line.title.as_str()));
        let start = at + usize::from(titled);
        let end = listing_end(units, &lines, &targets, start, titled);
        let paged = lines[start..end].iter().flatten().filter(|line| line.paged).count();
        if titled && end - start >= 2 || paged >= 3 {
            dropped[at..end].fill(true);
        } else if end - start >= 3 {
            for unit in &mut units[start..end] {
                (unit.form, unit.number) = (Form::Verbatim, None);
            }
        }
        at = end.max(at + 1);
    }
    let mut dropped = dropped.into_iter();
    units.retain(|_| dropped.next() == Some(false));
}

/// The end of the run of entries that begins at `start`.
fn listing_end(
    units: &[Unit],
    lines: &[Option<Line>],
    targets: &HashMap<&str, usize>,
    start: usize,
    titled: bool,
) -> usize {
    let mut end = start;
    let mut listed = HashSet::new();
    for at in start..units.len() {
        let (unit, Some(line)) = (&units[at], &lines[at]) else { break };
        let label = unit.number.as_ref().map(|number| (&number.kind, &number.value));
        let again = label.is_some_and(|label| !listed.insert((label, &line.title)));
        let names_heading =
            line.titles().any(|title| targets.get(title).is_some_and(|&place| place > at));
        let is_heading = !line.paged && (unit.section || again);
        // Without a title above it, only a list of numbered headings can do harm.
        let harmless =
            !titled && !line.paged && (label.is_none() || unit.text.ends_with(['.', ';']));
        let is_body = !line.paged && !names_heading && unit.text.ends_with('.');
        if is_heading || harmless || is_body || at - end > MAX_STRAYS {
            break;
        }
        if names_heading || titled && line.paged {
            end = at + 1;
        } else if !(titled || line.paged && end > start) {
            break;
        }
    }
    end
}
