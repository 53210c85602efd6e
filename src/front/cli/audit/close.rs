//! `close`: reaffirm, supersede or withdraw decisions.

use std::path::PathBuf;

use serde_json::json;

use crate::{
    audit::{Closing, word},
    front::cli::{Context, Reply, decide},
    model::Result,
    store::AsOf,
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").required(true))]
pub struct Close {
    /// The decisions' ids, or their first digits
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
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
}

impl Close {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let playbook = self.playbook.as_deref().map(decide::read_playbook).transpose()?;
        let closing = match &self.by {
            Some(id) => Closing::SupersedeBy(id),
            None if self.supersede => Closing::Supersede(playbook.as_ref()),
            None if self.withdraw => Closing::Withdraw,
            None => Closing::Reaffirm,
        };
        // A closing is made by a named reader, and always on all that is known now.
        let store = Context { reader: None, ..context.clone() }.open_to_write()?;
        let view = store.view(context.reader(), AsOf::now())?;
        let closed = view.close(&self.ids, &closing, &self.reason)?;
        let lines = closed.iter().map(|closed| {
            let successor = closed.successor.map(|id| format!(" by {}", id.short()));
            let (id, action) = (closed.decision.short(), word(closed.action));
            format!("{id} is {action}{}.\n", successor.unwrap_or_default())
        });
        Ok(Reply::new(json!({"closings": closed}), lines.collect::<String>()))
    }
}
