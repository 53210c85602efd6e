//! Applies the assertions of one view in load order, giving each address its timeline.
//!
//! What a view holds never changes, so results are kept, and shared by views that hold the same.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use super::{
    entry::{EditionEntry, Entry, Stamp, Stated},
    tables::{Table, Tables, decode, key},
    timeline::{Segment, State, Timeline, subtract},
};
use crate::model::{Address, Instant, Result, Span};

/// Bounds the memory of a resolver that is asked about many addresses.
const MAX_REMEMBERED: usize = 400_000;

type Entries = Arc<Vec<Arc<Entry>>>;

/// The editions of one source, in load order.
pub struct Editions {
    pub all: Vec<EditionEntry>,
    /// For each, where no whole edition loaded before it beats it.
    wins: Vec<Vec<Span>>,
}

fn beats(one: &EditionEntry, other: &EditionEntry) -> bool {
    let later = one.dated && other.dated && one.stamp.published > other.stamp.published;
    one.effective > other.effective || (one.effective == other.effective && later)
}

/// Where an edition outranks others. A whole one that has lapsed still keeps older ones out.
fn reach(edition: &EditionEntry) -> Span {
    Span::new(edition.effective, edition.valid_to.filter(|_| edition.partial))
}

impl Editions {
    fn new(all: Vec<EditionEntry>) -> Self {
        let wins = all.iter().enumerate().map(|(index, edition)| {
            let rivals = all[..index].iter().filter(|old| !old.partial && beats(old, edition));
            subtract(vec![reach(edition)], rivals.map(reach))
        });
        Self { wins: wins.collect(), all }
    }

    /// The whole edition that wins at `valid`.
    pub fn governing(&self, valid: Instant) -> Option<&EditionEntry> {
        let latest_first = self.all.iter().zip(&self.wins).rev();
        let mut whole = latest_first.filter(|(edition, _)| !edition.partial);
        let wins = |spans: &[Span]| spans.iter().any(|span| span.contains(valid));
        whole.find(|(_, spans)| wins(spans)).map(|(edition, _)| edition)
    }
}

/// An address whose timeline is being worked out.
struct Member<'a> {
    address: Address,
    entries: Entries,
    parents: BTreeSet<String>,
    timeline: Timeline,
    /// The partial editions so far that name it.
    partials: Vec<&'a EditionEntry>,
}

impl<'a> Member<'a> {
    fn apply_edition(&mut self, edition: &'a EditionEntry, wins: &[Span]) {
        let position = edition.stamp.position;
        let next = self.entries.partition_point(|entry| entry.stamp.position < position);
        let state = match self.entries.get(next) {
            Some(entry) if entry.stated == Stated::Edition(position) => {
                State::Version(entry.clone())
            }
            _ if edition.partial => return,
            _ => State::Absent,
        };
        let rivals = self.partials.iter().filter(|old| beats(old, edition));
        let in_force = Span::new(edition.effective, edition.valid_to);
        let by_row = |segment: &Segment| match &segment.state {
            State::Version(entry) => entry.is_row(),
            State::Repealed => true,
            State::Absent => false,
        };
        for span in subtract(wins.to_vec(), rivals.map(|old| reach(old))) {
            self.timeline.paint(span.intersect(in_force), state.clone());
            for lapsed in span.without(in_force) {
                self.timeline.paint_around(lapsed, &State::Absent, by_row);
            }
        }
        if edition.partial {
            self.partials.push(edition);
        }
    }
}

/// Carries a repeal from `family[top]` down to the members beneath it.
fn cascade(family: &mut [Member], top: usize, span: Span) {
    if family[top].address.paragraph().is_none() {
        for member in family.iter_mut() {
            member.timeline.paint(span, State::Repealed);
        }
        return;
    }
    let (mut todo, mut done) = (vec![(top, span)], BTreeSet::new());
    while let Some((index, span)) = todo.pop() {
        if !done.insert((index, span.from, span.to)) {
            continue;
        }
        let parent = family[index].address.key().to_string();
        let elsewhere = |segment: &Segment| {
            segment.version().is_some_and(|entry| entry.parent.as_ref() != Some(&parent))
        };
        for (index, child) in family.iter_mut().enumerate() {
            if child.parents.contains(&parent) {
                let painted = child.timeline.paint_around(span, &State::Repealed, elsewhere);
                todo.extend(painted.into_iter().map(|span| (index, span)));
            }
        }
    }
}

