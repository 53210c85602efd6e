//! An I/O error, a full disk and a power cut, at every step of a commit.

use std::{
    io,
    ops::Bound,
    sync::{Arc, Mutex},
};

use redb::{BackendError, StorageBackend};

use crate::{
    AsOf, Batch, Content, ErrorKind, Query, Reader, Row, Store,
    store::disk::{File, locked, system_time},
    testing::{day, store},
};

const SECTOR: usize = 512;
const ROWS: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// One call fails, a read included.
    Error,
    /// A write gets halfway, and no more succeed.
    Full,
    /// Nothing more succeeds, and what was not synced may be lost.
    PowerCut,
}

#[derive(Debug, Default)]
struct State {
    now: Vec<u8>,
    synced: Vec<u8>,
    /// The fault, and how many steps are left before it.
    fault: Option<(Fault, usize)>,
    struck: bool,
}

#[derive(Clone, Debug)]
struct Disk(Arc<Mutex<State>>);

impl Disk {
    fn holding(bytes: Vec<u8>) -> Self {
        Self(Arc::new(Mutex::new(State { now: bytes.clone(), synced: bytes, ..State::default() })))
    }

    /// `work` is told whether it is about to fail.
    fn step<T>(
        &self,
        writes: bool,
        work: impl FnOnce(&mut State, bool) -> T,
    ) -> Result<T, BackendError> {
        let state = &mut *locked(&self.0);
        let fails = match &mut state.fault {
            Some((Fault::Full | Fault::PowerCut, _)) if !writes => false,
            Some((_, left @ 1..)) => {
                *left -= 1;
                false
            }
            Some((Fault::Error, _)) => state.fault.take().is_some(),
            lasting => lasting.is_some(),
        };
        let result = work(state, fails);
        state.struck |= fails;
        if fails { Err(io::Error::from(io::ErrorKind::StorageFull).into()) } else { Ok(result) }
    }

    /// What a power cut leaves if only some of the unsynced sectors reached the disk.
    fn after_a_cut(&self, reached: impl Fn(usize) -> bool) -> Vec<u8> {
        let State { now, synced, .. } = &*locked(&self.0);
        let mut left = synced.clone();
        left.resize(if reached(usize::MAX) { now.len() } else { synced.len() }, 0);
        for (at, (old, new)) in left.chunks_mut(SECTOR).zip(now.chunks(SECTOR)).enumerate() {
            if reached(at) {
                old.copy_from_slice(new);
            }
        }
        left
    }
}

type Done<T = ()> = Result<T, BackendError>;

impl StorageBackend for Disk {
    fn len(&self) -> Done<u64> {
        self.step(false, |state, _| state.now.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Done {
        let copy = |state: &mut State, _| {
            state
                .now
                .get(offset as usize..offset as usize + out.len())
                .map(|it| out.copy_from_slice(it))
        };
        self.step(false, copy)?.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof).into())
    }

    fn set_len(&self, len: u64) -> Done {
        self.step(true, |state, fails| {
            state.now.resize(if fails { state.now.len() } else { len as usize }, 0)
        })
    }

    fn sync_data(&self) -> Done {
        self.step(true, |state, fails| _ = (!fails).then(|| state.synced.clone_from(&state.now)))
    }

    fn write(&self, offset: u64, data: &[u8]) -> Done {
        self.step(true, |state, fails| {
            let torn = data.len() / 2 / SECTOR * SECTOR;
            let length = if !fails {
                data.len()
            } else if state.struck {
                0
            } else {
                torn
            };
            state.now[offset as usize..][..length].copy_from_slice(&data[..length]);
        })
    }

    // One handle is open at a time, so every lock is free.
    fn try_lock_range(&self, _: Bound<u64>, _: Bound<u64>) -> Done<bool> {
        Ok(true)
    }

    fn try_lock_shared_range(&self, _: Bound<u64>, _: Bound<u64>) -> Done<bool> {
        Ok(true)
    }

    fn lock_range(&self, _: Bound<u64>, _: Bound<u64>) -> Done {
        Ok(())
    }

    fn lock_shared_range(&self, _: Bound<u64>, _: Bound<u64>) -> Done {
        Ok(())
    }

    fn unlock_range(&self, _: Bound<u64>, _: Bound<u64>) -> Done {
        Ok(())
    }

    fn query_lock_range(&self, _: Bound<u64>, _: Bound<u64>) -> Done<bool> {
        Ok(false)
    }
}

/// Large enough to spill before it commits.
fn batch(source: &str) -> Batch {
    let text = |at| Content::text(format!("{source} {at} {}", "word ".repeat(at)));
    let rows =
        (0..ROWS).map(|at| Row::new(format!("{source}#{at}").parse().unwrap(), day(0), text(at)));
    rows.fold(Batch::new().key(source), Batch::row)
}

