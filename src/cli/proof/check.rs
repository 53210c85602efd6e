//! `replay`.

use super::report;
use crate::{
    cli::{Context, Reply},
    model::Result,
};

#[derive(clap::Args)]
pub struct Replay {
    /// The id of a decision, or the start of one
    #[arg(value_name = "ID")]
    target: String,
}

impl Replay {
    pub fn run(self, context: &Context) -> Result<Reply> {
        Ok(report::replayed(&context.view()?.replay(&self.target)?))
    }
}
