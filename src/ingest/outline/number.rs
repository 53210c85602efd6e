//! The number that a line opens with, if it is read alone.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{pattern, roman::from_roman, typography::is_dash};

/// Words for a group of provisions, outermost first. They stay in the id: `chapter-IV`.
const DIVISIONS: [&[&str]; 7] = [
    &[
        "annex",
        "appendix",
        "schedule",
        "exhibit",
        "attachment",
        "annexe",
        "anhang",
        "anlage",
        "anexo",
        "allegato",
        "bijlage",
    ],
    &["book", "livre", "buch", "libro"],
    &["part", "partie", "teil", "parte", "deel"],
    &["title", "titre", "titel", "título", "titolo", "subpart"],
    &["chapter", "chapitre", "kapitel", "capítulo", "capo", "hoofdstuk"],
    &["subchapter", "division", "abschnitt", "sección", "sezione", "afdeling"],
    &["subdivision", "sous-section", "unterabschnitt"],
];

/// The rank of `Section` where sections group articles.
pub const SECTION_RANK: u8 = 5;

/// Words for a provision, each with its other spellings. They are no part of the id.
const PROVISIONS: [&[&str]; 10] = [
    &["article", "art", "artikel", "artículo", "articolo", "artigo"],
    &["section", "sec"],
    &["§"],
    &["clause"],
    &["rule"],
    &["regulation"],
    &["principle"],
    &["guideline"],
    &["requirement", "control"],
    &["success criterion"],
];

const SPELLED: [&str; 20] = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
];

/// Whether a word in lower case may be part of a number, which an id spells in its own way.
#[cfg(any(test, feature = "fuzzing"))]
pub fn is_numbering(word: &str) -> bool {
    let mut known = DIVISIONS.iter().chain(&PROVISIONS).copied().flatten().chain(&SPELLED);
    known.any(|known| known.contains(word)) || from_roman(word).is_some()
}

/// Where letters start in a path, so that `A.1` comes after `99.1`.
pub const LETTERS: u32 = 1_000_000;

/// What a list counts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counter {
    Digits,
    Letters,
    Roman,
}

/// How a list writes its markers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Style {
    pub counter: Counter,
    pub upper: bool,
    /// `(a)` or `a)`, as against `a.`.
    pub bracketed: bool,
}

/// A family of numbers whose members are siblings of each other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `Chapter IV`. Rank 0 is an annex.
    Division { word: &'static str, rank: u8 },
    /// `Article 5`, `§ 7`.
    Provision(&'static str),
    /// `AC-2`, with the letters before its digits.
    Code(String),
    /// `4`, `4.2.1`, `A.1`, `V2.1`.
    Decimal,
    /// `(a)`, `1.`, `IV.`.
    Marker(Style),
}

/// A number at the start of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    pub kind: Kind,
    /// As it goes into an id.
    pub value: String,
    /// Its place in a sequence: `4.2` is `[4, 2]`, `12a` is `[12, 1]` and `(c)` is `[3]`.
    pub path: Vec<u32>,
    /// True if a word or sign announces it.
    pub announced: bool,
    /// True if a stop, colon, dash or bracket sets it off from the words.
    pub set_off: bool,
    /// The byte at which the words start.
    pub end: usize,
}

impl Number {
    /// The number that `text` opens with. Whether it is meant as one depends on its neighbours.
    pub fn opening(text: &str) -> Option<Self> {
        worded(text).or_else(|| decimal(text)).or_else(|| marker(text)).or_else(|| code(text))
    }

    /// The number that is all of `text`.
    pub fn whole(text: &str) -> Option<Self> {
        Self::opening(text).filter(|number| number.end == text.len())
    }

    /// Completes a number that runs to byte `at`, unless it is only the start of a longer word.
    pub fn ending(
        kind: Kind,
        value: String,
        path: Vec<u32>,
        text: &str,
        at: usize,
    ) -> Option<Self> {
        let after = &text[at..];
        let stopped = after.strip_prefix(['.', ':', '—', '–']).unwrap_or(after);
        let mut words = stopped.trim_start();
        let joined = words.len() == stopped.len() && !words.is_empty();
        if joined && !(after.starts_with(['—', '–']) || stopped.starts_with(is_dash)) {
            return None;
        }
        let undashed = words.trim_start_matches(|ch| is_dash(ch) || ch == ':');
        // A dash against a digit is a minus sign or a range.
        if undashed.starts_with(|ch: char| ch.is_ascii_digit()) {
            if joined {
                return None;
            }
        } else {
            words = undashed.trim_start();
        }
        let set_off = !after[..after.len() - words.len()].trim().is_empty();
        Some(Self { kind, value, path, announced: false, set_off, end: text.len() - words.len() })
    }

