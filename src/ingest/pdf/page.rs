//! Gathers glyphs into spans and lines. From here on text runs to the right and `y` grows downward.

use unicode_normalization::UnicodeNormalization;

use super::{
    paint::{Drawing, Glyph, Sight},
    shapes::Point,
};
use crate::{ingest::raised as marks, model::typography::in_script};

/// A gap of this many ems parts two words.
const WORD_GAP: f64 = 0.13;
/// A gap of this many ems may part two cells or columns.
const SPAN_GAP: f64 = 0.75;
const MAX_SPANS: usize = 5000;

pub const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

/// Words on one baseline with no wide gap between them.
#[derive(Clone, Debug)]
pub struct Span {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub y: f64,
    pub size: f64,
    /// Whether all its letters are bold.
    pub bold: bool,
    /// Its place in the order of drawing, which mostly goes cell by cell and column by column.
    pub order: usize,
}

/// Spans that share a baseline, from the left. There is at least one.
#[derive(Clone, Debug)]
pub struct Line {
    pub spans: Vec<Span>,
    pub y: f64,
    pub size: f64,
}

/// A ruled line: where it lies on one axis, and its extent along the other.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub at: f64,
    pub from: f64,
    pub to: f64,
}

pub struct Page {
    pub width: f64,
    pub height: f64,
    pub lines: Vec<Line>,
    /// The horizontal ones, from the top.
    pub rules: Vec<Rule>,
    /// What shows as a line: the horizontal ones, and the upright ones.
    pub bars: [Vec<Rule>; 2],
    /// The baselines of spans that are wholly struck, from the top.
    pub struck: Vec<f64>,
    /// Text that runs in another direction than most of the page's.
    pub turned: String,
    /// Whether pictures cover much of it.
    pub is_pictured: bool,
}

impl Line {
    pub fn left(&self) -> f64 {
        self.spans[0].left
    }

    pub fn right(&self) -> f64 {
        self.spans[self.spans.len() - 1].right
    }

    pub fn is_bold(&self) -> bool {
        let worded =
            |span: &&Span| self.spans.len() == 1 || span.text.contains(char::is_alphabetic);
        self.spans.iter().any(|span| span.bold)
            && self.spans.iter().filter(worded).all(|it| it.bold)
    }

    pub fn text(&self) -> String {
        self.spans.iter().map(|span| span.text.as_str()).collect::<Vec<_>>().join(" ")
    }
}

impl Page {
    /// None if the text is scattered over more pieces than any page of reading matter has.
    pub fn new(
        drawing: Drawing,
        corners: [Point; 2],
        strike: impl FnOnce(&mut [Glyph], &[Rule]),
    ) -> Option<Self> {
        let count = |turns| drawing.glyphs.iter().filter(|it| it.turns == Some(turns)).count();
        let turns = (0..4).rev().max_by_key(|turns| count(*turns)).unwrap_or(0);
        let turn = |(x, y): Point| [(x, -y), (y, x), (-x, y), (-y, -x)][turns];
        let [one, other] = corners.map(turn);
        let (width, height) = ((one.0 - other.0).abs(), (one.1 - other.1).abs());
        let place =
            |point| (turn(point).0 - one.0.min(other.0), turn(point).1 - one.1.min(other.1));
        let (mut upright, mut turned) = (Vec::new(), String::new());
        for glyph in drawing.glyphs {
            let (from, to) = (place(glyph.from), place(glyph.to));
            if glyph.turns != Some(turns) {
                turned.push_str(&glyph.text);
            } else if (from.0 + from.1 + to.0 + glyph.size).is_finite() && !glyph.text.is_empty() {
                upright.push(Glyph { from, to, ..glyph });
            }
        }
        let both_ways = |lines: &[(Point, Point)]| {
            let placed = || lines.iter().map(|(from, to)| (place(*from), place(*to)));
            [rules(placed()), rules(placed().map(|(from, to)| ((from.1, from.0), (to.1, to.0))))]
        };
        let ([rules, walls], bars) =
            (both_ways(&drawing.shapes.strokes), both_ways(&drawing.shapes.bars));
        strike(&mut upright, &bars[0]);
        let (struck, spans): (Vec<_>, Vec<_>) =
            spans(upright, &walls).into_iter().partition(|it| it.text.is_empty());
        let mut struck = Vec::from_iter(struck.iter().map(|span| span.y));
        struck.sort_by(f64::total_cmp);
        if spans.len() > MAX_SPANS {
            return None;
        }
        let mut lines = lines(spans);
        for line in &mut lines {
            line.spans.dedup_by(|next, span| absorb(span, next, &walls));
            join_justified(line, &walls);
        }
        Some(Self {
            width,
            height,
            lines,
            rules,
            bars,
            struck,
            turned: turned.trim().into(),
            is_pictured: drawing.pictured > 0.3 * width * height,
        })
    }
}

