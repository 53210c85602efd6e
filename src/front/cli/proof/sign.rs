//! `keygen`, `checkpoint` and `prove`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{
    check::{Named, read_checkpoint},
    report,
};
use crate::{
    audit::proof::{Checkpoint, Proof, SecretKey, pretty, write_new},
    front::cli::{Context, Reply},
    model::{Error, Result},
};

#[derive(clap::Args)]
pub struct Keygen {
    /// Where the private key goes; the public key goes in FILE.pub
    file: PathBuf,
}

impl Keygen {
    pub fn run(self) -> Result<Reply> {
        let (key, public) = SecretKey::generate(&self.file)?;
        let (private, public) = (self.file.display().to_string(), public.display().to_string());
        let short = key.public().short();
        let text = format!(
            "Made key {short}. Keep {private} secret, and give {public} to those who verify."
        );
        Ok(Reply::new(
            json!({"key": key.public().id(), "private": private, "public": public}),
            text,
        ))
    }
}

/// Prints `document`; or writes it to `out` and answers with `about`.
fn deliver(document: Value, out: Option<&Path>, mut about: Value, what: String) -> Result<Reply> {
    let Some(out) = out else { return Ok(Reply::new(document.clone(), format!("{document:#}"))) };
    write_new(out, &pretty(&document), false)?;
    about["file"] = out.display().to_string().into();
    Ok(Reply::new(about, format!("Wrote {what} to {}.", out.display())))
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
        let key = SecretKey::read(&self.sign)?;
        let (checkpoint, envelope) = Checkpoint::sign(&context.view()?, &key)?;
        let what = format!(
            "the checkpoint of commit {}, root {},",
            checkpoint.commit,
            checkpoint.root.short()
        );
        deliver(json!(envelope), self.out.as_deref(), json!(checkpoint), what)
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
        let (view, to) = (context.view()?, read_checkpoint(&self.to)?);
        let proof = match Named::of(&self.target)? {
            Named::Id(id) => Proof::inclusion(&view, &view.sealed(id)?, &to)?,
            Named::File(from) => Proof::consistency(&view, &read_checkpoint(from)?, &to)?,
            Named::Directory(dir) => {
                return Err(Error::input(format!("{} is a directory", dir.display()))
                    .with_hint("give the id in its run_meta.json"));
            }
        };
        let found = proof.verify(None, &[]);
        if !found.ok {
            return Ok(report::verified(&found));
        }
        let about = json!({"ok": true, "failures": [], "proof": found.subject.kind});
        deliver(json!(proof), self.out.as_deref(), about, "the proof".into())
    }
}
