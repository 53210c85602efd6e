//! Counts of a long run of rows, paragraphs or vectors, so that the log is told without reading it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    model::{Instant, Labels, Result},
    store::disk::{Table, Tables, decode, last_number, numbered},
};

/// A shorter run is read as quickly as its counts.
const MIN_RUN: u64 = if cfg!(test) { 2 } else { 32 };
/// Beyond this many sources, a commit's rows are counted together.
const MAX_SOURCES_LISTED: usize = 5;
const SOURCES_NAMED: usize = 3;

/// How many rows there are, and of which sources.
#[derive(Default, Serialize, Deserialize)]
pub struct Rows {
    count: usize,
    /// The first few by name. Their counts are whole unless there are too many to list.
    sources: BTreeMap<String, usize>,
}

impl Rows {
    fn note(&mut self, source: &str, count: usize) {
        if let Some(known) = self.sources.get_mut(source) {
            *known += count;
            return;
        }
        self.sources.insert(source.into(), count);
        if self.sources.len() > MAX_SOURCES_LISTED + 1 {
            self.sources.pop_last();
        }
    }

    pub fn add_one(&mut self, source: &str) {
        self.count += 1;
        self.note(source, 1);
    }

    pub fn add(&mut self, other: &Self) {
        self.count += other.count;
        other.sources.iter().for_each(|(source, count)| self.note(source, *count));
    }

    pub fn sentences(&self) -> Vec<String> {
        let rows = |count: usize| if count == 1 { "1 row".into() } else { format!("{count} rows") };
        if self.sources.len() <= MAX_SOURCES_LISTED {
            let each =
                self.sources.iter().map(|(name, count)| format!("{} of {name}", rows(*count)));
            return each.collect();
        }
        let names = Vec::from_iter(self.sources.keys().take(SOURCES_NAMED).map(String::as_str));
        vec![format!("{} of {} and other sources", rows(self.count), names.join(", "))]
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    /// The position after the run.
    pub end: u64,
    /// The latest of any row.
    pub published: Option<Instant>,
    pub rows: BTreeMap<Labels, Rows>,
    pub vectors: usize,
}

impl Tally {
    pub fn row(&mut self, source: &str, labels: &Labels, published: Instant) {
        self.published = self.published.max(Some(published));
        match self.rows.get_mut(labels) {
            Some(rows) => rows.add_one(source),
            None => self.rows.entry(labels.clone()).or_default().add_one(source),
        }
    }
}

/// Counts the runs of one commit.
pub struct Tallier {
    commit: u64,
    first: u64,
    tally: Tally,
}

impl Tallier {
    pub fn new(commit: u64) -> Self {
        Self { commit, first: 0, tally: Tally::default() }
    }

    /// The counts of the run that the record at `position` continues or starts.
    pub fn take(&mut self, tables: &mut Tables, position: u64) -> &mut Tally {
        if position != self.tally.end {
            self.close(tables);
            self.first = position;
        }
        self.tally.end = position + 1;
        &mut self.tally
    }

    pub fn close(&mut self, tables: &mut Tables) {
        let tally = std::mem::take(&mut self.tally);
        if tally.end >= self.first + MIN_RUN {
            tables.put_as(
                Table::Tallies,
                numbered(self.commit.to_be_bytes().into(), self.first),
                &tally,
            );
        }
    }
}

impl Tables {
    /// The long runs of `commit`, by their first positions.
    pub fn tallies(&self, commit: u64) -> Result<BTreeMap<u64, Tally>> {
        let all = self.scan(Table::Tallies, &commit.to_be_bytes());
        all.map(|pair| pair.and_then(|(key, it)| Ok((last_number(&key)?, decode(&it)?)))).collect()
    }
}
