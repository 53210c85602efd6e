//! `replay` and `verify`, of a record in the store or of files that need none.

use std::path::PathBuf;

use super::report;
use crate::{
    front::cli::{Context, Reply},
    model::Result,
    ops,
};

#[derive(clap::Args)]
struct Target {
    /// The id of a decision, or the start of one; or a run directory. `verify` also takes a case, and zip files
    #[arg(value_name = "ID|PATH", required_unless_present_any = ["trace", "plan"])]
    target: Option<PathBuf>,
    /// The run directory that holds this trace
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Also require that this is the run's plan
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Exit 1 on any failure, which is what always happens
    #[arg(long, visible_alias = "fail-on-diff", overrides_with = "fail_on_verify")]
    fail_on_verify: bool,
}

impl From<Target> for ops::Checked {
    fn from(Target { target, trace, plan, .. }: Target) -> Self {
        Self { target, trace, plan }
    }
}

#[derive(clap::Args)]
pub struct Replay {
    #[command(flatten)]
    target: Target,
}

impl Replay {
    pub fn run(self, context: &Context) -> Result<Reply> {
        Ok(report::replayed(&ops::replay_directory(&context.session()?, self.target.into())?))
    }
}

#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    target: Target,
    /// Require a signature by this public key, or by any one of several
    #[arg(long, value_name = "KEY.pub")]
    trust: Vec<PathBuf>,
    /// A checkpoint that you hold: a record must be in it, and a proof must start from it
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Also exit 1 unless the decision was accepted
    #[arg(long)]
    require_accept: bool,
}

impl Verify {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { target, trust, checkpoint, require_accept } = self;
        let request =
            ops::VerifyRequest { checked: target.into(), trust, checkpoint, require_accept };
        Ok(report::verified(&ops::verify(&context.session()?, request)?))
    }
}
