//! The log as a file that needs no database to read. See `formats/backup.md`.

use std::{
    collections::HashSet,
    io::{BufRead, Write},
    path::Path,
};

use serde::{Deserialize, Serialize};

use super::{
    AsOf, Store, View,
    bodies::FORMAT,
    handle::create,
    log::{ERASED, Head},
    tables::{Table, Tables},
};
use crate::model::{Error, ErrorKind, Hash, Pin, Read, Reader, Result, merkle::SALT_BYTES};

/// One line of a backup. Records and content are strings, so that their hashed bytes survive.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    Backup { format: u32, since: Option<Pin>, pin: Pin, first: u64 },
    Content(String),
    Record { salt: String, bytes: String },
    Erased(Hash),
}

/// A backup, read and not yet verified.
pub(crate) struct Backup {
    since: Option<Pin>,
    pin: Pin,
    /// The position of the first record.
    first: u64,
    contents: Vec<String>,
    /// As the log table holds them.
    records: Vec<Vec<u8>>,
}

impl View {
    /// Writes the log up to this view's commit: all of it, or what follows commit `since`.
    /// This checks no entitlement.
    pub(crate) fn backup(&self, since: Option<u64>, out: &mut dyn Write) -> Result<()> {
        let since = since.map(|commit| self.reopen(&AsOf::commit(commit), &self.scope().access));
        let since = since.transpose()?;
        if since.as_ref().is_some_and(|since| self.has_erased_since(since.pin().commit)) {
            return Err(Error::input("something has been erased since that commit").with_hint(
                "take a whole backup, and destroy the older ones, which still hold it",
            ));
        }
        let mut write = |line: Line| {
            let written = writeln!(out, "{}", serde_json::json!(line));
            written.map_err(|cause| Error::input(format!("the backup cannot be written: {cause}")))
        };
        let first = since.as_ref().map_or(0, |since| since.commit().records.end);
        let since = since.map(|since| since.pin().clone());
        write(Line::Backup { format: FORMAT, since, pin: self.pin().clone(), first })?;
        let (tables, mut written) = (self.tables(), HashSet::new());
        for position in first..self.commit().records.end {
            let (id, record) = tables.record(position)?;
            if record.kind == ERASED {
                write(Line::Erased(id))?;
                continue;
            }
            let asserted = matches!(record.kind.as_str(), "row" | "paragraph");
            let asserted = record.body["content"].as_str().filter(|_| asserted).map(str::parse);
            let read = record.reads.iter().flat_map(Read::shown).map(|passage| passage.hash);
            for hash in asserted.transpose()?.into_iter().chain(read).filter(|h| written.insert(*h))
            {
                // A decision may outlive the content that it read.
                if let Some(id) = tables.get_as(Table::ContentIds, &hash.0)? {
                    write(Line::Content(text(&tables.content(id)?.1.to_bytes())))?;
                }
            }
            let stored = tables.get(Table::Log, &position.to_be_bytes())?.unwrap_or_default();
            let (salt, bytes) = stored.split_at(SALT_BYTES.min(stored.len()));
            let salt = salt.iter().map(|byte| format!("{byte:02x}")).collect();
            write(Line::Record { salt, bytes: text(bytes) })?;
        }
        Ok(())
    }
}

fn text(canonical: &[u8]) -> String {
    String::from_utf8_lossy(canonical).into_owned()
}

impl Backup {
    pub fn read(input: impl BufRead) -> Result<Self> {
        let mut backup: Option<Self> = None;
        for (line, number) in input.lines().zip(1..) {
            let bad = |cause: &dyn std::fmt::Display| {
                Error::input(format!("this is no line of a backup: {cause}"))
                    .at(format!("line {number}"))
            };
            let line = line.map_err(|cause| bad(&cause))?;
            match (serde_json::from_str(&line).map_err(|cause| bad(&cause))?, &mut backup) {
                (Line::Backup { format: FORMAT, since, pin, first }, None) => {
                    backup =
                        Some(Self { since, pin, first, contents: Vec::new(), records: Vec::new() });
                }
                (Line::Backup { format, .. }, None) => {
                    return Err(Error::unsupported(format!(
                        "backup format {format} is unsupported"
                    )));
                }
                (Line::Content(content), Some(backup)) => backup.contents.push(content),
                (Line::Erased(leaf), Some(backup)) => backup.records.push(leaf.0.into()),
                (Line::Record { salt, bytes }, Some(backup)) => {
                    let salt = u128::from_str_radix(&salt, 16).map_err(|cause| bad(&cause))?;
                    backup.records.push([&salt.to_be_bytes(), bytes.as_bytes()].concat());
                }
                _ => return Err(bad(&"a backup has one header, on its first line")),
            }
        }
        backup.ok_or_else(|| Error::input("the backup is empty"))
    }

