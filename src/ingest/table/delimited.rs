//! CSV and its relatives.
//!
//! The `csv` crate reads an unclosed quote as one cell running to the end of the file, and a quote
//! after a space as text. Both would lose or split rows in silence, so cells are split here.

use super::grid::{Grid, Line, MAX_TITLE_LINES, cell, check_size, evident_header};
use crate::model::{Error, Result};

/// In rising order of preference, for when two fit equally well.
const SEPARATORS: [u8; 4] = *b"|,;\t";
/// As many as a spreadsheet has.
const MAX_COLUMNS: usize = 16_384;

pub fn read(text: &str, separator: Option<u8>) -> Result<Grid> {
    let lines = Lines::from_top(text, separator);
    let separator = Some(lines.separator);
    Ok(Grid { lines: lines.collect::<Result<_>>()?, separator, ..Grid::default() })
}

/// True if text opens with a familiar header, and most lines below it are as wide.
pub fn is_delimited(text: &str) -> bool {
    let lines = sample(text, guess(text));
    let fits = |at: usize| {
        let (header, below) = (&lines[at], &lines[at + 1..]);
        let alike = below.iter().filter(|line| line.cells.len() == header.cells.len()).count();
        let tenths = if header.familiar() > 2 { 5 } else { 9 };
        at < 5 && alike > 0 && alike * 10 >= below.len() * tenths
    };
    // A Markdown table has a header too.
    let ruled = text.lines().take(7).any(|line| line.contains("---") && line.contains('|'));
    stated_separator(text).0.is_some() || !ruled && evident_header(&lines).is_some_and(fits)
}

/// Excel's `sep=;` line, and what follows it.
fn stated_separator(text: &str) -> (Option<u8>, &str) {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    match first.trim_matches(['"', ' ']).as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', mark, ..] if mark.is_ascii() => {
            (Some(*mark), rest)
        }
        _ => (None, text),
    }
}

fn sample(text: &str, separator: u8) -> Vec<Line> {
    let lines = Lines::new(text, separator, 1);
    lines.map_while(Result::ok).take(MAX_TITLE_LINES).collect()
}

/// The separator that reveals a familiar header, or else the most lines of one width.
fn guess(text: &str) -> u8 {
    let fit = |&separator: &u8| {
        let lines = sample(text, separator);
        let familiar = evident_header(&lines).map(|at| lines[at].familiar());
        let widths = || lines.iter().map(|line| line.cells.len()).filter(|&width| width > 1);
        let alike = widths().map(|width| widths().filter(|&other| other == width).count()).max();
        (familiar, alike)
    };
    SEPARATORS.into_iter().max_by_key(fit).unwrap_or(b',')
}

#[derive(Clone)]
pub struct Lines<'a> {
    pub rest: &'a str,
    pub separator: u8,
    /// That of the next.
    pub number: usize,
    cells: usize,
}

impl Iterator for Lines<'_> {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Result<Line>> {
        while !self.rest.is_empty() {
            match self.line() {
                Ok(line) if line.filled() == 0 => {}
                other => return Some(other),
            }
        }
        None
    }
}

impl<'a> Lines<'a> {
    pub fn new(rest: &'a str, separator: u8, number: usize) -> Self {
        Self { rest, separator, number, cells: 0 }
    }

    /// For the start of a file, which may state its separator.
    pub fn from_top(text: &'a str, separator: Option<u8>) -> Self {
        let (stated, rest) = stated_separator(text);
        let separator = separator.or(stated).unwrap_or_else(|| guess(rest));
        Self::new(rest, separator, 1 + usize::from(stated.is_some()))
    }

    fn line(&mut self) -> Result<Line> {
        let mut line = Line { number: self.number, cells: Vec::new() };
        loop {
            self.cells += 1;
            check_size(self.cells, 1)?;
            if line.cells.len() == MAX_COLUMNS {
                let cause = format!("there are more than {MAX_COLUMNS} columns");
                return Err(Error::input(cause).at(line.place()));
            }
            line.cells.push(match self.quoted()? {
                Some(inner) => cell(&inner.replace("\"\"", "\"")),
                None => cell(self.bare()),
            });
            let end = self.rest.bytes().next();
            self.rest = self.rest.get(1..).unwrap_or_default();
            if end != Some(self.separator) {
                self.number += 1;
                return Ok(line);
            }
        }
    }

    fn ends_cell(&self, byte: u8) -> bool {
        byte == self.separator || byte == b'\n'
    }

    fn bare(&mut self) -> &'a str {
        let end = self.rest.bytes().position(|byte| self.ends_cell(byte));
        let (cell, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        cell
    }

    /// None if the cell is not in quotes, though it may open with some: `"Staff" means…`.
    fn quoted(&mut self) -> Result<Option<&'a str>> {
        let Some(body) = self.rest.trim_start_matches(' ').strip_prefix('"') else {
            return Ok(None);
        };
        let mut end = 0;
        while let Some(found) = body[end..].find('"') {
            end += found;
            if body[end + 1..].starts_with('"') {
                end += 2;
                continue;
            }
            let (inner, after) = (&body[..end], body[end + 1..].trim_start_matches(' '));
            if after.bytes().next().is_none_or(|byte| self.ends_cell(byte)) {
                self.number += inner.matches('\n').count();
                self.rest = after;
                return Ok(Some(inner));
            }
            if !inner.bytes().any(|byte| self.ends_cell(byte)) {
                return Ok(None);
            }
            break;
        }
        self.rest = "";
        Err(Error::input("a cell opens with a quote that does not close at its end")
            .at(format!("line {}", self.number))
            .with_hint("close the quote, and write a quote inside a cell twice"))
    }
}
