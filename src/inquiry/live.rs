//! A pinned view that keeps a list of everything asked of it.

use std::collections::BTreeSet;

use super::{
    Evidence,
    cautions::{Caution, Watched},
};
use crate::{
    model::{
        Access, Address, Basis, Error, Found, Instant, Moment, Passage, Query, Read, Record,
        Refusal, Result, Scope, straddled,
    },
    search::Hit,
    store::{AsOf, Batch, DECISION_PREFIX, Resolution, Sealed, Store, View},
};

/// A chain of parameters longer than this counts as stale rather than being followed.
const MAX_DERIVATION_DEPTH: usize = 64;

/// A pinned view that records every read, misses and searches included, for a manifest.
pub struct Inquiry {
    view: View,
    reads: Vec<Read>,
    key: Option<String>,
    /// The valid time that was last asked for, as it was written.
    moment: Moment,
    pub(super) refused: Vec<RefusedChunk>,
}

/// A chunk that was offered with a hash that is not in force.
#[derive(Clone)]
pub(super) struct RefusedChunk {
    pub citation: String,
    pub address: Option<Address>,
    /// How many reads had been made by then.
    pub reads: usize,
}

/// Refuses a read at an instant whose own calendar day would give another answer than its UTC day.
pub(crate) fn check_day(moment: Moment, ask: impl Fn(Instant) -> Result<Read>) -> Result<()> {
    let Some(own) = moment.own_day() else { return Ok(()) };
    let (in_utc, on_own_day) = (ask(moment.start())?, ask(own)?);
    straddled(&in_utc, &on_own_day).map_or(Ok(()), |source| {
        let (own, utc) = (own.date(), moment.start().date());
        Err(Error::input(format!("that instant is on {own} where it was written and on {utc} in UTC, and {source} changes between the two"))
            .with_hint("give a plain date, or load the source with --zone to say where its days begin"))
    })
}

