//! Staging a row.

use std::{num::NonZero, sync::Arc};

use foldhash::HashMap;

use super::{Stager, inheritance};
use crate::{
    model::{End, Hash, Instant, Result, Row, Span, typography},
    store::{
        Change,
        bodies::RowBody,
        entry::{Entry, Stated},
        timeline::Timeline,
    },
};

/// Up to this many assertions are searched one by one for a row's twin.
const SHORT_HISTORY: usize = if cfg!(test) { 2 } else { 64 };

/// The rows of a deep history by start, publication and content, so that a twin is found at once.
#[derive(Default)]
pub struct Starts {
    rows: HashMap<(Instant, Instant, Option<u64>), Vec<usize>>,
    /// How many entries have been filed.
    count: usize,
}

/// Tells most texts of one load apart without fetching them again.
pub struct LetterSums {
    /// The id of the load's first content.
    first: u64,
    sums: Vec<Option<NonZero<u32>>>,
}

impl LetterSums {
    pub fn from(first: u64) -> Self {
        Self { first, sums: Vec::new() }
    }

    /// `id` is higher than any before.
    fn note(&mut self, id: u64, text: Option<&str>) {
        self.sums.resize((id - self.first) as usize, None);
        self.sums.push(text.and_then(typography::letter_sum));
    }

    pub fn differ(&self, one: u64, other: u64) -> bool {
        let sum = |id: u64| *self.sums.get(id.checked_sub(self.first)? as usize)?;
        sum(one).zip(sum(other)).is_some_and(|(one, other)| one != other)
    }
}

/// Whether the loader of `entry` stated just what `row` states. `content` is the id of its content.
fn is_twin(entry: &Entry, row: &RowBody, content: Option<u64>) -> bool {
    let [published, parent, labels] = entry.given;
    (entry.stated, entry.content) == (Stated::Row(row.valid_from, row.end()), content)
        && published.then_some(entry.stamp.published) == row.published
        && entry.parent.as_ref().filter(|_| parent) == row.parent.as_ref()
        && labels.then_some(&entry.labels) == row.labels.as_ref()
        && (&entry.edition, &entry.derived_from) == (&row.edition, &row.derived_from)
}

/// Whether `row` is a version exactly as `get` shows it, so that loading an export is no change.
fn is_shown(timeline: &Timeline, row: &RowBody, content: Option<u64>) -> bool {
    let Some(segment) = timeline.at(row.valid_from) else { return false };
    segment.version().is_some_and(|entry| {
        (segment.span, entry.content) == (Span::new(row.valid_from, row.valid_to), content)
            && (Some(entry.stamp.published), Some(&entry.labels))
                == (row.published, row.labels.as_ref())
            && (&entry.edition, &entry.parent) == (&row.edition, &row.parent)
            && entry.derived_from == row.derived_from
    })
}

impl Stager<'_> {
    pub(super) fn row(&mut self, row: &Row) -> Result<()> {
        let wrote = !self.plan.idle.has(&row.address) && self.write_row(row)?;
        self.tally(wrote);
        Ok(())
    }

    fn has_twin(&mut self, entries: &[Arc<Entry>], row: &RowBody, content: Option<u64>) -> bool {
        let Some(published) = row.published else { return false };
        if entries.len() <= SHORT_HISTORY {
            return entries.iter().any(|entry| is_twin(entry, row, content));
        }
        let starts = self.starts.entry(row.address.clone()).or_default();
        for (at, entry) in entries.iter().enumerate().skip(starts.count) {
            if let Stated::Row(from, _) = entry.stated {
                starts
                    .rows
                    .entry((from, entry.stamp.published, entry.content))
                    .or_default()
                    .push(at);
            }
        }
        starts.count = entries.len();
        let alike = starts.rows.get(&(row.valid_from, published, content)).into_iter().flatten();
        alike.into_iter().any(|at| is_twin(&entries[*at], row, content))
    }

    fn write_row(&mut self, row: &Row) -> Result<bool> {
        let (address, from) = (&row.address, row.valid_from);
        let bytes = row.content.as_ref().map(|content| content.to_bytes());
        let hash = bytes.as_ref().map(|bytes| Hash::of("content", &[bytes]));
        let known_contents = self.log.contents();
        // A row that is skipped has a twin with the same content, so this adds none for it.
        let content =
            hash.zip(bytes).map(|(hash, bytes)| self.log.put_content(&hash, &bytes)).transpose()?;
        if content == Some(known_contents) {
            self.sums.note(known_contents, row.content.as_ref().and_then(|it| it.text.as_deref()));
        }
        let mut body = RowBody::stated(row, hash, self.plan.pins.of(row)?);

        let (entries, timeline) = self.resolver.entries_and_timeline(self.log.tables(), address)?;
        if content.is_none_or(|id| id < known_contents)
            && (self.has_twin(&entries, &body, content) || is_shown(&timeline, &body, content))
        {
            return Ok(false);
        }
        let replaced = timeline.at(from).and_then(|segment| segment.version());
        let old = replaced.and_then(|entry| entry.content);
        // Rows of one load that follow each other are history, not corrections.
        let corrects = replaced.is_some_and(|old| old.stamp.commit < self.number);
        let span = timeline.row_span(from, row.valid_to);
        let lapses = row.valid_to == End::Open
            && content.is_some()
            && span.end().is_some_and(|end| timeline.at(end).is_none());
        body.inherited = inheritance(&timeline, span);
        body.inherited.parent.take_if(|_| row.parent.is_some());
        body.inherited.labels.retain(|_| row.labels.is_none());
        let is_new = entries.first().is_none_or(|first| first.stamp.commit == self.number);
        self.outcome.written.row(row, is_new);
        // The resolver changes these in place, unless someone else holds them.
        drop((entries, timeline));

        let beneath =
            if content.is_none() { self.log.tables().ever_beneath(address)? } else { Vec::new() };
        let before = self.contents_at(&beneath, from)?;
        let entry = self.log.row(body, content)?;
        self.resolver.learn_row(self.log.tables(), address, entry)?;
        let after = self.contents_at(&beneath, from)?;

        let source = address.source();
        let (source, mut change) = self.row_changes.remove_entry(source).unwrap_or_else(|| {
            (source.into(), Box::new(Change { source: source.into(), ..Change::default() }))
        });
        change.lapses = change.lapses.take().or_else(|| lapses.then(|| (address.clone(), span)));
        let mut altered =
            self.count(&mut change, address, (old, content), row.content.as_ref(), corrects)?;
        for ((address, old), new) in beneath.iter().zip(before).zip(after) {
            altered |= self.count(&mut change, address, (old, new), None, corrects)?;
        }
        if altered && corrects {
            change.note_correction(from, row.published);
        }
        self.row_changes.insert(source, change);
        Ok(true)
    }
}
