//! Takes footnotes out of the flow, so that they do not interrupt a paragraph that goes on overleaf.

use super::page::{Line, SUPERSCRIPTS, raised};
use super::words::Vocabulary;

/// Removes the footnotes at the foot of `lines`, and the marks that refer to them. Returns each
/// note's text with the height of its mark.
pub fn take(lines: &mut Vec<Line>, body_size: f64, vocabulary: &Vocabulary) -> Vec<(f64, String)> {
    let small = lines.iter().rposition(|line| line.size > 0.95 * body_size).map_or(0, |at| at + 1);
    let mut notes: Vec<(f64, String)> = Vec::new();
    let (body, foot) = lines.split_at_mut(small);
    let mut kept = small;
    for line in foot.iter().take_while(|_| small > 0) {
        let text = line.text();
        let after = notes.last().map_or(f64::MIN, |(y, _)| *y);
        let opened =
            opening(&text).and_then(|(mark, rest)| Some((unmark(body, mark, after)?, rest)));
        match (opened, notes.last_mut()) {
            (Some((y, rest)), _) => notes.push((y, rest.into())),
            (None, Some((_, note))) => vocabulary.join(note, &text),
            (None, None) => kept += 1,
        }
    }
    if !notes.is_empty() {
        lines.truncate(kept);
    }
    notes
}

/// The number that opens a note, raised or not, and the rest.
fn opening(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('(').unwrap_or(text);
    let rest = match text.trim_start_matches(SUPERSCRIPTS) {
        rest if rest.len() < text.len() => rest,
        _ => text.trim_start_matches(|ch: char| ch.is_ascii_digit()),
    };
    let number = &text[..text.len() - rest.len()];
    (!number.is_empty()).then(|| (number, rest.trim_start_matches(['.', ')', ' '])))
}

/// How doubtful it is that a number between `before` and `after` is a note's mark, if it can be one.
fn doubt(before: &str, after: &str, is_raised: bool) -> Option<u8> {
    let word = before.rsplit(' ').next().unwrap_or_default();
    if before.ends_with(char::is_numeric) && !is_raised
        || before.ends_with(SUPERSCRIPTS)
        || after.starts_with(char::is_numeric)
    {
        None
    } else if is_raised && word.is_empty() && after.trim_start().starts_with(char::is_uppercase) {
        // It may number the sentence that it opens.
        Some(3)
    } else if is_raised {
        // After a number or a short unit, as in `m²`, it is more likely a power.
        Some(u8::from(word.len() <= 2 && word.ends_with(char::is_alphanumeric)))
    } else {
        // Some fonts have raised digits of their own, which pass for plain ones.
        let stem = word.trim_end_matches(['.', ',', ';', ':', ')', '”', '"']);
        let is_word = stem.len() > 2 && stem.ends_with(char::is_alphabetic);
        let is_last = after
            .trim_start_matches(['.', ',', ';', ':'])
            .chars()
            .next()
            .is_none_or(|ch| ch == ' ');
        (is_word && is_last && (stem.len() < word.len() || stem.ends_with(char::is_lowercase)))
            .then_some(2)
    }
}

/// Removes the mark of note `number` from the text and says at what height it stood. It is
/// most likely no higher than `after`, the mark of the note before.
fn unmark(lines: &mut [Line], number: &str, after: f64) -> Option<f64> {
    let raised = raised(number);
    let mut places = Vec::new();
    for (row, line) in lines.iter().enumerate() {
        for (column, span) in line.spans.iter().enumerate() {
            for (at, mark) in
                span.text.match_indices(&raised).chain(span.text.match_indices(number))
            {
                let end = at + mark.len();
                let doubt = doubt(&span.text[..at], &span.text[end..], mark == raised);
                // At the start of a line, it numbers its paragraph.
                let doubt = doubt.filter(|_| column + at > 0);
                places.extend(doubt.map(|doubt| ((line.y < after, doubt), row, column, at, end)));
            }
        }
    }
    let (_, row, column, at, end) = places.into_iter().min()?;
    let text = &mut lines[row].spans[column].text;
    let (before, after) = (&text[..at], &text[end..]);
    let (before, after) =
        before.strip_suffix('(').zip(after.strip_prefix(')')).unwrap_or((before, after));
    *text = format!("{}{after}", before.trim_end());
    Some(lines[row].y)
}
