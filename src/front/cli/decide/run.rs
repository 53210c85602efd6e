//! `run`, with `--prepare` and `--resume` for a pipeline that has its own model.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::{helpers::Helpers, report};
use crate::{
    front::cli::{
        Context, Reply,
        proof::{Artifacts, Problem},
    },
    model::{Error, Result},
    ops::{
        self,
        parts::{Playbook, read_json},
    },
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
    /// Decide each row of this file of inputs (JSON Lines, a JSON array, CSV or xlsx)
    #[arg(long, value_name = "FILE", conflicts_with_all = ["prepare", "resume", "spec", "proposal", "artifacts_dir", "sign"])]
    batch: Option<PathBuf>,
    /// The sheet of the batch's workbook
    #[arg(long, value_name = "NAME", requires = "batch")]
    sheet: Option<String>,
    /// Also write the batch's results to this .csv, .tsv or .xlsx file
    #[arg(long, value_name = "FILE", requires = "batch")]
    results: Option<PathBuf>,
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
        if self.problem.spec.is_some() {
            return self.problem.run(context, self.artifacts);
        }
        let playbook = self.playbook.as_ref().map(Playbook::read).transpose()?.map(Into::into);
        let input = self.input()?;
        let (session, helpers) = self.helpers.read(context)?;
        let artifacts = self.artifacts.into();
        if let Some(id) = self.resume {
            return ops::resume(&session, ops::ResumeRequest { id, playbook, helpers, artifacts })
                .map(report::run);
        }
        let playbook = playbook.ok_or_else(|| Error::input("name a playbook"))?;
        let key = self.key;
        if let Some(file) = self.batch {
            let request = ops::RunBatchRequest {
                playbook,
                file,
                sheet: self.sheet,
                results: self.results,
                input,
                key,
                helpers,
            };
            ops::run_batch(&session, request).map(report::batch)
        } else if self.prepare {
            let request = ops::PrepareRequest { playbook, input, own: helpers.own };
            Ok(report::envelope(&ops::prepare(&session, request)?))
        } else {
            ops::run(&session, ops::RunRequest { playbook, input, key, helpers, artifacts })
                .map(report::run)
        }
    }

    fn input(&self) -> Result<Map<String, Value>> {
        let mut input = Map::new();
        if let Some(path) = &self.input {
            let Value::Object(fields) = read_json(path)? else {
                return Err(Error::input("the input must be an object of names and values")
                    .at(path.display()));
            };
            input = fields;
        }
        input.extend(ops::assignments(&self.set, false).map_err(|it| it.at_option("set"))?);
        Ok(input)
    }
}
