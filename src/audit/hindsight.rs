//! One decision in three lights: what it used, what it could have known, and what is known now.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    decision::{Decision, Verdict},
    redecide::Redecider,
    touch::Comparison,
    tracer::{Knowledge, Tracer},
};
use crate::{
    model::{Access, Hash, Instant, Passage, Read, Result, Scope},
    store::View,
};

/// The same thing under each of the three states of knowledge.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Three<T> {
    pub used: T,
    /// With what had been published by the decision's known time, loaded or not.
    pub knowable: T,
    pub now: T,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Seen {
    pub passages: Vec<Passage>,
    /// Whether this differs from what was used, typography aside.
    pub differs: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Asked {
    /// The citation, or the words of the search.
    pub asked: String,
    pub search: bool,
    pub valid: Instant,
    /// The parameters or rule whose pin this read checked.
    pub via: Vec<String>,
    #[serde(flatten)]
    pub seen: Three<Seen>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Hindsight {
    pub id: Hash,
    pub playbook: String,
    pub decided: Instant,
    pub known: Instant,
    pub reads: Vec<Asked>,
    pub outcomes: Three<Verdict>,
    /// Why the later outcomes cannot be taken as they are, if so.
    pub caveat: Option<String>,
}

impl View {
    pub(crate) fn hindsight(&self, id: &str) -> Result<Hindsight> {
        let decision = self.decision_by_id(id)?;
        let scope =
            Scope { access: self.narrowed(&decision.scope.access), ..decision.scope.clone() };
        let decision = Decision { scope, ..decision };
        let mut tracer = Tracer::new(self);
        let then = tracer.view_for(&decision.scope, Knowledge::Then)?;
        let today = tracer.view_for(&decision.scope, Knowledge::Today)?;
        let mut reads = Vec::new();
        for read in decision.sealed.record.reads.iter().filter(|read| read.via != [Read::CONTEXT]) {
            let used = Seen { passages: read.passages().cloned().collect(), differs: false };
            let (knowable, now) = (seen(&decision, &then, read)?, seen(&decision, &today, read)?);
            let query = read.search.as_ref().map(|query| query.text.clone());
            reads.push(Asked {
                search: query.is_some(),
                asked: read.get.clone().or(query).unwrap_or_default(),
                valid: read.valid,
                via: read.via.clone(),
                seen: Three { used, knowable, now },
            });
        }
        let mut caveat = None;
        let mut outcome = |knowledge| -> Result<Verdict> {
            let again = Redecider::new(knowledge, None).again(&mut tracer, &decision)?;
            // A cited decision is made again with its own grants, which may exceed this reader's.
            if !self.may_see_reads(&again.reads)? {
                return Ok(Verdict::default());
            }
            caveat = again.doubt.clone().or(caveat.take());
            Ok(again.verdict())
        };
        let (knowable, now) = (outcome(Knowledge::Then)?, outcome(Knowledge::Today)?);
        Ok(Hindsight {
            id: decision.sealed.id,
            playbook: decision.name,
            decided: decision.sealed.recorded,
            known: decision.scope.known,
            reads,
            outcomes: Three { used: decision.verdict, knowable, now },
            caveat,
        })
    }

    /// `access`, less whatever this view's reader may not see.
    fn narrowed(&self, access: &Access) -> Access {
        let mine = &self.scope().access;
        match (&mine.reader, &access.reader) {
            (None, _) => access.clone(),
            (Some(_), None) => mine.clone(),
            (Some(_), Some(_)) => Access { grants: &mine.grants & &access.grants, ..mine.clone() },
        }
    }
}

fn seen(decision: &Decision, view: &View, read: &Read) -> Result<Seen> {
    let view = &view.reading_like(&decision.sealed.record);
    let again = match (&read.get, &read.search) {
        (None, Some(query)) => view.ask_search(query, read.valid)?,
        (citation, _) => {
            view.ask_for(citation.as_deref().unwrap_or_default(), read.alone, read.valid)?
        }
    };
    let touches = Comparison::new(&decision.scope, view).touches(std::slice::from_ref(read))?;
    Ok(Seen { passages: again.passages().cloned().collect(), differs: !touches.is_empty() })
}
