//! Makes a decision again on other evidence, and says what its auditor must do about it.

use std::collections::{HashMap, hash_map::Entry};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{
    decision::{Decision, Verdict},
    touch::{Comparison, Touch, cited_decisions},
    tracer::{Knowledge, Tracer},
};
use crate::{
    decide::playbook::{Body, Playbook, Versions, rerun},
    inquiry::{Evidence, Inquiry},
    model::{Content, ErrorKind, Hash, Instant, Moment, Passage, Query, Read, Result},
    store::View,
};

/// What became of an affected decision.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// Its disposition, its decision, a value, its answer or an effect differs.
    Changed,
    /// No computation can say: a person must look.
    NeedsReview,
    /// It comes out as before.
    Same,
}

/// A decision made again.
#[derive(Clone, Default)]
pub struct Again {
    /// None where there is no playbook to run.
    pub body: Option<Body>,
    pub reads: Vec<Read>,
    /// The values that its playbook calls amounts.
    pub amounts: Vec<String>,
    /// Why the result cannot be taken as it is, whatever changed.
    pub doubt: Option<String>,
    /// It read a paragraph at a new number, which its playbook does not ask for.
    pub has_followed: bool,
}

impl Again {
    pub fn verdict(&self) -> Verdict {
        self.body.as_ref().map_or_else(Verdict::default, |Body { outcome, .. }| Verdict {
            disposition: Some(outcome.disposition),
            decision: outcome.decision.clone(),
            values: outcome.values.clone(),
            answer: Some(outcome.answer.clone()),
            effects: outcome.effects.clone(),
        })
    }

    /// Why this cannot be sealed in the place of `decision`, if it cannot.
    pub fn obstacle(&self, decision: &Decision) -> Option<&str> {
        if cited_decisions(&decision.sealed.record.reads).next().is_some() {
            return Some("it cites another decision");
        }
        let moved = self.has_followed.then_some("a paragraph that its playbook reads has moved");
        moved.or(self.doubt.as_deref())
    }

    /// The outcome for a decision that came out as `before`, with the reason for any review.
    pub fn outcome(&self, before: &Verdict, touches: &[Touch]) -> (Outcome, Option<String>) {
        if self.doubt.is_some() {
            return (Outcome::NeedsReview, self.doubt.clone());
        }
        if !self.verdict().agrees_with(before) {
            return (Outcome::Changed, None);
        }
        // A pin that holds says that someone has read the new wording against the rule.
        let vouched = |touch: &Touch| {
            let pinned = self.reads.iter().filter(|read| read.via.len() == 1);
            let by_rule = pinned.filter(|read| read.via[0].starts_with("rule "));
            by_rule.flat_map(Read::shown).any(|passage| passage.address == touch.address)
        };
        // So does a parameter that was restated after its context changed.
        let is_direct = |touch: &Touch| match touch.via().last() {
            None => true,
            Some(holder) => {
                let mut read = self.reads.iter().flat_map(Read::passages);
                let parameter = read.find(|it| it.address.as_str() == holder);
                let is_restated = parameter
                    .zip(touch.after.as_ref())
                    .is_some_and(|(it, after)| it.commit >= after.commit);
                touch.distance > 0 && !is_restated && !holder.starts_with("decision ")
            }
        };
        let reworded = touches.iter().find(|touch| {
            let words =
                |side: &Option<Passage>| side.as_ref().and_then(|it| it.content().folded().text);
            is_direct(touch) && words(&touch.before) != words(&touch.after) && !vouched(touch)
        });
        match reworded {
            None => (Outcome::Same, None),
            Some(Touch { address, .. }) => {
                let why =
                    format!("the text of {address} changed, and the rules may encode the old");
                (Outcome::NeedsReview, Some(why))
            }
        }
    }
}

/// Makes decisions again against one kind of knowledge, and keeps those that others cite.
pub struct Redecider<'a> {
    knowledge: Knowledge,
    /// Stands in for every playbook of the same name.
    trial: Option<&'a Playbook>,
    /// By evaluator and source.
    playbooks: HashMap<(String, String), Playbook>,
    cited: HashMap<Hash, (Option<Verdict>, bool, Vec<Read>)>,
}

impl<'a> Redecider<'a> {
    pub fn new(knowledge: Knowledge, trial: Option<&'a Playbook>) -> Self {
        Self { knowledge, trial, playbooks: HashMap::new(), cited: HashMap::new() }
    }

    /// Whether the playbook on trial made `decision`, or one that it cites.
    pub fn bears_on(&self, tracer: &Tracer, decision: &Decision) -> Result<bool> {
        let is_tried = |it: &Decision| self.trial.is_some_and(|trial| trial.name == it.name);
        Ok(is_tried(decision)
            || tracer.upstream(&decision.sealed.record.reads, |_| false)?.iter().any(is_tried))
    }

    /// Decisions that it cites are made again first, and it reads their new results.
    pub fn again(&mut self, tracer: &mut Tracer, decision: &Decision) -> Result<Again> {
        let reads = &decision.sealed.record.reads;
        for cited in tracer.upstream(reads, |id| self.cited.contains_key(id))? {
            let touches = tracer.touches(&cited.scope, &cited.sealed.record, self.knowledge)?;
            let mut result = (None, false, Vec::new());
            if !touches.is_empty() || self.trial.is_some_and(|trial| trial.name == cited.name) {
                let again = self.alone(&tracer.view_for(&cited.scope, self.knowledge)?, &cited)?;
                let in_doubt = again.outcome(&cited.verdict, &touches).0 == Outcome::NeedsReview;
                result = (again.body.is_some().then(|| again.verdict()), in_doubt, again.reads);
            }
            self.cited.insert(cited.sealed.id, result);
        }
        self.alone(&tracer.view_for(&decision.scope, self.knowledge)?, decision)
    }

