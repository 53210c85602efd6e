//! Tells rows and plans, which state their own dates, from the table of an edition.

use super::{Table, names};
use crate::{ingest::json, model::Error};

pub fn is_plan(table: &Table) -> bool {
    let has = |name| table.column(name).is_some();
    has("file")
        && !has("address")
        && ["standard", "effective_from", "effective"].into_iter().any(has)
}

/// How many of the two keys that every row has are in the first record. None for broken JSON.
pub fn row_keys(text: &str) -> Option<usize> {
    let first = json::stream(text).next()?.ok()?.value;
    let record = first.get(0).unwrap_or(&first);
    let keys = record.as_object().into_iter().flat_map(|fields| fields.keys());
    let keys = keys.map(|key| names::squash(&names::key(key)));
    Some(keys.filter(|key| key == "address" || key == "validfrom").count())
}

/// True for a plan or rows.
pub fn is_dated(table: &Table) -> bool {
    is_plan(table) || table.column("address").and(table.column("valid_from")).is_some()
}

pub fn not_an_edition() -> Error {
    Error::input("this is a plan or a file of rows, which states its own sources and dates")
        .with_hint("load it alone, without --source and --effective")
}
