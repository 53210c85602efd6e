//! The flags that choose a run's tools, proposer and models.

use std::path::PathBuf;

use crate::{
    decide::playbook::{Config, Proposal, RunOptions},
    model::Result,
};

#[derive(clap::Args)]
pub struct ConfigFlag {
    /// The operator's file of tools and models [default: KNOWABLE_CONFIG]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    pub fn read(&self) -> Result<Config> {
        let from_env = || std::env::var_os("KNOWABLE_CONFIG").filter(|path| !path.is_empty());
        let path = self.config.clone().or_else(|| from_env().map(PathBuf::from));
        path.map_or_else(|| Ok(Config::default()), |path| Config::read(&path))
    }
}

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
    pub fn options(&self) -> Result<RunOptions> {
        let config = self.config.read()?;
        let mut options = config.tools.clone();
        if let Some(path) = &self.proposal {
            options = options.proposal(Proposal::read(path)?);
        }
        if let Some(name) = &self.proposer {
            options = options.proposer(config.model(name)?, self.samples.unwrap_or(1));
        }
        if let Some(name) = &self.judge {
            options = options.judge(config.model(name)?);
        }
        if let Some(name) = &self.explainer {
            options = options.explainer(config.model(name)?);
        }
        Ok(options)
    }
}
