//! The flags that choose a run's tools, proposer and models.

use std::path::PathBuf;

use crate::{
    front::cli::{ConfigFlag, Context},
    model::Result,
    ops::{
        self, Session,
        parts::{Proposal, RunOptions},
    },
};

#[derive(clap::Args)]
#[command(next_help_heading = "Proposers, tools and models")]
pub struct Helpers {
    /// Check this proposal, in place of the rules' own
    #[arg(long, value_name = "FILE", conflicts_with = "proposer")]
    proposal: Option<PathBuf>,
    /// Have this configured model propose
    #[arg(long, value_name = "MODEL")]
    proposer: Option<String>,
    /// Ask the proposer this many times, and check the commonest reply
    #[arg(long, value_name = "N", requires = "proposer")]
    samples: Option<u32>,
    /// Have this configured model judge entailment claims, which otherwise go to a person
    #[arg(long, value_name = "MODEL")]
    judge: Option<String>,
    /// Have this configured model word the explanation
    #[arg(long, value_name = "MODEL")]
    explainer: Option<String>,
    #[command(flatten)]
    config: ConfigFlag,
}

impl Helpers {
    pub fn read(self, context: &Context) -> Result<(Session, ops::Helpers)> {
        let Self { proposal, proposer, samples, judge, explainer, config } = self;
        let proposal = proposal.as_deref().map(Proposal::read).transpose()?;
        let own = proposal.into_iter().fold(RunOptions::new(), RunOptions::proposal);
        Ok((
            config.session(context)?,
            ops::Helpers { proposal: None, proposer, samples, judge, explainer, own },
        ))
    }
}
