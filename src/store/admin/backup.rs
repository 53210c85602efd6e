//! The log as a file that needs no database to read. See `formats/backup.md`.

use std::{
    fs,
    io::{self, BufRead, BufReader, Read as _, Seek, Write},
    path::Path,
};

use serde::{Deserialize, Serialize};

use crate::{
    model::{Error, ErrorKind, Hash, Pin, Read, Reader, Result},
    store::{
        disk::{Store, Table, Tables, create},
        log::{BlockWriter, FORMAT, Head, Logged, content_digits, is_plain},
        read::{AsOf, View},
    },
};

/// One line of a backup. Records and content are strings, so that their hashed bytes survive.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    Backup { format: u32, since: Option<Pin>, pin: Pin, first: u64 },
    Content(String),
    Record { salt: String, bytes: String },
    Erased(Hash),
}

/// A backup, not yet verified.
pub(crate) struct Backup {
    since: Option<Pin>,
    pin: Pin,
    /// The position of the first record.
    first: u64,
    /// It is read again for each pass, so that its size does not matter.
    file: fs::File,
}

enum Part {
    Content(String),
    /// With its position.
    Record(u64, Logged),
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
        let (tables, mut written) = (self.tables(), roaring::RoaringTreemap::new());
        for position in first..self.commit().records.end {
            let (id, record) = tables.record(position)?;
            let Logged::Kept { salt, bytes } = tables.logged(position)? else {
                write(Line::Erased(id))?;
                continue;
            };
            let asserted = matches!(record.kind.as_str(), "row" | "paragraph");
            let asserted = record.body["content"].as_str().filter(|_| asserted).map(str::parse);
            let read = record.reads.iter().flat_map(Read::shown).map(|passage| passage.hash);
            for hash in asserted.transpose()?.into_iter().chain(read) {
                // A decision may outlive the content that it read.
                if let Some(id) = tables.find_content(&hash)?.filter(|id| written.insert(*id)) {
                    write(Line::Content(text(&tables.content(id)?.1.to_bytes())))?;
                }
            }
            let salt = salt.iter().map(|byte| format!("{byte:02x}")).collect();
            write(Line::Record { salt, bytes: text(&bytes) })?;
        }
        Ok(())
    }
}

fn text(canonical: &[u8]) -> String {
    String::from_utf8_lossy(canonical).into_owned()
}

fn bad_line(number: u64, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("this is no line of a backup: {cause}")).at(format!("line {number}"))
}

fn unreadable(cause: io::Error) -> Error {
    Error::input(format!("it cannot be read: {cause}"))
}

/// Each line from the start, with its number.
fn lines(mut file: &fs::File) -> Result<impl Iterator<Item = Result<(u64, Line)>>> {
    file.rewind().map_err(unreadable)?;
    Ok((1..).zip(BufReader::new(file).lines()).map(|(number, line)| {
        let line = line.map_err(|cause| bad_line(number, cause))?;
        Ok((number, serde_json::from_str(&line).map_err(|cause| bad_line(number, cause))?))
    }))
}

const ONE_HEADER: &str = "a backup has one header, on its first line";
const MAX_HEADER_BYTES: usize = 64 << 10;

