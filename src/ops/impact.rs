//! The decisions that changes touch, for real or in a trial.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    decisions::Which,
    evidence::Evidence,
    notice::Amendment,
    paging::{Page, Paging},
    run::PlaybookRef,
    session::{Session, Why},
};
use crate::{
    audit::{
        self, Affected, ChangeCause, Counts, How, Impact, Outcome, Selection, Total,
        proof::SecretKey,
    },
    model::{Address, Error, Moment, Result},
    store::{DecisionFilter, View},
};

/// Which of the decisions that changes touch. What is left out does not narrow the list.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Matching {
    /// Only changes at or beneath this address.
    pub address: Option<String>,
    /// Only what this commit changed.
    pub commit: Option<u64>,
    /// Only decisions with one of these outcomes.
    #[serde(default)]
    pub outcome: Vec<Outcome>,
    /// Only decisions that are reached in one of these ways.
    #[serde(default)]
    pub how: Vec<How>,
    /// True for those whose disposition or decision differs; false for the rest.
    pub flipped: Option<bool>,
    /// Only some decisions.
    #[serde(flatten)]
    pub which: Which,
}

impl Matching {
    pub(super) fn question(
        self,
        session: &Session,
        view: &View,
        warnings: &mut Vec<String>,
    ) -> Result<(Impact, Selection)> {
        let mut impact = self.commit.into_iter().fold(Impact::all(), Impact::commit);
        impact.decisions = self.which.filter(session)?;
        impact.day = session.times.valid.map(Moment::start);
        if let Some(typed) = &self.address {
            impact = impact.address(changed_address(view, typed, warnings)?);
        }
        let (outcomes, hows, flipped) = (self.outcome, self.how, self.flipped);
        Ok((impact, Selection { outcomes, hows, flipped, amounts: Vec::new() }))
    }
}

/// What a retraction took out no longer resolves, and still has an impact. What is watched may be to come.
pub(super) fn changed_address(
    view: &View,
    typed: &str,
    warnings: &mut Vec<String>,
) -> Result<Address> {
    let address = view.resolve(typed, view.valid())?.single(typed)?;
    warnings.extend(address.is_none().then(|| format!("there is nothing at {typed}")));
    address.map_or_else(|| typed.parse(), Ok)
}

/// A warning if what was typed matches no decision. A slip of the keys must not read as an all-clear.
pub(super) fn mistyped(view: &View, impact: &Impact) -> Result<Option<String>> {
    let DecisionFilter { id, playbook, value, inputs, decision, .. } = impact.decisions.clone();
    let is_typed =
        [&id, &playbook, &value, &decision].iter().any(|it| it.is_some()) || !inputs.is_empty();
    let typed =
        DecisionFilter { id, playbook, value, inputs, decision, ..DecisionFilter::default() };
    let is_mistyped = is_typed && view.decided(&typed)?.is_empty();
    Ok(is_mistyped.then(|| "no decision at all matches these filters, so none was checked".into()))
}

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
    /// True for those whose disposition or decision differs; false for the rest.
    pub flipped: Option<bool>,
    /// Only some decisions.
    #[serde(flatten)]
    pub which: Which,
    /// Only a part of the list. Counts, causes and totals are of the whole.
    #[serde(flatten)]
    pub paging: Paging,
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

impl From<ImpactRequest> for Matching {
    /// The filters of a list, with which to close all that is open in it.
    fn from(request: ImpactRequest) -> Self {
        let ImpactRequest { address, commit, outcome, how, flipped, which, .. } = request;
        Self { address, commit, outcome, how, flipped, which }
    }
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
    /// How many there are of each kind.
    pub counts: Counts,
    /// Where `manifests` lie in the whole list.
    #[serde(flatten)]
    pub page: Page,
    /// What the auditor should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Lists the decisions that changes touch, each made again on the session's knowledge.
pub fn impact(session: &Session, request: ImpactRequest) -> Result<ImpactReply> {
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
    let ImpactRequest { address, open, outcome, how, flipped, which, paging, .. } = request;
    let matching = Matching { address, commit, outcome, how, flipped, which };
    let (impact, selection) = matching.question(session, &view, &mut warnings)?;
    let mut impact = if open { impact.open() } else { impact };
    impact.trial = request.what_if_playbook.map(|it| it.find_for_others(session)).transpose()?;
    let selection = Selection { amounts: request.amount, ..selection };
    let (listing, manifests) =
        view.worklist(&impact, &selection, paging.places(), &*session.progress)?;
    warnings.extend(mistyped(&view, &impact)?);
    let at_commit = view.pin().commit - u64::from(view.is_imagined() && commit != Some(0));
    Ok(ImpactReply {
        manifests,
        causes: listing.causes.clone(),
        totals: listing.totals.clone(),
        counts: listing.counts,
        page: Page::of(paging, listing.positions.len(), at_commit),
        warnings,
    })
}

impl ImpactReply {
    /// The list as a spreadsheet.
    pub fn to_csv(&self) -> Vec<u8> {
        audit::to_csv(&self.manifests)
    }

    /// Writes the whole case to the new `dir`: this list, `report` for people, and the run
    /// directory of each decision and successor. A name that ends in `.tar.gz` gives one file.
    /// `sign` is a private key.
    pub fn export_case(
        &self,
        session: &Session,
        report: &str,
        dir: &Path,
        sign: Option<&Path>,
    ) -> Result<()> {
        let key = sign.map(SecretKey::read).transpose()?;
        session.view()?.export_case((&self.manifests, &self.totals), report, dir, key.as_ref())
    }
}
