//! The text index: an append-only cache of the terms of each distinct content.
//!
//! It covers the contents with ids below some count. The scorer reads any others from the store,
//! so an index that lags, is locked or is lost costs time and never changes an answer. Each segment
//! holds a run of contents in the order of their ids.

use std::{fs, ops::Range, path::Path, sync::Arc, thread};

use tantivy::{
    Index, IndexWriter, InvertedIndexReader, SegmentReader, TantivyError, Term,
    columnar::{Column, ColumnValues},
    directory::MmapDirectory,
    index::SegmentId,
    indexer::NoMergePolicy,
    schema::IndexRecordOption,
};

use super::{
    directory::Verifying,
    schema::{TERMS, broken, guarded, schema},
    segment,
    word_order::WordOrder,
};
use crate::{
    model::{AnalyserVersion, Component, Error, Reader, Result},
    store::{AsOf, View, create_private_dir},
};

/// Each thread takes at least this many contents, and there are at most this many threads.
const MIN_SHARE: u64 = if cfg!(test) { 200 } else { 20_000 };
const MAX_THREADS: u64 = 3;
/// The latest segments are merged once there are this many of about one size.
const MERGE_FROM: usize = 6;
/// A merge maps all that it reads, so a load leaves segments apart that hold more than this together.
const MAX_MERGED: usize = 400_000;

struct Segment {
    id: SegmentId,
    contents: Range<u32>,
    terms: Arc<InvertedIndexReader>,
    lengths: Arc<dyn ColumnValues<u64>>,
    /// None for the first analyser, which keeps no order.
    orders: Option<Column<u64>>,
}

/// One committed state of the index.
#[derive(Default)]
pub struct Postings(Vec<Segment>);

impl Postings {
    /// Fails unless the index in `dir` was built from the contents of this store.
    pub fn open(
        dir: &Path,
        (view, version): (&View, AnalyserVersion),
        verify: bool,
    ) -> Result<Self> {
        let (postings, mark) = Self::read(dir, verify)?;
        let (count, erasure) = (postings.count(), view.last_erasure());
        // The index may be ahead of the view's tables, and its mark is then checked against the latest.
        let is_ours =
            |view: &View| mark_of(view, version, count).is_ok_and(|ours| Some(ours) == mark);
        if (count <= view.stored_content_count()? && is_ours(view))
            || Some(view.store().view(Reader::owner(), AsOf::now())?)
                .is_some_and(|latest| latest.last_erasure() == erasure && is_ours(&latest))
        {
            return Ok(postings);
        }
        Err(Error::unavailable("the text index was built from other content"))
    }

    fn read(dir: &Path, verify: bool) -> Result<(Self, Option<String>)> {
        guarded(|| {
            let index = Index::open(Verifying(MmapDirectory::open(dir)?))?;
            let (metas, mut segments) = (index.load_metas()?, Vec::new());
            let broken = || TantivyError::InternalError("it is damaged".into());
            if verify && !index.validate_checksum()?.is_empty() {
                return Err(broken());
            }
            for meta in metas.segments {
                let reader = SegmentReader::open(&index.segment(meta))?;
                let (columns, count) = (reader.fast_fields(), reader.max_doc());
                let (ids, lengths) = (columns.u64("id")?.values, columns.u64("length")?.values);
                let first = ids.min_value();
                let in_order = |doc: u32| ids.get_val(doc) == first + u64::from(doc);
                let stride = if verify { 1 } else { (count as usize / 8).max(1) };
                if ids.num_vals() != count || !(0..count).step_by(stride).all(in_order) {
                    return Err(broken());
                }
                let (id, terms) = (reader.segment_id(), reader.inverted_index(TERMS)?);
                segments.push(Segment {
                    id,
                    contents: first as u32..first as u32 + count,
                    terms,
                    lengths,
                    orders: columns.column_opt("order")?,
                });
            }
            segments.sort_by_key(|segment| segment.contents.start);
            let follows = |end, it: &Segment| (it.contents.start == end).then_some(it.contents.end);
            segments.iter().try_fold(0, follows).ok_or_else(broken)?;
            Ok((Self(segments), metas.payload))
        })
    }

    /// How many contents it covers.
    pub fn count(&self) -> u64 {
        self.0.last().map_or(0, |segment| segment.contents.end.into())
    }

    /// Puts its length in the place of each of `contents`, which are covered and ascend.
    pub fn measure(&self, mut contents: &mut [u32]) -> Result<()> {
        guarded(|| {
            let mut lengths = [0; 512];
            for Segment { contents: Range { start, end }, lengths: column, .. } in &self.0 {
                let own = contents.split_off_mut(..contents.partition_point(|id| id < end));
                for run in own.unwrap_or_default().chunks_mut(lengths.len()) {
                    run.iter_mut().for_each(|id| *id -= start);
                    column.get_vals(run, &mut lengths[..run.len()]);
                    run.iter_mut().zip(&lengths).for_each(|(slot, length)| *slot = *length as u32);
                }
            }
            Ok(())
        })
    }

