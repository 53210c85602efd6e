//! Finding words and sentences in a text, typography aside.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::model::{pattern, typography::is_dash};

/// Each character that is no space, with its bytes, and with one kind of quote and of dash.
fn letters(text: &str) -> Vec<(char, Range<usize>)> {
    let plain = |ch: char| match ch {
        '‘' | '’' | '“' | '”' | '"' => '\'',
        _ if is_dash(ch) => '-',
        _ => ch,
    };
    let shown = text.char_indices().filter(|(_, ch)| !ch.is_whitespace() && *ch != '\u{ad}');
    shown.map(|(at, ch)| (plain(ch), at..at + ch.len_utf8())).collect()
}

/// Each place where `text` has these whole words.
pub fn occurrences(text: &str, words: &str) -> Vec<Range<usize>> {
    let wanted = String::from_iter(letters(words).into_iter().map(|(ch, _)| ch));
    let mut plain = String::new();
    let mut places = Vec::new();
    for (ch, bytes) in letters(text) {
        plain.push(ch);
        places.resize(plain.len(), bytes);
    }
    let found = plain.match_indices(&wanted).filter(|_| !wanted.is_empty());
    let spans = found.map(|(at, _)| places[at].start..places[at + wanted.len() - 1].end);
    let is_whole = |span: &Range<usize>| {
        !(text[..span.start].ends_with(char::is_alphanumeric)
            && wanted.starts_with(char::is_alphanumeric)
            || text[span.end..].starts_with(char::is_alphanumeric)
                && wanted.ends_with(char::is_alphanumeric))
    };
    spans.filter(is_whole).collect()
}

pub fn sentences(text: &str) -> Vec<Range<usize>> {
    static BREAK: LazyLock<Regex> = pattern!(r"(\w*)\.[’”)]?(\s+)[‘“(]?\p{Lu}");
    let mut all = Vec::new();
    let mut start = 0;
    for found in BREAK
        .captures_iter(text)
        .filter(|it| !["No", "Art", "Mr", "Ms", "p", "e", "g"].contains(&&it[1]))
    {
        let Some(gap) = found.get(2) else { continue };
        all.push(start..gap.start());
        start = gap.end();
    }
    all.push(start..text.len());
    all
}

/// Puts `new` in place of these bytes, with one space wherever words meet.
pub fn splice(text: &mut String, bytes: Range<usize>, new: &str) {
    let mut joined = String::new();
    let is_replacement = !new.is_empty() && !bytes.is_empty() && !new.starts_with([',', ';', '.']);
    if is_replacement {
        return text.replace_range(bytes, new);
    }
    for part in [
        text[..bytes.start].trim_end_matches(' '),
        new.trim(),
        text[bytes.end..].trim_start_matches(' '),
    ] {
        let is_attached = joined.is_empty()
            || joined.ends_with(['(', '‘', '“', '\n'])
            || part.is_empty()
            || part.starts_with([',', ';', '.', ':', ')', '’', '”', '\n']);
        joined += if is_attached { "" } else { " " };
        joined += part;
    }
    *text = joined;
}

/// The least of two wordings that holds their difference, with three words on either side.
pub fn narrowed(old: &str, new: &str) -> (String, String) {
    let old = Vec::from_iter(old.split_whitespace());
    let new = Vec::from_iter(new.split_whitespace());
    let start = old.iter().zip(&new).take_while(|(one, other)| one == other).count();
    let end = old[start..]
        .iter()
        .rev()
        .zip(new[start..].iter().rev())
        .take_while(|(one, other)| one == other)
        .count();
    let cut = |words: &[&str]| {
        words[start.saturating_sub(3)..words.len() - end.saturating_sub(3)].join(" ")
    };
    (cut(&old), cut(&new))
}

/// Two wordings as they are, and if the old is in small letters, with each use of capitals too.
pub fn capitalised(old: &str, new: &str) -> Vec<(String, String)> {
    let first = |text: &str| {
        let mut letters = text.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let each = |text: &str| Vec::from_iter(text.split(' ').map(first)).join(" ");
    let mut forms = vec![(old.to_string(), new.to_string())];
    if !old.contains(char::is_uppercase) {
        let others = [
            (first(old), first(new)),
            (each(old), each(new)),
            (old.to_uppercase(), new.to_uppercase()),
        ];
        forms.extend(others);
        forms.dedup_by(|one, other| one.0 == other.0);
    }
    forms
}

/// Whether a line is a row of a table.
pub fn is_row(line: &str) -> bool {
    line.contains(" | ") || line.starts_with("| ") || line.ends_with(" |")
}
