//! The directory of the text index: opening it, keeping it up to date, and doing without it.

use std::{
    fs,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use tantivy::{Directory, directory::MmapDirectory};

use super::{
    postings::{self, Postings},
    schema::broken,
};
use crate::{
    model::{AnalyserVersion, Component, Error, Instant, Reader, Result},
    store::{
        AsOf, Census, Columns, Fit, Store, Summed, View, create_private_dir, lock_file, locked,
        private_file, share,
    },
};

/// A search reads up to this many contents from the store before it pays for an index commit.
const TOLERATED_LAG: u64 = 256;
/// Smaller columns are built in about the time that opening their file takes.
const MIN_MARKS_SAVED: usize = if cfg!(test) { 10 } else { 20_000 };
/// A commit of less than one record in this many leaves the columns as they are.
const MAX_SHARE_LEFT: u64 = 4;

pub fn index_dir(store: &Store) -> PathBuf {
    store.dir().join("index")
}

/// A store that has changed its ranking keeps the old postings for as long as its past is searched.
fn postings_dir(store: &Store, version: AnalyserVersion) -> PathBuf {
    index_dir(store).join(match version {
        AnalyserVersion::Snowball1 => "postings".into(),
        _ => version.name().replace('/', "-"),
    })
}

struct OpenPostings {
    version: AnalyserVersion,
    erasure: Option<u64>,
    postings: Arc<Postings>,
}

/// What a store has open.
#[derive(Default)]
struct Open {
    postings: Mutex<Vec<OpenPostings>>,
    columns: Mutex<Option<Arc<Columns>>>,
}

fn close(store: &Store) {
    let open = store.caches().get::<Open>();
    locked(&open.postings).clear();
    locked(&open.columns).take();
}

/// With `thorough`, every byte is verified now, and not as it is read.
fn open_postings(view: &View, version: AnalyserVersion, thorough: bool) -> Result<Postings> {
    Postings::open(&postings_dir(view.store(), version), (view, version), thorough)
}

fn open_columns(store: &Store, thorough: bool) -> Result<Columns> {
    let dir = MmapDirectory::open(index_dir(store)).map_err(failed)?;
    let file = dir.open_read(Path::new("columns")).map_err(failed)?.read_bytes().map_err(failed)?;
    let file = Summed::open(file).filter(|file| !thorough || file.get(0..file.len()).is_some());
    Columns::read(file.ok_or_else(broken)?)
}

/// The best postings to be had for `view` without waiting for another process.
pub fn postings(view: &View) -> Result<Arc<Postings>> {
    let (store, wanted, erasure) = (view.store(), view.content_count()?, view.last_erasure());
    let lags = |postings: &Postings| wanted.saturating_sub(postings.count()) > TOLERATED_LAG;
    let cache = store.caches().get::<Open>();
    let mut kept = locked(&cache.postings);
    let version = view.read_method().analyser;
    if let Some(open) =
        kept.iter().find(|it| it.version == version && !lags(&it.postings) && it.erasure == erasure)
    {
        return Ok(open.postings.clone());
    }
    let open = || open_postings(view, version, false).unwrap_or_default();
    let mut postings = open();
    if lags(&postings)
        && !view.is_imagined()
        && update(store, Some(version), Work::CatchUp(0)).is_ok()
    {
        postings = open();
    }
    let postings = Arc::new(postings);
    kept.retain(|it| it.version != version);
    kept.push(OpenPostings { version, erasure, postings: postings.clone() });
    Ok(postings)
}

/// Columns that suit `view`: those in hand, those on disk, or new ones. Says whether they are new.
fn columns(view: &View) -> Result<(Arc<Columns>, Fit, bool)> {
    let cache = view.store().caches().get::<Open>();
    let mut kept = locked(&cache.columns);
    let saved = std::iter::once_with(|| open_columns(view.store(), false).ok().map(Arc::new));
    for columns in kept.clone().into_iter().chain(saved.flatten()) {
        if let Some(fit) = columns.fit(view)? {
            return Ok((kept.insert(columns).clone(), fit, false));
        }
    }
    let columns = Arc::new(Columns::build(view)?);
    let fit = columns.fit(view)?.ok_or_else(broken)?;
    if !view.is_imagined() {
        *kept = Some(columns.clone());
    }
    Ok((columns, fit, !view.is_imagined()))
}

pub fn census(view: &View, valid: Instant) -> Result<Census> {
    let (columns, fit, are_new) = columns(view)?;
    if are_new {
        // Failing to save them costs the next process time, and nothing else.
        let _ = save(view.store(), &columns, false);
    }
    view.census(columns, fit, valid)
}

fn save(store: &Store, columns: &Columns, wait: bool) -> Result<()> {
    if columns.marks() < MIN_MARKS_SAVED {
        return Ok(());
    }
    put_file(store, "columns", columns.erasure(), wait, |out| columns.write(out))
}

/// Writes a file that was worked out since this erasure, unless there has been another.
pub fn put_file(
    store: &Store,
    name: &str,
    erasure: Option<u64>,
    wait: bool,
    fill: impl FnOnce(&mut BufWriter<fs::File>) -> io::Result<()>,
) -> Result<()> {
    let (_lock, dir) = (lock(store, wait)?, index_dir(store));
    if erasure != store.view(Reader::owner(), AsOf::now())?.last_erasure() {
        return Ok(());
    }
    let write = || -> io::Result<()> {
        create_private_dir(&dir)?;
        let mut out = BufWriter::new(private_file().open(dir.join("draft"))?);
        fill(&mut out)?;
        out.flush()?;
        out.get_ref().sync_all()?;
        fs::rename(dir.join("draft"), dir.join(name))?;
        share(store.dir(), &dir)
    };
    write().map_err(failed)
}

#[derive(Clone, Copy, PartialEq)]
enum Work {
    /// Adds what is missing, if that is more than this many contents.
    CatchUp(u64),
    Merge,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::unavailable(format!("the text index cannot be used: {cause}"))
}

/// The right to change the index. It ends when the file is dropped.
fn lock(store: &Store, wait: bool) -> Result<fs::File> {
    let lock = lock_file(store.dir(), "index.lock").map_err(failed)?;
    if wait { lock.lock().map_err(failed) } else { lock.try_lock().map_err(failed) }?;
    Ok(lock)
}

/// Deletes the index, and keeps anyone from building one while the returned lock lives.
pub fn remove(store: &Store) -> Result<fs::File> {
    close(store);
    let lock = lock(store, true)?;
    match fs::remove_dir_all(index_dir(store)) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(failed(cause)),
        _ => Ok(lock),
    }
}

