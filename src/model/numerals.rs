//! The ways in which a provision's number is written, in a document or in a citation.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    pattern,
    roman::from_roman,
    vocabulary::{self, List},
};

/// Where letters start in a place, so that `A.1` comes after `99.1`.
pub const LETTERS: u32 = 1_000_000;

/// What marks an inserted provision, in order.
const LATIN: [&str; 19] = [
    "bis",
    "ter",
    "quater",
    "quinquies",
    "sexies",
    "septies",
    "octies",
    "novies",
    "decies",
    "undecies",
    "duodecies",
    "terdecies",
    "quaterdecies",
    "quindecies",
    "sexdecies",
    "septdecies",
    "octodecies",
    "novodecies",
    "vicies",
];

/// The alphabets that lists count with, beside the Latin. Greek counts 6 with two letters.
const ALPHABETS: [&str; 4] = [
    "α β γ δ ε στ ζ η θ ι ια ιβ ιγ ιδ ιε ιστ ιζ ιη ιθ κ κα κβ κγ κδ κε",
    "а б в г д е ж з и к л м н о п р с т у ф х ц ч ш щ",
    "أ ب ج د ه و ز ح ط ي ك ل م ن",
    "イ ロ ハ ニ ホ ヘ ト チ リ ヌ ル ヲ",
];

pub const RAISED_DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

/// A number that a word announces, such as the `16 A` of `Artículo 16 A`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Numeral {
    /// As it goes into an id: `16A`.
    pub value: String,
    /// Its place in a sequence: `4.2` is `[4, 2]`, and `16 A` is `[16, 1]`.
    pub place: Vec<u32>,
    /// How many bytes it was written in.
    pub length: usize,
}

/// The character that `ch` stands for in a number: `２` and `٢` are `2`, and `（` is `(`.
pub fn plain(ch: char) -> char {
    let shifted = |from: char, to: char| char::from_u32(ch as u32 - from as u32 + to as u32);
    match ch {
        '！'..='～' => shifted('！', '!').unwrap_or(ch),
        '٠'..='٩' => shifted('٠', '0').unwrap_or(ch),
        '۰'..='۹' => shifted('۰', '0').unwrap_or(ch),
        '‐' | '‑' | '−' => '-',
        _ if ch.is_whitespace() => ' ',
        _ => ch,
    }
}

/// The place of a letter with an accent, which some alphabets put after the plain one: `ç` after `c`.
pub fn accented(letters: &str) -> Option<Vec<u32>> {
    let plain = vocabulary::fold(letters);
    let is_accented = plain != letters.to_lowercase() && plain.is_ascii();
    // Turkish has `ı` before `i`.
    let place = if letters == "ı" { Some(8) } else { letter(&plain) };
    Some(vec![place.filter(|_| is_accented)?, 1])
}

/// The place of a letter in its alphabet.
pub fn letter(letters: &str) -> Option<u32> {
    let lower = letters.to_lowercase();
    match lower.as_bytes() {
        [byte @ b'a'..=b'z'] => Some(u32::from(byte - b'a') + 1),
        _ if lower.is_ascii() => None,
        _ => ALPHABETS.iter().find_map(|alphabet| {
            alphabet.split(' ').zip(1..).find(|(it, _)| *it == lower).map(|(_, place)| place)
        }),
    }
}

/// The place of `bis`, `ter` and so on, from 1.
pub fn latin(word: &str) -> Option<u32> {
    let word = vocabulary::fold(word).replace("nonies", "novies");
    LATIN.iter().zip(1..).find(|(it, _)| **it == word).map(|(_, place)| place)
}

