//! Whether changes touch one decision, and how it now comes out.

use serde_json::Value;

use super::{
    decision::Decision,
    impact::{Affected, Impact},
    redecide::Redecider,
    reliance,
    summary::Summary,
    table_rows::match_alike,
    touch::{How, Touch, same_version},
    tracer::{Knowledge, Tracer},
};
use crate::{
    model::{Address, Error, Instant, Passage, Result, Scope},
    store::{AsOf, DECISION_PREFIX, Vantage, View},
};

/// Examines decisions for one question, and keeps what they have in common.
pub struct Examiner<'a> {
    view: &'a View,
    impact: &'a Impact,
    tracer: Tracer<'a>,
    redecider: Redecider<'a>,
}

impl<'a> Examiner<'a> {
    pub fn new(view: &'a View, impact: &'a Impact) -> Self {
        let redecider = Redecider::new(Knowledge::Today, impact.trial.as_deref());
        Self { view, impact, tracer: Tracer::new(view), redecider }
    }

    /// The decision at `position` and the changes asked about that touch it, if all are visible.
    fn changes(&mut self, position: u64) -> Result<Option<(Decision, Vec<Touch>)>> {
        let Self { view, impact, .. } = *self;
        let Some(decision) = view.decision_at(position)? else { return Ok(None) };
        let scope = &decision.scope;
        let mut changes = Vec::new();
        for mut touch in self.tracer.touches(scope, &decision.sealed.record, Knowledge::Today)? {
            if !view.is_asked_for(&mut self.tracer, impact, scope, &touch)?
                || !view.is_news(&mut self.tracer, impact, &decision, &touch)?
            {
                continue;
            }
            // The report shows what that commit said, whatever later ones have said since.
            if let Some(commit) = impact.commit.filter(|commit| *commit < view.pin().commit) {
                let as_of = AsOf::commit(commit).known(view.scope().known);
                touch.after =
                    view.reopen(&as_of, &scope.access)?.own(&touch.address, touch.valid)?;
            }
            if !touch.is_visible_in(view)? {
                return Ok(None);
            }
            changes.push(touch);
        }
        Ok(Some((decision, changes)))
    }

    /// Whether it is touched, without making it again.
    pub fn is_touched(&mut self, position: u64) -> Result<bool> {
        Ok(self.changes(position)?.is_some_and(|(_, changes)| !changes.is_empty()))
    }

    pub fn examine(&mut self, position: u64) -> Result<Examined> {
        let Some((decision, mut changes)) = self.changes(position)? else {
            return Ok(Examined::Hidden);
        };
        let Self { view, impact, tracer, redecider } = self;
        if changes.is_empty() && (impact.trial.is_none() || impact.address.is_some()) {
            return Ok(Examined::Untouched);
        }
        if changes.is_empty() && !redecider.bears_on(tracer, &decision)? {
            return Ok(Examined::Untouched);
        }
        let again = redecider.again(tracer, &decision)?;
        let after = again.verdict();
        let by_trial = again.body.is_some() && !after.agrees_with(&decision.verdict);
        let how = changes.first().map(|touch| touch.how).or(by_trial.then_some(How::Playbook));
        let Some(how) = how else { return Ok(Examined::Untouched) };
        if !view.may_see_reads(&again.reads)? {
            return Ok(Examined::Hidden);
        }
        let (closings, open) = view.closings(tracer, &decision)?;
        let (outcome, why) = again.outcome(&decision.verdict, &changes);
        let [nodes, conclusions] =
            ["nodes", "conclusions"].map(|what| resting(&decision, &changes, what));
        reliance::mark(tracer, &decision, &mut changes)?;
        let entry = Affected {
            reliance: changes.iter().filter_map(|it| it.reliance).min(),
            id: decision.sealed.id,
            input: decision.input().clone(),
            decided: decision.sealed.recorded,
            knowable_then: view.knowable_then(tracer, &decision, &changes, impact.commit)?,
            standing: decision.standing,
            is_remakeable: again.obstacle(&decision).is_none(),
            flipped: decision.verdict.flips_to(&after),
            playbook: decision.name,
            before: decision.verdict,
            how,
            outcome,
            why,
            after,
            changes,
            nodes,
            conclusions,
            open,
            closings,
        };
        let summary = Summary::of(view, &entry, &decision.sealed.record, &again)?;
        Ok(Examined::Touched(Box::new((entry, summary))))
    }
}

pub enum Examined {
    Untouched,
    /// The reader may not see all of its evidence, then or now.
    Hidden,
    Touched(Box<(Affected, Summary)>),
}

impl View {
    fn is_news(
        &self,
        tracer: &mut Tracer,
        impact: &Impact,
        decision: &Decision,
        touch: &Touch,
    ) -> Result<bool> {
        let Some(since) = impact.since.filter(|it| decision.sealed.commit <= *it) else {
            return Ok(true);
        };
        self.changed_between(tracer, (since, self.pin().commit), self.scope().known, touch)
    }

