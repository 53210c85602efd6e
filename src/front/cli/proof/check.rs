//! `replay` and `verify`, of a record in the store or of files that need none.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::report;
use crate::{
    audit::{
        findings::Verification,
        proof::{self, Envelope, Proof, PublicKey},
        rundir::{self, Inspection},
    },
    front::cli::{Context, Reply},
    model::{Error, Result},
    store::DECISION_PREFIX,
};

/// What a command was pointed at.
pub enum Named<'a> {
    Id(&'a str),
    Directory(&'a Path),
    File(&'a Path),
}

impl<'a> Named<'a> {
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

#[derive(clap::Args)]
struct Target {
    /// The id of a decision, or the start of one; or a run directory
    #[arg(value_name = "ID|PATH", required_unless_present_any = ["trace", "plan"])]
    target: Option<PathBuf>,
    /// The run directory that holds this trace
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Also require that this is the run's plan
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Exit 1 on any failure, which is what always happens
    #[arg(long, visible_alias = "fail-on-diff", overrides_with = "fail_on_verify")]
    fail_on_verify: bool,
}

impl Target {
    fn named(&self) -> Result<Named<'_>> {
        let file = self.trace.as_ref().or(self.plan.as_ref());
        let folder = file.and_then(|file| file.parent()).filter(|folder| *folder != Path::new(""));
        match self.target.as_deref().map(Named::of).transpose()? {
            None => Ok(Named::Directory(folder.unwrap_or(Path::new(".")))),
            Some(Named::Id(_) | Named::File(_)) if file.is_some() => {
                Err(Error::input("--trace and --plan go with a run directory"))
            }
            Some(named) => Ok(named),
        }
    }

    fn inspection(&self, dir: &Path, trusted: Vec<PublicKey>) -> Inspection {
        let given = [(rundir::TRACE, &self.trace), (rundir::PLAN, &self.plan)];
        let copies = given.into_iter().filter_map(|(name, path)| Some((name, path.clone()?)));
        Inspection { dir: dir.into(), copies: copies.collect(), trusted }
    }
}

#[derive(clap::Args)]
pub struct Replay {
    #[command(flatten)]
    target: Target,
}

impl Replay {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let found = match self.target.named()? {
            Named::Id(id) => context.view()?.replay(id)?,
            Named::Directory(dir) => rundir::replay(&self.target.inspection(dir, Vec::new()))?,
            Named::File(path) => {
                return Err(Error::input(format!("{} is a file", path.display()))
                    .with_hint("name the run directory, or give its trace with --trace"));
            }
        };
        Ok(report::replayed(&found))
    }
}

#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    target: Target,
    /// Require a signature by this public key, or by any one of several
    #[arg(long, value_name = "KEY.pub")]
    trust: Vec<PathBuf>,
    /// A checkpoint that you hold: a record must be in it, and a proof must start from it
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Also exit 1 unless the decision was accepted
    #[arg(long)]
    require_accept: bool,
}

impl Verify {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let trusted = self.trust.iter().map(|path| PublicKey::read(path));
        let trusted = trusted.collect::<Result<Vec<_>>>()?;
        let held = self.checkpoint.as_deref().map(read_checkpoint).transpose()?;
        let found = match self.target.named()? {
            Named::Id(_) if held.is_none() && !trusted.is_empty() => {
                return Err(Error::input("a record in a store has no signature of its own")
                    .with_hint("add --checkpoint, or verify a signed run directory"));
            }
            Named::Id(id) => context.view()?.verify(id, held.as_ref(), &trusted)?,
            Named::Directory(_) if held.is_some() => {
                return Err(Error::input("a run directory alone cannot reach a checkpoint")
                    .with_hint("verify it, then verify the proof that `knowable prove ID` gives"));
            }
            Named::Directory(dir) => rundir::verify(&self.target.inspection(dir, trusted))?,
            Named::File(path) => verify_file(context, path, held.as_ref(), &trusted)?,
        };
        Ok(report::verified(&if self.require_accept { found.requiring_accept() } else { found }))
    }
}

pub fn read_checkpoint(path: &Path) -> Result<Envelope> {
    proof::read(path, "a checkpoint")
}

fn verify_file(
    context: &Context,
    path: &Path,
    held: Option<&Envelope>,
    trusted: &[PublicKey],
) -> Result<Verification> {
    let hinted = |error: Error| error.with_hint("to verify a run, name its whole directory");
    let json: Value = proof::read(path, "a checkpoint or a proof").map_err(hinted)?;
    if json.get("proof").is_some() {
        return Ok(proof::read::<Proof>(path, "a proof")?.verify(held, trusted));
    }
    let (checkpoint, view) = (read_checkpoint(path).map_err(hinted)?, context.view()?);
    match held {
        Some(held) => Ok(Proof::consistency(&view, held, &checkpoint)?.verify(Some(held), trusted)),
        None => view.verify_checkpoint(&checkpoint, trusted),
    }
}
