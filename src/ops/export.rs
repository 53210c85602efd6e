//! A decision as a directory that proves itself, or as W3C PROV.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::session::{DecisionRequest, Session};
use crate::{
    audit::{
        proof::SecretKey,
        rundir::{self, Bundle},
    },
    model::{Error, Hash, Result},
    store::DECISION_PREFIX,
};

pub(crate) const ARTIFACTS_DIR: &str = "artifacts";

/// What an operation was pointed at.
pub(crate) enum Target<'a> {
    Id(&'a str),
    Directory(&'a Path),
    File(&'a Path),
}

impl<'a> Target<'a> {
    /// A path that exists wins over an id.
    pub fn of(target: &'a Path) -> Result<Self> {
        let id = target.to_str().map(|id| id.trim().trim_start_matches(DECISION_PREFIX));
        match id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())) {
            _ if target.is_dir() => Ok(Self::Directory(target)),
            _ if target.exists() => Ok(Self::File(target)),
            Some(id) => Ok(Self::Id(id)),
            None => {
                Err(Error::input(format!("{} is no id, and no such path exists", target.display())))
            }
        }
    }
}

/// Where a run directory goes.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Artifacts {
    /// Write it under this directory. Where one is needed, the default is `artifacts`.
    pub artifacts_dir: Option<PathBuf>,
    /// Sign it with this private key.
    pub sign: Option<PathBuf>,
}

/// A place that has proved writable, and a key that has proved readable.
pub(super) struct Destination {
    dir: PathBuf,
    key: Option<SecretKey>,
}

impl Artifacts {
    pub(super) fn destination(self) -> Result<Destination> {
        let key = self.sign.as_deref().map(SecretKey::read).transpose()?;
        let dir = self.artifacts_dir.unwrap_or(ARTIFACTS_DIR.into());
        rundir::prepare(&dir)?;
        Ok(Destination { dir, key })
    }

    /// Call this before a run, so that a bad path seals nothing.
    pub(super) fn if_asked(self) -> Result<Option<Destination>> {
        (self.artifacts_dir.is_some() || self.sign.is_some())
            .then(|| self.destination())
            .transpose()
    }
}

impl Destination {
    /// Writes the directory, and says where.
    pub fn write(&self, bundle: &Bundle) -> Result<String> {
        Ok(bundle.write(&self.dir, self.key.as_ref())?.display().to_string())
    }
}

/// The request of [`export`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ExportRequest {
    /// The id of a decision; or a run directory, to copy or sign.
    pub target: PathBuf,
    /// Where it goes.
    #[serde(flatten)]
    pub artifacts: Artifacts,
}

/// The reply of [`export`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ExportReply {
    /// The decision's id.
    pub id: Hash,
    /// The directory that was written.
    pub run_dir: String,
}

/// Writes a decision as a directory that proves itself.
pub fn export(session: &Session, request: ExportRequest) -> Result<ExportReply> {
    let bundle = bundle_at(session, &request.target)?;
    Ok(ExportReply { id: bundle.id(), run_dir: request.artifacts.destination()?.write(&bundle)? })
}

/// Gives a decision as W3C PROV-JSON.
pub fn provenance(session: &Session, request: DecisionRequest) -> Result<Value> {
    Ok(bundle(session, &request.id)?.prov())
}

/// Like [`provenance`], for an id or a run directory.
pub fn provenance_at(session: &Session, target: &Path) -> Result<Value> {
    Ok(bundle_at(session, target)?.prov())
}

/// A decision's run directory as a zip archive, and the directory's name.
#[cfg(feature = "documents")]
pub fn export_zip(session: &Session, request: DecisionRequest) -> Result<(Vec<u8>, String)> {
    use std::io::{Cursor, Write};
    let (name, files) = bundle(session, &request.id)?.files(None)?;
    let pack = || {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Deflated);
        for (path, bytes) in &files {
            zip.start_file(format!("{name}/{path}"), options)?;
            zip.write_all(bytes)?;
        }
        zip.finish()
    };
    let zip = pack().map_err(|cause| Error::unavailable(format!("cannot zip it: {cause}")))?;
    Ok((zip.into_inner(), name))
}

fn bundle(session: &Session, id: &str) -> Result<Bundle> {
    let view = session.view()?;
    Bundle::of(&view, &view.sealed(id)?)
}

fn bundle_at(session: &Session, target: &Path) -> Result<Bundle> {
    match Target::of(target)? {
        Target::Directory(path) | Target::File(path) => Bundle::read(path),
        Target::Id(id) => bundle(session, id),
    }
}