/// Justification may stretch every space of a line as wide as the gap between two cells.
fn join_justified(line: &mut Line, walls: &[Rule]) {
    let gap = |pair: &[Span]| pair[1].left - pair[0].right;
    let Some(last) = line.spans.windows(2).last().map(gap) else { return };
    let is_even = |pair: &&[Span]| (gap(pair) - last).abs() < 0.08 * line.size;
    let count = line.spans.windows(2).rev().take_while(is_even).count();
    let words = &line.spans[line.spans.len() - 1 - count..];
    let lower = words.iter().filter(|it| it.text.starts_with(char::is_lowercase)).count();
    let is_walled = walls.iter().any(|it| {
        (words[0].right..line.right()).contains(&it.at) && (it.from..it.to).contains(&line.y)
    });
    if count >= 3 && lower >= 2 && last < 4.0 * line.size && !is_walled {
        for word in line.spans.split_off(line.spans.len() - count) {
            let first = line.spans.last_mut().expect("the first word is left");
            first.text += &format!(" {}", word.text);
            first.right = word.right;
            first.bold &= word.bold;
        }
    }
}

/// The level strokes, with those that touch joined.
fn rules(strokes: impl Iterator<Item = (Point, Point)>) -> Vec<Rule> {
    let level = strokes.filter(|(from, to)| (from.1 - to.1).abs() < 0.5);
    let rule =
        |(a, b): (Point, Point)| Rule { at: a.1.round(), from: a.0.min(b.0), to: a.0.max(b.0) };
    let mut rules: Vec<Rule> = level.map(rule).collect();
    rules.sort_by(|a, b| a.at.total_cmp(&b.at).then(a.from.total_cmp(&b.from)));
    rules.dedup_by(|next, rule| {
        let touches = next.at == rule.at && next.from <= rule.to + 1.5;
        if touches {
            rule.to = rule.to.max(next.to);
        }
        touches
    });
    rules
}

fn spans(glyphs: Vec<Glyph>, walls: &[Rule]) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    // The right edge of the first space since the last letter, and where that letter began.
    let (mut space, mut last_start) = (None, f64::MIN);
    for mut glyph in glyphs {
        let (x, y) = glyph.from;
        if glyph.text.trim().is_empty() {
            space = space.or(Some(glyph.to.0));
            continue;
        }
        // A struck glyph still takes up its room.
        if glyph.sight == Sight::Struck {
            glyph.text.clear();
        }
        let (space, last_start) = (space.take(), std::mem::replace(&mut last_start, x));
        let is_letter = glyph.text.contains(char::is_alphanumeric);
        let Some(span) = spans.last_mut().filter(|span| continues(span, &glyph, space, walls))
        else {
            let (left, right, order) = (x, glyph.to.0.max(x), spans.len());
            let (size, bold) = (glyph.size, glyph.bold || !is_letter);
            spans.push(Span { text: glyph.text, left, right, y, size, bold, order });
            continue;
        };
        let em = span.size.max(glyph.size);
        if (x - last_start).abs() < 0.05 * em
            && !glyph.text.is_empty()
            && span.text.ends_with(&glyph.text)
            && span.right > x + 0.15 * em
        {
            // Drawn twice, to look bold.
            continue;
        }
        if glyph.size > 1.15 * span.size && y - span.y > 0.15 * em {
            span.text = raised(&span.text);
        }
        let gap = x - span.right;
        let is_parted = gap > WORD_GAP * em || space.is_some() && gap > 0.03 * em;
        if is_parted && !span.text.is_empty() && !span.text.ends_with(' ') {
            span.text.push(' ');
        }
        let accent = span.text.chars().next_back().and_then(combining).filter(|_| gap < -0.2 * em);
        if let Some(accent) = accent {
            // TeX draws an accent and then moves back to draw its letter.
            span.text.pop();
            span.text.extend(glyph.text.replace('ı', "i").chars().chain([accent]).nfc());
        } else if glyph.size < 0.87 * span.size && span.y - y > 0.15 * em {
            match glyph.text.starts_with(char::is_alphabetic) {
                true => span.text.extend([marks::RAISE, &glyph.text, marks::END]),
                false => span.text.push_str(&raised(&glyph.text)),
            }
        } else if glyph.size < 0.87 * span.size && y - span.y > 0.08 * em && is_letter {
            span.text.extend([marks::LOWER, &glyph.text, marks::END]);
        } else {
            // Symbols often come from a fallback font of another size.
            let is_first_letter = is_letter && !span.text.chars().rev().any(char::is_alphanumeric);
            if is_first_letter || is_letter && glyph.size > span.size {
                (span.size, span.y) = (glyph.size, y);
            }
            span.bold &= glyph.bold || !is_letter;
            span.text.push_str(&glyph.text);
        }
        span.right = span.right.max(glyph.to.0);
    }
    for span in &mut spans {
        span.text = marks::resolve(span.text.trim_end()).into();
        span.bold &= span.text.contains(char::is_alphanumeric);
    }
    spans
}

