//! Run directories.

use std::{collections::BTreeMap, fs};

use serde_json::{Value, json};

use super::{Choices, loaded, view};
use crate::{
    Playbook, Reader,
    audit::{
        proof::{pretty, sha256},
        rundir::{Bundle, Inspection, inspect},
    },
    model::canonical::to_value,
};

type Files = BTreeMap<String, Vec<u8>>;

const MANIFEST: &str = "manifest.json";

thread_local! {
    /// The record of an honest run, and its directory.
    static HONEST: (Value, Files) = {
        let (store, _dir) = loaded(include_str!("../../docs/examples/expense/evidence.jsonl"));
        let playbook = Playbook::parse(include_str!("../../fuzz/seeds/playbooks/meal.toml"));
        let inquiry = view(&store, Reader::owner()).inquiry();
        let sealed = playbook.unwrap().run(inquiry, json!({"claim_id": "EC-217"})).unwrap().sealed;
        let bundle = Bundle::of(&view(&store, Reader::owner()), &sealed).unwrap();
        let (_, files) = bundle.files(None).unwrap();
        assert!(verifies(&files));
        (to_value(&sealed.record), files)
    };
}

/// An altered directory never verifies, even when the digests are made again to match.
pub fn run_directories(bytes: &[u8]) {
    let mut choices = Choices(bytes);
    HONEST.with(|(record, honest)| {
        let files = match choices.below(4) {
            0 => forged(record.clone(), &mut choices),
            1 => Some(edited(honest.clone(), &mut choices)),
            _ => {
                let mut files = edited(honest.clone(), &mut choices);
                files.remove(MANIFEST);
                let digests = files.iter().map(|(path, bytes)| (path, sha256(bytes)));
                files.insert(MANIFEST.into(), pretty(&BTreeMap::from_iter(digests)));
                Some(files)
            }
        };
        let Some(files) = files else { return };
        let altered = files.iter().filter(|(path, bytes)| honest.get(*path) != Some(bytes));
        let altered = Vec::from_iter(altered.map(|(at, it)| (at, String::from_utf8_lossy(it))));
        assert_eq!(verifies(&files), files == *honest, "{altered:?}");
    });
}

/// Every file made afresh from an altered record, which reaches deepest into replay.
fn forged(mut record: Value, choices: &mut Choices) -> Option<Files> {
    while !choices.is_empty() {
        alter(&mut record, choices);
    }
    let bundle = Bundle::unlogged(serde_json::from_value(record).ok()?).ok()?;
    Some(bundle.files(None).ok()?.1)
}

fn edited(mut files: Files, choices: &mut Choices) -> Files {
    let paths = Vec::from_iter(files.keys().cloned());
    while !choices.is_empty() {
        let path = &paths[choices.below(paths.len())];
        let mut bytes = files.remove(path).unwrap_or_default();
        match (choices.below(8), serde_json::from_slice::<Value>(&bytes)) {
            (0, _) => continue,
            (1, _) => _ = files.insert(format!("{path}.copy"), bytes.clone()),
            (4.., Ok(mut json)) => {
                alter(&mut json, choices);
                bytes = pretty(&json);
            }
            _ => {
                let from = choices.below(1 << 16) % (bytes.len() + 1);
                let to = bytes.len().min(from + choices.below(8));
                bytes.splice(from..to, choices.bytes().iter().copied());
            }
        }
        files.insert(path.clone(), bytes);
    }
    files
}

/// Replaces, drops, adds or repeats one part of `json`.
fn alter(json: &mut Value, choices: &mut Choices) {
    let mut parts = match json {
        Value::Array(items) => Vec::from_iter(items),
        Value::Object(fields) => Vec::from_iter(fields.values_mut()),
        _ => Vec::new(),
    };
    if !parts.is_empty() && choices.below(6) > 0 {
        return alter(parts.swap_remove(choices.below(parts.len())), choices);
    }
    let text = String::from_utf8_lossy(choices.bytes());
    match (choices.below(3), json) {
        (1, Value::Array(items)) => _ = items.pop(),
        (2, Value::Array(items)) => items.extend(items.first().cloned()),
        (1, Value::Object(fields)) if !fields.is_empty() => {
            let key = fields.keys().nth(choices.below(fields.len())).unwrap().clone();
            fields.shift_remove(&key);
        }
        (2, Value::Object(fields)) => _ = fields.insert(text.into(), Value::Null),
        (1, Value::String(own)) => own.push_str(&text),
        (_, json) => *json = text.parse().unwrap_or(text.into()),
    }
}

fn verifies(files: &Files) -> bool {
    let dir = tempfile::tempdir().unwrap();
    for (path, bytes) in files {
        let path = dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    inspect(&Inspection { dir: dir.path().into(), ..Inspection::default() }).unwrap().0.ok
}
