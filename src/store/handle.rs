//! A store on disk: opening it, and handing out views.

use std::{
    any::Any,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::{SystemTime, UNIX_EPOCH},
};

use super::{
    AsOf, View,
    log::{Appender, LAYOUT},
    resolver::Resolver,
    tables::{File, Table},
};
use crate::model::{Error, Instant, Reader, Result, Scope};

const FILE_NAME: &str = "store.redb";
/// How many recent states of knowledge keep their worked-out timelines.
const SHARED_RESOLVERS: usize = 8;

type Clock = Box<dyn Fn() -> Instant + Send + Sync>;

/// An evidence store in a directory. Any number of threads and processes may share one.
#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    dir: PathBuf,
    file: File,
    clock: Clock,
    resolvers: Mutex<Vec<Arc<Resolver>>>,
    attachment: OnceLock<Box<dyn Any + Send + Sync>>,
}

fn system_time() -> Instant {
    let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let micros = i64::try_from(since.as_micros()).unwrap_or(i64::MAX);
    Instant::from_micros(micros).unwrap_or(Instant::MAX)
}

impl Store {
    /// Opens the store in `dir`, and makes an empty one if there is none.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        Self::with_clock(dir.as_ref(), Box::new(system_time))
    }

    /// Whether `dir` holds a store.
    pub(crate) fn exists(dir: &Path) -> bool {
        dir.join(FILE_NAME).is_file()
    }

    pub(crate) fn with_clock(dir: &Path, clock: Clock) -> Result<Self> {
        let open = || {
            let path = dir.join(FILE_NAME);
            if !path.exists() {
                create(dir, &path, clock())?;
            }
            File::open(&path, false)
        };
        let file = open().map_err(|error| error.at(dir.display()))?;
        let (resolvers, attachment) = Default::default();
        let store = Self(Arc::new(Inner { dir: dir.into(), file, clock, resolvers, attachment }));
        let tables = store.file().read()?;
        tables.check_format().map_err(|error| error.at(dir.display()))?;
        if !matches!(tables.get_as(Table::Meta, b"layout"), Ok(Some(LAYOUT))) {
            store.rebuild_tables()?;
        }
        Ok(store)
    }

    /// What `reader` may see of the state of knowledge that `as_of` names.
    pub fn view(&self, reader: Reader, as_of: AsOf) -> Result<View> {
        View::open(self.clone(), (Arc::new(self.file().read()?), false), &reader, &as_of, None)
    }

    /// The view that an inquiry had, with the access that it recorded.
    pub(crate) fn view_at(&self, scope: &Scope) -> Result<View> {
        self.view(Reader::owner(), AsOf::now())?.at_scope(scope)
    }

    /// Derives every table afresh from the log.
    pub(crate) fn rebuild_tables(&self) -> Result<()> {
        let writer = self.file().write()?;
        writer.commit(&self.file().read()?.rederived()?)?;
        self.0.resolvers.lock().unwrap_or_else(PoisonError::into_inner).clear();
        Ok(())
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.0.dir
    }

    /// A place for search to keep its open index.
    pub(crate) fn attachment(&self) -> &OnceLock<Box<dyn Any + Send + Sync>> {
        &self.0.attachment
    }

    pub(super) fn file(&self) -> &File {
        &self.0.file
    }

    pub(super) fn clock(&self) -> Instant {
        (self.0.clock)()
    }

    /// A recent resolver that holds the same assertions, else `new`.
    pub(super) fn share(&self, new: Resolver) -> Arc<Resolver> {
        let mut recent = self.0.resolvers.lock().unwrap_or_else(PoisonError::into_inner);
        let same = recent.iter().position(|old| old.holds_the_same(&new));
        let resolver = same.map_or_else(|| Arc::new(new), |index| recent.remove(index));
        recent.insert(0, resolver.clone());
        recent.truncate(SHARED_RESOLVERS);
        resolver
    }
}

/// Builds the file under another name, so that no process ever opens a store without commit 0.
fn create(dir: &Path, path: &Path, now: Instant) -> Result<()> {
    let failed =
        |cause: std::io::Error| Error::unavailable(format!("cannot make a store: {cause}"));
    std::fs::create_dir_all(dir).map_err(failed)?;
    let lock = std::fs::File::create(dir.join("create.lock")).map_err(failed)?;
    lock.lock().map_err(failed)?;
    if path.exists() {
        return Ok(());
    }
    let draft = path.with_extension("new");
    std::fs::File::create(&draft).map_err(failed)?;
    {
        let file = File::open(&draft, true)?;
        let writer = file.write()?;
        writer.commit(&Appender::genesis(file.read()?, now)?)?;
    }
    std::fs::rename(&draft, path).map_err(failed)?;
    // Makes the new name durable, where a directory can be opened at all.
    if let Ok(dir) = std::fs::File::open(dir) {
        dir.sync_all().map_err(failed)?;
    }
    Ok(())
}
