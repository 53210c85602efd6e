//! Problems that bring their own corpus, one at a time or as a suite. They need no store.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    export::{ARTIFACTS_DIR, Artifacts},
    session::Session,
};
use crate::{
    audit::spec::{self, ProblemSpec, Solver, Summary},
    decide::playbook::Manifest,
    model::Result,
};

/// The request of [`solve`] and [`evaluate_suite`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ProblemsRequest {
    /// The problem's JSON file; or a suite: a file with a problem a line, or a folder that has one.
    pub path: PathBuf,
    /// A label that is part of each run's identity.
    pub preset: Option<String>,
    /// A number that is part of each run's identity. Nothing is random.
    pub seed: Option<u64>,
    /// Where the run directories go.
    #[serde(flatten)]
    pub artifacts: Artifacts,
}

/// The reply of [`solve`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SolveReply {
    /// The decision.
    #[serde(flatten, serialize_with = "unlogged")]
    pub manifest: Manifest,
    /// The problem's id.
    pub spec_id: serde_json::Value,
    /// What it asks.
    pub description: String,
    /// The directory that was written.
    pub run_dir: String,
    /// What its author should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// No store gave it a commit or a time.
fn unlogged<S: serde::Serializer>(
    manifest: &Manifest,
    out: S,
) -> std::result::Result<S::Ok, S::Error> {
    let mut json = manifest.to_json();
    ["commit", "recorded", "valid"].into_iter().for_each(|field| json[field] = Default::default());
    json.serialize(out)
}

/// Answers a problem with a quote from its corpus.
pub fn solve(_: &Session, request: ProblemsRequest) -> Result<SolveReply> {
    let spec = ProblemSpec::read(&request.path)?;
    let solved =
        Solver::new(request.preset.as_deref(), request.seed)?.solve(&spec, &request.path)?;
    Ok(SolveReply {
        run_dir: request.artifacts.destination()?.write(&solved.bundle)?,
        manifest: solved.manifest,
        spec_id: serde_json::json!(spec.id),
        warnings: spec.warnings().into_iter().collect(),
        description: spec.description,
    })
}

/// The reply of [`evaluate_suite`].
#[derive(Serialize)]
#[non_exhaustive]
pub struct SuiteReply {
    /// The scores.
    #[serde(flatten)]
    pub summary: Summary,
    /// What its author should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Runs a suite of problems, and scores the answers.
pub fn evaluate_suite(_: &Session, request: ProblemsRequest) -> Result<SuiteReply> {
    let mut solver = Solver::new(request.preset.as_deref(), request.seed)?;
    let dir = request.artifacts.artifacts_dir.unwrap_or(ARTIFACTS_DIR.into());
    let (summary, warnings) = spec::evaluate(&request.path, &mut solver, &dir)?;
    Ok(SuiteReply { summary, warnings: warnings.into_iter().collect() })
}
