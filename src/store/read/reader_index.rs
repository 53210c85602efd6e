//! From evidence to the records that read it, as roaring bitmaps of log positions.
//!
//! A record is filed under a topic for each thing it read or looked for. A commit notes the topics
//! it touches that have readers. Together they give impact a superset of the affected records,
//! whose size follows what was touched and not the size of the store.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use roaring::{RoaringBitmap, RoaringTreemap};
use serde::Deserialize;

use super::view::View;
use crate::{
    model::{Address, Error, Hash, Pin, Read, Record, Result, citation},
    store::disk::{Table, Tables, key, last_number, next_part},
};

/// Every record that read anything.
const ALL: &str = "all";
/// Records whose evidence changed between their reading it and their being sealed.
const BEHIND: &str = "behind";
const SEARCHES: &str = "search";

/// The log is cut into stretches of 65,536 positions, each with its own bitmaps. Their keys start
/// with the stretch, so the pages that a commit rewrites lie together however long the log is.
const STRETCH_BITS: u32 = 16;
/// Bounds the memory of a large load.
const MAX_TOPICS_REMEMBERED: usize = 100_000;

pub(crate) fn playbook_hash(text: &str) -> Hash {
    Hash::of("playbook", &[text.as_bytes()])
}

pub fn passage_topic(address: &Address) -> String {
    ["passage ", address.as_str()].concat()
}

pub fn source_topic(source: &str) -> String {
    ["source ", source].concat()
}

/// For the runs of a playbook that had no cause for caution, by its name or by the hash of its text.
fn playbook_topic(name: &str) -> String {
    format!("playbook {}", name.replace('\0', " "))
}

/// For a citation that missed, or that a new address could resolve differently.
fn citation_topic(source: &str) -> String {
    format!("citation {}", citation::source_key(source).replace('\0', " "))
}

fn topics(read: &Read, into: &mut Vec<String>) {
    let addresses = read.found.iter().filter(|it| it.head().is_none()).map(|it| &it.address);
    for address in addresses.chain(read.passages().map(|passage| &passage.address)) {
        into.extend([passage_topic(address), source_topic(address.source())]);
    }
    match &read.get {
        None => into.push(SEARCHES.into()),
        Some(asked) if read.found.iter().any(|found| found.address.as_str() == asked) => {}
        Some(asked) => {
            into.extend(
                citation::all_splits(asked).iter().map(|(source, _)| citation_topic(source)),
            );
        }
    }
}

/// What an assertion may have changed.
pub enum Touch<'a> {
    /// An address, and the parent that it now lies beneath.
    Paragraph(&'a Address, Option<&'a str>),
    Source(&'a str),
    Everything,
}

fn bitmap(bytes: &[u8]) -> Result<RoaringBitmap> {
    RoaringBitmap::deserialize_from(bytes).map_err(|_| Error::damaged("a bitmap is malformed"))
}

/// A number, then a topic.
fn numbered_topic(number: u64, topic: &str) -> Vec<u8> {
    [&number.to_be_bytes()[..], &key(&[topic])].concat()
}

/// What one commit reads and touches.
pub struct ReaderIndexer {
    commit: u64,
    /// The stretches of the log that hold any reader.
    stretches: Vec<u64>,
    readers: HashMap<(u64, String), Vec<u32>>,
    touched: HashSet<String>,
}

impl ReaderIndexer {
    pub fn new(tables: &Tables, commit: u64) -> Result<Self> {
        let (readers, touched) = Default::default();
        Ok(Self { commit, stretches: tables.stretches()?, readers, touched })
    }

    /// Files the record at `position`. `evidence` is the last commit that changed any.
    pub fn reader(&mut self, position: u64, record: &Record, evidence: u64) {
        if record.reads.is_empty() {
            return;
        }
        let mut filed = vec![ALL.to_string()];
        record.reads.iter().for_each(|read| topics(read, &mut filed));
        if !Pin::deserialize(&record.body["scope"]["pin"]).is_ok_and(|pin| pin.commit >= evidence) {
            filed.push(BEHIND.into());
        }
        let playbook = &record.body["playbook"];
        if let (Some(name), Some(text)) = (playbook["name"].as_str(), playbook["source"].as_str())
            && record.kind == "manifest"
            && record.body["replies"]["cautions"].is_null()
        {
            filed.extend([playbook_topic(name), playbook_topic(&playbook_hash(text).to_string())]);
        }
        self.file(position, filed);
    }

    pub fn file(&mut self, position: u64, topics: impl IntoIterator<Item = String>) {
        for topic in topics {
            let readers = self.readers.entry((position >> STRETCH_BITS, topic)).or_default();
            readers.push(position as u32);
        }
    }

    pub fn touch(&mut self, tables: &mut Tables, touch: Touch) -> Result<()> {
        if self.stretches.is_empty() {
            return Ok(());
        }
        let (source, mut touched) = match touch {
            Touch::Everything => (None, vec![ALL.into()]),
            Touch::Source(source) => (Some(source), vec![source_topic(source)]),
            Touch::Paragraph(address, parent) => {
                let above = ["", parent.unwrap_or_default(), address.key()];
                let above = above.map(|id| passage_topic(&Address::join(address.source(), id)));
                (Some(address.source()), above.into())
            }
        };
        touched.extend(source.into_iter().flat_map(|name| [citation_topic(name), SEARCHES.into()]));
        if self.touched.len() > MAX_TOPICS_REMEMBERED {
            self.touched.clear();
        }
        for topic in touched.into_iter().filter(|topic| self.touched.insert(topic.clone())) {
            for stretch in self.stretches.iter().rev() {
                if tables
                    .with(Table::Readers, &numbered_topic(*stretch, &topic), |_| Ok(()))?
                    .is_some()
                {
                    tables.put(Table::Touched, numbered_topic(self.commit, &topic), Vec::new());
                    break;
                }
            }
        }
        Ok(())
    }

