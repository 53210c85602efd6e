//! Closing out an affected decision. The decision stays as it was; a new record says what became of it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    decision::Decision,
    redecide::Redecider,
    sighting::{Sighting, conflict},
    touch::cited_decisions,
    tracer::{Knowledge, Tracer},
};
use crate::{
    decide::playbook::{Body, Playbook},
    model::{Error, Hash, Instant, Reader, Record, Result, Scope},
    store::{AsOf, Batch, View},
};

const KIND: &str = "closing";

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
struct ClosingBody {
    /// What the closing's reads saw: the decision's questions, asked again on closing.
    scope: Scope,
    decision: Hash,
    action: Action,
    reason: String,
    successor: Option<Hash>,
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

    /// Closes each decision as this view's reader, who has seen this view's commit. If any cannot be
    /// closed, or has moved since, none is.
    pub(crate) fn close(
        &self,
        ids: &[String],
        closing: &Closing,
        reason: &str,
    ) -> Result<Vec<Closed>> {
        if reason.trim().is_empty() {
            return Err(Error::input("closing a decision needs a reason"));
        }
        let (mut tracer, mut batch) = (Tracer::new(self), Batch::new());
        let (mut sightings, mut seen) = (Vec::new(), BTreeSet::new());
        for id in ids {
            let decision = self.decision_by_id(id)?;
            if !seen.insert(decision.sealed.id) {
                continue;
            }
            let sighting = Sighting::new(&mut tracer, decision)?;
            batch = match self.plan_closing(&mut tracer, &sighting, closing, reason)? {
                (record, Some(successor)) => batch.pair(successor, record, "successor"),
                (record, None) => batch.record(record),
            };
            sightings.push(sighting);
        }
        let receipt = self.store().load_if(batch, || {
            let latest = self.latest()?;
            if let Closing::SupersedeBy(other) = closing {
                let other =
                    latest.decision_by_id(&self.decision_by_id(other)?.sealed.id.to_string())?;
                other.check_live()?;
            }
            let mut present = Tracer::new(&latest);
            sightings.iter().try_for_each(|it| it.check_unmoved(&mut present))
        })?;
        let now = self.store().view(Reader::owner(), AsOf::pin(receipt.pin))?;
        let mut tracer = Tracer::new(&now);
        let closed =
            sightings.iter().map(|it| Ok(now.closings(&mut tracer, &it.decision)?.0.pop()));
        closed.filter_map(Result::transpose).collect()
    }

    /// The closing record, and the successor to seal with it, if one is to be made.
    fn plan_closing(
        &self,
        tracer: &mut Tracer,
        sighting: &Sighting,
        closing: &Closing,
        reason: &str,
    ) -> Result<(Record, Option<Record>)> {
        let Sighting { decision, scope, asked } = sighting;
        let (id, short) = (decision.sealed.id, decision.sealed.id.short());
        let forbidden = || Error::input(format!("this reader may not close {short}"));
        if !self.may_see_reads(&asked.reads)? {
            return Err(forbidden());
        }
        let (mut successor, mut made) = (None, None);
        let action = match closing {
            Closing::Reaffirm if !self.closings(tracer, decision)?.1 => {
                return Err(conflict(format!(
                    "{short} is already reaffirmed, and its evidence has not changed since"
                )));
            }
            Closing::Reaffirm => Action::Reaffirmed,
            Closing::Withdraw => Action::Withdrawn,
            Closing::SupersedeBy(other) => {
                let other = self.decision_by_id(other)?.sealed;
                if other.position <= decision.sealed.position {
                    return Err(Error::input(format!(
                        "only a later decision can supersede {short}"
                    )));
                }
                successor = Some(other.id);
                Action::Superseded
            }
            Closing::Supersede(playbook) => {
                let record = self.successor(tracer, decision, *playbook)?;
                if !self.may_see_reads(&record.reads)? {
                    return Err(forbidden());
                }
                made = Some(record);
                Action::Superseded
            }
        };
        let body = ClosingBody {
            scope: scope.clone(),
            decision: id,
            action,
            reason: reason.into(),
            successor,
        };
        let mut record = Record::new(KIND, &body);
        record.actor.clone_from(&self.scope().access.reader);
        record.links = [id].into_iter().chain(successor).collect();
        // An ending needs its reads only for their labels. Without them, no erasure can undo it.
        if action == Action::Reaffirmed
            || !asked.labels().is_subset(&decision.sealed.record.labels())
        {
            record.reads.clone_from(&asked.reads);
        }
        if !record.reads.is_empty() {
            record.body["versions"] = self.reading_like(asked).read_method().to_json();
        }
        Ok((record, made))
    }

    fn successor(
        &self,
        tracer: &mut Tracer,
        decision: &Decision,
        playbook: Option<&Playbook>,
    ) -> Result<Record> {
        let refuse = |why: &str| {
            Error::input(format!(
                "{} cannot simply be made again: {why}",
                decision.sealed.id.short()
            ))
            .with_hint(
                "give a rewritten --playbook, or decide the case afresh and name it with --by",
            )
        };
        if playbook.is_some_and(|playbook| playbook.name != decision.name) {
            return Err(refuse(&format!("its playbook is named {}", decision.name)));
        }
        if cited_decisions(&decision.sealed.record.reads).next().is_some() {
            return Err(refuse("it cites another decision"));
        }
        let again = Redecider::new(Knowledge::Today, playbook).again(tracer, decision)?;
        if again.has_followed {
            return Err(refuse("a paragraph that its playbook reads has moved"));
        }
        let (Some(body), None) = (again.body, &again.doubt) else {
            return Err(refuse(&again.doubt.unwrap_or_default()));
        };
        let scope = tracer.view_for(&decision.scope, Knowledge::Today)?.scope().clone();
        let mut record = Record::new("manifest", &Body { scope, follows: None, ..body });
        record.actor.clone_from(&self.scope().access.reader);
        (record.links, record.reads) = (vec![decision.sealed.id], again.reads);
        Ok(record)
    }
}
