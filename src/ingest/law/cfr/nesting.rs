//! Works out how deep each paragraph lies from the numbers alone.
//!
//! The usual order of levels is `(a)(1)(i)(A)`, then italic `(1)` and `(i)`. A number may belong
//! to several series, and only later numbers tell which, so the likeliest outlines are all carried
//! along. Each oddity has a cost, and the cheapest outline of the whole section wins.

const MAX_DEPTH: usize = 9;
const OUTLINES_KEPT: usize = 12;

/// Leaving a level, so that a number that fits two levels stays in the inner one.
const LEAVING: u32 = 1;
/// Text that ends in a colon with no list beneath it.
const EMPTY_INTRODUCTION: u32 = 3;
const LIST_OF_ONE: u32 = 4;
const UNUSUAL_LEVEL: u32 = 6;
const GAP: u32 = 12;
const REPEAT: u32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Letter,
    Digit,
    Roman,
    Capital,
    CapitalRoman,
    ItalicLetter,
    ItalicDigit,
    ItalicRoman,
    /// A defined term, which has no number.
    Term,
}

/// A place in a series. `last` is beyond `first` for a range such as `(6)-(8)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    pub style: Style,
    pub first: usize,
    pub last: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Omitted {
    Nothing,
    /// `(b) * * *`: the words of the paragraph before, which is mostly shown as the way to this one.
    Words,
    /// A line of stars.
    Paragraphs,
}

pub struct Marker {
    /// At least one.
    pub readings: Vec<Reading>,
    /// It stands on the line of the one before, and so lies beneath it.
    pub is_run_in: bool,
    /// Its text leads into a list.
    pub introduces: bool,
    /// What a notice has left out before it.
    pub omitted: Omitted,
}

struct Outline {
    /// The latest number at each open level.
    open: Vec<Reading>,
    cost: u32,
    /// Which outline of the step before this one continues.
    from: usize,
}

/// The depth of each marker, from 0. None is more than one deeper than the one before.
pub fn depths(markers: &[&Marker]) -> Vec<usize> {
    let mut outlines = vec![Outline { open: Vec::new(), cost: 0, from: 0 }];
    let mut trail: Vec<Vec<(usize, usize)>> = Vec::new();
    let mut introduced = false;
    for marker in markers {
        let mut next = Vec::new();
        for (from, outline) in outlines.iter().enumerate() {
            for &reading in &marker.readings {
                for depth in 0..=outline.open.len().min(MAX_DEPTH - 1) {
                    let Some(cost) = cost_after(marker.omitted, &outline.open, depth, reading)
                    else {
                        continue;
                    };
                    let beside = match depth < outline.open.len() {
                        true if marker.is_run_in => 2 * REPEAT,
                        true if introduced => EMPTY_INTRODUCTION,
                        _ => 0,
                    };
                    let open = [&outline.open[..depth], &[reading]].concat();
                    let cost = outline.cost.saturating_add(cost + beside);
                    next.push(Outline { open, cost, from });
                }
            }
        }
        next.sort_by_key(|outline| outline.cost);
        outlines.clear();
        for outline in next {
            if outlines.len() < OUTLINES_KEPT && outlines.iter().all(|o| o.open != outline.open) {
                outlines.push(outline);
            }
        }
        trail.push(outlines.iter().map(|outline| (outline.from, outline.open.len() - 1)).collect());
        introduced = marker.introduces;
    }
    let total = |at: &usize| outlines[*at].cost.saturating_add(closing(&outlines[*at].open));
    let mut best = (0..outlines.len()).min_by_key(total).unwrap_or_default();
    let mut depths = vec![0; markers.len()];
    for (step, depth) in trail.iter().zip(&mut depths).rev() {
        (best, *depth) = step[best];
    }
    depths
}

/// As [`cost`], but numbers may be missing where a notice has left text out.
fn cost_after(omitted: Omitted, open: &[Reading], depth: usize, reading: Reading) -> Option<u32> {
    // `(c)` and `(d)` are numerals too, but no list is so long.
    if omitted == Omitted::Nothing || reading.first > 49 && reading.style != Style::Digit {
        return cost(open, depth, reading);
    }
    let next = open.get(depth).map_or(1, |before| before.last + 1);
    let unbroken = cost(open, depth, Reading { first: reading.first.min(next), ..reading })?;
    let is_beneath = depth == open.len();
    let oddity = match omitted {
        Omitted::Words if !is_beneath => GAP,
        // Nothing can be left out between a paragraph and its first item.
        Omitted::Paragraphs if is_beneath && depth > 0 && reading.first == 1 => GAP,
        _ => 0,
    };
    Some(unbroken + oddity + reading.first.saturating_sub(next).min(24) as u32 / 8)
}

/// The cost of putting `reading` at `depth`, or None if it cannot stand there.
/// Depth 0 is always possible, so every section has an outline.
fn cost(open: &[Reading], depth: usize, reading: Reading) -> Option<u32> {
    let Some(before) = open.get(depth) else {
        return opening(open, reading);
    };
    let left = &open[depth + 1..];
    let leaving = closing(left) + if left.is_empty() { 0 } else { LEAVING };
    let step = match reading.first.checked_sub(before.last) {
        // A section may start again in another style, as terms do after a numbered opening.
        _ if before.style != reading.style => (depth == 0).then(|| REPEAT + gap(reading.first))?,
        _ if reading.style == Style::Term => 0,
        Some(0) | None => REPEAT,
        Some(step) => gap(step),
    };
    Some(leaving + step)
}

fn opening(open: &[Reading], reading: Reading) -> Option<u32> {
    use Style::*;
    let is_open = open.iter().any(|level| level.style == reading.style);
    let level = match (open.last().map(|level| level.style), reading.style) {
        (_, Term) if is_open => return None,
        (None | Some(Term), _) | (_, Term) => 0,
        (Some(Letter), Digit)
        | (Some(Digit), Roman)
        | (Some(Roman), Capital | ItalicLetter)
        | (Some(Capital | ItalicLetter), ItalicDigit)
        | (Some(ItalicDigit), ItalicRoman) => 0,
        // The fifth level where its italics are lost.
        (Some(Capital), Digit) => LEAVING,
        (Some(outer), inner) if outer == inner => REPEAT + UNUSUAL_LEVEL,
        _ if is_open => 2 * UNUSUAL_LEVEL,
        _ => UNUSUAL_LEVEL,
    };
    Some(level + gap(reading.first))
}

/// The cost of a step of this size within a series.
fn gap(step: usize) -> u32 {
    if step == 1 { 0 } else { GAP + step.min(16) as u32 }
}

fn closing(levels: &[Reading]) -> u32 {
    let lists_of_one = levels.iter().filter(|level| level.style != Style::Term && level.last == 1);
    lists_of_one.count() as u32 * LIST_OF_ONE
}
