//! The numbers of provisions, as printed and as counted.

use crate::model::citation::bare_number;
use crate::model::{
    roman,
    typography::in_script,
    vocabulary::{self, Level},
};

/// A printed number without its word and punctuation: `Art. 5 bis.` gives `5bis`.
/// `word` is what the unit is called. A bullet gives the empty string.
pub fn plain(printed: &str, word: &str) -> String {
    // Some publishers raise the number of each paragraph.
    let lowered = |ch| in_script(ch, 1, 0).filter(|_| !ch.is_ascii()).unwrap_or(ch);
    let printed = String::from_iter(printed.chars().map(lowered));
    let printed = bare_number(&printed);
    let mut tokens: Vec<&str> = printed
        .split_whitespace()
        .map(|token| token.trim_matches(|ch: char| !ch.is_alphanumeric()))
        .filter(|token| !token.is_empty())
        .collect();
    let is_named = |token: &&str| {
        let known = vocabulary::word(token)
            .filter(|it| it.is_printed && tokens.len() > 1 && token.len() > 2);
        token.eq_ignore_ascii_case(word) || known.is_some()
    };
    match tokens.iter().position(is_named) {
        Some(at) => drop(tokens.remove(at)),
        None if tokens.len() > 1 && is_word(tokens[0]) => drop(tokens.remove(0)),
        None => {}
    }
    let mut number = String::new();
    for token in tokens {
        let is_suffix = number.ends_with(|ch: char| ch.is_ascii_digit())
            && token.chars().all(char::is_alphabetic)
            && !matches!(token, "to" | "and" | "à" | "et");
        if !number.is_empty() && !is_suffix {
            number.push('-');
        }
        number += token;
    }
    if number.matches('(').count() > number.matches(')').count() {
        number.push(')');
    }
    if number.eq_ignore_ascii_case("premier") { "1er".into() } else { number }
}

fn is_word(token: &str) -> bool {
    token.len() > 2 && token.chars().all(char::is_alphabetic) && from_roman(token).is_none()
}

/// The word and number in a heading such as `Annex II — Forms`.
pub fn schedule(heading: &str) -> Option<(String, String)> {
    let mut tokens = heading.split(|ch: char| ch.is_whitespace() || ch == '—');
    let word = tokens.next()?.to_lowercase();
    let number = plain(tokens.next().unwrap_or_default(), "");
    let number = if is_number(&number) { number } else { String::new() };
    let known = vocabulary::word(&word).filter(|it| it.level == Level::Annex && it.is_printed);
    known.map(|_| (word, number))
}

/// True for a token such as `4`, `B`, `IIa` or `XIV`.
pub fn is_number(token: &str) -> bool {
    let stem = token.trim_end_matches(char::is_lowercase);
    token.contains(|ch: char| ch.is_ascii_digit())
        || from_letters(token).is_some()
        || from_roman(stem).is_some() && token.len() <= stem.len() + 1
}

/// The `count`th number of a list whose first number is like `first`: 1, a, A, i or I.
pub fn counted(count: usize, first: char) -> String {
    let lower = match first.to_ascii_lowercase() {
        _ if !(1..400).contains(&count) => count.to_string(),
        'a' => char::from(b'a' + ((count - 1) % 26) as u8).to_string().repeat(count.div_ceil(26)),
        'i' => roman::to_roman(count as u32),
        _ => count.to_string(),
    };
    if first.is_uppercase() { lower.to_uppercase() } else { lower }
}

/// The place of a Roman numeral in its series.
pub fn from_roman(numeral: &str) -> Option<usize> {
    roman::from_roman(numeral).map(|place| place as usize)
}

/// The place of `a` … `z`, `aa`, `bb` … in that series, in either case.
pub fn from_letters(letters: &str) -> Option<usize> {
    let first = letters.bytes().next().filter(u8::is_ascii_alphabetic)?;
    let place = usize::from(first.to_ascii_lowercase() - b'a') + 1;
    letters.bytes().all(|letter| letter == first).then(|| place + 26 * (letters.len() - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printed_numbers_lose_their_word_and_punctuation() {
        for (printed, word, number) in [
            ("Art. 1er.", "article", "1er"),
            ("Article premier", "article", "1er"),
            ("Artikel 5 bis", "article", "5bis"),
            ("[§ 300aa–1.", "section", "300aa-1"),
            ("Chapitre IV .", "chapter", "IV"),
            ("FIRST SCHEDULE", "schedule", "FIRST"),
            ("SCHEDULE", "schedule", ""),
            ("(s)", "paragraph", "s"),
            ("2°", "paragraph", "2"),
            ("7(a)", "section", "7(a)"),
            ("•", "paragraph", ""),
        ] {
            assert_eq!(plain(printed, word), number, "{printed}");
        }
    }

    #[test]
    fn counting_and_reading_agree() {
        for count in 1..400 {
            assert_eq!(from_roman(&counted(count, 'I')), Some(count));
            assert_eq!(from_letters(&counted(count, 'a')), Some(count));
        }
        assert_eq!([counted(14, 'i'), counted(28, 'A')], ["xiv", "BB"]);
        assert_eq!([from_roman("civil"), from_roman("iiii"), from_letters("ab")], [None; 3]);
    }
}
