//! What is shown of a decision that outlived evidence which it read.
//!
//! Its hashes would confirm a guess at the erased text, and its values may be copies of the data.

use serde_json::{Value, json};

use crate::model::{Hash, Read, Record};

/// They name records and states of the log, and tell nothing of content.
const KEPT: [&str; 6] = ["scope", "follows", "decision", "successor", "input", "playbook"];

fn blank_hashes(value: &mut Value) {
    match value {
        Value::String(text) if text.parse::<Hash>().is_ok() => *value = json!(Hash::BLANK),
        Value::Array(items) => items.iter_mut().for_each(blank_hashes),
        Value::Object(fields) => {
            for (key, field) in fields.iter_mut().filter(|(key, _)| !KEPT.contains(&key.as_str())) {
                match field {
                    Value::String(start) if key == "wording" => *start = "0".repeat(start.len()),
                    _ => blank_hashes(field),
                }
            }
        }
        _ => {}
    }
}

fn empty(object: &mut Value, keys: &[&str]) {
    for key in keys {
        match object.get_mut(key) {
            Some(Value::Array(items)) => items.clear(),
            Some(Value::Object(fields)) => fields.clear(),
            _ => {}
        }
    }
}

pub fn redact(record: &mut Record) {
    for passage in record.reads.iter_mut().flat_map(Read::shown_mut) {
        passage.derived_from.iter_mut().for_each(|pin| pin.wording = Hash::BLANK);
    }
    let body = &mut record.body;
    blank_hashes(body);
    if let Some(replies) = body.get_mut("replies") {
        empty(replies, &["tools", "models", "cautions", "zones"]);
    }
    if let Some(resolution) = body.get_mut("resolution") {
        empty(resolution, &["propositions"]);
    }
    if record.kind == "manifest" {
        empty(body, &["proposals"]);
        let outcome = &mut body["outcome"];
        empty(
            outcome,
            &["blockers", "checks", "values", "matched", "provisional", "claims", "receipts"],
        );
        empty(&mut outcome["packet"], &["rationale_points"]);
        (outcome["question"], outcome["explanation"]) = (Value::Null, Value::Null);
        outcome["answer"] =
            "Evidence that it read has been erased, so its answer is not shown.".into();
    }
}
