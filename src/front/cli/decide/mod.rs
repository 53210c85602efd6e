//! The commands that write, try and run playbooks.

mod author;
mod batch;
mod expr;
mod helpers;
pub(super) mod report;
mod review;
mod run;

pub use author::{Lint, Test};
pub use expr::Expr;
pub use helpers::ConfigFlag;
pub use review::{Repropose, Resolve};
pub use run::Run;

use std::path::Path;

use crate::{
    decide::playbook::Playbook,
    ingest,
    model::{Error, Result},
};

pub fn read_playbook(path: &Path) -> Result<Playbook> {
    Playbook::parse(&ingest::read_text(path)?).map_err(|error| error.at(path.display()))
}

/// Splits each `NAME=VALUE`.
pub fn assignments(settings: &[String]) -> Result<Vec<(&str, &str)>> {
    let mut pairs: Vec<(&str, &str)> = Vec::new();
    for setting in settings {
        let (name, value) = setting.split_once('=').ok_or_else(|| {
            Error::input(format!("--set {setting} has no `=`")).with_hint("write --set NAME=VALUE")
        })?;
        if pairs.iter().any(|(earlier, _)| *earlier == name.trim()) {
            return Err(Error::input(format!("--set gives `{name}` twice")));
        }
        pairs.push((name.trim(), value));
    }
    Ok(pairs)
}
