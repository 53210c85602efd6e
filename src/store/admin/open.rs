//! Opening a store, and making one.

use std::path::Path;

use crate::{
    model::Result,
    store::{
        disk::{Clock, File, Opener, Store, create, system_time},
        write::Appender,
    },
};

impl Store {
    /// Opens the store in `dir`, and makes an empty one if there is none.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(dir.as_ref(), Box::new(system_time), Box::new(File::open))
    }

    pub(in crate::store) fn open_with(dir: &Path, clock: Clock, opener: Opener) -> Result<Self> {
        let store = Self::at(dir, clock, opener);
        store.make_ready().map_err(|error| error.at(dir.display()))?;
        Ok(store)
    }

    fn make_ready(&self) -> Result<()> {
        if !Self::exists(self.dir()) {
            create(self.dir(), |empty| Appender::genesis(empty, self.clock()))?;
        }
        let is_current = self.read()?.check_layout()?;
        self.read()?.check_format()?;
        if is_current { Ok(()) } else { self.rebuild_tables() }
    }
}
