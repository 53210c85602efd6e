//! Follows changes to decisions, through the decisions that they cite.

use std::collections::{BTreeSet, HashMap};

use super::{
    decision::Decision,
    table_rows::TableUsers,
    touch::{Comparison, How, Touch, cited_decisions, same_version},
};
use crate::{
    model::{Access, Hash, Instant, Read, ReadMethod, Record, Result, Scope},
    store::{AsOf, View},
};

/// Which knowledge a decision is held against.
#[derive(Clone, Copy, PartialEq)]
pub enum Knowledge {
    /// All that the auditor's view holds.
    Today,
    /// What of that had been published by the decision's known time.
    Then,
}

const MAX_VIEWS_KEPT: usize = 16;
const MAX_COMPARED: usize = 128;
/// Of one decision's reads.
const MAX_PASSAGES_KEPT: usize = 64;

/// A commit, a known time, the last commit whose retractions count, and an access.
type Opening = (u64, Instant, Option<u64>, Access);

/// Works for one auditor's view, and keeps what several decisions have in common.
pub struct Tracer<'a> {
    pub view: &'a View,
    /// The last few that were opened, since opening one costs as much as a read.
    views: Vec<(Opening, View)>,
    /// The touches of each decision traced so far, against today's knowledge.
    traced: HashMap<Hash, Vec<Touch>>,
    common: Common,
}

/// What the decisions of a batch have in common: their playbook, their view, and often their reads.
#[derive(Default)]
struct Common {
    tables: TableUsers,
    /// The last few, latest first.
    compared: Vec<Compared>,
}

struct Compared {
    knowledge: Knowledge,
    scopes: [Scope; 2],
    method: ReadMethod,
    reads: Vec<Read>,
    touches: Vec<Touch>,
}

impl Common {
    fn touches(
        &mut self,
        (then, now, knowledge): (&Scope, &View, Knowledge),
        decision: &Record,
        reads: &[Read],
    ) -> Result<Vec<Touch>> {
        let comparison = Comparison::new(then, now);
        if let Some(of_rows) = self.tables.touches(&comparison, now, decision, reads) {
            return of_rows;
        }
        if reads.iter().flat_map(Read::shown).nth(MAX_PASSAGES_KEPT).is_some() {
            return comparison.touches(reads);
        }
        let method = now.read_method();
        let is_alike = |it: &Compared| {
            it.scopes.each_ref() == [then, now.scope()]
                && (it.knowledge, it.method) == (knowledge, method)
                && it.reads == reads
        };
        let compared = match self.compared.iter().position(is_alike) {
            Some(at) => self.compared.remove(at),
            None => Compared {
                knowledge,
                scopes: [then.clone(), now.scope().clone()],
                method,
                reads: reads.into(),
                touches: comparison.touches(reads)?,
            },
        };
        self.compared.insert(0, compared);
        self.compared.truncate(MAX_COMPARED);
        Ok(self.compared[0].touches.clone())
    }
}

impl<'a> Tracer<'a> {
    pub fn new(view: &'a View) -> Self {
        Self { view, views: Vec::new(), traced: HashMap::new(), common: Common::default() }
    }

    fn open(&mut self, opening: Opening) -> Result<View> {
        let view = match self.views.iter().position(|(known, _)| *known == opening) {
            Some(at) => self.views.remove(at).1,
            None => {
                let (commit, known, believed, access) = &opening;
                let as_of = AsOf::commit(*commit).known(*known);
                self.view.reopen(&believed.iter().copied().fold(as_of, AsOf::believing), access)?
            }
        };
        self.views.insert(0, (opening, view.clone()));
        self.views.truncate(MAX_VIEWS_KEPT);
        Ok(view)
    }

    /// The auditor's commit, seen with the grants that a decision had.
    pub fn view_for(&mut self, scope: &Scope, knowledge: Knowledge) -> Result<View> {
        let commit = self.view.pin().commit;
        if knowledge == Knowledge::Then {
            return self.open((commit, scope.known, Some(scope.pin.commit), scope.access.clone()));
        }
        let access =
            Access { commit: self.view.access_since(scope.access.commit), ..scope.access.clone() };
        // An auditor who asks as of an earlier day must not see the decision's own news as a change.
        self.open((commit, self.view.scope().known.max(scope.known), None, access))
    }

