//! The only file that knows redb: byte keys, checked byte values, and writes held in memory.
//!
//! A commit, a dry run and a rebuild all write to the overlay, and read through it. Only
//! [`Writer::commit`] makes an overlay durable, so a refused load cannot leave a trace.

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::Arc,
};

use redb::{ReadableDatabase, ReadableTable};
use serde::{Serialize, de::DeserializeOwned};

use crate::model::{Error, Result};

/// Keys are parts joined by a zero byte; numbers are eight bytes, big-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    /// position → salt, record
    Log,
    /// content id → hash, content
    Content,
    /// name → the head of the log, the layout, the root of a full subtree
    Meta,
    /// hash → content id
    ContentIds,
    /// number → commit
    Commits,
    /// source, paragraph, position → entry
    Entries,
    /// source, position → edition
    Editions,
    /// source, parent, child
    Children,
    /// source, citation key, paragraph
    Names,
    /// source key, source
    Sources,
    /// digest of a row or edition as stated → commit
    Seen,
    /// position → grant, restriction, retraction or alias
    Controls,
    /// idempotency key → commit
    Keys,
    /// record id → position
    Ids,
    /// linked id or kind, position
    Links,
    /// what was read, chunk → bitmap of the records that read it
    Readers,
    /// commit, what was read
    Touched,
}

impl Table {
    pub const ALL: [Self; 17] = {
        use Table::*;
        [
            Log, Content, Meta, ContentIds, Commits, Entries, Editions, Children, Names, Sources,
            Seen, Controls, Keys, Ids, Links, Readers, Touched,
        ]
    };

    pub fn is_derived(self) -> bool {
        !matches!(self, Self::Log | Self::Content)
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

type Bytes = &'static [u8];
pub type Pair = (Vec<u8>, Vec<u8>);
const CHECKSUM_BYTES: usize = 4;

fn definition(name: &str) -> redb::TableDefinition<'_, Bytes, Bytes> {
    redb::TableDefinition::new(name)
}

/// Each part followed by a zero byte, so that a key is a prefix of those beneath it.
pub fn key(parts: &[&str]) -> Vec<u8> {
    parts.iter().flat_map(|part| part.bytes().chain([0])).collect()
}

pub fn numbered(mut key: Vec<u8>, number: u64) -> Vec<u8> {
    key.extend(number.to_be_bytes());
    key
}

/// The number that ends a key.
pub fn last_number(key: &[u8]) -> Result<u64> {
    let bytes = key.last_chunk().ok_or_else(|| Error::damaged("a key is too short"))?;
    Ok(u64::from_be_bytes(*bytes))
}

/// The part of `key` that follows `prefix`.
pub fn next_part<'a>(key: &'a [u8], prefix: &[u8]) -> Result<&'a str> {
    let part = key.get(prefix.len()..).and_then(|rest| rest.split(|byte| *byte == 0).next());
    part.and_then(|part| str::from_utf8(part).ok())
        .ok_or_else(|| Error::damaged("a key is malformed"))
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    rmp_serde::from_slice(bytes)
        .map_err(|cause| Error::damaged(format!("a table entry is malformed: {cause}")))
}

/// redb verifies nothing on reads, so every value ends with a checksum of its key and itself.
fn checksum(key: &[u8], value: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let hash = blake3::Hasher::new().update(key).update(value).finalize();
    std::array::from_fn(|index| hash.as_bytes()[index])
}

fn verified(table: Table, key: &[u8], stored: &[u8]) -> Result<Vec<u8>> {
    match stored.split_last_chunk() {
        Some((value, sum)) if *sum == checksum(key, value) => Ok(value.to_vec()),
        _ => Err(Error::damaged(format!("an entry of table {} fails its checksum", table.name()))
            .with_hint("run `knowable check`")),
    }
}

/// Runs redb, which may panic on a damaged page, and sorts its errors into ours.
fn engine<T>(work: impl FnOnce() -> std::result::Result<T, redb::Error>) -> Result<T> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::damaged(format!("the store's file is damaged: {cause}"))
    };
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(cause @ redb::Error::Corrupted(_))) => Err(damaged(&cause)),
        Ok(Err(cause)) => Err(Error::unavailable(format!("the store is unavailable: {cause}"))),
        Err(_) => Err(damaged(&"a page cannot be read")),
    }
}

/// The database file, shared with any number of other processes.
pub enum File {
    Writable(redb::Database),
    ReadOnly(redb::ReadOnlyDatabase),
}

impl File {
    pub fn open(path: &Path, create: bool) -> Result<Self> {
        let mut builder = redb::Builder::new();
        builder.set_concurrency_mode(redb::ConcurrencyMode::MultiWriter).set_cache_size(256 << 20);
        engine(|| match if create { builder.create(path) } else { builder.open(path) } {
            Ok(database) => Ok(Self::Writable(database)),
            // An auditor's copy may lie on a volume that cannot be written.
            Err(cause) => Ok(Self::ReadOnly(builder.open_read_only(path).map_err(|_| cause)?)),
        })
    }

    /// The tables as last committed by any process.
    pub fn read(&self) -> Result<Tables> {
        let stored = engine(|| {
            let transaction = match self {
                Self::Writable(database) => database.begin_read()?,
                Self::ReadOnly(database) => database.begin_read()?,
            };
            let open = |table: &Table| match transaction.open_table(definition(&table.name())) {
                Ok(table) => Ok(Some(table)),
                Err(redb::TableError::TableDoesNotExist(_)) => Ok(None),
                Err(cause) => Err(cause.into()),
            };
            Table::ALL.iter().map(open).collect()
        })?;
        Ok(Tables { stored, overlay: Default::default(), rebuilding: false })
    }

