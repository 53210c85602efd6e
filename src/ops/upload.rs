//! Uploaded bytes as a file, since that is what the readers take.

use std::path::PathBuf;

use crate::model::{Error, Result};

/// The file is removed when this is dropped.
pub struct Upload {
    _dir: tempfile::TempDir,
    file: PathBuf,
    name: &'static str,
}

impl Upload {
    pub fn new(bytes: &[u8], name: &'static str) -> Result<Self> {
        let failed = |cause| Error::unavailable(format!("cannot keep the upload: {cause}"));
        let dir = tempfile::tempdir().map_err(failed)?;
        let file = dir.path().join(name);
        std::fs::write(&file, bytes).map_err(failed)?;
        Ok(Self { _dir: dir, file, name })
    }

    pub fn files(&self) -> &[PathBuf] {
        std::slice::from_ref(&self.file)
    }

    /// A message with the file's name for its path, since its place on this machine is nobody's business.
    pub fn unplaced(&self, message: &str) -> String {
        message.replace(&self.file.display().to_string(), self.name)
    }
}
