//! Where a text says that two wordings mean the same: an abbreviation, or a definition of a few words.
//! Any change here moves scores, and needs a new `AnalyserVersion`.

use std::ops::Range;

use super::{
    language::Language,
    words::{gap, is_joining, plainer},
};

/// The term of every text that equates anything.
pub const MARK: &str = "=";
/// A longer definition is an explanation, and no other name for its term.
const MAX_WORDS: usize = 6;
const MAX_LETTERS: usize = 10;

/// Two runs of a text's words, by their places.
pub type Equation = [Range<usize>; 2];

/// The English stems of the words that do more than join others.
pub fn stems<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    words.map(plainer).filter(|it| !is_joining(it)).map(|it| Language::English.stem(&it)).collect()
}

/// The term under which a wording is found: that of its first two stems.
pub fn key(stems: &[String]) -> String {
    format!("{MARK}{}", stems[..stems.len().min(2)].join(" "))
}

/// The capitals of a word such as `DPO`, `DPOs` or `PoA`.
fn initials(word: &str) -> Option<Vec<u8>> {
    let bytes = word.as_bytes();
    let may_be = bytes.len() <= MAX_LETTERS
        && bytes.iter().filter(|it| it.is_ascii_uppercase()).nth(1).is_some();
    let letters = may_be.then(|| word.strip_suffix('s').unwrap_or(word).to_ascii_lowercase())?;
    letters.bytes().all(|it| it.is_ascii_lowercase()).then(|| letters.into_bytes())
}

/// How many of `words` it takes to spell `letters`, passing over joining words.
fn spelling<'a>(letters: &[u8], words: impl Iterator<Item = &'a str>) -> Option<usize> {
    let mut left = letters;
    for (at, word) in words.take(2 * MAX_LETTERS).enumerate() {
        let plain = plainer(word);
        let is_joining = is_joining(&plain);
        match left.split_first() {
            // "Of" gives its letter to "PoA", and none to "Office of Operations".
            Some((letter, rest))
                if plain.as_bytes()[0] == *letter
                    && !(is_joining && (at == 0 || rest.is_empty())) =>
            {
                left = rest
            }
            _ if is_joining => {}
            _ => return None,
        }
        if left.is_empty() {
            return Some(at + 1);
        }
    }
    None
}

pub fn find(text: &str, words: &[Range<usize>]) -> Vec<Equation> {
    let word = |at: usize| words.get(at).map_or("", |it| &text[it.clone()]);
    let before = |at: usize| match (at.checked_sub(1), words.get(at)) {
        (Some(last), Some(own)) => gap(text, &words[last], own),
        (Some(last), None) => &text[words[last].end..],
        (None, _) => &text[..words[0].start],
    };
    let mut found = Vec::new();
    for at in 0..words.len() {
        if let Some(letters) = initials(word(at)) {
            // `data protection officer (DPO)`, perhaps with `the` in the brackets.
            let opening = if at > 0 && word(at - 1) == "the" { at - 1 } else { at };
            let backwards = Vec::from_iter(letters.iter().rev().copied());
            let count = before(opening)
                .contains('(')
                .then(|| spelling(&backwards, (0..opening).rev().map(word)))
                .flatten();
            found.extend(count.map(|count| [at..at + 1, opening - count..opening]));

            let verb = match (word(at + 1), word(at + 2)) {
                ("means", _) => Some(1),
                ("stands", "for") => Some(2),
                _ => before(at + 1)
                    .contains(['(', ':', '|', '–', '—', '='])
                    .then_some(0)
                    .or((before(at + 1) == " - ").then_some(0)),
            };
            let start = verb.map(|it| at + 1 + it);
            let count = start.and_then(|start| spelling(&letters, (start..words.len()).map(word)));
            found.extend(start.zip(count).map(|(start, count)| [at..at + 1, start..start + count]));
        }
        // `"Supplier" means Acme Limited.`
        if word(at) == "means" && before(at).contains(['"', '”', '’']) {
            let opening = (at.saturating_sub(MAX_WORDS)..at)
                .rfind(|it| before(*it).contains(['"', '“', '‘']));
            let ends = |it: &usize| {
                *it == words.len()
                    || before(*it).contains([';', '\n'])
                    || before(*it).starts_with(". ")
            };
            let end = (at + 2..=words.len().min(at + 1 + MAX_WORDS))
                .find(ends)
                .filter(|it| !before(*it).contains(':'));
            found.extend(opening.zip(end).map(|(opening, end)| [opening..at, at + 1..end]));
        }
    }
    found
}
