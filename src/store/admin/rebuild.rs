//! Deriving the tables from the log again.

use std::collections::{BTreeSet, HashSet};

use crate::{
    model::{ErrorKind, Result},
    store::{
        disk::{Store, Table, Tables, last_number, lost},
        log::{Block, CommitBody, Control, ERASED, Head, stated_requirement, verified},
        read::SharedResolvers,
        write::Indexer,
    },
};

impl Store {
    /// Derives every table afresh from the log.
    pub(crate) fn rebuild_tables(&self) -> Result<()> {
        let lock = self.write_lock()?;
        self.read()?.check_layout()?;
        match self.draft(&lock).and_then(Tables::rederived).and_then(Tables::save) {
            // A table with a damaged page cannot be deleted, so it is left behind with the file.
            Err(error) if error.kind() == ErrorKind::Damaged => {
                let (old, none) = (self.read()?, Default::default());
                self.replace_file(&lock, |empty| {
                    copy_without(&old, empty, &BTreeSet::new(), &none)
                })?;
            }
            outcome => outcome?,
        }
        self.caches().get::<SharedResolvers>().clear();
        Ok(())
    }
}

impl Tables {
    /// Every derived table made afresh, in the draft, from the log and the content.
    pub fn rederived(mut self) -> Result<Self> {
        self.clear_derived()?;
        let (mut head, mut done) = (Head::default(), None);
        loop {
            let mut page = self.after(Table::Content, done.as_deref())?;
            for (key, stored) in &page {
                let id = head.contents;
                if last_number(key)? != id {
                    return Err(lost(format_args!("content {id}")));
                }
                if !stored.is_empty() {
                    self.file_content(&verified(id, stored)?.0, id)?;
                }
                head.contents += 1;
            }
            self.relieve()?;
            let Some((last, _)) = page.pop() else { break };
            done = Some(last);
        }
        self.put_as(Table::Meta, b"head", &head);
        self.indexed()
    }

    /// The end of the commit that starts at `first`, or None at the end of the log.
    fn commit_end(&self, first: u64) -> Result<Option<u64>> {
        let mut end = first;
        while let Some(block) = self.block_of(end)? {
            end = block.positions().end;
            if block.closes() {
                return Ok(Some(end));
            }
        }
        let last = self.at_most(Table::Log, &u64::MAX.to_be_bytes())?;
        match end == first && last.is_none_or(|(key, _)| key[..] < first.to_be_bytes()[..]) {
            true => Ok(None),
            false => Err(lost(format_args!("record {end}"))),
        }
    }

    /// These tables, once they have been derived from every record that follows the head.
    pub fn indexed(self) -> Result<Self> {
        let (mut first, mut tables) = (self.head()?.frontier.size(), self);
        let mut unexplained = BTreeSet::new();
        while let Some(end) = tables.commit_end(first)? {
            // Requirements come last in their commit, and are checked before what needs them is read.
            for position in (first..end - 1).rev() {
                if stated_requirement(&tables.record(position)?.1)?.is_none() {
                    break;
                }
            }
            let CommitBody { recorded, .. } = tables.record(end - 1)?.1.body()?;
            let mut indexer = Indexer::new(tables, recorded)?;
            for position in first..end {
                let (id, record) = indexer.tables.record(position)?;
                // A leaf alone still gives the root, so each must be owned up to by an erasure.
                unexplained.extend((record.kind == ERASED).then_some(position));
                if record.kind == "control"
                    && let Control::Erase(erasure) = record.body()?
                {
                    erasure.positions.iter().for_each(|erased| _ = unexplained.remove(erased));
                }
                indexer.add(id, &record)?;
                indexer.tables.relieve()?;
            }
            (first, tables) = (end, indexer.tables);
        }
        match unexplained.pop_first() {
            Some(position) => Err(lost(format_args!("record {position}"))),
            None => Ok(tables),
        }
    }
}

/// Fills `new` with the log and the content of `old`, less these records and contents.
pub fn copy_without(
    old: &Tables,
    mut new: Tables,
    positions: &BTreeSet<u64>,
    contents: &HashSet<u64>,
) -> Result<Tables> {
    for table in Table::TRUTH {
        for pair in old.scan(table, &[]) {
            let (key, mut stored) = pair?;
            if table == Table::Log {
                let block = Block::read(&key, &stored)?;
                if positions.range(block.positions()).next().is_some() {
                    stored = block.without(old, |position| positions.contains(&position))?;
                }
            } else if contents.contains(&last_number(&key)?) {
                stored.clear();
            }
            new.put(table, key, stored);
            new.relieve()?;
        }
    }
    new.rederived()
}
