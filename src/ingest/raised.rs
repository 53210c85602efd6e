//! Raised and lowered text, written so that no number changes: `10^6`, `m²`, `1st`, `2 1/2`.
//!
//! A reader puts such text between two noncharacters, and resolves a line once it has it whole.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

use crate::model::{pattern, typography::in_script};

pub const RAISE: &str = "\u{fdd1}";
pub const LOWER: &str = "\u{fdd2}";
pub const END: &str = "\u{fdd3}";
const MARKS: [char; 3] = ['\u{fdd1}', '\u{fdd2}', '\u{fdd3}'];

pub fn resolve(text: &str) -> Cow<'_, str> {
    static ADJACENT: LazyLock<Regex> = pattern!(
        r"\x{fdd1}[^\x{fdd1}-\x{fdd3}]*(?:\x{fdd3}\x{fdd1}[^\x{fdd1}-\x{fdd3}]*)*\x{fdd3}|\x{fdd2}[^\x{fdd1}-\x{fdd3}]*(?:\x{fdd3}\x{fdd2}[^\x{fdd1}-\x{fdd3}]*)*\x{fdd3}"
    );
    static FRACTION: LazyLock<Regex> =
        pattern!(r"\x{fdd1}([0-9]+)\x{fdd3} ?[/⁄] ?\x{fdd2}([0-9]+)\x{fdd3}");
    if !text.contains(MARKS) {
        return text.into();
    }
    let text = FRACTION.replace_all(text, " $1/$2");
    let (mut out, mut done) = (String::new(), 0);
    for found in ADJACENT.find_iter(&text) {
        out += &text[done..found.start()].replace(MARKS, "");
        done = found.end();
        let inner = found.as_str().replace(MARKS, "");
        let (words, is_raised) = (inner.trim(), found.as_str().starts_with(RAISE));
        out += &inner[..inner.len() - inner.trim_start().len()];
        let written = written(&out, words, is_raised);
        out += &written;
        // Digits that follow are no part of a power.
        let runs_into = written.starts_with('^') && text[done..].starts_with(char::is_numeric);
        out.extend(
            (runs_into || !words.is_empty() && inner.ends_with(char::is_whitespace)).then_some(' '),
        );
    }
    (out + &text[done..].replace(MARKS, "")).into()
}

fn written(before: &str, words: &str, is_raised: bool) -> String {
    // The mark of a note may stand within, as a noncharacter.
    let is_mark = |ch| ('\u{fdd0}'..='\u{fdef}').contains(&ch);
    if words.contains(is_mark) && !words.starts_with(is_mark) {
        let (own, rest) = words.split_at(words.find(is_mark).unwrap_or(0));
        return written(before, own, is_raised) + rest;
    }
    let after_digit = before.ends_with(|ch: char| ch.is_ascii_digit());
    let in_script: Option<String> =
        words.chars().map(|ch| in_script(ch, 0, if is_raised { 1 } else { 2 })).collect();
    // As in `1st`, `2e`, `no` and `5bis`.
    let is_ending = words.chars().all(char::is_alphabetic)
        && (words.chars().count() > 1 || "eoaºª".contains(words));
    let is_worded = words.contains(char::is_alphanumeric) && !is_ending;
    match in_script {
        _ if is_raised && after_digit && is_worded => format!("^{words}"),
        Some(digits) if is_worded && (is_raised || after_digit) => digits,
        None if is_raised
            && is_worded
            && before.ends_with(char::is_alphabetic)
            && words.starts_with(char::is_alphabetic) =>
        {
            format!("^{words}")
        }
        _ => words.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_number_changes() {
        for (marked, expected) in [
            ("10<6> and 10<−><3>", "10^6 and 10^−3"),
            ("5 m<2>, s<-1>, x<n>, 2<n>", "5 m², s⁻¹, x^n, 2^n"),
            ("1<st>, 2<e>, n<o> 5<bis>", "1st, 2e, no 5bis"),
            ("2<1>/[2> of H[2>O in 101[2>", "2 1/2 of H2O in 101₂"),
            ("10<6>5 <open", "10^6 5 open"),
        ] {
            let marked = marked.replace('<', RAISE).replace('[', LOWER).replace('>', END);
            assert_eq!(resolve(&marked), expected);
        }
    }
}
