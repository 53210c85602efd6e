//! Rows: versions and repeals that carry their own addresses and dates.

use serde_json::{Map, Value};

use super::{
    fields::{Fields, near_miss, wrong_type},
    json,
    options::Options,
    parse_json,
    table::{self, Line, LineList, Misfits, Table, Typing, names::ROW_FIELDS},
};
use crate::model::{Address, Content, Error, Result, Row};

/// What the store adds to its output, so that output can be loaded again.
const IGNORED: &[&str] = &["recorded", "commit", "hash"];

/// JSON Lines, or a JSON array of rows.
pub fn from_json(text: &str, file: &str, options: &Options) -> Result<Vec<Row>> {
    from_json_at(text, (file, 1), options)
}

/// Like [`from_json`], for text that starts on this line of a file.
pub fn from_json_at(
    text: &str,
    (file, first): (&str, usize),
    options: &Options,
) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for located in json::stream_at(text, first) {
        let located = located?;
        let items = match located.value {
            Value::Array(items) => items,
            single => vec![single],
        };
        let mut objects = 0;
        for item in items {
            let line = *located.object_lines.get(objects).unwrap_or(&located.line);
            objects += json::count_objects(&item);
            let row = from_object(item, options).map_err(|it| it.at(format!("line {line}")))?;
            rows.push(Row { place: Some(format!("{file}, line {line}")), ..row });
        }
    }
    Ok(rows)
}

fn from_object(value: Value, options: &Options) -> Result<Row> {
    let Value::Object(object) = value else { return Err(wrong_type("a row", "an object", &value)) };
    let mut values = vec![Value::Null; ROW_FIELDS.len()];
    for (key, value) in object {
        match ROW_FIELDS.iter().position(|field| *field == key) {
            Some(place) => values[place] = value,
            None if IGNORED.contains(&key.as_str()) => {}
            None => {
                let hint = match near_miss(&key, ROW_FIELDS.iter().copied()) {
                    Some(meant) => format!("did you mean {meant:?}?"),
                    None => format!("put it inside \"data\"; a row has {}", ROW_FIELDS.join(", ")),
                };
                return Err(Error::input(format!("the key {key:?} is unknown")).with_hint(hint));
            }
        }
    }
    let mut fields = Fields { known: ROW_FIELDS, values, options, days: Default::default() };
    let text = match fields.take("text") {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => return Err(wrong_type("text", "a string", &other)),
    };
    let content = Content { text, data: None }.with_data(fields.take("data"));
    let repeal = fields.flag("repeal")?;
    row(fields, content, repeal)
}

/// Adds its own warnings to the table's.
pub fn from_table(table: &mut Table, file: &str, options: &Options) -> Result<Vec<Row>> {
    let typings = Typing::of(table, &extra_columns(table), options.date_order);
    let mut reader = TableRows::new(table, typings)?;
    let rows = reader.read(table, file, options)?;
    table.warnings.extend(reader.warnings());
    Ok(rows)
}

/// The columns that become fields of `data`.
pub fn extra_columns(table: &Table) -> Vec<usize> {
    let known = Vec::from_iter(ROW_FIELDS.iter().filter_map(|field| table.column(field)));
    let is_extra = |it: &usize| !known.contains(it) && !IGNORED.contains(&table.keys[*it].as_str());
    (0..table.keys.len()).filter(is_extra).collect()
}

/// Makes rows of a table's lines, which may come in parts.
pub struct TableRows {
    known: Vec<Option<usize>>,
    extras: Vec<Extra>,
    /// Those of each extra column.
    misfits: Vec<Misfits>,
    /// The repeals that had extra cells.
    annotated: LineList,
}

impl TableRows {
    /// `typings` are those of the [`extra_columns`].
    pub fn new(table: &Table, typings: Vec<Typing>) -> Result<Self> {
        let known: Vec<_> = ROW_FIELDS.iter().map(|field| table.column(field)).collect();
        let extras = extras(table, &known, typings)?;
        let misfits = extras.iter().map(|_| Misfits::default()).collect();
        Ok(Self { known, extras, misfits, annotated: LineList::default() })
    }

    pub fn read(&mut self, table: &Table, file: &str, options: &Options) -> Result<Vec<Row>> {
        let Self { known, extras, misfits, annotated } = self;
        for (extra, misfits) in extras.iter().zip(misfits) {
            misfits.add(extra.typing, table, extra.column);
        }
        let mut read = |line: &Line| {
            let mut fields = Fields::of_line(ROW_FIELDS, known, line, options);
            let text = table::text(&fields.take("text"));
            let repeal = fields.flag("repeal")?;
            // Remarks beside a repeal are common, and it has no data to keep them in.
            let filled = extras.iter().filter(|extra| !line.cells[extra.column].is_null());
            let (kept, remarks): (Vec<_>, Vec<_>) = filled.partition(|it| it.prefixed || !repeal);
            if !remarks.is_empty() {
                annotated.push(line.number);
            }
            let data = data(fields.take("data"), line, &kept)?;
            let row = row(fields, Content { text, data: None }.with_data(data), repeal)?;
            Ok(Row { place: Some(format!("{file}, {}", line.place())), ..row })
        };
        table.lines.iter().map(|line| read(line).map_err(|it: Error| it.at(line.place()))).collect()
    }

