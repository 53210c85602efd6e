//! Contents lists, with or without page numbers. Their entries must not take the numbers of the
//! sections that they list.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use regex::Regex;

use super::{
    marks::{Mark, Series},
    unit::{Form, Unit},
};
use crate::{
    ingest::cells,
    model::{
        pattern,
        vocabulary::{List, fold},
    },
};

const MAX_ENTRY_BYTES: usize = 400;
/// Titles are compared by their first letters, since a long one wraps and a run-in one goes on.
const KEY_LETTERS: usize = 24;
/// How many entries in a row may match no heading, being wrapped or out of date.
const MAX_STRAYS: usize = 4;

/// A numbered entry of a contents list.
pub struct Entry {
    pub mark: Mark,
    pub text: String,
}

/// What a unit would be listed by.
#[derive(Default)]
struct Line {
    mark: Option<Mark>,
    /// The first letters of its title, and of the title's first sentence.
    keys: [String; 2],
    is_paged: bool,
    is_short: bool,
}

impl Line {
    fn of(unit: &Unit) -> Self {
        static PAGE: LazyLock<Regex> =
            pattern!(r"(?:(?:\s*[.·_]){2,}|\s*…+|\t|\s\s|\s\|)\s*(?:[0-9]{1,4}|[ivx]{1,5})$");
        let shown = cells::plain(&unit.text[..unit.text.floor_char_boundary(MAX_ENTRY_BYTES)]);
        let is_short = unit.text.len() < MAX_ENTRY_BYTES && !unit.is_boundary() && !unit.is_stated;
        let unpaged = PAGE.replace(&shown, "");
        let text = unpaged.trim_start_matches(['|', ' ']).replace(" | ", " ");
        let mark = Mark::opening(&text);
        let words = &text[mark.as_ref().map_or(0, |mark| mark.end)..];
        let letters = |words: &str| {
            fold(&String::from_iter(
                words.chars().filter(|ch| ch.is_alphabetic()).take(KEY_LETTERS),
            ))
        };
        let keys =
            [letters(words), letters(words.split(['.', ':', '—']).next().unwrap_or_default())];
        Self { mark, keys, is_paged: is_short && unpaged.len() < shown.len(), is_short }
    }

    fn label(&self) -> Option<(Series, &str)> {
        self.mark.as_ref().map(|mark| (mark.series, mark.value.as_str()))
    }
}

/// Leaves out what is evidently a contents list, and returns its numbered entries. A bare list of
/// later headings stays as text.
pub fn remove(units: &mut Vec<Unit>) -> Vec<Entry> {
    let lines = Vec::from_iter(units.iter().map(Line::of));
    let targets = targets(units, &lines);
    let mut is_dropped = vec![false; units.len()];
    let mut entries = Vec::new();
    let mut at = 0;
    while at < units.len() {
        let is_titled =
            lines[at].is_short && List::Contents.has(units[at].text.trim_end_matches([':', '.']));
        let start = at + usize::from(is_titled);
        let end = listing_end(units, &lines, &targets, start, is_titled);
        let paged = lines[start..end].iter().filter(|line| line.is_paged).count();
        // A Part, its first Chapter and its first section are headings in a row too.
        let is_entry = |at: &usize| {
            lines[*at].mark.is_some()
                && targets[*at].is_some()
                && (units[*at].level().is_none() || end - start > 8)
        };
        let numbered = (start..end).filter(is_entry).count();
        let is_dense = targets[start..end].iter().flatten().count() * 10 >= (end - start) * 6;
        // The same list again, as in a form that is repeated, is not spread over the document.
        let found = || targets[start..end].iter().flatten();
        let spread = found().max().zip(found().min()).map_or(0, |(last, first)| last - first);
        if is_titled && end - start >= 2 || paged >= 3 && is_dense {
            is_dropped[at..end].fill(true);
        } else if numbered >= 3 && is_dense && spread >= (end - start) * 3 / 2 {
            units[start..end].iter_mut().for_each(|unit| unit.form = Form::Verbatim);
        } else {
            at = end.max(at + 1);
            continue;
        }
        let listed = lines[start..end].iter().zip(&units[start..end]);
        entries.extend(listed.filter_map(|(line, unit)| {
            Some(Entry { mark: line.mark.clone()?, text: cells::plain(&unit.text) })
        }));
        at = end;
    }
    let mut is_dropped = is_dropped.into_iter();
    units.retain(|_| is_dropped.next() == Some(false));
    entries
}