/// The value of a number in Chinese characters, such as `二十一` or `一百零五`.
pub fn han(numeral: &str) -> Option<u32> {
    let mut total = 0;
    let mut digits = 0;
    for ch in numeral.chars().take(12) {
        match "十百千".chars().position(|it| it == ch) {
            Some(power) => {
                total += std::mem::take(&mut digits).max(1) * 10u32.pow(power as u32 + 1)
            }
            None if ch == '零' => {}
            None => {
                let digit = "〇一二三四五六七八九".chars().position(|it| it == ch)?;
                digits = (digits * 10 + digit as u32) % 100_000;
            }
        }
    }
    Some(total + digits).filter(|value| *value > 0)
}

/// Each run of digits, each Latin suffix and each other letter, as one step of a place.
pub fn place(value: &str) -> Vec<u32> {
    static STEP: LazyLock<Regex> = pattern!(r"[0-9]+|\p{L}+");
    let mut place = Vec::new();
    for step in STEP.find_iter(value).map(|step| step.as_str()) {
        match step.parse().ok().or_else(|| latin(step)) {
            Some(number) => place.push(number),
            None if step == "er" => {}
            None => place.extend(step.chars().map(|ch| letter(&ch.to_string()).unwrap_or(1))),
        }
    }
    if value.starts_with(char::is_alphabetic) && place.len() > 1 {
        place[0] += LETTERS;
    }
    place
}

impl Numeral {
    /// Every way to read the start of `text`, which is in [`plain`] characters. The longest is first.
    pub fn readings(text: &str) -> Vec<Self> {
        let stems = in_figures(text).into_iter().chain(in_letters(text));
        stems.flat_map(|stem| [stem.inserted(&text[stem.length..]), Some(stem)]).flatten().collect()
    }

    /// With a suffix that is set apart: `200 quaterdecies`, `16 A`, `55-J`, `21¹`.
    fn inserted(&self, rest: &str) -> Option<Self> {
        static SUFFIX: LazyLock<Regex> = pattern!(
            r"^(?:\^([0-9]{1,3})|([⁰¹²³⁴-⁹]{1,3})|([ \-/]?)(\p{L}{1,12})\b|\.([0-9]{1,2})\b)"
        );
        let found = SUFFIX.captures(rest)?;
        let after = &rest[found[0].len()..];
        let (suffix, step) = if let Some(digits) = found.get(1).or(found.get(2)) {
            let digits = lowered(digits.as_str());
            (format!("^{digits}"), digits.parse().ok()?)
        } else if let Some(digits) = found.get(5) {
            (found[0].into(), digits.as_str().parse().ok()?)
        } else if let Some(step) = latin(&found[4]) {
            let joint = if found[3].is_empty() { "" } else { "-" };
            (format!("{joint}{}", found[4].to_lowercase()), step)
        } else {
            let step = letter(&found[4]).filter(|_| found[4].chars().count() == 1)?;
            // In `Article 5 A member shall…` and `Art. 5-A lei…`, the letter is a word.
            let is_word =
                after.strip_prefix(' ').is_some_and(|it| it.starts_with(char::is_lowercase));
            if is_word
                || found[3].is_empty()
                || !self.value.ends_with(|ch: char| ch.is_ascii_digit())
            {
                return None;
            }
            (format!("{}{}", if &found[3] == "-" { "-" } else { "" }, &found[4]), step)
        };
        Some(Self {
            value: format!("{}{suffix}", self.value),
            place: [&self.place[..], &[step]].concat(),
            length: self.length + found[0].len(),
        })
    }
}

/// `text` with its raised digits on the line.
pub fn lowered(text: &str) -> String {
    let lower =
        |ch| RAISED_DIGITS.iter().zip('0'..).find(|(it, _)| **it == ch).map_or(ch, |it| it.1);
    text.chars().map(lower).collect()
}

