//! Takes footnotes out of the flow, so that they do not interrupt a paragraph that goes on overleaf.

use super::page::{Line, SUPERSCRIPTS};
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
        let opened = opening(&text).and_then(|(mark, rest)| Some((unmark(body, &mark)?, rest)));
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

/// The number that opens a note, as its mark is written, and the rest.
fn opening(text: &str) -> Option<(String, &str)> {
    let text = text.strip_prefix('(').unwrap_or(text);
    let raise = |ch: char| match ch.to_digit(10) {
        Some(digit) => Some(SUPERSCRIPTS[digit as usize]),
        None => SUPERSCRIPTS.contains(&ch).then_some(ch),
    };
    let is_raised = text.starts_with(SUPERSCRIPTS);
    let rest = text
        .trim_start_matches(|ch| raise(ch).is_some() && SUPERSCRIPTS.contains(&ch) == is_raised);
    let mark: String = text[..text.len() - rest.len()].chars().filter_map(raise).collect();
    (!mark.is_empty()).then(|| (mark, rest.trim_start_matches(['.', ')', ' '])))
}

/// Removes `mark` from the text and says at what height it stood.
fn unmark(lines: &mut [Line], mark: &str) -> Option<f64> {
    let mut places = Vec::new();
    for (row, line) in lines.iter().enumerate() {
        for (column, span) in line.spans.iter().enumerate() {
            for (at, _) in span.text.match_indices(mark) {
                let (before, after) = (&span.text[..at], &span.text[at + mark.len()..]);
                if !before.ends_with(SUPERSCRIPTS) && !after.starts_with(SUPERSCRIPTS) {
                    // After a number or a short unit, as in `m²`, it is more likely a power.
                    let word = before.rsplit(' ').next().unwrap_or_default();
                    let is_power = word.len() <= 2 && word.ends_with(char::is_alphanumeric);
                    places.push((is_power, row, column, at));
                }
            }
        }
    }
    let (_, row, column, at) = places.into_iter().min()?;
    let text = &mut lines[row].spans[column].text;
    let (before, after) = (&text[..at], &text[at + mark.len()..]);
    let (before, after) =
        before.strip_suffix('(').zip(after.strip_prefix(')')).unwrap_or((before, after));
    *text = format!("{}{after}", before.trim_end());
    Some(lines[row].y)
}
