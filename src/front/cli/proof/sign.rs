//! `keygen`, `checkpoint` and `prove`.

use std::path::PathBuf;

use serde::Serialize;

use super::report;
use crate::{
    front::cli::{Context, Reply},
    model::Result,
    ops::{self, Delivered},
};

#[derive(clap::Args)]
pub struct Keygen {
    /// Where the private key goes; the public key goes in FILE.pub
    file: PathBuf,
}

impl Keygen {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let reply = ops::keygen(&context.session()?, ops::KeygenRequest { file: self.file })?;
        let text = format!(
            "Made key {:.12}. Keep {} secret, and give {} to those who verify.",
            reply.key, reply.private, reply.public
        );
        Ok(Reply::new(reply, text))
    }
}

/// `name` says what was written to a file.
fn delivered<D: Serialize, A: Serialize>(
    reply: Delivered<D, A>,
    name: fn(&A) -> String,
) -> Result<Reply> {
    Ok(match &reply {
        Delivered::Document(document) => Reply::document(document),
        Delivered::Written { about, file } => {
            Reply::new(&reply, format!("Wrote {} to {file}.", name(about)))
        }
        Delivered::Failed(found) => report::verified(found),
    })
}

#[derive(clap::Args)]
pub struct SignCheckpoint {
    /// The private key
    #[arg(long, value_name = "KEY")]
    sign: PathBuf,
    /// Write it to this new file [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl SignCheckpoint {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let reply = ops::checkpoint(
            &context.session()?,
            ops::CheckpointRequest { sign: self.sign, out: self.out },
        )?;
        delivered(reply, |it| {
            format!("the checkpoint of commit {}, root {},", it.commit, it.root.short())
        })
    }
}

#[derive(clap::Args)]
pub struct Prove {
    /// The id of a record, to prove it included; or an older checkpoint, to prove it extended
    #[arg(value_name = "ID|CHECKPOINT")]
    target: PathBuf,
    /// The checkpoint that the proof leads to
    #[arg(long, value_name = "CHECKPOINT")]
    to: PathBuf,
    /// Write it to this new file [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Prove {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { target, to, out } = self;
        delivered(ops::prove(&context.session()?, ops::ProveRequest { target, to, out })?, |_| {
            "the proof".into()
        })
    }
}
