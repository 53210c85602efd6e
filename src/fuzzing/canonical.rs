//! The bytes that are hashed.

use serde_json::Value;

use crate::{ingest::parse_json, model::canonical::to_bytes};

/// Canonical bytes read back as the value they came from, whatever order its keys were in.
pub fn canonical(bytes: &[u8]) {
    let Some(value) = str::from_utf8(bytes).ok().and_then(|it| parse_json(it).ok()) else { return };
    let written = String::from_utf8(to_bytes(&value)).unwrap();
    assert_eq!(parse_json(&written).unwrap(), value);
    assert_eq!(to_bytes(&reversed(&value)), written.as_bytes());

    // serde_json is a second writer of the same form.
    let mut sorted = value;
    sorted.sort_all_objects();
    assert_eq!(sorted.to_string(), written);
}

fn reversed(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(reversed).collect(),
        Value::Object(fields) => fields.iter().rev().map(|(key, it)| (key, reversed(it))).collect(),
        _ => value.clone(),
    }
}
