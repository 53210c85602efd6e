//! What a reader can tell from a line or two, before there are blocks.

pub use super::{number::is_label, unit::is_title};

use super::{
    number::{Kind, Number},
    unit::{leads_on, without_marks},
};

/// `line` as its number and its words. The number is empty if there seems to be none.
pub fn split_number(line: &str) -> (&str, &str) {
    line.split_at(Number::opening(line).map_or(0, |number| number.end))
}

/// True if `text` opens with a list marker or a clause's number, such as `(a)` or `2.1`.
pub fn opens_item(text: &str) -> bool {
    Number::opening(text).is_some_and(|number| {
        number.style().is_some() || number.kind == Kind::Decimal && !number.is_simple()
    })
}

/// True if `text` is a list marker and no more.
pub fn is_marker(text: &str) -> bool {
    Number::whole(without_marks(text).trim()).is_some_and(|number| number.style().is_some())
}

/// True if the line `next` opens an item or a clause, and is not just where `so_far` wrapped.
pub fn breaks_before(so_far: &str, next: &str) -> bool {
    let Some(number) = Number::opening(next) else { return false };
    let cites = so_far.rsplit(' ').next().is_some_and(|word| {
        // `Art.` is short for a word, but `Section.` ends a sentence.
        let open = word.len() <= 4 || !word.ends_with('.');
        open && Number::whole(&format!("{} 1", word.trim_end_matches('s')))
            .is_some_and(|number| number.announced)
    });
    if cites {
        return false;
    }
    let in_list = Number::opening(so_far).is_some_and(|first| {
        let listed = first.style().is_some() && number.style().is_some() && !number.is_first();
        listed
            && first.value != number.value
            && first.style().map(|style| style.bracketed)
                == number.style().map(|style| style.bracketed)
            || is_title(&so_far[first.end..])
    });
    // Prose has `one (1) year` and `in section 1.`, but hardly `a.` or `i.`.
    let evident = number.may_open_list() && next.starts_with(char::is_lowercase);
    (number.set_off || !number.is_simple())
        && (in_list || evident || leads_on(so_far) || so_far.ends_with('.'))
}
