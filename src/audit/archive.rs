//! A case as one file, and the archives that `verify` opens.

use std::{
    fs,
    io::{self, Read, Seek, Write},
    path::{Component, Path, PathBuf},
};

use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};

use crate::{
    model::{Error, Result},
    store::create_private_dir,
};

const MAX_ENTRIES: usize = 1_000_000;
const MAX_BYTES: u64 = 8 << 30;

/// The name of the folder within the archive that `path` names, if it names one.
pub fn folder_of(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    let stem = |ending: &str| {
        let (stem, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
        end.eq_ignore_ascii_case(ending).then_some(if stem.is_empty() { "case" } else { stem })
    };
    stem(".tar.gz").or_else(|| stem(".tgz"))
}

fn files_in(root: &Path, folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let path = folder.join(entry.file_name());
        match entry.file_type()?.is_dir() {
            true => files_in(root, &path, found)?,
            false => found.push(path),
        }
    }
    Ok(())
}

/// Writes all that `dir` holds as a tar.gz archive, within a folder of this name.
pub fn pack(dir: &Path, folder: &str, out: impl Write) -> io::Result<()> {
    let mut paths = Vec::new();
    files_in(dir, Path::new(""), &mut paths)?;
    // gzip looks back only 32 KiB, so each run's file of one name goes beside the others'.
    paths.sort_by_cached_key(|path| (PathBuf::from_iter(path.iter().skip(2)), path.clone()));
    let mut archive = tar::Builder::new(GzEncoder::new(out, Compression::default()));
    for path in paths {
        let bytes = fs::read(dir.join(&path))?;
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o600);
        archive.append_data(&mut header, Path::new(folder).join(path), &bytes[..])?;
    }
    archive.into_inner()?.finish()?.flush()
}

/// Writes an archive's files, within limits and within one directory.
struct Unpacked {
    root: PathBuf,
    entries: usize,
    bytes: u64,
}

fn too_large() -> io::Error {
    io::Error::other("it holds more than a million files or 8 GiB")
}

fn leads_outside() -> io::Error {
    io::Error::other("a path in it leads outside")
}

impl Unpacked {
    fn add(&mut self, path: &Path, content: impl Read) -> io::Result<()> {
        if !path.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir)) {
            return Err(leads_outside());
        }
        let target = self.root.join(path);
        fs::create_dir_all(target.parent().unwrap_or(&self.root))?;
        let mut content = content.take(MAX_BYTES - self.bytes + 1);
        self.bytes += io::copy(&mut content, &mut fs::File::create_new(target)?)?;
        if self.bytes > MAX_BYTES { Err(too_large()) } else { Ok(()) }
    }

    fn zip(&mut self, file: fs::File) -> io::Result<()> {
        let mut zip = zip::ZipArchive::new(io::BufReader::new(file))?;
        if zip.len() > MAX_ENTRIES
            || zip.decompressed_size().is_some_and(|it| it > MAX_BYTES.into())
        {
            return Err(too_large());
        }
        for index in 0..zip.len() {
            let entry = zip.by_index(index)?;
            let name = entry.enclosed_name().ok_or_else(leads_outside)?;
            if !entry.is_dir() {
                self.add(&name, entry)?;
            }
        }
        Ok(())
    }

    fn tar(&mut self, file: fs::File) -> io::Result<()> {
        // A header may claim a name of any length, so the whole stream is bounded too.
        let stream = MultiGzDecoder::new(file).take(MAX_BYTES);
        for entry in tar::Archive::new(stream).entries()? {
            let entry = entry?;
            self.entries += 1;
            let kind = entry.header().entry_type();
            match (kind.is_file(), kind.is_dir()) {
                _ if self.entries > MAX_ENTRIES => return Err(too_large()),
                (true, _) => {
                    let path = entry.path()?.into_owned();
                    self.add(&path, entry)?
                }
                (_, true) => {}
                _ => return Err(io::Error::other("it holds a link or a device")),
            }
        }
        Ok(())
    }
}

/// The files of a zip or tar.gz archive, in a directory that goes when it is dropped. None for any
/// other file.
pub fn unpacked(path: &Path) -> Result<Option<tempfile::TempDir>> {
    let unpack = || -> io::Result<_> {
        let (mut file, mut start) = (fs::File::open(path)?, [0; 2]);
        if !file.metadata()?.is_file() || file.read_exact(&mut start).is_err() {
            return Ok(None);
        }
        let read = match &start {
            b"PK" => Unpacked::zip,
            b"\x1f\x8b" => Unpacked::tar,
            _ => return Ok(None),
        };
        file.rewind()?;
        // The directory may be open to others, and the files hold evidence.
        let dir = tempfile::tempdir()?;
        let root = dir.path().join("unpacked");
        create_private_dir(&root)?;
        read(&mut Unpacked { root, entries: 0, bytes: 0 }, file)?;
        Ok(Some(dir))
    };
    unpack()
        .map_err(|cause| Error::input(format!("it cannot be unpacked: {cause}")).at(path.display()))
}
