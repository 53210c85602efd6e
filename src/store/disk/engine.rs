//! The only file that knows redb: tables of byte keys and checked byte values.

use std::{
    ops::Bound,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::OnceLock,
};

use redb::{ReadableDatabase, ReadableTable, backends::FileBackend};

use super::{
    page_checks::{BadPage, Checked},
    table::Table,
};
use crate::model::{Error, Result};

type Bytes = &'static [u8];
pub type Pair = (Vec<u8>, Vec<u8>);

/// A load can hold this twice over, since the pages that its indexing threads read come from other
/// heaps than those that it wrote.
const CACHE_BYTES: usize = 128 << 20;

fn definition(table: Table) -> redb::TableDefinition<'static, Bytes, Bytes> {
    redb::TableDefinition::new(table.name())
}

/// Every value ends with a checksum of its key and itself, which also covers its time in memory.
fn checksum(key: &[u8], value: &[u8]) -> [u8; 4] {
    let mut sum = crc32fast::Hasher::new();
    sum.update(key);
    sum.update(value);
    sum.finalize().to_be_bytes()
}

fn verified<'a>(table: Table, key: &[u8], stored: &'a [u8]) -> Attempt<&'a [u8]> {
    match stored.split_last_chunk() {
        Some((value, sum)) if *sum == checksum(key, value) => Ok(value),
        _ => Err(redb::Error::Corrupted(format!("table {} fails a checksum", table.name()))),
    }
}

type Attempt<T> = std::result::Result<T, redb::Error>;

/// Runs redb, which may panic on a damaged page, and sorts its errors into ours.
fn guarded<T>(work: impl FnOnce() -> Attempt<T>) -> Result<T> {
    let damaged = |cause: &str| {
        Error::damaged(format!("the store's file is damaged: {cause}"))
            .with_hint("run `knowable check`")
    };
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(redb::Error::Corrupted(cause))) => Err(damaged(&cause)),
        Ok(Err(redb::Error::Backend(cause))) if cause.is::<BadPage>() => {
            Err(damaged(&cause.to_string()))
        }
        // An erasure swaps the file, and the old one is closed beneath its views.
        Ok(Err(redb::Error::DatabaseClosed)) => Err(Error::unavailable(
            "something was erased, or the store was closed, while this view was open",
        )
        .with_hint("try again")),
        Ok(Err(cause)) => Err(Error::unavailable(format!("the store is unavailable: {cause}"))),
        Err(_) => Err(damaged("a page cannot be read")),
    }
}

/// What a file is opened for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    Write,
    Create,
}

/// The database file, shared with any number of other processes.
pub enum File {
    Writable(redb::Database),
    ReadOnly(redb::ReadOnlyDatabase),
}

fn builder() -> redb::Builder {
    let mut builder = redb::Builder::new();
    builder.set_concurrency_mode(redb::ConcurrencyMode::MultiWriter).set_cache_size(CACHE_BYTES);
    builder
}

impl File {
    pub fn open(path: &Path, purpose: Purpose) -> Result<Self> {
        let backend = |writes: bool| -> Attempt<_> {
            let file = std::fs::File::options().read(true).write(writes).open(path)?;
            if purpose != Purpose::Create && file.metadata()?.len() == 0 {
                return Err(redb::Error::Corrupted("it is empty".into()));
            }
            Ok(Checked::new(FileBackend::new(file)))
        };
        // Closing a writable file writes to it, which a mere reader should neither do nor wait for.
        if purpose == Purpose::Read
            && let Ok(database) =
                guarded(|| Ok(builder().open_read_only_with_backend(backend(false)?)?))
        {
            return Ok(Self::ReadOnly(database));
        }
        guarded(|| Ok(Self::Writable(builder().create_with_backend(backend(true)?)?)))
    }

    /// A file with no name, which is gone once it is dropped.
    pub fn scratch() -> Result<Self> {
        guarded(|| {
            let backend = FileBackend::new(tempfile::tempfile()?);
            let mut builder = redb::Builder::new();
            builder.set_cache_size(CACHE_BYTES);
            Ok(Self::Writable(builder.create_with_backend(backend)?))
        })
    }

    #[cfg(test)]
    pub fn over(backend: impl redb::StorageBackend) -> Result<Self> {
        guarded(|| Ok(Self::Writable(builder().create_with_backend(Checked::new(backend))?)))
    }

