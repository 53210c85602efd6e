//! The rows and editions without a publication time that change no answer.
//!
//! They are judged together, since a file may set a value and then correct it: loaded again, each
//! of those rows changes something and the two together nothing. Plain rows bear on their own
//! address alone; editions and repeals on the whole source.

use foldhash::{HashMap, HashSet};

use crate::{
    model::{Address, Edition, Instant, Result, Row},
    store::{
        log::{Entry, Traits},
        read::View,
    },
};

/// What a staged commit wrote.
#[derive(Default)]
pub struct NoOpCandidates {
    /// The addresses that had a history before and got plain rows; true if any is dated.
    addresses: HashMap<Address, bool>,
    /// The sources with editions or repeals, each with its editions' effective dates.
    wholes: HashMap<String, Vec<Instant>>,
    /// One repealed address of each source. It nearly always shows the change by itself.
    repealed: HashMap<String, Address>,
    dated_sources: HashSet<String>,
    any_undated: bool,
    pub retracts: bool,
}

impl NoOpCandidates {
    /// A version at an address that `is_new` in this commit is sure to change an answer.
    pub fn row(&mut self, row: &Row, is_new: bool) {
        let (source, dated) = (row.address.source(), row.published.is_some());
        self.note(source, dated);
        if row.content.is_none() {
            self.wholes.entry(source.into()).or_default();
            self.repealed.insert(source.into(), row.address.clone());
        } else if !is_new {
            *self.addresses.entry(row.address.clone()).or_default() |= dated;
        }
    }

    pub fn edition(&mut self, edition: &Edition) {
        self.note(&edition.source, edition.published.is_some());
        self.wholes.entry(edition.source.clone()).or_default().push(edition.effective);
    }

    /// It changes answers by itself, so nothing beside it can be judged by them.
    pub fn commencement(&mut self, source: &str) {
        self.note(source, true);
    }

    fn note(&mut self, source: &str, dated: bool) {
        self.any_undated |= !dated;
        if dated && !self.dated_sources.contains(source) {
            self.dated_sources.insert(source.into());
        }
    }

    pub fn may_hold_no_ops(&self) -> bool {
        self.any_undated && !self.retracts
    }

    /// `views` are the owner's, before the commit and after it.
    pub fn no_ops(&self, views: &(View, View)) -> Result<NoOps> {
        let mut no_ops = NoOps::default();
        for (source, dates) in
            self.wholes.iter().filter(|(it, _)| !self.dated_sources.contains(*it))
        {
            if let Some(repealed) = self.repealed.get(source)
                && !same_answers(views, &views.1.family(repealed)?)?
            {
                continue;
            }
            let root = Address::join(source, "");
            if same_answers(views, &views.1.family(&root)?)? && same_order(views, &root, dates)? {
                no_ops.sources.insert(source.clone());
            }
        }
        for (address, _) in self.addresses.iter().filter(|(_, dated)| !**dated) {
            if !self.wholes.contains_key(address.source())
                && same_answers(views, std::slice::from_ref(address))?
            {
                no_ops.addresses.insert(address.clone());
            }
        }
        Ok(no_ops)
    }
}

#[derive(Default)]
pub struct NoOps {
    sources: HashSet<String>,
    addresses: HashSet<Address>,
}

impl NoOps {
    pub fn is_empty(&self) -> bool {
        self.sources.is_empty() && self.addresses.is_empty()
    }

    pub fn has_source(&self, source: &str) -> bool {
        self.sources.contains(source)
    }

    pub fn has(&self, address: &Address) -> bool {
        self.addresses.contains(address) || self.has_source(address.source())
    }
}

fn same_answers((before, after): &(View, View), addresses: &[Address]) -> Result<bool> {
    fn answer(entry: &Entry) -> impl PartialEq {
        let Traits { edition, parent, labels, derived_from, aliases, .. } = &*entry.traits;
        (entry.content, edition, parent, labels, derived_from, aliases)
    }
    for address in addresses {
        let (old, new) = (before.timeline(address)?, after.timeline(address)?);
        let [old, new] = [&old, &new].map(|timeline| {
            timeline.stated().map(|(at, entry)| (at.span, at.version().is_some(), answer(entry)))
        });
        if !old.eq(new) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn same_order(views: &(View, View), source: &Address, dates: &[Instant]) -> Result<bool> {
    for date in dates {
        let order = |view: &View| -> Result<Vec<_>> {
            Ok(view
                .outline(source, *date)?
                .into_iter()
                .map(|(_, version)| version.address)
                .collect())
        };
        if order(&views.0)? != order(&views.1)? {
            return Ok(false);
        }
    }
    Ok(true)
}
