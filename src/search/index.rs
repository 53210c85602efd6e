//! The text index: an append-only cache of the terms of each distinct content.
//!
//! It covers the contents with ids below some count. The scorer reads any others from the store,
//! so an index that lags, is locked or is lost costs time and never changes an answer.

use std::{
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use tantivy::{
    DocSet, Index, IndexWriter, SegmentReader, TERMINATED, TantivyDocument, TantivyError, Term,
    postings::Postings,
    schema::{FAST, Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions},
};

use super::{ANALYSER, analyser};
use crate::{
    model::{Error, Reader, Result},
    store::{AsOf, Store, View},
};

/// A search reads up to this many contents from the store before it pays for an index commit.
const TOLERATED_LAG: u64 = 256;
const WRITER_MEMORY_BYTES: usize = 64 << 20;

const TERMS: Field = Field::from_field_id(0);
const ID: Field = Field::from_field_id(1);
const LENGTH: Field = Field::from_field_id(2);

fn schema() -> Schema {
    // Phrases are checked against the verified content, so the index needs no positions.
    let indexing = TextFieldIndexing::default()
        .set_tokenizer("whitespace")
        .set_fieldnorms(false)
        .set_index_option(IndexRecordOption::WithFreqs);
    let mut schema = Schema::builder();
    schema.add_text_field("terms", TextOptions::default().set_indexing_options(indexing));
    schema.add_u64_field("id", FAST);
    schema.add_u64_field("length", FAST);
    schema.build()
}

/// Runs tantivy, which may panic on a damaged file.
fn guarded<T>(work: impl FnOnce() -> tantivy::Result<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let outcome = outcome.unwrap_or(Err(TantivyError::InternalError("it is unreadable".into())));
    outcome.map_err(|cause| Error::unavailable(format!("the text index failed: {cause}")))
}

/// One committed state of the index.
#[derive(Default)]
pub struct Snapshot {
    /// Each segment, with the content id of each of its documents.
    segments: Vec<(SegmentReader, Vec<u32>)>,
    /// The number of terms of each content covered, by id.
    pub lengths: Vec<u32>,
}

impl Snapshot {
    /// Fails unless the index in `dir` is whole, and was built from the contents of this store.
    fn open(dir: &Path, view: &View) -> Result<Self> {
        let (snapshot, mark) = guarded(|| {
            let index = Index::open_in_dir(dir)?;
            let metas = index.load_metas()?;
            let broken = || TantivyError::InternalError("it is damaged".into());
            if !index.validate_checksum()?.is_empty() {
                return Err(broken());
            }
            let count = metas.segments.iter().map(|meta| meta.max_doc() as usize).sum();
            let mut snapshot = Self { segments: Vec::new(), lengths: vec![u32::MAX; count] };
            for meta in metas.segments {
                let segment = SegmentReader::open(&index.segment(meta))?;
                let columns = segment.fast_fields();
                let (id, length) = (columns.u64("id")?, columns.u64("length")?);
                let mut ids = Vec::with_capacity(segment.max_doc() as usize);
                for doc in 0..segment.max_doc() {
                    let (id, length) = id.first(doc).zip(length.first(doc)).ok_or_else(broken)?;
                    *snapshot.lengths.get_mut(id as usize).ok_or_else(broken)? = length as u32;
                    ids.push(id as u32);
                }
                snapshot.segments.push((segment, ids));
            }
            Ok((snapshot, metas.payload))
        })?;
        // The index may be ahead of the view's tables, so its mark is checked against the latest.
        let latest = view.store().view(Reader::owner(), AsOf::now())?;
        if snapshot.lengths.contains(&u32::MAX) || mark != Some(mark_of(&latest, snapshot.count())?)
        {
            return Err(Error::unavailable("the text index was built from other content"));
        }
        Ok(snapshot)
    }

    pub fn count(&self) -> u64 {
        self.lengths.len() as u64
    }

    /// Calls `found` with each covered content that holds `term`, and how often it does.
    pub fn postings(&self, term: &str, mut found: impl FnMut(u64, u32)) -> Result<()> {
        let term = Term::from_field_text(TERMS, term);
        guarded(|| {
            for (segment, ids) in &self.segments {
                let inverted = segment.inverted_index(TERMS)?;
                let postings = inverted.read_postings(&term, IndexRecordOption::WithFreqs)?;
                let Some(mut postings) = postings else { continue };
                while postings.doc() != TERMINATED {
                    found(ids[postings.doc() as usize].into(), postings.term_freq());
                    postings.advance();
                }
            }
            Ok(())
        })
    }
}

/// Names what an index of `count` contents was built from, and how.
fn mark_of(view: &View, count: u64) -> Result<String> {
    let last = count.checked_sub(1).map(|id| view.content(id)).transpose()?;
    let last = last.map(|(hash, _)| hash.to_string()).unwrap_or_default();
    let (store, erasure) = (&view.pin().store, view.last_erasure().unwrap_or(0));
    Ok(format!("{ANALYSER} {store} {erasure} {count} {last}"))
}

fn index_dir(store: &Store) -> PathBuf {
    store.dir().join("index")
}

type Cached = Mutex<Option<Arc<Snapshot>>>;

fn with_cached<T>(store: &Store, work: impl FnOnce(&mut Option<Arc<Snapshot>>) -> T) -> T {
    let slot = store.attachment().get_or_init(|| Box::new(Cached::default()));
    match slot.downcast_ref::<Cached>() {
        Some(cached) => work(&mut cached.lock().unwrap_or_else(PoisonError::into_inner)),
        None => work(&mut None),
    }
}

/// The best snapshot to be had for `view` without waiting for another process.
pub fn snapshot(view: &View) -> Result<Arc<Snapshot>> {
    let (store, wanted) = (view.store(), view.content_count()?);
    let lags = |snapshot: &Snapshot| wanted.saturating_sub(snapshot.count()) > TOLERATED_LAG;
    Ok(with_cached(store, |cached| {
        if let Some(snapshot) = cached.as_ref().filter(|snapshot| !lags(snapshot)) {
            return snapshot.clone();
        }
        let open = || Snapshot::open(&index_dir(store), view).unwrap_or_default();
        let mut snapshot = open();
        if lags(&snapshot) && !view.is_imagined() && update(store, Work::CatchUp(0)).is_ok() {
            snapshot = open();
        }
        cached.insert(Arc::new(snapshot)).clone()
    }))
}

#[derive(Clone, Copy, PartialEq)]
enum Work {
    /// Adds what is missing, if that is more than this many contents.
    CatchUp(u64),
    Merge,
    Rebuild,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::unavailable(format!("the text index cannot be written: {cause}"))
}

/// The right to change the index. It ends when the file is dropped.
fn lock(store: &Store, wait: bool) -> Result<fs::File> {
    let lock = fs::File::create(store.dir().join("index.lock")).map_err(failed)?;
    if wait { lock.lock().map_err(failed) } else { lock.try_lock().map_err(failed) }?;
    Ok(lock)
}

/// Deletes the index, and keeps anyone from building one while the returned lock lives.
pub fn remove(store: &Store) -> Result<fs::File> {
    with_cached(store, Option::take);
    let lock = lock(store, true)?;
    match fs::remove_dir_all(index_dir(store)) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(failed(cause)),
        _ => Ok(lock),
    }
}

