//! What a reviewer saw of a decision, and whether that is still so when their word is committed.

use super::{
    decision::Decision,
    tracer::{Knowledge, Tracer},
};
use crate::{
    inquiry::Evidence,
    model::{Error, Reader, Record, Refusal, Result, Scope, Standing},
    store::{AsOf, View},
};

pub fn conflict(cause: String) -> Error {
    Error::refused(Refusal::Conflict, cause)
}

/// A decision's questions, asked again on a reviewer's commit with the decision's own grants.
pub struct Sighting {
    pub decision: Decision,
    pub scope: Scope,
    /// The decision's record, with the new answers as its reads.
    pub asked: Record,
}

impl Sighting {
    /// Fails unless the decision can still be closed or ruled on.
    pub fn new(tracer: &mut Tracer, decision: Decision) -> Result<Self> {
        decision.check_live()?;
        let record = &decision.sealed.record;
        let today = tracer.view_for(&decision.scope, Knowledge::Today)?.reading_like(record);
        let mut inquiry = today.inquiry();
        inquiry.ask_again(&record.reads)?;
        let asked = Record { reads: inquiry.reads().to_vec(), ..record.clone() };
        Ok(Self { scope: today.scope().clone(), asked, decision })
    }

    /// `present` traces on the latest commit, which must stay the latest until the caller's own.
    pub fn check_unmoved(&self, present: &mut Tracer) -> Result<()> {
        let (id, seen) = (self.decision.sealed.id, self.scope.pin.commit);
        let short = id.short();
        let sealed = present.view.decision_by_id(&id.to_string())?.sealed;
        let moved = match present.view.standing(&sealed)? {
            (standing, commit) if commit > seen || !standing.is_live() => {
                let how =
                    if standing.is_live() { "reaffirmed".into() } else { standing.to_string() };
                format!("{short} has been {how} since commit {seen}")
            }
            _ if present.touches(&self.scope, &self.asked, Knowledge::Today)?.is_empty() => {
                return Ok(());
            }
            _ => format!("the evidence of {short} has changed since commit {seen}"),
        };
        Err(conflict(moved).with_hint("look at it again, as it is now"))
    }
}

impl Decision {
    pub(super) fn check_live(&self) -> Result<()> {
        let error = conflict(format!("{} is already {}", self.sealed.id.short(), self.standing));
        match self.standing {
            Standing::Stands | Standing::Waiting => Ok(()),
            Standing::Withdrawn => Err(error),
            _ => Err(error.with_hint("`knowable show` names the decision that took its place")),
        }
    }
}

impl View {
    /// All that the store holds at this moment. What it shows must not reach the reader.
    pub(super) fn latest(&self) -> Result<Self> {
        self.store().view(Reader::owner(), AsOf::now())
    }
}
