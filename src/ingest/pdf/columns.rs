//! Divides a page into the regions that are read one after another.

use super::page::{self, Line, Page, Span};

/// Lines that are read from top to bottom: a page, or a column of one.
pub struct Region {
    pub lines: Vec<Line>,
    pub is_column: bool,
}

const MAX_DEPTH: usize = 4;
/// Fewer lines side by side could be a row of a table.
const MIN_LINES: usize = 4;

pub fn regions(page: &mut Page) -> Vec<Region> {
    let mut out = Vec::new();
    let lines = std::mem::take(&mut page.lines);
    divide(Region { lines, is_column: false }, page, 0, &mut out);
    out
}

fn divide(mut region: Region, page: &Page, depth: usize, out: &mut Vec<Region>) {
    let band_at = |x: f64| {
        let crosses = |line: &Line| line.spans.iter().any(|span| span.left < x && span.right > x);
        let mut start = 0;
        region.lines.split(crosses).find_map(|band| {
            let offset = start;
            start += band.len() + 1;
            let within = columns(band, x, page)?;
            Some((x, offset + within.start..offset + within.end))
        })
    };
    let bands =
        gutters(&region.lines).into_iter().filter(|_| depth < MAX_DEPTH).filter_map(band_at);
    let found = bands.min_by_key(|(_, band)| std::cmp::Reverse(band.len()));
    let Some((x, band)) = found else {
        out.extend(Some(region).filter(|region| !region.lines.is_empty()));
        return;
    };
    let below = region.lines.split_off(band.end);
    let spans = region.lines.drain(band.start..).flat_map(|line| line.spans);
    let (left, right) = spans.partition(|span| span.left < x);
    let is_column = region.is_column;
    let column = |spans| Region { lines: page::lines(spans), is_column: true };
    for part in [region, column(left), column(right), Region { lines: below, is_column }] {
        divide(part, page, depth + 1, out);
    }
}

/// Places just left of where spans start in the middle of the text, the commonest first.
fn gutters(lines: &[Line]) -> Vec<f64> {
    let (left, right) = extent(lines.iter().flat_map(|line| &line.spans));
    let middle = left + 0.28 * (right - left)..left + 0.72 * (right - left);
    let starts = lines.iter().flat_map(|line| &line.spans).map(|span| span.left.floor() - 2.0);
    let mut starts: Vec<f64> = starts.filter(|x| middle.contains(x)).collect();
    starts.sort_by(f64::total_cmp);
    let mut groups: Vec<&[f64]> = starts.chunk_by(|a, b| a == b).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let mut gutters: Vec<f64> = groups.iter().take(10).map(|group| group[0]).collect();
    // Hanging numbers start further left than their text, and belong to its column.
    gutters.sort_by(f64::total_cmp);
    gutters
}

fn extent<'a>(spans: impl Iterator<Item = &'a Span>) -> (f64, f64) {
    spans.fold((f64::MAX, f64::MIN), |(left, right), span| {
        (left.min(span.left), right.max(span.right))
    })
}

/// Which lines of a band that nothing crosses at `x` are columns of prose, and not a table.
fn columns(band: &[Line], x: f64, page: &Page) -> Option<std::ops::Range<usize>> {
    let has_right = |line: &Line| line.right() > x;
    // Lines on the right that lie above both columns, such as a date, are read before them.
    let start = band.iter().position(|line| line.left() < x)?.saturating_sub(1);
    let band = &band[start..];
    let spans = || band.iter().flat_map(|line| &line.spans);
    let (left, right): (Vec<&Span>, Vec<&Span>) = spans().partition(|span| span.left < x);
    let width = |side: &[&Span]| {
        let (from, to) = extent(side.iter().copied());
        to - from
    };
    let full = |side: &[&Span]| {
        let least = 0.6 * width(&left).min(width(side).max(0.6 * width(&left)));
        let is_full = |span: &&&Span| span.right - span.left > least && span.text.contains(' ');
        side.iter().filter(is_full).count()
    };
    let left_lines = band.iter().filter(|line| line.left() < x).count();
    let beside = band.iter().filter(|line| has_right(line)).count();
    let is_prose = full(&left) >= MIN_LINES
        && full(&left) * 3 >= left_lines
        && width(&left) > 0.18 * page.width
        && full(&right) * 4 >= beside.max(1);
    if !is_prose {
        return None;
    }
    // A table is drawn row by row, and so returns to its left side again and again.
    let mut drawn: Vec<&Span> = spans().collect();
    drawn.sort_by_key(|span| span.order);
    let returns: Vec<&[&Span]> =
        drawn.windows(2).filter(|it| it[0].left >= x && it[1].left < x).collect();
    let (top, bottom) = (band[0].y, band[band.len() - 1].y);
    let crossing = page.rules.iter().filter(|rule| rule.from < x - 20.0 && rule.to > x + 20.0);
    let is_ruled = crossing.filter(|rule| (top..bottom).contains(&rule.at)).count() > 1;
    let runs_on = |side: &[&Span]| {
        side.iter().filter(|span| span.text.starts_with(char::is_lowercase)).count() * 3
            > side.len()
    };
    let is_line_by_line =
        returns.len() * 10 >= beside.min(left_lines) * 8 && beside >= 2 * MIN_LINES;
    match returns.as_slice() {
        [] => Some(start..start + band.len()),
        _ if is_ruled => None,
        // What follows the columns, or a right column that was drawn first.
        [pair] => {
            let end = band.iter().position(|line| line.y >= pair[1].y - 1.0).unwrap_or(0);
            let is_below = !band[end..].iter().any(has_right);
            let end = if is_below { end } else { band.len() };
            (end >= MIN_LINES && (is_below || beside >= 2 * MIN_LINES))
                .then_some(start..start + end)
        }
        _ => (is_line_by_line && runs_on(&left) && runs_on(&right))
            .then_some(start..start + band.len()),
    }
}