    /// A state of the store with nothing forbidden. What it shows must not reach the reader.
    pub fn unrestricted(&mut self, commit: u64, known: Instant) -> Result<View> {
        self.open((
            commit,
            known,
            None,
            Access { reader: None, ..self.view.scope().access.clone() },
        ))
    }

    /// The decisions that `reads` cite, at any depth, oldest first. A loop, since chains can be long.
    pub fn upstream(&self, reads: &[Read], skip: impl Fn(&Hash) -> bool) -> Result<Vec<Decision>> {
        let mut todo: Vec<Hash> = cited_decisions(reads).filter_map(|id| id.parse().ok()).collect();
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        while let Some(id) = todo.pop() {
            if skip(&id) || !seen.insert(id) {
                continue;
            }
            let sealed = self.view.record(&id.to_string())?;
            let Some(decision) =
                sealed.map(|it| Decision::new(self.view, it)).transpose()?.flatten()
            else {
                continue;
            };
            let cited = cited_decisions(&decision.sealed.record.reads);
            todo.extend(cited.filter_map(|id| id.parse::<Hash>().ok()));
            found.push(decision);
        }
        found.sort_by_key(|decision| decision.sealed.position);
        Ok(found)
    }

    /// Every change that reaches the reads of `record`, which were made in `scope`.
    pub fn touches(
        &mut self,
        scope: &Scope,
        record: &Record,
        knowledge: Knowledge,
    ) -> Result<Vec<Touch>> {
        let mut traced = match knowledge {
            Knowledge::Today => std::mem::take(&mut self.traced),
            Knowledge::Then => HashMap::new(),
        };
        for cited in self.upstream(&record.reads, |id| traced.contains_key(id))? {
            // What counts as published is set by the decision asked about, not by those it cites.
            let judged = Scope { known: scope.known, ..cited.scope.clone() };
            let now = self.view_for(&judged, knowledge)?;
            let touches = own_and_cited(
                &cited.scope,
                &cited.sealed.record,
                (&now, knowledge),
                &traced,
                &mut self.common,
            )?;
            traced.insert(cited.sealed.id, touches);
        }
        let touches = own_and_cited(
            scope,
            record,
            (&self.view_for(scope, knowledge)?, knowledge),
            &traced,
            &mut self.common,
        );
        if knowledge == Knowledge::Today {
            self.traced = traced;
        }
        touches
    }
}

fn own_and_cited(
    then: &Scope,
    record: &Record,
    (now, knowledge): (&View, Knowledge),
    traced: &HashMap<Hash, Vec<Touch>>,
    common: &mut Common,
) -> Result<Vec<Touch>> {
    let reads = &record.reads;
    // Under another scorer, hits would differ that no change to the evidence has moved.
    let now = &now.reading_like(record);
    let mut touches = Vec::new();
    // A run that asked what was known at an earlier time chose to leave out what the store held.
    let looked_back = then.known < now.published_by(then.pin.commit)?;
    // A closing asks its decision's questions again.
    let closed = record.links.first().filter(|_| record.kind == "closing");
    let closed = closed.map(|id| now.record(&id.to_string())).transpose()?.flatten();
    let decision = closed.as_ref().map_or(record, |it| &it.record);
    for touch in common.touches((then, now, knowledge), decision, reads)? {
        if !looked_back || changed_since(then, now, &touch)? {
            touches.push(touch);
        }
    }
    // One path to each change is enough, and diamonds of citations would multiply them.
    let mut seen = BTreeSet::new();
    for id in cited_decisions(reads).filter_map(|id| id.parse::<Hash>().ok()) {
        for touch in traced.get(&id).into_iter().flatten() {
            if seen.insert((touch.address.clone(), touch.valid)) && changed_since(then, now, touch)?
            {
                let path = [&[format!("decision {}", id.short())], touch.path.as_slice()].concat();
                touches.push(Touch { how: How::Derived, path, ..touch.clone() });
            }
        }
    }
    Ok(touches)
}

/// Whether the change behind `touch` was loaded after a decision read.
fn changed_since(then: &Scope, now: &View, touch: &Touch) -> Result<bool> {
    let own = |view: &View| view.as_owner()?.own(&touch.address, touch.valid);
    Ok(!same_version(
        own(&now.at_scope(&Scope { known: now.scope().known, ..then.clone() })?)?,
        own(now)?,
    ))
}
