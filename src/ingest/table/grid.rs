//! Lines of cells, before any is taken as the header.

use serde_json::Value;

use super::names::{is_familiar, key};
use crate::model::{Error, Result};

/// How many lines may stand above the header.
pub const MAX_TITLE_LINES: usize = 50;
const MAX_LISTED: usize = 20;
pub const MAX_CELLS: usize = 20_000_000;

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

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_null()).count()
    }

    /// How many cells are names that a header would have.
    pub fn familiar(&self) -> usize {
        let names = self.cells.iter().filter_map(Value::as_str);
        // Prose has commas too, but its pieces are longer than names.
        let names = names.filter(|name| name.len() < 64 && name.split(' ').count() <= 3);
        names.filter(|name| is_familiar(&key(name))).count()
    }
}

/// The lines of a file that hold anything, before any is taken as the header.
#[derive(Default)]
pub struct Grid {
    pub lines: Vec<Line>,
    pub separator: Option<u8>,
    pub warnings: Vec<String>,
}

/// The first line with two familiar names.
pub fn evident_header(lines: &[Line]) -> Option<usize> {
    lines.iter().take(MAX_TITLE_LINES).position(|line| line.familiar() >= 2)
}

pub fn check_size(lines: usize, columns: usize) -> Result<()> {
    if lines.saturating_mul(columns) <= MAX_CELLS {
        return Ok(());
    }
    Err(Error::input(format!("the table has more than {MAX_CELLS} cells"))
        .with_hint("split it, or remove columns"))
}

/// What a cell shows, or None if it is empty.
pub fn text(cell: &Value) -> Option<String> {
    match cell {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_string()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}

pub fn cell(text: &str) -> Value {
    match text.trim() {
        "" => Value::Null,
        text => text.into(),
    }
}

/// The first twenty, and how many more there are.
pub fn brief_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(MAX_LISTED).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Line numbers for a message. Only those that it would show are kept.
#[derive(Default)]
pub struct LineList {
    first: Vec<usize>,
    pub count: usize,
}

impl LineList {
    pub fn push(&mut self, number: usize) {
        self.first.extend((self.count < MAX_LISTED).then_some(number));
        self.count += 1;
    }

    pub fn join(&mut self, other: Self) {
        self.first.extend(other.first);
        self.first.sort_unstable();
        self.count += other.count;
    }

    /// None if there are none.
    pub fn told(&self) -> Option<String> {
        let all = self.first.iter().chain(std::iter::repeat(&0)).take(self.count);
        (self.count > 0).then(|| brief_list(all))
    }
}
