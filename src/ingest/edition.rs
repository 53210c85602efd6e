//! One edition from a file, several files or a folder, each handed to its reader.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use super::{
    Document, Format, anchors, asciidoc,
    block::Block,
    files,
    guard::guarded,
    input::{Input, legislation},
    law, mapped, markdown, numerals,
    options::Options,
    originals::Originals,
    oscal,
    outline::{self, Overrides},
    restructured, table, text,
};
use crate::model::{Error, Result, Spot};

/// What a reader makes of one file.
enum Part {
    Paragraphs(Document),
    /// Blocks still to be outlined, the reader's name, and whether they are an EU consolidation.
    Blocks(Vec<Block>, &'static str, bool),
}

/// The paragraphs of these files and folders, in order, as one edition.
pub fn read_edition(paths: &[PathBuf], options: &Options) -> Result<Document> {
    let overrides = options.settings.overrides.as_deref().map(Overrides::parse).transpose();
    let overrides = overrides.map_err(|error| error.at("the overrides"))?.unwrap_or_default();
    let mut warnings = Vec::new();
    let mut parts = Vec::new();
    let mut originals = Originals::default();
    let mut markup = Vec::new();
    // Files of blocks are outlined together, since a section may run on into the next file.
    let (mut unbuilt, mut numbers, mut readers, mut first) =
        (Vec::new(), Vec::new(), Vec::new(), None);
    let mut is_consolidation = false;
    for (number, (path, given)) in expand(paths, &mut warnings)?.into_iter().enumerate() {
        let mut own = Vec::new();
        let part = guarded(|| {
            let input = open(&path, options, &mut originals)?;
            let part = read(&input, options, &mut own);
            markup.push(anchors::markup(&input));
            originals.keep_text(input.text);
            part
        });
        match part.map_err(|error| error.at(path.display()))? {
            Part::Paragraphs(mut document) => {
                document.spots =
                    vec![Spot { file: number, ..Spot::default() }; document.paragraphs.len()];
                parts.push((path.clone(), document));
            }
            Part::Blocks(blocks, reader, consolidates) => {
                is_consolidation |= consolidates;
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                unbuilt.push((name.into_owned(), blocks));
                numbers.push(number);
                readers.push(reader);
                first.get_or_insert((parts.len(), given));
            }
        }
        warnings.extend(own.iter().map(|warning| format!("{}: {warning}", path.display())));
    }
    if let Some((place, path)) = first {
        let built = guarded(|| outline::build_files(unbuilt, &reader_name(readers), &overrides));
        let mut built = built.map_err(|error| error.at(path.display()))?;
        built.spots.iter_mut().for_each(|spot| spot.file = numbers[spot.file]);
        parts.insert(place, (path.clone(), built));
    }
    for (path, part) in &mut parts {
        originals.locate(part);
        part.judge_outline(options.accept_outline).map_err(|error| error.at(path.display()))?;
        warnings.extend(part.warnings.drain(..).map(|it| format!("{}: {it}", path.display())));
    }
    let mut document = join(parts)?;
    if is_consolidation {
        document.note_consolidation();
    }
    document.links.extend(anchors::links(&markup, &document.paragraphs));
    numerals::alias_in_figures(&mut document.paragraphs);
    if document.paragraphs.is_empty() {
        let names = table::brief_list(paths.iter().map(|path| path.display()));
        return Err(Error::input("there are no paragraphs to load").at(names));
    }
    Ok(Document { warnings, files: originals.files, ..document })
}

/// The files named and the documents in the folders named, each with the path that led to it.
fn expand<'a>(
    paths: &'a [PathBuf],
    warnings: &mut Vec<String>,
) -> Result<Vec<(PathBuf, &'a PathBuf)>> {
    let is_document = |path: &PathBuf| Format::named(&files::extension(path)).is_some();
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push((path.clone(), path));
            continue;
        }
        let (documents, others): (Vec<_>, Vec<_>) =
            files::list(path)?.into_iter().partition(|file| file.is_file() && is_document(file));
        found.extend(documents.into_iter().map(|file| (file, path)));
        if !others.is_empty() {
            let names = others.iter().map(|it| it.strip_prefix(path).unwrap_or(it).display());
            let names = table::brief_list(names);
            warnings.push(format!("{}: skipped as not documents: {names}", path.display()));
        }
    }
    Ok(found)
}

