//! `close`: reaffirm, supersede or withdraw decisions.

use std::path::PathBuf;

use crate::{
    front::cli::{Context, Reply},
    model::Result,
    ops::{
        self, CloseAction,
        parts::{How, Playbook, word},
    },
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").required(true))]
pub struct Close {
    /// The decisions' ids, or their first digits
    #[arg(required_unless_present = "cause", value_name = "ID")]
    ids: Vec<String>,
    /// Every open decision that only changes at or beneath this address touch
    #[arg(long, value_name = "ADDRESS", conflicts_with = "ids")]
    cause: Option<String>,
    /// With --cause: only those reached in this way: cited, missed, derived or context
    #[arg(long, requires = "cause", value_parser = crate::front::cli::word::<How>)]
    how: Vec<How>,
    /// They stand on the evidence as it is now
    #[arg(long, group = "action")]
    reaffirm: bool,
    /// They are made again now, and the new decisions take their place
    #[arg(long, group = "action")]
    supersede: bool,
    /// They no longer stand, and nothing takes their place
    #[arg(long, group = "action")]
    withdraw: bool,
    /// With --supersede: a decision already sealed that takes their place
    #[arg(long, value_name = "ID", conflicts_with_all = ["reaffirm", "withdraw", "playbook"])]
    by: Option<String>,
    /// With --supersede: a rewritten playbook to decide with
    #[arg(long, value_name = "FILE", conflicts_with_all = ["reaffirm", "withdraw"])]
    playbook: Option<PathBuf>,
    /// Why, for the record
    #[arg(long)]
    reason: String,
    /// The last commit that you saw. It is refused if anything has moved since [default: the latest]
    #[arg(long, value_name = "N")]
    seen: Option<u64>,
}

impl Close {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let action = match (self.supersede, self.withdraw) {
            (true, _) => CloseAction::Supersede,
            (_, true) => CloseAction::Withdraw,
            _ => CloseAction::Reaffirm,
        };
        let playbook = self.playbook.map(Playbook::read).transpose()?.map(Into::into);
        let request = ops::CloseRequest {
            ids: self.ids,
            cause: self.cause,
            how: self.how,
            action,
            reason: self.reason,
            by: self.by,
            playbook,
            seen: self.seen,
        };
        let reply = ops::close(&context.session()?, request)?;
        let lines = reply.closings.iter().map(|closed| {
            let successor =
                closed.successor.map(|id| format!(" by {}", id.short())).unwrap_or_default();
            format!("{} is {}{successor}.\n", closed.decision.short(), word(closed.action))
        });
        let left = reply
            .left
            .iter()
            .map(|id| format!("{} stays open: another change touches it too.\n", id.short()));
        Ok(Reply::new(&reply, String::from_iter(lines.chain(left))))
    }
}
