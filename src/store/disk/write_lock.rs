//! The right to write, and the sign that a writer died holding it.

use std::{fs, io, path::Path};

const FILE_NAME: &str = "write.lock";

/// Held by one thread of one process at a time. It ends with its process. Its file has a length
/// while it is held, and keeps that if the process is killed.
pub struct WriteLock {
    lock: fs::File,
    /// Whether the last holder died, and nothing has yet been done about it.
    pub abandoned: bool,
}

fn open(dir: &Path) -> io::Result<fs::File> {
    super::permissions::lock_file(dir, FILE_NAME)
}

impl WriteLock {
    /// Waits for any other writer.
    pub fn take(dir: &Path) -> io::Result<Self> {
        let lock = open(dir)?;
        lock.lock()?;
        Self::holding(lock)
    }

    /// The lock, if it may have been abandoned and can be had at once.
    pub fn left_behind(dir: &Path) -> Option<Self> {
        fs::metadata(dir.join(FILE_NAME)).ok().filter(|about| about.len() > 0)?;
        let lock = open(dir).ok()?;
        lock.try_lock().ok()?;
        Self::holding(lock).ok()
    }

    fn holding(lock: fs::File) -> io::Result<Self> {
        let abandoned = lock.metadata()?.len() > 0;
        lock.set_len(1)?;
        Ok(Self { lock, abandoned })
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        if !self.abandoned {
            // A length that stays costs the next process an empty write, and nothing else.
            let _ = self.lock.set_len(0);
        }
    }
}