impl Backup {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = fs::File::open(path).map_err(unreadable)?;
        if !file.metadata().map_err(unreadable)?.is_file() {
            // A pipe can be read only once.
            let mut copy = tempfile::tempfile().map_err(unreadable)?;
            io::copy(&mut file, &mut copy).map_err(unreadable)?;
            file = copy;
        }
        // The wrong file may have no line end, and would be read whole.
        let mut start = Vec::new();
        file.rewind().map_err(unreadable)?;
        (&file).take(MAX_HEADER_BYTES as u64 + 1).read_to_end(&mut start).map_err(unreadable)?;
        if start.len() > MAX_HEADER_BYTES && !start.contains(&b'\n') {
            let cause = format!("a header is at most {} KiB", MAX_HEADER_BYTES >> 10);
            return Err(bad_line(1, cause));
        }
        let header = lines(&file)?.next().transpose()?;
        match header.ok_or_else(|| Error::input("the backup is empty"))?.1 {
            Line::Backup { format: FORMAT, since, pin, first } => {
                Ok(Self { since, pin, first, file })
            }
            Line::Backup { format, .. } => {
                Err(Error::unsupported(format!("backup format {format} is unsupported")))
            }
            _ => Err(bad_line(1, ONE_HEADER)),
        }
    }

    fn parts(&self) -> Result<impl Iterator<Item = Result<Part>>> {
        let mut next = self.first;
        Ok(lines(&self.file)?.skip(1).map(move |line| {
            let logged = match line? {
                (number, Line::Backup { .. }) => return Err(bad_line(number, ONE_HEADER)),
                (_, Line::Content(content)) => return Ok(Part::Content(content)),
                (_, Line::Erased(leaf)) => Logged::Erased(leaf),
                (number, Line::Record { salt, bytes }) => {
                    let salt =
                        u128::from_str_radix(&salt, 16).map_err(|it| bad_line(number, it))?;
                    Logged::Kept { salt: salt.to_be_bytes(), bytes: bytes.into_bytes() }
                }
            };
            let position = next;
            next = next.saturating_add(1);
            Ok(Part::Record(position, logged))
        }))
    }

    /// `tables` with the records that they lack, verified to give this backup's pin.
    fn extend(&self, mut tables: Tables) -> Result<Tables> {
        let mut head = tables.head()?;
        let known = head.frontier.size();
        let mut block = BlockWriter::unseeded(known);
        for part in self.parts()? {
            let mut closes = false;
            match part? {
                Part::Content(content) => {
                    let bytes = content.as_bytes();
                    tables.put_content(&mut head, &Hash::of("content", &[bytes]), bytes)?;
                }
                Part::Record(position, _) if position < known => {}
                Part::Record(_, Logged::Erased(leaf)) => block.erased(leaf),
                Part::Record(_, Logged::Kept { salt, bytes }) => {
                    block.kept(Some(&salt), &bytes, asserted_content(&tables, &bytes)?);
                    closes = is_plain(&bytes, "commit");
                }
            }
            block.flush(&mut tables, closes)?;
        }
        block.flush(&mut tables, true)?;
        tables.put_as(Table::Meta, b"head", &head);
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
        empty.put_as(Table::Meta, b"head", &Head::default());
        self.extend(empty)
    }

    /// Makes a store in `dir`, or brings the replica there up to date. `before_replacing` runs if
    /// an erasure has to be carried over, and what it returns is kept until that is done.
    pub fn restore<T>(
        &self,
        dir: &Path,
        before_replacing: impl FnOnce(&Store) -> Result<T>,
    ) -> Result<Store> {
        let made = !Store::exists(dir);
        create(dir, |empty| self.whole(empty))?;
        let store = Store::open(dir)?;
        let ours = store.view(Reader::owner(), AsOf::now())?;
        if *ours.pin() == self.pin && made {
            return Ok(store);
        }
        let (known, mut erases) = (ours.commit().records.end, false);
        for part in self.parts()? {
            if let Part::Record(position, Logged::Kept { bytes, .. }) = part? {
                erases |= position >= known && bytes.starts_with(b"{\"body\":{\"erase\":");
            }
        }
        let guard = erases.then(|| before_replacing(&store)).transpose()?;

        let (lock, tables) = (store.write_lock()?, store.read()?);
        tables.check_layout()?;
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
        for part in self.parts()? {
            match part? {
                Part::Record(position, _) if position >= last.records.end => break,
                Part::Record(at, logged) if tables.logged(at)?.id() != logged.id() => {
                    return Err(fork());
                }
                _ => {}
            }
        }
        if !self.since.as_ref().map_or(Ok(true), |since| tables.holds(since))? {
            return Err(fork());
        }
        match guard {
            Some(_guard) => store.replace_file(&lock, |empty| self.whole(empty))?,
            None => self.extend(store.draft(&lock)?)?.save()?,
        }
        Ok(store)
    }
}

/// The id of the content that these bytes name, if they are a row or a paragraph.
fn asserted_content(tables: &Tables, bytes: &[u8]) -> Result<Option<u64>> {
    let digits =
        content_digits(bytes).filter(|_| is_plain(bytes, "row") || is_plain(bytes, "paragraph"));
    let digits = digits.and_then(|digits| str::from_utf8(&bytes[digits]).ok());
    let hash = digits.and_then(|it| it.parse::<Hash>().ok().filter(|hash| hash.to_string() == it));
    hash.map_or(Ok(None), |hash| tables.find_content(&hash))
}
