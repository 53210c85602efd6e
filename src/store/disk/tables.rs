//! One consistent state of every table, with writes that are not yet committed on top.
//!
//! A commit, a dry run and a rebuild all write to the overlay, and read through it. Where there is
//! a draft, a full overlay spills into it, so that a load of any size needs the same memory. Only
//! [`Tables::save`] makes anything durable, so a refused load cannot leave a trace.

use std::{
    any::Any,
    collections::BTreeMap,
    ops::Bound,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    engine::{Draft, Listener, Lookup, Pair, Snapshot},
    key_filter::KeyFilter,
    overlay::Overlay,
    packing::{key, next_part},
    table::Table,
};
use crate::model::{Error, Result};

/// How much of the log and the content is held before it spills. They only grow at their ends, so
/// spilling them is cheap. Small in tests, so that they spill too.
const TRUTH_BYTES: usize = if cfg!(test) { 1 << 10 } else { 4 << 20 };
/// The same for the derived tables, where each spill rewrites pages all over the table.
const DERIVED_BYTES: usize = if cfg!(test) { 4 << 10 } else { 256 << 20 };

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    rmp_serde::from_slice(bytes)
        .map_err(|cause| Error::damaged(format!("a table entry is malformed: {cause}")))
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(value).expect("table entries are plain data")
}

/// No value behind these locks is left half changed by a panic.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn lost(what: impl std::fmt::Display) -> Error {
    Error::damaged(format!("{what} is missing")).with_hint("run `knowable check`")
}

fn no_draft() -> Error {
    Error::unavailable("the write has ended")
}

pub struct Tables {
    stored: Arc<Snapshot>,
    draft: Mutex<Option<Draft>>,
    /// The tables that are read from the draft, since it holds writes to them.
    drafted: [bool; Table::ALL.len()],
    overlay: [Overlay; Table::ALL.len()],
    /// The keys of `ContentIds` in the draft, once a load has outgrown the overlay. Nearly every
    /// content of such a load is new, and each would cost a read of a page to find that out.
    content_keys: Option<KeyFilter>,
    /// The block of the log that was read last, unpacked.
    pub last_block: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
}

impl Tables {
    pub fn new(stored: Arc<Snapshot>, draft: Option<Draft>) -> Self {
        Self {
            stored,
            draft: Mutex::new(draft),
            drafted: Default::default(),
            overlay: Default::default(),
            content_keys: None,
            last_block: Mutex::default(),
        }
    }

    /// These tables as they were committed, to be written through `draft` if there is one.
    pub fn committed(&self, draft: Option<Draft>) -> Self {
        Self::new(self.stored.clone(), draft)
    }

    /// Empties every derived table in the draft.
    pub fn clear_derived(&mut self) -> Result<()> {
        locked(&self.draft).as_ref().ok_or_else(no_draft)?.keep_only(&Table::TRUTH)?;
        for table in Table::derived() {
            self.overlay[table as usize] = Overlay::default();
            self.drafted[table as usize] = true;
        }
        Ok(())
    }

    fn ask_beneath(&self, table: Table, ask: &Lookup, hear: Listener) -> Result<()> {
        match self.drafted[table as usize] {
            true => locked(&self.draft).as_ref().ok_or_else(no_draft)?.ask(table, ask, hear),
            false => self.stored.ask(table, ask, hear),
        }
    }

    /// What `read` makes of a value, without copying it. It must not use these tables.
    pub fn with<T>(
        &self,
        table: Table,
        key: &[u8],
        mut read: impl FnMut(&[u8]) -> Result<T>,
    ) -> Result<Option<T>> {
        if let Some(value) = self.overlay[table as usize].get(key) {
            return read(value).map(Some);
        }
        let filter = self.content_keys.as_ref().filter(|_| matches!(table, Table::ContentIds));
        if filter.is_some_and(|it| !it.may_hold(key)) {
            return Ok(None);
        }
        let mut found = None;
        self.ask_beneath(table, &Lookup::Exactly(key), &mut |_, value| found = Some(read(value)))?;
        found.transpose()
    }

    pub fn get(&self, table: Table, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.with(table, key, |value| Ok(value.to_vec()))
    }

    pub fn get_as<T: DeserializeOwned>(&self, table: Table, key: &[u8]) -> Result<Option<T>> {
        self.with(table, key, decode)
    }

    /// The entry with this key, or else the one before it, in a table whose entries are never replaced.
    pub fn at_most(&self, table: Table, key: &[u8]) -> Result<Option<Pair>> {
        let mut found = None;
        self.ask_beneath(table, &Lookup::AtMost(key), &mut |key, value| {
            found = Some((key.to_vec(), value.to_vec()));
        })?;
        Ok(found.max(self.overlay[table as usize].at_most(key)))
    }

