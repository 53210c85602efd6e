//! Asks a decision's questions again in another view, and lists what is answered differently.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
};

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    decide::playbook::TableRead,
    inquiry::Evidence,
    model::{Address, Found, Instant, Labels, Passage, Query, Read, Result, Scope},
    store::{Bearing, ContextChange, DECISION_PREFIX, View},
};

/// The way that a change reaches a decision. Where several fit, the first counts.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum How {
    /// It read content that has since been corrected, repealed or given a paragraph beneath it.
    Cited,
    /// It found nothing where there is now something, or its search now ranks differently.
    Missed,
    /// It read a parameter or a decision, or used a rule, that rests on changed content.
    Derived,
    /// It read a paragraph whose lead-in, definitions or references changed, or that a changed one refers to.
    Context,
    /// Its evidence stands, and a playbook being tried decides it differently.
    Playbook,
}

/// What an outside pipeline made of the evidence that a change reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reliance {
    /// Its answer cites it.
    Cited,
    /// It was only retrieved, or looked for.
    Retrieved,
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
    /// Its address when the decision was made, if it has moved since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was: Option<Address>,
    /// For a change of context, the way to it in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// How many links lie between what was read and the change.
    pub distance: usize,
    /// For a declared answer with citations, whether this reaches one of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reliance: Option<Reliance>,
    /// The paragraphs at the end of `path` that those links pass, with their labels.
    #[serde(skip)]
    pub(crate) through: Vec<(Address, Labels)>,
    /// For a row of a decision table, the look-ups that reach it.
    #[serde(skip)]
    pub(crate) lookups: Vec<TableRead>,
}

impl Touch {
    fn new(
        how: How,
        read: &Read,
        address: &Address,
        before: Option<Passage>,
        after: Option<Passage>,
    ) -> Self {
        Self {
            how,
            was: before.as_ref().map(|it| it.address.clone()).filter(|it| it != address),
            address: address.clone(),
            valid: read.valid,
            path: read.via.clone(),
            before,
            after,
            why: None,
            distance: 0,
            reliance: None,
            through: Vec::new(),
            lookups: Vec::new(),
        }
    }

    /// The parameters, rules and decisions of `path`.
    pub(crate) fn via(&self) -> &[String] {
        &self.path[..self.path.len() - self.through.len()]
    }

    pub(crate) fn is_visible_in(&self, view: &View) -> Result<bool> {
        let passages = self.passages().map(|it| (&it.address, &it.labels));
        for (address, labels) in
            passages.chain(self.through.iter().map(|(address, labels)| (address, labels)))
        {
            if !view.may_see(address, labels)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) fn passages(&self) -> impl Iterator<Item = &Passage> {
        self.before.iter().chain(&self.after)
    }
}

/// A decision's view, and the view to compare it with.
pub struct Comparison<'a> {
    scope: &'a Scope,
    now: &'a View,
    /// Opened when first needed, since most reads are of records that have not changed.
    then: OnceCell<View>,
}

impl<'a> Comparison<'a> {
    pub fn new(then: &'a Scope, now: &'a View) -> Self {
        Self { scope: then, now, then: OnceCell::new() }
    }

    fn then(&self) -> Result<&View> {
        if let Some(view) = self.then.get() {
            return Ok(view);
        }
        let view = self.now.at_scope(self.scope)?;
        Ok(self.then.get_or_init(|| view))
    }

    /// Where a passage that was read is now.
    pub fn follow(&self, passage: &Passage, valid: Instant) -> Result<Vec<Address>> {
        if passage.address.paragraph().is_none() {
            return Ok(vec![passage.address.clone()]);
        }
        self.now.follow(&self.then()?.at(valid), &self.now.at(valid), &passage.address)
    }

    /// The new address of what a `get` found, if it has moved whole.
    pub fn moved(&self, read: &Read) -> Result<Option<Address>> {
        let Some(head) = read.found.first().and_then(Found::head) else { return Ok(None) };
        let mut reached = self.follow(head, read.valid)?;
        Ok(reached.pop().filter(|it| reached.is_empty() && *it != head.address))
    }

    /// The changes to `reads` themselves. What cited decisions rest on is the caller's to follow.
    pub fn touches(&self, reads: &[Read]) -> Result<Vec<Touch>> {
        let mut touches = Vec::new();
        for read in reads.iter().filter(|read| read.via != [Read::CONTEXT]) {
            match (&read.get, &read.search) {
                (Some(citation), _) => self.get(read, citation, &mut touches)?,
                (None, Some(query)) => self.search(read, query, &mut touches)?,
                (None, None) => {}
            }
            self.restated(read, &mut touches)?;
        }
        touches.sort_by_key(|touch| (touch.how, touch.distance));
        let mut seen = BTreeSet::new();
        touches.retain(|touch| {
            seen.insert((touch.address.clone(), touch.valid, touch.via().to_vec()))
        });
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
        let old = read.found.first();
        // A pin may have been followed to a new number already.
        let followed = old
            .map(|it| &it.address)
            .filter(|it| !read.via.is_empty() && citation.contains('#') && it.as_str() != citation);
        let new = match self.moved(read)?.as_ref().or(followed) {
            Some(address) if read.alone => self.now.find_alone(address, read.valid)?,
            Some(address) => self.now.find(address, read.valid)?,
            None => self.now.ask_for(citation, read.alone, read.valid)?.found.pop(),
        };
        self.compare(how, read, (old, new.as_ref()), touches)
    }

