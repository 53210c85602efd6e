//! Which decisions a change touches, and how each now comes out.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    closing::Closed,
    decision::{Decision, Filter, Verdict},
    redecide::{Outcome, Redecider},
    reliance,
    standing::Standing,
    table_rows::match_alike,
    touch::{How, Reliance, Touch, same_version},
    tracer::{Knowledge, Tracer},
};
use crate::{
    decide::playbook::Playbook,
    model::{Address, Error, Hash, Instant, Passage, Result, Scope},
    store::{AsOf, DECISION_PREFIX, Vantage, View},
};

/// Which changes to trace. An address converts into one.
#[derive(Clone, Debug, Default)]
pub struct Impact {
    address: Option<Address>,
    commit: Option<u64>,
    since: Option<u64>,
    open: bool,
    pub(crate) trial: Option<Arc<Playbook>>,
    /// Only reads that asked about this day.
    pub(crate) day: Option<Instant>,
    pub(crate) decisions: Filter,
}

impl Impact {
    /// Every change.
    pub fn all() -> Self {
        Self::default()
    }

    /// Only changes at or beneath `address`, or that reach a decision through it.
    pub fn address(self, address: Address) -> Self {
        Self { address: Some(address), ..self }
    }

    /// Only what this commit changed.
    pub fn commit(self, commit: u64) -> Self {
        Self { commit: Some(commit), ..self }
    }

    /// Only what is news after this commit: later changes, and decisions that were sealed later on
    /// evidence that had changed already.
    pub fn since(self, commit: u64) -> Self {
        Self { since: Some(commit), ..self }
    }

    /// Only decisions that nobody has closed, or that a further change has reopened.
    pub fn open(self) -> Self {
        Self { open: true, ..self }
    }

    /// Decides with `playbook` in place of those of its name, and also lists the decisions that
    /// it alone changes.
    pub fn what_if(self, playbook: Playbook) -> Self {
        Self { trial: Some(Arc::new(playbook)), ..self }
    }
}

impl From<&Address> for Impact {
    fn from(address: &Address) -> Self {
        Self::all().address(address.clone())
    }
}

/// A decision that a change touches.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Affected {
    /// The id of its manifest.
    pub id: Hash,
    /// The name of its playbook or pipeline.
    pub playbook: String,
    /// What it was asked.
    pub input: Value,
    /// When it was sealed.
    pub decided: Instant,
    /// The way that the change reaches it.
    pub how: How,
    /// For a declared answer with citations, whether any change reaches one of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reliance: Option<Reliance>,
    /// What became of it.
    pub outcome: Outcome,
    /// Why it needs review, if it does.
    pub why: Option<String>,
    /// Whether a change had been published by its known time, and not yet loaded.
    pub knowable_then: bool,
    /// How it came out.
    pub before: Verdict,
    /// How it comes out on today's knowledge, at its own valid time and with its own grants.
    pub after: Verdict,
    /// Each changed passage.
    pub changes: Vec<Touch>,
    /// For a judgment, the nodes that rest on a changed passage.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<String>,
    /// For a judgment, the conclusions that do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conclusions: Vec<String>,
    /// Whether it still waits for someone.
    pub open: bool,
    /// What has become of it.
    pub standing: Standing,
    pub(crate) closings: Vec<Closed>,
    /// The values to total.
    #[serde(skip)]
    pub(crate) amounts: Vec<String>,
}

impl View {
    /// The decisions that changes touch, oldest first, each made again on this view's knowledge.
    ///
    /// A decision is listed only if the reader may see its evidence both then and now.
    pub fn impact(&self, impact: impl Into<Impact>) -> Result<Vec<Affected>> {
        let impact: Impact = impact.into();
        let mut tracer = Tracer::new(self);
        let mut redecider = Redecider::new(Knowledge::Today, impact.trial.as_deref());
        let mut affected = Vec::new();
        self.trace(&impact, &mut tracer, |tracer, decision, mut changes| {
            let again = redecider.again(tracer, &decision)?;
            let after = again.verdict();
            let by_trial = again.body.is_some() && !after.agrees_with(&decision.verdict);
            let how = changes.first().map(|touch| touch.how).or(by_trial.then_some(How::Playbook));
            let Some(how) = how else { return Ok(()) };
            let (closings, open) = self.closings(tracer, &decision)?;
            if (impact.open && !open) || !self.may_see_reads(&again.reads)? {
                return Ok(());
            }
            let (outcome, why) = again.outcome(&decision.verdict, &changes);
            let [nodes, conclusions] =
                ["nodes", "conclusions"].map(|what| resting(&decision, &changes, what));
            reliance::mark(tracer, &decision, &mut changes)?;
            affected.push(Affected {
                reliance: changes.iter().filter_map(|it| it.reliance).min(),
                id: decision.sealed.id,
                input: decision.input().clone(),
                decided: decision.sealed.recorded,
                knowable_then: self.knowable_then(tracer, &decision, &changes, impact.commit)?,
                standing: decision.standing,
                amounts: again.amounts,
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
            });
            Ok(())
        })?;
        Ok(affected)
    }

