//! `run --spec` and `eval`, which need no store.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Artifacts, export::DEFAULT_DIR};
use crate::{
    audit::spec::{self, ProblemSpec, Solver, Summary},
    decide::playbook::Disposition,
    front::cli::{Reply, decide::report, style},
    model::Result,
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
    pub fn run(&self, path: &Path, artifacts: &Artifacts) -> Result<Reply> {
        let spec = ProblemSpec::read(path)?;
        let solved = Solver::new(self.preset.as_deref(), self.seed)?.solve(&spec, path)?;
        let manifest = &solved.manifest;
        let mut json = manifest.to_json();
        json["spec_id"] = json!(spec.id);
        // No store gave it a commit or a time.
        ["commit", "recorded", "valid"].into_iter().for_each(|field| json[field] = Value::Null);
        let (question, headline) = (style::dim(&spec.description), report::headline(manifest));
        let text = format!("{question}\n{headline}: {}\n", manifest.answer());
        let reply = Reply::new(json, text).yes_if(manifest.disposition() == Disposition::Accept);
        artifacts.destination()?.write(&solved.bundle, reply.warn(spec.warnings()))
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
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DIR)]
    artifacts_dir: PathBuf,
}

impl Eval {
    pub fn run(self) -> Result<Reply> {
        let mut solver = Solver::new(self.preset.as_deref(), self.seed)?;
        let (summary, warnings) = spec::evaluate(&self.suite, &mut solver, &self.artifacts_dir)?;
        Ok(Reply::new(json!(summary), text(&summary)).yes_if(summary.ok).warn(warnings))
    }
}

fn text(summary: &Summary) -> String {
    let Summary { passed, cases, metrics, failures, eval_dir, .. } = summary;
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
