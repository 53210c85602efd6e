//! `export`, and the flags with which `run` writes a directory.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::check::Named;
use crate::{
    audit::{
        proof::SecretKey,
        rundir::{self, Bundle},
    },
    decide::playbook::Manifest,
    front::cli::{Context, Reply},
    model::{Error, Result},
};

pub const DEFAULT_DIR: &str = "artifacts";

#[derive(clap::Args)]
#[command(next_help_heading = "Run directory")]
pub struct Artifacts {
    /// Write the run directory under this one [default, where one is needed: artifacts]
    #[arg(long, value_name = "DIR")]
    artifacts_dir: Option<PathBuf>,
    /// Sign the run directory with this private key
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
}

/// A place that has proved writable, and a key that has proved readable.
pub struct Destination<'a>(&'a Path, Option<SecretKey>);

impl Artifacts {
    pub(super) fn destination(&self) -> Result<Destination<'_>> {
        let key = self.sign.as_deref().map(SecretKey::read).transpose()?;
        let dir = self.artifacts_dir.as_deref().unwrap_or(Path::new(DEFAULT_DIR));
        rundir::prepare(dir)?;
        Ok(Destination(dir, key))
    }

    /// Call this before a run, so that a bad flag seals nothing.
    pub fn if_asked(&self) -> Result<Option<Destination<'_>>> {
        (self.artifacts_dir.is_some() || self.sign.is_some())
            .then(|| self.destination())
            .transpose()
    }
}

impl Destination<'_> {
    /// Writes the directory, and names it in `reply`.
    pub(super) fn write(&self, bundle: &Bundle, mut reply: Reply) -> Result<Reply> {
        let dir = bundle.write(self.0, self.1.as_ref())?.display().to_string();
        reply.text += &format!("Run directory: {dir}\n");
        reply.json["run_dir"] = dir.into();
        Ok(reply)
    }

    /// The same, for a manifest that has just been sealed.
    pub fn add(&self, context: &Context, manifest: &Manifest, reply: Reply) -> Result<Reply> {
        let id = manifest.id().short();
        let bundle = context.view().and_then(|view| Bundle::of(&view, &manifest.sealed));
        let written = bundle.and_then(|bundle| self.write(&bundle, reply));
        written.map_err(|cause| {
            Error::unavailable(format!("{id} is sealed, but has no run directory: {cause}"))
                .with_hint(format!("try `knowable export {id}`"))
        })
    }
}

#[derive(clap::Args)]
pub struct Export {
    /// The id of a decision; or a run directory, to copy or sign
    #[arg(value_name = "ID|RUN_DIR")]
    target: PathBuf,
    /// Print W3C PROV-JSON, and write nothing
    #[arg(long, conflicts_with_all = ["artifacts_dir", "sign"])]
    prov: bool,
    #[command(flatten)]
    artifacts: Artifacts,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let bundle = match Named::of(&self.target)? {
            Named::Directory(path) | Named::File(path) => Bundle::read(path)?,
            Named::Id(id) => {
                let view = context.view()?;
                Bundle::of(&view, &view.sealed(id)?)?
            }
        };
        if self.prov {
            let document = bundle.prov();
            return Ok(Reply::new(document.clone(), format!("{document:#}")));
        }
        self.artifacts.destination()?.write(&bundle, Reply::new(json!({"id": bundle.id()}), ""))
    }
}
