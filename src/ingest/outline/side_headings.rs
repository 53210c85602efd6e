//! Titles that stand above a provision's number, as in `Short title` / `1. This Act may be cited…`.

use std::collections::HashMap;

use super::{
    provisions::{Provision, Role},
    terms,
    unit::{Form, Unit, is_title},
};

/// Gives each provision the line above it, in a document where that is the habit.
pub fn find(provisions: &mut [Provision], units: &[Unit]) {
    let above = Vec::from_iter((0..provisions.len()).map(|at| line_above(provisions, units, at)));
    // For each series: how many members have no title of their own, and how many have one above.
    let mut counts = HashMap::<_, (usize, usize)>::new();
    let key = |it: &Provision| (it.annex.is_some(), it.role == Role::Item);
    for (provision, line) in provisions.iter().zip(&above) {
        if is_untitled(provision, units) {
            let count = counts.entry(key(provision)).or_default();
            count.0 += 1;
            count.1 += usize::from(line.is_some());
        }
    }
    let is_habit = |key, share: usize, least| {
        counts
            .get(&key)
            .is_some_and(|(all, titled)| *titled >= least && titled * 100 >= all * share)
    };
    let in_body = is_habit((false, false), 65, 3);
    for (provision, line) in provisions.iter_mut().zip(above) {
        provision.side_heading = line.filter(|line| {
            // A plain line between two provisions is better with the next than with the last.
            let is_loose = units[*line].form == Form::Text
                && !units[*line].text.ends_with('.')
                && units[line - 1].text.ends_with(['.', ')', ']', '。']);
            match provision.role {
                Role::Section => {
                    is_habit(key(provision), 65, 3) || is_loose && is_habit(key(provision), 15, 4)
                }
                _ => in_body && is_loose && is_habit(key(provision), 10, 5),
            }
        });
    }
}

fn is_untitled(provision: &Provision, units: &[Unit]) -> bool {
    let unit = &units[provision.unit];
    let words = &unit.text[provision.mark.end..];
    let is_sentence = !is_title(words) || words.ends_with('.') && unit.level().is_none();
    !matches!(provision.role, Role::Group(_))
        && !unit.is_stated
        && (is_sentence || words.is_empty() && unit.level().is_none())
}

fn line_above(provisions: &[Provision], units: &[Unit], at: usize) -> Option<usize> {
    let provision = &provisions[at];
    let line = provision.unit.checked_sub(1).filter(|_| is_untitled(provision, units))?;
    let unit = &units[line];
    let last = at.checked_sub(1).map(|last| &provisions[last]);
    let is_taken = last.is_some_and(|last| {
        last.unit == line || last.unit + 1 == line && last.mark.end == units[last.unit].text.len()
    });
    let text = unit.text.trim_start_matches('（');
    let is_short =
        text.split_whitespace().count() <= 16 && text.len() < 200 && !text.contains(". ");
    let is_titled = match unit.form {
        Form::Heading(_) => !unit.is_stated,
        Form::Text => {
            let is_note = text.starts_with(['(', '[', '-']) || text.starts_with(char::is_numeric);
            (is_title(text)
                || is_short && is_title(text.trim_end_matches('.')) && !text.contains(','))
                && !is_note
                && terms::defined(text, false).is_none()
        }
        _ => false,
    };
    (is_titled && !is_taken).then_some(line)
}
