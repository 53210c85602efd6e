//! `backup` and `restore`.

use std::path::PathBuf;

use super::{Context, Reply};
use crate::{model::Result, ops};

#[derive(clap::Args)]
pub struct Backup {
    /// The new file. It holds everything, whatever its labels
    file: PathBuf,
    /// Only what follows this commit
    #[arg(long, value_name = "N")]
    since: Option<u64>,
}

impl Backup {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let request = ops::BackupRequest { file: self.file.clone(), since: self.since };
        let reply = ops::backup(&context.session()?, request)?;
        Ok(Reply::new(
            &reply,
            format!("Backed up to commit {} in {}.", reply.pin.commit, self.file.display()),
        ))
    }
}

#[derive(clap::Args)]
pub struct Restore {
    /// A backup. The store that --store names is made from it, or brought up to date
    file: PathBuf,
}

impl Restore {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let reply = ops::restore(&context.session()?, ops::RestoreRequest { file: self.file })?;
        Ok(Reply::new(&reply, format!("The store is at commit {}.", reply.pin.commit)))
    }
}
