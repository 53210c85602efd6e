//! Moves the titles that an Act prints in its margin to just above their sections.

use super::{
    page::{self, Line, Page, Span},
    words::Vocabulary,
};
use crate::ingest::outline::lines::opens_item;

/// A span this share of the page wide is a full line of the main text.
const FULL: f64 = 0.42;
const MIN_NOTES: usize = 3;

/// The spans of one note, by their line and their place in it.
type Note = Vec<(usize, usize)>;

pub fn lift(pages: &mut [Page]) {
    let notes = Vec::from_iter(pages.iter().map(find));
    let each = || {
        pages.iter().zip(&notes).flat_map(|(page, notes)| notes.iter().map(move |it| (page, it)))
    };
    // The first column of a table looks the same, but does not keep beside section numbers.
    let beside = each().filter(|(page, note)| section_beside(page, note).is_some()).count();
    if beside < MIN_NOTES || beside * 10 < each().count() * 6 {
        return;
    }
    let vocabulary = Vocabulary::new(pages);
    for (page, notes) in pages.iter_mut().zip(notes) {
        let mut titles = Vec::new();
        for note in &notes {
            let line = &page.lines[section_beside(page, note).unwrap_or(note[0].0)];
            let mut text = String::new();
            note.iter().for_each(|(line, span)| {
                vocabulary.join(&mut text, &page.lines[*line].spans[*span].text)
            });
            let first = &page.lines[note[0].0].spans[note[0].1];
            let left = line.spans.iter().max_by_key(|it| it.text.len()).map_or(0.0, |it| it.left);
            let title = Span {
                text,
                left,
                right: left + 1.0,
                y: line.y - 0.01,
                size: line.size,
                bold: true,
                ..first.clone()
            };
            // One that stands beside no section, such as a reference to another Act, waits for the page's end.
            let y = if section_beside(page, note).is_some() { title.y } else { page.height };
            titles.push(Line {
                y,
                size: title.size,
                spans: vec![Span { bold: y == title.y, ..title }],
            });
        }
        for (line, span) in notes.into_iter().flatten() {
            page.lines[line].spans[span].text.clear();
        }
        let spans = std::mem::take(&mut page.lines).into_iter().flat_map(|it| it.spans);
        page.lines = page::lines(spans.filter(|it| !it.text.is_empty()).collect());
        page.lines.extend(titles);
        page.lines.sort_by(|one, other| one.y.total_cmp(&other.y));
    }
}

fn find(page: &Page) -> Vec<Note> {
    let spans = || page.lines.iter().flat_map(|line| &line.spans);
    let full = || spans().filter(|span| span.right - span.left > FULL * page.width);
    if full().count() < 3 || page.bars[1].len() > 2 {
        return Vec::new();
    }
    let left = full().map(|span| span.left).fold(f64::MAX, f64::min);
    let right = full().map(|span| span.right).fold(f64::MIN, f64::max);
    let mut notes: Vec<Note> = Vec::new();
    for (row, line) in page.lines.iter().enumerate() {
        for (column, span) in line.spans.iter().enumerate() {
            let is_outside = span.right < left - 2.0 || span.left > right + 2.0;
            if !is_outside
                || span.text.chars().filter(|ch| ch.is_alphabetic()).count() < 2
                || opens_item(&span.text)
            {
                continue;
            }
            let goes_on = |note: &&mut Note| {
                let (row, column) = note[note.len() - 1];
                let above = &page.lines[row].spans[column];
                span.y - above.y < 1.7 * span.size && (span.left < left) == (above.left < left)
            };
            match notes.last_mut().filter(goes_on) {
                Some(note) => note.push((row, column)),
                None => notes.push(vec![(row, column)]),
            }
        }
    }
    notes
}

/// The line that opens a section at about the height where `note` starts.
fn section_beside(page: &Page, note: &Note) -> Option<usize> {
    let (row, column) = note[0];
    let top = &page.lines[row].spans[column];
    let near = (row.saturating_sub(2)..page.lines.len().min(row + 3))
        .filter(|at| (page.lines[*at].y - top.y).abs() < 2.2 * top.size);
    let opens = |at: &usize| {
        page.lines[*at]
            .spans
            .iter()
            .take(3)
            .any(|it| it.text.starts_with(char::is_numeric) && opens_item(&it.text))
    };
    near.filter(opens).min_by_key(|at| at.abs_diff(row))
}
