//! Writing a report so that a failure leaves what was there before.

use std::{fs, path::Path};

use crate::model::{Error, Result};

pub fn cannot_write(path: &Path, cause: std::io::Error) -> Error {
    Error::input(format!("cannot be written: {cause}")).at(path.display())
}

/// Writes beside `path`, then renames.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    // A pipe or a terminal is written to as it is: renaming over it would destroy it.
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, bytes).map_err(|cause| cannot_write(path, cause));
    }
    let draft = path.with_added_extension(format!("{}.part", std::process::id()));
    fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path)).map_err(|cause| {
        let _ = fs::remove_file(&draft);
        cannot_write(path, cause)
    })
}
