//! Which markers open list items?

use std::collections::HashMap;

use super::{
    number::{Counter, Number, Style, gap, settle_numerals},
    unit::{Form, Unit},
};

/// Leaves a number only on sections, numbered rows and list items.
pub fn find(units: Vec<Unit>) -> Vec<Unit> {
    let mut units = split_stacked(units);
    for unit in
        units.iter_mut().filter(|unit| !unit.section && !matches!(unit.form, Form::Record(_)))
    {
        unit.number.take_if(|number| number.style().is_none());
    }
    let items = units.iter_mut().filter(|unit| !unit.section);
    let mut markers: Vec<&mut Number> = items.filter_map(|unit| unit.number.as_mut()).collect();
    settle_numerals(&mut markers);

    let mut lists: HashMap<Style, Vec<(usize, Vec<u32>)>> = HashMap::new();
    for (at, unit) in units.iter().enumerate().filter(|(_, unit)| !unit.section) {
        if let Some((number, style)) =
            unit.number.as_ref().and_then(|number| Some((number, number.style()?)))
        {
            lists.entry(style).or_default().push((at, number.path.clone()));
        }
    }
    for (style, list) in lists {
        // `A. Smith` and `p. 12` look like markers, so these need the very next or last one.
        let doubtful = style.counter != Counter::Digits && !style.bracketed;
        let follows = |last: &[u32], next: &[u32]| {
            gap(last, next).is_some_and(|gap| gap <= if doubtful { 0 } else { 2 })
        };
        for (place, (at, path)) in list.iter().enumerate() {
            // A list within a list may be written alike, so the one before may be some way back.
            let mut earlier = list[..place].iter().rev().take(if doubtful { 1 } else { 16 });
            let fits = path == &[1] && !(doubtful && style.upper)
                || earlier.any(|(_, last)| follows(last, path))
                || list.get(place + 1).is_some_and(|(_, next)| follows(path, next));
            let unit = &mut units[*at];
            if !fits && !unit.is_counted() && !matches!(unit.form, Form::Record(_)) {
                unit.number = None;
            }
        }
    }
    units
}

/// `§ 7 (1) Words` and `(a)(i) words` each open two levels.
fn split_stacked(units: Vec<Unit>) -> Vec<Unit> {
    let mut split = Vec::with_capacity(units.len());
    for mut unit in units {
        for _ in 0..3 {
            let Some(outer) =
                unit.number.as_ref().filter(|outer| unit.section || outer.style().is_some())
            else {
                break;
            };
            let inner = Number::opening(unit.words()).filter(|inner| {
                inner.style().is_some_and(|style| style.bracketed)
                    && inner.may_open_list()
                    && (inner.kind != outer.kind || inner.value == "i")
            });
            let form = match unit.form {
                Form::Text => Form::Text,
                Form::Item { depth, .. } | Form::More(depth) => Form::More(depth),
                _ => break,
            };
            if inner.is_none() {
                break;
            }
            let words = unit.text.split_off(outer.end);
            split.push(std::mem::replace(&mut unit, Unit::new(form, words)));
        }
        split.push(unit);
    }
    split
}
