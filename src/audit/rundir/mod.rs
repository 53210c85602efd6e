//! A run as a directory that proves itself. See `formats/run-directory.md`.
//!
//! Every file is a function of the sealed record, its seal and the content that it read. So
//! verification makes them all again and compares, and no recomputed digest can hide an edit.

mod disk;
mod render;
#[cfg(test)]
mod tests;
mod trace;
mod verify;

pub(super) use disk::draft;
pub use verify::{Inspection, replay, verify};
#[cfg(test)]
pub use {
    render::{Plan, Report, RunMeta},
    trace::Event,
};

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::Value as Json;

use super::{
    proof::{Seal, SecretKey},
    prov,
    replay::scope_of,
};
use crate::{
    model::{Content, Error, Hash, Read, Record, Result, canonical},
    store::{Sealed, View},
};

/// Paths within a directory, with `/` between their parts, and their bytes.
type Files = BTreeMap<String, Vec<u8>>;

const MANIFEST: &str = "manifest.json";
const META: &str = "run_meta.json";
const RECORD: &str = "provenance/record.json";
const SEAL: &str = "provenance/seal.json";
const SIGNATURE: &str = "signature.dsse.json";
pub const PLAN: &str = "plan.json";
pub const TRACE: &str = "trace.jsonl";
const EVIDENCE: &str = "evidence";

/// All that a run directory is made from.
pub struct Bundle {
    /// The record as it was hashed, in which passages have a hash and no content.
    logged: Json,
    record: Record,
    seal: Seal,
    contents: BTreeMap<Hash, Content>,
}

/// Writes the directory of `sealed` under `artifacts_dir`, and returns its path.
pub fn export(view: &View, sealed: &Sealed, artifacts_dir: &Path) -> Result<PathBuf> {
    Bundle::of(view, sealed)?.write(artifacts_dir, None)
}

/// Fails unless directories can be written under `artifacts_dir`, and leaves nothing behind.
pub fn prepare(artifacts_dir: &Path) -> Result<()> {
    let nearest = artifacts_dir.ancestors().find(|dir| dir.exists());
    disk::draft(nearest.unwrap_or(Path::new("."))).map(drop)
}

fn contents(reads: &[Read]) -> BTreeMap<Hash, Content> {
    reads.iter().flat_map(Read::shown).map(|passage| (passage.hash, passage.content())).collect()
}

impl Bundle {
    fn new(mut logged: Json, seal: Seal, contents: BTreeMap<Hash, Content>) -> Result<Self> {
        logged.sort_all_objects();
        let record =
            Record::deserialize(&logged).map_err(|cause| Error::input(cause.to_string()))?;
        record.body::<Json>()?;
        if scope_of(&record).is_none() || !record.body["fingerprint"].is_string() {
            let (id, kind) = (seal.id.short(), &record.kind);
            return Err(Error::input(format!("{id} is a record of kind {kind}, not a decision")));
        }
        Ok(Self { logged, record, seal, contents })
    }

    pub fn of(view: &View, sealed: &Sealed) -> Result<Self> {
        if view.first_erased(&sealed.record.reads).is_some()
            || sealed.record.kind == crate::store::ERASED
        {
            return Err(Error::input(format!(
                "{} cannot be exported: what it read is erased",
                sealed.id.short()
            )));
        }
        let (seal, logged) = Seal::of(view, sealed)?;
        if !seal.is_rooted() {
            return Err(Error::damaged(format!(
                "{} does not lead to its commit's root",
                seal.id.short()
            ))
            .with_hint("run `knowable check`"));
        }
        Self::new(logged, seal, contents(&sealed.record.reads))
    }

    /// For a run that was made with no store.
    pub fn unlogged(mut record: Record) -> Result<Self> {
        let contents = contents(&record.reads);
        for passage in record.reads.iter_mut().flat_map(Read::shown_mut) {
            (passage.text, passage.data) = (None, None);
        }
        let logged = canonical::to_value(&record);
        let seal = Seal::unlogged(&logged);
        Self::new(logged, seal, contents)
    }

    pub fn id(&self) -> Hash {
        self.seal.id
    }

    pub fn prov(&self) -> Json {
        prov::document(self.id(), &self.record, self.closing("recorded"))
    }

    /// A field of the commit that sealed it, or null.
    fn closing(&self, field: &str) -> &Json {
        self.seal.log.as_ref().map_or(&Json::Null, |log| &log.closing.record["body"][field])
    }

    /// Writes the directory, unless an identical one is there. Nothing is ever overwritten.
    pub fn write(&self, artifacts_dir: &Path, key: Option<&SecretKey>) -> Result<PathBuf> {
        let (name, files) = self.files(key)?;
        disk::write(artifacts_dir, &name, &files)
    }

    /// The directory's name, and what it holds.
    pub fn files(&self, key: Option<&SecretKey>) -> Result<(String, Files)> {
        let mut files = render::files(self, key.map(SecretKey::public))?;
        let mut name = self.id().to_string()[..16].to_string();
        if let Some(key) = key {
            name += &format!("-signed-{}", key.public().short());
            files.insert(SIGNATURE.into(), render::signature(self, &files, key));
        }
        files.insert(MANIFEST.into(), render::manifest(&files));
        Ok((name, files))
    }
}
