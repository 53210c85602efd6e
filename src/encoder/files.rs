//! A model's files, from a folder or from the Hugging Face cache.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::hub::{Hub, Snapshot, max_bytes};
use crate::model::{Error, Result};

pub enum Files<'a> {
    Folder(PathBuf),
    Cached(Snapshot<'a>),
}

impl<'a> Files<'a> {
    pub fn find(name: &'a str, hub: &'a Hub, progress: &'a dyn Fn(&str)) -> Result<Self> {
        if Path::new(name).is_dir() {
            return Ok(Self::Folder(name.into()));
        }
        hub.snapshot(name, progress).map(Self::Cached)
    }

    pub fn optional(&self, file: &str) -> Result<Option<Vec<u8>>> {
        let path = match self {
            Self::Folder(folder) => folder.join(file),
            Self::Cached(snapshot) => snapshot.fetch(file)?,
        };
        let unreadable = |cause: String| Error::input(cause).at(file);
        let metadata = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|error| unreadable(error.to_string()))?,
        };
        // A pipe or a device might never end.
        if !metadata.is_file() || metadata.len() > max_bytes(file) {
            return Err(unreadable(format!("not a file of at most {} MiB", max_bytes(file) >> 20)));
        }
        std::fs::read(path).map(Some).map_err(|error| unreadable(error.to_string()))
    }

    pub fn required(&self, file: &str) -> Result<Vec<u8>> {
        self.optional(file)?.ok_or_else(|| {
            let hint = match self {
                Self::Cached(snapshot) if !snapshot.is_known_to_lack(file) => snapshot.hint(),
                _ => "choose a sentence-transformers model with safetensors weights".into(),
            };
            Error::input(format!("{file} is missing")).with_hint(hint)
        })
    }

    pub fn json(&self, file: &str) -> Result<Value> {
        parse(file, &self.required(file)?)
    }

    pub fn json_or_null(&self, file: &str) -> Result<Value> {
        self.optional(file)?.map_or(Ok(Value::Null), |bytes| parse(file, &bytes))
    }
}

fn parse(file: &str, bytes: &[u8]) -> Result<Value> {
    serde_json::from_slice(bytes).map_err(|error| Error::input(error.to_string()).at(file))
}
