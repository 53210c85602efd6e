//! A table for a spreadsheet, as CSV, TSV or xlsx. Text never becomes a formula.

use std::path::Path;

use crate::model::{Error, Result, typography::fold_number};

/// Spreadsheets keep this many digits of a number.
#[cfg(feature = "documents")]
const MAX_DIGITS: usize = 15;

pub struct Column {
    pub name: String,
    pub cells: Vec<String>,
    /// If so, each cell that is a plain decimal is written as a number.
    pub is_numeric: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SheetFormat {
    Delimited(u8),
    #[cfg(feature = "documents")]
    Xlsx,
}

impl SheetFormat {
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "csv" => Ok(Self::Delimited(b',')),
            "tsv" => Ok(Self::Delimited(b'\t')),
            #[cfg(feature = "documents")]
            "xlsx" => Ok(Self::Xlsx),
            _ => Err(Error::input("its name must end in .csv, .tsv or .xlsx").at(path.display())),
        }
    }

    /// The most rows beneath the header.
    pub fn max_rows(self) -> usize {
        if matches!(self, Self::Delimited(_)) { usize::MAX } else { (1 << 20) - 1 }
    }

    pub fn write(self, columns: &[Column]) -> Result<Vec<u8>> {
        let written = match self {
            Self::Delimited(separator) => delimited(columns, separator),
            #[cfg(feature = "documents")]
            Self::Xlsx => super::xlsx::workbook(&Vec::from_iter(columns.iter().map(Column::typed))),
        };
        written.map_err(|cause| Error::unavailable(format!("the table cannot be made: {cause}")))
    }
}

#[cfg(feature = "documents")]
impl Column {
    fn typed(&self) -> Vec<(&str, Option<usize>)> {
        let cells =
            self.cells.iter().map(|it| (it.as_str(), decimals(it).filter(|_| self.is_numeric)));
        [(self.name.as_str(), None)].into_iter().chain(cells).collect()
    }
}

/// How many decimals a plain number has, if a spreadsheet can hold it exactly. `007` is none.
#[cfg(feature = "documents")]
fn decimals(text: &str) -> Option<usize> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let is_plain = !whole.is_empty()
        && !unsigned.ends_with('.')
        && (whole == "0" || !whole.starts_with('0'))
        && whole.chars().chain(fraction.chars()).all(|ch| ch.is_ascii_digit());
    (is_plain && whole.len() + fraction.len() <= MAX_DIGITS).then_some(fraction.len())
}

/// A spreadsheet would run a cell that starts like a formula. An apostrophe keeps it text.
pub fn as_text(cell: String) -> String {
    let formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']);
    if formula && fold_number(&cell).is_none() { format!("'{cell}") } else { cell }
}

fn delimited(columns: &[Column], separator: u8) -> std::io::Result<Vec<u8>> {
    // Without the byte-order mark, Excel reads UTF-8 as the local code page.
    let start = "\u{feff}".as_bytes().to_vec();
    // Quoting every cell keeps a locale that splits on semicolons from finding a formula inside one.
    let mut writer = csv::WriterBuilder::new()
        .delimiter(separator)
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(start);
    writer.write_record(columns.iter().map(|it| as_text(it.name.clone())))?;
    for row in 0..columns.first().map_or(0, |it| it.cells.len()) {
        writer.write_record(columns.iter().map(|it| as_text(it.cells[row].clone())))?;
    }
    writer.into_inner().map_err(|error| error.into_error())
}
