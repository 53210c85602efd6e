//! Reads Word files (`.docx`) as Word shows them with all tracked changes accepted.

mod body;
mod counters;
mod markup;
mod numbering;
mod runs;
mod styles;
mod table;
#[cfg(test)]
mod tests;

use super::archive::{self, Archive};
use super::block::Block;
use super::xml;
use crate::model::{Error, Result};

/// The start of the container that holds both old `.doc` files and encrypted new ones.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

/// The blocks of a Word file's body. Page headers, page footers and comments are no part of it.
pub fn blocks(bytes: &[u8], warnings: &mut Vec<String>) -> Result<Vec<Block>> {
    if bytes.starts_with(COMPOUND_FILE) {
        return Err(compound_file(bytes));
    }
    let not_word = || Error::input("the archive holds no Word document");
    let mut archive = archive::open(bytes)?;
    let main = Part::related(&mut archive, "", "officeDocument", "word/document.xml")?;
    let main = main.ok_or_else(not_word)?;
    let mut parts = Vec::new();
    for kind in ["styles", "numbering", "footnotes", "endnotes"] {
        parts.push(Part::related(&mut archive, &main.name, kind, &format!("word/{kind}.xml"))?);
    }
    let parse = |part| Option::map(part, Part::parse).transpose();
    let trees = parts.iter().map(Option::as_ref).map(parse).collect::<Result<Vec<_>>>()?;
    let root = |at: usize| trees[at].as_ref().map(roxmltree::Document::root_element);
    let document = main.parse()?;
    let body = markup::find(document.root_element(), "body").ok_or_else(not_word)?;
    let notes = root(2).into_iter().chain(root(3));
    let blocks = body::Body::new(root(0), root(1), notes).read(body, warnings);
    if blocks.is_empty() {
        return Err(Error::input("the Word document holds no text"));
    }
    Ok(blocks)
}

/// The XML of the body.
pub fn markup(bytes: &[u8]) -> Option<String> {
    let mut archive = archive::open(bytes).ok()?;
    Some(Part::related(&mut archive, "", "officeDocument", "word/document.xml").ok()??.text)
}

fn compound_file(bytes: &[u8]) -> Error {
    let stream: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    if bytes.windows(stream.len()).any(|window| window == stream) {
        Error::input("the file is encrypted").with_hint("save a copy without a password")
    } else {
        Error::input("the file is in the old binary Word format (.doc)")
            .with_hint("open it and save it as .docx")
    }
}

/// One XML file of the archive.
struct Part {
    name: String,
    text: String,
}

impl Part {
    fn read(archive: &mut Archive, name: String) -> Result<Option<Self>> {
        let Some(bytes) = archive.read(&name)? else { return Ok(None) };
        // A byte-order mark switches this to UTF-16, the only other encoding allowed.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            return Err(Error::input("the text is neither UTF-8 nor UTF-16").at(name));
        }
        Ok(Some(Self { name, text: text.into_owned() }))
    }

    /// The part of this kind that the part `from` names, or else the one with the usual name.
    fn related(archive: &mut Archive, from: &str, kind: &str, usual: &str) -> Result<Option<Self>> {
        let (folder, file) = from.split_at(from.rfind('/').map_or(0, |at| at + 1));
        let mut name = usual.to_string();
        if let Some(links) = Self::read(archive, format!("{folder}_rels/{file}.rels"))? {
            let links = links.parse()?;
            let target = links.root_element().children().find_map(|link| {
                let is_wanted = link.attribute("Type")?.rsplit('/').next() == Some(kind);
                link.attribute("Target").filter(|_| is_wanted)
            });
            if let Some(target) = target.map(|target| target.trim_start_matches("./")) {
                name = target.strip_prefix('/').map_or(format!("{folder}{target}"), String::from);
            }
        }
        Self::read(archive, name)
    }

    fn parse(&self) -> Result<roxmltree::Document<'_>> {
        xml::parse(&self.text).map_err(|error| error.at(&self.name))
    }
}