    /// The tables as last committed by any process.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let transaction = guarded(|| match self {
            Self::Writable(database) => Ok(database.begin_read()?),
            Self::ReadOnly(database) => Ok(database.begin_read()?),
        })?;
        Ok(Snapshot { open: Default::default(), transaction })
    }

    pub fn draft(&self) -> Result<Draft> {
        match self {
            Self::Writable(database) => guarded(|| Ok(Draft(database.begin_write()?))),
            Self::ReadOnly(_) => Err(Error::unavailable("the store's file cannot be written")),
        }
    }
}

/// What can be asked of one table.
pub enum Lookup<'a> {
    Exactly(&'a [u8]),
    /// The entry with this key, or else the one before it.
    AtMost(&'a [u8]),
    /// Up to this many entries from a bound on, while their keys have a prefix.
    From(Bound<&'a [u8]>, &'a [u8], usize),
}

/// Hears a key and its verified value.
pub type Listener<'a> = &'a mut dyn FnMut(&[u8], &[u8]);

fn answer(
    open: &impl ReadableTable<Bytes, Bytes>,
    table: Table,
    ask: &Lookup,
    hear: Listener,
) -> Attempt<()> {
    match *ask {
        Lookup::Exactly(key) => {
            if let Some(found) = open.get(key)? {
                hear(key, verified(table, key, found.value())?);
            }
        }
        Lookup::AtMost(key) => {
            if let Some((key, value)) = open.range(..=key)?.next_back().transpose()? {
                hear(key.value(), verified(table, key.value(), value.value())?);
            }
        }
        Lookup::From(start, prefix, most) => {
            for pair in open.range((start, Bound::Unbounded))?.take(most) {
                let (key, value) = pair?;
                // The key that ends the scan is verified too: damage may have moved it out.
                let value = verified(table, key.value(), value.value())?;
                if !key.value().starts_with(prefix) {
                    break;
                }
                hear(key.value(), value);
            }
        }
    }
    Ok(())
}

/// One committed state of every table.
pub struct Snapshot {
    open: [OnceLock<Option<redb::ReadOnlyTable<Bytes, Bytes>>>; Table::ALL.len()],
    transaction: redb::ReadTransaction,
}

impl Snapshot {
    pub fn ask(&self, table: Table, ask: &Lookup, hear: Listener) -> Result<()> {
        guarded(|| {
            let slot = &self.open[table as usize];
            if slot.get().is_none() {
                _ = slot.set(match self.transaction.open_table(definition(table)) {
                    Ok(open) => Some(open),
                    Err(redb::TableError::TableDoesNotExist(_)) => None,
                    Err(cause) => return Err(cause.into()),
                });
            }
            slot.get()
                .and_then(Option::as_ref)
                .map_or(Ok(()), |open| answer(open, table, ask, hear))
        })
    }
}

/// Writes that nobody else sees until they are committed. Dropping it leaves no trace.
pub struct Draft(redb::WriteTransaction);

impl Draft {
    pub fn ask(&self, table: Table, ask: &Lookup, hear: Listener) -> Result<()> {
        guarded(|| answer(&self.0.open_table(definition(table))?, table, ask, hear))
    }

    /// `pairs` are in key order.
    pub fn write(&self, table: Table, pairs: impl Iterator<Item = Pair>) -> Result<()> {
        guarded(|| {
            let mut open = self.0.open_table(definition(table))?;
            let last = open.last()?.map(|(key, _)| key.value().to_vec());
            let summed = pairs.map(|(key, mut value)| {
                value.extend(checksum(&key, &value));
                (key, value)
            });
            let mut pairs = summed.peekable();
            while let Some((key, value)) = pairs.next_if(|(key, _)| Some(key) <= last.as_ref()) {
                open.insert(key.as_slice(), value.as_slice())?;
            }
            // Appending through a cursor is quicker, and fills each page.
            let mut end = open.upper_bound_mut(Bound::<&[u8]>::Unbounded)?;
            for (key, value) in pairs {
                end.insert_before(key.as_slice(), value.as_slice())?;
            }
            Ok(end.close()?)
        })
    }

    /// Deletes every table but these, also those of another layout.
    pub fn keep_only(&self, kept: &[Table]) -> Result<()> {
        guarded(|| {
            for table in Vec::from_iter(self.0.list_tables()?) {
                if !kept.iter().any(|kept| kept.name() == redb::TableHandle::name(&table)) {
                    self.0.delete_table(table)?;
                }
            }
            Ok(())
        })
    }

    /// Makes it durable: all of it or none.
    pub fn commit(self) -> Result<()> {
        guarded(move || Ok(self.0.commit()?))
    }
}