impl View {
    /// Starts recording reads of this view.
    pub fn inquiry(&self) -> Inquiry {
        Inquiry {
            view: self.clone(),
            reads: Vec::new(),
            key: None,
            moment: self.moment(),
            refused: Vec::new(),
        }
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
            Resolution::Range(addresses) => {
                let passages = self.read_all(&addresses, valid)?;
                let address = passages.first().map(|first| first.address.clone());
                read.found.extend(address.map(|address| Found { address, passages, score: None }));
            }
            Resolution::One(address) => match self.find(&address, valid)? {
                Some(found) => read.found.push(found),
                None => read.nearest = self.nearest(&address, valid)?.into_iter().next(),
            },
            Resolution::Unknown => read.found.extend(self.decision(citation)?),
        }
        Ok(read)
    }

    /// Like [`Self::ask`], and `alone` leaves out the paragraphs beneath what is found.
    pub(crate) fn ask_for(&self, citation: &str, alone: bool, valid: Instant) -> Result<Read> {
        if !alone {
            return self.ask(citation, valid);
        }
        let mut read = Read { get: Some(citation.into()), alone, ..Read::empty(valid) };
        match self.resolve(citation, valid)? {
            Resolution::One(address) => read.found.extend(self.find_alone(&address, valid)?),
            _ => read = Read { alone, ..self.ask(citation, valid)? },
        }
        Ok(read)
    }

    pub(crate) fn find_alone(&self, address: &Address, valid: Instant) -> Result<Option<Found>> {
        let own = self.own(address, valid)?;
        Ok(own.map(|own| Found { address: address.clone(), passages: vec![own], score: None }))
    }

    /// One search, without checking any pin.
    pub(crate) fn ask_search(&self, query: &Query, valid: Instant) -> Result<Read> {
        let query = &self.with_meaning(query)?;
        let mut read = Read { search: Some(query.clone()), ..Read::empty(valid) };
        for Hit { score, passage, .. } in self.search(query, valid)? {
            let found = self.find_hit(query, &passage.address, valid)?;
            read.found.extend(found.map(|found| Found { score: Some(score.to_string()), ..found }));
        }
        Ok(read)
    }

    /// What a search for `query` shows of a hit at `address`.
    pub(crate) fn find_hit(
        &self,
        query: &Query,
        address: &Address,
        valid: Instant,
    ) -> Result<Option<Found>> {
        if query.hits_alone { self.find_alone(address, valid) } else { self.find(address, valid) }
    }

    /// Whether this view, opened after `earlier`, would give all the same answers.
    pub(crate) fn shows_the_same_as(&self, earlier: &Self) -> bool {
        let (now, then) = (self.scope(), earlier.scope());
        (&now.pin, now.known, self.moment()) == (&then.pin, then.known, earlier.moment())
            && now.access.grants == then.access.grants
            && self.narrowed_since(&then.access).is_none()
    }

    /// How this view may show less than one opened earlier with `access`, if it may.
    fn narrowed_since(&self, access: &Access) -> Option<&'static str> {
        let now = &self.scope().access;
        let restricted = now.reader.is_some() && self.access_since(now.commit) > access.commit;
        if restricted || !access.grants.is_subset(&now.grants) {
            return Some("access rules changed");
        }
        (self.last_erasure() > Some(access.commit)).then_some("something was erased")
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

    /// Like [`View::get`], and recorded even if it finds nothing or is ambiguous.
    ///
    /// An inquiry keeps the grants that it began with. Once its reader loses one, or anything is
    /// restricted or erased, it reads no more, and can only be sealed.
    pub fn read(&mut self, citation: impl AsRef<str>, valid: Instant) -> Result<Vec<Passage>> {
        self.check_may_read()?;
        Ok(self.look_up(citation.as_ref(), valid)?.passages().cloned().collect())
    }

    /// Like [`View::search`], and recorded: each hit, and nothing beneath it.
    pub fn find(&mut self, query: &Query, valid: Instant) -> Result<Vec<Hit>> {
        self.check_may_read()?;
        let read = self.search(&Query { hits_alone: true, ..query.clone() }, valid)?;
        let hit = |mut found: Found| {
            Some(Hit { score: found.score?.parse().ok()?, passage: found.passages.pop()? })
        };
        Ok(read.found.into_iter().filter_map(hit).collect())
    }

    /// A `get` for someone who can be asked again, so that an ambiguous citation is an error.
    pub(crate) fn look_up(&mut self, citation: &str, valid: Instant) -> Result<Read> {
        let read = self.get(citation, valid)?;
        if !read.candidates.is_empty() {
            Resolution::Ambiguous(read.candidates.clone()).single(citation)?;
        }
        Ok(read)
    }

    pub(crate) fn check_may_read(&self) -> Result<()> {
        self.present()?
            .narrowed_since(&self.scope().access)
            .map_or(Ok(()), |what| Err(overtaken(what)))
    }

    fn present(&self) -> Result<View> {
        self.view.store().view(self.scope().access.to_reader(), AsOf::now())
    }

    /// This inquiry without its view, which would keep the store's file from reusing pages.
    pub(crate) fn park(self) -> Parked {
        Parked {
            scope: self.scope().clone(),
            valid: self.view.moment(),
            token: self.view.token().map(String::from),
            reads: self.reads,
            key: self.key,
            refused: self.refused,
        }
    }

    /// The same view and reads, to seal without giving these up.
    pub(crate) fn duplicate(&self) -> Self {
        Self {
            view: self.view.clone(),
            reads: self.reads.clone(),
            key: self.key.clone(),
            refused: self.refused.clone(),
            ..*self
        }
    }

    /// The valid time for the next reads, which refuse it if its day is in doubt.
    pub(crate) fn asking_at(&mut self, moment: Moment) -> Instant {
        self.moment = moment;
        self.view.valid_time(moment)
    }

    fn check_day(&self, valid: Instant, ask: impl Fn(Instant) -> Result<Read>) -> Result<()> {
        if valid == self.view.valid_time(self.moment) {
            check_day(self.moment, ask)
        } else {
            Ok(())
        }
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
        let (view, reader) = (self.view.clone(), self.scope().access.to_reader());
        let present = || view.store().view(reader.clone(), AsOf::now());
        let (key, record) = (self.key.take(), self.signed(record));
        // A judgment's authors are shown more than it comes to rest on.
        let (reads, was_shown_more) = (record.reads.clone(), record.kind == "judgment");
        let sealed =
            view.seal(Batch::new().key_of(&reader, key).record(record), || match present()? {
                now if was_shown_more && now.last_erasure() != view.last_erasure() => {
                    Err(overtaken("something was erased"))
                }
                now if !now.may_see_reads(&reads)? => Err(overtaken("access rules changed")),
                _ => Ok(()),
            })?;
        // A retry gives what was sealed before, which its reader may have lost the right to see.
        match present()?.may_see_reads(&sealed.record.reads)? {
            true => Ok(sealed),
            false => Err(Error::refused(Refusal::NotFound, "no decision has this id")),
        }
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
                if basis.address.as_str() == Basis::WITHHELD {
                    stale.insert(basis.address.clone());
                    continue;
                }
                if !followed.insert((passage.address.clone(), basis.address.clone())) {
                    continue;
                }
                let pinned = self.view.check_pin(passage, basis, read.valid)?;
                let holds = pinned.holds;
                let check = Read {
                    get: Some(basis.address.to_string()),
                    found: pinned.found.into_iter().collect(),
                    lead_ins: pinned.lead_ins,
                    via: [read.via.as_slice(), &[passage.address.to_string()]].concat(),
                    ..Read::empty(read.valid)
                };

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

fn overtaken(what: &str) -> Error {
    Error::refused(Refusal::Conflict, format!("{what} while this inquiry was open"))
        .with_hint("open a new inquiry")
}

/// An inquiry between two requests.
pub(crate) struct Parked {
    scope: Scope,
    valid: Moment,
    token: Option<String>,
    reads: Vec<Read>,
    key: Option<String>,
    refused: Vec<RefusedChunk>,
}

impl Parked {
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// Lends `work` the inquiry, on the view and with the access that it began with.
    pub fn with<T>(
        &mut self,
        store: &Store,
        work: impl FnOnce(&mut Inquiry) -> Result<T>,
    ) -> Result<T> {
        let Scope { pin, known, access } = &self.scope;
        let as_of = AsOf::pin(pin.clone()).known(*known).valid_as_written(self.valid);
        let view = store
            .view(access.to_reader(), AsOf::now())?
            .reopen(&as_of, access)?
            .for_token(self.token.as_deref());
        let mut inquiry = Inquiry {
            view,
            reads: std::mem::take(&mut self.reads),
            key: self.key.clone(),
            moment: self.valid,
            refused: std::mem::take(&mut self.refused),
        };
        let outcome = work(&mut inquiry);
        self.reads = inquiry.reads;
        self.refused = inquiry.refused;
        outcome
    }
}

impl Evidence for Inquiry {
    fn get(&mut self, citation: &str, valid: Instant) -> Result<Read> {
        self.check_day(valid, |at| self.view.ask(citation, at))?;
        self.note(self.view.ask(citation, valid)?, &mut BTreeSet::new())
    }

    fn get_alone(&mut self, citation: &str, valid: Instant) -> Result<Read> {
        self.check_day(valid, |at| self.view.ask_for(citation, true, at))?;
        self.note(self.view.ask_for(citation, true, valid)?, &mut BTreeSet::new())
    }

    fn search(&mut self, query: &Query, valid: Instant) -> Result<Read> {
        self.check_day(valid, |at| self.view.ask_search(query, at))?;
        self.note(self.view.ask_search(query, valid)?, &mut BTreeSet::new())
    }

    fn basis(&mut self, holder: &str, citation: &str, valid: Instant) -> Result<Read> {
        self.check_day(valid, |at| self.view.ask(citation, at))?;
        let mut read = self.view.ask(citation, valid)?;
        if let Some(head) =
            read.found.first().and_then(Found::head).filter(|_| self.view.minds_context())
        {
            read.lead_ins = self.view.at(valid).lead_ins(head)?;
        }
        self.note(Read { via: vec![holder.into()], nearest: None, ..read }, &mut BTreeSet::new())
    }

    fn cautions(&self, playbook: &Watched, from: usize) -> Result<Vec<Caution>> {
        self.view.cautions(playbook, &self.reads[from..])
    }

    fn valid_time(&self, moment: Moment) -> Instant {
        self.view.valid_time(moment)
    }

    fn reads(&self) -> &[Read] {
        &self.reads
    }
}
