//! `mcp`: inquiries for agents, over the Model Context Protocol. See `docs/mcp.md`.

mod catalogue;
mod protocol;
mod session;

use std::path::PathBuf;

use serde_json::json;

use super::cli::{Context, Reply, decide};
use crate::{
    decide::playbook::Playbook,
    model::{Error, Result, check_name},
};
use session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// A playbook that agents may propose decisions for
    #[arg(long = "playbook", value_name = "FILE")]
    playbooks: Vec<PathBuf>,
    #[command(flatten)]
    config: decide::ConfigFlag,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let name = context.reader.as_ref().ok_or_else(|| {
            Error::input("an agent reads as a named reader, never as the owner")
                .with_hint("add --as NAME; `knowable grant` gives that reader labels")
        })?;
        check_name("reader's name", name)?;
        let mut playbooks: Vec<Playbook> = Vec::new();
        for path in &self.playbooks {
            let playbook = decide::read_playbook(path)?;
            if playbooks.iter().any(|other| other.name == playbook.name) {
                let cause = format!("there is already a playbook named {}", playbook.name);
                return Err(Error::input(cause).at(path.display()));
            }
            playbooks.push(playbook);
        }
        let tools = catalogue::tools(&playbooks);
        protocol::serve(tools, Session::new(context, playbooks, self.config.read()?.tools)?)?;
        Ok(Reply::new(json!({"ok": true}), ""))
    }
}
