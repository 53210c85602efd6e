//! Records in JSON or XML, however nested, as one table with a `parent` column.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Map, Value};

use super::{
    Table,
    grid::{Line, brief_list, cell, check_size, text},
    names::{self, key, squash},
};
use crate::{
    ingest::{json, options::Options, xml},
    model::{Error, Result},
};

pub fn from_json(text: &str, options: &Options) -> Result<Table> {
    let (mut values, mut lines) = (Vec::new(), Vec::new());
    for located in json::stream(text) {
        let located = located?;
        values.push(located.value);
        lines.extend(located.object_lines);
    }
    if values.is_empty() {
        return Err(Error::input("the file is empty"));
    }
    if options.id_column.is_none() {
        values.iter_mut().for_each(name_by_keys);
    }
    flatten(Value::Array(values), lines, options, "JSON".into())
}

/// Gives records that are keyed by number, as in `{"A.1": {"text": …}}`, their key as their id.
fn name_by_keys(value: &mut Value) {
    let Some(fields) = value.as_object_mut() else {
        return value.as_array_mut().into_iter().flatten().for_each(name_by_keys);
    };
    let keyed = fields.iter().all(|(name, record)| {
        let unnamed = |record: &Map<_, _>| {
            has_words(record, &[]) && record.keys().all(|it| names::id_rank(&key(it)) < 2)
        };
        name.contains(|ch: char| ch.is_ascii_digit()) && record.as_object().is_some_and(unnamed)
    });
    for (name, field) in fields {
        name_by_keys(field);
        if keyed {
            field["id"] = name.as_str().into();
        }
    }
}

pub fn from_xml(text: &str, options: &Options) -> Result<Table> {
    let document = xml::parse(text)?;
    let root = document.root_element();
    let what = format!("XML with the root <{}>", root.tag_name().name());
    let breaks: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let mut offsets = Vec::new();
    let value = element(root, &mut offsets).ok_or_else(|| no_records(&what))?;
    let lines = offsets.iter().map(|offset| 1 + breaks.partition_point(|at| at < offset));
    flatten(value, lines.collect(), options, what)
}

fn no_records(what: &str) -> Error {
    Error::input(format!("this {what} is not a known format, nor records with an id and a text"))
        .with_hint(
            "if it holds records, name their fields with --id-column and --text-column; \
             otherwise turn it into rows, as docs/readers/tables.md shows",
        )
}

/// An element as JSON. None if it mixes text with elements, as documents do and tables do not.
fn element(node: roxmltree::Node, offsets: &mut Vec<usize>) -> Option<Value> {
    let own: String =
        node.children().filter(|it| it.is_text()).filter_map(|it| it.text()).collect();
    let own = cell(&own);
    let mut children: Vec<(&str, Vec<_>)> = Vec::new();
    let mut places = HashMap::new();
    for child in node.children().filter(|child| child.is_element()) {
        let name = child.tag_name().name();
        let place = *places.entry(name).or_insert(children.len());
        if place == children.len() {
            children.push((name, Vec::new()));
        }
        children[place].1.push(child);
    }
    let attributes = node.attributes().filter(|it| it.namespace().is_none());
    let mut fields: Map<_, _> = attributes.map(|it| (it.name().into(), cell(it.value()))).collect();
    if children.is_empty() && fields.is_empty() {
        return Some(own);
    }
    if !own.is_null() && (!children.is_empty() || fields.insert("text".into(), own).is_some()) {
        return None;
    }
    offsets.push(node.range().start);
    for (name, alike) in children {
        let mut values: Vec<_> =
            alike.into_iter().map(|child| element(child, offsets)).collect::<Option<_>>()?;
        let value = if values.len() == 1 { values.remove(0) } else { values.into() };
        if fields.insert(name.into(), value).is_some() {
            return None;
        }
    }
    Some(fields.into())
}

fn flatten(value: Value, lines: Vec<usize>, options: &Options, what: String) -> Result<Table> {
    let wanted = options.text_column.iter().flat_map(|names| names.split(','));
    let texts: Vec<_> = wanted.map(|name| squash(&key(name))).collect();
    let mut ids = HashMap::new();
    survey(&value, &texts, &mut ids);
    let id = match &options.id_column {
        Some(name) => ids.keys().find(|id| squash(id) == squash(&key(name))),
        None => (ids.iter().filter(|(id, _)| names::id_rank(id) > 0))
            .max_by_key(|(id, values)| (values.len(), names::id_rank(id), *id))
            .map(|(id, _)| id),
    };
    let id = id.ok_or_else(|| no_records(&what))?.clone();
    let mut walk = Walk { id, texts, lines: lines.into_iter(), records: Vec::new() };
    let outside = walk.take_records(value, None);
    let mut table = walk.into_table()?;
    let mut unread = BTreeSet::new();
    let size = outside.map_or(0, |outside| leaves(&outside, "", &mut unread));
    let cells = table.lines.iter().flat_map(|line| &line.cells);
    if size > 1000 + cells.map(|cell| leaves(cell, "", &mut BTreeSet::new())).sum::<usize>() {
        return Err(no_records(&what));
    }
    if !unread.is_empty() {
        let unread = brief_list(unread);
        table.warnings.push(format!("fields outside the records were not loaded: {unread}"));
    }
    Ok(table)
}