/// For each unit, the next one that it could be listing: one with the same title, and if both have
/// a number, the same number. A marked heading counts wherever it is.
fn targets(units: &[Unit], lines: &[Line]) -> Vec<Option<usize>> {
    let mut titles: HashMap<(&str, Option<&str>), usize> = HashMap::new();
    let mut labels = HashMap::new();
    fn value(line: &Line) -> Option<&str> {
        line.label().map(|(_, value)| value)
    }
    let mut headings = HashMap::new();
    for (at, line) in lines
        .iter()
        .enumerate()
        .filter(|(at, it)| (units[*at].level().is_some() || it.mark.is_some()) && !it.is_paged)
    {
        headings.insert((line.keys[0].as_str(), value(line)), at);
    }
    let mut targets = vec![None; lines.len()];
    for (at, line) in lines.iter().enumerate().rev() {
        let key = line.keys[0].as_str();
        let by_title = || {
            titles.get(&(key, value(line))).or(titles.get(&(key, None))).filter(|_| !key.is_empty())
        };
        let by_label = || {
            labels.get(&line.label()?).filter(|_| {
                line.mark.as_ref().is_some_and(|it| it.announced)
                    && (key.is_empty() || units[at].level().is_none())
            })
        };
        let by_heading = || {
            headings
                .get(&(key, value(line)))
                .or(headings.get(&(key, None)))
                .filter(|_| line.is_paged && !key.is_empty())
        };
        targets[at] = by_title().or_else(by_label).or_else(by_heading).copied();
        if !line.is_paged {
            titles.extend(line.keys.iter().map(|key| ((key.as_str(), value(line)), at)));
            labels.extend(line.label().map(|label| (label, at)));
        }
    }
    targets
}

/// The end of the run of entries that begins at `start`.
fn listing_end(
    units: &[Unit],
    lines: &[Line],
    targets: &[Option<usize>],
    start: usize,
    is_titled: bool,
) -> usize {
    let mut end = start;
    let mut listed = HashSet::new();
    let mut first_target = usize::MAX;
    for at in start..units.len() {
        let (unit, line) = (&units[at], &lines[at]);
        let is_announced = line.mark.as_ref().is_some_and(|mark| mark.announced);
        // The body has begun where the list's own first entries come again.
        let is_again = at >= first_target && !line.is_paged;
        let is_sentence = !line.is_paged
            && unit.text.ends_with(['.', ';', ':'])
            && (targets[at].is_none()
                || unit.text.len() > 150
                || !is_titled && !is_announced && end == start);
        let is_long = !line.is_short || is_sentence && unit.text.split(' ').count() > 12;
        if is_again || is_long || at - end > MAX_STRAYS * (1 + usize::from(is_titled)) {
            break;
        }
        // Without a title above it, only a list of numbered headings can do harm.
        let could_start = line.is_paged
            || line
                .mark
                .as_ref()
                .is_some_and(|it| it.style().is_none_or(|style| style.suits_sections()));
        if end == start && !is_titled && (!could_start || is_sentence || targets[at].is_none()) {
            break;
        }
        if is_sentence && !is_titled && !is_announced && line.mark.is_none() {
            break;
        }
        if targets[at].is_some() && !is_sentence || line.is_paged && (is_titled || end > start) {
            end = at + 1;
            if listed.len() < 3 && listed.insert(at) {
                first_target =
                    first_target.min(targets[at].filter(|it| *it > at).unwrap_or(usize::MAX));
            }
        }
    }
    end
}
