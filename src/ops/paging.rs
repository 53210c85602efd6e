//! A part of a long list.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which part of a list to give.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct Paging {
    /// How many entries. The default is all; a server gives from 1 to 1000, and 1000 by default.
    pub limit: Option<usize>,
    /// How many to skip: the `next` of the page before.
    pub offset: Option<usize>,
}

impl Paging {
    /// The start of a list. With 0, only its counts.
    #[cfg(feature = "server")]
    pub(crate) fn first(limit: usize) -> Self {
        Self { limit: Some(limit), offset: None }
    }

    /// The places in the list that are asked for.
    pub(super) fn places(self) -> Range<usize> {
        let start = self.offset.unwrap_or(0);
        start..start.saturating_add(self.limit.unwrap_or(usize::MAX))
    }
}

/// Where a page lies in its list.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Page {
    /// How many entries the whole list has.
    pub total: usize,
    /// The `offset` of the next page, if there is one.
    pub next: Option<usize>,
    /// The commit as of which this is told: the `at_commit` of the next page, or the `seen` of a closing.
    pub at_commit: u64,
}

impl Page {
    pub(super) fn of(paging: Paging, total: u64, at_commit: u64) -> Self {
        let total = total as usize;
        Self { total, next: Some(paging.places().end).filter(|end| *end < total), at_commit }
    }
}
