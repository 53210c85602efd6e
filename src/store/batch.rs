//! What goes into one commit, and what came of it.

use super::{Change, Control};
use crate::model::{Address, Edition, Instant, Labels, Pin, Record, Row};

#[derive(Clone, Debug)]
pub(super) enum Item {
    Row(Row),
    Edition(Edition),
    Control(Control),
    Record(Record),
}

/// Assertions to commit together: all of them, or none.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub(super) items: Vec<Item>,
    pub(super) note: Option<String>,
    pub(super) key: Option<String>,
}

fn set(labels: impl IntoIterator<Item = impl Into<String>>) -> Labels {
    labels.into_iter().map(Into::into).collect()
}

impl Batch {
    /// An empty batch.
    pub fn new() -> Self {
        Self::default()
    }

    fn with(mut self, item: Item) -> Self {
        self.items.push(item);
        self
    }

    /// Adds a version or a repeal.
    pub fn row(self, row: Row) -> Self {
        self.with(Item::Row(row))
    }

    /// Adds an edition.
    pub fn edition(self, edition: Edition) -> Self {
        self.with(Item::Edition(edition))
    }

    /// Lets `reader` see what carries these labels, in past views too.
    pub fn grant(
        self,
        reader: impl Into<String>,
        labels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.control(Control::Grant { reader: reader.into(), labels: set(labels) })
    }

    /// Takes labels back from `reader`.
    pub fn revoke(
        self,
        reader: impl Into<String>,
        labels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.control(Control::Revoke { reader: reader.into(), labels: set(labels) })
    }

    /// Labels the whole history of `address` and of all beneath it.
    pub fn restrict(
        self,
        address: Address,
        labels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.control(Control::Restrict { address, labels: set(labels) })
    }

    /// Undoes a mistaken commit. Views pinned before this one still show it.
    pub fn retract(self, commit: u64) -> Self {
        self.control(Control::Retract { commit })
    }

    /// Records why.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.note = Some(note.into());
        self
    }

    /// Makes a retry safe: the same batch with the same key commits once.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    pub(crate) fn control(self, control: Control) -> Self {
        self.with(Item::Control(control))
    }

    pub(crate) fn record(self, record: Record) -> Self {
        self.with(Item::Record(record))
    }
}

/// The result of a commit.
#[derive(Clone, Debug)]
pub(crate) struct Receipt {
    /// The new commit, or the last one if nothing was written.
    pub pin: Pin,
    pub recorded: Instant,
    pub written: bool,
    /// Rows, editions and controls that were there already.
    pub skipped: usize,
    pub changes: Vec<Change>,
    /// The position of the commit's first record.
    pub first: u64,
}
