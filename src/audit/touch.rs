//! Asks a decision's questions again in another view, and lists what is answered differently.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    inquiry::Evidence,
    model::{Address, Found, Instant, Passage, Query, Read, Result, Scope},
    store::{DECISION_PREFIX, View},
};

/// The way that a change reaches a decision. Where several fit, the first counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum How {
    /// It read content that has since been corrected, repealed or given a paragraph beneath it.
    Cited,
    /// It found nothing where there is now something, or its search now ranks differently.
    Missed,
    /// It read a parameter or a decision, or used a rule, that rests on changed content.
    Derived,
    /// Its evidence stands, and a playbook being tried decides it differently.
    Playbook,
}

/// One changed passage, and how it reaches a decision.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Touch {
    /// The way it reaches the decision.
    pub how: How,
    /// Where the change is.
    pub address: Address,
    /// The valid time that the decision asked about.
    pub valid: Instant,
    /// What lies between the decision and the change: parameters, rules and other decisions.
    pub path: Vec<String>,
    /// The passage as the decision could see it.
    pub before: Option<Passage>,
    /// The passage as it is known now, or as the commit asked about left it.
    pub after: Option<Passage>,
}

impl Touch {
    pub(crate) fn passages(&self) -> impl Iterator<Item = &Passage> {
        self.before.iter().chain(&self.after)
    }
}

/// A decision's view, and the view to compare it with.
pub struct Comparison<'a> {
    pub then: &'a Scope,
    pub now: &'a View,
}

impl Comparison<'_> {
    /// The changes to `reads` themselves. What cited decisions rest on is the caller's to follow.
    pub fn touches(&self, reads: &[Read]) -> Result<Vec<Touch>> {
        let mut touches = Vec::new();
        for read in reads {
            match (&read.get, &read.search) {
                (Some(citation), _) => self.get(read, citation, &mut touches)?,
                (None, Some(query)) => self.search(read, query, &mut touches)?,
                (None, None) => {}
            }
            self.restated(read, &mut touches)?;
        }
        touches.sort_by_key(|touch| touch.how);
        let mut seen = BTreeSet::new();
        touches
            .retain(|touch| seen.insert((touch.address.clone(), touch.valid, touch.path.clone())));
        Ok(touches)
    }

    fn get(&self, read: &Read, citation: &str, touches: &mut Vec<Touch>) -> Result<()> {
        // A sealed decision never changes, even once a short id has come to mean two.
        if cited_decisions(std::slice::from_ref(read)).next().is_some() {
            return Ok(());
        }
        let how = match (read.via.is_empty(), read.found.is_empty()) {
            (false, _) => How::Derived,
            (true, true) => How::Missed,
            (true, false) => How::Cited,
        };
        let now = self.now.ask(citation, read.valid)?;
        self.compare(how, read, (read.found.first(), now.found.first()), touches)
    }

    fn search(&self, read: &Read, query: &Query, touches: &mut Vec<Touch>) -> Result<()> {
        for hit in &read.found {
            let now = self.now.find_hit(query, &hit.address, read.valid)?;
            self.compare(How::Cited, read, (Some(hit), now.as_ref()), touches)?;
        }
        let hits = self.now.search(query, read.valid)?;
        if hits.iter().map(|hit| &hit.passage.address).eq(read.found.iter().map(|f| &f.address)) {
            return Ok(());
        }
        // Any load moves every score a little. Only a change to a holder of a term is a cause.
        let then = self.now.at_scope(self.then)?;
        let holders = |view: &View| -> Result<BTreeSet<_>> {
            Ok(view.holders(query, read.valid)?.into_iter().collect())
        };
        let (old, new) = (holders(&then)?, holders(self.now)?);
        for (address, _) in old.symmetric_difference(&new) {
            let sides = (then.own(address, read.valid)?, self.now.own(address, read.valid)?);
            self.note(How::Missed, read, address, sides, touches)?;
        }
        Ok(())
    }

    /// A parameter that was `STALE` and has been restated, or the reverse, with its value kept.
    fn restated(&self, read: &Read, touches: &mut Vec<Touch>) -> Result<()> {
        for before in read.passages() {
            let after = self.now.own(&before.address, read.valid)?;
            if after.as_ref().is_none_or(|after| after.derived_from == before.derived_from) {
                continue;
            }
            let stale = |view: &View| -> Result<bool> {
                Ok(!view.inquiry().get(before.address.as_str(), read.valid)?.stale.is_empty())
            };
            if stale(self.now)? != stale(&self.now.at_scope(self.then)?)? {
                let (address, valid, path) = (before.address.clone(), read.valid, read.via.clone());
                let before = Some(before.clone());
                touches.push(Touch { how: How::Derived, address, valid, path, before, after });
            }
        }
        Ok(())
    }

    fn compare(
        &self,
        how: How,
        read: &Read,
        (old, new): (Option<&Found>, Option<&Found>),
        touches: &mut Vec<Touch>,
    ) -> Result<()> {
        let new = new.map_or(&[][..], |found| &found.passages);
        let mut unmatched: BTreeMap<_, _> = new.iter().map(|p| (&p.address, p)).collect();
        for before in old.iter().flat_map(|found| &found.passages) {
            let after = unmatched.remove(&before.address);
            if after.is_none_or(|after| after.hash != before.hash) {
                self.note(
                    how,
                    read,
                    &before.address,
                    (Some(before.clone()), after.cloned()),
                    touches,
                )?;
            }
        }
        for after in new.iter().filter(|passage| unmatched.contains_key(&passage.address)) {
            self.note(how, read, &after.address, (None, Some(after.clone())), touches)?;
        }
        Ok(())
    }

    /// Lists a touch, unless the two sides say the same.
    fn note(
        &self,
        how: How,
        read: &Read,
        address: &Address,
        (before, after): (Option<Passage>, Option<Passage>),
        touches: &mut Vec<Touch>,
    ) -> Result<()> {
        let unchanged = match (&before, &after) {
            // An erasure corrects nothing, and what it took cannot be compared.
            (Some(before), _) if self.now.is_erased(address, before.commit) => true,
            (Some(before), Some(after)) => before.says_the_same(after),
            // A new label hides a passage from the decision's reader, and corrects nothing.
            (Some(before), None) if self.now.own(address, read.valid)?.is_none() => {
                let hidden = self.now.as_owner()?.own(address, read.valid)?;
                hidden.is_some_and(|hidden| hidden.says_the_same(before))
            }
            _ => false,
        };
        if !unchanged {
            let (address, valid, path) = (address.clone(), read.valid, read.via.clone());
            touches.push(Touch { how, address, valid, path, before, after });
        }
        Ok(())
    }
}

/// The ids of the decisions that these reads cite.
pub fn cited_decisions(reads: &[Read]) -> impl Iterator<Item = &str> {
    let sealed = reads.iter().flat_map(Read::passages);
    sealed
        .filter_map(|passage| passage.address.as_str().strip_prefix(DECISION_PREFIX))
        .filter(|id| id.parse::<crate::model::Hash>().is_ok())
}

/// Whether two readings of one address agree in wording, parent, labels and pins.
pub fn same_version(one: Option<Passage>, other: Option<Passage>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => {
            one.says_the_same(&other)
                && (one.parent, one.labels, one.derived_from)
                    == (other.parent, other.labels, other.derived_from)
        }
        (one, other) => one.is_none() && other.is_none(),
    }
}
