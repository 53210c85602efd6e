//! `resolve` and `repropose`, which carry on from a sealed run.

use serde_json::json;

use super::{helpers::Helpers, report};
use crate::{
    decide::playbook::{Manifest, Ruling},
    front::cli::{Context, Reply},
    model::{Error, Result},
    store::View,
};

/// The earlier run fixes all three times, so a time flag could only mislead.
pub fn present_view(context: &Context) -> Result<View> {
    let Context { valid, known, recorded, at_commit, .. } = context;
    if valid.is_some() || known.is_some() || recorded.is_some() || at_commit.is_some() {
        return Err(
            Error::input("the earlier run fixes the times").with_hint("leave the time flags out")
        );
    }
    context.view()
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("ruling").required(true))]
pub struct Resolve {
    /// A run that ended in ESCALATE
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
}

impl Resolve {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let ruling =
            if self.accept { Ruling::accept(self.reason) } else { Ruling::reject(self.reason) };
        let ruling = self.note.into_iter().fold(ruling, Ruling::note);
        Ok(report::manifest(&present_view(context)?.rule_on(&self.id, ruling)?))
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
        let view = present_view(context)?;
        let mut reply = report::manifest(&view.repropose(&self.id, &self.helpers.options()?)?);
        if let Some(Ok(before)) = view.record(&self.id)?.map(Manifest::from_sealed) {
            reply.text += &format!("Before, on the same evidence: {}\n", report::headline(&before));
            reply.json["before"] =
                json!({"disposition": before.disposition(), "decision": before.decision()});
        }
        Ok(reply)
    }
}