#[derive(Default)]
struct Memory {
    editions: HashMap<String, Arc<Editions>>,
    entries: HashMap<Address, Entries>,
    timelines: HashMap<Address, Arc<Timeline>>,
}

pub struct Resolver {
    pub commit: u64,
    /// An erasure is the one thing that changes what a view holds.
    pub last_erasure: Option<u64>,
    known: Instant,
    retracted: BTreeSet<u64>,
    /// Keeps only the editions and rows of this name.
    only: Option<String>,
    memory: Mutex<Memory>,
}

impl Resolver {
    pub fn new(commit: u64, known: Instant, retracted: BTreeSet<u64>) -> Self {
        Self { commit, known, retracted, last_erasure: None, only: None, memory: Mutex::default() }
    }

    /// The same view, as if nothing had been loaded but the editions and rows called `name`.
    pub fn only(&self, name: &str) -> Self {
        let whole = Self::new(self.commit, self.known, self.retracted.clone());
        Self { only: Some(name.into()), ..whole }
    }

    pub fn holds_the_same(&self, other: &Self) -> bool {
        (self.commit, self.known, self.last_erasure)
            == (other.commit, other.known, other.last_erasure)
            && self.retracted == other.retracted
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        let mut memory = self.memory.lock().unwrap_or_else(PoisonError::into_inner);
        if memory.entries.len() > MAX_REMEMBERED {
            *memory = Memory::default();
        }
        memory
    }

    fn keeps(&self, stamp: &Stamp, name: &Option<String>) -> bool {
        (self.only.is_none() || self.only == *name)
            && stamp.commit <= self.commit
            && stamp.published <= self.known
            && !self.retracted.contains(&stamp.commit)
    }

    pub fn editions(&self, tables: &Tables, source: &str) -> Result<Arc<Editions>> {
        if let Some(editions) = self.memory().editions.get(source) {
            return Ok(editions.clone());
        }
        let stored = tables.scan(Table::Editions, &key(&[source]))?;
        let all = stored.iter().map(|(_, bytes)| decode::<EditionEntry>(bytes));
        let mut all = all.collect::<Result<Vec<_>>>()?;
        all.retain(|edition| self.keeps(&edition.stamp, &edition.name));
        let editions = Arc::new(Editions::new(all));
        self.memory().editions.insert(source.into(), editions.clone());
        Ok(editions)
    }

    /// The view's assertions about `address`, in load order.
    pub fn entries(&self, tables: &Tables, address: &Address) -> Result<Entries> {
        if let Some(entries) = self.memory().entries.get(address) {
            return Ok(entries.clone());
        }
        let mut entries = Vec::new();
        for (_, bytes) in tables.scan(Table::Entries, &key(&[address.source(), address.key()]))? {
            let entry: Entry = decode(&bytes)?;
            if self.keeps(&entry.stamp, &entry.edition) {
                entries.push(Arc::new(entry));
            }
        }
        let entries = Arc::new(entries);
        self.memory().entries.insert(address.clone(), entries.clone());
        Ok(entries)
    }

    /// `address` first, then everything that it has ever lain beneath, the bare source included.
    pub fn lineage(&self, tables: &Tables, address: &Address) -> Result<Vec<Address>> {
        let mut lineage = vec![address.clone()];
        let mut seen = BTreeSet::from([address.key().to_string()]);
        let mut next = 0;
        while let Some(member) = lineage.get(next) {
            let entries = self.entries(tables, member)?;
            for parent in entries.iter().filter_map(|entry| entry.parent.as_deref()).chain([""]) {
                if !seen.contains(parent) {
                    seen.insert(parent.into());
                    lineage.push(Address::join(address.source(), parent));
                }
            }
            next += 1;
        }
        Ok(lineage)
    }

    pub fn timeline(&self, tables: &Tables, address: &Address) -> Result<Arc<Timeline>> {
        if let Some(timeline) = self.memory().timelines.get(address) {
            return Ok(timeline.clone());
        }
        let timeline = Arc::new(self.work_out(tables, address)?);
        self.memory().timelines.insert(address.clone(), timeline.clone());
        Ok(timeline)
    }