fn continues(span: &Span, glyph: &Glyph, space: Option<f64>, walls: &[Rule]) -> bool {
    let ((x, y), em) = (glyph.from, span.size.max(glyph.size));
    let gap = x - span.right;
    let is_one_space = space.is_some_and(|end| (x - end).abs() < 0.05 * em) && gap < 3.0 * em;
    (y - span.y).abs() < 0.55 * em
        && gap > -em
        && x >= span.left - 0.3 * em
        && (gap < 0.15 * em || is_one_space || gap < SPAN_GAP * em && !is_walled(span, x, walls))
}

/// Whether an upright rule stands between `span` and `x`.
fn is_walled(span: &Span, x: f64, walls: &[Rule]) -> bool {
    let after = &walls[walls.partition_point(|wall| wall.at < span.right - 1.0)..];
    let mut between = after.iter().take_while(|wall| wall.at <= x);
    between.any(|wall| wall.from < span.y - 0.6 * span.size && wall.to > span.y)
}

pub fn raised(text: &str) -> String {
    text.chars().map(|ch| in_script(ch, 0, 1).unwrap_or(ch)).collect()
}

fn combining(accent: char) -> Option<char> {
    let at = "`´ˆ˜¯˘˙¨˚˝ˇ¸".chars().position(|known| known == accent)?;
    "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}"
        .chars()
        .nth(at)
}

/// Sorts spans into lines, from the top.
pub fn lines(mut spans: Vec<Span>) -> Vec<Line> {
    spans.sort_by(|a, b| a.y.total_cmp(&b.y));
    let mut lines: Vec<Line> = Vec::new();
    for span in spans {
        match lines.last_mut() {
            Some(line) if span.y - line.y < 0.4 * line.size.max(span.size) => line.spans.push(span),
            _ => lines.push(Line { y: span.y, size: span.size, spans: vec![span] }),
        }
    }
    for line in &mut lines {
        line.spans.sort_by(|a, b| a.left.total_cmp(&b.left));

        if let Some(longest) = line.spans.iter().max_by_key(|span| span.text.len()) {
            (line.y, line.size) = (longest.y, longest.size);
        }
    }
    lines
}

/// Joins neighbours that were drawn out of turn, and drops a span drawn twice.
fn absorb(span: &mut Span, next: &Span, walls: &[Rule]) -> bool {
    let (gap, em) = (next.left - span.right, span.size.max(next.size));
    if next.text == span.text && next.left - span.left < 0.15 * em {
        return true;
    }
    let is_adjacent = gap < 0.35 * em && gap > -em && !is_walled(span, next.left, walls);
    if is_adjacent {
        span.text.extend((gap > WORD_GAP * em).then_some(' '));
        span.text.push_str(&next.text);
        (span.right, span.bold) = (span.right.max(next.right), span.bold && next.bold);
    }
    is_adjacent
}

/// The value with the greatest weight, to the nearest quarter.
pub fn commonest(values: impl Iterator<Item = (f64, usize)>) -> Option<f64> {
    let mut weights = std::collections::BTreeMap::<i64, usize>::new();
    for (value, weight) in values {
        *weights.entry((value * 4.0).round() as i64).or_default() += weight;
    }
    weights.into_iter().rev().max_by_key(|(_, weight)| *weight).map(|(at, _)| at as f64 / 4.0)
}
