//! Opens a PDF and reaches into its objects, containing whatever lopdf does with a damaged one.

use std::io::Read;
use std::sync::LazyLock;

use pdf_extract::{
    Dictionary, Document, IncrementalDocument, LoadOptions, Object, ObjectId, Stream,
};
use regex::bytes::Regex;

use super::tokens;
use crate::ingest::guard::contained;
use crate::model::{Error, Result};

pub const DAMAGED: &str = "the PDF is damaged or cut short";
const MAX_STREAM: usize = 64 << 20;
/// Of one field of a cross-reference entry. Eight bytes hold any offset.
const MAX_FIELD_BYTES: u64 = 32;

pub fn open(bytes: &[u8]) -> Result<Document> {
    check_cross_references(bytes)?;
    let mut document = load(bytes);
    if let Some(amended) = document.as_ref().and_then(|it| with_indirect_encryption(bytes, it)) {
        document = load(&amended);
    }
    // Loading decrypts a file that opens without a password, and then drops this key.
    let is_locked = match &document {
        Some(document) => document.trailer.has(b"Encrypt"),
        None => bytes.windows(9).any(|word| word == b"/Encrypt "),
    };
    if is_locked {
        return Err(
            Error::input("the PDF is encrypted").with_hint("save a copy without a password")
        );
    }
    document.ok_or_else(damaged)
}

/// lopdf expands cross-reference streams without a limit, and allocates whatever widths they state.
/// A failed allocation cannot be contained, so they are measured first.
fn check_cross_references(bytes: &[u8]) -> Result<()> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [r"(?s-u)obj\s*<<.*?>>\s*stream\r?\n", r"(?-u)/Type\s*/XRef\b", r"(?-u)/W\s*\[([0-9\s]*)"]
            .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let ([stream, kind, widths], mut expanded) = (&*PATTERNS, 0);
    for found in stream.find_iter(bytes) {
        // A match starts with any objects that stand between this stream and the last.
        let start = found.as_bytes().windows(3).rposition(|word| word == b"obj").unwrap_or(0);
        let head = &found.as_bytes()[start..];
        if !kind.is_match(head) {
            continue;
        }
        if let Some(stated) = widths.captures(head) {
            let stated = String::from_utf8_lossy(&stated[1]);
            let widest = stated.split_whitespace().map(|it| it.parse().unwrap_or(u64::MAX)).max();
            if widest.is_some_and(|widest| !(1..=MAX_FIELD_BYTES).contains(&widest)) {
                return Err(damaged());
            }
        }
        expanded += inflated_size(&bytes[found.end()..]).unwrap_or(0);
        if expanded > MAX_STREAM {
            return Err(too_large());
        }
    }
    Ok(())
}

fn too_large() -> Error {
    Error::input(format!("a stream expands beyond {} MiB", MAX_STREAM >> 20))
}

fn load(bytes: &[u8]) -> Option<Document> {
    let options = LoadOptions::with_filter(expand_objects);
    contained(|| Document::load_mem_with_options(bytes, options))?.ok()
}

/// lopdf only decrypts where the encryption dictionary is an object of its own. If it is not, this
/// is the file with an update that makes it one.
fn with_indirect_encryption(bytes: &[u8], document: &Document) -> Option<Vec<u8>> {
    let settings = document.trailer.get(b"Encrypt").ok()?.as_dict().ok()?.clone();
    contained(|| {
        let mut update = IncrementalDocument::create_from(bytes.to_vec(), document.clone());
        let id = update.new_document.add_object(settings);
        update.new_document.trailer.set("Encrypt", id);
        let mut amended = Vec::new();
        update.save_to(&mut amended).ok().map(|_| amended)
    })?
}

pub fn damaged() -> Error {
    Error::input(DAMAGED).with_hint("download or save it again")
}

/// Expands packed objects within the limit, before lopdf would expand them without one.
fn expand_objects(id: ObjectId, object: &mut Object) -> Option<(ObjectId, Object)> {
    if let Object::Stream(stream) = object {
        if stream.dict.has_type(b"ObjStm") {
            stream.set_plain_content(expand(stream, None).ok()?);
        }
        // lopdf keeps the original of a stream, and the result only for packed objects.
        return Some((id, Object::Null));
    }
    Some((id, object.clone()))
}