/// True if the object has something to say, unlike a mere reference such as `{"id": "CWE-79"}`.
fn has_words(fields: &Map<String, Value>, texts: &[String]) -> bool {
    fields.iter().filter(|(_, value)| !value.is_object() && !value.is_array()).any(|(name, _)| {
        let key = key(name);
        names::is_text(&key) || names::is_title(&key) || texts.contains(&squash(&key))
    })
}

fn scalar(value: &Value) -> Option<String> {
    (value.is_string() || value.is_number()).then(|| text(value)).flatten()
}

/// The values that each field takes in objects that have words.
fn survey(value: &Value, texts: &[String], seen: &mut HashMap<String, HashSet<String>>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| survey(item, texts, seen)),
        Value::Object(fields) => {
            let has_words = has_words(fields, texts);
            for (name, field) in fields {
                if let Some(found) = scalar(field).filter(|found| has_words && found.len() <= 100) {
                    seen.entry(key(name)).or_default().insert(found);
                }
                survey(field, texts, seen);
            }
        }
        _ => {}
    }
}

/// The size of all text in a value. Collects the names of the fields that hold it.
fn leaves(value: &Value, name: &str, names: &mut BTreeSet<String>) -> usize {
    match value {
        Value::Array(items) => items.iter().map(|item| leaves(item, name, names)).sum(),
        Value::Object(fields) => fields.iter().map(|(name, it)| leaves(it, name, names)).sum(),
        _ => text(value).map_or(0, |text| {
            names.insert(name.into());
            text.len()
        }),
    }
}

struct Walk {
    id: String,
    texts: Vec<String>,
    /// The line of each object still to come.
    lines: std::vec::IntoIter<usize>,
    records: Vec<(usize, Map<String, Value>)>,
}

impl Walk {
    /// Moves the records out of a value. Returns what is left, unless it only held records.
    fn take_records(&mut self, value: Value, parent: Option<&str>) -> Option<Value> {
        let before = self.records.len();
        let (left, is_empty) = match value {
            Value::Array(items) => {
                let items = items.into_iter().filter_map(|item| self.take_records(item, parent));
                let left: Vec<_> = items.collect();
                let is_empty = left.is_empty();
                (Value::Array(left), is_empty)
            }
            Value::Object(fields) => {
                let line = self.lines.next().unwrap_or(1);
                let id = fields.iter().find(|(name, _)| key(name) == self.id);
                let id =
                    id.and_then(|(_, id)| scalar(id)).filter(|_| has_words(&fields, &self.texts));
                if id.is_some() {
                    self.records.push((line, Map::new()));
                }
                let above = id.as_deref().or(parent);
                let mut left: Map<_, _> = (fields.into_iter())
                    .filter_map(|(name, field)| Some((name, self.take_records(field, above)?)))
                    .collect();
                if id.is_some() {
                    if let Some(parent) = parent {
                        left.entry("parent").or_insert(parent.into());
                    }
                    self.records[before].1 = left;
                    return None;
                }
                let is_empty = left.is_empty();
                (Value::Object(left), is_empty)
            }
            scalar => return Some(scalar),
        };
        (!is_empty || self.records.len() == before).then_some(left)
    }

    /// The id is the first column.
    fn into_table(self) -> Result<Table> {
        let mut table = Table { names: vec![self.id.clone()], ..Table::default() };
        let mut places = HashMap::from([(self.id, 0)]);
        for name in self.records.iter().flat_map(|(_, fields)| fields.keys()) {
            if *places.entry(key(name)).or_insert(table.names.len()) == table.names.len() {
                table.names.push(name.clone());
            }
        }
        table.keys = table.names.iter().map(|name| key(name)).collect();
        check_size(self.records.len(), table.keys.len())?;
        for (number, fields) in self.records {
            let mut line = Line { number, cells: vec![Value::Null; table.keys.len()] };
            for (name, value) in fields {
                let value = value.as_str().map(cell).unwrap_or(value);
                if !std::mem::replace(&mut line.cells[places[&key(&name)]], value).is_null() {
                    let cause =
                        format!("{name:?} differs from another field only in case or spacing");
                    return Err(Error::input(cause).at(line.place()));
                }
            }
            table.lines.push(line);
        }
        Ok(table)
    }
}
