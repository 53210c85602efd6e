//! What a view knows of the erasures that have reached it.

use super::view::View;
use crate::model::{Address, Result, citation};

impl View {
    /// The erased address that `typed` means, and the commit that last erased it, if the reader
    /// could have seen what was there.
    pub(crate) fn erased_at(&self, typed: &str) -> Result<Option<(Address, u64)>> {
        if self.erasures().is_empty() {
            return Ok(None);
        }
        let key = |source: &str, paragraph| {
            (citation::source_key(source), citation::paragraph_key(paragraph))
        };
        let splits = citation::all_splits(typed);
        let keys: Vec<_> = splits.iter().map(|(source, id)| key(source, id)).collect();
        for (address, (commit, labels)) in self.erasures() {
            if keys.contains(&key(address.source(), address.key()))
                && self.may_see(address, labels)?
            {
                return Ok(Some((address.clone(), *commit)));
            }
        }
        Ok(None)
    }

    /// Whether what `commit` recorded at `address` has since been erased.
    pub(crate) fn is_erased(&self, address: &Address, commit: u64) -> bool {
        self.erasures().get(address).is_some_and(|(erased, _)| commit < *erased)
    }

    /// Whether anything that the store held at `commit` may since have been erased.
    pub(crate) fn has_erased_since(&self, commit: u64) -> bool {
        self.erasures().values().any(|(erased, _)| commit < *erased)
    }
}
