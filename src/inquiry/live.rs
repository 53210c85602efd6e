//! A pinned view that keeps a list of everything asked of it.

use std::collections::BTreeSet;

use super::Evidence;
use crate::{
    model::{Address, Error, Found, Instant, Passage, Query, Read, Record, Result, Scope, wording},
    search::Hit,
    store::{Batch, DECISION_PREFIX, Resolution, Sealed, View},
};

/// A chain of parameters longer than this counts as stale rather than being followed.
const MAX_DERIVATION_DEPTH: usize = 64;

/// A pinned view that records every read, misses and searches included, for a manifest.
pub struct Inquiry {
    view: View,
    reads: Vec<Read>,
    key: Option<String>,
}

impl View {
    /// Starts recording reads of this view.
    pub fn inquiry(&self) -> Inquiry {
        Inquiry { view: self.clone(), reads: Vec::new(), key: None }
    }

    /// One `get`, without checking any pin.
    pub(crate) fn ask(&self, citation: &str, valid: Instant) -> Result<Read> {
        let mut read = Read { get: Some(citation.into()), ..Read::empty(valid) };
        if let Some(passage) = self.leaf(citation, valid)? {
            let address = passage.address.clone();
            read.found.push(Found { address, passages: vec![passage], score: None });
            return Ok(read);
        }
        match self.resolve(citation, valid)? {
            Resolution::Ambiguous(candidates) => read.candidates = candidates,
            Resolution::One(address) => match self.find(&address, valid)? {
                Some(found) => read.found.push(found),
                None => read.nearest = self.nearest(&address, valid)?.into_iter().next(),
            },
            Resolution::Unknown => read.found.extend(self.decision(citation)?),
        }
        Ok(read)
    }

    /// One search, without checking any pin.
    pub(crate) fn ask_search(&self, query: &Query, valid: Instant) -> Result<Read> {
        let mut read = Read { search: Some(query.clone()), ..Read::empty(valid) };
        for Hit { score, passage } in self.search(query, valid)? {
            let found = self.find(&passage.address, valid)?;
            read.found.extend(found.map(|found| Found { score: Some(score.to_string()), ..found }));
        }
        Ok(read)
    }

    /// An earlier decision, if `citation` names one that was sealed by the view's known time.
    fn decision(&self, citation: &str) -> Result<Option<Found>> {
        let Some(id) = citation.trim().strip_prefix(DECISION_PREFIX) else { return Ok(None) };
        let sealed = self.record(id)?.filter(|sealed| {
            sealed.record.kind == "manifest" && sealed.recorded <= self.scope().known
        });
        Ok(sealed.map(|sealed| Found {
            address: sealed.address(),
            passages: vec![sealed.as_passage()],
            score: None,
        }))
    }
}

impl Inquiry {
    /// Makes a retry safe: the same request with the same key seals once.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Like [`View::get`], and recorded. An ambiguous citation is a miss.
    pub fn read(&mut self, citation: impl AsRef<str>, valid: Instant) -> Result<Vec<Passage>> {
        Ok(Evidence::get(self, citation.as_ref(), valid)?.passages().cloned().collect())
    }

    /// Like [`View::search`], and recorded.
    pub fn find(&mut self, query: &Query, valid: Instant) -> Result<Vec<Hit>> {
        Evidence::search(self, query, valid)?;
        self.view.search(query, valid)
    }

    /// The pinned wording beneath `citation` that differs from what is in force.
    pub(crate) fn stale(mut self, citation: &str) -> Result<Vec<Address>> {
        let valid = self.valid();
        Ok(Evidence::get(&mut self, citation, valid)?.stale)
    }

    /// The same view and reads, to seal without giving these up.
    pub(crate) fn duplicate(&self) -> Self {
        Self { view: self.view.clone(), reads: self.reads.clone(), key: self.key.clone() }
    }

    pub(crate) fn view(&self) -> &View {
        &self.view
    }

    pub(crate) fn scope(&self) -> &Scope {
        self.view.scope()
    }

    /// The valid time of a read that names none.
    pub(crate) fn valid(&self) -> Instant {
        self.view.valid()
    }

    /// Commits `record` with this inquiry's reader and reads.
    pub(crate) fn seal(mut self, record: Record) -> Result<Sealed> {
        if self.view.is_imagined() {
            return Err(Error::input("nothing can be sealed on evidence that was never loaded"));
        }
        let (store, key) = (self.view.store().clone(), self.key.take());
        store.seal(key.into_iter().fold(Batch::new().record(self.signed(record)), Batch::key))
    }

    /// `record` with this inquiry's reader and reads.
    pub(crate) fn signed(self, record: Record) -> Record {
        let actor = record.actor.or(self.scope().access.reader.clone());
        Record { actor, reads: self.reads, ..record }
    }

    /// Lists `read`, then reads the wording that its parameters pin, and theirs in turn.
    /// `followed` holds the pins checked so far, since chains can meet or loop.
    fn note(
        &mut self,
        mut read: Read,
        followed: &mut BTreeSet<(Address, Address)>,
    ) -> Result<Read> {
        let at = self.reads.len();
        self.reads.push(read.clone());
        let mut stale = BTreeSet::new();
        for passage in read.passages() {
            for basis in &passage.derived_from {
                if !followed.insert((passage.address.clone(), basis.address.clone())) {
                    continue;
                }
                let check = Read {
                    get: Some(basis.address.to_string()),
                    found: self.view.find(&basis.address, read.valid)?.into_iter().collect(),
                    via: [read.via.as_slice(), &[passage.address.to_string()]].concat(),
                    ..Read::empty(read.valid)
                };
                let holds = check.found.iter().any(|f| wording(&f.passages) == basis.wording);
                let too_deep = read.via.len() >= MAX_DERIVATION_DEPTH;
                if !holds || too_deep {
                    stale.insert(basis.address.clone());
                }
                if !too_deep {
                    stale.extend(self.note(check, followed)?.stale);
                }
            }
        }
        read.stale = stale.into_iter().collect();
        self.reads[at].stale = read.stale.clone();
        Ok(read)
    }
}

impl Evidence for Inquiry {
    fn get(&mut self, citation: &str, valid: Instant) -> Result<Read> {
        self.note(self.view.ask(citation, valid)?, &mut BTreeSet::new())
    }

    fn search(&mut self, query: &Query, valid: Instant) -> Result<Read> {
        self.note(self.view.ask_search(query, valid)?, &mut BTreeSet::new())
    }

    fn basis(&mut self, holder: &str, citation: &str, valid: Instant) -> Result<Read> {
        let read = self.view.ask(citation, valid)?;
        self.note(Read { via: vec![holder.into()], nearest: None, ..read }, &mut BTreeSet::new())
    }

    fn reads(&self) -> &[Read] {
        &self.reads
    }
}
