//! The assertions that one view keeps, and the timelines that they give.
//!
//! What a view holds never changes, so results are kept, and shared by views that hold the same.

use std::{
    collections::BTreeSet,
    sync::{Arc, LazyLock, Mutex, MutexGuard},
};

use foldhash::HashMap;

use super::{
    commencements::Commencements,
    own_dates::Entries,
    painter::{Editions, paint},
    seek::Knowledge,
    timeline::Timeline,
};
use crate::{
    model::{Address, Instant, Labels, Result},
    store::{
        disk::{Table, Tables, decode, key, locked},
        log::{EditionEntry, Entry, Flags, Made, Mark, Stamp, StatedBy, Traits},
    },
};

/// How many assertions a resolver remembers before it starts afresh. Each takes about 400 bytes.
const MAX_REMEMBERED: usize = 150_000;
/// A load remembers only histories this deep, and must hold several of them at once.
const DEEP_FOR_A_LOAD: usize = if cfg!(test) { 2 } else { 24 };
const MAX_REMEMBERED_BY_A_LOAD: usize = 1_000_000;

/// What bears on every address of a source.
#[derive(Clone)]
pub struct Source {
    flags: Flags,
    pub editions: Arc<Editions>,
}

impl Source {
    /// Whether a repeal of something else could reach `address`, which has `flags`.
    pub fn may_cascade(&self, address: &Address, flags: Flags) -> bool {
        (self.flags.has(Flags::REPEALED) && address.paragraph().is_some())
            || (self.flags.has(Flags::REPEALS_BENEATH) && flags.has(Flags::PARENT))
    }

    /// Whether a repeal, or dates of a provision's own, stand at or above an address with `flags`.
    pub fn shadows(&self, flags: Flags) -> bool {
        self.flags.has(Flags::SHADOWED) || flags.has(Flags::SHADOWED)
    }

    /// Whether `address` reads, at any time, just as the whole edition of that time has it.
    pub fn is_even(&self, address: &Address, flags: Flags) -> bool {
        !flags.has(Flags::UNEVEN)
            && !self.shadows(flags)
            && self.editions.commencements.is_empty()
            && !self.editions.may_omit(address.key())
    }
}

/// None for a paragraph of an edition that the view does not keep.
pub fn entry_of(mark: &Mark, mut traits: Arc<Traits>, editions: &Editions) -> Option<Entry> {
    let Mark { position, made, content, .. } = *mark;
    let (stamp, stated) = match made {
        Made::Row(row) => {
            let (commit, recorded, published) = (row.commit, row.recorded, row.published);
            (Stamp { position, commit, recorded, published }, StatedBy::Row(row.from, row.end))
        }
        Made::Edition(by) => {
            let found = editions.all.binary_search_by_key(&by, |edition| edition.stamp.position);
            let edition = &editions.all[found.ok()?];
            Arc::make_mut(&mut traits).edition.clone_from(&edition.name);
            (Stamp { position, ..edition.stamp }, StatedBy::Edition(by))
        }
    };
    let mut entry = Entry { stamp, stated, content, traits };
    editions.commencements.move_row(&mut entry);
    Some(entry)
}

#[derive(Default)]
struct Memory {
    sources: HashMap<String, Source>,
    entries: HashMap<Address, (Flags, Entries)>,
    timelines: HashMap<Address, Arc<Timeline>>,
    weight: usize,
}

/// Whether to keep an assertion, from its address, its stamp, its edition's name and its labels.
pub type Filter =
    Arc<dyn Fn(&Address, &Stamp, Option<&str>, &Labels) -> Result<bool> + Send + Sync>;

pub struct Resolver {
    pub knowledge: Knowledge,
    /// An erasure is the one thing that changes what a view holds.
    pub last_erasure: Option<u64>,
    filter: Option<Filter>,
    loading: bool,
    /// It takes what is dormant for a version.
    wakes: bool,
    /// It keeps a provision out of force until a commencement's later start.
    postpones: bool,
    /// How much it remembers before it starts afresh.
    most: usize,
    memory: Mutex<Memory>,
}

impl Resolver {
    pub fn new(commit: u64, known: Instant, retracted: BTreeSet<u64>) -> Self {
        let knowledge = Knowledge { commit, known, retracted };
        Self {
            knowledge,
            last_erasure: None,
            filter: None,
            loading: false,
            wakes: false,
            postpones: true,
            most: MAX_REMEMBERED,
            memory: Mutex::default(),
        }
    }

    /// Sees all that the store knows, and all that `commit` has staged so far.
    pub fn for_load(commit: u64, retracted: BTreeSet<u64>, filter: Option<Filter>) -> Self {
        Self {
            loading: true,
            most: MAX_REMEMBERED_BY_A_LOAD,
            filter,
            ..Self::new(commit, Instant::MAX, retracted)
        }
    }

    /// The same view, as if nothing had been loaded but what `filter` keeps.
    pub fn filtered(&self, filter: Filter) -> Self {
        let Knowledge { commit, known, retracted } = self.knowledge.clone();
        Self { filter: Some(filter), ..Self::new(commit, known, retracted) }
    }

