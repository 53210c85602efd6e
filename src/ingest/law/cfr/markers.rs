//! Finds the paragraphs that one line of a regulation opens: `(a) Scope—(1) General. …` opens two.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    nesting::{Marker, Omitted, Reading, Style},
    text::{ITALIC, UPRIGHT, unmarked},
};
use crate::{
    ingest::law::{
        number::{from_letters, from_roman},
        unit::quoted_term,
    },
    model::pattern,
};

/// The most paragraphs that one line may open.
const MAX_PER_LINE: usize = 8;

/// A paragraph as it opens: its number or term, and its words.
pub struct Opening {
    pub marker: Marker,
    pub label: String,
    pub text: String,
}

/// What a line may open with, beyond numbers in brackets.
#[derive(Clone, Copy)]
pub struct Habits {
    /// Any words in italics are a term.
    pub definitions: bool,
    /// `1.` and `iv.` are numbers too.
    pub dotted: bool,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

/// The paragraphs that `marked` opens; none if it only continues the last.
pub fn openings(marked: &str, habits: Habits) -> Vec<Opening> {
    let mut openings = Vec::new();
    let mut next = number(marked, habits).or_else(|| term(marked, habits));
    while let Some((mut opening, rest)) = next {
        opening.marker.is_run_in = !openings.is_empty();
        let inner = run_in(&rest).filter(|_| openings.len() < MAX_PER_LINE);
        opening.text = unmarked(inner.as_ref().map_or(&rest, |(at, _)| &rest[..*at]));
        opening.marker.introduces = opening.text.ends_with([':', '—']);
        openings.push(opening);
        next = inner.map(|(_, inner)| inner);
    }
    openings
}

/// The number that `marked` opens with, and the rest of it.
fn number(marked: &str, habits: Habits) -> Option<(Opening, String)> {
    static BRACKETED: LazyLock<Regex> = LazyLock::new(|| {
        let label = r"\( ?(\x01)? ?([0-9A-Za-z]{1,8}(?:-[0-9])?) ?\x02? ?\)";
        let range = r"(?:(?: ?[-–] ?| through )\(\x01?([0-9A-Za-z]{1,8})\x02?\))?";
        regex(&format!(r"^ ?(\x01)? ?{label}{range}"))
    });
    static DOTTED: LazyLock<Regex> =
        pattern!(r"^(\x01)?(\x01)?([0-9]{1,3}|[A-Za-z]|[ivx]+|[IVX]+)\.[ \x01]");
    let found =
        BRACKETED.captures(marked).or_else(|| DOTTED.captures(marked).filter(|_| habits.dotted))?;
    let whole = found.get_match().as_str();
    let rest = &marked[whole.strip_suffix(ITALIC).unwrap_or(whole).len()..];
    // Italics that open before the number may belong to the heading after it.
    let runs_on = found.get(1).is_some() && !rest.starts_with(UPRIGHT) && !whole.contains(UPRIGHT);
    let is_italic = found.get(2).is_some() || found.get(1).is_some() && !runs_on;
    let (first, last) = (&found[3], found.get(4).map(|last| last.as_str()));
    let mut readings = readings(first, is_italic);
    if readings.is_empty() {
        return None;
    }
    let ends = last.map(|last| self::readings(last, is_italic)).unwrap_or_default();
    for reading in &mut readings {
        let end = ends.iter().find(|end| end.style == reading.style);
        reading.last = end.map_or(reading.first, |end| end.first);
    }
    let label = last.map_or(first.into(), |last| format!("{first})-({last}"));
    let rest = if runs_on { format!("{ITALIC}{rest}") } else { rest.into() };
    Some((Opening::new(readings, label), rest))
}

/// The series that `label` may belong to: `i` is the ninth letter or the first numeral.
fn readings(label: &str, is_italic: bool) -> Vec<Reading> {
    // An inserted paragraph, such as `(b-1)` or `(2a)`, takes the place of the one it follows.
    let label = label.split('-').next().unwrap_or(label);
    let digits = label.strip_suffix(|ch: char| ch.is_ascii_lowercase()).unwrap_or(label);
    let is_upper = label.chars().all(|ch| ch.is_ascii_uppercase());
    let is_lower = label.chars().all(|ch| ch.is_ascii_lowercase());
    let (digit, roman, letter) = match is_italic {
        true => (Style::ItalicDigit, Style::ItalicRoman, Style::ItalicLetter),
        false => (Style::Digit, Style::Roman, Style::Letter),
    };
    let series = [
        (digit, digits.parse().ok().filter(|&count| count < 1000)),
        (letter, from_letters(label).filter(|_| is_lower)),
        (roman, from_roman(label).filter(|_| is_lower)),
        (Style::Capital, from_letters(label).filter(|_| is_upper)),
        (Style::CapitalRoman, from_roman(label).filter(|_| is_upper)),
    ];
    let reading = |(style, count): (Style, Option<usize>)| {
        count.map(|count| Reading { style, first: count, last: count })
    };
    series.into_iter().filter_map(reading).collect()
}

/// A paragraph that opens within `rest`, at once or after a heading, and where its number starts.
fn run_in(rest: &str) -> Option<(usize, (Opening, String))> {
    static HEADINGS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            regex(r"^\x02? ?"),
            // Italics, which upright words such as a section number may interrupt.
            regex(
                r"^\x02? ?(?:\x01[^\x02]*\x02[^\x01(]{0,24}?)*?\x01[^\x02]*\x02(?: ?means)?[ .:—–-]*",
            ),
            regex(r"^[^(]{1,120}?(?:\. |\.?— ?|\.\x02 ?)"),
        ]
    });
    let habits = Habits { definitions: false, dotted: false };
    HEADINGS.iter().enumerate().find_map(|(kind, heading)| {
        let at = heading.find(rest)?.end();
        let (inner, after) = number(&rest[at..], habits)?;
        let is_first = inner.marker.readings.iter().any(|reading| reading.first == 1);
        // `(1) this, (2) that` within one sentence is no outline.
        let second = match &*inner.label {
            "1" => " (2) ",
            "i" => " (ii) ",
            "a" => " (b) ",
            _ => " (B) ",
        };
        let is_inline = kind == 2 && after.contains(second);
        (is_first && !is_inline).then_some((at, (inner, after)))
    })
}

