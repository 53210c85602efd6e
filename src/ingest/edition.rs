//! One edition from a file, several files or a folder, each handed to its reader.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use super::{Document, Format, Options, files, format::Input, oscal, table};
use crate::model::{Error, Result};

/// The paragraphs of these files and folders, in order, as one edition.
pub fn read_edition(paths: &[PathBuf], options: &Options) -> Result<Document> {
    let mut warnings = Vec::new();
    let mut parts = Vec::new();
    let mut size = 0;
    for path in expand(paths, &mut warnings)? {
        let part = open(&path, options, &mut size).and_then(|input| read(&input, options));
        let mut part = part.map_err(|error| error.at(path.display()))?;
        warnings.extend(part.warnings.drain(..).map(|it| format!("{}: {it}", path.display())));
        parts.push((path, part));
    }
    let document = join(parts)?;
    if document.paragraphs.is_empty() {
        let names = table::brief_list(paths.iter().map(|path| path.display()));
        return Err(Error::input("there are no paragraphs to load").at(names));
    }
    warnings.extend(document.warnings);
    Ok(Document { warnings, ..document })
}

/// The files named, and the documents in the folders named.
fn expand(paths: &[PathBuf], warnings: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let is_document = |path: &PathBuf| Format::named(&files::extension(path)).is_some();
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        let (documents, others): (Vec<_>, Vec<_>) =
            files::list(path)?.into_iter().partition(|file| file.is_file() && is_document(file));
        found.extend(documents);
        if !others.is_empty() {
            let names = others.iter().map(|it| it.strip_prefix(path).unwrap_or(it).display());
            let names = table::brief_list(names);
            warnings.push(format!("{}: skipped as not documents: {names}", path.display()));
        }
    }
    Ok(found)
}

/// `size` is the edition's size so far.
fn open(path: &Path, options: &Options, size: &mut u64) -> Result<Input> {
    let bytes = files::read_bytes(path, files::MAX_DOCUMENT_BYTES)?;
    *size += bytes.len() as u64;
    if *size > files::MAX_DOCUMENT_BYTES {
        return Err(files::too_large(files::MAX_DOCUMENT_BYTES));
    }
    let extension = files::extension(path);
    let input = Input::new(bytes, &extension, options.format)?;
    let is_yaml = matches!(&*extension, "yaml" | "yml") && options.format.is_none();
    if is_yaml && !matches!(input.format, Format::Oscal | Format::Json) {
        return Err(Error::input("this YAML is not an OSCAL catalog")
            .with_hint("convert its records to JSON or CSV"));
    }
    Ok(input)
}

fn read(input: &Input, options: &Options) -> Result<Document> {
    let text = &input.text;
    match input.format {
        Format::Oscal => match text.trim_start().bytes().next() {
            Some(b'{') => oscal::read_json(text),
            Some(b'<') => oscal::read_xml(text),
            #[cfg(feature = "documents")]
            _ => oscal::read_yaml(text),
            #[cfg(not(feature = "documents"))]
            _ => Err(super::format::not_built("YAML")),
        },
        Format::Csv | Format::Tsv | Format::Xlsx | Format::Json | Format::Xml => {
            table::read(input, options)
        }
        other => Err(Error::input(format!("there is no reader for {other:?}"))),
    }
}

/// Parts may share a heading, such as the chapter that a table continues, but no other id.
fn join(mut parts: Vec<(PathBuf, Document)>) -> Result<Document> {
    if parts.len() == 1 {
        return Ok(parts.remove(0).1);
    }
    let mut whole = Document::default();
    let mut readers = Vec::new();
    let mut seen = HashMap::new();
    for (path, part) in &parts {
        if !readers.contains(&part.reader) {
            readers.push(part.reader.clone());
        }
        whole.warnings.extend_from_slice(&part.warnings);
        for paragraph in &part.paragraphs {
            match seen.insert(&paragraph.id, (path, paragraph)) {
                None => whole.paragraphs.push(paragraph.clone()),
                Some((_, first)) if first == paragraph => {}
                Some((first, _)) => {
                    let (id, first) = (&paragraph.id, first.display());
                    return Err(Error::input(format!("the paragraph {id:?} is also in {first}"))
                        .at(path.display())
                        .with_hint("load one format of a document, and each source by itself"));
                }
            }
        }
    }
    Ok(Document { reader: readers.join("+"), ..whole })
}