    /// The same view, as if no provision had dates of its own.
    pub fn waking(&self) -> Self {
        let filter = self.filter.clone().unwrap_or_else(|| Arc::new(|_, _, _, _| Ok(true)));
        Self { wakes: true, ..self.filtered(filter) }
    }

    /// The same view, as if no commencement had put off a provision's start.
    pub fn unpostponed(&self) -> Self {
        Self { wakes: false, postpones: false, ..self.waking() }
    }

    /// The same view, painting each timeline once, however many there are.
    pub fn remembering(&self) -> Self {
        Self { wakes: self.wakes, postpones: self.postpones, most: usize::MAX, ..self.waking() }
    }

    pub fn is_filtered(&self) -> bool {
        self.filter.is_some()
    }

    /// The memory, with room for `weight` more.
    fn memory(&self, weight: usize) -> MutexGuard<'_, Memory> {
        let mut memory = locked(&self.memory);
        if weight > 0 && memory.weight > self.most {
            *memory = Memory::default();
        }
        memory.weight += weight;
        memory
    }

    pub fn keeps(
        &self,
        address: &Address,
        stamp: &Stamp,
        edition: Option<&str>,
        labels: &Labels,
    ) -> Result<bool> {
        if !self.knowledge.keeps(stamp.commit, stamp.published) {
            return Ok(false);
        }
        self.filter.as_ref().map_or(Ok(true), |keeps| keeps(address, stamp, edition, labels))
    }

    /// The source of `address`, which has `flags`.
    pub fn source_of(&self, tables: &Tables, address: &Address, flags: Flags) -> Result<Source> {
        static NONE: LazyLock<Arc<Editions>> =
            LazyLock::new(|| Arc::new(Editions::new(Vec::new())));
        match address.paragraph().is_none() && !flags.has(Flags::EDITIONS) {
            true => Ok(Source { flags, editions: NONE.clone() }),
            false => self.source(tables, address.source()),
        }
    }

    fn source(&self, tables: &Tables, name: &str) -> Result<Source> {
        if let Some(source) = self.memory(0).sources.get(name) {
            return Ok(source.clone());
        }
        let (flags, mut all) = (tables.flags(name)?.unwrap_or_default(), Vec::new());
        let mut commenced = Vec::new();
        if flags.has(Flags::EDITIONS) {
            commenced = tables.commencements(Some(name))?;
            commenced.retain(|it| self.knowledge.keeps(it.stamp.commit, it.stamp.published));
            let root = Address::join(name, "");
            for pair in tables.scan(Table::Editions, &key(&[name])) {
                let edition: EditionEntry = decode(&pair?.1)?;
                if self.keeps(&root, &edition.stamp, edition.name.as_deref(), &edition.labels)? {
                    all.push(edition);
                }
            }
        }
        let commencements = Commencements::new(commenced, &mut all);
        let source =
            Source { flags, editions: Arc::new(Editions::new(all).commenced_by(commencements)) };
        self.memory(source.editions.all.len() + 2).sources.insert(name.into(), source.clone());
        Ok(source)
    }

    pub fn editions(&self, tables: &Tables, source: &str) -> Result<Arc<Editions>> {
        Ok(self.source(tables, source)?.editions)
    }

    /// The view's assertions about `address`, in load order.
    pub fn entries(&self, tables: &Tables, address: &Address) -> Result<Entries> {
        Ok(self.flagged_entries(tables, address)?.1)
    }

    fn remembers(&self, entries: &Entries) -> bool {
        !self.loading || entries.len() >= DEEP_FOR_A_LOAD
    }

    fn flagged_entries(&self, tables: &Tables, address: &Address) -> Result<(Flags, Entries)> {
        if let Some(found) = self.memory(0).entries.get(address) {
            return Ok(found.clone());
        }
        let (flags, marks) = tables.marks(address)?;
        let editions = self.source_of(tables, address, flags)?.editions;
        let (mut entries, mut last) = (Vec::with_capacity(marks.all.len()), None);
        for mark in &marks.all {
            let (_, traits) = match last.take().filter(|(place, _)| *place == mark.traits) {
                Some(same) => last.insert(same),
                None => last.insert((mark.traits, Arc::new(marks.traits(mark)?))),
            };
            if let Some(entry) = entry_of(mark, Arc::clone(traits), &editions)
                && self.keeps(address, &entry.stamp, entry.edition.as_deref(), &entry.labels)?
            {
                entries.push(Arc::new(entry));
            }
        }
        let entries = Arc::new(entries);
        if self.remembers(&entries) {
            self.memory(entries.len() + 2)
                .entries
                .insert(address.clone(), (flags, entries.clone()));
        }
        Ok((flags, entries))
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
        if let Some(timeline) = self.memory(0).timelines.get(address) {
            return Ok(timeline.clone());
        }
        Ok(self.entries_and_timeline(tables, address)?.1)
    }

    pub fn entries_and_timeline(
        &self,
        tables: &Tables,
        address: &Address,
    ) -> Result<(Entries, Arc<Timeline>)> {
        let (flags, entries) = self.flagged_entries(tables, address)?;
        if let Some(timeline) = self.memory(0).timelines.get(address) {
            return Ok((entries, timeline.clone()));
        }
        let source = self.source_of(tables, address, flags)?;
        let mut lineage = vec![(entries.clone(), address.clone())];
        let is_dated = source.editions.have_own_dates || !source.editions.commencements.is_empty();
        if is_dated || source.may_cascade(address, flags) {
            for above in self.lineage(tables, address)?.into_iter().skip(1) {
                lineage.push((self.entries(tables, &above)?, above));
            }
        }
        // What lies above matters only through its repeals and its own dates.
        if !is_dated
            && !lineage[1..]
                .iter()
                .any(|(entries, _)| entries.iter().any(|entry| entry.is_repeal()))
        {
            lineage.truncate(1);
        }
        let mut timeline = paint(&lineage, &source.editions, self.postpones);
        if self.wakes {
            timeline.wake();
        }
        let timeline = Arc::new(timeline);
        if self.remembers(&entries) {
            self.memory(0).timelines.insert(address.clone(), timeline.clone());
        }
        Ok((entries, timeline))
    }

    /// Takes in a row that has just been staged, so that a load of many rows for one address does
    /// not work out its timeline afresh each time.
    pub fn learn_row(&self, tables: &Tables, address: &Address, mut entry: Entry) -> Result<()> {
        let mut memory = self.memory(0);
        let (repeals, mut new_parent) = (entry.is_repeal(), entry.parent.is_some());
        let Memory { sources, entries, timelines, weight } = &mut *memory;
        // A commencement may move the row, which only painting afresh shows.
        if sources.get(address.source()).is_some_and(|it| !it.editions.commencements.is_empty()) {
            timelines.clear();
        }
        if repeals {
            sources.remove(address.source());
        }
        if let Some((flags, entries)) = entries.get_mut(address) {
            *flags = flags.and_if(new_parent, Flags::PARENT);
            new_parent = new_parent && !entries.iter().rev().any(|old| old.parent == entry.parent);
            if let Some(last) = entries.last().filter(|last| last.traits == entry.traits) {
                entry.traits = last.traits.clone();
            }
            let entry = Arc::new(entry);
            if let (Some(timeline), StatedBy::Row(from, end)) =
                (timelines.get_mut(address), entry.stated)
            {
                Arc::make_mut(timeline).apply_row(from, end, &entry);
            }
            Arc::make_mut(entries).push(entry);
            *weight += 1;
        } else {
            timelines.remove(address);
        }
        if (repeals || new_parent) && !timelines.is_empty() {
            for stale in tables.ever_beneath(address)?.iter().chain(new_parent.then_some(address)) {
                timelines.remove(stale);
            }
        }
        Ok(())
    }

    /// Forgets everything, after an edition has been staged.
    pub fn forget(&self) {
        *self.memory(0) = Memory::default();
    }
}

