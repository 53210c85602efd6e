//! Files and folders, within limits.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::decode::decode;
use crate::model::{Error, Result};

const MIB: u64 = 1 << 20;
/// All the files of one edition together, or any other document.
pub const MAX_DOCUMENT_BYTES: u64 = 256 * MIB;
pub const MAX_ROWS_BYTES: u64 = 1024 * MIB;
const MAX_FOLDER_ENTRIES: usize = 10_000;

const IMAGES: &[&str] =
    &["png", "jpg", "jpeg", "gif", "svg", "webp", "bmp", "ico", "tif", "tiff", "emf", "wmf"];

/// A text file in any common encoding, with LF line ends.
pub fn read_text(path: &Path) -> Result<String> {
    read_bytes(path, MAX_DOCUMENT_BYTES).and_then(decode).map_err(|error| error.at(path.display()))
}

/// The one JSON value in a file.
pub fn read_json(path: &Path) -> Result<serde_json::Value> {
    super::json::parse_json(&read_text(path)?).map_err(|error| error.at(path.display()))
}

/// The file's bytes, unpacked if it is gzip. The caller names the file in errors.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let about = fs::metadata(path).map_err(unreadable)?;
    if about.is_dir() {
        return Err(Error::input("this is a folder, not a file"));
    }
    if about.len() > limit {
        return Err(too_large(limit));
    }
    let bytes = read_within(File::open(path).map_err(unreadable)?, limit)?;
    if !bytes.starts_with(b"\x1f\x8b") {
        return Ok(bytes);
    }
    #[cfg(feature = "documents")]
    return read_within(flate2::read::MultiGzDecoder::new(&bytes[..]), limit);
    #[cfg(not(feature = "documents"))]
    Err(super::format::not_built("gzip"))
}

fn read_within(input: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

pub fn too_large(limit: u64) -> Error {
    Error::input(format!("the input is larger than the limit of {} MiB", limit / MIB))
        .with_hint("split it, and load the parts one by one")
}

pub fn unreadable(error: io::Error) -> Error {
    Error::input(match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder".into(),
        _ => format!("it cannot be read: {error}"),
    })
}

/// In lower case, looking through `.gz`. Empty if there is none.
pub fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    name.rsplit_once('.').map_or("", |(_, extension)| extension).into()
}

/// All beneath a folder in natural order, but for hidden files, lock files and images.
/// A link to a folder is listed and not followed, since it could lead in a circle.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![folder.to_path_buf()], 0);
    while let Some(next) = pending.pop() {
        let failed = |error| unreadable(error).at(next.display());
        for entry in fs::read_dir(&next).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            seen += 1;
            if seen > MAX_FOLDER_ENTRIES {
                let cause = format!("the folder holds more than {MAX_FOLDER_ENTRIES} entries");
                return Err(Error::input(cause).at(folder.display()));
            }
            if is_clutter(&entry.path()) {
                continue;
            }
            let is_folder = entry.file_type().map_err(failed)?.is_dir();
            if is_folder { &mut pending } else { &mut found }.push(entry.path());
        }
    }
    found.sort_by_cached_key(|path| {
        let stem = path.with_extension("");
        let parts: Vec<_> = stem.iter().map(|part| natural(&part.to_string_lossy())).collect();
        (parts, path.clone())
    });
    Ok(found)
}

fn is_clutter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.starts_with('.')
        || name.starts_with("~$")
        || name.ends_with('~')
        || name.ends_with(".lock")
        || matches!(&*name, "thumbs.db" | "desktop.ini" | "__macosx")
        || IMAGES.contains(&&*extension(path))
}

/// A key that sorts `sec2` before `sec10`, ignoring case.
pub fn natural(name: &str) -> Vec<u8> {
    let name = name.to_lowercase();
    let mut key = Vec::new();
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + 20usize.saturating_sub(run.len()), b'0');
        }
        key.extend(run);
    }
    key
}
