//! Decides where one paragraph ends and the next begins, and which are headings.

use super::marker::{after_bullet, after_number, is_weak_bullet};
use super::page::{Line, commonest};
use crate::ingest::layout::ends_clause;

/// A line of running text, with what its surroundings say about it.
pub struct TextLine {
    pub line: Line,
    pub text: String,
    /// The distance from the line above. None at the top of a page or a column.
    pub gap: Option<f64>,
    /// The left and right edge of its page's or column's text.
    pub margins: (f64, f64),
    pub is_on_cover: bool,
}

impl TextLine {
    pub fn indent(&self) -> f64 {
        self.line.left() - self.margins.0
    }

    /// What follows its bullet, if it has one.
    pub fn bulleted(&self) -> Option<&str> {
        let first = &self.line.spans[0].text;
        let is_weak = self.line.spans.len() > 1 && is_weak_bullet(first);
        after_bullet(&self.text).or_else(|| is_weak.then(|| self.text[first.len()..].trim_start()))
    }

    /// The room left at its end once the first word of `next` is added.
    fn room_for(&self, next: &Self) -> f64 {
        let span = &next.line.spans[0];
        let word = span.text.split(' ').next().unwrap_or_default().chars().count() + 1;
        let width =
            (span.right - span.left) * word as f64 / span.text.chars().count().max(1) as f64;
        self.margins.1 - self.line.right() - width
    }
}

/// How a document sets its running text.
pub struct Style {
    size: f64,
    is_bold: bool,
    /// The distance between the lines of a paragraph, in ems.
    leading: f64,
}

impl Style {
    pub fn new(lines: &[&TextLine]) -> Self {
        let size = commonest(lines.iter().map(|it| (it.line.size, it.text.len()))).unwrap_or(10.0);
        let length = |bold| -> usize {
            lines.iter().filter(|it| it.line.is_bold() == bold).map(|it| it.text.len()).sum()
        };
        // A line that starts in the middle of a sentence shows the spacing within paragraphs.
        let gaps = lines.windows(2).filter_map(|pair| {
            let runs_on = pair[1].text.starts_with(char::is_lowercase)
                && after_number(&pair[1].text).is_none()
                && !ends_clause(&pair[0].text);
            Some((10.0 * pair[1].gap.filter(|_| runs_on)? / pair[1].line.size, 1))
        });
        let leading = commonest(gaps).map_or(1.3, |gap| (gap / 10.0).clamp(1.0, 2.6));
        Self { size, is_bold: length(true) > 2 * length(false), leading }
    }

    /// Whether `next` begins a new paragraph after the lines of `open`.
    pub fn parts(&self, open: &[TextLine], next: &TextLine) -> bool {
        let Some(last) = open.last() else { return true };
        let size = last.line.size.max(next.line.size);
        // Some writers keep one leading for every size, and some space lines unevenly.
        let leading = open.get(1).and(last.gap).unwrap_or(0.0).max(self.leading * size);
        let is_lower = next.text.starts_with(char::is_lowercase);
        let runs_on = is_lower && !ends_clause(&last.text) && after_number(&next.text).is_none();
        let room = last.room_for(next);
        let width = last.margins.1 - last.margins.0;
        let slack = if runs_on && room < 0.15 * width { 0.6 } else { 0.2 };
        let is_spaced = next.gap.is_some_and(|gap| gap > leading + slack * size);
        let is_resized =
            (last.line.size - next.line.size).abs() > size * if runs_on { 0.2 } else { 0.06 };
        if is_spaced || is_resized || next.bulleted().is_some() {
            return true;
        }
        let is_closed = ends_clause(&last.text) && !last.text.ends_with(',')
            || ["; and", "; or", ", and", ", or", "—"].iter().any(|end| last.text.ends_with(end));
        let is_short = room > if is_closed { 1.5 * size } else { 0.2 * width };
        let is_restyled = last.line.is_bold() != next.line.is_bold();
        if let Some(rest) = after_number(&next.text) {
            // A cross-reference may fall at the start of a line too.
            let hangs =
                next.line.spans.len() > 1 && after_number(&next.line.spans[0].text) == Some("");
            let is_outdented = next.indent() < last.indent() - size && open.len() > 1;
            let number = &next.text[..next.text.len() - rest.len()];
            let is_lettered = number.trim_end().ends_with([')', '.']);
            let is_worded = is_lettered || !rest.starts_with(char::is_lowercase);
            if hangs && (is_closed || is_worded)
                || is_worded && (is_closed || is_outdented || is_restyled || room > 3.0 * size)
            {
                return true;
            }
        }
        let is_title = open.iter().all(|it| it.line.is_bold()) && is_restyled;
        let is_sentence = is_closed && !is_lower;
        let shifts = open.len() > 1 && (next.indent() - last.indent()).abs() > 0.8 * size;
        is_short && (!is_lower || is_closed || room > 0.5 * width)
            || is_title && !is_lower
            || is_sentence && (shifts || is_restyled)
    }

    /// How prominent a paragraph is, if it is a heading.
    pub fn prominence(&self, lines: &[TextLine], text: &str) -> Option<u32> {
        let size = lines.iter().map(|it| it.line.size).fold(f64::MAX, f64::min);
        let is_bold = !self.is_bold && lines.iter().all(|it| it.line.is_bold());
        let is_label = after_number(text) == Some("");
        let is_clause =
            ends_clause(text) && !is_label && (text.len() > 60 || after_number(text).is_none());
        let stands_out = size > 1.25 * self.size && !(is_clause && lines.len() > 1)
            || (size > 1.07 * self.size || is_bold && size > 0.85 * self.size) && !is_clause;
        let is_worded = text.contains(char::is_alphanumeric) && lines[0].bulleted().is_none();
        let is_title = lines[0].is_on_cover && after_number(text).is_none();
        (stands_out && is_worded && !is_title && lines.len() <= 3 && text.len() <= 200)
            .then(|| (size.min(1000.0) * 2.0).round() as u32 * 2 + u32::from(is_bold))
    }
}
