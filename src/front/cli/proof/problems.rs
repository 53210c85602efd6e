//! `run --spec` and `eval`, which need no store.

use std::path::PathBuf;

use super::export::Artifacts;
use crate::{
    front::cli::{Context, Reply, decide::report, style},
    model::Result,
    ops::{
        self, SuiteReply,
        parts::{Disposition, Summary},
    },
};

/// How many failed cases are named on the screen.
const SHOWN_FAILURES: usize = 10;

#[derive(clap::Args)]
#[command(next_help_heading = "A problem in place of a playbook")]
pub struct Problem {
    /// Answer the problem in this JSON file with a quote from its corpus
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "playbook", "set", "input", "key", "prepare", "resume", "proposal", "proposer", "judge",
        "explainer", "valid", "known", "recorded", "at_commit", "reader",
    ])]
    pub spec: Option<PathBuf>,
    /// A label that is part of the run's identity [default: default]
    #[arg(long, value_name = "NAME", requires = "spec", conflicts_with = "playbook")]
    preset: Option<String>,
    /// A number that is part of the run's identity; nothing is random [default: 0]
    #[arg(long, value_name = "N", requires = "spec", conflicts_with = "playbook")]
    seed: Option<u64>,
    /// Exit 1 unless the run is accepted, which is what always happens
    #[arg(long)]
    fail_on_verify: bool,
}

impl Problem {
    pub fn run(self, context: &Context, artifacts: Artifacts) -> Result<Reply> {
        let Self { spec, preset, seed, .. } = self;
        let request = ops::ProblemsRequest {
            path: spec.unwrap_or_default(),
            preset,
            seed,
            artifacts: artifacts.into(),
        };
        let reply = ops::solve(&context.session()?, request)?;
        let manifest = &reply.manifest;
        let text = format!(
            "{}\n{}: {}\nRun directory: {}",
            style::dim(&reply.description),
            report::headline(manifest),
            manifest.answer(),
            reply.run_dir
        );
        Ok(Reply::new(&reply, text).yes_if(manifest.disposition() == Disposition::Accept))
    }
}

#[derive(clap::Args)]
pub struct Eval {
    /// A file with a problem a line, a folder with problems.jsonl, or the name of such a folder in tooling/evaluation_suites
    #[arg(long, value_name = "SUITE")]
    suite: PathBuf,
    /// A label that is part of each run's identity [default: default]
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// A number that is part of each run's identity; nothing is random [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Write the run directories and eval/SUITE under this directory
    #[arg(long, value_name = "DIR", default_value = ops::ARTIFACTS_DIR)]
    artifacts_dir: PathBuf,
}

impl Eval {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { suite, preset, seed, artifacts_dir } = self;
        let artifacts = ops::Artifacts { artifacts_dir: Some(artifacts_dir), sign: None };
        let reply = ops::evaluate_suite(
            &context.session()?,
            ops::ProblemsRequest { path: suite, preset, seed, artifacts },
        )?;
        Ok(Reply::new(&reply, text(&reply)).yes_if(reply.summary.ok))
    }
}

fn text(reply: &SuiteReply) -> String {
    let Summary { passed, cases, metrics, failures, eval_dir, .. } = &reply.summary;
    let scores = [
        ("recall", metrics.recall),
        ("reciprocal rank", metrics.reciprocal_rank),
        ("alignment", metrics.alignment),
        ("faithfulness", metrics.faithfulness),
    ];
    let rows = scores.map(|(name, score)| {
        vec![name.into(), score.map_or(style::dim("not measured"), |score| format!("{score:.3}"))]
    });
    let failed =
        failures.iter().take(SHOWN_FAILURES).map(|it| format!("{} {it}\n", style::red("FAILED")));
    format!(
        "{passed} of {} passed.\n{}{}Every case is in {eval_dir}/cases.jsonl.",
        style::count(*cases, "case"),
        style::indent(&style::columns(&rows), 2),
        String::from_iter(failed),
    )
}
