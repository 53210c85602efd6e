//! `run`, with `--prepare` and `--resume` for a pipeline that has its own model.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{assignments, batch, helpers::Helpers, read_playbook, report, review::present_view};
use crate::{
    decide::playbook::{Manifest, RunOptions, Runs},
    front::cli::{
        Context, Reply,
        proof::{Artifacts, Problem},
    },
    ingest,
    model::{Error, Result},
};

#[derive(clap::Args)]
pub struct Run {
    /// A playbook, in TOML
    #[arg(required_unless_present_any = ["resume", "spec"])]
    playbook: Option<PathBuf>,
    /// Give an input a value; this overrides --input
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// A JSON object of inputs
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Decide each line of this JSON Lines file of inputs, and seal the decisions in groups
    #[arg(long, value_name = "FILE", conflicts_with_all = ["prepare", "resume", "spec", "proposal", "artifacts_dir", "sign"])]
    batch: Option<PathBuf>,
    /// Make a retry safe: the same request with the same key is sealed once
    #[arg(long, value_name = "KEY")]
    key: Option<String>,
    /// Pin the evidence and print it for a proposer of your own, without deciding
    #[arg(long, conflicts_with_all = ["resume", "proposal", "proposer", "judge", "explainer", "key", "artifacts_dir", "sign"])]
    prepare: bool,
    /// Check a proposal against what --prepare pinned, or revise a run that ended in REVISE
    #[arg(long, value_name = "ID", conflicts_with_all = ["set", "input", "key"])]
    resume: Option<String>,
    #[command(flatten)]
    helpers: Helpers,
    #[command(flatten)]
    artifacts: Artifacts,
    #[command(flatten)]
    problem: Problem,
}

impl Run {
    pub fn run(self, context: &Context) -> Result<Reply> {
        if let Some(spec) = &self.problem.spec {
            return self.problem.run(spec, &self.artifacts);
        }
        let (options, destination) = (self.helpers.options()?, self.artifacts.if_asked()?);
        let manifest = match (&self.resume, &self.playbook) {
            (Some(id), _) => self.resume(context, id, &options)?,
            (None, None) => return Err(Error::input("name a playbook")),
            (None, Some(path)) => {
                let (playbook, input) = (read_playbook(path)?, self.input()?);
                if let Some(file) = &self.batch {
                    let runs = Runs::new(&playbook, context.view()?, &options, self.key.as_deref());
                    return batch::run(&runs, file, &input);
                }
                let inquiry = self
                    .key
                    .iter()
                    .fold(context.view()?.inquiry(), |inquiry, key| inquiry.key(key));
                if self.prepare {
                    return Ok(report::envelope(&playbook.prepare(inquiry, input, &options)?));
                }
                playbook.run_with(inquiry, input, &options)?
            }
        };
        match destination {
            Some(destination) => destination.add(context, &manifest, report::manifest(&manifest)),
            None => Ok(report::manifest(&manifest)),
        }
    }

    fn resume(&self, context: &Context, id: &str, options: &RunOptions) -> Result<Manifest> {
        let view = present_view(context)?;
        if let (Some(path), Some(earlier)) = (&self.playbook, view.record(id)?)
            && earlier.record.body["playbook"]["source"] != *read_playbook(path)?.source
        {
            return Err(Error::input(format!(
                "{} is not the playbook that {id} pinned",
                path.display()
            ))
            .with_hint("leave it out to use the pinned one, or start a new run"));
        }
        view.resume(id, options)
    }

    fn input(&self) -> Result<Value> {
        let mut input = json!({});
        if let Some(path) = &self.input {
            input = ingest::parse_json(&ingest::read_text(path)?)
                .map_err(|error| error.at(path.display()))?;
            if !input.is_object() {
                return Err(Error::input("the input must be an object of names and values")
                    .at(path.display()));
            }
        }
        for (name, value) in assignments(&self.set)? {
            input[name] = value.into();
        }
        Ok(input)
    }
}
