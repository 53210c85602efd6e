//! Records under named columns, from CSV, TSV, xlsx, JSON or XML.

mod cells;
mod columns;
mod delimited;
mod nested;
mod paragraphs;
#[cfg(feature = "documents")]
mod workbook;

use std::collections::HashMap;

use serde_json::Value;

pub use cells::Typing;
pub use delimited::is_delimited;
pub use paragraphs::{paragraph_id, read};

use super::{Format, Options, format::Input};
use crate::model::{Error, Result};

/// How many lines may stand above the header.
const MAX_TITLE_LINES: usize = 50;
const MAX_CELLS: usize = 20_000_000;

/// A cell is null if empty, a trimmed string, or whatever type its file gave it.
#[derive(Clone, Debug)]
pub struct Line {
    pub number: usize,
    pub cells: Vec<Value>,
}

impl Line {
    pub fn place(&self) -> String {
        format!("line {}", self.number)
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_null()).count()
    }

    /// How many cells are names that a header would have.
    fn familiar(&self) -> usize {
        let names = self.cells.iter().filter_map(Value::as_str);
        // Prose has commas too, but its pieces are longer than names.
        let names = names.filter(|name| name.len() < 64 && name.split(' ').count() <= 3);
        names.filter(|name| columns::is_familiar(&key(name))).count()
    }
}

/// The lines of a file that hold anything, before any is taken as the header.
#[derive(Default)]
pub struct Grid {
    pub lines: Vec<Line>,
    separator: Option<u8>,
    warnings: Vec<String>,
}

impl Grid {
    /// Reads a workbook, or else delimited text.
    pub fn read(input: &Input, sheet: Option<&str>) -> Result<Self> {
        match (input.format, sheet) {
            #[cfg(feature = "documents")]
            (Format::Xlsx, sheet) => workbook::read(&input.bytes, sheet),
            #[cfg(not(feature = "documents"))]
            (Format::Xlsx, _) => Err(super::format::not_built("spreadsheets")),
            (format, _) => delimited::read(&input.text, (format == Format::Tsv).then_some(b'\t')),
        }
    }
}

/// The first line with two familiar names.
fn evident_header(lines: &[Line]) -> Option<usize> {
    lines.iter().take(MAX_TITLE_LINES).position(|line| line.familiar() >= 2)
}

/// Every line has one cell for each column.
#[derive(Default)]
pub struct Table {
    /// As written.
    pub names: Vec<String>,
    /// As compared: see [`key`].
    pub keys: Vec<String>,
    pub lines: Vec<Line>,
    pub warnings: Vec<String>,
    separator: Option<u8>,
}

impl Table {
    /// A workbook or delimited text, without its title lines and repeats of its header.
    pub fn read(input: &Input, options: &Options) -> Result<Self> {
        let Grid { mut lines, separator, warnings } = Grid::read(input, options.sheet.as_deref())?;
        if lines.is_empty() {
            return Err(Error::input("the file is empty"));
        }
        let at = header_position(&lines, options);
        let header = lines.drain(..=at).next_back().expect("the range holds the header");
        let width = header.cells.iter().rposition(|cell| !cell.is_null()).map_or(0, |at| at + 1);
        check_size(lines.len(), width)?;
        lines.retain(|line| line.cells != header.cells);
        for line in &mut lines {
            if line.cells.iter().skip(width).any(|cell| !cell.is_null()) {
                return Err(Error::input(format!("there are more cells than the {width} columns"))
                    .at(line.place())
                    .with_hint("name every column, and quote a cell that holds the separator"));
            }
            line.cells.resize(width, Value::Null);
        }
        let name = |(index, cell)| text(cell).unwrap_or_else(|| format!("column {}", index + 1));
        let names: Vec<_> = header.cells[..width].iter().enumerate().map(name).collect();
        let keys = names.iter().map(|name| key(name)).collect();
        let table = Self { names, keys, lines, warnings, separator };
        table.check_names().map_err(|error| error.at(header.place()))?;
        Ok(table)
    }

    fn check_names(&self) -> Result<()> {
        let mut seen = HashMap::new();
        for (index, key) in self.keys.iter().enumerate() {
            if let Some(first) = seen.insert(key, index) {
                let (name, first, second) = (&self.names[index], first + 1, index + 1);
                let cause = format!("columns {first} and {second} are both named {name:?}");
                return Err(Error::input(cause).with_hint("rename or remove one"));
            }
        }
        Ok(())
    }

    /// The column with this name, whatever its case and spacing.
    pub fn column(&self, name: &str) -> Option<usize> {
        let wanted = key(name);
        let exact = self.keys.iter().position(|key| *key == wanted);
        exact.or_else(|| self.keys.iter().position(|key| squash(key) == squash(&wanted)))
    }

    /// The names, for a message.
    pub fn listing(&self) -> String {
        brief_list(self.names.iter().map(|name| format!("{name:?}")))
    }

    fn texts(&self, column: usize) -> impl Iterator<Item = String> {
        self.lines.iter().filter_map(move |line| text(&line.cells[column]))
    }
}

fn header_position(lines: &[Line], options: &Options) -> usize {
    let head = &lines[..lines.len().min(MAX_TITLE_LINES)];
    let named = options.id_column.as_deref().map(key).and_then(|wanted| {
        let names_it = |cell: &Value| cell.as_str().is_some_and(|name| key(name) == wanted);
        head.iter().position(|line| line.filled() > 1 && line.cells.iter().any(names_it))
    });
    // Titles are narrower than the table.
    let widest = head.iter().map(Line::filled).max().unwrap_or(0);
    let wide = head.iter().position(|line| line.filled() * 3 > widest * 2).unwrap_or(0);
    let evident = evident_header(head);
    let under_title =
        evident.filter(|&at| at < wide && head[wide].familiar() > head[at].familiar());
    named.or(under_title.map(|_| wide)).or(evident).unwrap_or(wide)
}

fn check_size(lines: usize, columns: usize) -> Result<()> {
    if lines.saturating_mul(columns) <= MAX_CELLS {
        return Ok(());
    }
    Err(Error::input(format!("the table has more than {MAX_CELLS} cells"))
        .with_hint("split it, or remove columns"))
}

/// A column's name without its case and spacing: `Meal Cap (GBP)` is `meal_cap_gbp`.
pub fn key(name: &str) -> String {
    use unicode_normalization::UnicodeNormalization;
    let lower = name.trim().nfc().collect::<String>().to_lowercase();
    let words = lower.split(|ch: char| !ch.is_alphanumeric()).filter(|word| !word.is_empty());
    let key = words.collect::<Vec<_>>().join("_");
    if key.is_empty() { lower } else { key }
}

/// A key without its underscores, so that `validFrom` meets `valid_from`.
pub fn squash(key: &str) -> String {
    key.replace('_', "")
}

/// What a cell shows, or None if it is empty.
pub fn text(cell: &Value) -> Option<String> {
    match cell {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_string()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}

fn cell(text: &str) -> Value {
    match text.trim() {
        "" => Value::Null,
        text => text.into(),
    }
}

/// The first twenty, and how many more there are.
pub fn brief_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(20).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
