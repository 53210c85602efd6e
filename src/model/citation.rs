//! Where a citation's source ends, and its number as a key that can be looked up.
//!
//! Sealed decisions rest on these keys, so their few words never change. `steps` knows the rest.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::{pattern, roman::from_roman, typography::is_dash, vocabulary::List};

/// What starts an alias that was once the paragraph's id.
pub const FORMER: &str = "#";
/// At how many places of a citation its source may start or end.
const MAX_PLACES: usize = 40;

/// Words and signs that introduce a number and are no part of it. Longer ones come first.
const LEAD_INS: [&str; 20] = [
    "§",
    "¶",
    "success criterion",
    "paragraph",
    "regulation",
    "requirement",
    "articles",
    "article",
    "sections",
    "section",
    "control",
    "clause",
    "rule",
    "para",
    "sect",
    "art",
    "reg",
    "sec",
    "sc",
    "s",
];

/// Words within a citation that only name the next level, as in `Article 5, paragraph 1`.
const LEVELS: &str = "paragraph para subparagraph subsection point abs absatz nr lit comma alinéa";
/// What marks an inserted provision. It is written with a space, a hyphen or neither.
const INSERTED: &str = "bis ter quater quinquies sexies septies octies novies decies";

/// The words for a division, which stay in its id, each before its abbreviations.
const DIVISIONS: [&[&str]; 6] = [
    &["chapter", "ch", "chap"],
    &["part", "pt"],
    &["schedule", "sch", "sched"],
    &["appendix", "app"],
    &["annex"],
    &["title", "tit"],
];

/// A source's name without case, and with any run of spaces, dashes or underscores as one space.
pub fn source_key(name: &str) -> String {
    let mut lower = String::with_capacity(name.len());
    for ch in name.nfc().flat_map(char::to_lowercase) {
        // The dots of `C.F.R.` mean nothing; the dot of `1.1` does.
        if ch != '.' || !lower.ends_with(char::is_alphabetic) {
            lower.push(ch);
        }
    }
    let words = lower.split(|ch: char| ch.is_whitespace() || is_dash(ch) || ch == '_');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The number alone: `Art. 37 (1)` gives `37(1)`, and `V2.1.1` gives `2.1.1`.
pub fn bare_number(typed: &str) -> String {
    let typed: String = typed.nfc().map(|ch| if is_dash(ch) { '-' } else { ch }).collect();
    let mut rest = typed.trim().trim_start_matches([',', '§', ' ']);
    for lead_in in LEAD_INS {
        if let Some(after) = strip_word(rest, lead_in) {
            rest = after;
            break;
        }
    }
    if let Some(after) = rest.strip_prefix(['V', 'v']).filter(|after| starts_with_digit(after)) {
        rest = after;
    }
    rest.trim_end_matches(['.', ' ']).replace(" (", "(")
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let after = text.get(word.len()..).filter(|_| text[..word.len()].eq_ignore_ascii_case(word))?;
    let number = after.trim_start_matches(|ch: char| ch == '.' || ch.is_whitespace());
    // `sc-7` is a control of its own, and `scope` a heading.
    let set_apart = number.len() < after.len() || starts_with_digit(after);
    (set_apart && !number.is_empty()).then_some(number)
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|ch: char| ch.is_ascii_digit())
}

/// The runs of letters and of digits in a number, unpadded: `AC-02(01)` gives `AC.2.1`.
pub fn parts(typed: &str) -> String {
    let number = bare_number(typed);
    let mut runs: Vec<String> = Vec::new();
    let mut last_class = None;
    for ch in number.chars() {
        let class = ch.is_alphanumeric().then_some(ch.is_ascii_digit());
        match runs.last_mut() {
            _ if class.is_none() => {}
            Some(run) if class == last_class && run == "0" => *run = ch.into(),
            // Article 12a is not 12(a).
            Some(run) if class == last_class || last_class == Some(true) => run.push(ch),
            _ => runs.push(ch.into()),
        }
        last_class = class;
    }
    let numbered = starts_with_digit(&number);
    let mut joined = String::new();
    for (at, run) in runs.iter().enumerate() {
        let among =
            |words: &str| numbered && words.split(' ').any(|it| it.eq_ignore_ascii_case(run));
        if among(LEVELS) && at + 1 < runs.len() {
            continue;
        }
        if at > 0 && !among(INSERTED) {
            joined.push('.');
        }
        joined += run;
    }
    joined
}