    /// How its list is written, if it is a list marker.
    pub fn style(&self) -> Option<Style> {
        match self.kind {
            Kind::Marker(style) => Some(style),
            _ => None,
        }
    }

    /// True for the `1.` that may number a section as well as a list item.
    pub fn is_stopped_digit(&self) -> bool {
        self.style().is_some_and(|style| style.counter == Counter::Digits && !style.bracketed)
    }

    /// True for a number that means something only beneath another: `1.`, `(a)`.
    pub fn is_simple(&self) -> bool {
        let plain = self.kind == Kind::Decimal && !self.announced && !self.value.contains('.');
        plain || self.style().is_some()
    }

    pub fn is_first(&self) -> bool {
        self.path == [1]
    }

    /// True for a first marker, or an `i` that may yet prove to be one.
    pub fn may_open_list(&self) -> bool {
        self.style().is_some() && (self.is_first() || self.value == "i")
    }

    pub fn is_annex(&self) -> bool {
        matches!(self.kind, Kind::Division { rank: 0, .. })
    }

    /// True if this is `4.2.1` and `outer` is `4.2`, `4` or `4.0`.
    pub fn extends(&self, outer: &Self) -> bool {
        let stem = outer.value.strip_suffix(".0").unwrap_or(&outer.value);
        let rest = self.value.strip_prefix(stem).filter(|_| self.value != outer.value);
        rest.is_some_and(|rest| rest.starts_with(['.', '(']))
    }
}

/// How many numbers are missing between two paths. None if `next` does not come later.
pub fn gap(last: &[u32], next: &[u32]) -> Option<u32> {
    let shared = last.iter().zip(next).take_while(|(one, other)| one == other).count();
    let (&moved, opened) = next[shared..].split_first()?;
    let skipped = match last.get(shared) {
        Some(&before) if before < LETTERS && moved > LETTERS => moved - LETTERS - 1,
        Some(&before) => moved.checked_sub(before)? - 1,
        None => (moved % LETTERS).saturating_sub(1),
    };
    Some(opened.iter().fold(skipped, |sum, part| sum.saturating_add(part.saturating_sub(1))))
}

fn letter(ch: char) -> u32 {
    u32::from(ch.to_ascii_lowercase()) - u32::from('a') + 1
}

/// Each run of digits, and each letter, as one step of a path.
pub fn path(value: &str) -> Vec<u32> {
    static STEP: LazyLock<Regex> = pattern!("[0-9]+|[A-Za-z]");
    let steps = STEP.find_iter(value).map(|step| step.as_str());
    steps
        .map(|step| step.parse().unwrap_or_else(|_| step.chars().next().map_or(0, letter)))
        .collect()
}

fn decimal_path(value: &str) -> Vec<u32> {
    let mut path = path(value);
    if value.starts_with(char::is_alphabetic) {
        path[0] += LETTERS;
    }
    path
}

fn worded(text: &str) -> Option<Number> {
    static WORD: LazyLock<Regex> = pattern!(r"^(§|(?i:success criterion)|[\p{L}-]{3,14})[.§]?\s*");
    static VALUE: LazyLock<Regex> = pattern!(
        r"(?x)^(?: (?<digits> (?:[A-Z]\.?|[LRD]\.\s)? [0-9]{1,5} (?:[.\-‑][0-9]{1,5}){0,6} [A-Za-z]{0,3} )
                 | (?<name> [A-Za-z]{1,9} ) ) \b
          (?: \s (?<latin> bis|ter|quater|quinquies|sexies|septies|octies ) \b )?"
    );
    let found = WORD.captures(text)?;
    let lower = found[1].to_lowercase();
    let division = DIVISIONS.iter().zip(0..).find_map(|(words, rank)| {
        words.iter().find(|word| **word == lower).map(|word| Kind::Division { word, rank })
    });
    let provision = || PROVISIONS.iter().find(|words| words.contains(&lower.as_str()));
    let mut kind = division.or_else(|| provision().map(|words| Kind::Provision(words[0])))?;
    let start = found[0].len();
    if start == text.len() && matches!(kind, Kind::Division { rank: 0, .. }) {
        let sole = Number::ending(kind, String::new(), vec![1], text, start)?;
        return Some(Number { announced: true, ..sole });
    }
    let parts = VALUE.captures(&text[start..])?;
    let (mut value, mut path) = match parts.name("digits") {
        Some(digits) => {
            let value = digits.as_str().replace(". ", "").replace('‑', "-");
            let path = decimal_path(value.trim_end_matches("er"));
            (value, path)
        }
        None => named(&parts["name"])?,
    };
    if let Some(latin) = parts.name("latin") {
        value = format!("{value}-{}", latin.as_str());
        path.push(1);
    }
    if matches!(kind, Kind::Provision(_)) && value.contains('.') {
        kind = Kind::Decimal;
    }
    let number = Number::ending(kind, value, path, text, start + parts[0].len())?;
    Some(Number { announced: true, ..number })
}

