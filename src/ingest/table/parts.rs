//! A delimited file that is too large to hold, as one table whose lines are replaced in turn.

use super::{
    Table,
    delimited::Lines,
    grid::{Line, LineList, MAX_TITLE_LINES},
    totals_warning,
};
use crate::{ingest::options::Options, model::Result};

/// A quote that is still open after this much text never closes.
const MAX_LINE_BYTES: usize = 256 << 20;

pub struct Parts<F> {
    /// Gives the next piece of text, which ends with a line end unless it is the last.
    more: F,
    /// Text that is not yet lines, and the number of its first line.
    rest: String,
    number: usize,
    separator: Option<u8>,
    header: Line,
    totals: LineList,
    pub table: Table,
}

impl<F: FnMut() -> Result<Option<String>>> Parts<F> {
    /// Reads the header and the first part.
    pub fn open(more: F, separator: Option<u8>, options: &Options) -> Result<Self> {
        let header = Line { number: 0, cells: Vec::new() };
        let (rest, totals, table) = Default::default();
        let mut parts = Self { more, rest, number: 0, separator, header, totals, table };
        let mut lines = parts.lines(MAX_TITLE_LINES)?;
        (parts.table, parts.header) = Table::headed(&mut lines, parts.separator, options)?;
        parts.table.fill(&parts.header, lines, &mut parts.totals)?;
        Ok(parts)
    }

    /// Calls `each` with the table for every part, while it says to go on. Gives any warning.
    pub fn read(mut self, mut each: impl FnMut(&Table) -> Result<bool>) -> Result<Option<String>> {
        while each(&self.table)? {
            let lines = self.lines(1)?;
            if lines.is_empty() {
                break;
            }
            self.table.fill(&self.header, lines, &mut self.totals)?;
        }
        Ok(totals_warning(&self.totals))
    }

    /// At least this many whole lines, unless the file ends first.
    fn lines(&mut self, least: usize) -> Result<Vec<Line>> {
        loop {
            // Doubling keeps a long cell from being split again for every piece of it.
            let (wanted, mut has_ended) = (self.rest.len() * 2, false);
            while self.rest.len() <= wanted && !has_ended {
                let piece = (self.more)()?;
                has_ended = piece.is_none();
                self.rest += &piece.unwrap_or_default();
            }
            let mut reader = match self.separator.filter(|_| self.number > 0) {
                Some(separator) => Lines::new(&self.rest, separator, self.number),
                None => Lines::from_top(&self.rest, self.separator),
            };
            let (mut lines, mut ahead) = (Vec::new(), reader.clone());
            while let Some(line) = ahead.next() {
                match line {
                    Ok(line) => lines.push(line),
                    // The piece may have ended within a quoted cell.
                    Err(_) if !has_ended && reader.rest.len() <= MAX_LINE_BYTES => break,
                    Err(error) => return Err(error),
                }
                reader = ahead.clone();
            }
            if lines.len() >= least || has_ended {
                (self.number, self.separator) = (reader.number, Some(reader.separator));
                self.rest = reader.rest.into();
                return Ok(lines);
            }
        }
    }
}
