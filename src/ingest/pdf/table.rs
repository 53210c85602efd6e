//! Finds tables by the clear channel between their first two columns, and divides them into rows.

use std::ops::Range;

use super::marker::{self, is_marker};
use super::page::{Line, Rule, Span};
use super::words::Vocabulary;
use crate::ingest::{
    cells::BESIDE,
    layout::{ends_clause, is_identifier},
    outline::lines::opens_provision,
};

const MAX_ROW_LINES: usize = 60;
/// The length of the title of a column.
const MAX_TITLE: usize = 40;

pub struct Table {
    /// The left and right edge of each column.
    pub columns: Vec<(f64, f64)>,
    pub rows: Vec<Vec<String>>,
    /// Whether the first row holds the columns' titles.
    pub has_header: bool,
}

/// The tables among `lines`, each with the lines it takes up.
pub fn find(lines: &[Line], rules: &[Rule], vocabulary: &Vocabulary) -> Vec<(Range<usize>, Table)> {
    let mut tables = Vec::new();
    // Lines before `taken` are in a table; those before `listed` are known to be in a list.
    let (mut taken, mut listed) = (0, 0);
    for seed in 0..lines.len() {
        if seed < taken || seed < listed && is_marker(&lines[seed].spans[0].text) {
            continue;
        }
        let Some((range, channel)) = grow(&lines[taken..], seed - taken) else { continue };
        let range = taken + range.start..taken + range.end;
        let grid = Grid::new(&lines[range.clone()], channel, rules, range.start == 0);
        if grid.is_table() {
            taken = range.end;
            tables.push((range, grid.table(vocabulary)));
        } else {
            listed = range.end;
        }
    }
    tables
}

/// The clear space to the right of the first column.
#[derive(Clone, Copy)]
struct Channel {
    left: f64,
    right: f64,
}

impl Channel {
    fn is_before(self, span: &Span) -> bool {
        span.left < self.left
    }

    /// What is left of the channel beside `line`, unless the line blocks it.
    fn beside(mut self, line: &Line) -> Option<Self> {
        for span in &line.spans {
            if self.is_before(span) {
                self.left = self.left.max(span.right);
            } else if span.right > self.right {
                self.right = self.right.min(span.left);
            }
        }
        (self.right - self.left > 0.3 * line.size).then_some(self)
    }
}

/// Whether line `at` is only an identifier, set halfway between two lines of the cell beside it.
fn is_between_lines(lines: &[Line], at: usize) -> bool {
    let line = &lines[at];
    is_identifier(&line.spans[0].text)
        && lines.get(at + 1).is_some_and(|next| {
            next.y - line.y < 0.95 * line.size && next.left() > line.spans[0].right
        })
}

/// The lines around `seed` that leave its first gap clear.
fn grow(lines: &[Line], seed: usize) -> Option<(Range<usize>, Channel)> {
    let (first, size) = (&lines[seed].spans[0], lines[seed].size);
    let beneath = is_between_lines(lines, seed).then(|| lines[seed + 1].left());
    let right = beneath.or(lines[seed].spans.get(1).map(|span| span.left))?;
    // The cells beside a centred or low identifier start above it, but are drawn after it.
    let leads = |line: &Line| line.spans[0].right < first.left && line.spans[0].order < first.order;
    if lines[seed..].iter().take(MAX_ROW_LINES).any(leads) {
        return None;
    }
    let is_bullet = is_marker(&first.text) && marker::after_number(&first.text).is_none();
    let mut channel = Some(Channel { left: first.right, right }).filter(|_| !is_bullet)?;
    let mut range = seed..seed + 1;
    while let Some(line) = lines.get(range.end) {
        let gap = line.y - lines[range.end - 1].y;
        let is_alone = line.spans.len() == 1 && channel.is_before(&line.spans[0]);
        // A short line of the text that follows fits beside the channel too.
        let is_after = is_alone && gap > 1.6 * size && !is_between_lines(lines, range.end);
        let is_larger = line.size > 1.15 * size && line.text().contains(char::is_alphabetic);
        let is_under_heading =
            range.len() == 1 && is_marker(&first.text) && size > 1.15 * line.size;
        match channel.beside(line) {
            Some(narrowed) if !(is_after || is_larger || is_under_heading) && gap < 5.0 * size => {
                channel = narrowed
            }
            _ => break,
        }
        range.end += 1;
    }
    while let Some(line) = range.start.checked_sub(1).map(|at| &lines[at]) {
        // The rest of a row from the page before may lie further off than a line of this one.
        let reach = if is_identifier(&first.text) || range.start < seed { 1.6 } else { 1.3 };
        let is_near = lines[range.start].y - line.y < reach * size && line.size < 1.1 * size;
        match channel.beside(line) {
            Some(narrowed) if is_near && !channel.is_before(&line.spans[0]) => channel = narrowed,
            _ => break,
        }
        range.start -= 1;
    }
    Some((range, channel))
}

fn crosses(span: &Span, x: f64) -> bool {
    span.left < x - 1.0 && span.right > x + 1.0
}

