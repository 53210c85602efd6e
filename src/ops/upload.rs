//! Uploaded bytes as a file, since that is what the readers take.

use std::path::PathBuf;

use crate::model::{Error, Result};

const MAX_NAME_BYTES: usize = 255;

/// The file is removed when this is dropped.
pub struct Upload {
    _dir: tempfile::TempDir,
    file: PathBuf,
    name: String,
}

impl Upload {
    /// It has the name that it `came_as`, less any folder, or else `otherwise`.
    pub fn new(bytes: &[u8], came_as: Option<&str>, otherwise: &str) -> Result<Self> {
        let name = came_as.map_or(otherwise, |it| it.rsplit(['/', '\\', ':']).next().unwrap_or(it));
        if name.trim_matches(['.', ' ']).is_empty()
            || name.len() > MAX_NAME_BYTES
            || name.contains(char::is_control)
        {
            return Err(Error::input("no file can be called so").at_option("file_name"));
        }
        let failed = |cause| Error::unavailable(format!("cannot keep the upload: {cause}"));
        let dir = tempfile::tempdir().map_err(failed)?;
        let file = dir.path().join(name);
        std::fs::write(&file, bytes).map_err(failed)?;
        Ok(Self { _dir: dir, file, name: name.into() })
    }

    pub fn files(&self) -> &[PathBuf] {
        std::slice::from_ref(&self.file)
    }

    /// A message with the file's name for its path, since its place on this machine is nobody's business.
    pub fn unplaced(&self, message: &str) -> String {
        message.replace(&self.file.display().to_string(), &self.name)
    }
}