    fn is_asked_for(
        &self,
        tracer: &mut Tracer,
        impact: &Impact,
        scope: &Scope,
        touch: &Touch,
    ) -> Result<bool> {
        if impact.day.is_some_and(|day| day.start_of_day() != touch.valid.start_of_day()) {
            return Ok(false);
        }
        if let Some(address) = &impact.address
            && !touch.path.iter().any(|step| step == address.as_str())
            && !touch.passages().any(|p| lies_directly_beneath(p, address))
            && !self.is_change_at(touch, address)?
        {
            return Ok(false);
        }
        let Some(commit) = impact.commit else { return Ok(true) };
        Ok(commit > scope.pin.commit
            && self.changed_by(tracer, commit, self.scope().known, touch)?)
    }

    /// Whether the passage that changed lies at or beneath `address`, by its old number or its new.
    pub(crate) fn is_change_at(&self, touch: &Touch, address: &Address) -> Result<bool> {
        Ok(self.lies_at_or_beneath(&touch.address, address)?
            || touch.was.as_ref().map_or(Ok(false), |was| self.lies_at_or_beneath(was, address))?)
    }

    /// Whether `commit` changed what was in force where `touch` is, as known at `known`.
    fn changed_by(
        &self,
        tracer: &mut Tracer,
        commit: u64,
        known: Instant,
        touch: &Touch,
    ) -> Result<bool> {
        self.changed_between(tracer, (commit.saturating_sub(1), commit), known, touch)
    }

    /// The same for all the commits after `first` and up to `last`, taken together.
    fn changed_between(
        &self,
        tracer: &mut Tracer,
        (first, last): (u64, u64),
        known: Instant,
        touch: &Touch,
    ) -> Result<bool> {
        let owner = tracer.unrestricted(self.pin().commit, self.scope().known)?;
        let mut at = |commit| Ok::<_, Error>(tracer.unrestricted(commit, known)?.at(touch.valid));
        let old = at(first)?;
        let new = at(last)?;
        if match_alike(&touch.lookups, [&old.view, &new.view])? {
            return Ok(false);
        }
        let Some(read) =
            touch.before.as_ref().filter(|it| touch.was.is_some() && it.commit <= first)
        else {
            return Ok(!same_version(old.own(&touch.address)?, new.own(&touch.address)?));
        };
        // The commit that only renumbered it changed nothing.
        let start = at(read.commit)?;
        let words = |side: &Vantage| -> Result<Vec<_>> {
            let reached = owner.follow(&start, side, &read.address)?;
            reached.iter().map(|it| Ok(side.own(it)?.map(|own| own.content().folded()))).collect()
        };
        Ok(words(&old)? != words(&new)?
            || touch.after.as_ref().is_some_and(|it| {
                (first + 1..=last).contains(&it.commit) && it.says_the_same(read)
            }))
    }

    fn knowable_then(
        &self,
        tracer: &mut Tracer,
        decision: &Decision,
        changes: &[Touch],
        commit: Option<u64>,
    ) -> Result<bool> {
        let scope = &decision.scope;
        for missed in tracer.touches(scope, &decision.sealed.record, Knowledge::Then)? {
            let visible = changes.iter().any(|change| change.address == missed.address)
                && missed.is_visible_in(self)?;
            if visible
                && commit.map_or(Ok(true), |n| self.changed_by(tracer, n, scope.known, &missed))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// For a passage that a retraction has taken out of the view, with all trace of its parent.
fn lies_directly_beneath(passage: &Passage, address: &Address) -> bool {
    passage.address.source() == address.source() && passage.parent.as_deref() == address.paragraph()
}

/// The ids under `what` in a judgment's `rests_on`, for the reads that `changes` touch.
fn resting(decision: &Decision, changes: &[Touch], what: &str) -> Vec<String> {
    let record = &decision.sealed.record;
    let touched = |passage: &Passage| {
        let cited = passage.address.as_str().strip_prefix(DECISION_PREFIX);
        let cited = cited.map(|id| format!("decision {id:.12}"));
        changes.iter().any(|touch| {
            touch.address == passage.address
                || touch.was.as_ref() == Some(&passage.address)
                || (cited.is_some() && touch.path.first() == cited.as_ref())
                || touch.path.iter().any(|step| step == passage.address.as_str())
                || touch.passages().any(|changed| lies_directly_beneath(changed, &passage.address))
        })
    };
    let found = record.reads.iter().flat_map(|read| &read.found);
    let read = found.filter(|found| found.passages.iter().any(touched)).map(|found| &found.address);
    let addresses = read.chain(changes.iter().map(|touch| &touch.address));
    let lists = addresses.filter_map(|at| record.body["rests_on"][at.as_str()][what].as_array());
    let ids: std::collections::BTreeSet<_> = lists.flatten().filter_map(Value::as_str).collect();
    ids.into_iter().map(String::from).collect()
}
