//! A run as a directory that proves itself. See `formats/run-directory.md`.
//!
//! Every file is a function of the sealed record, its seal and the content that it read. So
//! verification makes them all again and compares, and no recomputed digest can hide an edit.

mod bundle;
mod disk;
mod render;
#[cfg(test)]
mod tests;
mod trace;
mod verify;

pub use bundle::{Afterwards, Annotated, Bundle, Files, MANIFEST, META, PLAN, SIGNATURE, TRACE};
pub(super) use disk::draft;
pub(super) use render::{STATEMENT_TYPE, digests, manifest, statement_about};
pub use verify::{Inspection, inspect, replay};
#[cfg(test)]
pub use {
    render::{Plan, Report, RunMeta},
    trace::Event,
};

use std::path::{Path, PathBuf};

use super::proof::{Seal, SecretKey};
use crate::{
    decide::judgment::{self, Judged},
    model::{Error, Result, Standing},
    store::{Sealed, View},
};
use bundle::{Proven, contents};

/// What has become of `sealed` since, if the log says anything.
fn afterwards(view: &View, sealed: &Sealed) -> Result<Option<Afterwards>> {
    let (standing, last) = view.standing(sealed)?;
    let mut found = Afterwards { standing, successor: None, closings: Vec::new() };
    for later in view.linking(&sealed.id)? {
        match Standing::given_by(&later.record, &sealed.id) {
            // It would show the hash of what is erased.
            Some(_) if later.erased.is_some() => {}
            Some(_) if later.record.kind == "closing" => {
                let (seal, record) = Seal::of(view, &later)?;
                found.successor = later.record.links.get(1).copied().or(found.successor);
                found.closings.push(Proven { record, seal });
            }
            Some(_) => found.successor = Some(later.id),
            None => {}
        }
    }
    Ok((last > sealed.commit && !(standing.is_live() && found.closings.is_empty()))
        .then_some(found))
}

/// The annotations on a judgment, after the open objections to those that it regenerates.
fn annotations(view: &View, sealed: &Sealed) -> Result<Vec<Annotated>> {
    if sealed.record.kind != judgment::KIND {
        return Ok(Vec::new());
    }
    let judged = Judged::new(sealed.clone())?;
    let mut objections = view.objections_to(&judged)?;
    objections.retain(|it| it.open);
    let earlier = objections.iter().filter(|it| it.made_on.is_some()).map(|it| it.id);
    let own = view.annotations(&judged)?.into_iter().map(|(id, _)| id);
    let annotated = |id| {
        let (seal, record) = Seal::of(view, &view.sealed(&format!("{id}"))?)?;
        let open = objections.iter().any(|it| it.id == id);
        Ok(Annotated { open, annotation: Proven { record, seal } })
    };
    earlier.chain(own).map(annotated).collect()
}

/// Fails unless directories can be written under `artifacts_dir`, and leaves nothing behind.
pub fn prepare(artifacts_dir: &Path) -> Result<()> {
    let nearest = artifacts_dir.ancestors().find(|dir| dir.exists());
    disk::draft(nearest.unwrap_or(Path::new("."))).map(drop)
}

impl Bundle {
    pub fn of(view: &View, sealed: &Sealed) -> Result<Self> {
        if sealed.erased.is_some() || sealed.record.kind == crate::store::ERASED {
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
        Ok(Self {
            afterwards: afterwards(view, sealed)?,
            annotations: annotations(view, sealed)?,
            ..Self::new(logged, seal, contents(&sealed.record.reads))?
        })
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
