//! Replay and verification, of a record in the store or of files that need none.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{
    export::Target,
    session::{DecisionRequest, Session},
};
use crate::{
    audit::{
        findings::Verification,
        handed_over,
        proof::{self, Envelope, Proof, PublicKey},
        rundir::{self, Inspection},
    },
    model::{Error, Result},
};

/// Derives a decision again, calling no tool and no model, and says where the result differs.
pub fn replay(session: &Session, request: DecisionRequest) -> Result<Verification> {
    session.view()?.replay(&request.id)
}

/// What to check.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Checked {
    /// The id of a decision, or a path. The default is the directory of `trace` or `plan`.
    pub target: Option<PathBuf>,
    /// Also require that this is the run directory's trace.
    pub trace: Option<PathBuf>,
    /// Also require that this is the run directory's plan.
    pub plan: Option<PathBuf>,
}

impl Checked {
    fn target(&self) -> Result<Target<'_>> {
        let file = self.trace.as_ref().or(self.plan.as_ref());
        let folder = file.and_then(|file| file.parent()).filter(|folder| *folder != Path::new(""));
        match self.target.as_deref().map(Target::of).transpose()? {
            None => Ok(Target::Directory(folder.unwrap_or(Path::new(".")))),
            Some(Target::Id(_) | Target::File(_)) if file.is_some() => {
                Err(Error::input("`trace` and `plan` go with a run directory"))
            }
            Some(target) => Ok(target),
        }
    }

    fn inspection(&self, dir: &Path, trusted: Vec<PublicKey>) -> Inspection {
        let given = [(rundir::TRACE, &self.trace), (rundir::PLAN, &self.plan)];
        let copies = given.into_iter().filter_map(|(name, path)| Some((name, path.clone()?)));
        Inspection { dir: dir.into(), copies: copies.collect(), trusted }
    }
}

/// Like [`replay`], for a run directory, which needs no store. An id works too.
pub fn replay_directory(session: &Session, request: Checked) -> Result<Verification> {
    match request.target()? {
        Target::Id(id) => replay(session, DecisionRequest { id: id.into() }),
        Target::Directory(dir) => rundir::replay(&request.inspection(dir, Vec::new())),
        Target::File(path) => Err(Error::input(format!("{} is a file", path.display()))
            .with_hint("name the run directory, or give its trace with --trace")),
    }
}

/// The request of [`verify`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct VerifyRequest {
    /// A decision, a checkpoint or a proof; or a run directory or a case, which may be a zip or tar.gz file.
    #[serde(flatten)]
    pub checked: Checked,
    /// Require a signature by any one of these public keys.
    #[serde(default)]
    pub trust: Vec<PathBuf>,
    /// A checkpoint that you hold: a record must be in it, and a proof must start from it.
    pub checkpoint: Option<PathBuf>,
    /// Also fail unless the decision was accepted.
    #[serde(default)]
    pub require_accept: bool,
}

/// Checks a decision, a run directory, a case, a checkpoint or a proof, layer by layer.
pub fn verify(session: &Session, request: VerifyRequest) -> Result<Verification> {
    let trusted: Vec<_> =
        request.trust.iter().map(|path| PublicKey::read(path)).collect::<Result<_>>()?;
    let held = request.checkpoint.as_deref().map(read_checkpoint).transpose()?;
    let found = match request.checked.target()? {
        Target::Id(_) if held.is_none() && !trusted.is_empty() => {
            return Err(Error::input("a record in a store has no signature of its own")
                .with_hint("add --checkpoint, or verify a signed run directory"));
        }
        Target::Id(id) => session.view()?.verify(id, held.as_ref(), &trusted)?,
        Target::Directory(_) if held.is_some() => {
            return Err(Error::input("a run directory alone cannot reach a checkpoint")
                .with_hint("verify it, then verify the proof that `knowable prove ID` gives"));
        }
        Target::Directory(dir) => handed_over::verify(&request.checked.inspection(dir, trusted))?,
        #[cfg(feature = "documents")]
        Target::File(path)
            if held.is_none()
                && let Some(dir) = crate::audit::archive::unpacked(path)? =>
        {
            handed_over::verify(&request.checked.inspection(dir.path(), trusted))?
        }
        Target::File(path) => verify_file(session, path, held.as_ref(), &trusted)?,
    };
    Ok(if request.require_accept { found.requiring_accept() } else { found })
}

pub(super) fn read_checkpoint(path: &Path) -> Result<Envelope> {
    proof::read(path, "a checkpoint")
}

fn verify_file(
    session: &Session,
    path: &Path,
    held: Option<&Envelope>,
    trusted: &[PublicKey],
) -> Result<Verification> {
    let hinted = |error: Error| error.with_hint("to verify a run, name its whole directory");
    let json: Value = proof::read(path, "a checkpoint or a proof").map_err(hinted)?;
    if json.get("proof").is_some() {
        return Ok(proof::read::<Proof>(path, "a proof")?.verify(held, trusted));
    }
    let checkpoint = read_checkpoint(path).map_err(hinted)?;
    let view = session.view()?;
    match held {
        Some(held) => Ok(Proof::consistency(&view, held, &checkpoint)?.verify(Some(held), trusted)),
        None => view.verify_checkpoint(&checkpoint, trusted),
    }
}
