//! A store on disk: opening it, and handing out views.

use std::{
    any::Any,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
    time::{SystemTime, UNIX_EPOCH},
};

use super::{
    AsOf, View,
    append::Appender,
    engine::{File, Purpose},
    log::LAYOUT,
    lookup::DeepHistories,
    resolver::Resolver,
    tables::{Table, Tables, locked},
    turn::Turn,
};
use crate::model::{Error, ErrorKind, Instant, Reader, Result, Scope};

const FILE_NAME: &str = "store.redb";
/// How many recent states of knowledge keep their worked-out timelines.
const SHARED_RESOLVERS: usize = 8;

type Clock = Box<dyn Fn() -> Instant + Send + Sync>;
type Opener = Box<dyn Fn(&Path, Purpose) -> Result<File> + Send + Sync>;

/// An evidence store in a directory. Any number of threads and processes may share one.
#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    dir: PathBuf,
    /// The open file and its identity. An erasure, by any process, puts a new file in its place.
    file: Mutex<Option<(Arc<File>, u64)>>,
    opener: Opener,
    clock: Clock,
    deep_histories: DeepHistories,
    resolvers: Mutex<Vec<Arc<Resolver>>>,
    attachment: OnceLock<Box<dyn Any + Send + Sync>>,
}

pub(super) fn system_time() -> Instant {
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
        Self::with_opener(dir, clock, Box::new(File::open))
    }

    pub(super) fn with_opener(dir: &Path, clock: Clock, opener: Opener) -> Result<Self> {
        let open = || {
            if !dir.join(FILE_NAME).exists() {
                create(dir, |empty| Appender::genesis(empty, clock()))?;
            }
            let (file, deep_histories, resolvers, attachment) = Default::default();
            let dir = dir.into();
            let inner = Inner { dir, file, opener, clock, deep_histories, resolvers, attachment };
            let store = Self(Arc::new(inner));
            let tables = store.read()?;
            tables.check_format()?;
            Ok::<_, Error>((store, tables.get_as(Table::Meta, b"layout")))
        };
        let (store, layout) = open().map_err(|error| error.at(dir.display()))?;
        if !matches!(layout, Ok(Some(LAYOUT))) {
            store.rebuild_tables()?;
        }
        Ok(store)
    }

    /// What `reader` may see of the state of knowledge that `as_of` names.
    pub fn view(&self, reader: Reader, as_of: AsOf) -> Result<View> {
        View::open(self.clone(), (Arc::new(self.read()?), false), &reader, &as_of, None)
    }

    /// The view that an inquiry had, with the access that it recorded.
    pub(crate) fn view_at(&self, scope: &Scope) -> Result<View> {
        self.view(Reader::owner(), AsOf::now())?.at_scope(scope)
    }

    /// Derives every table afresh from the log.
    pub(crate) fn rebuild_tables(&self) -> Result<()> {
        let turn = self.turn()?;
        self.draft(&turn)?.rederived()?.save()?;
        locked(&self.0.resolvers).clear();
        Ok(())
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.0.dir
    }

    /// A place for search to keep its open index.
    pub(crate) fn attachment(&self) -> &OnceLock<Box<dyn Any + Send + Sync>> {
        &self.0.attachment
    }

    pub(super) fn deep_histories(&self) -> &DeepHistories {
        &self.0.deep_histories
    }

    fn file(&self, purpose: Purpose) -> Result<Arc<File>> {
        let (path, mut open) = (self.dir().join(FILE_NAME), locked(&self.0.file));
        loop {
            let found = identity(&path)?;
            if let Some((file, _)) = open.as_ref().filter(|(_, known)| *known == found)
                && (purpose == Purpose::Read || matches!(**file, File::Writable(_)))
            {
                return Ok(file.clone());
            }
            *open = None;
            *open = Some((Arc::new((self.0.opener)(&path, purpose)?), found));
        }
    }

    /// After an I/O error redb refuses everything until it is opened again.
    fn with_file<T>(&self, purpose: Purpose, work: impl Fn(&File) -> Result<T>) -> Result<T> {
        match work(&*self.file(purpose)?) {
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                *locked(&self.0.file) = None;
                work(&*self.file(purpose)?)
            }
            outcome => outcome,
        }
    }

    /// The tables as last committed by any process.
    pub(super) fn read(&self) -> Result<Tables> {
        // A reader who cannot write still reads a whole commit.
        let _ = Turn::left_behind(self.dir()).map(|turn| self.settle(turn));
        self.with_file(Purpose::Read, |file| Ok(Tables::new(Arc::new(file.snapshot()?), None)))
    }

    /// Waits for any other writer. What is read after this cannot change until the turn is dropped.
    pub(super) fn turn(&self) -> Result<Turn> {
        self.settle(Turn::take(self.dir()).map_err(io_failure)?)
    }

    /// redb hides the commit of a writer that died while flushing it, until the next write. That
    /// could be days later, and the commit would then appear in the past.
    fn settle(&self, mut turn: Turn) -> Result<Turn> {
        if turn.abandoned {
            self.with_file(Purpose::Write, |file| file.draft()?.commit())?;
            turn.abandoned = false;
        }
        Ok(turn)
    }

    /// The tables, to be written. A turn may make several drafts, one at a time.
    pub(super) fn draft(&self, _: &Turn) -> Result<Tables> {
        self.with_file(Purpose::Write, drafted)
    }

    /// Puts a file that holds only what `fill` writes in the place of this one, in the caller's turn.
    pub(super) fn replace_file(
        &self,
        _: &Turn,
        fill: impl FnOnce(Tables) -> Result<Tables>,
    ) -> Result<()> {
        write_file(self.dir(), fill)
    }

    pub(super) fn clock(&self) -> Instant {
        (self.0.clock)()
    }

    /// A recent resolver that holds the same assertions, else `new`.
    pub(super) fn share(&self, new: Resolver) -> Arc<Resolver> {
        let mut recent = locked(&self.0.resolvers);
        let same = recent.iter().position(|old| old.holds_the_same(&new));
        let resolver = same.map_or_else(|| Arc::new(new), |index| recent.remove(index));
        recent.insert(0, resolver.clone());
        recent.truncate(SHARED_RESOLVERS);
        resolver
    }
}

