//! The directory that tantivy is given: every byte that it reads has been verified.

use std::{
    fmt,
    io::{self, BufWriter, Write},
    ops::Range,
    path::Path,
    sync::Arc,
};

use tantivy::{
    Directory, HasLen,
    directory::{
        AntiCallToken, DirectoryLock, FileHandle, Lock, MmapDirectory, OwnedBytes,
        TerminatingWrite, WatchCallback, WatchHandle, WritePtr,
        error::{DeleteError, LockError, OpenReadError, OpenWriteError},
    },
};

use crate::store::{Summed, Summing};

#[derive(Clone, Debug)]
pub struct Verifying(pub MmapDirectory);

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "it fails a checksum")
}

struct Handle(OwnedBytes, Summed);

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Handle")
    }
}

impl HasLen for Handle {
    fn len(&self) -> usize {
        self.1.len()
    }
}

impl FileHandle for Handle {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        self.1.get(range.clone()).map(|_| self.0.slice(range)).ok_or_else(damaged)
    }
}

struct Writer(Summing<WritePtr>);

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl TerminatingWrite for Writer {
    fn terminate_ref(&mut self, token: AntiCallToken) -> io::Result<()> {
        self.0.finish()?;
        self.0.out.terminate_ref(token)
    }
}

impl Directory for Verifying {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        let failed = |cause| OpenReadError::wrap_io_error(cause, path.into());
        let bytes = self.0.open_read(path)?.read_bytes().map_err(failed)?;
        let summed = Summed::open(bytes.clone()).ok_or_else(|| failed(damaged()))?;
        Ok(Arc::new(Handle(bytes, summed)))
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        Ok(BufWriter::new(Box::new(Writer(Summing::new(self.0.open_write(path)?)))))
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        let file = Summed::open(self.0.atomic_read(path)?);
        let body = file.and_then(|file| file.get(0..file.len()).map(Vec::from));
        body.ok_or_else(|| OpenReadError::wrap_io_error(damaged(), path.into()))
    }

    fn atomic_write(&self, path: &Path, data: &[u8]) -> io::Result<()> {
        let mut file = Summing::new(Vec::new());
        file.write_all(data)?;
        file.finish()?;
        self.0.atomic_write(path, &file.out)
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        self.0.delete(path)
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        self.0.exists(path)
    }

    fn sync_directory(&self) -> io::Result<()> {
        self.0.sync_directory()
    }

    fn acquire_lock(&self, lock: &Lock) -> Result<DirectoryLock, LockError> {
        self.0.acquire_lock(lock)
    }

    fn watch(&self, callback: WatchCallback) -> tantivy::Result<WatchHandle> {
        self.0.watch(callback)
    }
}
