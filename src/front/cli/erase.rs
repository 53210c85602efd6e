//! `erase`, and the legal hold that blocks it.

use super::{Context, Reply, admin::committed, style};
use crate::{model::Result, ops};

#[derive(clap::Args)]
pub struct Erase {
    /// The exact address. This cannot be undone, so no citation is resolved
    address: String,
    /// Why, for the log. It is kept, so leave out what is being erased
    #[arg(long)]
    reason: String,
    /// Erase every decision that rests on it, and not only those that repeat its words
    #[arg(long)]
    decisions: bool,
    /// Say what would be erased, and erase nothing
    #[arg(long)]
    dry_run: bool,
}

impl Erase {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { address, reason, decisions, dry_run } = self;
        let request = ops::EraseRequest { address: address.clone(), reason, decisions, dry_run };
        let reply = ops::erase(&context.session()?, request)?;
        let opening = match dry_run {
            true => "Dry run: would erase".into(),
            false => format!("Commit {}: erased", reply.erased.commit),
        };
        let versions = style::count(reply.erased.versions, "version");
        let records = style::count(reply.erased.records_erased, "sealed record");
        Ok(Reply::new(
            reply,
            format!("{opening} {versions} at or beneath {address}, and {records}."),
        ))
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
        let Self { address, reason, release } = self;
        let reply = ops::hold(&context.session()?, ops::HoldRequest { address, reason, release })?;
        committed(reply, |at| {
            if release { format!("lifted the hold on {at}") } else { format!("put {at} on hold") }
        })
    }
}
