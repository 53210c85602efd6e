//! Every mark that the document might mean, and how much each looks like one when taken alone.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;

use super::{
    marks::{Counter, Mark, Punctuation, Series},
    terms,
    unit::{Form, Unit, is_title, leads_on},
};
use crate::model::{
    pattern,
    vocabulary::{self, Level},
};

/// `§ 7 (1)(a)(i)` opens four levels.
const MAX_STACKED: usize = 5;
/// Evidence that no misfit outweighs.
pub const CERTAIN: f32 = 100.0;

/// Where in its unit a mark stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// At the start.
    Line,
    /// Straight after another, as the `(1)` of `2.—(1)`.
    Stacked,
    /// After some words, as the `(a)` of `Sec. 2. Policy. (a) It is…`.
    RunIn,
    /// After a title that was printed in the margin, as in `Short title 1. This Act…`.
    AfterTitle,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub unit: usize,
    /// The byte of its unit's text at which it starts. The mark's `end` counts from here.
    pub start: usize,
    pub position: Position,
    pub mark: Mark,
    /// Above zero if it is more likely a number than not, before its neighbours are looked at.
    pub evidence: f32,
    /// Whether the words after it are a title.
    pub is_titled: bool,
    /// Whether another mark follows at once.
    pub is_hollow: bool,
}

impl Candidate {
    /// The byte of its unit's text at which its words start.
    pub fn end(&self) -> usize {
        self.start + self.mark.end
    }
}

/// In document order. Those at one place are rivals.
pub fn propose(units: &[Unit]) -> Vec<Candidate> {
    let mut all = Vec::new();
    let headings = Headings::of(units);
    for (at, unit) in units.iter().enumerate().filter(|(_, unit)| unit.may_be_numbered()) {
        let first = all.len();
        let before = units[..at].iter().rev().take(8).find(|it| it.form != Form::Verbatim);
        let mut starts = vec![(0, Position::Line)];
        starts.extend(run_in_starts(&unit.text).map(|start| (start, Position::RunIn)));
        starts.extend(after_side_note(&unit.text).map(|start| (start, Position::AfterTitle)));
        starts.sort_by_key(|(start, _)| *start);
        let mut covered = 0;
        for (start, position) in starts {
            if start < covered {
                continue;
            }
            let mut next = Some((start, position));
            for _ in 0..MAX_STACKED {
                let Some((start, position)) = next.take() else { break };
                for mark in Mark::readings(&unit.text[start..]) {
                    let words = &unit.text[start + mark.end..];
                    let evidence = match position {
                        Position::Line => Some(headings.weigh(
                            unit,
                            &mark,
                            at_line_start(unit, before, &mark, words),
                        )),
                        Position::Stacked => stacked(&mark, words),
                        Position::AfterTitle => Some(-1.0),
                        Position::RunIn => run_in(&unit.text[..start], &mark, words),
                    };
                    let Some(evidence) = evidence else { continue };
                    let is_hollow = Mark::opening(words)
                        .is_some_and(|it| stacked(&it, &words[it.end..]).is_some());
                    if is_hollow {
                        next.get_or_insert((start + mark.end, Position::Stacked));
                    }
                    covered = covered.max(start + mark.end + 1);
                    let is_titled = !words.is_empty() && !is_hollow && is_title(words);
                    all.push(Candidate {
                        unit: at,
                        start,
                        position,
                        mark,
                        evidence,
                        is_titled,
                        is_hollow,
                    });
                }
            }
        }
        all[first..].sort_by_key(|it| it.start);
    }
    all
}

/// What the marked headings say of the document's habits.
#[derive(Default)]
struct Headings {
    /// For each level, the series that all its headings open with, if there is one.
    uniform: HashMap<u8, Option<Series>>,
    /// How many have each number.
    numbers: HashMap<(Series, String), usize>,
}

impl Headings {
    fn of(units: &[Unit]) -> Self {
        let mut headings = Self::default();
        for unit in units {
            let Some(level) = unit.level() else { continue };
            let mark = Mark::opening(&unit.text);
            let series = mark.as_ref().map(|mark| mark.series);
            headings.uniform.entry(level).or_insert(series).take_if(|known| Some(*known) != series);
            if let Some(mark) = mark.filter(|it| it.style().is_none()) {
                *headings.numbers.entry((mark.series, mark.value)).or_default() += 1;
            }
        }
        headings
    }

