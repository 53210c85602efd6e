//! Reads a ruled table in which cells span others. Its lines say where each cell is.

use std::ops::Range;

use super::{
    page::{Line, Rule},
    table::Table,
    words::Vocabulary,
};
use crate::ingest::cells::{ABOVE, BESIDE};

/// Lines this close together are one.
const NEAR: f64 = 3.0;
const MAX_CELLS: usize = 5000;
/// A cell across the whole table with more lines than this is the text around it, in a frame.
const MAX_BANNER_LINES: usize = 3;

fn distinct(places: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut places = Vec::from_iter(places);
    places.sort_by(f64::total_cmp);
    places.dedup_by(|next, place| *next - *place <= NEAR);
    places
}

/// Whether one of `bars`, which are in order, lies at `at` and passes `along`.
fn is_drawn(bars: &[Rule], at: f64, along: f64) -> bool {
    let near = bars[bars.partition_point(|bar| bar.at < at - NEAR)..].iter();
    near.take_while(|bar| bar.at <= at + NEAR).any(|bar| (bar.from..=bar.to).contains(&along))
}

/// Such tables among `lines`, each with the lines that it takes up.
pub fn find(
    lines: &[Line],
    [rules, walls]: &[Vec<Rule>; 2],
    vocabulary: &Vocabulary,
) -> Vec<(Range<usize>, Table)> {
    let mut walls =
        Vec::from_iter(walls.iter().copied().filter(|wall| wall.to - wall.from > 2.0 * NEAR));
    walls.sort_by(|a, b| a.from.total_cmp(&b.from));
    let mut groups: Vec<(f64, f64, Vec<Rule>)> = Vec::new();
    for wall in walls {
        match groups.last_mut().filter(|(_, bottom, _)| wall.from <= bottom + NEAR) {
            Some((_, bottom, group)) => {
                *bottom = bottom.max(wall.to);
                group.push(wall);
            }
            None => groups.push((wall.from, wall.to, vec![wall])),
        }
    }
    let read = |(top, bottom, mut walls): (f64, f64, Vec<Rule>)| {
        walls.sort_by(|a, b| a.at.total_cmp(&b.at));
        let range =
            lines.partition_point(|it| it.y < top)..lines.partition_point(|it| it.y < bottom);
        let within =
            rules.iter().copied().filter(|rule| (top - NEAR..=bottom + NEAR).contains(&rule.at));
        Some((
            range.clone(),
            table(lines.get(range)?, within.collect(), &walls, [top, bottom], vocabulary)?,
        ))
    };
    groups.into_iter().filter_map(read).collect()
}

fn table(
    lines: &[Line],
    mut rules: Vec<Rule>,
    walls: &[Rule],
    ends: [f64; 2],
    vocabulary: &Vocabulary,
) -> Option<Table> {
    let sides = [
        rules.iter().map(|it| it.from).reduce(f64::min)?,
        rules.iter().map(|it| it.to).reduce(f64::max)?,
    ];
    let xs = distinct(walls.iter().map(|wall| wall.at).chain(sides));
    // An underline ends at no wall.
    rules.retain(|rule| {
        [rule.from, rule.to].iter().all(|end| xs.iter().any(|x| (x - end).abs() <= NEAR))
    });
    let ys = distinct(rules.iter().map(|rule| rule.at).chain(ends));
    let (width, height) = (xs.len() - 1, ys.len() - 1);
    (width > 1 && height > 1 && width * height <= MAX_CELLS).then_some(())?;

    // For each place, the one at which its cell starts.
    let mut owners = vec![vec![(0, 0); width]; height];
    for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column))) {
        let (x, y) = (xs[column].midpoint(xs[column + 1]), ys[row].midpoint(ys[row + 1]));
        owners[row][column] = match () {
            _ if column > 0 && !is_drawn(walls, xs[column], y) => owners[row][column - 1],
            _ if row > 0 && !is_drawn(&rules, ys[row], x) => owners[row - 1][column],
            _ => (row, column),
        };
    }
    let mut rows = vec![vec![String::new(); width]; height];
    let mut counts = vec![0; height];
    for line in lines {
        let row = ys.partition_point(|y| *y < line.y - 0.3 * line.size).checked_sub(1)?;
        *counts.get_mut(row)? += 1;
        for span in &line.spans {
            let owner =
                |x: f64| owners[row].get(xs.partition_point(|at| *at < x).checked_sub(1)?).copied();
            let (row, column) = owner(span.left + 1.0)
                .filter(|it| owner(span.right - NEAR).is_none_or(|end| end.1 <= it.1))?;
            vocabulary.join(&mut rows[row][column], &span.text);
        }
    }
    let is_banner = |row: usize| owners[row].iter().all(|it| it.1 == 0);
    ((0..height).all(|row| !is_banner(row) || counts[row] <= MAX_BANNER_LINES)).then_some(())?;
    // A title across the whole table spans no neighbour, and is better read as text.
    let mut has_spans = false;
    for (row, cells) in rows.iter_mut().enumerate() {
        for (column, cell) in
            cells.iter_mut().enumerate().filter(|(at, _)| owners[row][*at] != (row, *at))
        {
            *cell = if owners[row][column].0 < row { ABOVE } else { BESIDE }.into();
            has_spans |= !is_banner(row);
        }
    }
    let has_header = lines.first()?.is_bold() && !lines.iter().all(Line::is_bold);
    let columns = xs.windows(2).map(|pair| (pair[0], pair[1])).collect();
    has_spans.then_some(Table { columns, rows, has_header })
}