fn update(store: &Store, work: Work) -> Result<()> {
    let _lock = lock(store, !matches!(work, Work::CatchUp(_)))?;
    let (dir, view) = (index_dir(store), store.view(Reader::owner(), AsOf::now())?);
    let kept = Snapshot::open(&dir, &view).ok().filter(|_| work != Work::Rebuild);
    let missing = kept.as_ref().map_or(0, Snapshot::count)..view.content_count()?;
    if matches!(work, Work::CatchUp(lag) if missing.end.saturating_sub(missing.start) <= lag) {
        return Ok(());
    }
    if kept.is_none() {
        // A missing directory is the usual case here; any other fault shows when it is made.
        let _ = fs::remove_dir_all(&dir);
        fs::create_dir(&dir).map_err(failed)?;
    }
    let mut writer: IndexWriter = guarded(|| {
        let index = match kept {
            Some(_) => Index::open_in_dir(&dir)?,
            None => Index::create_in_dir(&dir, schema())?,
        };
        index.writer_with_num_threads(1, WRITER_MEMORY_BYTES)
    })?;
    let mark = mark_of(&view, missing.end)?;
    for id in missing {
        let terms = analyser::content_terms(&view.content(id)?.1);
        let mut document = TantivyDocument::new();
        document.add_text(TERMS, terms.iter().map(|t| escaped(t)).collect::<Vec<_>>().join(" "));
        document.add_u64(ID, id);
        document.add_u64(LENGTH, terms.len() as u64);
        guarded(|| writer.add_document(document))?;
    }
    guarded(|| {
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&mark);
        commit.commit()?;
        let segments = writer.index().searchable_segment_ids()?;
        if work == Work::Merge && segments.len() > 1 {
            writer.merge(&segments).wait()?;
        }
        writer.wait_merging_threads()
    })
}

/// A term as the index holds it. Unicode decomposition can leave a term empty, or put a space in it.
pub fn escaped(term: &str) -> String {
    if term.is_empty() { "_".into() } else { term.replace(' ', "_") }
}

impl Store {
    /// Brings the index up to date if it lags enough to slow a search.
    pub(crate) fn refresh_index(&self) -> Result<()> {
        update(self, Work::CatchUp(TOLERATED_LAG))
    }

    /// Indexes all content into one segment, from nothing if `afresh`.
    pub(crate) fn reindex(&self, afresh: bool) -> Result<()> {
        self.index_with(if afresh { Work::Rebuild } else { Work::Merge })
    }

    /// Indexes what is missing as one more segment.
    #[cfg(test)]
    pub(super) fn add_segment(&self) -> Result<()> {
        self.index_with(Work::CatchUp(0))
    }

    fn index_with(&self, work: Work) -> Result<()> {
        update(self, work)?;
        with_cached(self, Option::take);
        Ok(())
    }
}
