//! Directories on disk: written whole or not at all, and read without following any link.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use super::bundle::{EVIDENCE, Files};
use crate::{
    audit::{files::write_private, proof::unwritable},
    model::{Error, Result},
};

const FOLDERS: [&str; 2] = [EVIDENCE, "provenance"];
/// Of all the files together, since they are held in memory.
const MAX_BYTES: u64 = 1 << 30;

/// An empty directory under `root`, for its owner alone, which is removed unless it is renamed.
pub fn draft(root: &Path) -> Result<TempDir> {
    fs::create_dir_all(root).map_err(unwritable(root))?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(".partial-").tempdir_in(root).map_err(unwritable(root))
}

/// Puts `files` at `root/name`. If something else is there, it stays, and the name gets a number.
pub fn write(root: &Path, name: &str, files: &Files) -> Result<PathBuf> {
    let holds_them =
        |dir: &Path| read(dir).is_ok_and(|(found, faults)| faults.is_empty() && found == *files);
    let mut target = root.join(name);
    if holds_them(&target) {
        return Ok(target);
    }
    let draft = draft(root)?;
    for folder in FOLDERS {
        fs::create_dir(draft.path().join(folder)).map_err(unwritable(root))?;
    }
    for (path, bytes) in files {
        write_private(&draft.path().join(path), bytes).map_err(unwritable(root))?;
    }
    let mut number = 1;
    loop {
        // A rename fails if another process has just put its own directory there.
        let is_taken = || target.symlink_metadata().is_ok();
        match (!is_taken()).then(|| fs::rename(draft.path(), &target)) {
            Some(Ok(())) => return Ok(target),
            Some(Err(cause)) if !is_taken() => return Err(unwritable(root)(cause)),
            _ if holds_them(&target) => return Ok(target),
            _ => number += 1,
        }
        target = root.join(format!("{name}-{number}"));
    }
}

/// The first `most` bytes of a file, or all of a shorter one.
pub fn start(path: &Path, most: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path).ok()?.take(most as u64).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Every regular file, and a sentence for each entry that is anything else.
pub fn read(dir: &Path) -> Result<(Files, Vec<String>)> {
    let (mut files, mut faults) = (Files::new(), Vec::new());
    let (mut folders, mut found, mut size) = (vec![String::new()], Vec::new(), 0);
    while let Some(folder) = folders.pop() {
        let place = dir.join(&folder);
        let unreadable =
            |cause| Error::input(format!("it cannot be read: {cause}")).at(place.display());
        for entry in fs::read_dir(&place).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let path = format!("{folder}{}", entry.file_name().to_string_lossy());
            let about = entry.metadata().map_err(unreadable)?;
            if about.is_dir() && FOLDERS.contains(&path.as_str()) {
                folders.push(path + "/");
            } else if about.is_dir() {
                faults.push(format!("the folder {path} was added"));
            } else if !about.is_file() {
                faults.push(format!(
                    "{path} is a link or a device, which may lead outside the directory"
                ));
            } else if about.len() > MAX_BYTES {
                faults.push(format!("{path} is larger than 1 GiB"));
            } else {
                size += about.len();
                found.push((path, entry.path()));
            }
        }
    }
    if size > MAX_BYTES {
        faults.push("the files come to more than 1 GiB, so none was read".into());
        found.clear();
    }
    for (path, place) in found {
        match fs::read(place) {
            Ok(bytes) => _ = files.insert(path, bytes),
            Err(cause) => faults.push(format!("{path} cannot be read: {cause}")),
        }
    }
    faults.sort();
    Ok((files, faults))
}