    /// `tables` with the records that they lack, verified to give this backup's pin.
    fn extend(&self, mut tables: Tables) -> Result<Tables> {
        let mut head = tables.head()?;
        for content in &self.contents {
            tables.put_content(&mut head, content.as_bytes())?;
        }
        tables.put_as(Table::Meta, b"head".to_vec(), &head);
        let known = head.frontier.size();
        for (record, position) in
            self.records.iter().zip(self.first..).filter(|(_, at)| *at >= known)
        {
            tables.put(Table::Log, position.to_be_bytes().to_vec(), record.clone());
        }
        let not_whole = |cause: &dyn std::fmt::Display| {
            Error::input(format!("the backup is altered or cut short: {cause}"))
        };
        let tables = tables.indexed().map_err(|error| match error.kind() {
            ErrorKind::Damaged => not_whole(&error),
            _ => error,
        })?;
        match tables.head()?.commits.checked_sub(1) == Some(self.pin.commit)
            && tables.holds(&self.pin)?
        {
            true => Ok(tables),
            false => Err(not_whole(&"its records do not give its root")),
        }
    }

    fn whole(&self, mut empty: Tables) -> Result<Tables> {
        if let Some(since) = &self.since {
            return Err(Error::input(format!(
                "this backup holds only what follows commit {}",
                since.commit
            ))
            .with_hint("restore a whole backup first"));
        }
        empty.put_as(Table::Meta, b"head".to_vec(), &Head::default());
        self.extend(empty)
    }

    /// Makes a store in `dir`, or brings the replica there up to date. `before_replacing` runs if
    /// an erasure has to be carried over, and what it returns is kept until that is done.
    pub fn restore<T>(
        &self,
        dir: &Path,
        before_replacing: impl FnOnce(&Store) -> Result<T>,
    ) -> Result<Store> {
        create(dir, |empty| self.whole(empty))?;
        let store = Store::open(dir)?;
        let ours = store.view(Reader::owner(), AsOf::now())?;
        let erases = |record: &Vec<u8>| {
            record.get(SALT_BYTES..).is_some_and(|r| r.starts_with(b"{\"body\":{\"erase\":"))
        };
        let known = ours.commit().records.end.saturating_sub(self.first) as usize;
        let guard = self
            .records
            .iter()
            .skip(known)
            .any(erases)
            .then(|| before_replacing(&store))
            .transpose()?;

        let (writer, tables) = (store.write()?, store.read()?);
        let fork = || {
            Error::input("this store and the backup have different histories").with_hint(
                "a replica that has been written to is a fork; restore into a new directory",
            )
        };
        let last = tables.last_commit()?;
        if tables.head()?.store != self.pin.store {
            return Err(Error::input("the backup is of another store")
                .with_hint("restore into a new directory"));
        }
        if last.number >= self.pin.commit {
            return if tables.holds(&self.pin)? { Ok(store) } else { Err(fork()) };
        }
        if let Some(since) = self.since.as_ref().filter(|since| since.commit > last.number) {
            return Err(Error::input(format!(
                "this store ends at commit {}, and the backup starts after {}",
                last.number, since.commit
            )));
        }
        for (record, position) in self.records.iter().zip(self.first..last.records.end) {
            let leaf =
                record.as_slice().try_into().map_or_else(|_| Hash::of("leaf", &[record]), Hash);
            if tables.record(position)?.0 != leaf {
                return Err(fork());
            }
        }
        if !self.since.as_ref().map_or(Ok(true), |since| tables.holds(since))? {
            return Err(fork());
        }
        match guard {
            Some(_guard) => store.replace_file(|empty| self.whole(empty))?,
            None => writer.commit(&self.extend(tables)?)?,
        }
        Ok(store)
    }
}

impl Tables {
    fn holds(&self, pin: &Pin) -> Result<bool> {
        let head = self.head()?;
        Ok(head.store == pin.store
            && pin.commit < head.commits
            && self.commit(pin.commit)?.root == pin.root)
    }
}