    pub fn warnings(self) -> Vec<String> {
        let columns = self.extras.iter().zip(self.misfits);
        let repeals = self.annotated.told().map(|lines| {
            format!("these lines are repeals, so their extra cells were left out: {lines}")
        });
        columns.filter_map(|(extra, misfits)| misfits.warning(&extra.name)).chain(repeals).collect()
    }
}

/// A column that becomes a field of `data`.
struct Extra {
    column: usize,
    name: String,
    path: Vec<String>,
    /// Named `data.…`.
    prefixed: bool,
    typing: Typing,
}

fn extras(table: &Table, known: &[Option<usize>], typings: Vec<Typing>) -> Result<Vec<Extra>> {
    let absent = || ROW_FIELDS.iter().zip(known).filter(|(_, at)| at.is_none()).map(|(it, _)| *it);
    let extra = |(&column, typing): (&usize, Typing)| {
        let (name, key) = (&table.names[column], &table.keys[column]);
        let inner = name.split_once('.').filter(|(data, _)| table::key(data) == "data");
        let path = match inner {
            Some((_, path)) => path.splitn(16, '.').map(table::key).collect(),
            _ if let Some(meant) = near_miss(name, absent()) => {
                return Err(Error::input(format!("the column {name:?} is unknown")).with_hint(
                    format!("did you mean {meant:?}? To keep it as data, name it data.{key}"),
                ));
            }
            _ => vec![key.clone()],
        };
        Ok(Extra { column, name: name.clone(), path, prefixed: inner.is_some(), typing })
    };
    extra_columns(table).iter().zip(typings).map(extra).collect()
}

/// The `data` cell, with the extra columns added to it.
fn data(cell: Value, line: &Line, extras: &[&Extra]) -> Result<Value> {
    let mut data = match cell {
        Value::String(text) => parse_json(&text).map_err(|error| error.at("data"))?,
        typed => typed,
    };
    for extra in extras {
        let clash = || Error::input("another column also sets this part of data").at(&extra.name);
        let mut slot = &mut data;
        for step in &extra.path {
            if slot.is_null() {
                *slot = Map::new().into();
            }
            slot = slot.as_object_mut().ok_or_else(clash)?.entry(step).or_insert(Value::Null);
        }
        if !slot.is_null() {
            return Err(clash());
        }
        *slot = extra.typing.value(&line.cells[extra.column]).map_err(|it| it.at(&extra.name))?;
    }
    for extra in extras {
        if let Some((key, path)) = extra.path.split_last()
            && let Some((key, currency)) = extra.typing.currency(key, &line.cells[extra.column])
            && let Some(Value::Object(fields)) =
                path.iter().try_fold(&mut data, |it, step| it.get_mut(step))
        {
            fields.entry(key).or_insert(currency);
        }
    }
    Ok(data)
}

fn row(mut fields: Fields, content: Content, repeal: bool) -> Result<Row> {
    let address: Address = fields.required("address")?.parse()?;
    let valid_from = fields.required_start("valid_from")?;
    let has_text = content.text.as_ref().is_some_and(|text| !text.trim().is_empty());
    let content = match (repeal, has_text || content.data.is_some()) {
        (false, true) => Some(content),
        (true, false) => None,
        (true, true) => {
            return Err(Error::input("a repeal cannot have text or data")
                .with_hint("remove them to end the paragraph, or remove repeal to change it"));
        }
        (false, false) => {
            return Err(Error::input("the row has no text, data or repeal")
                .with_hint("give it text or data, or set repeal to true to end the paragraph"));
        }
    };
    let pins = fields.list("derived_from", &[';', '|', '\n'])?.unwrap_or_default();
    Ok(Row {
        content,
        valid_to: fields.end()?,
        published: fields.start("published")?,
        edition: fields.word("edition")?,
        parent: fields.word("parent")?.map(|it| parent(&it, &address)).transpose()?,
        labels: fields.labels()?,
        derived_from: pins.iter().map(citation).collect::<Result<_>>()?,
        days: fields.days,
        ..Row::repeal(address, valid_from)
    })
}

/// A paragraph of the row's own source, written alone or as a whole address.
fn parent(written: &str, child: &Address) -> Result<String> {
    let parent: Address = match written.contains('#') {
        true => written.parse()?,
        false => Address::join(child.source(), &Address::clean_paragraph(written)?),
    };
    if parent.source() != child.source() || parent == *child || child.paragraph().is_none() {
        return Err(Error::input(format!("{parent} cannot be the parent of {child}"))
            .with_hint("a paragraph's parent is another paragraph of the same source"));
    }
    Ok(parent.key().into())
}

/// A citation, or the `{address, wording}` object that the store prints for one.
fn citation(entry: &Value) -> Result<String> {
    let written = entry.get("address").unwrap_or(entry).as_str().map(str::trim);
    let written = written.filter(|text| !text.is_empty()).map(String::from);
    written.ok_or_else(|| wrong_type("an entry of derived_from", "an address", entry))
}
