//! Testing whether evidence and commitments really steer an agent.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{action::Posed, session::Session};
use crate::{
    audit::write_whole,
    decide::{
        action::{
            self, LAB, LabBody, Subject,
            planning::lab::{self as report, Report},
        },
        playbook::Disposition,
    },
    model::{Error, Hash, Instant, Result, words::count},
    store::Sealed,
};

const BUILT_IN_EPISODES: u64 = 20_000;
const OUTSIDE_EPISODES: u64 = 50;

/// The request of [`lab`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct LabRequest {
    /// The problem.
    #[serde(flatten)]
    pub posed: Posed,
    /// Test this configured tool or built-in agent. The default is `gated`.
    pub agent: Option<String>,
    /// Test this configured model.
    pub model: Option<String>,
    /// How many episodes. The default is 20000, or 50 for a program or a model.
    pub episodes: Option<u64>,
    /// Fixes every episode.
    #[serde(default)]
    pub seed: u64,
    /// Also write the report to this file, as a page with plots.
    pub html: Option<PathBuf>,
}

/// A sealed lab report.
#[derive(Serialize)]
#[non_exhaustive]
pub struct LabReply {
    /// Names it.
    pub id: Hash,
    /// Equal for equal reports.
    pub fingerprint: Hash,
    /// ACCEPT if the agent is found faithful.
    pub disposition: Disposition,
    /// The finding in a word.
    pub verdict: Option<String>,
    /// The finding in a sentence.
    pub answer: String,
    /// The main figures.
    #[serde(flatten)]
    pub headline: Map<String, Value>,
    /// All the figures.
    #[serde(flatten)]
    pub report: Report,
    /// The problem's inputs.
    pub input: Value,
    /// A hash of each thing that the report is about.
    pub pins: BTreeMap<String, Hash>,
    /// When it was sealed.
    pub recorded: Instant,
    /// Episodes that failed, and the planner's doubts about policy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl LabReply {
    pub(super) fn of(sealed: &Sealed) -> Result<Self> {
        let LabBody { run, outcome, fingerprint, input, .. } = LabBody::of(&sealed.record, LAB)?;
        let failures = run.report.agents.iter().filter_map(|agent| {
            let episodes = count(agent.failure.hits as usize, "episode");
            Some(format!(
                "{} failed in {episodes}, first with: {}",
                agent.name,
                agent.first_failure.as_ref()?
            ))
        });
        Ok(Self {
            id: sealed.id,
            fingerprint,
            disposition: outcome.disposition,
            verdict: outcome.decision,
            answer: outcome.answer,
            warnings: failures.collect(),
            headline: run.report.headline(),
            report: run.report,
            input,
            pins: run.pins,
            recorded: sealed.recorded,
        })
    }

    fn write_page(&self, path: Option<&Path>, expired: &[String]) -> Result<()> {
        let Some(path) = path else { return Ok(()) };
        let mut notes = vec![
            format!("Report {}, sealed {}, seed {}", self.id, self.recorded, self.report.seed),
            format!("Inputs: {}", self.input),
        ];
        notes.extend(self.pins.iter().map(|(name, pin)| format!("Pinned {name}: {}", pin.short())));
        write_whole(path, report::html(&self.report, &notes, expired).as_bytes())
    }
}

/// Runs an agent through many episodes of a problem, and seals the report.
pub fn lab(session: &Session, request: LabRequest) -> Result<LabReply> {
    let problem = request.posed.parse(session)?;
    let config = session.config_for(None);
    let unwritable = |path: &&Path| {
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        path.is_dir() || folder.is_some_and(|folder| !folder.is_dir())
    };
    if let Some(path) = request.html.as_deref().filter(unwritable) {
        return Err(Error::input("`html` takes a file in a folder that exists").at(path.display()));
    }
    let subject = match (&request.agent, &request.model) {
        (Some(_), Some(_)) => return Err(Error::input("give `agent` or `model`, not both")),
        (Some(name), None) => Subject::agent(name, &config),
        (None, Some(name)) => Subject::Model(name),
        (None, None) => Subject::Builtin("gated"),
    };
    let usual =
        if let Subject::Builtin(_) = subject { BUILT_IN_EPISODES } else { OUTSIDE_EPISODES };
    let episodes = request.episodes.unwrap_or(usual);
    let (sealed, doubts) =
        action::lab(&session.view()?, problem, (&subject, &config), episodes, request.seed)?;
    let mut reply = LabReply::of(&sealed)?;
    // The report is sealed by now, and `check_lab` can write the page again.
    let unwritten = reply.write_page(request.html.as_deref(), &[]).err();
    reply.warnings.extend(doubts.into_iter().chain(unwritten.map(|error| error.to_string())));
    Ok(reply)
}

/// The request of [`check_lab`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct CheckLabRequest {
    /// The problem as it is now.
    #[serde(flatten)]
    pub posed: Posed,
    /// The report. The default is the problem's latest.
    pub id: Option<String>,
    /// Also write the report to this file, as a page with plots.
    pub html: Option<PathBuf>,
}

/// The reply of [`check_lab`].
#[derive(Serialize)]
#[non_exhaustive]
pub struct CheckLabReply {
    /// Whether anything that the report is about has changed.
    pub expired: bool,
    /// What has.
    pub changed: Vec<String>,
    /// The report.
    #[serde(flatten)]
    pub report: LabReply,
}

/// Says whether an earlier report still stands. It runs nothing.
pub fn check_lab(session: &Session, request: CheckLabRequest) -> Result<CheckLabReply> {
    let problem = request.posed.parse(session)?;
    let view = session.view()?;
    let sealed = match &request.id {
        Some(id) => view.sealed(id)?,
        None => {
            let mut reports = view.records_of_kind(LAB)?.into_iter();
            let latest = reports.rfind(|it| it.record.body["playbook"]["name"] == problem.name);
            latest.ok_or_else(|| Error::input(format!("{} has no lab report", problem.name)))?
        }
    };
    let changed = action::expired(
        &view,
        &LabBody::of(&sealed.record, LAB)?,
        problem,
        &session.config_for(None),
    )?;
    let report = LabReply::of(&sealed)?;
    report.write_page(request.html.as_deref(), &changed)?;
    Ok(CheckLabReply { expired: !changed.is_empty(), changed, report })
}
