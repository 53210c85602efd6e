//! Writing a report so that a failure leaves what was there before.

use std::{fs, io::Write, path::Path};

use crate::{
    model::{Error, Result},
    store::private_file,
};

pub fn cannot_write(path: &Path, cause: std::io::Error) -> Error {
    Error::input(format!("cannot be written: {cause}")).at(path.display())
}

/// Writes a file, which if it is new is for its owner alone.
pub fn write_private(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    private_file().open(path)?.write_all(bytes)
}

/// Writes beside `path`, then renames. A file that was there passes on its permissions.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    // A pipe or a terminal is written to as it is: renaming over it would destroy it.
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, bytes).map_err(|cause| cannot_write(path, cause));
    }
    let draft = path.with_added_extension(format!("{}.part", std::process::id()));
    let inherit = |()| {
        fs::metadata(path).map_or(Ok(()), |old| fs::set_permissions(&draft, old.permissions()))
    };
    write_private(&draft, bytes).and_then(inherit).and_then(|()| fs::rename(&draft, path)).map_err(
        |cause| {
            let _ = fs::remove_file(&draft);
            cannot_write(path, cause)
        },
    )
}