/// Whether the store holds the second load. It must hold the first, and no part of a load.
fn holds_second(store: &Store) -> bool {
    let view = store.view(Reader::owner(), AsOf::now()).unwrap();
    let count = |source: &str| {
        let passages = view.get(source, day(0)).unwrap().len();
        assert_eq!(view.search(&Query::new(source).top(99), day(0)).unwrap().len(), passages);
        passages
    };
    let holds = view.pin().commit == 2;
    assert_eq!((count("first"), count("second")), (ROWS, if holds { ROWS } else { 0 }));
    holds
}

/// Calls `then` with the disk, the store and whether the commit was acknowledged, for each step.
fn at_every_step(fault: Fault, then: impl Fn(&Disk, Store, bool)) {
    let (dir, store) = store();
    store.commit(batch("first")).unwrap();
    drop(store);
    let image = std::fs::read(dir.path().join("store.redb")).unwrap();
    for step in 0.. {
        let (disk, _) =
            (Disk::holding(image.clone()), std::fs::remove_dir_all(dir.path().join("index")));
        let own = disk.clone();
        let opener = Box::new(move |_: &_, _| File::over(own.clone()));
        let store = Store::open_with(dir.path(), Box::new(system_time), opener).unwrap();
        locked(&disk.0).fault = Some((fault, step));
        let outcome = store.commit(batch("second"));
        if !locked(&disk.0).struck {
            return assert!(outcome.is_ok() && step > 15, "{step}");
        }
        assert!(
            outcome.as_ref().err().is_none_or(|it| it.kind() == ErrorKind::Unavailable),
            "{outcome:?}"
        );
        then(&disk, store, outcome.is_ok());
    }
}

fn recovers(store: &Store, acknowledged: bool) {
    assert!(holds_second(store) || !acknowledged);
    assert_eq!(store.commit(batch("second")).unwrap().commit, 2, "a retry commits once");
    assert!(holds_second(store));
    assert_eq!(store.check().unwrap(), [""; 0]);
}

#[test]
fn after_an_io_error_the_same_handle_goes_on() {
    at_every_step(Fault::Error, |_, store, acknowledged| recovers(&store, acknowledged));
}

#[test]
fn after_a_full_disk_the_same_handle_goes_on_once_there_is_room() {
    at_every_step(Fault::Full, |disk, store, acknowledged| {
        locked(&disk.0).fault = None;
        recovers(&store, acknowledged);
    });
}

#[test]
fn after_a_power_cut_a_commit_is_whole_or_absent() {
    at_every_step(Fault::PowerCut, |disk, store, acknowledged| {
        drop(store);
        let steps = locked(&disk.0).now.iter().filter(|byte| **byte == 0).count();
        let some = |at: usize| (at ^ steps).wrapping_mul(0x9e37_79b9) >> 13 & 1 == 1;
        for left in
            [disk.after_a_cut(|_| false), disk.after_a_cut(some), disk.after_a_cut(|at| at == 0)]
        {
            // A real file, opened as any process would open it.
            let dir = tempfile::tempdir().unwrap();
            std::fs::write(dir.path().join("store.redb"), left).unwrap();
            recovers(&Store::open(dir.path()).unwrap(), acknowledged);
        }
    });
}

#[cfg(unix)]
#[test]
fn the_commit_of_a_writer_killed_while_flushing_does_not_wait_for_the_next_write() {
    use std::os::unix::fs::FileExt;
    const FLAGS_AT: u64 = 9;
    const UNFLUSHED: u8 = 8;

    // This handle stays open, as a server's would, so that no reader repairs the file on opening.
    let dir = tempfile::tempdir().unwrap();
    let writer = Store::open(dir.path()).unwrap();
    for name in ["ana", "ben"] {
        writer.commit(Batch::new().grant(name, ["finance"])).unwrap();
    }
    let file = std::fs::File::options().read(true).write(true).open(dir.path().join("store.redb"));
    let (file, mut flags) = (file.unwrap(), [0]);
    file.read_exact_at(&mut flags, FLAGS_AT).unwrap();
    file.write_all_at(&[flags[0] | UNFLUSHED], FLAGS_AT).unwrap();
    let last = || {
        let store = Store::open(dir.path()).unwrap();
        store.view(Reader::owner(), AsOf::now()).unwrap().pin().commit
    };
    assert_eq!(last(), 1);

    let lock = dir.path().join("write.lock");
    std::fs::write(&lock, [0]).unwrap();
    assert_eq!(last(), 2);
    assert_eq!(lock.metadata().unwrap().len(), 0);
}