    fn alone(&mut self, view: &View, decision: &Decision) -> Result<Again> {
        let unrunnable = |doubt: String| Ok(Again { doubt: Some(doubt), ..Again::default() });
        let record = &decision.sealed.record;
        if record.kind != "manifest" {
            return unrunnable(format!("a {} is not made again by computation", record.kind));
        }
        if let Some(address) = &decision.sealed.erased {
            return unrunnable(format!("{address}, which it read, has been erased"));
        }
        let body: Body = record.body()?;
        if body.declared {
            return unrunnable("an outside pipeline decided".into());
        }
        let comparison = Comparison::new(&decision.scope, view);
        let mut moved = HashMap::new();
        // A playbook that is being tried may have been rewritten for the new numbers.
        for read in
            record.reads.iter().filter(|_| self.trial.is_none_or(|it| it.name != decision.name))
        {
            if let Some((citation, address)) = read.get.clone().zip(comparison.moved(read)?) {
                moved.insert((citation, read.valid), address.to_string());
            }
        }
        let mut evidence = Updated {
            inquiry: view.reading_like(record).inquiry(),
            cited: &self.cited,
            moved,
            has_followed: false,
        };
        let mut amounts = Vec::new();
        let again = Versions::of(record).and_then(|versions| {
            let playbook = match self.trial.filter(|trial| trial.name == decision.name) {
                Some(trial) => trial,
                None => {
                    match self.playbooks.entry((versions.evaluator, body.playbook.source.clone())) {
                        Entry::Occupied(parsed) => parsed.into_mut(),
                        Entry::Vacant(slot) => slot.insert(body.playbook()?),
                    }
                }
            };
            amounts.clone_from(&playbook.amounts);
            rerun(&body, playbook, &mut evidence)
        });
        let again = match again {
            Err(error) if matches!(error.kind(), ErrorKind::Input | ErrorKind::Unsupported) => {
                return unrunnable(format!("it cannot be run again: {error}"));
            }
            again => again?,
        };
        let mut reads = evidence.inquiry.reads().to_vec();
        let cited: Vec<_> = cited_decisions(&reads).filter_map(|id| id.parse().ok()).collect();
        let cited: Vec<_> = cited.iter().filter_map(|id| self.cited.get(id)).collect();
        // Its new result shows something of all that the decisions beneath it now read.
        for read in cited.iter().flat_map(|(.., reads)| reads) {
            reads.extend((!reads.contains(read)).then(|| read.clone()));
        }
        let doubts = [
            (body.judged(), "a model, a person or a proposal file judged"),
            (again.outcome.is_stale(), "a parameter or a rule is now STALE"),
            (again.outcome.unrecorded, "it now needs a tool's reply that was never recorded"),
            (
                cited.iter().any(|(_, in_doubt, _)| *in_doubt),
                "a decision that it cites needs review",
            ),
        ];
        let doubt = doubts.into_iter().find(|(holds, _)| *holds).map(|(_, why)| why.into());
        Ok(Again { body: Some(again), reads, amounts, doubt, has_followed: evidence.has_followed })
    }
}

/// An inquiry in which cited decisions read as they now come out.
struct Updated<'a> {
    inquiry: Inquiry,
    cited: &'a HashMap<Hash, (Option<Verdict>, bool, Vec<Read>)>,
    /// Where what each citation gave has gone.
    moved: HashMap<(String, Instant), String>,
    has_followed: bool,
}

impl Updated<'_> {
    fn followed(&mut self, citation: &str, valid: Instant) -> String {
        let moved = self.moved.get(&(citation.into(), valid)).cloned();
        self.has_followed |= moved.is_some();
        moved.unwrap_or(citation.into())
    }
}

impl Evidence for Updated<'_> {
    fn get(&mut self, citation: &str, valid: Instant) -> Result<Read> {
        let citation = self.followed(citation, valid);
        let mut read = self.inquiry.get(&citation, valid)?;
        let id = cited_decisions(std::slice::from_ref(&read)).find_map(|id| id.parse().ok());
        if let Some((Some(verdict), ..)) = id.and_then(|id: Hash| self.cited.get(&id)) {
            let Verdict { disposition, decision, values, .. } = verdict;
            let content = Content::data(
                json!({"disposition": disposition, "decision": decision, "values": values}),
            );
            for passage in read.shown_mut() {
                (passage.hash, passage.data) = (content.hash(), content.data.clone());
            }
        }
        Ok(read)
    }

    fn search(&mut self, query: &Query, valid: Instant) -> Result<Read> {
        self.inquiry.search(query, valid)
    }

    fn basis(&mut self, holder: &str, citation: &str, valid: Instant) -> Result<Read> {
        let citation = self.followed(citation, valid);
        self.inquiry.basis(holder, &citation, valid)
    }

    fn valid_time(&self, moment: Moment) -> Instant {
        self.inquiry.valid_time(moment)
    }

    fn reads(&self) -> &[Read] {
        self.inquiry.reads()
    }
}
