//! Making closings and committing them: a few all together, or any number in groups.

use std::collections::BTreeSet;

use roaring::RoaringTreemap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    closing::{Action, Closed, Closing, ClosingBody, KIND},
    cores::on_every_core,
    decision::Decision,
    redecide::Redecider,
    sighting::{Sighting, conflict},
    tracer::{Knowledge, Tracer},
};
use crate::{
    decide::playbook::Body,
    model::{Address, Error, ErrorKind, Hash, Record, Result},
    store::{Batch, Sealing, View},
};

/// How many closings of a long list are one commit.
const GROUP: usize = if cfg!(test) { 3 } else { 1000 };

/// A decision that matched, and stays open.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Left {
    /// Names it.
    pub id: Hash,
    /// Why it could not be closed.
    pub why: String,
}

/// One closing, ready to be committed.
struct Plan {
    position: u64,
    decision: Hash,
    action: Action,
    record: Record,
    /// The successor that is named, or the one that is sealed with it.
    named: Option<Hash>,
    made: Option<Sealing>,
}

struct Planner<'a> {
    closing: &'a Closing<'a>,
    reason: &'a str,
    tracer: Tracer<'a>,
    redecider: Redecider<'a>,
}

impl<'a> Planner<'a> {
    fn new(view: &'a View, closing: &'a Closing, reason: &'a str) -> Self {
        let playbook = if let Closing::Supersede(playbook) = closing { *playbook } else { None };
        let redecider = Redecider::new(Knowledge::Today, playbook);
        Self { closing, reason, tracer: Tracer::new(view), redecider }
    }

    fn plan(&mut self, decision: Decision) -> Result<Plan> {
        let view = self.tracer.view;
        let Sighting { decision, scope, asked } = Sighting::new(&mut self.tracer, decision)?;
        let (id, short) = (decision.sealed.id, decision.sealed.id.short());
        let forbidden = || Error::input(format!("this reader may not close {short}"));
        if !view.may_see_reads(&asked.reads)? {
            return Err(forbidden());
        }
        let (mut named, mut made) = (None, None);
        let action = match self.closing {
            Closing::Reaffirm if !view.closings(&mut self.tracer, &decision)?.1 => {
                return Err(conflict(format!(
                    "{short} is already reaffirmed, and its evidence has not changed since"
                )));
            }
            Closing::Reaffirm => Action::Reaffirmed,
            Closing::Withdraw => Action::Withdrawn,
            Closing::SupersedeBy(other) => {
                let other = view.decision_by_id(other)?.sealed;
                if other.position <= decision.sealed.position {
                    return Err(Error::input(format!(
                        "only a later decision can supersede {short}"
                    )));
                }
                named = Some(other.id);
                Action::Superseded
            }
            Closing::Supersede(_) => {
                let (record, body) = self.successor(&decision)?;
                if !view.may_see_reads(&record.reads)? {
                    return Err(forbidden());
                }
                made = Some(body.sealing(record));
                Action::Superseded
            }
        };
        let reason = self.reason.into();
        let body = ClosingBody { scope, decision: id, action, reason, successor: named };
        let mut record = Record::new(KIND, &body);
        record.actor.clone_from(&view.scope().access.reader);
        record.links = [id].into_iter().chain(named).collect();
        // An ending needs its reads only for their labels. Without them, no erasure can undo it.
        if !asked.reads.is_empty()
            && (action == Action::Reaffirmed
                || !asked.labels().is_subset(&decision.sealed.record.labels()))
        {
            record.body["versions"] = view.reading_like(&asked).read_method().to_json();
            record.reads = asked.reads;
        }
        Ok(Plan { position: decision.sealed.position, decision: id, action, record, named, made })
    }

    /// The record that would take the place of `decision`, and its body.
    fn successor(&mut self, decision: &Decision) -> Result<(Record, Body)> {
        let refuse = |why: &str| {
            let short = decision.sealed.id.short();
            Error::input(format!("{short} cannot simply be made again: {why}")).with_hint(
                "give a rewritten --playbook, or decide the case afresh and name it with --by",
            )
        };
        if matches!(self.closing, Closing::Supersede(Some(it)) if it.name != decision.name) {
            return Err(refuse(&format!("its playbook is named {}", decision.name)));
        }
        let again = self.redecider.again(&mut self.tracer, decision)?;
        if let Some(why) = again.obstacle(decision) {
            return Err(refuse(why));
        }
        let body = again.body.ok_or_else(|| refuse("it has no playbook"))?;
        let scope = self.tracer.view_for(&decision.scope, Knowledge::Today)?.scope().clone();
        let record = Record {
            actor: self.tracer.view.scope().access.reader.clone(),
            links: vec![decision.sealed.id],
            reads: again.reads,
            ..Record::new("manifest", &())
        };
        Ok((record, Body { scope, follows: None, ..body }))
    }

    /// Refuses a decision that a change elsewhere than at or beneath `cause` has also reached.
    /// False if no change there is still open.
    fn is_only_of(&mut self, decision: &Decision, cause: &Address) -> Result<bool> {
        let view = self.tracer.view;
        let changes = view.open_changes(&mut self.tracer, decision)?;
        let own =
            changes.iter().map(|it| view.is_change_at(it, cause)).collect::<Result<Vec<_>>>()?;
        match own.contains(&true) {
            true if own.contains(&false) => Err(Error::input("another change touches it too")),
            any => Ok(any),
        }
    }
}