    /// Waits for any other writer. What is read after this cannot change until the writer ends.
    pub fn write(&self) -> Result<Writer> {
        match self {
            Self::Writable(database) => engine(|| Ok(Writer(database.begin_write()?))),
            Self::ReadOnly(_) => Err(Error::unavailable("the store's file cannot be written")),
        }
    }
}

/// The right to write, held by one process at a time.
pub struct Writer(redb::WriteTransaction);

impl Writer {
    /// Makes the overlay durable: all of it or none.
    pub fn commit(self, tables: &Tables) -> Result<()> {
        engine(move || {
            for (table, writes) in Table::ALL.iter().zip(&tables.overlay) {
                let name = table.name();
                if tables.rebuilding && table.is_derived() {
                    self.0.delete_table(definition(&name))?;
                }
                if writes.is_empty() {
                    continue;
                }
                let mut open = self.0.open_table(definition(&name))?;
                for (key, value) in writes {
                    let stored = [value, &checksum(key, value)[..]].concat();
                    open.insert(key.as_slice(), stored.as_slice())?;
                }
            }
            Ok(self.0.commit()?)
        })
    }
}

/// One consistent state of every table, with any writes not yet committed on top.
#[derive(Clone)]
pub struct Tables {
    stored: Arc<[Option<redb::ReadOnlyTable<Bytes, Bytes>>]>,
    overlay: [BTreeMap<Vec<u8>, Vec<u8>>; Table::ALL.len()],
    rebuilding: bool,
}

impl Tables {
    /// The same log and content, with every derived table empty.
    pub fn without_derived(&self) -> Self {
        let kept = |table: Table| match table.is_derived() {
            true => BTreeMap::new(),
            false => self.overlay[table as usize].clone(),
        };
        Self { stored: self.stored.clone(), overlay: Table::ALL.map(kept), rebuilding: true }
    }

    /// These tables without the overlay.
    pub fn committed(&self) -> Self {
        Self { stored: self.stored.clone(), overlay: Default::default(), rebuilding: false }
    }

    /// Takes in every entry of `other`.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        for table in Table::ALL {
            self.overlay[table as usize].extend(other.scan(table, &[])?);
        }
        Ok(())
    }

    fn stored(&self, table: Table) -> Option<&redb::ReadOnlyTable<Bytes, Bytes>> {
        self.stored[table as usize].as_ref().filter(|_| !(self.rebuilding && table.is_derived()))
    }

    pub fn get(&self, table: Table, key: &[u8]) -> Result<Option<Vec<u8>>> {
        if let Some(value) = self.overlay[table as usize].get(key) {
            return Ok(Some(value.clone()));
        }
        let Some(stored) = self.stored(table) else { return Ok(None) };
        engine(|| Ok(stored.get(key)?.map(|found| verified(table, key, found.value()))))?
            .transpose()
    }

    pub fn get_as<T: DeserializeOwned>(&self, table: Table, key: &[u8]) -> Result<Option<T>> {
        self.get(table, key)?.map(|bytes| decode(&bytes)).transpose()
    }

    /// Every entry whose key starts with `prefix`, in key order.
    pub fn scan(&self, table: Table, prefix: &[u8]) -> Result<Vec<Pair>> {
        let mut pairs = Vec::new();
        if let Some(stored) = self.stored(table) {
            let found = engine(|| {
                let mut found = Vec::new();
                for pair in stored.range(prefix..)? {
                    let (key, value) = pair?;
                    // The key that ends the scan is verified too: damage may have moved it out.
                    let value = verified(table, key.value(), value.value());
                    if value.is_ok() && !key.value().starts_with(prefix) {
                        break;
                    }
                    found.push(value.map(|value| (key.value().to_vec(), value)));
                }
                Ok(found)
            })?;
            pairs = found.into_iter().collect::<Result<_>>()?;
        }
        let written = self.overlay[table as usize].range(prefix.to_vec()..);
        let mut written = written.take_while(|(key, _)| key.starts_with(prefix)).peekable();
        if written.peek().is_some() {
            let mut merged: BTreeMap<_, _> = pairs.into_iter().collect();
            merged.extend(written.map(|(key, value)| (key.clone(), value.clone())));
            pairs = merged.into_iter().collect();
        }
        Ok(pairs)
    }

    /// The part that follows `parts` in each key beneath them, without repeats.
    pub fn parts_under(&self, table: Table, parts: &[&str]) -> Result<Vec<String>> {
        let prefix = key(parts);
        let pairs = self.scan(table, &prefix)?;
        let found = pairs.iter().map(|(key, _)| next_part(key, &prefix));
        let mut found = found.collect::<Result<Vec<_>>>()?;
        found.dedup();
        Ok(found.into_iter().map(String::from).collect())
    }

    pub fn put(&mut self, table: Table, key: Vec<u8>, value: Vec<u8>) {
        self.overlay[table as usize].insert(key, value);
    }

    pub fn put_as(&mut self, table: Table, key: Vec<u8>, value: &impl Serialize) {
        let bytes = rmp_serde::to_vec(value).expect("table entries are plain data");
        self.put(table, key, bytes);
    }
}
