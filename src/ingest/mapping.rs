//! A publisher's own statement of which old paragraph became which new one.

use std::{collections::HashSet, path::Path, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{
    Format, files,
    guard::guarded,
    input::Input,
    table::{self, Grid, Line},
};
use crate::model::{Error, Result, pattern};

/// An id with the edition it belongs to, such as `v4.0.3-2.1.1`.
static VERSIONED: LazyLock<Regex> = pattern!(r"\b[vV]([0-9]+(?:\.[0-9]+)*)-([^\s,;]+)");

type Pairs = Vec<(String, String)>;

/// (old id, new id) pairs, from a table or from YAML as ASVS publishes it.
/// A split or a merge gives several pairs; an addition or a deletion gives none.
pub fn read_mapping(path: &Path) -> Result<Pairs> {
    guarded(|| read(path)).map_err(|error| error.at(path.display()))
}

fn read(path: &Path) -> Result<Pairs> {
    let bytes = files::read_bytes(path, files::MAX_DOCUMENT_BYTES)?;
    let input = Input::new(bytes, &files::extension(path), None)?;
    let is_key = |line: &str| line.trim_end().ends_with(':') && VERSIONED.is_match(line);
    let mut pairs = match input.format {
        Format::Text | Format::Markdown if input.text.lines().any(is_key) => {
            from_yaml(&input.text)?
        }
        Format::Text | Format::Markdown | Format::Csv | Format::Xlsx => {
            from_lines(&Grid::read(&input, None)?.lines)?
        }
        _ => Vec::new(),
    };
    let mut seen = HashSet::new();
    pairs.retain(|pair| seen.insert(pair.clone()));
    if pairs.is_empty() {
        return Err(not_a_mapping("the file maps no id to another"));
    }
    Ok(pairs)
}

fn not_a_mapping(cause: &str) -> Error {
    Error::input(cause).with_hint("a mapping is a table with the columns old and new")
}

/// Keys are ids of one edition, and their values mention ids of the other.
fn from_yaml(text: &str) -> Result<Pairs> {
    let mut pairs = Vec::new();
    for (key, notes) in yaml(text)? {
        let Some(own) = VERSIONED.captures(&key) else { continue };
        let notes = notes.as_object().into_iter().flat_map(|notes| notes.values());
        for other in notes.filter_map(Value::as_str).flat_map(|it| VERSIONED.captures_iter(it)) {
            let (own_id, other_id) = (id(&own[2])?, id(&other[2])?);
            match files::natural(&own[1]).cmp(&files::natural(&other[1])) {
                std::cmp::Ordering::Less => pairs.push((own_id, other_id)),
                std::cmp::Ordering::Greater => pairs.push((other_id, own_id)),
                std::cmp::Ordering::Equal => {}
            }
        }
    }
    Ok(pairs)
}

#[cfg(feature = "documents")]
fn yaml(text: &str) -> Result<serde_json::Map<String, Value>> {
    serde_saphyr::from_str(text).map_err(|it| Error::input(format!("this is not valid YAML: {it}")))
}

#[cfg(not(feature = "documents"))]
fn yaml(_: &str) -> Result<serde_json::Map<String, Value>> {
    Err(super::format::not_built("YAML"))
}

fn from_lines(lines: &[Line]) -> Result<Pairs> {
    let column = |line: &Line, words: [&str; 3]| {
        line.cells.iter().position(|cell| {
            let key = table::key(cell.as_str().unwrap_or_default());
            key.split('_').any(|word| words.contains(&word))
        })
    };
    let header = lines.iter().take(10).enumerate().find_map(|(at, line)| {
        let old = column(line, ["old", "from", "before"])?;
        Some((at + 1, old, column(line, ["new", "to", "after"]).filter(|new| *new != old)?))
    });
    let (start, old, new) = header.unwrap_or((0, 0, 1));
    let mut pairs = Vec::new();
    for line in &lines[start..] {
        if header.is_none() && line.cells.iter().skip(2).any(|cell| !cell.is_null()) {
            return Err(not_a_mapping("there are more than two cells").at(line.place()));
        }
        let ids = |column: usize| {
            let cell = line.cells.get(column).and_then(table::text).unwrap_or_default();
            let written = cell.split([',', ';', '\n']).filter(|it| !it.trim().is_empty());
            written.map(id).collect::<Result<Vec<_>>>().map_err(|error| error.at(line.place()))
        };
        let (olds, news) = (ids(old)?, ids(new)?);
        if olds.len() * news.len() > 10_000 {
            return Err(not_a_mapping("the line gives more than 10000 pairs").at(line.place()));
        }
        for old in olds {
            pairs.extend(news.iter().map(|new| (old.clone(), new.clone())));
        }
    }
    Ok(pairs)
}

/// Without its source or edition.
fn id(written: &str) -> Result<String> {
    let written = written.split_once('#').map_or(written, |(_, paragraph)| paragraph).trim();
    let versioned = VERSIONED.captures(written).filter(|found| found[0].len() == written.len());
    table::paragraph_id(versioned.as_ref().map_or(written, |found| &found[2]))
}
