//! The truth: records under a Merkle tree, and the content that they name.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    Control,
    bodies::{CommitBody, FORMAT, RequestBody, StoreBody},
    entry::Commit,
    index::Indexer,
    tables::{Table, Tables, last_number},
};
use crate::model::{
    Content, Error, Hash, Instant, Record, Result, canonical,
    merkle::{self, Frontier, SALT_BYTES},
};

/// The shape of the derived tables. A store with another is rebuilt from its log on opening.
pub const LAYOUT: u32 = 3;

/// The kind that a record reads as once only its leaf is left.
pub const ERASED: &str = "erased";

/// Records must parse again, and JSON parsers bound their recursion.
const MAX_RECORD_DEPTH: usize = 120;

/// Where the log ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub store: String,
    /// How many commits there are, commit 0 included.
    pub commits: u64,
    /// How many distinct contents there are.
    pub contents: u64,
    pub frontier: Frontier,
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::unavailable(format!("no random numbers: {cause}")))?;
    Ok(bytes)
}

fn lost(what: impl std::fmt::Display) -> Error {
    Error::damaged(format!("{what} is missing")).with_hint("run `knowable check`")
}

impl Tables {
    pub fn head(&self) -> Result<Head> {
        self.get_as(Table::Meta, b"head")?.ok_or_else(|| lost("the head of the log"))
    }

    pub fn commit(&self, number: u64) -> Result<Commit> {
        let commit = self.get_as(Table::Commits, &number.to_be_bytes())?;
        commit.ok_or_else(|| lost(format_args!("commit {number}")))
    }

    pub fn last_commit(&self) -> Result<Commit> {
        self.commit(self.head()?.commits.saturating_sub(1))
    }

    /// The last commit for which `reached` holds, which it must for all before; else commit 0.
    pub fn find_commit(&self, reached: impl Fn(&Commit) -> bool) -> Result<Commit> {
        let (mut low, mut high) = (0, self.head()?.commits);
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            *(if reached(&self.commit(middle)?) { &mut low } else { &mut high }) = middle;
        }
        self.commit(low)
    }

    /// The record at `position` with its id, or None past the end of the log.
    pub fn try_record(&self, position: u64) -> Result<Option<(Hash, Record)>> {
        let Some(stored) = self.get(Table::Log, &position.to_be_bytes())? else { return Ok(None) };
        if let Ok(leaf) = stored.as_slice().try_into() {
            return Ok(Some((Hash(leaf), Record::new(ERASED, &()))));
        }
        let malformed = || Error::damaged(format!("record {position} is malformed"));
        let (salt, bytes) = stored.split_at_checked(SALT_BYTES).ok_or_else(malformed)?;
        let record = serde_json::from_slice(bytes).map_err(|_| malformed())?;
        Ok(Some((merkle::leaf(salt, bytes), record)))
    }

    pub fn record(&self, position: u64) -> Result<(Hash, Record)> {
        self.try_record(position)?.ok_or_else(|| lost(format_args!("record {position}")))
    }

    pub fn content_id(&self, hash: &Hash) -> Result<u64> {
        let id = self.get_as(Table::ContentIds, &hash.0)?;
        id.ok_or_else(|| lost(format_args!("content {}", hash.short())))
    }

    /// Content, verified against its hash. Erased content is empty, and no version names it.
    pub fn content(&self, id: u64) -> Result<(Hash, Content)> {
        let stored = self.get(Table::Content, &id.to_be_bytes())?;
        verify_content(id, &stored.ok_or_else(|| lost(format_args!("content {id}")))?)
    }

    /// Stores canonical content unless it is there already. The caller writes `head` back.
    pub fn put_content(&mut self, head: &mut Head, bytes: &[u8]) -> Result<Hash> {
        let hash = Hash::of("content", &[bytes]);
        if self.get(Table::ContentIds, &hash.0)?.is_none() {
            self.put(
                Table::Content,
                head.contents.to_be_bytes().to_vec(),
                [&hash.0, bytes].concat(),
            );
            self.put_as(Table::ContentIds, hash.0.to_vec(), &head.contents);
            head.contents += 1;
        }
        Ok(hash)
    }

    /// Refuses a log of a later format before anything reads it as this one.
    pub fn check_format(&self) -> Result<()> {
        let StoreBody { format, .. } = self.record(0)?.1.body()?;
        if format != FORMAT {
            return Err(Error::unsupported(format!("store format {format} is unsupported"))
                .with_hint("a later release of Knowable wrote this store"));
        }
        Ok(())
    }

    /// Every derived table made afresh from the log and the content, in the overlay.
    pub fn rederived(&self) -> Result<Self> {
        let mut tables = self.without_derived();
        let mut head = Head::default();
        for (key, stored) in self.scan(Table::Content, &[])? {
            let id = last_number(&key)?;
            if id != head.contents {
                return Err(lost(format_args!("content {}", head.contents)));
            }
            if !stored.is_empty() {
                tables.put_as(Table::ContentIds, verify_content(id, &stored)?.0.0.to_vec(), &id);
            }
            head.contents += 1;
        }
        tables.put_as(Table::Meta, b"head".to_vec(), &head);
        tables.indexed()
    }

    /// These tables, once they have been derived from every record that follows the head.
    pub fn indexed(self) -> Result<Self> {
        let (mut position, mut tables) = (self.head()?.frontier.size(), self);
        let (mut open, mut unexplained) = (Vec::new(), BTreeSet::new());
        while let Some((id, record)) = tables.try_record(position)? {
            // A leaf alone still gives the root, so each must be owned up to by an erasure.
            unexplained.extend((record.kind == ERASED).then_some(position));
            if record.kind == "control"
                && let Control::Erase(erasure) = record.body()?
            {
                erasure.positions.iter().for_each(|erased| _ = unexplained.remove(erased));
            }
            position += 1;
            let closes = (record.kind == "commit").then(|| record.body::<CommitBody>());
            open.push((id, record));
            if let Some(body) = closes.transpose()? {
                let mut indexer = Indexer::new(tables, body.recorded)?;
                for (id, record) in open.drain(..) {
                    indexer.add(id, &record)?;
                }
                tables = indexer.tables;
            }
        }
        if let Some(position) = unexplained.pop_first().or((!open.is_empty()).then_some(position)) {
            return Err(lost(format_args!("record {position}")));
        }
        Ok(tables)
    }
}

