//! `close`: reaffirm, supersede or withdraw decisions.

use std::path::Path;

use super::impact::Matching;
use crate::{
    front::cli::{Context, Reply, load, style},
    model::Result,
    ops::{
        self, CloseAction,
        parts::{Playbook, word},
    },
};

/// Under a filter, more lines than this are only counted.
const MAX_LINES: usize = 20;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").required(true))]
#[command(mut_arg("playbook", |it| it.value_name("NAME|FILE").help(
    "Only decisions of the playbook with this name; or with --supersede, a rewritten playbook to decide with"
)))]
pub struct Close {
    /// The decisions' ids, or their first digits
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// In place of ids: every open decision that `impact` lists. Its filters narrow that
    #[arg(long, conflicts_with = "ids", visible_alias = "open")]
    all: bool,
    /// Only changes at or beneath this address
    #[arg(long, conflicts_with = "ids")]
    address: Option<String>,
    /// The same, leaving open each decision that another change touches too
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = ["ids", "address"])]
    cause: Option<String>,
    #[command(flatten)]
    matching: Matching,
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
    #[arg(long, value_name = "ID", conflicts_with_all = ["reaffirm", "withdraw"])]
    by: Option<String>,
    /// Why, for the record
    #[arg(long)]
    reason: String,
    /// The last commit that you saw. It is refused if anything has moved since [default: the latest]
    #[arg(long, value_name = "N")]
    seen: Option<u64>,
}

impl Close {
    pub fn run(mut self, context: &Context) -> Result<Reply> {
        let action = match (self.supersede, self.withdraw) {
            (true, _) => CloseAction::Supersede,
            (_, true) => CloseAction::Withdraw,
            _ => CloseAction::Reaffirm,
        };
        let is_file = |named: &mut String| {
            !self.ids.is_empty()
                || named.to_lowercase().ends_with(".toml")
                || Path::new(named).is_file()
        };
        let playbook =
            self.matching.which.playbook.take_if(is_file).map(Playbook::read).transpose()?;
        let mut matching = self.matching.request(self.address)?;
        let is_filtered = self.all || matching != ops::Matching::default();
        if let Some(rewritten) = &playbook {
            matching.which.playbook = Some(rewritten.name.clone());
        }
        let is_by_id = !self.ids.is_empty();
        let request = ops::CloseRequest {
            ids: self.ids,
            matching: (is_filtered || self.cause.is_some()).then_some(matching),
            cause: self.cause,
            action,
            reason: self.reason,
            by: self.by,
            playbook: playbook.map(Into::into),
            seen: self.seen,
            ..Default::default()
        };
        let reply = ops::close(&load::with_spinner(context.session()?), request)?;
        let most = if is_by_id { usize::MAX } else { MAX_LINES };
        let lines = reply.closings.iter().take(most).map(|closed| {
            let successor =
                closed.successor.map(|id| format!(" by {}", id.short())).unwrap_or_default();
            format!("{} is {}{successor}.\n", closed.decision.short(), word(closed.action))
        });
        let left = reply
            .left
            .iter()
            .take(most)
            .map(|it| format!("{} stays open: {}.\n", it.id.short(), it.why));
        let mut text = String::from_iter(lines.chain(left));
        if !is_by_id {
            let closed = style::count(reply.closed, "decision");
            text += &format!("{closed} closed; {} left open.", reply.still_open);
        }
        Ok(Reply::new(&reply, text))
    }
}