/// The loosest key: equal for every way of typing one paragraph's number.
pub fn paragraph_key(typed: &str) -> String {
    let key = parts(typed).to_lowercase();
    let key = match key.split_once('.') {
        Some((word, rest)) => {
            let word = DIVISIONS.iter().find(|names| names.contains(&word)).map(|names| names[0]);
            // A chapter is numbered in figures or in Roman numerals, and cited in either.
            let (number, tail) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
            let number = from_roman(number).map_or(number.into(), |value| value.to_string());
            word.map_or(key.clone(), |word| format!("{word}.{number}{tail}"))
        }
        None => key,
    };
    // French numbers its first article `1er`.
    match key.strip_prefix("1er") {
        Some(rest) if rest.is_empty() || rest.starts_with('.') => format!("1{rest}"),
        _ => key,
    }
}

/// Every way to read `typed` as a source and a paragraph, longest source first.
/// The paragraph is empty for the bare source.
pub fn splits(typed: &str) -> Vec<(String, &str)> {
    let plain = plain_splits(typed);
    // In `37 CFR § 1.29` the part's number is written once, and the source may be `37 CFR 1`.
    let with_part = plain.iter().filter_map(|(source, paragraph)| {
        let number = bare_number(paragraph);
        let (part, _) = number.split_once('.').filter(|_| starts_with_digit(&number))?;
        Some([format!("{source} {part}"), format!("{source} part {part}")].map(|s| (s, *paragraph)))
    });
    let with_part: Vec<_> = with_part.flatten().collect();
    plain
        .into_iter()
        .map(|(source, paragraph)| (source.into(), paragraph))
        .chain(with_part)
        .collect()
}

/// [`splits`], then the splits of a citation in any order and language.
pub fn all_splits(typed: &str) -> Vec<(String, String)> {
    static CODE: LazyLock<Regex> = pattern!(
        r"(?i)^(.*?),? (?:of )?title ([0-9]+),? (?:of the )?(?:(United States Code|U\.?S\.? Code)|Code of Federal Regulations)$"
    );
    static ASIDE: LazyLock<Regex> = pattern!(r"^\((?:\p{Lu}\p{Ll}+|NSW|ACT|[NSW][ATZ]|UK|EU)\)");
    // Chinese puts a law's name in its own kind of quotes.
    let unquoted = typed.replace('《', "").replace('》', " ");
    let typed = if typed.contains('#') { typed.trim() } else { unquoted.trim() };
    if let Some(found) = CODE.captures(typed) {
        let code = if found.get(3).is_some() { "USC" } else { "CFR" };
        return all_splits(&format!("{} {code} {}", &found[2], &found[1]));
    }
    let own = |(source, paragraph): (String, &str)| {
        (source, ASIDE.replace(paragraph, "").trim().to_string())
    };
    let mut all = Vec::from_iter(splits(typed).into_iter().map(own));
    if typed.contains('#') {
        return all;
    }
    // `Rule 3310(a)`, where the source is that rule, and `民法第2条`.
    for (at, _) in typed.match_indices(['(', '第']).take(MAX_PLACES) {
        let (source, paragraph) = typed.split_at(at);
        let number = source.rsplit(' ').next().filter(|it| starts_with_digit(it));
        all.push((source.trim().into(), paragraph.into()));
        all.extend(number.map(|number| (source.trim().into(), format!("{number}{paragraph}"))));
    }
    // `artículo 31, de la Ley 99`. The words between are tried as the source's own too.
    for (at, _) in typed.match_indices([' ', '\'', '’']).take(MAX_PLACES) {
        let (mut paragraph, source) = typed.split_at(at);
        while let Some((rest, word)) = paragraph.rsplit_once(' ') {
            if !(List::Of.has(word) || List::The.has(word) || word == "to")
                || word.len() == 1 && !rest.ends_with(',') && word != "l"
            {
                break;
            }
            paragraph = rest;
        }
        all.push((
            source.trim_start_matches([' ', '\'', '’']).into(),
            paragraph.trim_end_matches(',').into(),
        ));
    }
    let mut seen = HashSet::new();
    all.retain(|split| !split.0.is_empty() && seen.insert(split.clone()));
    all
}