fn verify_content(id: u64, stored: &[u8]) -> Result<(Hash, Content)> {
    if stored.is_empty() {
        return Ok((Hash([0; 32]), Content::default()));
    }
    let altered = || Error::damaged(format!("content {id} does not match its hash"));
    let (hash, bytes) = stored.split_first_chunk().ok_or_else(altered)?;
    if Hash::of("content", &[bytes]).0 != *hash {
        return Err(altered());
    }
    Ok((Hash(*hash), serde_json::from_slice(bytes).map_err(|_| altered())?))
}

/// Writes one commit into an overlay.
pub struct Appender {
    indexer: Indexer,
    /// Random bytes from which each record's salt is derived. They are never stored.
    secret: [u8; 32],
}

impl Appender {
    pub fn new(tables: Tables, recorded: Instant) -> Result<Self> {
        Ok(Self { indexer: Indexer::new(tables, recorded)?, secret: random()? })
    }

    /// Commit 0 of a new store.
    pub fn genesis(mut tables: Tables, recorded: Instant) -> Result<Tables> {
        tables.put_as(Table::Meta, b"head".to_vec(), &Head::default());
        let id = random::<16>()?.iter().map(|byte| format!("{byte:02x}")).collect();
        let mut appender = Self::new(tables, recorded)?;
        appender.append(&Record::new("store", &StoreBody { format: FORMAT, id }))?;
        appender.close(None, None)
    }

    pub fn tables(&self) -> &Tables {
        &self.indexer.tables
    }

    /// Says that the last paragraph of an edition has been appended.
    pub fn end_edition(&mut self) {
        self.indexer.end_edition();
    }

    /// The position that the next record will have.
    pub fn position(&self) -> u64 {
        self.indexer.head.frontier.size()
    }

    /// Stores `content` unless it is there already.
    pub fn put_content(&mut self, content: &Content) -> Result<Hash> {
        self.indexer.tables.put_content(&mut self.indexer.head, &content.to_bytes())
    }

    pub fn append(&mut self, record: &Record) -> Result<()> {
        let value = canonical::to_value(record);
        if canonical::depth(&value) > MAX_RECORD_DEPTH {
            return Err(Error::input(format!("the {} is nested too deeply", record.kind)));
        }
        let (position, bytes) = (self.position().to_be_bytes(), canonical::to_bytes(&value));
        let salt = blake3::keyed_hash(&self.secret, &position);
        let salt = &salt.as_bytes()[..SALT_BYTES];
        self.indexer.tables.put(Table::Log, position.to_vec(), [salt, &bytes].concat());
        self.indexer.add(merkle::leaf(salt, &bytes), record)
    }

    pub fn close(mut self, note: Option<String>, key: Option<(String, Hash)>) -> Result<Tables> {
        let (number, recorded) = (self.indexer.head.commits, self.indexer.recorded);
        if let Some((_, digest)) = key {
            self.append(&Record::new("request", &RequestBody { digest }))?;
        }
        let key = key.map(|(key, _)| key);
        self.append(&Record::new("commit", &CommitBody { number, recorded, note, key }))?;
        Ok(self.indexer.tables)
    }
}
