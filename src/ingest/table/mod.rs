//! Records under named columns, from CSV, TSV, xlsx, JSON or XML.

mod amounts;
mod cells;
mod columns;
mod delimited;
mod grid;
pub mod kind;
pub mod names;
mod nested;
mod paragraphs;
mod parts;
#[cfg(feature = "documents")]
mod sheet_looks;
mod whole;
#[cfg(feature = "documents")]
mod workbook;

pub use cells::{Misfits, Survey, Typing, refuse_failed_formula};
pub use delimited::is_delimited;
pub use grid::{Grid, Line, LineList, brief_list, text};
pub use names::{key, squash};
pub use paragraphs::{paragraph_id, read};
pub use parts::Parts;

use std::collections::HashMap;

use serde_json::Value;

use super::{Format, input::Input, options::Options};
use crate::model::{Error, Result};
use grid::{MAX_TITLE_LINES, check_size, evident_header};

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
        let (mut table, header) = Self::headed(&mut lines, separator, options)?;
        let mut totals = LineList::default();
        table.fill(&header, lines, &mut totals)?;
        table.warnings = warnings.into_iter().chain(totals_warning(&totals)).collect();
        Ok(table)
    }

    /// An empty table, and its header, which is taken from `lines` with all above it.
    fn headed(
        lines: &mut Vec<Line>,
        separator: Option<u8>,
        options: &Options,
    ) -> Result<(Self, Line)> {
        if lines.is_empty() {
            return Err(Error::input("the file is empty"));
        }
        let at = header_position(lines, options);
        let header = lines.drain(..=at).next_back().expect("the range holds the header");
        let width = header.cells.iter().rposition(|cell| !cell.is_null()).map_or(0, |at| at + 1);
        let name = |(index, cell)| text(cell).unwrap_or_else(|| format!("column {}", index + 1));
        let names: Vec<_> = header.cells[..width].iter().enumerate().map(name).collect();
        let keys = names.iter().map(|name| key(name)).collect();
        let table = Self { names, keys, separator, ..Self::default() };
        table.check_names().map_err(|error| error.at(header.place()))?;
        Ok((table, header))
    }

    /// Makes these its lines, less totals and repeats of its header.
    fn fill(&mut self, header: &Line, mut lines: Vec<Line>, totals: &mut LineList) -> Result<()> {
        let width = self.names.len();
        check_size(lines.len(), width)?;
        lines.retain(|line| line.cells != header.cells);
        lines.extract_if(.., |it| amounts::is_total(it)).for_each(|it| totals.push(it.number));
        for line in &mut lines {
            if line.cells.iter().skip(width).any(|cell| !cell.is_null()) {
                return Err(Error::input(format!("there are more cells than the {width} columns"))
                    .at(line.place())
                    .with_hint("name every column, and quote a cell that holds the separator"));
            }
            line.cells.resize(width, Value::Null);
        }
        self.lines = lines;
        Ok(())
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

fn totals_warning(totals: &LineList) -> Option<String> {
    Some(format!("these lines are totals, and were not loaded: {}", totals.told()?))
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