    fn weigh(&self, unit: &Unit, mark: &Mark, evidence: f32) -> f32 {
        let is_mention = || {
            is_title(&unit.text[mark.end..])
                && self.numbers.get(&(mark.series, mark.value.clone())) == Some(&1)
        };
        match unit.level() {
            Some(level) if self.uniform[&level] == Some(mark.series) && mark.place[0] < 1000 => {
                evidence.max(7.0)
            }
            // A line that has a heading's number most likely lists that heading.
            None if !unit.is_counted() && !unit.is_forced && is_mention() => {
                evidence - if unit.depth().is_some() { 5.0 } else { 2.0 }
            }
            _ => evidence,
        }
    }
}

fn run_in_starts(text: &str) -> impl Iterator<Item = usize> {
    static BREAK: LazyLock<Regex> =
        pattern!(r#"\n|[.:;]["”’]?\s+(?:(?:and|or)\s+)?|[—–―]\s*|[.:]-+\s*|[。：；）]\s*"#);
    let could_open = |rest: &str| {
        let mut first = rest.split_whitespace();
        let word = first.next().unwrap_or_default();
        let has_figure = |word: &str| word.chars().take(12).any(char::is_numeric);
        word.starts_with(['(', '（', '§', '第'])
            || word.len() < 7 && word.ends_with([')', '.', '°'])
            || has_figure(word)
            || first.next().is_some_and(has_figure)
    };
    let ends = BREAK.find_iter(text).map(|found| found.end());
    ends.filter(move |end| could_open(&text[*end..text.floor_char_boundary(end + 40)]))
}

fn after_side_note(text: &str) -> Option<usize> {
    static SECTION: LazyLock<Regex> =
        pattern!(r"^\p{Lu}[\p{L} ,'’-]{3,120}\.? ([0-9]{1,3}[A-Z]?\.(?:[-—–] ?\(1\)| ?\p{Lu}))");
    let start = SECTION.captures(text)?.get(1)?.start();
    let last = text[..start].trim_end_matches([' ', '.']).rsplit(' ').next()?;
    (vocabulary::word(last).is_none() && is_title(&text[..start - 1])).then_some(start)
}

fn at_line_start(unit: &Unit, before: Option<&Unit>, mark: &Mark, words: &str) -> f32 {
    // The longest reading of a number is the one that the format gives.
    let length = 0.01 * mark.end as f32;
    if unit.is_stated || unit.is_forced {
        return CERTAIN + 50.0 * length;
    }
    let is_lower = words.starts_with(char::is_lowercase);
    let is_titled = is_title(words);
    let is_worded = words.contains(char::is_alphabetic);
    let led_into = before.is_some_and(|it| leads_on(&it.text));
    let own =
        match mark.series {
            _ if mark.announced => match () {
                // `Article 5(1) applies` and `Article 2 shall apply` only cite.
                _ if !mark.set_off
                    && words.starts_with('(')
                    && !unit.text[..mark.end].ends_with(' ') =>
                {
                    -1.5
                }
                _ if is_lower && !mark.set_off => -4.0,
                // A style sheet may show `part i` in capitals.
                _ if unit.text.starts_with(char::is_lowercase) => {
                    if words.is_empty() && !mark.set_off { 1.5 } else { -1.0 }
                }
                _ if mark.is_annex() && !is_titled => -1.0,
                _ if is_titled => 4.0,
                _ if mark.set_off || words.starts_with('(') => 3.5,
                _ => 0.5,
            },
            Series::Decimal if !is_worded && !words.is_empty() => -3.0,
            Series::Decimal if is_lower && !led_into && mark.place.len() < 3 => -2.0,
            Series::Decimal => 1.5,
            Series::Code if is_lower => -4.0,
            Series::Code => f32::from(mark.set_off) - 1.5,
            Series::Marker(style) => match (style.punctuation, style.counter) {
                _ if mark.place[0] == 0 && unit.level().is_none() => -4.0,
                _ if mark.value.starts_with('0') => -1.5,
                // Japanese sets a number off with a wide space, and gives a first paragraph none.
                (Punctuation::Bare, _) if unit.text[..mark.end].ends_with('\u{3000}') => 5.0,
                (Punctuation::Bare, _) if mark.set_off => -0.5,
                (Punctuation::Bare, _) if is_lower || !is_worded => -5.0,
                (Punctuation::Bare, _) => -1.0,
                (Punctuation::Raised, _) => 1.0,
                // More often a note or an entry of a bibliography.
                (Punctuation::Square, _) => -2.9,
                (Punctuation::Stop, Counter::Digits) => 1.5,
                // `A. Smith` and `p. 12`.
                (Punctuation::Stop, _) if style.upper || !is_worded => -0.5,
                (Punctuation::Stop, _) => 1.0,
                _ => 2.0,
            },
            Series::Worded(..) => 0.0,
        };
    let marked = match unit.form {
        _ if unit.is_counted() => 9.0,
        // `10 Tips`, `J. Smith` and `SHA-256` are numbers only beside `9`, `I.` and `SHA-255`.
        Form::Heading(_) if mark.series == Series::Code => 2.5,
        Form::Heading(_) if own < 0.0 && !mark.announced => 3.0,
        Form::Heading(_) => 6.0,
        Form::Item { .. } if mark.announced && !mark.set_off => -7.5,
        Form::Item { .. } if mark.style().is_none() => -1.5,
        _ if mark.style().is_none() && before.is_some_and(is_unfinished) => -2.0,
        _ => 0.0,
    };
    own + marked + length
}

/// Whether it stops in the middle of a sentence, so that the next line only goes on with it.
fn is_unfinished(unit: &Unit) -> bool {
    let last = unit.text.rsplit(' ').next().unwrap_or_default();
    unit.form == Form::Text
        && last.chars().all(char::is_lowercase)
        && !leads_on(&unit.text)
        && !is_title(&unit.text)
        && terms::defined(&unit.text, false).is_none()
}

fn stacked(mark: &Mark, words: &str) -> Option<f32> {
    match mark.series {
        Series::Marker(style) => match style.punctuation {
            Punctuation::Brackets | Punctuation::Bracket => Some(2.0),
            _ if !mark.set_off || words.is_empty() => None,
            _ => Some(0.2),
        },
        Series::Worded("§", _) | Series::Worded(_, Level::Paragraph) => {
            (mark.set_off || words.starts_with(char::is_uppercase)).then_some(1.0)
        }
        _ => None,
    }
}

/// A list within a sentence stays in it, unless the lines that follow go on with the list.
fn run_in(before: &str, mark: &Mark, words: &str) -> Option<f32> {
    let is_bare = mark.style().is_some_and(|it| it.punctuation == Punctuation::Bare);
    if is_bare || mark.series == Series::Code || words.is_empty() {
        return None;
    }
    if before.ends_with('\n') {
        return Some(1.0);
    }
    let ended = before.trim_end().trim_end_matches(['"', '”', '’', '-', '—', '–', '―']);
    // `Art.` and `No.` end no sentence.
    let last_word = ended.trim_end_matches('.').rsplit([' ', '(']).next().unwrap_or_default();
    let is_short = last_word.chars().count() < 5 && last_word.ends_with(char::is_alphabetic);
    let is_stopped = ended.ends_with(['.', '。', '）']);
    let opens_sentence =
        is_stopped && !words.starts_with(char::is_lowercase) && words.contains(char::is_alphabetic);
    let is_bracketed = mark.style().is_some_and(|it| it.punctuation == Punctuation::Brackets);
    match () {
        _ if is_bracketed && opens_sentence => Some(if mark.is_first() { 0.2 } else { -1.5 }),
        _ if is_bracketed => Some(if mark.is_first() { -0.5 } else { -3.4 }),
        _ if is_stopped && is_short && !mark.announced => None,
        _ if mark.announced => (opens_sentence && mark.set_off).then_some(-2.0),
        _ if opens_sentence => Some(if mark.is_first() { -0.5 } else { -3.2 }),
        _ => (mark.is_first() && !is_stopped).then_some(-1.0),
    }
}
