//! `resolve` and `repropose`, which carry on from a sealed run.

use super::{helpers::Helpers, report};
use crate::{
    front::cli::{Context, Reply},
    model::Result,
    ops,
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("ruling").required(true))]
pub struct Resolve {
    /// A run, a judgment or another decision that ended in ESCALATE
    id: String,
    /// Release the decision
    #[arg(long, group = "ruling")]
    accept: bool,
    /// Refuse to release it
    #[arg(long, group = "ruling")]
    reject: bool,
    /// Why; one of the contract's reason codes, if it lists any
    #[arg(long, value_name = "CODE")]
    reason: String,
    /// Your own words, kept beside the code
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// The last commit that you saw. It is refused if anything has moved since [default: the latest]
    #[arg(long, value_name = "N")]
    seen: Option<u64>,
}

impl Resolve {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { id, accept, reason, note, seen, .. } = self;
        ops::resolve(&context.session()?, ops::ResolveRequest { id, accept, reason, note, seen })
            .map(report::run)
    }
}

#[derive(clap::Args)]
pub struct Repropose {
    /// The run whose evidence and tool results to use
    id: String,
    #[command(flatten)]
    helpers: Helpers,
}

impl Repropose {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let (session, helpers) = self.helpers.read(context)?;
        ops::repropose(&session, ops::ResumeRequest { id: self.id, helpers, ..Default::default() })
            .map(report::run)
    }
}