    fn context(
        &self,
        read: &Read,
        (old, new): (&Found, &Found),
        touches: &mut Vec<Touch>,
    ) -> Result<()> {
        if !self.now.may_have_context(old.address.source())? {
            return Ok(());
        }
        let then = self.then()?.at(read.valid);
        for change in self
            .now
            .context_changes((&then, &old.passages), (&self.now.at(read.valid), &new.passages))?
        {
            let ContextChange { address, before, after, bearing, through, why, distance } = change;
            // A pin covers its lead-ins.
            let how = if bearing == Bearing::LeadIn && !read.via.is_empty() {
                How::Derived
            } else {
                How::Context
            };
            let mut touch = Touch {
                why: Some(why),
                distance,
                ..Touch::new(how, read, &address, before, after)
            };
            touch.path.extend(through.iter().map(|(address, _)| address.to_string()));
            touch.through = through;
            self.note(touch, touches)?;
        }
        Ok(())
    }

    fn search(&self, read: &Read, query: &Query, touches: &mut Vec<Touch>) -> Result<()> {
        let mut followed = Vec::new();
        for hit in &read.found {
            let reached = hit
                .head()
                .map(|head| self.follow(head, read.valid))
                .transpose()?
                .unwrap_or_default();
            let now =
                self.now.find_hit(query, reached.first().unwrap_or(&hit.address), read.valid)?;
            followed.push(reached.into_iter().next());
            self.compare(How::Cited, read, (Some(hit), now.as_ref()), touches)?;
        }
        let hits = self.now.search(query, read.valid)?;
        if hits.iter().map(|hit| Some(&hit.passage.address)).eq(followed.iter().map(Option::as_ref))
        {
            return Ok(());
        }
        // Any load moves every score a little. Only a change to a holder of a term is a cause.
        let then = self.then()?;
        let holders = |view: &View| -> Result<BTreeSet<_>> {
            Ok(view.holders(query, read.valid)?.into_iter().collect())
        };
        let (old, new) = (holders(then)?, holders(self.now)?);
        let mut causes =
            BTreeSet::from_iter(old.symmetric_difference(&new).map(|(address, _)| address));
        // By its meaning or its number, a passage can come or go that holds none of the words.
        let were_hits = BTreeSet::from_iter(read.found.iter().map(|it| &it.address));
        let are_hits = BTreeSet::from_iter(hits.iter().map(|it| &it.passage.address));
        causes.extend(were_hits.symmetric_difference(&are_hits));
        for address in causes {
            let before = then.own(address, read.valid)?;
            self.note(
                Touch::new(How::Missed, read, address, before, self.now.own(address, read.valid)?),
                touches,
            )?;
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
            if stale(self.now)? != stale(self.then()?)? {
                touches.push(Touch::new(
                    How::Derived,
                    read,
                    &before.address,
                    Some(before.clone()),
                    after,
                ));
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
        let passages = new.map_or(&[][..], |found| &found.passages);
        let mut unmatched: BTreeMap<_, _> = passages.iter().map(|it| (&it.address, it)).collect();
        let mut differing = Vec::from_iter(old.iter().flat_map(|found| &found.passages));
        differing.retain(|before| {
            let is_same = unmatched.get(&before.address).is_some_and(|it| it.hash == before.hash);
            !(is_same && unmatched.remove(&before.address).is_some())
        });
        for before in differing {
            let reached = self.follow(before, read.valid)?;
            if reached.is_empty() {
                self.note(
                    Touch::new(how, read, &before.address, Some(before.clone()), None),
                    touches,
                )?;
            }
            for address in &reached {
                let within = unmatched.remove(address).cloned();
                let has_left = within.is_none() && *address != before.address;
                let after = if has_left { self.now.own(address, read.valid)? } else { within };
                let touch = Touch::new(how, read, address, Some(before.clone()), after);
                match has_left {
                    // The same words are a loss to the paragraph that they have left.
                    true => touches.push(touch),
                    false => self.note(touch, touches)?,
                }
            }
        }
        for after in passages.iter().filter(|passage| unmatched.contains_key(&passage.address)) {
            self.note(Touch::new(how, read, &after.address, None, Some(after.clone())), touches)?;
        }
        old.zip(new).map_or(Ok(()), |sides| self.context(read, sides, touches))
    }

    /// Lists a touch, unless its two sides say the same.
    fn note(&self, touch: Touch, touches: &mut Vec<Touch>) -> Result<()> {
        let Touch { address, valid, .. } = &touch;
        let unchanged = match (&touch.before, &touch.after) {
            // An erasure corrects nothing, and what it took cannot be compared.
            (Some(before), _) if self.now.is_erased(address, before.commit) => true,
            (Some(before), Some(after)) => before.says_the_same(after),
            // A new label hides a passage from the decision's reader, and corrects nothing.
            (Some(before), None) if self.now.own(address, *valid)?.is_none() => {
                let hidden = self.now.as_owner()?.own(address, *valid)?;
                hidden.is_some_and(|hidden| hidden.says_the_same(before))
            }
            _ => false,
        };
        touches.extend((!unchanged).then_some(touch));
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
