//! Keys, signed checkpoints of the log, and proofs that lead to them.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{export::Target, session::Session, verify::read_checkpoint};
use crate::{
    audit::{
        findings::Verification,
        proof::{Checkpoint, Envelope, Proof, SecretKey, pretty, write_new},
    },
    model::{Error, Result},
};

/// The request of [`keygen`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct KeygenRequest {
    /// Where the private key goes. The public key goes beside it, with `.pub` added.
    pub file: PathBuf,
}

/// The reply of [`keygen`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KeygenReply {
    /// The key's id.
    pub key: String,
    /// The file to keep secret.
    pub private: String,
    /// The file to give to those who verify.
    pub public: String,
}

/// Makes a key for signing.
pub fn keygen(_: &Session, request: KeygenRequest) -> Result<KeygenReply> {
    let (key, public) = SecretKey::generate(&request.file)?;
    let private = request.file.display().to_string();
    Ok(KeygenReply { key: key.public().id(), private, public: public.display().to_string() })
}

/// A document, or what was written in its place.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Delivered<Document, About> {
    /// No file was named.
    Document(Document),
    /// It went to a file.
    Written {
        /// What it is about.
        #[serde(flatten)]
        about: About,
        /// Where it is.
        file: String,
    },
    /// It does not hold, so it was not delivered.
    Failed(Box<Verification>),
}

fn deliver<D: Serialize, A>(
    document: D,
    about: A,
    out: Option<PathBuf>,
) -> Result<Delivered<D, A>> {
    let Some(out) = out else { return Ok(Delivered::Document(document)) };
    write_new(&out, &pretty(&document), false)?;
    Ok(Delivered::Written { about, file: out.display().to_string() })
}

/// The request of [`checkpoint`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct CheckpointRequest {
    /// The private key.
    pub sign: PathBuf,
    /// Write it to this new file.
    pub out: Option<PathBuf>,
}

/// Signs the state of the log, for an auditor to keep.
pub fn checkpoint(
    session: &Session,
    request: CheckpointRequest,
) -> Result<Delivered<Envelope, Checkpoint>> {
    let key = SecretKey::read(&request.sign)?;
    let (checkpoint, envelope) = Checkpoint::sign(&session.view()?, &key)?;
    deliver(envelope, checkpoint, request.out)
}

/// The request of [`prove`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ProveRequest {
    /// The id of a record, to prove it included; or an older checkpoint, to prove it extended.
    pub target: PathBuf,
    /// The checkpoint that the proof leads to.
    pub to: PathBuf,
    /// Write it to this new file.
    pub out: Option<PathBuf>,
}

/// A proof that has been checked.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Proved {
    /// `inclusion` or `consistency`.
    pub proof: Option<String>,
    /// What checking it found.
    #[serde(flatten)]
    pub checked: Verification,
}

/// Proves that a checkpoint includes a record, or extends an older checkpoint.
pub fn prove(session: &Session, request: ProveRequest) -> Result<Delivered<Proof, Proved>> {
    let view = session.view()?;
    let to = read_checkpoint(&request.to)?;
    let proof = match Target::of(&request.target)? {
        Target::Id(id) => Proof::inclusion(&view, &view.sealed(id)?, &to)?,
        Target::File(from) => Proof::consistency(&view, &read_checkpoint(from)?, &to)?,
        Target::Directory(dir) => {
            return Err(Error::input(format!("{} is a directory", dir.display()))
                .with_hint("give the id in its run_meta.json"));
        }
    };
    match proof.verify(None, &[]) {
        checked if checked.ok => {
            deliver(proof, Proved { proof: checked.subject.kind.clone(), checked }, request.out)
        }
        failed => Ok(Delivered::Failed(failed.into())),
    }
}
