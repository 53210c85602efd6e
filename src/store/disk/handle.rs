//! A store on disk: its file, its clock, and the lock that writers take.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{SystemTime, UNIX_EPOCH},
};

use file_id::FileId;

use super::{
    caches::Caches,
    engine::{File, Purpose},
    permissions::{DATABASE, create_private_dir, lock_file, private_file, share},
    tables::{Tables, locked},
    write_lock::WriteLock,
};
use crate::model::{Error, ErrorKind, Instant, Result};

pub type Clock = Box<dyn Fn() -> Instant + Send + Sync>;
pub type Opener = Box<dyn Fn(&Path, Purpose) -> Result<File> + Send + Sync>;

/// An evidence store in a directory. Any number of threads and processes may share one.
#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    dir: PathBuf,
    /// The open file and its identity. An erasure, by any process, puts a new file in its place.
    file: Mutex<Option<(Arc<File>, FileId)>>,
    opener: Opener,
    clock: Clock,
    caches: Caches,
}

pub fn system_time() -> Instant {
    let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let micros = i64::try_from(since.as_micros()).unwrap_or(i64::MAX);
    Instant::from_micros(micros).unwrap_or(Instant::MAX)
}

impl Store {
    /// Whether `dir` holds a store.
    pub(crate) fn exists(dir: &Path) -> bool {
        dir.join(DATABASE).is_file()
    }

    /// The file is opened when it is first read.
    pub(in crate::store) fn at(dir: &Path, clock: Clock, opener: Opener) -> Self {
        Self(Arc::new(Inner {
            dir: dir.into(),
            file: Mutex::default(),
            opener,
            clock,
            caches: Caches::default(),
        }))
    }

    pub(crate) fn caches(&self) -> &Caches {
        &self.0.caches
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.0.dir
    }

    fn file(&self, purpose: Purpose) -> Result<Arc<File>> {
        let (path, mut open) = (self.dir().join(DATABASE), locked(&self.0.file));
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
    pub(in crate::store) fn read(&self) -> Result<Tables> {
        // A reader who cannot write still reads a whole commit.
        let _ = WriteLock::left_behind(self.dir()).map(|lock| self.settle(lock));
        self.with_file(Purpose::Read, |file| Ok(Tables::new(Arc::new(file.snapshot()?), None)))
    }

    /// Waits for any other writer. What is read after this cannot change until the lock is dropped.
    pub(in crate::store) fn write_lock(&self) -> Result<WriteLock> {
        self.settle(WriteLock::take(self.dir()).map_err(io_failure)?)
    }

    /// redb hides the commit of a writer that died while flushing it, until the next write. That
    /// could be days later, and the commit would then appear in the past.
    fn settle(&self, mut lock: WriteLock) -> Result<WriteLock> {
        if lock.abandoned {
            self.with_file(Purpose::Write, |file| file.draft()?.commit())?;
            lock.abandoned = false;
        }
        Ok(lock)
    }

    /// The tables, to be written. One holder of the lock may make several drafts, one at a time.
    pub(in crate::store) fn draft(&self, _: &WriteLock) -> Result<Tables> {
        self.with_file(Purpose::Write, drafted)
    }

    /// Puts a file that holds only what `fill` writes in the place of this one, under the caller's lock.
    pub(in crate::store) fn replace_file(
        &self,
        _: &WriteLock,
        fill: impl FnOnce(Tables) -> Result<Tables>,
    ) -> Result<()> {
        write_file(self.dir(), fill)
    }

    pub(in crate::store) fn clock(&self) -> Instant {
        (self.0.clock)()
    }
}

fn io_failure(cause: std::io::Error) -> Error {
    Error::unavailable(format!("the store's directory cannot be used: {cause}"))
}

/// Tells a file from the one that replaces it. Windows too lets an open file be replaced.
fn identity(path: &Path) -> Result<FileId> {
    file_id::get_file_id(path).map_err(io_failure)
}

fn drafted(file: &File) -> Result<Tables> {
    let draft = file.draft()?;
    Ok(Tables::new(Arc::new(file.snapshot()?), Some(draft)))
}

/// Makes the store's file from what `fill` writes, unless another process has just made one.
pub fn create(dir: &Path, fill: impl FnOnce(Tables) -> Result<Tables>) -> Result<()> {
    create_private_dir(dir).map_err(io_failure)?;
    let lock = lock_file(dir, "create.lock").map_err(io_failure)?;
    lock.lock().map_err(io_failure)?;
    if Store::exists(dir) { Ok(()) } else { write_file(dir, fill) }
}

/// Builds the file under another name, so that no process ever opens half of one.
fn write_file(dir: &Path, fill: impl FnOnce(Tables) -> Result<Tables>) -> Result<()> {
    let (path, draft) = (dir.join(DATABASE), dir.join("store.new"));
    let build = || {
        private_file().open(&draft).map_err(io_failure)?;
        if path.exists() {
            share(dir, &draft).map_err(io_failure)?;
        }
        let file = File::open(&draft, Purpose::Create)?;
        fill(drafted(&file)?)?.save()
    };
    build().inspect_err(|_| drop(fs::remove_file(&draft)))?;
    fs::rename(&draft, &path).map_err(io_failure)?;
    // Makes the new name durable, where a directory can be opened at all.
    fs::File::open(dir).map_or(Ok(()), |dir| dir.sync_all()).map_err(io_failure)
}
