//! Problems stated as JSON, answered from a corpus file by one built-in playbook, with no store.
//!
//! Nothing here reads a clock or a random number, so equal problems give equal directories.

mod corpus;
mod eval;
mod extract;
mod problem;
mod sentences;

#[cfg(test)]
pub use eval::Case;
pub use eval::{Summary, evaluate};
pub use problem::ProblemSpec;

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::rundir::Bundle;
use crate::{
    decide::playbook::{Body, Manifest, RunOptions, Versions, run_unsealed},
    inquiry::Evidence,
    model::{Access, Error, Hash, Pin, Ranking, Record, Result, Scope, canonical, check_name},
    store::Sealed,
};
use corpus::{Corpus, Reading, TIMELESS};
use extract::{Extract, RUNTIME};
use problem::Constraints;

/// The kind of such a run's record.
pub const KIND: &str = "problem";

const PLAYBOOK: &str = include_str!("extractive.toml");

/// Solves problems, keeping the last corpus that it read.
pub struct Solver {
    /// With `seed`, part of a run's identity. Neither changes an answer.
    preset: String,
    seed: u64,
    corpus: Option<(PathBuf, Corpus)>,
}

pub struct Solved {
    pub manifest: Manifest,
    pub bundle: Bundle,
    /// The documents that the search found, best first.
    documents: Vec<String>,
}

impl Solver {
    pub fn new(preset: Option<&str>, seed: Option<u64>) -> Result<Self> {
        let preset = preset.unwrap_or("default");
        check_name("preset", preset)?;
        Ok(Self { preset: preset.into(), seed: seed.unwrap_or(0), corpus: None })
    }

    /// `file` is where the problem was stated: its corpus is looked for beside that first.
    pub fn solve(&mut self, spec: &ProblemSpec, file: &Path) -> Result<Solved> {
        let mut input = json!({"preset": self.preset, "seed": self.seed.to_string()});
        let constraints = &spec.constraints;
        let corpus = self.corpus(constraints, file)?;
        input["corpus"] = corpus.map_or(Json::Null, |corpus| corpus.describe(constraints));
        let mut reading = Reading::new(corpus, constraints);
        // It resolves no citation, and the same problem must always give the same directory.
        let versions =
            Versions { citations: None, ..Versions::current(Ranking::default().method()?) };
        let body = decide(spec, &input, &versions, &mut reading)?;
        let record = Record { reads: reading.reads().into(), ..Record::new(KIND, &body) };
        let bundle = Bundle::unlogged(record.clone())?;
        let sealed = Sealed {
            id: bundle.id(),
            position: 0,
            commit: 0,
            recorded: TIMELESS,
            record,
            erased: None,
        };
        Ok(Solved { manifest: Manifest { sealed, body }, bundle, documents: reading.documents })
    }

    fn corpus(&mut self, constraints: &Constraints, file: &Path) -> Result<Option<&Corpus>> {
        let Some(named) = constraints.corpus() else { return Ok(None) };
        let beside = file.with_file_name(named);
        let path = if beside.exists() { beside } else { named.into() };
        let chunking = constraints.chunking();
        if !self.corpus.as_ref().is_some_and(|(from, it)| *from == path && it.chunking == chunking)
        {
            self.corpus = Some((path.clone(), Corpus::read(&path, chunking)?));
        }
        Ok(self.corpus.as_ref().map(|(_, corpus)| corpus))
    }
}

/// Runs the playbook. Of `given`, only the preset, the seed and the corpus's description are used.
fn decide(
    spec: &ProblemSpec,
    given: &Json,
    versions: &Versions,
    evidence: &mut dyn Evidence,
) -> Result<Body> {
    let extract = Extract::new(spec)?;
    let mut input = json!({
        "spec": spec, "preset": given["preset"], "seed": given["seed"], "corpus": given["corpus"],
        "runtime": RUNTIME, "query": spec.constraints.query.clone().unwrap_or(extract.query()),
    });
    input.sort_all_objects();
    let scope = Scope {
        pin: Pin {
            store: "none".into(),
            commit: 0,
            root: Hash::of_json("corpus", &input["corpus"]),
        },
        known: TIMELESS,
        access: Access { reader: None, grants: Default::default(), commit: 0 },
    };
    let playbook =
        versions.playbook(&PLAYBOOK.replace("TOP_K", &spec.constraints.top().to_string()))?;
    run_unsealed(
        &playbook,
        (&scope, TIMELESS),
        versions,
        &input,
        evidence,
        &RunOptions::new().tool(extract),
    )
}

/// The body that a problem's record should have. The tool is pure, so even its reply is made anew.
pub fn rederive(record: &Record, evidence: &mut dyn Evidence) -> Result<Json> {
    let versions = Versions::of(record)?;
    let input = &record.body["input"];
    if input["runtime"] != RUNTIME {
        return Err(Error::unsupported(format!("the runtime {} is unsupported", input["runtime"])));
    }
    Ok(canonical::to_value(&decide(
        &ProblemSpec::from_json(&input["spec"])?,
        input,
        &versions,
        evidence,
    )?))
}

/// Why a problem's run fails, if it found an answer and that is not the one expected.
pub fn unmet_expectation(record: &Record) -> Option<String> {
    let checks = record.body["outcome"]["checks"].as_array().filter(|_| record.kind == KIND)?;
    let check = |id: &str| checks.iter().find(|check| check["id"] == id);
    let (relevant, expected) = (check("relevant")?, check("expected")?);
    let detail = expected["detail"].as_str()?;
    (relevant["passed"] == true && expected["passed"] != true).then(|| detail.into())
}
