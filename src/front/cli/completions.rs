//! `completions`: a script that teaches a shell the commands and flags.

use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use super::{Cli, Reply};
use crate::model::Result;

#[derive(clap::Args)]
#[command(after_help = "For bash, add to ~/.bashrc: source <(knowable completions bash)")]
pub struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<Reply> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "knowable", &mut script);
        let script = String::from_utf8_lossy(&script);
        Ok(Reply::new(json!({"script": script}), script))
    }
}
