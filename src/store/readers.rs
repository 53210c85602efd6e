//! From evidence to the records that read it, as roaring bitmaps of log positions.
//!
//! A record is filed under a topic for each thing it read or looked for. A commit notes the topics
//! it touches that have readers. Together they give impact a superset of the affected records,
//! whose size follows what was touched and not the size of the store.

use std::collections::BTreeSet;

use roaring::{RoaringBitmap, RoaringTreemap};

use super::{
    View,
    tables::{Table, Tables, key, last_number, next_part, numbered},
};
use crate::model::{Address, Error, Read, Record, Result, Scope, citation};

/// Every record that read anything.
const ALL: &str = "all";
/// Records whose evidence changed between their reading it and their being sealed.
const BEHIND: &str = "behind";
const SEARCHES: &str = "search";

/// Bitmaps are cut into chunks of 65,536 positions, so that adding a record rewrites little.
const CHUNK_BITS: u32 = 16;

fn passage_topic(address: &Address) -> String {
    format!("passage {address}")
}

fn source_topic(source: &str) -> String {
    format!("source {source}")
}

/// For a citation that missed, or that a new address could resolve differently.
fn citation_topic(source: &str) -> String {
    format!("citation {}", citation::source_key(source).replace('\0', " "))
}

fn topics(read: &Read, into: &mut BTreeSet<String>) {
    let addresses = read.found.iter().map(|found| &found.address);
    for address in addresses.chain(read.passages().map(|passage| &passage.address)) {
        into.extend([passage_topic(address), source_topic(address.source())]);
    }
    match &read.get {
        None => drop(into.insert(SEARCHES.into())),
        Some(asked) if read.found.iter().any(|found| found.address.as_str() == asked) => {}
        Some(asked) => {
            into.extend(citation::splits(asked).iter().map(|(source, _)| citation_topic(source)));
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

impl Tables {
    /// Files the record at `position`. `evidence` is the last commit that changed any.
    pub fn note_reader(&mut self, position: u64, record: &Record, evidence: u64) -> Result<()> {
        if record.reads.is_empty() {
            return Ok(());
        }
        let mut filed = BTreeSet::from([ALL.to_string()]);
        record.reads.iter().for_each(|read| topics(read, &mut filed));
        let scope = serde_json::from_value::<Scope>(record.body["scope"].clone());
        if !scope.is_ok_and(|scope| scope.pin.commit >= evidence) {
            filed.insert(BEHIND.into());
        }
        for topic in filed {
            let chunk = numbered(key(&[&topic]), position >> CHUNK_BITS);
            let stored = self.get(Table::Readers, &chunk)?;
            let mut readers = stored.as_deref().map(bitmap).transpose()?.unwrap_or_default();
            readers.insert((position % (1 << CHUNK_BITS)) as u32);
            let mut bytes = Vec::with_capacity(readers.serialized_size());
            readers.serialize_into(&mut bytes).expect("writing to memory cannot fail");
            self.put(Table::Readers, chunk, bytes);
        }
        Ok(())
    }

    pub fn note_touch(&mut self, commit: u64, touch: Touch) -> Result<()> {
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
        for topic in touched {
            let entry = [&commit.to_be_bytes()[..], &key(&[&topic])].concat();
            let noted = self.get(Table::Touched, &entry)?.is_some();
            if !noted && !self.scan(Table::Readers, &key(&[&topic]))?.is_empty() {
                self.put(Table::Touched, entry, Vec::new());
            }
        }
        Ok(())
    }

    fn readers(&self, topic: &str) -> Result<RoaringTreemap> {
        let mut positions = RoaringTreemap::new();
        for (chunk, bytes) in self.scan(Table::Readers, &key(&[topic]))? {
            let base = last_number(&chunk)? << CHUNK_BITS;
            positions.extend(bitmap(&bytes)?.iter().map(|low| base + u64::from(low)));
        }
        Ok(positions)
    }
}

impl View {
    /// The positions of the records that `commit`, or else any commit, may have touched.
    pub(crate) fn maybe_touched(&self, commit: Option<u64>) -> Result<RoaringTreemap> {
        let tables = self.tables();
        let mut positions = tables.readers(BEHIND)?;
        // An alias lets a citation reach a source under another name.
        for alias in self.controls().aliases.keys() {
            positions |= tables.readers(&citation_topic(alias))?;
        }
        let prefix = commit.map(|commit| commit.to_be_bytes().to_vec()).unwrap_or_default();
        let mut seen = BTreeSet::new();
        // Latest first: a topic's latest touch covers all the readers of its earlier ones.
        for (entry, _) in tables.scan(Table::Touched, &prefix)?.iter().rev() {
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

    /// The positions of the records that read `address` itself.
    pub(crate) fn readers_of(&self, address: &Address) -> Result<RoaringTreemap> {
        self.tables().readers(&passage_topic(address))
    }
}