/// The term that `marked` defines. The term stays in the text.
fn term(marked: &str, habits: Habits) -> Option<(Opening, String)> {
    static IN_ITALICS: LazyLock<Regex> = pattern!(
        r"^(?:The terms? |An? |The )?[“]?\x01([^\x02]+)\x02([^.]*?\b(?:means|has the same meaning)\b)?"
    );
    static UPRIGHT_TERM: LazyLock<Regex> =
        pattern!(r"^([A-Z][^.,:;]{1,60}?) (?:means|has the (?:same )?meaning)\b");
    let plain = unmarked(marked);
    let italic = IN_ITALICS.captures(marked).filter(|f| habits.definitions || f.get(2).is_some());
    let term = match italic {
        Some(found) => unmarked(&found[1]),
        None => {
            let upright = || Some(UPRIGHT_TERM.captures(&plain)?.get(1)?.as_str());
            quoted_term(&plain).or_else(|| upright().filter(|_| habits.definitions))?.into()
        }
    };
    let is_aside = term.starts_with("Example") || term.starts_with("Note ") || term == "Note:";
    let reading = Reading { style: Style::Term, first: 1, last: 1 };
    (!is_aside).then(|| (Opening::new(vec![reading], term), marked.into()))
}

impl Opening {
    fn new(readings: Vec<Reading>, label: String) -> Self {
        let marker =
            Marker { readings, is_run_in: false, introduces: false, omitted: Omitted::Nothing };
        Self { marker, label, text: String::new() }
    }

    pub fn is_term(&self) -> bool {
        self.marker.readings.iter().any(|reading| reading.style == Style::Term)
    }
}
