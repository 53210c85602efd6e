//! What a cell means as data: an exact number, a truth value, a date, or just its text.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;
use serde_json::{Number, Value};
use unicode_normalization::UnicodeNormalization;

use super::{Table, amounts, grid::LineList};
use crate::{
    ingest::{DateOrder, dates},
    model::{Error, Moment, Result},
};

const SPREADSHEET_ERRORS: &[&str] =
    &["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

pub fn refuse_failed_formula(text: &str) -> Result<()> {
    if SPREADSHEET_ERRORS.contains(&text) {
        return Err(Error::input(format!("the cell holds the spreadsheet error {text}"))
            .with_hint("mend the formula, or empty the cell"));
    }
    Ok(())
}

/// How one column's cells become data.
#[derive(Clone, Copy)]
pub struct Typing {
    /// The decimal mark that other cells show.
    mark: Option<char>,
    /// The column holds codes such as `00123`, so none of it is a number.
    codes: bool,
    /// The column holds lists such as `1,2,3`, so `1,2` is one too.
    lists: bool,
    separator: Option<u8>,
    order: Option<DateOrder>,
}

/// What the cells of some columns show of how they are written. It may take a table in parts.
pub struct Survey(Vec<(usize, Typing, BTreeSet<char>)>);

impl Survey {
    pub fn new(table: &Table, columns: &[usize], order: Option<DateOrder>) -> Self {
        let separator = table.separator;
        let typing = Typing { mark: None, codes: false, lists: false, separator, order };
        Self(columns.iter().map(|column| (*column, typing, BTreeSet::new())).collect())
    }

    pub fn add(&mut self, table: &Table) {
        for (column, typing, marks) in &mut self.0 {
            for text in table.lines.iter().filter_map(|line| line.cells[*column].as_str()) {
                let amount = amounts::split(text);
                let text = amount.as_ref().map_or(text, |(_, figures)| figures);
                let made_of =
                    |more| text.chars().all(|c| c.is_ascii_digit() || str::contains(more, c));
                typing.codes |= text.len() > 1 && text.starts_with('0') && made_of("");
                match (number(text, '.'), number(text, ',')) {
                    (Some(_), None) => _ = marks.insert('.'),
                    (None, Some(_)) => _ = marks.insert(','),
                    (None, None) => typing.lists |= text.contains(',') && made_of(", "),
                    _ => {}
                }
            }
        }
    }

    /// One for each column.
    pub fn typings(self) -> Vec<Typing> {
        let settle = |(_, typing, marks): (_, Typing, BTreeSet<_>)| Typing {
            mark: unanimous(marks.into_iter().collect()).filter(|_| !typing.lists),
            ..typing
        };
        let mut typings = Vec::from_iter(self.0.into_iter().map(settle));
        let shared = unanimous(typings.iter().filter_map(|typing| typing.mark).collect());
        for typing in &mut typings {
            typing.mark = typing.mark.or(shared);
        }
        typings
    }
}

/// The cells of a column that stay text although they could be numbers, or stand among numbers.
#[derive(Default)]
pub struct Misfits {
    numbers: usize,
    words: LineList,
    doubtful: LineList,
}

impl Misfits {
    pub fn add(&mut self, typing: Typing, table: &Table, column: usize) {
        for line in &table.lines {
            match typing.value(&line.cells[column]) {
                Ok(Value::Number(_)) => self.numbers += 1,
                Ok(Value::String(_)) => self.words.push(line.number),
                Err(_) => self.doubtful.push(line.number),
                Ok(_) => {}
            }
        }
    }

    pub fn warning(mut self, name: &str) -> Option<String> {
        if self.numbers > self.words.count {
            self.doubtful.join(self.words);
        }
        Some(format!(
            "the column {name:?} is kept as text on these lines: {}",
            self.doubtful.told()?
        ))
    }
}

impl Typing {
    /// One for each of these columns.
    pub fn of(table: &Table, columns: &[usize], order: Option<DateOrder>) -> Vec<Self> {
        let mut survey = Survey::new(table, columns, order);
        survey.add(table);
        survey.typings()
    }

    /// An error means that the cell could be two things, or is a failed formula.
    pub fn value(self, cell: &Value) -> Result<Value> {
        let Some(text) = cell.as_str() else { return Ok(cell.clone()) };
        refuse_failed_formula(text)?;
        if let Some(truth) =
            [true, false].iter().find(|it| text.eq_ignore_ascii_case(&it.to_string()))
        {
            return Ok(Value::Bool(*truth));
        }
        let amount = amounts::split(text);
        let text = amount.as_ref().map_or(text, |(_, figures)| figures);
        if self.codes || self.lists && text.contains(',') {
            return Ok(cell.clone());
        }
        Ok(match (number(text, '.'), number(text, ',')) {
            // These currencies are written with a decimal point.
            (Some(point), _)
                if self.mark.is_none()
                    && amount
                        .as_ref()
                        .is_some_and(|it| ["£", "$", "¥", "GBP", "USD"].contains(&it.0)) =>
            {
                point.into()
            }
            (Some(point), Some(comma)) if point != comma => self.settle(text, point, comma)?.into(),
            (Some(number), _) | (_, Some(number)) => number.into(),
            (None, None) if amount.is_some() => cell.clone(),
            (None, None) => self.date(text)?.map_or_else(|| cell.clone(), Value::String),
        })
    }

    /// The key and value that keep the currency of a cell, once that has become a number.
    pub fn currency(self, key: &str, cell: &Value) -> Option<(String, Value)> {
        let (currency, _) = amounts::split(cell.as_str()?)?;
        self.value(cell).ok()?.is_number().then(|| (format!("{key}_currency"), currency.into()))
    }

    /// Names the [`Misfits`] of a column.
    pub fn warning(self, table: &Table, column: usize) -> Option<String> {
        let mut misfits = Misfits::default();
        misfits.add(self, table, column);
        misfits.warning(&table.names[column])
    }

    /// Chooses between the two readings of `1.234` or `1,234`.
    fn settle(self, text: &str, point: Number, comma: Number) -> Result<Number> {
        // Spreadsheets separate with semicolons exactly where the comma is the decimal mark.
        match (self.mark, self.separator == Some(b';'), text.contains(',')) {
            (Some(','), ..) | (None, true, true) => Ok(comma),
            (Some(_), ..) | (None, false, false) => Ok(point),
            _ => {
                Err(Error::input(format!("{text:?} is ambiguous: it could be {point} or {comma}"))
                    .with_hint(
                        "write thousands without a separator, or a fraction with one more 0",
                    ))
            }
        }
    }

    /// A cell that is wholly a date is stored as an ISO date, which playbooks can read.
    fn date(self, text: &str) -> Result<Option<String>> {
        // A near year tells a date from a reference such as `5.2.1001`.
        let mut digits = text.split(|ch: char| !ch.is_ascii_digit());
        let dated = digits.any(|run| run.len() == 4 && ("1900".."2200").contains(&run));
        if !dated || text.contains(':') {
            return Ok(None);
        }
        Ok(match dates::recognise(text, self.order).transpose()? {
            Some(Moment::Day(day)) => Some(day.date()),
            _ => None,
        })
    }
}

fn unanimous(marks: Vec<char>) -> Option<char> {
    marks.first().copied().filter(|first| marks.iter().all(|mark| mark == first))
}

/// The number, if text is one when `mark` is the decimal mark.
fn number(text: &str, mark: char) -> Option<Number> {
    fn shape(mark: char, group: char) -> Regex {
        let grouped = format!(r"[1-9][0-9]{{0,2}}(?:[{group}'’\u00a0\u202f\u2009][0-9]{{3}})+");
        // Plain spaces also separate lists, so they group digits only before a fraction.
        let spaced = format!("[1-9][0-9]{{0,2}}(?: [0-9]{{3}})+[{mark}][0-9]+");
        let plain = format!("(?:0|[1-9][0-9]*|{grouped})(?:[{mark}][0-9]+)?");
        let scientific = format!("[0-9](?:[{mark}][0-9]+)?[eE][-+]?[0-9]{{1,2}}");
        Regex::new(&format!("^[-−]?(?:{plain}|{spaced}|{scientific})$")).expect("a valid pattern")
    }
    static POINT: LazyLock<Regex> = LazyLock::new(|| shape('.', ','));
    static COMMA: LazyLock<Regex> = LazyLock::new(|| shape(',', '.'));
    if text.starts_with(|ch| ('０'..='９').contains(&ch)) {
        return number(&text.nfkc().collect::<String>(), mark);
    }
    let shape = if mark == '.' { &POINT } else { &COMMA };
    if !shape.is_match(text) {
        return None;
    }
    let plain = text.chars().filter_map(|ch| match ch {
        '0'..='9' | 'e' | 'E' | '+' | '-' => Some(ch),
        '−' => Some('-'),
        _ => (ch == mark).then_some('.'),
    });
    plain.collect::<String>().parse().ok()
}