    /// The changes that have reached a decision since it was made, or last reaffirmed.
    pub(crate) fn open_changes(&self, id: &Hash) -> Result<Vec<Touch>> {
        let decision = self.decision_by_id(&id.to_string())?;
        let closing = self.linking(id)?.into_iter().rfind(|it| it.record.kind == "closing");
        let record = closing.map_or(decision.sealed.record, |it| it.record);
        let scope = Scope::deserialize(&record.body["scope"]).unwrap_or(decision.scope);
        Tracer::new(self).touches(&scope, &record, Knowledge::Today)
    }

    /// How many decisions `commit` touches, without making any again.
    pub(crate) fn count_affected(&self, commit: u64) -> Result<usize> {
        let mut count = 0;
        self.trace(&Impact::all().commit(commit), &mut Tracer::new(self), |_, _, _| {
            count += 1;
            Ok(())
        })?;
        Ok(count)
    }

    /// Calls `found` with each touched decision, and with each that a trial playbook might change.
    fn trace(
        &self,
        impact: &Impact,
        tracer: &mut Tracer,
        mut found: impl FnMut(&mut Tracer, Decision, Vec<Touch>) -> Result<()>,
    ) -> Result<()> {
        impact.commit.iter().chain(&impact.since).try_for_each(|it| self.check_has_commit(*it))?;
        let mut todo = self.maybe_affected(impact)?;
        let mut tried = roaring::RoaringTreemap::new();
        if let Some(trial) = impact.trial.as_ref().filter(|_| impact.address.is_none()) {
            let namesakes = Filter { playbook: Some(trial.name.clone()), ..Filter::default() };
            tried.extend(self.decisions(&namesakes, |found| found.sealed.position)?);
            todo |= &tried;
        }
        // A decision comes after those it cites, so one pass in log order reaches them all.
        while let Some(position) = todo.min() {
            todo.remove(position);
            let Some(decision) =
                self.record_at(position)?.map(|it| Decision::new(self, it)).transpose()?.flatten()
            else {
                continue;
            };
            let scope = &decision.scope;
            let mut changes = Vec::new();
            for mut touch in tracer.touches(scope, &decision.sealed.record, Knowledge::Today)? {
                if self.is_asked_for(impact, scope, &touch)?
                    && self.is_news(impact, &decision, &touch)?
                {
                    // The report shows what that commit said, whatever later ones have said since.
                    if let Some(commit) = impact.commit.filter(|commit| *commit < self.pin().commit)
                    {
                        let after = self.reopen(
                            &AsOf::commit(commit).known(self.scope().known),
                            &scope.access,
                        )?;
                        touch.after = after.own(&touch.address, touch.valid)?;
                    }
                    changes.push(touch);
                }
            }
            if changes.is_empty() && !tried.contains(position) {
                continue;
            }
            let citing = self.readers_of(&decision.sealed.address())?;
            if tried.contains(position) {
                tried |= &citing;
            }
            todo |= citing;
            let mut visible = impact.decisions.takes(&decision);
            for touch in &changes {
                visible = visible && touch.is_visible_in(self)?;
            }
            if visible {
                found(tracer, decision, changes)?;
            }
        }
        Ok(())
    }

    /// The positions of the records that may be affected.
    fn maybe_affected(&self, impact: &Impact) -> Result<roaring::RoaringTreemap> {
        let by = |commit| Ok(self.maybe_touched(commit)? | self.maybe_touched_in_context(commit)?);
        let Some(since) = impact.since else { return by(impact.commit) };
        // Commit 0 touched nothing, which leaves the records that were behind when they were sealed.
        let mut positions = self.maybe_touched(Some(0))?;
        positions.remove_range(..self.end_of_commit(since)?);
        for commit in self.evidence_commits_since(since)? {
            positions |= by(Some(commit))?;
        }
        Ok(positions)
    }

    fn is_news(&self, impact: &Impact, decision: &Decision, touch: &Touch) -> Result<bool> {
        let Some(since) = impact.since.filter(|it| decision.sealed.commit <= *it) else {
            return Ok(true);
        };
        self.changed_between(since, self.pin().commit, self.scope().known, touch)
    }

    fn is_asked_for(&self, impact: &Impact, scope: &Scope, touch: &Touch) -> Result<bool> {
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
        Ok(commit > scope.pin.commit && self.changed_by(commit, self.scope().known, touch)?)
    }

    /// Whether the passage that changed lies at or beneath `address`, by its old number or its new.
    pub(crate) fn is_change_at(&self, touch: &Touch, address: &Address) -> Result<bool> {
        Ok(self.lies_at_or_beneath(&touch.address, address)?
            || touch.was.as_ref().map_or(Ok(false), |was| self.lies_at_or_beneath(was, address))?)
    }

    /// Whether `commit` changed what was in force where `touch` is, as known at `known`.
    fn changed_by(&self, commit: u64, known: Instant, touch: &Touch) -> Result<bool> {
        self.changed_between(commit.saturating_sub(1), commit, known, touch)
    }

    /// The same for all the commits after `first` and up to `last`, taken together.
    fn changed_between(
        &self,
        first: u64,
        last: u64,
        known: Instant,
        touch: &Touch,
    ) -> Result<bool> {
        let owner = self.as_owner()?;
        let at = |commit| {
            let view = owner.reopen(&AsOf::commit(commit).known(known), &owner.scope().access)?;
            Ok::<_, Error>(view.at(touch.valid))
        };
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
            if visible && commit.map_or(Ok(true), |n| self.changed_by(n, scope.known, &missed))? {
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
