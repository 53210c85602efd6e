//! `export`, and the flags with which `run` writes a directory.

use std::path::PathBuf;

use crate::{
    front::cli::{Context, Reply},
    model::Result,
    ops,
};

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

impl From<Artifacts> for ops::Artifacts {
    fn from(Artifacts { artifacts_dir, sign }: Artifacts) -> Self {
        Self { artifacts_dir, sign }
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
        let session = context.session()?;
        if self.prov {
            return Ok(Reply::document(ops::provenance_at(&session, &self.target)?));
        }
        let reply = ops::export(
            &session,
            ops::ExportRequest { target: self.target, artifacts: self.artifacts.into() },
        )?;
        Ok(Reply::new(&reply, format!("Run directory: {}", reply.run_dir)))
    }
}
