//! Opens zip archives, such as Word files and workbooks, within stated limits.

use std::io::{self, Cursor, Read};

use zip::ZipArchive;

use crate::model::{Error, Result};

const MAX_ENTRIES: usize = 10_000;
const MAX_EXPANDED: u64 = 512 << 20;

/// An archive whose entries have all been found to be intact and within the limits.
pub struct Archive<'a>(ZipArchive<Cursor<&'a [u8]>>);

/// Opens an archive. Declared sizes can refuse it early, but only expanding it can admit it.
pub fn open(bytes: &[u8]) -> Result<Archive<'_>> {
    open_within(bytes, MAX_ENTRIES, MAX_EXPANDED)
}

fn open_within(bytes: &[u8], max_entries: usize, max_expanded: u64) -> Result<Archive<'_>> {
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    if zip.len() > max_entries {
        let cause = format!("the archive has {} entries; the limit is {max_entries}", zip.len());
        return Err(Error::input(cause));
    }
    let too_large = || {
        Error::input(format!("the archive expands beyond the limit of {} MiB", max_expanded >> 20))
            .with_hint("split the file, or save it without its pictures")
    };
    if zip.decompressed_size().is_some_and(|size| size > max_expanded.into()) {
        return Err(too_large());
    }
    let mut left = max_expanded;
    for index in 0..zip.len() {
        let entry = zip.by_index(index).map_err(unreadable)?;
        let size = io::copy(&mut entry.take(left + 1), &mut io::sink()).map_err(unreadable)?;
        left = left.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(Archive(zip))
}

impl Archive<'_> {
    /// The bytes of the entry with this name, if there is one.
    pub fn read(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(index) = self.0.index_for_name(name) else { return Ok(None) };
        let mut bytes = Vec::new();
        self.0.by_index(index).map_err(unreadable)?.read_to_end(&mut bytes).map_err(unreadable)?;
        Ok(Some(bytes))
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("the file is damaged or cut short ({cause})"))
        .with_hint("download or save it again")
}

/// An archive of these entries.
#[cfg(test)]
pub fn zipped(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in entries {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        io::Write::write_all(&mut zip, text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(bytes: &[u8]) -> String {
        open_within(bytes, 2, 1 << 20).err().expect("a refusal").to_string()
    }

    #[test]
    fn reads_entries_by_name() {
        let bytes = zipped(&[("a", "one"), ("b/c", "two")]);
        let mut archive = open(&bytes).unwrap();
        assert_eq!(archive.read("b/c").unwrap().unwrap(), b"two");
        assert_eq!(archive.read("d").unwrap(), None);
    }

    #[test]
    fn refuses_beyond_the_limits() {
        assert!(refusal(&zipped(&[("a", ""), ("b", ""), ("c", "")])).contains("3 entries"));
        let large = "0".repeat(600_000);
        assert!(refusal(&zipped(&[("a", &large), ("b", &large)])).contains("limit of 1 MiB"));
    }

    #[test]
    fn does_not_trust_declared_sizes() {
        let size = 2_000_000_u32;
        let mut bytes = zipped(&[("a", &"0".repeat(size as usize))]);
        while let Some(at) = bytes.windows(4).position(|field| field == size.to_le_bytes()) {
            bytes[at..at + 4].copy_from_slice(&10_u32.to_le_bytes());
        }
        let declared = ZipArchive::new(Cursor::new(&bytes)).unwrap().decompressed_size();
        assert_eq!(declared, Some(10));
        assert!(open_within(&bytes, 2, 1 << 20).is_err());
    }
}
