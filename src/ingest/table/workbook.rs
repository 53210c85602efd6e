//! One sheet of an xlsx workbook.

use std::{collections::BTreeMap, fmt::Display, io::Cursor};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use serde_json::Value;

use super::{
    grid::{Grid, Line, brief_list, cell, check_size, evident_header},
    names::key,
    sheet_looks::{Book, Place},
};
use crate::{
    ingest::archive,
    model::{Error, Result},
};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// The sheet named, or else the only one that holds a table.
pub fn read(bytes: &[u8], wanted: Option<&str>) -> Result<Grid> {
    let mut looks = Book::new(archive::open(bytes)?)?;
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut sheets = book.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let listing = brief_list(sheets.iter().map(|sheet| format!("{:?}", sheet.name)));
    let choose = |cause: String| {
        Error::input(cause).with_hint(format!("choose one of {listing} with --sheet"))
    };
    if let Some(wanted) = wanted {
        let sheet = (sheets.iter().find(|sheet| sheet.name == wanted))
            .or_else(|| sheets.iter().find(|sheet| key(&sheet.name) == key(wanted)))
            .ok_or_else(|| choose(format!("there is no sheet {wanted:?}")))?;
        return read_sheet(&mut book, &mut looks, &sheet.name)?.whole();
    }
    let (mut filled, mut chosen) = (Vec::new(), None);
    let mut only = Sheet::default();
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let read = read_sheet(&mut book, &mut looks, &sheet.name)?;
        if read.grid.lines.is_empty() {
            continue;
        }
        filled.push(&sheet.name);
        if evident_header(&read.grid.lines).is_none() {
            only = read;
        } else if chosen.replace((&sheet.name, read)).is_some() {
            return Err(choose("several sheets hold tables".into()));
        }
    }
    match chosen {
        Some((name, mut read)) => {
            let others = filled.iter().filter(|other| **other != name);
            read.grid
                .warnings
                .extend(others.map(|other| format!("the sheet {other:?} was not read")));
            read.whole()
        }
        None if filled.len() > 1 => Err(choose("it is not clear which sheet to read".into())),
        None => only.whole(),
    }
}

#[derive(Default)]
struct Sheet {
    grid: Grid,
    unsaved: Option<Place>,
}

impl Sheet {
    fn whole(self) -> Result<Grid> {
        let Some((row, column)) = self.unsaved else { return Ok(self.grid) };
        Err(Error::input(format!("the formula in column {} has no saved value", column + 1))
            .at(format!("line {}", row + 1))
            .with_hint("open the workbook in a spreadsheet program, and save it again"))
    }
}

/// Read cell by cell, since one stray cell far away would make a dense range huge.
fn read_sheet(book: &mut Workbook, looks: &mut Book, sheet: &str) -> Result<Sheet> {
    let mut looks = looks.sheet(sheet)?;
    let merges = book.merge_cells_by_sheet_name(sheet).map_err(damaged)?;
    let mut reader = book.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut rows: BTreeMap<u32, Vec<Value>> = BTreeMap::new();
    let (mut left, mut width) = (usize::MAX, 0);
    // Shared strings and merges repeat text, so a long text counts as several cells.
    let mut spent = 0;
    let mut spend = |value: &Value| {
        spent += 1 + value.as_str().map_or(0, str::len) / size_of::<Value>();
        check_size(spent, 1)
    };
    while let Some(found) = reader.next_cell().map_err(damaged)? {
        let ((row, column), value) = (found.get_position(), value(found.get_value()));
        let value = looks.shown((row, column), value);
        if !value.is_null() {
            let column = column as usize;
            (left, width) = (left.min(column), width.max(column + 1));
            check_size(rows.len() + 1, width)?;
            spend(&value)?;
            put(rows.entry(row).or_default(), column, value);
        }
    }
    // A cell merged downwards speaks for every row it covers.
    for merge in merges.iter().filter(|merge| merge.start.0 < merge.end.0) {
        let (top, column) = (merge.start.0, merge.start.1 as usize);
        let Some(value) = rows.get(&top).and_then(|row| row.get(column)).cloned() else { continue };
        for (_, row) in rows.range_mut(top + 1..=merge.end.0) {
            spend(&value)?;
            put(row, column, value.clone());
        }
    }
    let line = |(row, mut cells): (u32, Vec<Value>)| Line {
        number: row as usize + 1,
        cells: cells.split_off(left),
    };
    let warnings = looks.warnings(|row| rows.contains_key(&row));
    let grid = Grid { lines: rows.into_iter().map(line).collect(), warnings, separator: None };
    Ok(Sheet { grid, unsaved: looks.unsaved })
}

fn put(row: &mut Vec<Value>, column: usize, value: Value) {
    row.resize(row.len().max(column + 1), Value::Null);
    row[column] = value;
}

fn value(data: &DataRef) -> Value {
    match data {
        DataRef::Empty => Value::Null,
        DataRef::Int(number) => (*number).into(),
        DataRef::Float(number) => decimal(*number),
        DataRef::Bool(truth) => (*truth).into(),
        DataRef::SharedString(text) => cell(&text.replace("\r\n", "\n")),
        DataRef::String(text) | DataRef::DurationIso(text) => cell(&text.replace("\r\n", "\n")),
        DataRef::DateTimeIso(text) => cell(text.trim_end_matches("T00:00:00")),
        DataRef::DateTime(at) => date(at),
        DataRef::Error(error) => error.to_string().into(),
    }
}

/// Spreadsheets show 15 digits; what lies beyond is the noise of binary arithmetic.
fn decimal(number: f64) -> Value {
    let shown = format!("{number:.14e}").parse().unwrap_or(number).to_string();
    shown.parse().map_or_else(|_| cell(&shown), Value::Number)
}

fn date(at: &ExcelDateTime) -> Value {
    const AFTER_9999: f64 = 2_958_466.0;
    if at.is_duration() || !(0.0..AFTER_9999).contains(&at.as_f64()) {
        return decimal(at.as_f64());
    }
    let (year, month, day, hour, minute, second, milli) = at.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let time = format!("{hour:02}:{minute:02}:{second:02}");
    Value::String(match (hour, minute, second, milli) {
        _ if at.as_f64() < 1.0 => time,
        (0, 0, 0, 0) => date,
        (.., 0) => format!("{date}T{time}"),
        _ => format!("{date}T{time}.{milli:03}"),
    })
}

fn damaged(error: impl Display) -> Error {
    Error::input(format!("the workbook cannot be read: {error}"))
        .with_hint("save it again as .xlsx, or as CSV")
}