    fn work_out(&self, tables: &Tables, address: &Address) -> Result<Timeline> {
        let editions = self.editions(tables, address.source())?;
        let mut lineage = Vec::new();
        for address in self.lineage(tables, address)? {
            lineage.push((self.entries(tables, &address)?, address));
        }
        // What lies above matters only through its repeals.
        if !lineage[1..].iter().any(|(entries, _)| entries.iter().any(|entry| entry.is_repeal())) {
            lineage.truncate(1);
        }
        let mut rows = Vec::new();
        let mut family = Vec::new();
        for (index, (entries, address)) in lineage.into_iter().enumerate() {
            rows.extend(entries.iter().filter_map(|entry| match entry.stated {
                Stated::Row(from, end) => Some((index, from, end, entry.clone())),
                Stated::Edition(_) => None,
            }));
            let parents = entries.iter().filter_map(|entry| entry.parent.clone()).collect();
            let (timeline, partials) = Default::default();
            family.push(Member { address, entries, parents, timeline, partials });
        }
        rows.sort_by_key(|(.., entry)| entry.stamp.position);

        let mut waiting = editions.all.iter().zip(&editions.wins).peekable();
        let mut editions_before = |position: u64, family: &mut [_]| {
            while let Some((edition, wins)) =
                waiting.next_if(|(edition, _)| edition.stamp.position < position)
            {
                family.iter_mut().for_each(|member| Member::apply_edition(member, edition, wins));
            }
        };
        for (index, from, end, entry) in rows {
            editions_before(entry.stamp.position, &mut family);
            let span = family[index].timeline.apply_row(from, end, &entry);
            if entry.is_repeal() && index > 0 {
                cascade(&mut family, index, span);
            }
        }
        editions_before(u64::MAX, &mut family);
        Ok(family.swap_remove(0).timeline)
    }

    /// Takes in a row that has just been written to the overlay, so that a load of many rows for
    /// one address does not work out its timeline afresh each time.
    pub fn learn_row(&self, tables: &Tables, address: &Address, entry: Entry) -> Result<()> {
        let entry = Arc::new(entry);
        let entries = self.memory().entries.remove(address);
        let mut new_parent = entry.parent.is_some();
        if let Some(mut entries) = entries {
            new_parent &= !entries.iter().rev().any(|old| old.parent == entry.parent);
            Arc::make_mut(&mut entries).push(entry.clone());
            self.memory().entries.insert(address.clone(), entries);
        }
        let mut stale = match entry.is_repeal() || new_parent {
            true => tables.ever_beneath(address)?,
            false => Vec::new(),
        };
        stale.extend(new_parent.then(|| address.clone()));
        let mut memory = self.memory();
        for address in &stale {
            memory.timelines.remove(address);
        }
        if let (Some(timeline), Stated::Row(from, end)) =
            (memory.timelines.get_mut(address), entry.stated)
        {
            Arc::make_mut(timeline).apply_row(from, end, &entry);
        }
        Ok(())
    }

    /// Forgets everything, after an edition has been written to the overlay.
    pub fn forget(&self) {
        *self.memory() = Memory::default();
    }
}

impl Tables {
    /// Every address that has lain beneath `address` in any view.
    pub fn ever_beneath(&self, address: &Address) -> Result<Vec<Address>> {
        let source = address.source();
        let mut found = BTreeSet::new();
        match address.paragraph() {
            None => {
                // Paragraphs are listed in the table of names, which is smaller than the entries.
                let prefix = key(&[source]);
                for (name, _) in self.scan(Table::Names, &prefix)? {
                    let paragraph = name.rsplit(|byte| *byte == 0).nth(1).unwrap_or_default();
                    found.insert(String::from_utf8_lossy(paragraph).into_owned());
                }
            }
            Some(paragraph) => {
                let mut todo = vec![paragraph.to_string()];
                while let Some(parent) = todo.pop() {
                    let children = self.parts_under(Table::Children, &[source, &parent])?;
                    todo.extend(children.into_iter().filter(|child| found.insert(child.clone())));
                }
                found.remove(paragraph);
            }
        }
        Ok(found.iter().map(|paragraph| Address::join(source, paragraph)).collect())
    }

    /// Every source that any view holds.
    pub fn sources(&self) -> Result<Vec<String>> {
        let names = self.scan(Table::Sources, &[])?;
        let names = names.iter().filter_map(|(name, _)| name.rsplit(|byte| *byte == 0).nth(1));
        let mut sources: Vec<_> = names.map(|name| String::from_utf8_lossy(name).into()).collect();
        sources.sort();
        Ok(sources)
    }
}
