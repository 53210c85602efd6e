//! Carries tables from the readers to the paragraphs that hold them.
//!
//! A row travels as one line of text, with noncharacters for what text cannot say. [`content`]
//! takes those out again, and gives the tables as data.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::model::{
    Content, pattern,
    table::{self, Table},
};

/// A place that the cell above, or the one to the left, covers.
pub const ABOVE: &str = "\u{fdd4}";
pub const BESIDE: &str = "\u{fdd5}";
/// These end the line of a row, a header and a caption.
pub const ROW: char = '\u{fdd6}';
pub const HEADER: char = '\u{fdd7}';
pub const CAPTION: char = '\u{fdd8}';
/// A bar or a line break within a cell.
pub const BAR: char = '\u{fdd9}';
const BREAK: char = '\u{fdda}';

/// No cell reaches beyond this column, so that a small file cannot make a huge table.
const MAX_COLUMNS: usize = 100;
/// The longest text that is repeated in each place that its cell covers.
const MAX_REPEATED_BYTES: usize = 500;

pub fn is_covered(cell: &str) -> bool {
    cell == ABOVE || cell == BESIDE
}

pub fn line(cells: &[String], header: bool) -> String {
    let escaped =
        |cell: &String| cell.replace('|', &BAR.to_string()).replace('\n', &BREAK.to_string());
    let cells = Vec::from_iter(cells.iter().map(escaped)).join(" | ");
    format!("{}{}", cells.trim(), if header { HEADER } else { ROW })
}

/// `text` without these marks.
pub fn plain(text: &str) -> String {
    let shown = |ch| match ch {
        BAR => Some('|'),
        BREAK => Some('\n'),
        '\u{fdd4}'..='\u{fdd8}' => None,
        _ => Some(ch),
    };
    text.chars().filter_map(shown).collect()
}

/// Finds each cell's column where a file leaves out the places that other cells cover.
#[derive(Default)]
pub struct Placer {
    /// For each column, how many more rows are covered, this one included.
    covered: Vec<usize>,
    column: usize,
    /// How many more columns the last cell covers.
    beside: usize,
}

impl Placer {
    fn fillers(&mut self, until: usize) -> Vec<&'static str> {
        let mut fillers = vec![BESIDE; std::mem::take(&mut self.beside)];
        loop {
            match self.covered.get(self.column) {
                Some(1..) => fillers.push(ABOVE),
                _ if self.column < until.min(MAX_COLUMNS) => fillers.push(""),
                _ => return fillers,
            }
            self.column += 1;
        }
    }

    /// The places before a cell of this height and width. A height of 0 is the rest of the table.
    pub fn before(&mut self, (height, width): (usize, usize), column: usize) -> Vec<&'static str> {
        let fillers = self.fillers(column);
        let width = width.min(MAX_COLUMNS.saturating_sub(self.column)).max(1);
        let end = self.column + width;
        if height != 1 && end <= MAX_COLUMNS {
            self.covered.resize(self.covered.len().max(end), 0);
            self.covered[self.column..end].fill(if height == 0 { usize::MAX } else { height });
        }
        (self.column, self.beside) = (end, width - 1);
        fillers
    }

    /// The covered places that end the row.
    pub fn after_row(&mut self) -> Vec<&'static str> {
        let fillers = self.fillers(self.covered.iter().rposition(|rows| *rows > 0).unwrap_or(0));
        self.covered.iter_mut().for_each(|rows| *rows = rows.saturating_sub(1));
        self.column = 0;
        fillers
    }
}

