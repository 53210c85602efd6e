//! Finds the records that repeat words which are being erased.

use std::collections::HashSet;

use serde_json::Value;

use crate::model::Content;

/// A run of this many words is a quotation. So is the whole of a shorter text.
const RUN_WORDS: usize = 5;
/// Fewer letters than this, as in `meal` or `GBP`, say nothing of where they came from.
const MIN_LETTERS: usize = 12;

#[derive(Default)]
pub struct Copies(HashSet<Vec<String>>);

/// The words of each string in `value`.
fn texts(value: &Value, into: &mut Vec<Vec<String>>) {
    match value {
        Value::String(text) => {
            let words =
                text.split(|ch: char| !ch.is_alphanumeric()).filter(|word| !word.is_empty());
            into.push(words.map(str::to_lowercase).collect());
        }
        Value::Array(items) => items.iter().for_each(|item| texts(item, into)),
        Value::Object(fields) => fields.values().for_each(|field| texts(field, into)),
        _ => {}
    }
}

impl Copies {
    pub fn learn(&mut self, content: &Content) {
        let mut all = Vec::new();
        texts(&serde_json::json!(content), &mut all);
        let runs = all.iter().flat_map(|words| words.windows(words.len().clamp(1, RUN_WORDS)));
        let letters = |run: &[String]| {
            run.iter().flat_map(|it| it.chars()).filter(|ch| ch.is_alphabetic()).count()
        };
        self.0.extend(runs.filter(|run| letters(run) >= MIN_LETTERS).map(Vec::from));
    }

    /// Whether a record's body repeats any, besides those that its own playbook has.
    pub fn are_in(&self, body: &Value) -> bool {
        let found = |value: &Value| {
            let mut all = Vec::new();
            texts(value, &mut all);
            let runs = all
                .iter()
                .flat_map(|words| (1..=RUN_WORDS).flat_map(|length| words.windows(length)));
            HashSet::<&Vec<String>>::from_iter(runs.filter_map(|run| self.0.get(run)))
        };
        !found(body).is_subset(&found(&body["playbook"]))
    }
}
