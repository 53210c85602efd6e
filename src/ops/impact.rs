//! The decisions that changes touch, for real or in a trial.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    decisions::Which,
    evidence::{Evidence, add},
    run::PlaybookRef,
    session::{Session, Why},
};
use crate::{
    audit::{self, Affected, Impact, Outcome, Total},
    model::{Error, Moment, Result},
};

/// The request of [`impact`]. A valid time keeps only the reads that asked about that day.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ImpactRequest {
    /// Only changes at or beneath this address.
    pub address: Option<String>,
    /// Only what this commit changed.
    pub commit: Option<u64>,
    /// Only decisions that nobody has closed, or that a further change has reopened.
    #[serde(default)]
    pub open: bool,
    /// Only decisions with one of these outcomes.
    #[serde(default)]
    pub outcome: Vec<Outcome>,
    /// Only some decisions.
    #[serde(flatten)]
    pub which: Which,
    /// Evidence to try on the store as it is now. Nothing is written.
    pub what_if: Option<Evidence>,
    /// A playbook to try in place of those of its name. Nothing is written.
    pub what_if_playbook: Option<PlaybookRef>,
}

/// The reply of [`impact`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ImpactReply {
    /// Oldest first.
    pub manifests: Vec<Affected>,
    /// The amounts that differ, summed.
    pub totals: Vec<Total>,
    /// What the auditor should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Lists the decisions that changes touch, each made again on the session's knowledge.
pub fn impact(session: &Session, request: ImpactRequest) -> Result<ImpactReply> {
    let mut impact = Impact::all();
    impact.decisions = request.which.filter(session)?;
    impact.day = session.times.valid.map(Moment::start);
    if request.open {
        impact = impact.open();
    }
    impact.trial = request.what_if_playbook.map(|it| it.find_for_others(session)).transpose()?;
    let mut warnings = Vec::new();
    let (view, commit) = match (&request.what_if, request.commit) {
        (None, commit) => (session.view()?, commit),
        (Some(_), Some(_)) => {
            return Err(Error::input(
                "`commit` traces a real commit, and `what_if` an imagined one",
            ));
        }
        (Some(evidence), None) => {
            let store = session.present_at(None)?.store().clone();
            let mut stated = evidence.read(session)?;
            warnings.append(&mut stated.warnings);
            let (receipt, view) =
                store.imagine(add(stated, session.batch(Why::default())), &session.reader)?;
            // Commit 0 changed nothing, like a load of what is there already.
            (view, Some(if receipt.written { receipt.pin.commit } else { 0 }))
        }
    };
    impact = commit.into_iter().fold(impact, Impact::commit);
    if let Some(typed) = &request.address {
        let address = view.resolve(typed, view.valid())?.single(typed)?;
        warnings.extend(address.is_none().then(|| format!("there is nothing at {typed}")));
        // What a retraction took out no longer resolves, and still has an impact.
        impact = impact.address(address.map_or_else(|| typed.parse(), Ok)?);
    }
    let mut manifests = view.impact(impact)?;
    manifests
        .retain(|entry| request.outcome.is_empty() || request.outcome.contains(&entry.outcome));
    Ok(ImpactReply { totals: audit::totals(&manifests), manifests, warnings })
}

impl ImpactReply {
    /// The list as a spreadsheet.
    pub fn to_csv(&self) -> Vec<u8> {
        audit::to_csv(&self.manifests)
    }

    /// Writes the whole case to the new `dir`: this list, `report` for people, and the run
    /// directory of each decision and successor.
    pub fn export_case(&self, session: &Session, report: &str, dir: &Path) -> Result<()> {
        session.view()?.export_case(&self.manifests, report, dir)
    }
}
