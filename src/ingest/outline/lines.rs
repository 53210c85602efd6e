//! What a reader can tell from a line or two, before there are blocks.

pub use super::{marks::is_label, unit::is_title};

use super::{
    marks::{Mark, Punctuation, Series},
    unit::{leads_on, without_marks},
};
use crate::model::vocabulary::{self, Level};

/// The mark that `text` most likely opens with. A year or an amount such as `2024 was` is none.
fn likely(text: &str) -> Option<Mark> {
    let is_likely = |mark: &Mark| match mark.style().map(|style| style.punctuation) {
        Some(Punctuation::Bare) => {
            mark.value.chars().all(|ch| ch.is_ascii_digit()) && mark.place[0] < 1000
                || mark.style().is_some_and(|it| it.upper)
        }
        Some(_) => mark.place[0] < 1000,
        None if mark.series == Series::Code => mark.set_off,
        None => {
            mark.set_off || !text[mark.end..].starts_with('(') || text[..mark.end].ends_with(' ')
        }
    };
    Mark::readings(text).into_iter().find(is_likely)
}

/// Whether it marks a list's item, as `(a)` and `1.` do and a bare `1` does not.
fn is_listed(mark: &Mark) -> bool {
    mark.style().is_some() && mark.set_off
}

/// `line` as its number and its words. The number is empty if there seems to be none.
pub fn split_number(line: &str) -> (&str, &str) {
    line.split_at(likely(line).map_or(0, |mark| mark.end))
}

/// True if `text` opens with a list marker or a clause's number, such as `(a)` or `2.1`.
pub fn opens_item(text: &str) -> bool {
    likely(text).is_some_and(|mark| is_listed(&mark) || mark.series == Series::Decimal)
}

/// True if `text` opens with one of those, or with a label such as `Sec. 2.`.
pub fn opens_provision(text: &str) -> bool {
    likely(text).is_some_and(|mark| mark.set_off || mark.series == Series::Decimal)
}

/// True if `text` is a list marker and no more.
pub fn is_marker(text: &str) -> bool {
    let text = without_marks(text);
    likely(text.trim()).is_some_and(|mark| is_listed(&mark) && mark.end == text.trim().len())
}

/// True if the line `next` opens an item or a clause, and is not just where `so_far` wrapped.
pub fn breaks_before(so_far: &str, next: &str) -> bool {
    let Some(mark) = likely(next) else { return false };
    let cites = so_far.rsplit(' ').next().is_some_and(|word| {
        // `Art.` is short for a word, but `Section.` ends a sentence.
        let is_open = word.len() <= 4 || !word.ends_with('.');
        let known = vocabulary::word(word.trim_end_matches('.').trim_end_matches('s'));
        is_open && known.is_some_and(|it| it.is_printed && it.level <= Level::Paragraph)
    });
    if cites {
        return false;
    }
    let punctuation = |mark: &Mark| mark.style().map(|style| style.punctuation);
    let in_list = likely(so_far).is_some_and(|first| {
        let goes_on = is_listed(&mark) && !mark.is_first() && first.value != mark.value;
        goes_on && punctuation(&first) == punctuation(&mark) || is_title(&so_far[first.end..])
    });
    // Prose has `one (1) year` and `in section 1.`, but hardly `a.` or `i.`.
    let is_evident = is_listed(&mark)
        && matches!(mark.value.as_str(), "a" | "i")
        && next.starts_with(char::is_lowercase);
    (mark.set_off || mark.style().is_none())
        && (in_list || is_evident || leads_on(so_far) || so_far.ends_with('.'))
}
