//! The decisions that changes touch, for real or in a trial.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    decisions::Which,
    evidence::Evidence,
    notice::Amendment,
    run::PlaybookRef,
    session::{Session, Why},
};
use crate::{
    audit::{self, Affected, Filter, How, Impact, Outcome, Total, Touch, proof::SecretKey},
    model::{Address, Error, Moment, Result},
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
    /// Only decisions that are reached in one of these ways.
    #[serde(default)]
    pub how: Vec<How>,
    /// Only some decisions.
    #[serde(flatten)]
    pub which: Which,
    /// Values to total, besides the `amounts` that each playbook names.
    #[serde(default)]
    pub amount: Vec<String>,
    /// Evidence to try on the store as it is now. Nothing is written.
    pub what_if: Option<Evidence>,
    /// A notice to try on the store as it is now. Nothing is written.
    pub what_if_notice: Option<Amendment>,
    /// A playbook to try in place of those of its name. Nothing is written.
    pub what_if_playbook: Option<PlaybookRef>,
}

/// The reply of [`impact`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ImpactReply {
    /// Oldest first.
    pub manifests: Vec<Affected>,
    /// Each changed passage, nearest first.
    pub causes: Vec<ChangeCause>,
    /// The amounts that differ, summed.
    pub totals: Vec<Total>,
    /// The commit as of which this is told: the `seen` of a closing.
    pub at_commit: u64,
    /// What the auditor should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// One changed passage, and how many decisions it reaches.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangeCause {
    /// Where the change is.
    pub address: Address,
    /// The most direct way in which it reaches any.
    pub how: How,
    /// How many links that way passes.
    pub distance: usize,
    /// How many decisions it reaches.
    pub decisions: usize,
    /// How many of those are open.
    pub open: usize,
}

fn causes(manifests: &[Affected]) -> Vec<ChangeCause> {
    let mut causes: BTreeMap<&Address, ChangeCause> = BTreeMap::new();
    for entry in manifests {
        let mut counted = BTreeSet::new();
        for touch in entry.changes.iter().filter(|it| counted.insert(&it.address)) {
            let Touch { address, how, distance, .. } = touch;
            let new = || ChangeCause {
                address: address.clone(),
                how: *how,
                distance: *distance,
                decisions: 0,
                open: 0,
            };
            let cause = causes.entry(address).or_insert_with(new);
            (cause.how, cause.distance) = (cause.how, cause.distance).min((*how, *distance));
            cause.decisions += 1;
            cause.open += usize::from(entry.open);
        }
    }
    let mut causes = Vec::from_iter(causes.into_values());
    causes.sort_by_key(|cause| (cause.how, cause.distance));
    causes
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
    let trial = session.batch(Why::default()).trial();
    let trial = match (&request.what_if, &request.what_if_notice, request.commit) {
        (None, None, _) => None,
        (Some(evidence), None, None) => {
            let mut stated = evidence.read(session)?;
            warnings.append(&mut stated.warnings);
            Some(evidence.add(stated, trial)?)
        }
        (None, Some(notice), None) => {
            let (batch, applied) = notice.add(session, trial)?;
            warnings.extend(
                applied
                    .unapplied
                    .iter()
                    .map(|it| format!("{} is left out: {}", it.instruction, it.why)),
            );
            Some(batch)
        }
        (.., None) => return Err(Error::input("give `what_if` or `what_if_notice`, not both")),
        _ => {
            return Err(Error::input(
                "`commit` traces a real commit, and `what_if` an imagined one",
            ));
        }
    };
    let (view, commit) = match trial {
        None => (session.view()?, request.commit),
        Some(batch) => {
            let (receipt, view) = session.present_at(None)?.store().imagine(
                session.store()?.embedding(batch, session.progress.clone()),
                &session.reader,
            )?;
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
    let at_commit = view.pin().commit - u64::from(view.is_imagined() && commit != Some(0));
    let Filter { id, playbook, value, inputs, decision, .. } = impact.decisions.clone();
    let is_typed =
        [&id, &playbook, &value, &decision].iter().any(|it| it.is_some()) || !inputs.is_empty();
    let typed = Filter { id, playbook, value, inputs, decision, ..Filter::default() };
    let mut manifests = view.impact(impact)?;
    // A slip of the keys must not read as an all-clear.
    if is_typed && manifests.is_empty() && !view.has_decision(&typed)? {
        warnings.push("no decision at all matches these filters, so none was checked".into());
    }
    manifests
        .retain(|entry| request.outcome.is_empty() || request.outcome.contains(&entry.outcome));
    manifests.retain(|entry| request.how.is_empty() || request.how.contains(&entry.how));
    manifests.iter_mut().for_each(|entry| entry.amounts.extend(request.amount.clone()));
    Ok(ImpactReply {
        totals: audit::totals(&manifests),
        causes: causes(&manifests),
        manifests,
        at_commit,
        warnings,
    })
}

impl ImpactReply {
    /// The list as a spreadsheet.
    pub fn to_csv(&self) -> Vec<u8> {
        audit::to_csv(&self.manifests)
    }

    /// Writes the whole case to the new `dir`: this list, `report` for people, and the run
    /// directory of each decision and successor. `sign` is a private key.
    pub fn export_case(
        &self,
        session: &Session,
        report: &str,
        dir: &Path,
        sign: Option<&Path>,
    ) -> Result<()> {
        let key = sign.map(SecretKey::read).transpose()?;
        session.view()?.export_case(&self.manifests, report, dir, key.as_ref())
    }
}