/// Gives each covered place the text of the cell that covers it, and returns those cells' spans.
pub fn fill(rows: &mut [Vec<String>]) -> Vec<[usize; 4]> {
    let mut spans = Vec::new();
    for (row, cells) in rows.iter().enumerate() {
        for column in (0..cells.len()).filter(|at| !is_covered(&cells[*at])) {
            let width = 1 + cells[column + 1..].iter().take_while(|it| *it == BESIDE).count();
            let below = rows[row + 1..].iter();
            let height =
                1 + below.take_while(|it| it.get(column).is_some_and(|it| it == ABOVE)).count();
            spans.extend((height * width > 1).then_some([row, column, height, width]));
        }
    }
    for &[row, column, height, width] in &spans {
        let text = Some(rows[row][column].clone()).filter(|it| it.len() <= MAX_REPEATED_BYTES);
        let places = rows[row..row + height]
            .iter_mut()
            .flat_map(|it| it.iter_mut().skip(column).take(width));
        places.filter(|it| is_covered(it)).for_each(|it| *it = text.clone().unwrap_or_default());
    }
    rows.iter_mut().flatten().for_each(|cell| *cell = plain(cell));
    spans
}

/// The cells of a line that is one row, and whether it is a header.
fn row(line: &str) -> Option<(Vec<String>, bool)> {
    let cells = line.strip_suffix([ROW, HEADER]).filter(|it| !it.contains([ROW, HEADER]))?;
    Some((cells.split('|').map(|cell| cell.trim().into()).collect(), line.ends_with(HEADER)))
}

/// A line as it is stored. The places that a row's last cell covers leave no bars behind.
fn shown(line: &str) -> String {
    let mut line = line.trim_end_matches([ROW, HEADER]);
    if line.ends_with(ABOVE) || line.ends_with(BESIDE) {
        line = line.trim_end_matches([' ', '|', '\u{fdd4}', '\u{fdd5}']);
    }
    plain(&line.replace(&format!("{ABOVE} "), "").replace(&format!("{BESIDE} "), ""))
}

/// A paragraph's content, with the tables in its text.
pub fn content(text: &str, mut data: Value) -> Content {
    static TITLE: LazyLock<Regex> = pattern!(
        r"(?i)^(table|tableau|tabelle|tabla|tabella|tabel|tabela|tablo) [\dA-Z][\w.-]{0,8}(?:$|[ :—])"
    );
    if !text.contains(|ch| ('\u{fdd4}'..=BREAK).contains(&ch)) {
        return Content::text(text).with_data(data);
    }
    let (mut lines, mut count) = (Vec::new(), 0);
    let mut found: Vec<(Table, usize)> = Vec::new();
    let (mut in_table, mut caption) = (false, None);
    for line in text.split('\n') {
        let (first, stored) = (count, shown(line));
        count += 1 + stored.matches('\n').count();
        match (row(line), found.last_mut()) {
            (Some((cells, header)), Some((table, headers)))
                if in_table && (!header || *headers == table.rows.len()) =>
            {
                *headers += usize::from(header);
                table.rows.push(cells);
                table.lines[1] = count - 1;
            }
            (Some((cells, header)), _) => {
                let (first, caption) =
                    caption.take().map_or((first, None), |(at, it)| (at, Some(it)));
                let table = Table {
                    caption,
                    rows: vec![cells],
                    lines: [first, count - 1],
                    ..Table::default()
                };
                found.push((table, header.into()));
                in_table = true;
            }
            _ if line.is_empty() => {}
            _ => {
                let is_caption = line.ends_with(CAPTION)
                    || TITLE.is_match(line) && !line.ends_with(':') && line.len() <= 200;
                (in_table, caption) = (false, is_caption.then(|| (first, stored.clone())));
            }
        }
        lines.push(stored);
    }
    found.retain(|(table, _)| table.rows.len() > 1 && table.rows.iter().any(|it| it.len() > 1));
    let tables = Vec::from_iter(found.into_iter().map(|(mut table, headers)| {
        let width = table.rows.iter().map(Vec::len).max().unwrap_or(0).min(MAX_COLUMNS);
        table.rows.iter_mut().for_each(|it| it.resize(width.max(it.len()), String::new()));
        table.spans = fill(&mut table.rows);
        table.header = table.rows.drain(..headers).collect();
        table
    }));
    if !tables.is_empty() && data.get(table::KEY).is_none() {
        data[table::KEY] = json!(tables);
    }
    Content::text(lines.join("\n")).with_data(data)
}