/// The resolvers of the last few states of knowledge, so that views of one share their timelines.
#[derive(Default)]
pub struct SharedResolvers(Mutex<Vec<Arc<Resolver>>>);

impl SharedResolvers {
    const MAX: usize = 8;

    /// A recent resolver that holds the same assertions, else `new`.
    pub fn share(&self, new: Resolver) -> Arc<Resolver> {
        let mut recent = locked(&self.0);
        let same = recent
            .iter()
            .position(|old| old.knowledge == new.knowledge && old.last_erasure == new.last_erasure);
        let resolver = same.map_or_else(|| Arc::new(new), |index| recent.remove(index));
        recent.insert(0, resolver.clone());
        recent.truncate(Self::MAX);
        resolver
    }

    pub fn clear(&self) {
        locked(&self.0).clear();
    }
}

impl Tables {
    /// Every address that has lain beneath `address` in any view.
    pub fn ever_beneath(&self, address: &Address) -> Result<Vec<Address>> {
        let source = address.source();
        let Some(paragraph) = address.paragraph() else {
            return self.paragraphs_of(source).collect();
        };
        let (mut found, mut todo) = (BTreeSet::new(), vec![paragraph.to_string()]);
        while let Some(parent) = todo.pop() {
            let children = self.parts_under(Table::Children, &[source, &parent])?;
            todo.extend(children.into_iter().filter(|child| found.insert(child.clone())));
        }
        found.remove(paragraph);
        Ok(found.iter().map(|paragraph| Address::join(source, paragraph)).collect())
    }

    /// Every source that any view holds.
    pub fn sources(&self) -> Result<Vec<String>> {
        let mut sources = Vec::new();
        for pair in self.scan(Table::Sources, &[]) {
            let (name, _) = pair?;
            let source = name.rsplit(|byte| *byte == 0).nth(1);
            sources.extend(source.map(|source| String::from_utf8_lossy(source).into_owned()));
        }
        sources.sort();
        Ok(sources)
    }
}