fn check_reason(reason: &str) -> Result<()> {
    match reason.trim().is_empty() {
        true => Err(Error::input("closing a decision needs a reason")),
        false => Ok(()),
    }
}

impl View {
    /// Closes each decision as this view's reader, who has seen this view's commit. If any cannot be
    /// closed, or has moved since, none is.
    pub(crate) fn close(
        &self,
        ids: &[String],
        closing: &Closing,
        reason: &str,
    ) -> Result<Vec<Closed>> {
        check_reason(reason)?;
        let mut planner = Planner::new(self, closing, reason);
        let (mut plans, mut seen) = (Vec::new(), BTreeSet::new());
        for id in ids {
            let decision = self.decision_by_id(id)?;
            if seen.insert(decision.sealed.id) {
                plans.push(planner.plan(decision)?);
            }
        }
        self.commit_plans(plans, closing, reason, |_, why| Err(why))
    }

    /// Commits the plans in one. `moved` hears of each whose standing or evidence has moved since
    /// this view, and either fails them all or has that one left out.
    fn commit_plans(
        &self,
        plans: Vec<Plan>,
        closing: &Closing,
        reason: &str,
        mut moved: impl FnMut(Hash, Error) -> Result<()>,
    ) -> Result<Vec<Closed>> {
        let mut kept = Vec::new();
        let receipt = self.store().load_made(|| {
            let latest = self.latest()?;
            if let Closing::SupersedeBy(other) = closing {
                let id = self.decision_by_id(other)?.sealed.id;
                latest.decision_by_id(&id.to_string())?.check_live()?;
            }
            let seen = self.pin().commit;
            let is_steady = latest.last_evidence().max(latest.footing().untraced) <= seen;
            let (mut then, mut present) = (Tracer::new(self), Tracer::new(&latest));
            let mut batch = Batch::new();
            for Plan { position, decision, action, record, named, made } in plans {
                if !is_steady || latest.is_linked_from(self.record_count(), &decision)? {
                    let gone = || conflict(format!("{} has been erased", decision.short()));
                    let sighting =
                        Sighting::new(&mut then, self.decision_at(position)?.ok_or_else(gone)?)?;
                    match sighting.check_unmoved(&mut present) {
                        Err(why) if why.kind() == ErrorKind::Input => {
                            moved(decision, why)?;
                            continue;
                        }
                        outcome => outcome?,
                    }
                }
                kept.push((decision, action, named, made.is_some()));
                batch = match made {
                    Some(successor) => batch.pair(successor, record, "successor"),
                    None => batch.record(record),
                };
            }
            Ok(batch)
        })?;
        let mut sealed = receipt.sealed.into_iter();
        let closed = |(decision, action, named, is_made): (_, _, Option<Hash>, bool)| {
            let successor = if is_made { sealed.next() } else { named };
            Some(Closed {
                id: sealed.next()?,
                decision,
                action,
                reason: reason.into(),
                successor,
                by: self.scope().access.reader.clone(),
                recorded: receipt.recorded,
                seen: self.pin().commit,
            })
        };
        Ok(kept.into_iter().filter_map(closed).collect())
    }
}

/// Closes those of `positions` that can be, a group to a commit, so that what was closed before an
/// interruption stays closed. `heard` is told how many were looked at, and what became of them.
pub fn close_each(
    view: View,
    (positions, cause): (&RoaringTreemap, Option<&Address>),
    (closing, reason): (&Closing, &str),
    mut heard: impl FnMut(usize, Vec<Closed>, Vec<Left>),
) -> Result<()> {
    check_reason(reason)?;
    // While a view is open, the file cannot reuse the pages that each commit frees.
    let (store, scope) = (view.store().clone(), view.scope().clone());
    drop(view);
    let mut positions = positions.iter().peekable();
    while positions.peek().is_some() {
        let group = RoaringTreemap::from_iter(positions.by_ref().take(GROUP));
        let view = store.view_at(&scope)?;
        let plan = |planner: &mut Planner, position| {
            let Some(decision) = view.decision_at(position)? else { return Ok(None) };
            let id = decision.sealed.id;
            let is_chosen = cause.map_or(Ok(true), |it| planner.is_only_of(&decision, it));
            match is_chosen.and_then(|is| is.then(|| planner.plan(decision)).transpose()) {
                Err(why) if why.kind() == ErrorKind::Input => {
                    Ok(Some(Err(Left { id, why: why.to_string() })))
                }
                outcome => Ok(outcome?.map(Ok)),
            }
        };
        let mut planned = Vec::new();
        let start = || Planner::new(&view, closing, reason);
        on_every_core(&group, start, plan, |position, it| {
            planned.extend(it.map(|it| (position, it)))
        })?;
        planned.sort_by_key(|(position, _)| *position);
        let (mut plans, mut left) = (Vec::new(), Vec::new());
        for (_, outcome) in planned {
            outcome.map_or_else(|it| left.push(it), |it| plans.push(it));
        }
        let closed = view.commit_plans(plans, closing, reason, |id, why| {
            left.push(Left { id, why: why.to_string() });
            Ok(())
        })?;
        heard(group.len() as usize, closed, left);
    }
    Ok(())
}
