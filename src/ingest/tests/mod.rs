//! Whole files, read through the interface that `load` uses.

mod editions;
#[cfg(feature = "documents")]
mod four_formats;
#[cfg(feature = "documents")]
mod looks;
#[cfg(feature = "documents")]
mod office;
mod plans;
mod rows;
#[cfg(feature = "documents")]
mod workbooks;

use std::{fs, path::PathBuf};

use tempfile::TempDir;

use super::*;
use crate::model::{Error, Instant, Result, Row};

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn with_file<T>(name: &str, bytes: impl AsRef<[u8]>, read: impl FnOnce(PathBuf) -> T) -> T {
    let folder = folder(&[]);
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    read(path)
}

/// The file has no extension, so that content alone decides.
fn rows_with(bytes: impl AsRef<[u8]>, options: &Options) -> Result<Vec<Row>> {
    let dated = with_file("rows", bytes, |path| read_dated(&path, options, &mut |_| {}))?;
    Ok(dated.rows.into_iter().map(|row| Row { place: None, ..row }).collect())
}

fn rows(bytes: impl AsRef<[u8]>) -> Result<Vec<Row>> {
    rows_with(bytes, &Options::default())
}

fn edition(name: &str, bytes: impl AsRef<[u8]>) -> Result<Document> {
    with_file(name, bytes, |path| read_edition(&[path], &Options::default()))
}

/// Each paragraph as `parent>id text data`.
fn outline(document: &Document) -> Vec<String> {
    let line = |paragraph: &crate::model::Paragraph| {
        let parent = paragraph.parent.as_deref().unwrap_or_default();
        let text = paragraph.content.text.as_deref().unwrap_or_default();
        let data = paragraph.content.data.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
        format!("{parent}>{} {text}{data}", paragraph.id)
    };
    document.paragraphs.iter().map(line).collect()
}

fn at(time: &str) -> Instant {
    time.parse().unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let error: Error = result.unwrap_err();
    let (cause, hint) = error.for_command_line();
    let message = format!("{cause} / {}", hint.unwrap_or_default());
    assert!(words.iter().all(|word| message.contains(word)), "{message} lacks one of {words:?}");
}
