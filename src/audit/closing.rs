//! Closing out an affected decision. The decision stays as it was; a new record says what became of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    decision::Decision,
    touch::Touch,
    tracer::{Knowledge, Tracer},
};
use crate::{
    decide::playbook::Playbook,
    model::{Hash, Instant, Result, Scope},
    store::View,
};

pub const KIND: &str = "closing";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Reaffirmed,
    Superseded,
    Withdrawn,
}

/// What to do with a decision.
pub enum Closing<'a> {
    /// It stands on the evidence as it is now. A further change reopens it.
    Reaffirm,
    /// This other decision takes its place.
    SupersedeBy(&'a str),
    /// It is made again now, with its own playbook or this one, and the result takes its place.
    Supersede(Option<&'a Playbook>),
    Withdraw,
}

#[derive(Serialize, Deserialize)]
pub struct ClosingBody {
    /// What the closing's reads saw: the decision's questions, asked again on closing.
    pub scope: Scope,
    pub decision: Hash,
    pub action: Action,
    pub reason: String,
    pub successor: Option<Hash>,
}

/// A closing as reports show it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Closed {
    pub id: Hash,
    pub decision: Hash,
    pub action: Action,
    pub reason: String,
    pub successor: Option<Hash>,
    /// Null for the store's owner.
    pub by: Option<String>,
    pub recorded: Instant,
    /// The last commit that its author had seen.
    pub seen: u64,
}

impl View {
    /// The visible closings of `decision`, oldest first, and whether it is open despite them.
    pub(super) fn closings(
        &self,
        tracer: &mut Tracer,
        decision: &Decision,
    ) -> Result<(Vec<Closed>, bool)> {
        let (mut closings, mut last) = (Vec::new(), None);
        for sealed in self.linking(&decision.sealed.id)? {
            if sealed.record.kind != KIND {
                continue;
            }
            let ClosingBody { scope, decision: about, action, reason, successor } =
                sealed.record.body()?;
            if about == decision.sealed.id {
                let id = sealed.id;
                let by = sealed.record.actor.clone();
                let recorded = sealed.recorded;
                closings.push(Closed {
                    id,
                    decision: about,
                    action,
                    reason,
                    successor,
                    by,
                    recorded,
                    seen: scope.pin.commit,
                });
                last = Some((action, scope, sealed.record));
            }
        }
        let open = match last {
            _ if !decision.standing.is_live() => false,
            None => true,
            Some((Action::Reaffirmed, scope, record)) => {
                !tracer.touches(&scope, &record, Knowledge::Today)?.is_empty()
            }
            // A withdrawn decision has no force left to lose, and a successor is traced itself.
            Some(_) => false,
        };
        Ok((closings, open))
    }

    /// The visible closings of `decision`, oldest first.
    pub(crate) fn closings_of(&self, decision: &Decision) -> Result<Vec<Closed>> {
        Ok(self.closings(&mut Tracer::new(self), decision)?.0)
    }

    /// The changes that have reached a decision since it was made, or last reaffirmed.
    pub(super) fn open_changes(
        &self,
        tracer: &mut Tracer,
        decision: &Decision,
    ) -> Result<Vec<Touch>> {
        let closing =
            self.linking(&decision.sealed.id)?.into_iter().rfind(|it| it.record.kind == KIND);
        let record = closing.as_ref().map_or(&decision.sealed.record, |it| &it.record);
        let scope = Scope::deserialize(&record.body["scope"]).unwrap_or(decision.scope.clone());
        tracer.touches(&scope, record, Knowledge::Today)
    }
}