fn open(path: &Path, options: &Options, originals: &mut Originals) -> Result<Input> {
    let bytes = files::read_bytes(path, files::MAX_DOCUMENT_BYTES)?;
    originals.add(path, &bytes)?;
    let extension = files::extension(path);
    let input = Input::new(bytes, &extension, options.format)?;
    let is_yaml = matches!(&*extension, "yaml" | "yml") && options.format.is_none();
    if is_yaml && !matches!(input.format, Format::Oscal | Format::Json) {
        return Err(Error::input("this YAML is not an OSCAL catalog")
            .with_hint("convert its records to JSON or CSV"));
    }
    Ok(input)
}

fn read(input: &Input, options: &Options, warnings: &mut Vec<String>) -> Result<Part> {
    let text = &input.text;
    let mapping = options.settings.xml_mapping.as_deref().filter(|it| !it.trim().is_empty());
    let blocks =
        |blocks: Result<_>, reader| blocks.map(|blocks| Part::Blocks(blocks, reader, false));
    let document = match input.format {
        Format::Markdown => return blocks(markdown::noted_blocks(text, warnings), "markdown/2"),
        Format::Text => return blocks(text::blocks(text), "text/2"),
        Format::Asciidoc => return blocks(Ok(asciidoc::blocks(text, warnings)), "asciidoc/1"),
        Format::Rst => return blocks(Ok(restructured::blocks(text, warnings)), "rst/1"),
        #[cfg(feature = "documents")]
        Format::Html => {
            let page = super::html::page(text)?;
            warnings.extend(page.warning);
            return Ok(Part::Blocks(page.blocks, "html/2", page.is_consolidation));
        }
        #[cfg(feature = "documents")]
        Format::Docx => return blocks(super::docx::blocks(&input.bytes, warnings), "docx/2"),
        #[cfg(feature = "documents")]
        Format::Pdf => return blocks(super::pdf::blocks(&input.bytes, warnings), "pdf/2"),
        #[cfg(not(feature = "documents"))]
        Format::Html | Format::Docx | Format::Pdf => {
            Err(super::format::not_built("HTML, DOCX or PDF"))
        }
        Format::Cfr => law::cfr::read(text),
        Format::Akn => law::akn::read(text),
        Format::Uslm => law::uslm::read(text),
        Format::Clml => law::clml::read(text),
        Format::Formex => law::formex::read(text),
        Format::Xml if let Some(read) = legislation(text).filter(|_| mapping.is_none()) => {
            read(text)
        }
        Format::Xml if options.id_column.is_none() && options.text_column.is_none() => {
            let mut mapped =
                |may_be_records| mapped::blocks(text, mapping, may_be_records, warnings);
            match mapped(true)? {
                Some(found) => return blocks(Ok(found), "xml/1"),
                None => match table::read(input, options) {
                    Err(_) => return blocks(Ok(mapped(false)?.unwrap_or_default()), "xml/1"),
                    records => records,
                },
            }
        }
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
    };
    document.map(Part::Paragraphs)
}

/// Parts may share a heading, such as the chapter that a table continues, but no other id.
fn join(mut parts: Vec<(PathBuf, Document)>) -> Result<Document> {
    if parts.len() == 1 {
        return Ok(parts.remove(0).1);
    }
    let mut whole = Document::default();
    let mut seen = HashMap::new();
    for (path, part) in &parts {
        whole.omits.extend(part.omits.iter().cloned());
        whole.doubts.extend(part.doubts.iter().cloned());
        whole.links.extend(part.links.iter().cloned());
        whole.moves.extend(part.moves.iter().cloned());
        whole.repeats.extend(part.repeats.iter().cloned());
        for (paragraph, spot) in part.paragraphs.iter().zip(&part.spots) {
            match seen.insert(&paragraph.id, (path, paragraph)) {
                None => {}
                Some((_, first)) if first == paragraph => continue,
                // One file may give a provision several texts, each with its dates.
                Some((first, _)) if first == path && paragraph.force.is_some() => {}
                Some((first, _)) => {
                    let (id, first) = (&paragraph.id, first.display());
                    return Err(Error::input(format!("the paragraph {id:?} is also in {first}"))
                        .at(path.display())
                        .with_hint("load one format of a document, and each source by itself"));
                }
            }
            whole.paragraphs.push(paragraph.clone());
            whole.spots.push(*spot);
        }
    }
    Ok(Document { reader: reader_name(parts.iter().map(|(_, part)| &*part.reader)), ..whole })
}

/// Each reader once, such as `html/1+markdown/1`.
fn reader_name<'a>(readers: impl IntoIterator<Item = &'a str>) -> String {
    Vec::from_iter(BTreeSet::from_iter(readers)).join("+")
}