/// Where cells start on most of the lines that reach there. The others span columns.
fn column_starts(lines: &[Line]) -> Vec<f64> {
    let mut lefts =
        Vec::from_iter(lines.iter().flat_map(|line| line.spans.iter().skip(2)).map(|it| it.left));
    lefts.sort_by(f64::total_cmp);
    let crossing =
        |x| lines.iter().filter(|line| line.spans.iter().any(|it| crosses(it, x))).count();
    let aligned = lefts
        .chunk_by(|a, b| b - a < 0.5)
        .filter(|run| run.len() > 1 && run.len() > crossing(run[0]));
    aligned.map(|run| run[0]).collect()
}

struct Grid<'a> {
    lines: &'a [Line],
    channel: Channel,
    columns: Vec<(f64, f64)>,
    /// For each line, whether a rule crosses the channel just above it.
    ruled: Vec<bool>,
    /// The lines on which a cell of the first column starts.
    anchors: Vec<usize>,
    /// Whether nothing lies above it, so that its first lines may end a row begun overleaf.
    is_at_top: bool,
}

impl<'a> Grid<'a> {
    fn new(lines: &'a [Line], channel: Channel, rules: &[Rule], is_at_top: bool) -> Self {
        let starts = column_starts(lines);
        let is_narrow = |span: &&Span| {
            let holds = |it: &&Span| (span.left..span.right).contains(&it.left.midpoint(it.right));
            let divided = lines.iter().filter(|line| line.spans.iter().filter(holds).count() > 1);
            channel.is_before(span)
                || !starts.iter().any(|x| crosses(span, *x))
                || divided.take(2).count() < 2
        };
        let spans = lines.iter().flat_map(|line| &line.spans).filter(is_narrow);
        let mut columns: Vec<(f64, f64)> = spans
            .map(|span| {
                (span.left, if channel.is_before(span) { channel.left } else { span.right })
            })
            .collect();
        columns.sort_by(|a, b| a.0.total_cmp(&b.0));
        columns.dedup_by(|next, column| {
            let overlaps = next.0 <= column.1;
            column.1 = if overlaps { column.1.max(next.1) } else { column.1 };
            overlaps
        });
        let is_ruled = |pair: &[Line]| {
            let below = &rules[rules.partition_point(|rule| rule.at <= pair[0].y)..];
            let mut between =
                below.iter().take_while(|rule| rule.at < pair[1].y - 0.4 * pair[1].size);
            between.any(|rule| rule.from < channel.left - 1.0 && rule.to > channel.right + 1.0)
        };
        let ruled = std::iter::once(false).chain(lines.windows(2).map(is_ruled)).collect();
        let mut grid = Self { lines, channel, columns, ruled, anchors: Vec::new(), is_at_top };
        grid.anchors = grid.find_anchors();
        grid
    }

    fn first(&self, at: usize) -> &Span {
        &self.lines[at].spans[0]
    }

    fn column(&self, span: &Span) -> usize {
        self.columns.partition_point(|column| column.0 <= span.left).saturating_sub(1)
    }

    fn find_anchors(&self) -> Vec<usize> {
        let filled: Vec<usize> =
            (0..self.lines.len()).filter(|at| self.channel.is_before(self.first(*at))).collect();
        let starts_cell = |pair: &&[usize]| {
            let (above, own) = (self.first(pair[0]), self.first(pair[1]));
            let is_near = own.y - above.y < 1.6 * own.size;
            let wraps = own.order == above.order + 1 || own.text.starts_with(char::is_lowercase);
            !is_near || !wraps || self.ruled[pair[0] + 1..=pair[1]].contains(&true)
        };
        let later = filled.windows(2).filter(starts_cell).map(|pair| pair[1]);
        filled.first().copied().into_iter().chain(later).collect()
    }

    /// Numbers hanging beside their clauses also leave a channel, but are read as running text.
    fn is_table(&self) -> bool {
        let has_cells = |line: &&Line| {
            // In a list, only the first spans of a line are markers, and one stretch of words follows.
            let mut words = line.spans.iter().skip_while(|span| is_marker(&span.text));
            words
                .next()
                .is_some_and(|first| words.any(|span| self.column(span) != self.column(first)))
        };
        let count = self.lines.iter().filter(has_cells).count();
        let numbered = || self.anchors.iter().filter(|at| is_identifier(&self.first(**at).text));
        let is_boxed =
            self.ruled.iter().filter(|ruled| **ruled).count() * 2 >= self.anchors.len().max(1);
        // A stray word or two beside many lines of numbered prose makes no table.
        let opens_clause = |line: &&Line| line.spans.iter().any(|span| opens_provision(&span.text));
        let clauses =
            self.lines.iter().filter(opens_clause).count().saturating_sub(numbered().count());
        if !is_boxed && count * 6 <= self.lines.len() && clauses * 2 >= count.max(1) {
            return false;
        }
        count >= 2
            || count == 1
                && (numbered().count() > 0
                    || is_boxed
                    || self.after_titles(self.lines.len()).is_some())
            || numbered().count() > 0 && (is_boxed && self.anchors.len() > 1 || self.is_centred())
    }

