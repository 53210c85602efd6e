//! `commence` and `upcoming`: when things start.

use std::path::PathBuf;

use super::{Context, Reply, context::WhyFlags, load, style};
use crate::{
    model::{Address, Result},
    ops::{self, parts::Playbook},
};

/// How many addresses of one kind of change are named in text.
const MAX_NAMED: usize = 8;

#[derive(clap::Args)]
pub struct Commence {
    /// Addresses or citations, each with all beneath it
    #[arg(value_name = "ADDRESS", required_unless_present = "table")]
    addresses: Vec<String>,
    /// Their first day in force
    #[arg(long, value_name = "DATE", required_unless_present = "table")]
    effective: Option<String>,
    /// A CSV or xlsx file with the columns provision and effective
    #[arg(long, value_name = "FILE", conflicts_with_all = ["addresses", "effective"])]
    table: Option<PathBuf>,
    /// The source of citations that name none
    #[arg(long)]
    source: Option<String>,
    /// Correct the effective date of this edition, named or given by its old date
    #[arg(long, group = "what")]
    edition: Option<String>,
    /// Date what this notice does to the addresses
    #[arg(long, group = "what", value_name = "NAME")]
    notice: Option<String>,
    /// Only this instruction of the notice
    #[arg(long = "instruction", requires = "notice", value_name = "NUMBER")]
    instructions: Vec<String>,
    /// Date the provisions themselves, although a notice has reworded them
    #[arg(long, group = "what")]
    provision: bool,
    /// When the date became knowable [default: now]
    #[arg(long, value_name = "TIME")]
    published: Option<String>,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    why: WhyFlags,
}

impl Commence {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let request = ops::CommenceRequest {
            addresses: self.addresses,
            effective: self.effective,
            table: self.table,
            source: self.source,
            edition: self.edition,
            notice: self.notice,
            instructions: self.instructions,
            provision: self.provision,
            published: self.published,
            dry_run: self.dry_run,
            why: self.why.into(),
        };
        let reply = ops::commence(&context.session()?, request)?;
        let starts = reply
            .starts
            .iter()
            .map(|it| format!("{} starts on {}.\n", style::bold(&it.what), it.effective.brief()));
        let outcome = match (reply.load.is_news, reply.load.written) {
            (false, _) => "Nothing changed: the store has these dates already.".into(),
            (true, false) => "Dry run, nothing written.".into(),
            (true, true) => format!("Commit {}.", reply.load.commit),
        };
        Ok(Reply::new(&reply, String::from_iter(starts) + &outcome + &load::affected(&reply.load)))
    }
}

#[derive(clap::Args)]
pub struct Upcoming {
    /// Only changes at or beneath this address or citation
    address: Option<String>,
    /// Only changes up to and on this date
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    /// A playbook to check, besides those that have run
    #[arg(long = "playbook", value_name = "FILE")]
    playbooks: Vec<PathBuf>,
}

impl Upcoming {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { address, until, playbooks } = self;
        let playbooks =
            playbooks.iter().map(|it| Ok(Playbook::read(it)?.into())).collect::<Result<_>>()?;
        let reply =
            ops::upcoming(&context.session()?, ops::UpcomingRequest { address, until, playbooks })?;
        let mut text = String::new();
        for change in &reply.changes {
            let date = change.day.as_deref().unwrap_or("No date yet");
            let editions =
                Vec::from_iter(change.what.editions.iter().take(MAX_NAMED).map(String::as_str))
                    .join("; ");
            text +=
                &format!("{}  {}  {}\n", style::bold(date), change.source, style::dim(editions));
            text += &listed("starts", &change.what.added);
            text += &listed("changes", &change.what.changed);
            text += &listed("ends", &change.what.removed);
            text += &style::yellow(listed("makes STALE", &change.stale_parameters));
            for stale in &change.stale_playbooks {
                text += &style::yellow(format!(
                    "  stops the playbook {}: {}\n",
                    stale.playbook, stale.why
                ));
            }
        }
        if text.is_empty() {
            text = "No change to come is known.\n".into();
        }
        for stale in &reply.already_stale {
            let line = format!("The playbook {} is stale already: {}", stale.playbook, stale.why);
            text += &(style::yellow(line) + "\n");
        }
        Ok(Reply::new(&reply, text))
    }
}

fn listed(verb: &str, addresses: &[Address]) -> String {
    let named = Vec::from_iter(addresses.iter().take(MAX_NAMED).map(Address::as_str)).join(", ");
    match addresses.len().saturating_sub(MAX_NAMED) {
        _ if addresses.is_empty() => String::new(),
        0 => format!("  {verb} {named}\n"),
        more => format!("  {verb} {named} and {more} more\n"),
    }
}