    fn page(
        &self,
        table: Table,
        start: Bound<&[u8]>,
        prefix: &[u8],
        most: usize,
    ) -> Result<Vec<Pair>> {
        let mut pairs = Vec::new();
        self.ask_beneath(table, &Lookup::From(start, prefix, most), &mut |key, value| {
            pairs.push((key.to_vec(), value.to_vec()));
        })?;
        let written = self.overlay[table as usize].from(start);
        let mut written =
            written.take_while(|(key, _)| key.starts_with(prefix)).take(most).peekable();
        if written.peek().is_some() {
            let mut merged = BTreeMap::from_iter(pairs);
            merged.extend(written);
            pairs = merged.into_iter().take(most).collect();
        }
        Ok(pairs)
    }

    /// Every entry whose key starts with `prefix`, in key order, fetched a page at a time.
    pub fn scan(
        &self,
        table: Table,
        prefix: &[u8],
    ) -> impl Iterator<Item = Result<Pair>> + use<'_> {
        self.scan_from(table, prefix, prefix)
    }

    /// Like [`Self::scan`], from the key `first` on.
    pub fn scan_from(
        &self,
        table: Table,
        prefix: &[u8],
        first: &[u8],
    ) -> impl Iterator<Item = Result<Pair>> + use<'_> {
        let prefix = prefix.to_vec();
        let mut next = Some((Bound::Included(first.to_vec()), 16));
        let mut page = Vec::new().into_iter();
        std::iter::from_fn(move || {
            if page.len() == 0 {
                let (start, most) = next.take()?;
                let pairs = match self.page(table, start.as_ref().map(Vec::as_slice), &prefix, most)
                {
                    Ok(pairs) => pairs,
                    Err(error) => return Some(Err(error)),
                };
                if let Some((last, _)) = pairs.get(most - 1) {
                    // Damage could send a scan back to where it began, for ever.
                    if matches!(&start, Bound::Excluded(before) if last <= before) {
                        return Some(Err(Error::damaged("a table's keys are out of order")));
                    }
                    next = Some((Bound::Excluded(last.clone()), (most * 4).min(1024)));
                }
                page = pairs.into_iter();
            }
            page.next().map(Ok)
        })
    }

    /// Up to a page of entries whose keys follow `after`, for a caller that writes as it reads.
    pub fn after(&self, table: Table, after: Option<&[u8]>) -> Result<Vec<Pair>> {
        self.page(table, after.map_or(Bound::Unbounded, Bound::Excluded), &[], 1024)
    }

    /// The part that follows `parts` in each key beneath them, without repeats.
    pub fn parts_under(&self, table: Table, parts: &[&str]) -> Result<Vec<String>> {
        let prefix = key(parts);
        let found = self.scan(table, &prefix).map(|pair| Ok(next_part(&pair?.0, &prefix)?.into()));
        let mut found = found.collect::<Result<Vec<String>>>()?;
        found.dedup();
        Ok(found)
    }

    pub fn put(&mut self, table: Table, key: impl AsRef<[u8]>, value: Vec<u8>) {
        self.overlay[table as usize].put(key.as_ref(), value);
    }

    pub fn put_as(&mut self, table: Table, key: impl AsRef<[u8]>, value: &impl Serialize) {
        self.put(table, key, encode(value));
    }

    /// Moves a full overlay into the draft, if there is one.
    pub fn relieve(&mut self) -> Result<()> {
        let bytes = |table: Table| self.overlay[table as usize].bytes;
        if Table::derived().map(bytes).sum::<usize>() > DERIVED_BYTES {
            self.filter_content_keys()?;
            self.spill(&Table::ALL)
        } else if Table::TRUTH.map(bytes).iter().sum::<usize>() > TRUTH_BYTES {
            self.spill(&Table::TRUTH)
        } else {
            Ok(())
        }
    }

    /// Brings the filter up to date with what is about to leave the overlay.
    fn filter_content_keys(&mut self) -> Result<()> {
        if locked(&self.draft).is_none() {
            return Ok(());
        }
        let kept = self.content_keys.take();
        let keys: Box<dyn Iterator<Item = Result<Pair>>> = match kept {
            Some(_) => {
                Box::new(self.overlay[Table::ContentIds as usize].from(Bound::Unbounded).map(Ok))
            }
            None => Box::new(self.scan(Table::ContentIds, &[])),
        };
        let mut filter = kept.unwrap_or_default();
        for pair in keys {
            filter.add(&pair?.0);
        }
        self.content_keys = Some(filter);
        Ok(())
    }

    fn spill(&mut self, tables: &[Table]) -> Result<()> {
        let Some(draft) = &*locked(&self.draft) else { return Ok(()) };
        for table in tables {
            let writes = &mut self.overlay[*table as usize];
            if writes.bytes > 0 {
                self.drafted[*table as usize] = true;
                draft.write(*table, writes.drain())?;
            }
        }
        Ok(())
    }

    /// Makes every write durable: all of them or none.
    pub fn save(mut self) -> Result<()> {
        self.spill(&Table::ALL)?;
        let draft = locked(&self.draft).take().ok_or_else(no_draft)?;
        // While the old state is read, the commit cannot free its pages.
        drop(self);
        draft.commit()
    }
}
