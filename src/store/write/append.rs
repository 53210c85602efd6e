//! Writing the records of one commit.

use std::collections::BTreeSet;

use serde::Serialize;

use super::indexer::Indexer;
use crate::{
    model::{Content, Error, Hash, Instant, Ranking, Read, Record, Result, canonical},
    store::{
        disk::{Table, Tables},
        log::{
            BlockWriter, CommitBody, Control, Entry, FORMAT, Head, ParagraphBody, RequestBody,
            RowBody, StoreBody, needed_by, random, requirement_record,
        },
    },
};

/// Records must parse again, and JSON parsers bound their recursion.
const MAX_RECORD_DEPTH: usize = 120;

/// A [`Record`] whose body need not first become a tree of JSON values.
#[derive(Serialize)]
struct Framed<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    actor: Option<&'a str>,
    body: &'a T,
    kind: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    links: &'a [Hash],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    reads: &'a [Read],
    version: u32,
}

/// The canonical bytes of `record` with this body, if the log can hold them.
pub fn record_bytes(record: &Record, body: &impl Serialize) -> Result<Vec<u8>> {
    let Record { kind, version, actor, links, reads, .. } = record;
    let framed = Framed { actor: actor.as_deref(), body, kind, links, reads, version: *version };
    match canonical::with_depth(&framed) {
        (bytes, ..=MAX_RECORD_DEPTH) => Ok(bytes),
        _ => Err(Error::input(format!("the {kind} is nested too deeply"))),
    }
}

pub struct Appender {
    indexer: Indexer,
    block: BlockWriter,
    /// What the records so far require.
    needed: BTreeSet<&'static str>,
    /// The contents that its rows and paragraphs state.
    pub stated: roaring::RoaringTreemap,
}

#[cfg(test)]
thread_local! {
    /// Makes the next new store one that needs no later release.
    pub static AS_FIRST_RELEASED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

impl Appender {
    pub fn new(tables: Tables, recorded: Instant) -> Result<Self> {
        let indexer = Indexer::new(tables, recorded)?;
        Ok(Self {
            block: BlockWriter::unseeded(indexer.head.frontier.size()),
            needed: BTreeSet::new(),
            stated: Default::default(),
            indexer,
        })
    }

    /// Commit 0 of a new store.
    pub fn genesis(mut tables: Tables, recorded: Instant) -> Result<Tables> {
        tables.put_as(Table::Meta, b"head", &Head::default());
        let id = random::<16>()?.iter().map(|byte| format!("{byte:02x}")).collect();
        let mut appender = Self::new(tables, recorded)?;
        appender.append(&Record::new("store", &StoreBody { format: FORMAT, id }))?;
        #[cfg(test)]
        if AS_FIRST_RELEASED.take() {
            return appender.close(None, None);
        }
        appender.append(&Record::new("control", &Control::Rank(Ranking::newest(None))))?;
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

    /// The position of the commit's first record.
    pub fn first(&self) -> u64 {
        self.indexer.first
    }

    /// How many distinct contents there are.
    pub fn contents(&self) -> u64 {
        self.indexer.head.contents
    }

    /// Stores canonical content unless it is there already, and returns its id.
    pub fn put_content(&mut self, hash: &Hash, bytes: &[u8]) -> Result<u64> {
        self.indexer.tables.put_content(&mut self.indexer.head, hash, bytes)
    }

    fn assertion(
        &mut self,
        kind: &str,
        body: &impl Serialize,
        content: Option<u64>,
    ) -> Result<u64> {
        self.block.flush(&mut self.indexer.tables, false)?;
        let bytes = canonical::to_bytes(&Framed {
            actor: None,
            body,
            kind,
            links: &[],
            reads: &[],
            version: 1,
        });
        self.needed.extend(needed_by(kind, &bytes));
        self.stated.extend(content);
        Ok(self.indexer.leaf(self.block.add(&bytes, content)?))
    }

    pub fn row(
        &mut self,
        body: RowBody,
        content: Option<u64>,
        in_hand: Option<&Content>,
    ) -> Result<Entry> {
        let position = self.assertion("row", &body, content)?;
        self.indexer.row(position, body, content, in_hand)
    }

    pub fn paragraph(&mut self, body: ParagraphBody, content: u64) -> Result<()> {
        let position = self.assertion("paragraph", &body, Some(content))?;
        self.indexer.paragraph(position, body, content)
    }

    pub fn append(&mut self, record: &Record) -> Result<Hash> {
        self.append_as(record, &record_bytes(record, &record.body)?)
    }

    /// `bytes` are those of [`record_bytes`].
    pub fn append_as(&mut self, record: &Record, bytes: &[u8]) -> Result<Hash> {
        self.block.flush(&mut self.indexer.tables, false)?;
        self.needed.extend(needed_by(&record.kind, bytes));
        let id = self.block.add(bytes, None)?;
        self.indexer.add(id, record).map(|()| id)
    }

    pub fn close(mut self, note: Option<String>, key: Option<(String, Hash)>) -> Result<Tables> {
        let (number, recorded) = (self.indexer.head.commits, self.indexer.recorded);
        if let Some((_, digest)) = key {
            self.append(&Record::new("request", &RequestBody { digest }))?;
        }
        let key = key.map(|(key, _)| key);
        let commit = Record::new("commit", &CommitBody { number, recorded, note, key });
        self.needed.extend(needed_by(&commit.kind, &record_bytes(&commit, &commit.body)?));
        for name in std::mem::take(&mut self.needed) {
            if !self.indexer.head.requires.contains(name) {
                self.append(&requirement_record(name))?;
            }
        }
        self.append(&commit)?;
        self.block.flush(&mut self.indexer.tables, true)?;
        Ok(self.indexer.tables)
    }
}
