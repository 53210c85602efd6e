//! A sheet as one paragraph that holds it as a table, for a playbook to look rows up in.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Table, Typing, grid::text, names};
use crate::{
    ingest::{Document, cells, options::Options},
    model::{Error, Paragraph, Result, pattern},
};

/// Whether its cells test values, as `<= 3` and `[1..5)` do, and no column is named as an id.
pub fn is_decision_table(table: &Table, options: &Options) -> bool {
    static TEST: LazyLock<Regex> =
        pattern!(r"^(?:(?:[<>]=?|[≤≥])\s*\p{Sc}?[-\d][\d.,e+-]*|[\[(\]].+\.\..+[\])\[])$");
    let has_tests = |column| table.texts(column).any(|cell| TEST.is_match(&cell));
    options.id_column.is_none()
        && options.text_column.is_none()
        && table.keys.iter().all(|key| names::id_rank(key) < 2)
        && (0..table.keys.len()).any(has_tests)
}

pub fn read(table: &Table, options: &Options) -> Result<Document> {
    let columns = Vec::from_iter(0..table.names.len());
    if columns.len() < 2 {
        return Err(Error::input("a whole table needs two columns or more"));
    }
    let typings = Typing::of(table, &columns, options.date_order);
    let mut lines = vec![cells::line(&table.names, true)];
    for line in &table.lines {
        // Numbers and dates take one spelling, so that a playbook need not know the sheet's.
        let typed =
            |(cell, typing): (&Value, &Typing)| Ok(text(&typing.value(cell)?).unwrap_or_default());
        let row = line.cells.iter().zip(&typings).map(typed).collect::<Result<Vec<_>>>();
        lines.push(cells::line(&row.map_err(|error| error.at(line.place()))?, false));
    }
    let paragraph = Paragraph::new("table", cells::content(&lines.join("\n"), Value::Null));
    Ok(Document {
        paragraphs: vec![paragraph],
        reader: "whole-table/1".into(),
        warnings: table.warnings.clone(),
        ..Document::default()
    })
}