    pub fn close(&mut self, tables: &mut Tables) -> Result<()> {
        let mut stretches = BTreeSet::from_iter(self.stretches.iter().copied());
        for ((stretch, topic), positions) in self.readers.drain() {
            let key = numbered_topic(stretch, &topic);
            let mut readers = tables.with(Table::Readers, &key, bitmap)?.unwrap_or_default();
            readers.extend(positions);
            let mut bytes = Vec::with_capacity(readers.serialized_size() + 4);
            readers.serialize_into(&mut bytes).expect("writing to memory cannot fail");
            tables.put(Table::Readers, key, bytes);
            stretches.insert(stretch);
        }
        if stretches.len() > self.stretches.len() {
            tables.put_as(Table::Meta, b"stretches", &stretches);
        }
        Ok(())
    }
}

impl Tables {
    fn stretches(&self) -> Result<Vec<u64>> {
        Ok(self.get_as(Table::Meta, b"stretches")?.unwrap_or_default())
    }

    pub fn has_readers(&self) -> Result<bool> {
        Ok(!self.stretches()?.is_empty())
    }

    /// The union of what `find` gives for each stretch.
    fn over_stretches(
        &self,
        find: impl Fn(u64) -> Result<RoaringBitmap>,
    ) -> Result<RoaringTreemap> {
        // A stored bitmap holds the low half of each position, and its stretch gives the high half.
        let mut halves = BTreeMap::<u32, RoaringBitmap>::new();
        for stretch in self.stretches()? {
            let low = find(stretch)?;
            if !low.is_empty() {
                *halves.entry((stretch >> (32 - STRETCH_BITS)) as u32).or_default() |= low;
            }
        }
        Ok(RoaringTreemap::from_bitmaps(halves))
    }

    pub fn readers(&self, topic: &str) -> Result<RoaringTreemap> {
        self.over_stretches(|stretch| {
            Ok(self
                .with(Table::Readers, &numbered_topic(stretch, topic), bitmap)?
                .unwrap_or_default())
        })
    }

    /// Those of every topic that has this start, and a rest that is `wanted`.
    pub fn readers_where(
        &self,
        start: &str,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<RoaringTreemap> {
        self.over_stretches(|stretch| {
            let prefix = [&stretch.to_be_bytes(), start.as_bytes()].concat();
            let mut all = RoaringBitmap::new();
            for pair in self.scan(Table::Readers, &prefix) {
                let (key, stored) = pair?;
                if wanted(next_part(&key, &prefix)?) {
                    all |= bitmap(&stored)?;
                }
            }
            Ok(all)
        })
    }
}

impl View {
    /// The positions of the records whose evidence had changed by the time that they were sealed.
    pub(crate) fn sealed_behind(&self) -> Result<RoaringTreemap> {
        self.tables().readers(BEHIND)
    }

    /// The positions of the earlier records that `commit`, or else any commit, may have touched.
    pub(crate) fn maybe_touched(&self, commit: Option<u64>) -> Result<RoaringTreemap> {
        let tables = self.tables();
        let mut positions = RoaringTreemap::new();
        // An alias lets a citation reach a source under another name.
        for alias in self.controls().aliases.keys() {
            positions |= tables.readers(&citation_topic(alias))?;
        }
        let prefix = commit.map(|commit| commit.to_be_bytes().to_vec()).unwrap_or_default();
        let mut seen = BTreeSet::new();
        // Latest first: a topic's latest touch covers all the readers of its earlier ones.
        for (entry, _) in
            tables.scan(Table::Touched, &prefix).collect::<Result<Vec<_>>>()?.iter().rev()
        {
            let number = entry.get(..8).unwrap_or_default();
            let topic = next_part(entry, number)?;
            if last_number(number)? <= self.pin().commit && seen.insert(topic.to_string()) {
                let mut readers = tables.readers(topic)?;
                readers.remove_range(tables.commit(last_number(number)?)?.records.start..);
                positions |= readers;
            }
        }
        Ok(positions)
    }

    /// The positions of the runs, with no cautions, of the playbook that has this name or hash.
    pub(crate) fn runs_of(&self, playbook: &str) -> Result<RoaringTreemap> {
        self.tables().readers(&playbook_topic(playbook))
    }

    /// The latest visible run of each playbook, by the playbook's name.
    pub(crate) fn latest_runs(&self) -> Result<BTreeMap<String, Record>> {
        let mut topics = BTreeSet::new();
        for stretch in self.tables().stretches()? {
            let number = stretch.to_be_bytes();
            let prefix = [&number[..], playbook_topic("").as_bytes()].concat();
            for pair in self.tables().scan(Table::Readers, &prefix) {
                topics.insert(next_part(&pair?.0, &number)?.to_string());
            }
        }
        let mut runs = BTreeMap::new();
        for topic in topics {
            for position in self.tables().readers(&topic)?.iter().rev() {
                let Some(sealed) =
                    self.record_at(position)?.filter(|it| it.recorded <= self.scope().known)
                else {
                    continue;
                };
                // The other topics are hashes of texts.
                let name = sealed.record.body["playbook"]["name"].as_str();
                if let Some(name) = name.filter(|name| playbook_topic(name) == topic) {
                    runs.insert(name.to_string(), sealed.record);
                }
                break;
            }
        }
        Ok(runs)
    }

    /// The positions of the records that read `address` itself.
    pub(crate) fn readers_of(&self, address: &Address) -> Result<RoaringTreemap> {
        self.tables().readers(&passage_topic(address))
    }
}
