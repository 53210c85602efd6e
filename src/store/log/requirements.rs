//! What a store needs of the release that opens it. See `formats/log.md`.
//!
//! To add a kind of record, or a field that an earlier release would misread, add a line to
//! [`REQUIREMENTS`]. The first commit to hold one then says so, and earlier releases refuse that
//! store. Stores that never use the feature go on opening in them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::bodies::{FORMAT, StoreBody};
use crate::{
    model::{Error, ErrorKind, Record, Result},
    store::disk::{Table, Tables, decode},
};

/// The shape of the derived tables. An earlier one is rebuilt from the log on opening.
const LAYOUT: u32 = 9;

/// The kinds of record that every release knows.
#[rustfmt::skip]
const FIRST_KINDS: [&str; 18] = [
    "store", "commit", "request", "row", "edition", "paragraph", "control", "erased", "manifest",
    "envelope", "commitment", "trace", "lab", "judgment", "annotation", "closing", "token", "upload",
];

/// Something that a release must know to read a store rightly.
struct Requirement {
    name: &'static str,
    /// The kinds of record that need it.
    kinds: &'static [&'static str],
    /// If only some of those do: the path to their key, such as `body/zone`. `*` is any item.
    field: Option<&'static str>,
}

pub const ZONES: &str = "zones";
/// The kinds of record that have reads.
const READERS: &[&str] = &["manifest", "envelope", "judgment", "closing", "trace", "lab"];

const REQUIREMENTS: &[Requirement] = &[
    Requirement { name: ZONES, kinds: &["zone"], field: None },
    Requirement { name: "own-dates", kinds: &["edition"], field: Some("body/own_dates") },
    Requirement { name: "omissions", kinds: &["edition"], field: Some("body/omits") },
    Requirement { name: "rereadings", kinds: &["edition"], field: Some("body/rereads") },
    Requirement { name: "rankings", kinds: &["control"], field: Some("body/rank") },
    Requirement { name: "rankings", kinds: &["vector"], field: None },
    Requirement { name: "origins", kinds: &["origin"], field: None },
    Requirement { name: "links", kinds: &["links", "lineage", "reaffirmation"], field: None },
    Requirement { name: "links", kinds: &["row"], field: Some("body/derived_from/*/reaffirmed") },
    Requirement { name: "links", kinds: READERS, field: Some("reads/*/lead_ins") },
    Requirement { name: "notices", kinds: &["row"], field: Some("body/after") },
    Requirement { name: "notices", kinds: &["row"], field: Some("body/notice") },
    Requirement { name: "notices", kinds: &["unapplied"], field: None },
    Requirement { name: "commencements", kinds: &["commencement"], field: None },
    // A manifest names a pipeline that the first release lacks, and so needs none.
    Requirement {
        name: "citations",
        kinds: &["judgment", "closing", "trace", "lab"],
        field: Some("body/versions/citations"),
    },
    Requirement { name: "token-limits", kinds: &["token"], field: Some("body/create/expires") },
    Requirement {
        name: "checked-rulings",
        kinds: &["manifest"],
        field: Some("body/resolution/seen"),
    },
    Requirement { name: "chunks", kinds: &["manifest", "closing"], field: Some("reads/*/alone") },
    Requirement {
        name: "hits-alone",
        kinds: &["manifest", "closing"],
        field: Some("reads/*/search/hits_alone"),
    },
    Requirement {
        name: "withheld-pins",
        kinds: READERS,
        field: Some("reads/*/found/*/passages/*/derived_from/*/withheld"),
    },
    Requirement {
        name: "withheld-pins",
        kinds: READERS,
        field: Some("reads/*/nearest/passages/*/derived_from/*/withheld"),
    },
    #[cfg(test)]
    Requirement { name: "test-kind", kinds: &["test-note"], field: None },
    #[cfg(test)]
    Requirement { name: "test-field", kinds: &["edition"], field: Some("body/valid_to") },
];

fn from_a_later_release(cause: String) -> Error {
    Error::unsupported(cause).with_hint("a later release of Knowable wrote this store")
}

