//! How the CFR numbers paragraphs, and the entries of a commentary.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{pattern, roman::from_roman};

#[derive(Clone, Copy, PartialEq)]
pub enum Series {
    Letter,
    Digit,
    Roman,
    Capital,
}

use Series::*;

/// `(a)(1)(i)(A)(1)(i)`. A comment's `1.i.A` starts at the second.
pub const LEVELS: [Series; 6] = [Letter, Digit, Roman, Capital, Digit, Roman];

impl Series {
    /// The place of `label` in this series, from 1.
    pub fn value(self, label: &str) -> Option<u32> {
        let first = label.chars().next()?;
        // `(aa)` follows `(z)`.
        let lettered = |start: char| {
            let place = (first as u32).checked_sub(start as u32).filter(|it| *it < 26)?;
            (label.len() < 4 && label.chars().all(|it| it == first))
                .then(|| place + 1 + 26 * (label.len() as u32 - 1))
        };
        match self {
            Digit => label.parse().ok().filter(|it| *it < 10_000),
            Roman => from_roman(label).filter(|it| *it < 50 && first.is_lowercase()),
            Letter => lettered('a'),
            Capital => lettered('A'),
        }
    }

    pub fn label(self, value: u32) -> String {
        let place = value.saturating_sub(1) as usize;
        let lettered =
            |start: u8| char::from(start + (place % 26) as u8).to_string().repeat(place / 26 + 1);
        let units = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
        let tens = if value >= 40 { "xl".into() } else { "x".repeat(value as usize / 10) };
        match self {
            Digit => value.to_string(),
            Roman => tens + units[value as usize % 10],
            Letter => lettered(b'a'),
            Capital => lettered(b'A'),
        }
    }
}

/// The labels in `(b)(1)` or `2.ii`.
pub fn labels(text: &str) -> Vec<String> {
    text.split(['(', ')', '.', ' ']).filter(|it| !it.is_empty()).map(String::from).collect()
}

pub fn bracketed(labels: &[String]) -> String {
    labels.iter().map(|it| format!("({it})")).collect()
}

/// The whole designation of `(3)` in `(b)(1) and (3)`.
pub fn continued(before: &[String], own: &[String]) -> Option<Vec<String>> {
    let fits = |level: &usize| {
        own.len() + level <= LEVELS.len()
            && own.iter().zip(&LEVELS[*level..]).all(|(label, it)| it.value(label).is_some())
    };
    let goes_on = |level: &usize| {
        let value = |label: &String| LEVELS[*level].value(label);
        *level == 0 || before.get(*level).and_then(value) < own.first().and_then(value)
    };
    let levels = (0..before.len().clamp(1, LEVELS.len())).rev();
    let level = levels.filter(fits).find(goes_on);
    let level = level.or(Some(before.len()).filter(fits));
    match level {
        Some(level) => Some([&before[..level], own].concat()),
        // Older parts have levels of their own, such as `(a)(1)(i)(a)` and `(b-1)`.
        None => (before.is_empty()
            || own.first()?.starts_with(char::is_lowercase) && own.len() > 1)
            .then(|| own.to_vec()),
    }
}

/// Each designation after `first`, up to `last`. `start` is the level of their first label.
pub fn range(first: &[String], last: &[String], start: usize) -> Option<Vec<Vec<String>>> {
    let (end, outer) = last.split_last()?;
    let series = LEVELS.get(start + outer.len())?;
    let from = series.value(first.strip_prefix(outer).filter(|it| it.len() == 1)?.first()?)?;
    let to = series.value(end).filter(|it| *it > from)?;
    Some((from + 1..=to).map(|it| [outer, &[series.label(it)]].concat()).collect())
}

/// What a commentary's heading is about: `35(b)` for `Paragraph 35(b)` and `1026.35(b) Escrows`,
/// `35` for `Section 1026.35—Loans`, and `Appendix A`.
pub fn entry_key(heading: &str) -> Option<String> {
    static KEY: LazyLock<Regex> = pattern!(
        r"^(?:(?i:paragraph|section) |§ ?)?(?:[0-9]+\.([0-9]+[a-z]?(?: ?\(\w+\))*)|([0-9]+[a-z]?(?:\(\w+\))+))|^(Appendix [A-Z]+(?:-?[0-9]+)?\b|Introduction$)"
    );
    let found = KEY.captures(heading.lines().next()?)?;
    Some(found.iter().skip(1).flatten().next()?.as_str().replace(" (", "("))
}

/// Orders the entries of a commentary. Those on appendices come last.
pub fn entry_order(key: &str) -> Vec<u32> {
    if let Some(letters) = key.strip_prefix("Appendix ") {
        return [u32::MAX].into_iter().chain(letters.chars().map(u32::from)).collect();
    }
    let series = [Digit].into_iter().chain(LEVELS);
    labels(key).iter().zip(series).map(|(label, it)| it.value(label).unwrap_or(0)).collect()
}
