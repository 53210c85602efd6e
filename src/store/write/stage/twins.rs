//! Telling quickly whether a row has been loaded before, or differs from the one before it.

use crate::{
    model::{Address, Instant, Span, typography},
    store::{
        log::{Entry, RowBody, StatedBy},
        read::Timeline,
    },
};
use foldhash::HashMap;
use std::{num::NonZero, sync::Arc};

/// Up to this many assertions are searched one by one for a row's twin.
const SHORT_HISTORY: usize = if cfg!(test) { 2 } else { 64 };

/// The rows of a deep history by start, publication and content, so that a twin is found at once.
#[derive(Default)]
struct Starts {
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
    pub fn note(&mut self, id: u64, text: Option<&str>) {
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
    (entry.stated, entry.content) == (StatedBy::Row(row.valid_from, row.end()), content)
        && published.then_some(entry.stamp.published) == row.published
        && entry.parent.as_ref().filter(|_| parent) == row.parent.as_ref()
        && labels.then_some(&entry.labels) == row.labels.as_ref()
        && (&entry.edition, &entry.derived_from) == (&row.edition, &row.derived_from)
}

/// Whether `row` is a version exactly as `get` shows it, so that loading an export is no change.
pub fn is_shown(timeline: &Timeline, row: &RowBody, content: Option<u64>) -> bool {
    let Some(segment) = timeline.at(row.valid_from) else { return false };
    segment.version().is_some_and(|entry| {
        (segment.span, entry.content) == (Span::new(row.valid_from, row.valid_to), content)
            && (Some(entry.stamp.published), Some(&entry.labels))
                == (row.published, row.labels.as_ref())
            && (&entry.edition, &entry.parent) == (&row.edition, &row.parent)
            && entry.derived_from == row.derived_from
    })
}

/// The [`Starts`] of each deep history met so far.
#[derive(Default)]
pub struct Twins(HashMap<Address, Starts>);

impl Twins {
    pub fn has_twin(
        &mut self,
        entries: &[Arc<Entry>],
        row: &RowBody,
        content: Option<u64>,
    ) -> bool {
        let Some(published) = row.published else { return false };
        if entries.len() <= SHORT_HISTORY {
            return entries.iter().any(|entry| is_twin(entry, row, content));
        }
        let starts = self.0.entry(row.address.clone()).or_default();
        for (at, entry) in entries.iter().enumerate().skip(starts.count) {
            if let StatedBy::Row(from, _) = entry.stated {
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
}