/// A number written in letters: `IV`, `IIa`, `B`, `One`, `premier`.
fn named(name: &str) -> Option<(String, Vec<u32>)> {
    let lower = name.to_lowercase();
    let first = matches!(lower.as_str(), "premier" | "ier").then_some(0);
    if let Some(at) = SPELLED.iter().position(|word| *word == lower).or(first) {
        return Some(((at + 1).to_string(), vec![at as u32 + 1]));
    }
    let numeral = name.trim_end_matches(|ch: char| ch.is_ascii_lowercase());
    let inserted = &name[numeral.len()..];
    let place = match from_roman(numeral) {
        Some(value)
            if !matches!(numeral, "C" | "L") && matches!(inserted, "" | "a" | "b" | "c") =>
        {
            value
        }
        _ if name.len() == 1 => path(numeral).pop()?,
        _ => return None,
    };
    Some((name.into(), [vec![place], path(inserted)].concat()))
}

fn decimal(text: &str) -> Option<Number> {
    static DECIMAL: LazyLock<Regex> = pattern!(
        r"^([Vv])?((?:[0-9]{1,3}|[A-Z]\.[0-9]{1,3})(?:\.[0-9]{1,3}){0,9}(?:\.[a-z]|[A-Za-z])?)\b"
    );
    let found = DECIMAL.captures(text)?;
    let (value, announced) = (&found[2], found.get(1).is_some());
    let single = !value.contains('.');
    // `1.` and `1)` are markers, and `3D` is a word.
    if single && (!announced && text[value.len()..].starts_with(['.', ')']))
        || single && value.ends_with(char::is_alphabetic)
    {
        return None;
    }
    let path = decimal_path(value);
    let number = Number::ending(Kind::Decimal, value.into(), path, text, found[0].len())?;
    Some(Number { announced, ..number })
}

fn marker(text: &str) -> Option<Number> {
    static MARKER: LazyLock<Regex> =
        pattern!(r"^(\(?)([0-9]{1,3}[A-Za-z]{0,2}|[a-z]{1,7}|[A-Z]{1,7})([.)°])");
    let found = MARKER.captures(text)?;
    let (value, bracketed) = (&found[2], &found[3] == ")");
    let after = &text[found[0].len()..];
    let words = after.trim_start();
    let apart =
        words.len() < after.len() || words.is_empty() || bracketed && words.starts_with('(');
    if !apart || !found[1].is_empty() && !bracketed {
        return None;
    }
    let (counter, path) = match from_roman(value) {
        _ if value.starts_with(|ch: char| ch.is_ascii_digit()) => (Counter::Digits, path(value)),
        Some(place) if value.len() > 1 => (Counter::Roman, vec![place]),
        // `(aa)` is inserted after `(a)`, whereas `No.` and `(EU)` are words.
        _ if value.len() == 1 || value.len() == 2 && bracketed && value == value.to_lowercase() => {
            (Counter::Letters, path(value))
        }
        _ => return None,
    };
    let upper = value.starts_with(char::is_uppercase);
    let kind = Kind::Marker(Style { counter, upper, bracketed });
    let end = text.len() - words.len();
    Some(Number { kind, value: value.into(), path, announced: false, set_off: true, end })
}

