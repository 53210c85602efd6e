//! Erasure from the text index too, here or in a replica.

use super::index;
use crate::{
    model::{Address, Result},
    store::{Backup, Erased, Store},
};

impl Store {
    /// Makes a store in `dir` from a backup, or brings the replica there up to date.
    pub(crate) fn restore(backup: &Backup, dir: &std::path::Path) -> Result<Self> {
        backup.restore(dir, index::remove)
    }

    /// Erases every version of `address`, and of all that has lain beneath it, from every file.
    pub(crate) fn erase(
        &self,
        address: &Address,
        reason: &str,
        with_decisions: bool,
    ) -> Result<Erased> {
        self.erase_from_log(address, reason, with_decisions, true)?;
        // The index goes first: a crash between the two then leaves no term without its content.
        self.forget_corpora();
        let lock = index::remove(self)?;
        let erased = self.erase_from_log(address, reason, with_decisions, false)?;
        drop(lock);
        // A search can do without the index, and builds it when it must.
        let _ = self.refresh_index();
        Ok(erased)
    }
}
