//! `erase`, and the legal hold that blocks it.

use serde_json::json;

use super::{Context, Reply, admin, style};
use crate::{
    model::{Address, Reader, Result},
    store::{AsOf, Batch, Control},
};

#[derive(clap::Args)]
pub struct Erase {
    /// The exact address. This cannot be undone, so no citation is resolved
    address: Address,
    /// Why, for the log. It is kept, so leave out what is being erased
    #[arg(long)]
    reason: String,
    /// Also erase the decisions that read it, and the records that cite or link to those
    #[arg(long, alias = "manifests")]
    decisions: bool,
    /// Say what would be erased, and erase nothing
    #[arg(long)]
    dry_run: bool,
}

impl Erase {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let store = context.open_to_write()?;
        let erased = match self.dry_run {
            true => store.erase_from_log(&self.address, &self.reason, self.decisions, true)?,
            false => store.erase(&self.address, &self.reason, self.decisions)?,
        };
        let opening = if self.dry_run {
            "Dry run: would erase".into()
        } else {
            format!("Commit {}: erased", erased.commit)
        };
        let text = format!(
            "{opening} {} at or beneath {}, and {}.",
            style::count(erased.versions, "version"),
            self.address,
            style::count(erased.records_erased, "sealed record"),
        );
        let kept = (!erased.records_kept.is_empty()).then(|| {
            let kept = style::count(erased.records_kept.len(), "sealed record");
            format!("its hash, and any value copied from it, stay in {kept}; --decisions erases those too")
        });
        let pinned = erased
            .pinned_by
            .iter()
            .map(|at| format!("{at} was derived from it, and keeps a hash of its wording"));
        Ok(Reply::new(json!(erased), text).warn(kept).warn(pinned))
    }
}

#[derive(clap::Args)]
pub struct Hold {
    /// An address or citation. The hold covers all beneath it
    address: String,
    /// Why nothing here may be erased
    #[arg(long, required_unless_present = "release")]
    reason: Option<String>,
    /// Lift the hold
    #[arg(long)]
    release: bool,
}

impl Hold {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let store = context.open_to_write()?;
        let address = store.view(Reader::owner(), AsOf::now())?.locate(&self.address)?;
        let (done, batch) = match (self.release, self.reason) {
            (false, Some(reason)) => (
                format!("put {address} on hold"),
                Batch::new().control(Control::Hold { address, reason }),
            ),
            (_, reason) => {
                let batch = reason.into_iter().fold(Batch::new(), Batch::note);
                (
                    format!("lifted the hold on {address}"),
                    batch.control(Control::Release { address }),
                )
            }
        };
        admin::commit(&store, batch, done)
    }
}