fn code(text: &str) -> Option<Number> {
    static CODE: LazyLock<Regex> = pattern!(
        r"^([A-Z]{1,8}(?:[.\-_][A-Z]{1,8}){0,2}[.\-_]?)([0-9]{1,5}(?:\.[0-9]{1,3}){0,5}(?:\([0-9]{1,3}\))?)"
    );
    let found = CODE.captures(text)?;
    let kind = Kind::Code(found[1].into());
    Number::ending(kind, found[0].into(), path(&found[2]), text, found[0].len())
}

/// Settles whether each `(i)`, `(v)` and `(x)` among markers in document order is a letter.
pub fn settle_numerals(numbers: &mut [&mut Number]) {
    // For each way of writing markers: the last letter, and the last numeral if none has followed.
    let mut last = [(0, 0); 4];
    for at in 0..numbers.len() {
        let Some(style) = numbers[at].style().filter(|style| style.counter != Counter::Digits)
        else {
            continue;
        };
        let (letter, numeral) =
            &mut last[usize::from(style.upper) * 2 + usize::from(style.bracketed)];
        let second = numbers.get(at + 1).is_some_and(|next| next.value.eq_ignore_ascii_case("ii"));
        let number = &mut *numbers[at];
        let place = from_roman(&number.value).filter(|&place| match place {
            _ if style.counter == Counter::Roman => true,
            1 => second || !(7..=8).contains(letter),
            _ => place == *numeral + 1,
        });
        match place {
            Some(place) => {
                number.kind = Kind::Marker(Style { counter: Counter::Roman, ..style });
                (number.path, *numeral) = (vec![place], place);
            }
            None => (*letter, *numeral) = (number.path[0], 0),
        }
    }
}

/// True if `word` and `number` together are a label such as `CHAPTER ONE`.
pub fn is_label(word: &str, number: &str) -> bool {
    word.len() + number.len() < 32
        && word.chars().all(char::is_alphabetic)
        && Number::whole(&format!("{word} {number}"))
            .is_some_and(|label| label.announced && !label.value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_split_from_their_words() {
        for (line, value, words) in [
            ("4.2.1. Keys", "4.2.1", "Keys"),
            ("A.1 Length", "A.1", "Length"),
            ("Appendix A—Strength", "A", "Strength"),
            ("Art. 12a", "12a", ""),
            ("Art. 1er. - La loi", "1er", "La loi"),
            ("Article 61-1", "61-1", ""),
            ("Article L. 123-4", "L123-4", ""),
            ("Titre XI bis : Le Défenseur", "XI-bis", "Le Défenseur"),
            ("CHAPTER ONE", "1", ""),
            ("§\u{a0}7 Fristen", "7", "Fristen"),
            ("§ 164.312 Safeguards.", "164.312", "Safeguards."),
            ("V2: Authentication", "2", "Authentication"),
            ("Success Criterion 2.4.11 Focus", "2.4.11", "Focus"),
            ("K. Payment", "K", "Payment"),
            ("(iv) -5 degrees", "iv", "-5 degrees"),
            ("3.1 -5 degrees", "3.1", "-5 degrees"),
            ("1a. Inserted", "1a", "Inserted"),
            ("GV.OC-01: Mission", "GV.OC-01", "Mission"),
        ] {
            let number = Number::opening(line).unwrap_or_else(|| panic!("{line}"));
            assert_eq!((number.value.as_str(), &line[number.end..]), (value, words));
        }
    }

    #[test]
    fn words_dates_and_amounts_are_not_numbers() {
        for line in [
            "2024. A year",
            "13.01.2026 Meeting",
            "3D printing",
            "1,000 units",
            "10% off",
            "10:30 Coffee",
            "5–10 days",
            "e.g. this",
            "No. 5",
            "(EU) 2016/679",
            "Article 5(1) applies",
            "Part of it",
            "Title In Full",
            "800-63 Guidelines",
        ] {
            assert_eq!(Number::opening(line), None, "{line}");
        }
    }

    #[test]
    fn gaps_count_missing_numbers() {
        assert_eq!(gap(&[4, 2], &[4, 2, 1]), Some(0));
        assert_eq!(gap(&[4, 2, 7], &[5, 1]), Some(0));
        assert_eq!(gap(&[4, 2], &[4, 5]), Some(2));
        assert_eq!(gap(&[9, 2], &[LETTERS + 1, 1]), Some(0));
        assert_eq!(gap(&[4, 2], &[4, 2]), None);
        assert_eq!(gap(&[4, 2], &[3, 9]), None);
    }
}