/// `12a`, `59.1-576`, `L. 123-4`, `B1`, `1º`, `22bis`.
fn in_figures(text: &str) -> Option<Numeral> {
    static FIGURES: LazyLock<Regex> = pattern!(
        r"(?x)^( (?:[A-Z]\.?|[LRD]\.\x20)? [0-9]{1,5} (?:[A-Z]?[.:\-][0-9]{1,5}){0,8} )
          (?: \.?[º°ª] | o\b | (\p{L}+) )?"
    );
    let found = FIGURES.captures(text)?;
    let mut value = found[1].replace(". ", "");
    let mut length = found[0].len();
    match found.get(2).map(|letters| letters.as_str()) {
        Some(letters) if latin(letters).is_some() => value += &letters.to_lowercase(),
        Some(letters) if letters.len() <= 3 && !is_capitalised(letters) => value += letters,
        // `Article 3Text` has lost its space.
        Some(_) => length = found[1].len(),
        None => {}
    }
    Some(Numeral { place: place(&value), value, length })
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase)
}

/// `IV`, `IIa`, `B`, `One`, `premier`. `C` is both a letter and a numeral.
fn in_letters(text: &str) -> Vec<Numeral> {
    static LETTERED: LazyLock<Regex> =
        pattern!(r"^([\p{L}\p{M}&&\P{Lm}]{1,14})(?: \p{L}{1,6}\b)?[΄'ʹ]?");
    let Some(found) = LETTERED.captures(text) else { return Vec::new() };
    let name = &found[1];
    let length = if found[0].contains(' ') { name.len() } else { found[0].len() };
    let figure =
        |value: u32, length| Numeral { value: value.to_string(), place: vec![value], length };
    if let Some(value) = vocabulary::ordinal(&found[0]) {
        return vec![figure(value, found[0].len())];
    }
    if let Some(value) = vocabulary::ordinal(name).or(List::Sole.has(name).then_some(1)) {
        return vec![figure(value, length)];
    }
    let mut readings = Vec::new();
    // Greek and Russian typists write numerals with letters of their own that look the same.
    let name = &*name.replace("Ier", "I").replace('Ι', "I").replace('Х', "X");
    let name = &*if found[0] == *text && from_roman(name).is_some() {
        name.to_uppercase()
    } else {
        name.into()
    };
    let numeral_end = name.find(|ch| !"IVXLC".contains(ch)).unwrap_or(name.len());
    let (numeral, suffix) = name.split_at(numeral_end);
    let step = latin(suffix).or(letter(suffix).filter(|step| *step <= 8));
    if let Some(value) = from_roman(numeral).filter(|_| suffix.is_empty() || step.is_some()) {
        let place = [value].into_iter().chain(step).collect();
        readings.push(Numeral { value: name.into(), place, length });
    }
    if let Some(value) = letter(name).filter(|_| !name.starts_with(char::is_lowercase)) {
        // `C` and `L` are far more often the third and the twelfth.
        let at = if matches!(name, "C" | "L") { 0 } else { readings.len() };
        readings.insert(at, Numeral { value: name.into(), place: vec![value], length });
    }
    readings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_a_value_and_a_place() {
        for (text, value, place) in [
            ("12a Fees", "12a", &[12, 1][..]),
            ("16 A", "16A", &[16, 1]),
            ("34 b.", "34b", &[34, 2]),
            ("5 A member shall", "5", &[5]),
            ("200 quaterdecies", "200-quaterdecies", &[200, 13]),
            ("22bis.", "22bis", &[22, 1]),
            ("21¹.", "21^1", &[21, 1]),
            ("55-J.", "55-J", &[55, 10]),
            ("7º A lei", "7", &[7]),
            ("4A-105.", "4A-105", &[4, 1, 105]),
            ("L. 123-4", "L123-4", &[LETTERS + 12, 123, 4]),
            ("XI bis :", "XI-bis", &[11, 1]),
            ("IIa", "IIa", &[2, 1]),
            ("Ninth", "9", &[9]),
            ("Β΄", "Β", &[2]),
        ] {
            let numeral = &Numeral::readings(text)[0];
            assert_eq!((numeral.value.as_str(), &numeral.place[..]), (value, place), "{text}");
        }
        assert_eq!(["十", "二十一", "一百零五", "一〇五"].map(han), [10, 21, 105, 105].map(Some));
    }
}
