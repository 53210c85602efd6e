//! Files that state their own dates: rows and plans.

use std::path::Path;

use super::{
    Format,
    document::Dated,
    files,
    guard::guarded,
    input::Input,
    options::Options,
    plan, rows,
    table::{
        Table,
        kind::{is_plan, row_keys},
    },
};
use crate::model::{Error, Result};

/// Reads rows or a plan. `progress` hears the name of each file of a plan before it is read.
pub fn read_dated(path: &Path, options: &Options, progress: &mut dyn FnMut(&str)) -> Result<Dated> {
    guarded(|| read(path, options, Some(progress))).map_err(|error| error.at(path.display()))
}

/// Reads rows, and opens no other file: a plan is refused.
pub fn read_rows(path: &Path, options: &Options) -> Result<Dated> {
    guarded(|| read(path, options, None)).map_err(|error| error.at(path.display()))
}

fn read(path: &Path, options: &Options, progress: Option<&mut dyn FnMut(&str)>) -> Result<Dated> {
    if path.is_dir() {
        return Err(undated("a folder is an edition, which needs a source and a date"));
    }
    let bytes = files::read_bytes(path, files::MAX_ROWS_BYTES)?;
    let own_format = options.format.filter(|format| format.holds_rows());
    let input = Input::new(bytes, &files::extension(path), own_format)?;
    let file = path.display().to_string();
    let mut dated = Dated::default();
    match input.format {
        _ if input.bytes.is_empty() && input.text.trim().is_empty() => {
            return Err(Error::input("the file is empty"));
        }
        Format::Json if row_keys(&input.text) != Some(0) => {
            dated.rows = rows::from_json(&input.text, &file, options)?;
        }
        Format::Csv | Format::Tsv | Format::Xlsx => {
            let mut table = Table::read(&input, &Options { id_column: None, ..options.clone() })?;
            if is_plan(&table) {
                let progress = progress.ok_or_else(|| {
                    Error::input("a plan names other files, so it cannot be uploaded")
                        .with_hint("upload each edition by itself")
                })?;
                // Flags that described the plan itself say nothing of the files it lists.
                let format = options.format.filter(|_| own_format.is_none());
                let sheet = options.sheet.clone().filter(|_| input.format != Format::Xlsx);
                let options = Options { format, sheet, ..options.clone() };
                dated = plan::read(&table, path, &options, progress)?;
            } else if table.column("address").or(table.column("valid_from")).is_some() {
                dated.rows = rows::from_table(&mut table, &file, options)?;
            } else {
                let columns = table.listing();
                return Err(undated(&format!(
                    "the columns {columns} are not those of rows or a plan"
                )));
            }
            dated.warnings.extend(table.warnings.iter().map(|it| format!("{file}: {it}")));
        }
        _ => {
            return Err(undated(
                "this is neither rows nor a plan, so it needs a source and a date",
            ));
        }
    }
    if dated.rows.is_empty() && dated.editions.is_empty() {
        return Err(Error::input("the file has no rows"));
    }
    Ok(dated)
}

fn undated(cause: &str) -> Error {
    Error::input(cause).with_hint(
        "to load an edition, add --source NAME and --effective DATE; rows have address and \
         valid_from; a plan has file, standard and effective_from; `knowable commence --table` \
         takes a table of commencements",
    )
}