/// Whether two numbers with one key differ in a joint that makes them two provisions, as `5-7` and
/// `21^1` do from `5(7)` and `21(1)`.
pub fn are_joined_otherwise(typed: &str, id: &str) -> bool {
    static JOINT: LazyLock<Regex> = pattern!(r"[0-9]\)? ?[-^] ?\(?[0-9]|\) ?- ?\(");
    let count = |number: &str| JOINT.find_iter(&bare_number(number)).count();
    // `B-2` is a second B.
    let is_repeat = id.trim_end_matches(char::is_numeric).ends_with('-');
    count(typed) != count(id) || is_repeat && typed.trim_end().ends_with(')')
}

fn plain_splits(typed: &str) -> Vec<(&str, &str)> {
    let typed = typed.trim();
    if let Some((source, paragraph)) = typed.split_once('#') {
        return vec![(source.trim(), paragraph.trim())];
    }
    let mut splits = vec![(typed, "")];
    for (at, _) in typed.rmatch_indices(|ch: char| ch.is_whitespace() || ch == '§' || ch == ',') {
        let (source, paragraph) = typed.split_at(at);
        if !source.ends_with([' ', ',', '§']) && !source.is_empty() {
            splits.push((source, paragraph.trim()));
        }
    }
    // `Article 5 GDPR`, and `section 3 of the Act`.
    if bare_number(typed).len() < typed.len() {
        for (at, _) in typed.match_indices(' ') {
            let (paragraph, source) = typed.split_at(at);
            let source = source.trim().trim_start_matches("of ").trim_start_matches("the ");
            splits.push((source, paragraph.trim_end_matches(',')));
        }
    }
    splits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ways_of_typing_a_number_share_a_key() {
        for same in [
            &["37(1)(c)", "Art. 37(1)(c)", "article 37 (1) (C)", "Art.37(1)(c)"][..],
            &["12.1(a)", "§ 12.1(a)", "§12.1(a)", "sec. 12.1(a)", "Section 12.1(a)."],
            &["AC-2(1)", "ac-2.1", "AC-02(01)", "ac–02.01"],
            &["V2.1.1", "2.1.1", "v2.01.1"],
            &["17A", "s. 17A", "s17a"],
            &["1er", "Art. 1"],
            &["chapter-IV", "ch. 4", "Chapter IV"],
            &["5bis(1)", "Art. 5 bis (1)", "5-bis(1)"],
            &["5(1)(a)", "Article 5, paragraph 1, point (a)", "§ 5 Abs. 1 lit. a"],
        ] {
            for typed in same {
                assert_eq!(paragraph_key(typed), paragraph_key(same[0]), "{typed}");
            }
        }
    }

    #[test]
    fn other_numbers_keep_their_own_key() {
        for (one, other) in
            [("SC-7", "7"), ("scope", "ope"), ("4.10", "4.1"), ("100", "10"), ("12a", "12(a)")]
        {
            assert_ne!(paragraph_key(one), paragraph_key(other));
        }
    }
}
