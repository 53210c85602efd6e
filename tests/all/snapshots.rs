//! The command line's JSON, pinned. A later release may add keys to it, and may change nothing else.
//!
//! Each line of `tests/snapshots/commands.txt` runs in turn on the specimen of format 1, where
//! `$name` is the id of one of its records. `KNOWABLE_WRITE_SNAPSHOTS=1` writes the replies again.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::{
    released::{ids, specimen},
    support::{example, files},
};

const COMMANDS: &str = include_str!("../snapshots/commands.txt");
/// Stands for any string: a new id, the time of the run, or long prose.
const ANY: &str = "…";
/// Only this much of a list is kept, and then a string that counts the rest.
const ITEMS: usize = 3;

fn commands() -> impl Iterator<Item = &'static str> {
    COMMANDS.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn shortened(value: Value) -> Value {
    match value {
        Value::Array(items) => {
            let more = (items.len() > ITEMS).then(|| format!("{} more", items.len() - ITEMS));
            items.into_iter().take(ITEMS).map(shortened).chain(more.map(Value::from)).collect()
        }
        Value::Object(fields) => fields.into_iter().map(|(key, it)| (key, shortened(it))).collect(),
        other => other,
    }
}

fn replies() -> Vec<Value> {
    let (sandbox, examples) = (specimen(1), example(""));
    for file in files(Path::new(&examples)) {
        let name = file.strip_prefix(&examples).unwrap().to_str().unwrap();
        sandbox.write(name, fs::read(&file).unwrap());
    }
    let ids = ids(&sandbox);
    let reply = |line: &str| {
        let words = line.split(' ').map(|it| it.strip_prefix('$').map_or(it, |name| &ids[name]));
        let output = sandbox.run(&Vec::from_iter(words.chain(["--json"])));
        json!({"command": line, "exit": output.code, "json": shortened(output.json())})
    };
    commands().map(reply).collect()
}

/// What two runs agree on, and would on another day.
fn steady(one: &Value, other: &Value, today: &str) -> Value {
    match (one, other) {
        (Value::Array(one), Value::Array(other)) => {
            one.iter().zip(other).map(|(one, other)| steady(one, other, today)).collect()
        }
        (Value::Object(one), _) => {
            one.iter().map(|(key, it)| (key.clone(), steady(it, &other[key], today))).collect()
        }
        (Value::String(text), _) if one != other || text.contains(today) || text.len() > 200 => {
            ANY.into()
        }
        _ => one.clone(),
    }
}

/// The places where `found` does not keep what `pinned` promises.
fn breaks(pinned: &Value, found: Option<&Value>, path: &str) -> Vec<String> {
    match (pinned, found) {
        (Value::Object(pinned), Some(Value::Object(found))) => pinned
            .iter()
            .flat_map(|(key, it)| breaks(it, found.get(key), &format!("{path}.{key}")))
            .collect(),
        (Value::Array(pinned), Some(Value::Array(found))) if pinned.len() == found.len() => (0..)
            .zip(pinned)
            .flat_map(|(at, it)| breaks(it, found.get(at), &format!("{path}[{at}]")))
            .collect(),
        (_, Some(found)) if pinned == found || (pinned == ANY && found.is_string()) => Vec::new(),
        _ => vec![format!("{path} was {pinned}, and is {found:?}")],
    }
}

#[test]
fn every_reply_keeps_its_pinned_keys_and_values() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/snapshots/replies.jsonl");
    if std::env::var_os("KNOWABLE_WRITE_SNAPSHOTS").is_some() {
        let today = time::OffsetDateTime::now_utc().date().to_string();
        let pairs = replies().into_iter().zip(replies());
        let lines = pairs.map(|(one, other)| format!("{}\n", steady(&one, &other, &today)));
        fs::write(path, String::from_iter(lines)).unwrap();
    }
    let (pinned, found) = (fs::read_to_string(path).unwrap(), replies());
    assert_eq!(pinned.lines().count(), found.len());
    let each = pinned.lines().zip(&found).zip(commands()).flat_map(|((pinned, found), command)| {
        breaks(&serde_json::from_str(pinned).unwrap(), Some(found), &format!("`{command}`"))
    });
    let broken = Vec::from_iter(each);
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn a_new_key_is_no_break_and_any_other_change_is() {
    let pinned = json!({"id": ANY, "list": [{"count": 1}], "end": null});
    let count = |found: Value| breaks(&pinned, Some(&found), "").len();
    assert_eq!(count(json!({"id": "a", "list": [{"count": 1, "new": 2}], "end": null})), 0);
    assert_eq!(count(json!({"id": 7, "list": [{"count": "1"}]})), 3);
    assert_eq!(count(json!({"id": "a", "list": [], "end": null})), 1);
}

#[test]
fn every_command_that_answers_in_json_is_pinned() {
    let help = specimen(1).run(&["--help"]).stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap().lines();
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let is_pinned = |name: &&str| commands().any(|line| line.split(' ').next() == Some(name));
    let rest = Vec::from_iter(names.filter(|name| !name.is_empty() && !is_pinned(name)));
    assert_eq!(rest, ["serve", "mcp", "completions", "help"]);
}