/// Without a `version`, it is that of the store's present ranking.
fn update(store: &Store, version: Option<AnalyserVersion>, work: Work) -> Result<()> {
    let _lock = lock(store, work == Work::Merge)?;
    let view = store.view(Reader::owner(), AsOf::now())?;
    let version = version.unwrap_or(view.read_method().analyser);
    let kept = open_postings(&view, version, false).ok();
    let missing = view.content_count()?.saturating_sub(kept.as_ref().map_or(0, Postings::count));
    match work {
        Work::CatchUp(lag) if missing <= lag => Ok(()),
        _ => {
            let extended = postings::extend(
                &postings_dir(store, version),
                (&view, version),
                kept,
                work == Work::Merge,
            );
            let _ = share(store.dir(), &index_dir(store));
            extended
        }
    }
}

impl Store {
    /// Brings the index up to date if it lags enough to slow a search.
    pub(crate) fn refresh_index(&self) -> Result<()> {
        update(self, None, Work::CatchUp(TOLERATED_LAG))?;
        // They are built from the whole store. After a small share of it, the next search does that.
        let view = self.view(Reader::owner(), AsOf::now())?;
        let before = view.end_of_commit(view.pin().commit.saturating_sub(1))?;
        let is_large = (view.record_count() - before) * MAX_SHARE_LEFT >= view.record_count();
        if is_large { self.refresh_columns(false) } else { Ok(()) }
    }

    fn refresh_columns(&self, wait: bool) -> Result<()> {
        let view = self.view(Reader::owner(), AsOf::now())?;
        if view.record_count() < MIN_MARKS_SAVED as u64 {
            return Ok(());
        }
        match columns(&view)? {
            (columns, _, true) => save(self, &columns, wait),
            _ => Ok(()),
        }
    }

    /// Indexes all content into one segment, from nothing if `afresh`.
    pub(crate) fn reindex(&self, afresh: bool) -> Result<()> {
        if afresh {
            remove(self)?;
        }
        update(self, None, Work::Merge)?;
        close(self);
        self.refresh_columns(true)
    }

    /// Indexes what is missing as one more segment.
    #[cfg(test)]
    pub(crate) fn add_segment(&self) -> Result<()> {
        update(self, None, Work::CatchUp(0))?;
        close(self);
        self.refresh_columns(true)
    }

    /// One sentence for each fault found. A damaged index is deleted, for the next search to build.
    pub(crate) fn check(&self) -> Result<Vec<String>> {
        let mut faults = self.check_tables()?;
        if !faults.is_empty() {
            return Ok(faults);
        }
        let view = self.view(Reader::owner(), AsOf::now())?;
        // What a search would refuse to open cannot change an answer.
        let postings = AnalyserVersion::ALL.iter().any(|it| {
            open_postings(&view, *it, false).is_ok() && open_postings(&view, *it, true).is_err()
        });
        let columns = open_columns(self, false).is_ok() && open_columns(self, true).is_err();
        if postings || columns {
            let mended = remove(self).map_or("", |_| ", and will be built again");
            faults.push(format!("the text index fails a checksum{mended}"));
        }
        Ok(faults)
    }
}
