//! A view as flat tables, for a warehouse. See `docs/warehouse.md`.

mod cells;
mod file;
mod parquet;
mod tables;

pub use file::{Dumped, Format};

use std::path::Path;

use super::files::cannot_write;
use crate::{
    model::Result,
    store::{View, create_private_dir},
};
use file::Table;

impl View {
    /// Writes the visible passages, decisions and reads into `dir`, over those of an earlier dump.
    pub(crate) fn dump(&self, dir: &Path, format: Format) -> Result<Vec<Dumped>> {
        let drafts = create_private_dir(dir).and_then(|()| tempfile::tempdir_in(dir));
        let drafts = drafts.map_err(|cause| cannot_write(dir, cause))?;
        let start = |name, columns| Table::start(name, columns, format, drafts.path(), dir);
        let mut passages = start("passages", tables::PASSAGES)?;
        let mut manifests = start("manifests", tables::MANIFESTS)?;
        let mut reads = start("reads", tables::READS)?;
        tables::passages(self, &mut passages)?;
        tables::decisions(self, &mut manifests, &mut reads)?;
        let mut all = [passages, manifests, reads];
        all.iter_mut().try_for_each(Table::finish)?;
        all.into_iter().map(Table::publish).collect()
    }
}