    /// Calls `found` with blocks of the contents that hold `term`, in ascending order: a number to
    /// add to each, the contents, and how often each holds it.
    pub fn holders(&self, term: &str, mut found: impl FnMut(u32, &[u32], &[u32])) -> Result<()> {
        let term = Term::from_field_text(TERMS, term);
        guarded(|| {
            for segment in &self.0 {
                let blocks =
                    segment.terms.read_block_postings(&term, IndexRecordOption::WithFreqs)?;
                let Some(mut blocks) = blocks else { continue };
                while !blocks.docs().is_empty() {
                    found(segment.contents.start, blocks.docs(), blocks.freqs());
                    blocks.advance();
                }
            }
            Ok(())
        })
    }

    /// Whether any content holds `term`, in whatever view.
    pub fn has(&self, term: &str) -> Result<bool> {
        let term = Term::from_field_text(TERMS, term);
        guarded(|| {
            self.0.iter().try_fold(false, |found, it| Ok(found || it.terms.doc_freq(&term)? > 0))
        })
    }

    /// Calls `found` with every term of any view, some more than once.
    pub fn each_term(&self, mut found: impl FnMut(&str)) -> Result<()> {
        guarded(|| {
            for segment in &self.0 {
                let mut terms = segment.terms.terms().stream()?;
                while terms.advance() {
                    found(str::from_utf8(terms.key()).unwrap_or_default());
                }
            }
            Ok(())
        })
    }

    /// The order of the words of a content that it covers.
    pub fn order(&self, content: u32, into: &mut WordOrder) -> Result<()> {
        let segment = self.0.iter().find(|it| it.contents.contains(&content)).ok_or_else(broken)?;
        guarded(|| {
            into.unpack(
                segment
                    .orders
                    .iter()
                    .flat_map(|it| it.values_for_doc(content - segment.contents.start)),
            );
            Ok(())
        })
    }

    /// The latest segments, if they should become one. With `all`, that is every one.
    fn to_merge(&self, all: bool) -> Vec<SegmentId> {
        let mut largest = 0;
        let mut total = 0;
        let alike = self.0.iter().rev().take_while(|segment| {
            total += segment.contents.len();
            let is_alike = largest == 0 || segment.contents.len() <= largest * 2;
            let fits = all || is_alike && total <= MAX_MERGED;
            largest = largest.max(segment.contents.len());
            fits
        });
        let mut run = Vec::from_iter(alike.map(|segment| segment.id));
        run.reverse();
        if run.len() >= if all { 2 } else { MERGE_FROM } { run } else { Vec::new() }
    }
}

/// Names what an index of `count` contents was built from, and how.
fn mark_of(view: &View, version: AnalyserVersion, count: u64) -> Result<String> {
    let last = count.checked_sub(1).map(|id| view.content(id)).transpose()?;
    let last = last.map(|(hash, _)| hash.to_string()).unwrap_or_default();
    let (store, erasure) = (&view.pin().store, view.last_erasure().unwrap_or(0));
    Ok(format!("{} {store} {erasure} {count} {last}", version.name()))
}

/// Adds every content of `view` that `kept` lacks. Without that, it starts from nothing.
pub fn extend(
    dir: &Path,
    (view, version): (&View, AnalyserVersion),
    kept: Option<Postings>,
    merge_all: bool,
) -> Result<()> {
    let (first, end) = (kept.as_ref().map_or(0, Postings::count), view.content_count()?);
    // An index that is ahead of the view was opened against the latest, and lacks nothing.
    if first > end {
        return Ok(());
    }
    let mut writer: IndexWriter = guarded(|| {
        let index = match kept {
            Some(_) => Index::open(Verifying(MmapDirectory::open(dir)?))?,
            None => {
                // A missing directory is the usual case here; any other fault shows when it is made.
                let _ = fs::remove_dir_all(dir);
                dir.parent().map_or(Ok(()), create_private_dir)?;
                fs::create_dir_all(dir)?;
                Index::create(Verifying(MmapDirectory::open(dir)?), schema(), Default::default())?
            }
        };
        // It only commits and merges, so it gets the least that tantivy allows.
        index.writer_with_num_threads(1, 15_000_000)
    })?;
    writer.set_merge_policy(Box::new(NoMergePolicy));
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    let (index, threads) =
        (writer.index(), ((end - first) / MIN_SHARE).clamp(1, cores.min(MAX_THREADS)));
    let edge = |share: u64| first + (end - first) * share / threads;
    let shares = thread::scope(|scope| {
        let write = |at| segment::write(index, (view, version), edge(at)..edge(at + 1));
        let others = Vec::from_iter((1..threads).map(|at| scope.spawn(move || write(at))));
        // This thread takes a share, and so reuses the memory that its load has just freed.
        Vec::from_iter([Ok(write(0))].into_iter().chain(others.into_iter().map(|it| it.join())))
    });
    for share in shares {
        for segment in share.map_err(|_| broken())?? {
            guarded(|| writer.add_segment(segment))?;
        }
    }
    let mark = mark_of(view, version, end)?;
    guarded(|| {
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&mark);
        commit.commit()
    })?;
    // Opening the index maps all its word orders, which a load too large to be merged is spared.
    let may_merge = merge_all || end - first <= MAX_MERGED as u64;
    let run =
        if may_merge { Postings::read(dir, false)?.0.to_merge(merge_all) } else { Vec::new() };
    guarded(|| {
        if !run.is_empty() {
            writer.merge(&run).wait()?;
        }
        writer.wait_merging_threads()
    })
}