fn io_failure(cause: std::io::Error) -> Error {
    Error::unavailable(format!("the store's directory cannot be used: {cause}"))
}

/// Tells a file from the one that replaces it. Where an open file cannot be replaced, all are one.
fn identity(path: &Path) -> Result<u64> {
    let about = fs::metadata(path).map_err(io_failure)?;
    #[cfg(unix)]
    return Ok(std::os::unix::fs::MetadataExt::ino(&about));
    #[cfg(not(unix))]
    Ok(u64::from(about.is_file()))
}

fn drafted(file: &File) -> Result<Tables> {
    let draft = file.draft()?;
    Ok(Tables::new(Arc::new(file.snapshot()?), Some(draft)))
}

/// Makes the store's file from what `fill` writes, unless another process has just made one.
pub(super) fn create(dir: &Path, fill: impl FnOnce(Tables) -> Result<Tables>) -> Result<()> {
    fs::create_dir_all(dir).map_err(io_failure)?;
    let lock = fs::File::create(dir.join("create.lock")).map_err(io_failure)?;
    lock.lock().map_err(io_failure)?;
    if Store::exists(dir) { Ok(()) } else { write_file(dir, fill) }
}

/// Builds the file under another name, so that no process ever opens half of one.
fn write_file(dir: &Path, fill: impl FnOnce(Tables) -> Result<Tables>) -> Result<()> {
    let (path, draft) = (dir.join(FILE_NAME), dir.join("store.new"));
    let build = || {
        fs::File::create(&draft).map_err(io_failure)?;
        if let Ok(old) = fs::metadata(&path) {
            fs::set_permissions(&draft, old.permissions()).map_err(io_failure)?;
        }
        let file = File::open(&draft, Purpose::Create)?;
        fill(drafted(&file)?)?.save()
    };
    build().inspect_err(|_| drop(fs::remove_file(&draft)))?;
    fs::rename(&draft, &path).map_err(io_failure)?;
    // Makes the new name durable, where a directory can be opened at all.
    fs::File::open(dir).map_or(Ok(()), |dir| dir.sync_all()).map_err(io_failure)
}