    /// Whether identifiers stand beside the middle of their rows, and not at the top.
    fn is_centred(&self) -> bool {
        (0..self.anchors.len()).any(|index| {
            let at = self.anchors[index];
            is_between_lines(self.lines, at) || self.drawn_top(index).is_some_and(|top| top < at)
        }) || self.is_first_centred()
    }

    /// Whether the first identifier has as many lines of the cell beside it above it as below.
    fn is_first_centred(&self) -> bool {
        let Some(&at) = self.anchors.first() else { return false };
        let end = self.anchors.get(1).copied().unwrap_or(self.lines.len());
        let (Some(above), Some(cell)) = (self.lines[..at].last(), self.lines[at].spans.get(1))
        else {
            return false;
        };
        // The line above may as well be a title or the end of a clause, but then does not run on.
        let runs_on = (above.left() - cell.left).abs() < 1.0
            && above.is_bold() == cell.bold
            && above.right() > cell.left + 0.5 * (cell.right - cell.left)
            && !ends_clause(&above.text());
        runs_on && end > 2 * at && !self.is_at_top
    }

    /// The first line of a row, if it was drawn after the row above and began with its first cell.
    fn drawn_top(&self, index: usize) -> Option<usize> {
        let at = self.anchors[index];
        let from = index.checked_sub(1).map_or(0, |above| self.anchors[above] + 1);
        let is_later =
            |line: &Line| line.spans.iter().any(|span| span.order > self.first(at).order);
        if from > 0 && is_later(&self.lines[from - 1]) {
            return None;
        }
        (from..=at).find(|line| is_later(&self.lines[*line]))
    }

    /// The first line of each row.
    fn tops(&self) -> Vec<usize> {
        let is_drawn_by_cell = (0..self.anchors.len())
            .any(|index| self.drawn_top(index).is_some_and(|top| top < self.anchors[index]));
        let mirrors = !is_drawn_by_cell && self.is_centred();
        let mut tops = vec![0];
        for (index, &at) in self.anchors.iter().enumerate() {
            let above = index.checked_sub(1).map(|above| self.anchors[above]);
            let from = above.map_or(0, |above| above + 1);
            let by_rule = (from..=at).rfind(|line| self.ruled[*line]);
            // A centred cell has as much of its row below it as above.
            let by_mirror = || {
                let Some(above) = above else { return Some(0) };
                let bottom = 2.0 * self.lines[above].y - self.lines[*tops.last()?].y;
                (from..=at).find(|line| self.lines[*line].y > bottom + 0.4 * self.lines[*line].size)
            };
            let by_order = self.drawn_top(index).filter(|_| is_drawn_by_cell);
            let top = by_order.or(by_rule).or_else(|| mirrors.then(by_mirror)?).unwrap_or(at);
            tops.push(top);
        }
        tops.push(self.lines.len());
        tops.dedup();
        if let Some(at) = self.after_titles(tops[1]) {
            tops.insert(1, at);
        }
        tops
    }

    /// Where, before line `end`, repeated titles give way to the rest of a row begun overleaf.
    fn after_titles(&self, end: usize) -> Option<usize> {
        let is_titled = self.anchors.first() == Some(&0) && !is_identifier(&self.first(0).text);
        let is_short = |line: &Line| line.spans.iter().all(|span| span.text.len() < MAX_TITLE);
        let differs = |at: &usize| {
            let (above, line) = (&self.lines[at - 1], &self.lines[*at]);
            self.ruled[*at]
                || line.y - above.y > 1.6 * line.size
                || line.is_bold() != above.is_bold()
                || !is_short(line)
        };
        let is_possible = is_titled && self.is_at_top && is_short(&self.lines[0]);
        (1..end).find(differs).filter(|at| is_possible && !self.channel.is_before(self.first(*at)))
    }

    fn table(self, vocabulary: &Vocabulary) -> Table {
        let row = |bounds: &[usize]| {
            let mut cells = vec![String::new(); self.columns.len()];
            for span in self.lines[bounds[0]..bounds[1]].iter().flat_map(|line| &line.spans) {
                vocabulary.join(&mut cells[self.column(span)], &span.text);
            }
            for span in self.lines[bounds[0]..bounds[1]].iter().flat_map(|line| &line.spans) {
                let further = cells.iter_mut().zip(&self.columns).skip(self.column(span) + 1);
                let covered =
                    further.take_while(|(cell, column)| cell.is_empty() && crosses(span, column.0));
                covered.for_each(|(cell, _)| *cell = BESIDE.into());
            }
            cells
        };
        let rows: Vec<Vec<String>> = self.tops().windows(2).map(row).collect();
        let is_titles = |cells: &[String]| {
            !cells[0].is_empty()
                && !is_identifier(&cells[0])
                && cells.iter().all(|cell| cell.len() < MAX_TITLE)
        };
        let stands_out =
            self.lines[0].is_bold() || rows[1..].iter().any(|cells| is_identifier(&cells[0]));
        let has_header =
            is_titles(&rows[0]) && (stands_out || self.ruled.iter().filter(|it| **it).count() == 1);
        Table { columns: self.columns, rows, has_header }
    }
}
