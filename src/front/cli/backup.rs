//! `backup` and `restore`.

use std::{io::BufWriter, path::PathBuf};

use serde_json::json;

use super::{Context, Reply};
use crate::{
    audit::cannot_write,
    model::{Error, Reader, Result},
    store::{self, AsOf, Store},
};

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
        let view = context.open_to_write()?.view(Reader::owner(), AsOf::now())?;
        let failed = |cause| cannot_write(&self.file, cause);
        let path = std::path::absolute(&self.file).map_err(failed)?;
        let mut draft =
            tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path)).map_err(failed)?;
        let mut out = BufWriter::new(draft.as_file_mut());
        view.backup(self.since, &mut out)?;
        out.into_inner()
            .map_err(|cause| cause.into_error())
            .and_then(|file| file.sync_all())
            .map_err(failed)?;
        draft.persist_noclobber(&path).map_err(|cause| failed(cause.error))?;
        let text = format!("Backed up to commit {} in {}.", view.pin().commit, self.file.display());
        Ok(Reply::new(json!({"pin": view.pin(), "since": self.since}), text))
    }
}

#[derive(clap::Args)]
pub struct Restore {
    /// A backup. The store that --store names is made from it, or brought up to date
    file: PathBuf,
}

impl Restore {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let at = |error: Error| error.at(self.file.display());
        let backup = store::Backup::open(&self.file).map_err(at)?;
        let dir = context.new_dir();
        let view = Store::restore(&backup, &dir).map_err(at)?.view(Reader::owner(), AsOf::now())?;
        let text = format!("The store in {} is at commit {}.", dir.display(), view.pin().commit);
        Ok(Reply::new(json!({"pin": view.pin()}), text))
    }
}