pub fn check_kind(kind: &str) -> Result<()> {
    let is_added = REQUIREMENTS.iter().any(|it| it.kinds.contains(&kind) && it.field.is_none());
    match is_added || FIRST_KINDS.contains(&kind) {
        true => Ok(()),
        false => Err(from_a_later_release(format!("records of kind {kind} are unsupported"))),
    }
}

fn check_requirement(name: &str) -> Result<()> {
    match REQUIREMENTS.iter().any(|it| it.name == name) {
        true => Ok(()),
        false => Err(from_a_later_release(format!(
            "the store requires {name}, which this release lacks"
        ))),
    }
}

fn holds(value: &Value, path: &[&str]) -> bool {
    match (path, value) {
        ([], _) => true,
        (["*", rest @ ..], Value::Array(items)) => items.iter().any(|item| holds(item, rest)),
        ([key, rest @ ..], _) => value.get(key).is_some_and(|inner| holds(inner, rest)),
    }
}

/// The names of the requirements that a record has, from its kind and canonical bytes.
pub fn needed_by(kind: &str, bytes: &[u8]) -> impl Iterator<Item = &'static str> {
    let has = move |path: &str| {
        // Most records lack the key altogether, and a load of millions should not parse each.
        let key = path.rsplit('/').next().unwrap_or_default();
        str::from_utf8(bytes).is_ok_and(|text| text.contains(key))
            && serde_json::from_slice(bytes)
                .is_ok_and(|record| holds(&record, &Vec::from_iter(path.split('/'))))
    };
    let applies = move |it: &&Requirement| it.kinds.contains(&kind) && it.field.is_none_or(has);
    REQUIREMENTS.iter().filter(applies).map(|it| it.name)
}

/// The record that states a requirement. The first release knows only version 1 of its kind, and
/// so refuses any log that holds one.
pub fn requirement_record(name: &str) -> Record {
    Record { version: 2, ..Record::new("store", &json!({"requires": name})) }
}

/// The requirement that `record` states, if it is one of those. An unknown one is an error.
pub fn stated_requirement(record: &Record) -> Result<Option<&str>> {
    let name = record.body["requires"].as_str();
    let name = name.filter(|_| record.kind == "store" && record.version == 2);
    name.map(|name| check_requirement(name).map(|()| name)).transpose()
}

impl Tables {
    /// With requirements this is no bare number, which makes the first release rebuild its tables
    /// from the log, and there meet a record that it refuses.
    pub fn put_layout(&mut self, requires: &BTreeSet<String>) {
        match requires.is_empty() {
            true => self.put_as(Table::Meta, b"layout", &LAYOUT),
            false => self.put_as(Table::Meta, b"layout", &(LAYOUT, requires)),
        }
    }

    /// Refuses a store with a requirement that this release lacks, or with a later layout. Says
    /// whether the tables can be used as they are: if not, they are older or damaged.
    pub fn check_layout(&self) -> Result<bool> {
        let stored = match self.get(Table::Meta, b"layout") {
            Err(error) if error.kind() == ErrorKind::Damaged => return Ok(false),
            stored => stored?.unwrap_or_default(),
        };
        let bare = || decode(&stored).map(|layout| (layout, Vec::new()));
        let Ok((layout, requires)) = decode::<(u32, Vec<String>)>(&stored).or_else(|_| bare())
        else {
            return Ok(false);
        };
        requires.iter().try_for_each(|name| check_requirement(name))?;
        if layout > LAYOUT {
            return Err(from_a_later_release(format!("table layout {layout} is unsupported")));
        }
        Ok(layout == LAYOUT)
    }

    /// Refuses a log of a later format before anything reads it as this one.
    pub fn check_format(&self) -> Result<()> {
        match self.record(0)?.1.body()? {
            StoreBody { format: FORMAT, .. } => Ok(()),
            StoreBody { format, .. } => {
                Err(from_a_later_release(format!("store format {format} is unsupported")))
            }
        }
    }
}
