//! Plans: tables that list editions, each with its file and dates.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use super::{
    Dated,
    fields::{Fields, near_miss},
    options::Options,
    read_edition,
    table::{Line, Table, names::PLAN_FIELDS},
};
use crate::model::{Address, Edition, End, Error, Instant, Result};

/// The same things, as the flags of `load` name them.
const ALIASES: &[(&str, &str)] =
    &[("standard", "source"), ("version", "edition"), ("effective_from", "effective")];

/// `options` apply to the plan's dates and to every file that it lists.
pub fn read(
    table: &Table,
    path: &Path,
    options: &Options,
    progress: &mut dyn FnMut(&str),
) -> Result<Dated> {
    let mut dated = Dated::default();
    let known = columns(table, &mut dated.warnings)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    // Every line is checked before any file is read, which may take long.
    let mut entries = Vec::new();
    for line in &table.lines {
        let fields = Fields::of_line(PLAN_FIELDS, &known, line, options);
        let (file, edition) = entry(fields, folder).map_err(|error| error.at(line.place()))?;
        entries.push((line, file, edition));
    }
    refuse_twins(&entries)?;
    for (line, file, edition) in entries {
        progress(&file.display().to_string());
        let options = options.for_source(&edition.source);
        let document = read_edition(&[file], &options).map_err(|error| error.at(line.place()))?;
        let place = Some(format!("{}, {}", path.display(), line.place()));
        dated.add(Edition { place, ..edition }, document, options.settings);
    }
    Ok(dated)
}

/// Where each field is.
fn columns(table: &Table, warnings: &mut Vec<String>) -> Result<Vec<Option<usize>>> {
    let find = |field: &&str| {
        let alias = ALIASES.iter().find(|(name, _)| name == field);
        table.column(field).or_else(|| table.column(alias?.1))
    };
    let known: Vec<_> = PLAN_FIELDS.iter().map(find).collect();
    let absent =
        || PLAN_FIELDS.iter().zip(&known).filter(|(_, at)| at.is_none()).map(|(it, _)| *it);
    for (_, name) in table.names.iter().enumerate().filter(|(at, _)| !known.contains(&Some(*at))) {
        if let Some(meant) = near_miss(name, absent()) {
            return Err(Error::input(format!("the column {name:?} is unknown"))
                .with_hint(format!("did you mean {meant:?}?")));
        }
        warnings.push(format!("the plan's column {name:?} was not used"));
    }
    Ok(known)
}

/// A file, and its edition without the paragraphs.
fn entry(mut fields: Fields, folder: &Path) -> Result<(PathBuf, Edition)> {
    let written = fields.required("file")?;
    // A plan written on Windows has backslashes.
    let spellings = [folder.join(&written), folder.join(written.replace('\\', "/"))];
    let file = spellings.into_iter().find(|file| file.exists()).ok_or_else(|| {
        Error::input(format!("there is no file or folder {written:?}"))
            .with_hint("a plan names files relative to its own folder")
    })?;
    let source = Address::clean_source(&fields.required("standard")?)?;
    let effective = fields.required_start("effective_from")?;
    let edition = Edition {
        name: fields.word("version")?,
        published: fields.start("published")?,
        valid_to: if let End::At(end) = fields.end()? { Some(end) } else { None },
        labels: fields.labels()?,
        partial: fields.flag("partial")?,
        // A plan states for itself which editions are partial, so a heavy removal is only a warning.
        replace: true,
        days: fields.days,
        ..Edition::new(source, effective, [])
    };
    Ok((file, edition))
}

/// Two files for one edition and date would leave the order of lines to decide between them.
/// Different publication dates do decide: the later file is a correction.
fn refuse_twins(entries: &[(&Line, PathBuf, Edition)]) -> Result<()> {
    let mut seen: HashMap<_, HashMap<Option<Instant>, usize>> = HashMap::new();
    for (line, _, edition) in entries {
        let alike = seen.entry((&edition.source, &edition.name, edition.effective)).or_default();
        let twin = match edition.published {
            None => alike.values().min(),
            published => alike.get(&published).or(alike.get(&None)),
        };
        if let Some(first) = twin {
            let (source, date) = (&edition.source, edition.effective.brief());
            let cause = format!("line {first} already gives this edition of {source} from {date}");
            return Err(Error::input(cause).at(line.place()).with_hint(
                "list one file or folder for each edition; a correction has its own version",
            ));
        }
        alike.insert(edition.published, line.number);
    }
    Ok(())
}