/// A stream's bytes with its filters undone.
pub fn expand(stream: &Stream, document: Option<&Document>) -> Result<Vec<u8>> {
    let resolve = |object| document.map_or(object, |document| resolved(document, object));
    let filters = match stream.dict.get(b"Filter").map(resolve) {
        Ok(Object::Array(filters)) => filters.as_slice(),
        Ok(filter) => std::slice::from_ref(filter),
        Err(_) => &[],
    };
    let mut bytes = stream.content.clone();
    for filter in filters.iter().filter_map(|filter| resolve(filter).as_name().ok()) {
        bytes = match filter {
            _ if bytes.is_empty() => break,
            b"Crypt" => continue,
            b"ASCIIHexDecode" => tokens::hex(&bytes),
            b"FlateDecode" if inflated_size(&bytes)? > MAX_STREAM => return Err(too_large()),
            // LZW expands about a thousandfold at most, and cannot be measured beforehand.
            b"LZWDecode" if bytes.len() > MAX_STREAM >> 7 => return Err(too_large()),
            _ => {
                let mut step = Stream::new(stream.dict.clone(), bytes);
                step.dict.set("Filter", Object::Name(filter.to_vec()));
                contained(|| step.decompressed_content().ok()).flatten().ok_or_else(damaged)?
            }
        };
    }
    Ok(bytes)
}

fn inflated_size(bytes: &[u8]) -> Result<usize> {
    let mut inflated = flate2::read::ZlibDecoder::new(bytes).take(MAX_STREAM as u64 + 1);
    match std::io::copy(&mut inflated, &mut std::io::sink()) {
        Ok(size) => Ok(size as usize),
        // Some writers leave off the checksum.
        Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            Ok(inflated.get_ref().total_out() as usize)
        }
        Err(_) => Err(damaged()),
    }
}

pub fn resolved<'a>(document: &'a Document, object: &'a Object) -> &'a Object {
    document.dereference(object).map_or(&Object::Null, |(_, object)| object)
}

/// A dictionary whose references are followed as it is read.
#[derive(Clone, Copy)]
pub struct Entries<'a> {
    pub document: &'a Document,
    pub own: &'a Dictionary,
}

impl<'a> Entries<'a> {
    pub fn get(self, key: impl AsRef<[u8]>) -> Option<&'a Object> {
        Some(resolved(self.document, self.own.get(key.as_ref()).ok()?))
    }

    /// The dictionary of another object of the same file.
    pub fn of(self, object: &'a Object) -> Option<Self> {
        match resolved(self.document, object) {
            Object::Dictionary(own) | Object::Stream(Stream { dict: own, .. }) => {
                Some(Self { own, ..self })
            }
            _ => None,
        }
    }

    pub fn entries(self, key: impl AsRef<[u8]>) -> Option<Self> {
        self.of(self.get(key)?)
    }

    pub fn name(self, key: &str) -> &'a str {
        let name = self.get(key).and_then(|object| object.as_name().ok());
        name.and_then(|name| str::from_utf8(name).ok()).unwrap_or_default()
    }

    pub fn number(self, key: &str) -> Option<f64> {
        self.get(key)?.as_float().ok().map(f64::from)
    }

    pub fn list(self, key: &str) -> Vec<&'a Object> {
        self.get(key).map(|object| self.items(object)).unwrap_or_default()
    }

    pub fn items(self, array: &'a Object) -> Vec<&'a Object> {
        let items = array.as_array().into_iter().flatten();
        items.map(|item| resolved(self.document, item)).collect()
    }

    pub fn numbers(self, key: &str) -> Vec<f64> {
        self.list(key).iter().map(|item| item.as_float().unwrap_or(0.0).into()).collect()
    }

    pub fn stream(self, key: &str) -> Option<Vec<u8>> {
        expand(self.get(key)?.as_stream().ok()?, Some(self.document)).ok()
    }

    /// The page, or the nearest node above it, that has `key`.
    pub fn inherited(self, key: &str) -> Self {
        let mut line = std::iter::successors(Some(self), |node| node.entries("Parent")).take(64);
        line.find(|node| node.get(key).is_some()).unwrap_or(self)
    }
}
