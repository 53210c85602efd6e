//! Runs a suite of problems, verifies each directory, and scores the answers.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{ProblemSpec, Solved, Solver};
use crate::{
    audit::{
        proof::{pretty, unwritable},
        rundir::{self, Inspection},
        write_whole,
    },
    decide::playbook::{Disposition, Status},
    ingest,
    model::{Error, Hash, Result, canonical},
};

const PROBLEMS: &str = "problems.jsonl";
const SUITES: &str = "tooling/evaluation_suites";

/// Each is from 0 to 1, or null where there is nothing to measure.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Metrics {
    /// The share of the labelled documents that the search found.
    pub recall: Option<f64>,
    /// One over the rank of the first of them among the documents found; 0 if none was.
    pub reciprocal_rank: Option<f64>,
    /// The share of claims that cite what was read, cover the question and meet `expected`.
    pub alignment: Option<f64>,
    /// The share of claims whose quote stands in the passage that they cite.
    pub faithfulness: Option<f64>,
}

/// One line of `cases.jsonl`.
#[derive(Serialize, JsonSchema)]
pub struct Case {
    pub spec_id: String,
    id: Hash,
    run_dir: String,
    disposition: Disposition,
    answer: String,
    /// The directory verifies, and the run was accepted unless no answer was expected.
    passed: bool,
    pub failures: Vec<String>,
    /// Document ids, best first.
    retrieved: Vec<String>,
    #[serde(flatten)]
    metrics: Metrics,
}

/// `summary.json`. Each metric is the mean over the cases that have it.
#[derive(Serialize, JsonSchema)]
pub struct Summary {
    pub ok: bool,
    pub suite: String,
    pub preset: String,
    pub seed: u64,
    pub cases: usize,
    pub passed: usize,
    /// How many cases have labelled documents.
    pub labelled: usize,
    #[serde(flatten)]
    pub metrics: Metrics,
    /// The first failure of each case that has one.
    pub failures: Vec<String>,
    /// Where this file and `cases.jsonl` are.
    pub eval_dir: String,
}

/// The file of a suite that is given as a file, a folder or a name, and the suite's name.
fn locate(suite: &Path) -> Result<(PathBuf, String)> {
    let places = [suite.into(), suite.join(PROBLEMS), Path::new(SUITES).join(suite).join(PROBLEMS)];
    let file = places.into_iter().find(|place| place.is_file()).ok_or_else(|| {
        Error::input(format!("there is no suite {}", suite.display())).with_hint(format!(
            "name a file of problems, or a folder with {PROBLEMS}, here or in {SUITES}"
        ))
    })?;
    let whole = file.canonicalize().unwrap_or(file.clone());
    let name = match whole.ends_with(PROBLEMS) {
        true => whole.parent().and_then(Path::file_name),
        false => whole.file_stem(),
    };
    Ok((file, name.map_or("suite".into(), |name| name.to_string_lossy().into())))
}

/// Writes a run directory for each case, and the scores in `eval/SUITE`, which replace earlier ones.
pub fn evaluate(
    suite: &Path,
    solver: &mut Solver,
    artifacts_dir: &Path,
) -> Result<(Summary, Vec<String>)> {
    let (file, suite) = locate(suite)?;
    let (text, mut warnings) = (ingest::read_text(&file)?, BTreeSet::new());
    // Nothing is written until every problem and corpus has proved readable.
    let mut solved = Vec::new();
    for line in ingest::json_lines(&text) {
        let line = line.map_err(|error| error.at(file.display()))?;
        let here = |error: Error| error.at(format_args!("line {}", line.line)).at(file.display());
        let spec = ProblemSpec::from_json(&line.value).map_err(here)?;
        warnings.extend(spec.warnings());
        solved.push((solver.solve(&spec, &file).map_err(here)?, spec));
    }
    if solved.is_empty() {
        return Err(Error::input("it holds no problem").at(file.display()));
    }
    let cases = solved.into_iter().map(|(solved, spec)| case(&spec, solved, artifacts_dir));
    let cases = cases.collect::<Result<Vec<Case>>>()?;

    let mean = |of: fn(&Metrics) -> Option<f64>| {
        let values = Vec::from_iter(cases.iter().filter_map(|case| of(&case.metrics)));
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    };
    let first = |case: &Case| Some(format!("{}: {}", case.spec_id, case.failures.first()?));
    let failures = Vec::from_iter(cases.iter().filter_map(first));
    let dir = artifacts_dir.join("eval").join(&suite);
    let summary = Summary {
        ok: failures.is_empty(),
        suite,
        preset: solver.preset.clone(),
        seed: solver.seed,
        cases: cases.len(),
        passed: cases.len() - failures.len(),
        labelled: cases.iter().filter(|case| case.metrics.recall.is_some()).count(),
        metrics: Metrics {
            recall: mean(|metrics| metrics.recall),
            reciprocal_rank: mean(|metrics| metrics.reciprocal_rank),
            alignment: mean(|metrics| metrics.alignment),
            faithfulness: mean(|metrics| metrics.faithfulness),
        },
        failures,
        eval_dir: dir.display().to_string(),
    };
    let lines =
        String::from_iter(cases.iter().map(|case| format!("{}\n", canonical::to_value(case))));
    let files = [
        ("cases.jsonl", lines.into_bytes()),
        ("summary.json", pretty(&summary)),
        (PROBLEMS, text.into()),
    ];
    fs::create_dir_all(&dir).map_err(unwritable(&dir))?;
    for (name, bytes) in files {
        write_whole(&dir.join(name), &bytes)?;
    }
    Ok((summary, Vec::from_iter(warnings)))
}

fn case(spec: &ProblemSpec, solved: Solved, artifacts_dir: &Path) -> Result<Case> {
    let Solved { manifest, bundle, documents } = solved;
    let (expected, dir) = (spec.expected()?, bundle.write(artifacts_dir, None)?);
    let run_dir = dir.display().to_string();
    let mut failures = rundir::inspect(&Inspection { dir, ..Inspection::default() })?.0.failures;
    if failures.is_empty()
        && manifest.disposition() != Disposition::Accept
        && !expected.unanswerable
    {
        failures.push(format!("{}: {}", manifest.disposition(), manifest.answer()));
    }

    let labels = BTreeSet::from_iter(&expected.doc_ids);
    let labelled = |score: f64| (!labels.is_empty()).then_some(score);
    let found = documents.iter().filter(|id| labels.contains(id)).count();
    let rank = documents.iter().position(|id| labels.contains(id));
    let status =
        |id: &str| manifest.checks().iter().find(|check| check.id == id).map(|it| it.status);
    let claimed = matches!(status("statement"), Some(Status::Passed | Status::Failed));
    let share = |ids: &[&str]| {
        claimed.then(|| f64::from(ids.iter().all(|id| status(id) == Some(Status::Passed))))
    };
    let metrics = Metrics {
        recall: labelled(found as f64 / labels.len() as f64),
        reciprocal_rank: labelled(rank.map_or(0.0, |rank| 1.0 / (rank + 1) as f64)),
        alignment: share(&["claim_support", "relevant", "expected"]),
        faithfulness: share(&["statement"]),
    };
    Ok(Case {
        spec_id: spec.id.clone().unwrap_or_default(),
        id: manifest.id(),
        run_dir,
        disposition: manifest.disposition(),
        answer: manifest.answer().into(),
        passed: failures.is_empty(),
        failures,
        retrieved: documents,
        metrics,
    })
}
