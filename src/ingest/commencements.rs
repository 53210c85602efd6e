//! Tables of commencements: a provision and its first day on each line.

use std::path::Path;

use super::{
    fields::Fields,
    files,
    guard::guarded,
    input::Input,
    options::Options,
    table::{Table, names::COMMENCEMENT_COLUMNS},
};
use crate::model::{Days, Error, Instant, Result};

const FIELDS: &[&str] = &["provision", "effective", "source", "published"];

/// One provision's start.
pub struct Start {
    pub citation: String,
    pub source: Option<String>,
    pub effective: Instant,
    pub published: Option<Instant>,
    pub days: Days,
    /// The file and line, for errors.
    pub place: Option<String>,
}

/// Where a table has each of [`FIELDS`].
fn columns(table: &Table) -> Vec<Option<usize>> {
    let find = |names: &&str| names.split(' ').find_map(|name| table.column(name));
    COMMENCEMENT_COLUMNS.iter().map(find).collect()
}

/// The starts, and what the loader should know of the table.
pub fn read_commencements(path: &Path, options: &Options) -> Result<(Vec<Start>, Vec<String>)> {
    guarded(|| read(path, options)).map_err(|error| error.at(path.display()))
}

fn read(path: &Path, options: &Options) -> Result<(Vec<Start>, Vec<String>)> {
    let bytes = files::read_bytes(path, files::MAX_DOCUMENT_BYTES)?;
    let table = Table::read(&Input::new(bytes, &files::extension(path), None)?, options)?;
    let columns = columns(&table);
    if columns[..2].contains(&None) {
        return Err(Error::input(format!(
            "the columns {} are not those of commencements",
            table.listing()
        ))
        .with_hint("name them provision and effective, and if need be source and published"));
    }
    let mut starts = Vec::new();
    for line in &table.lines {
        let mut fields = Fields::of_line(FIELDS, &columns, line, options);
        let mut read_line = || -> Result<()> {
            let citations = fields.required("provision")?;
            let source = fields.word("source")?;
            let effective = fields.required_start("effective")?;
            let published = fields.start("published")?;
            for citation in citations.split([';', '\n']).map(str::trim).filter(|it| !it.is_empty())
            {
                starts.push(Start {
                    citation: citation.into(),
                    source: source.clone(),
                    effective,
                    published,
                    days: fields.days,
                    place: Some(format!("{}, {}", path.display(), line.place())),
                });
            }
            Ok(())
        };
        read_line().map_err(|error| error.at(line.place()))?;
    }
    match starts.is_empty() {
        true => Err(Error::input("the table has no lines")),
        false => Ok((starts, table.warnings)),
    }
}
