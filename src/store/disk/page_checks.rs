//! Verifies each page of the database as it is read.
//!
//! redb keeps every page's checksum in the page above it, and checks none on a read. So one bad bit
//! in an inner page can hide whole ranges of keys. This backend follows the reads down from the
//! header, and holds each page to what its parent said of it. The layout is that of redb's
//! `docs/design.md`, file format 3.

use std::{fmt, ops::Bound, sync::Mutex};

use foldhash::HashMap;
use redb::{BackendError, StorageBackend};
use xxhash_rust::xxh3::xxh3_128;

const HEADER_BYTES: usize = 320;
const LEAF: u8 = 1;
const BRANCH: u8 = 2;
/// Bits of the header's byte of flags.
const SECOND_SLOT: u8 = 1;
const IN_USE: u8 = 2;
const UNFLUSHED: u8 = 8;

/// What a read gives for a page that fails its checksum.
#[derive(Debug, thiserror::Error)]
#[error("the page at byte {0} fails its checksum")]
pub struct BadPage(u64);

/// What the pages of one tree hold.
#[derive(Clone, Copy, Default)]
struct Tree {
    key_width: Option<u16>,
    value_width: Option<u16>,
    /// Its values define other tables.
    of_tables: bool,
}

#[derive(Clone, Copy)]
struct Expected {
    /// Half of it, since one of these is kept for every page that a load writes.
    sum: u64,
    /// None for a page that this process wrote, whose sum is of all its bytes.
    tree: Option<Tree>,
}

#[derive(Default)]
struct Known {
    page_bytes: u64,
    /// How many pages each region starts with, and how many follow those.
    region: (u64, u64),
    /// By offset. A page is reused only once no reader can reach it, so the latest word holds.
    pages: HashMap<u64, Expected>,
}

fn bytes<const N: usize>(page: &[u8], at: usize) -> Option<[u8; N]> {
    page.get(at..)?.first_chunk().copied()
}

fn number(page: &[u8], at: usize) -> Option<usize> {
    bytes(page, at).map(|it| u32::from_le_bytes(it) as usize)
}

impl Known {
    /// Notes the page whose number and checksum lie at these places of `parent`.
    fn child(&mut self, parent: &[u8], (number, sum): (usize, usize), tree: Tree) -> Option<()> {
        let number = u64::from_le_bytes(bytes(parent, number)?);
        let order = number >> 59;
        let (index, region) = (number & (0xf_ffff >> order), number >> 20 & 0xf_ffff);
        let pages = 1 + region * (self.region.0 + self.region.1) + self.region.0 + (index << order);
        let sum = u64::from_le_bytes(bytes(parent, sum)?);
        self.pages.insert(pages.checked_mul(self.page_bytes)?, Expected { sum, tree: Some(tree) });
        Some(())
    }

    fn header(&mut self, header: &[u8]) -> Option<()> {
        self.page_bytes = number(header, 12)? as u64;
        self.region = (number(header, 16)? as u64, number(header, 20)? as u64);
        let flags = header[9];
        let [first, second] = [&header[64..192], &header[192..HEADER_BYTES]];
        let (primary, other) =
            if flags & SECOND_SLOT == 0 { (first, second) } else { (second, first) };
        // No checksum covers the flags. A closed file that names its older commit has lost a bit.
        let commit = |slot| bytes(slot, 104).map(u64::from_le_bytes);
        let is_whole = |slot: &[u8]| bytes(slot, 112) == Some(xxh3_128(&slot[..112]).to_le_bytes());
        let is_behind =
            flags & UNFLUSHED != 0 || commit(other) > commit(primary) && is_whole(other);
        if flags & IN_USE == 0 && is_behind {
            return None;
        }
        // Until a commit is flushed, readers use the one before it.
        for slot in [other].into_iter().filter(|_| flags & UNFLUSHED != 0).chain([primary]) {
            for (exists, root) in [(1, 8), (2, 40)] {
                if slot[exists] != 0 {
                    self.child(
                        slot,
                        (root, root + 8),
                        Tree { of_tables: true, ..Tree::default() },
                    )?;
                }
            }
        }
        Some(())
    }

    /// Notes the pages beneath one that has been verified.
    fn beneath(&mut self, page: &[u8], tree: Tree) -> Option<()> {
        let count = entries(page)?;
        if page[0] == BRANCH {
            let numbers = 8 + 16 * (count + 1);
            return (0..=count)
                .try_for_each(|at| self.child(page, (numbers + 8 * at, 8 + 16 * at), tree));
        }
        // Each value starts where the one before it ends, and the first where the last key does.
        for at in (0..count).filter(|_| tree.of_tables) {
            let table = page.get(number(page, 4 * (count + at))?..)?;
            let width =
                |at: usize| Some((*table.get(at)? != 0).then_some(number(table, at + 1)? as u16));
            if *table.get(9)? != 0 {
                let tree =
                    Tree { key_width: width(42)?, value_width: width(47)?, of_tables: false };
                self.child(table, (10, 18), tree)?;
            }
        }
        Some(())
    }
}

fn entries(page: &[u8]) -> Option<usize> {
    bytes(page, 2).map(|it| usize::from(u16::from_le_bytes(it))).filter(|count| *count > 0)
}

/// The part of a page that is in use, which is what its checksum covers.
fn used(page: &[u8], tree: Tree) -> Option<&[u8]> {
    let count = entries(page)?;
    let [keys, values] =
        [tree.key_width, tree.value_width].map(|it| it.map(|width| width as usize * count));
    let end = match (page[0], keys, values) {
        (BRANCH, Some(keys), _) => 8 + 24 * (count + 1) + keys,
        (BRANCH, None, _) => number(page, 8 + 24 * (count + 1) + 4 * (count - 1))?,
        (LEAF, Some(keys), Some(values)) => 4 + keys + values,
        (LEAF, None, Some(values)) => number(page, 4 * count)? + values,
        (LEAF, Some(_), None) => number(page, 4 * count)?,
        (LEAF, None, None) => number(page, 8 * count)?,
        _ => return None,
    };
    page.get(..end)
}

#[cfg(test)]
thread_local! {
    /// Where each read on this thread began, and its length.
    pub static PAGES_READ: std::cell::RefCell<std::collections::BTreeSet<(u64, usize)>> = Default::default();
}

/// A backend whose reads are verified.
pub struct Checked<B> {
    inner: B,
    known: Mutex<Known>,
}

impl<B> Checked<B> {
    pub fn new(inner: B) -> Self {
        Self { inner, known: Mutex::default() }
    }

    fn known(&self) -> std::sync::MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn verify(&self, offset: u64, page: &[u8]) -> Option<()> {
        if offset == 0 {
            let is_header = page.len() >= HEADER_BYTES && page.starts_with(b"redb");
            return if is_header { self.known().header(page) } else { Some(()) };
        }
        // Only redb's repair reads a page without its parent, and that verifies for itself.
        let Some(Expected { sum, tree }) = self.known().pages.get(&offset).copied() else {
            return Some(());
        };
        (xxh3_128(tree.map_or(Some(page), |tree| used(page, tree))?) as u64 == sum).then_some(())?;
        match tree {
            Some(tree) if page[0] == BRANCH || tree.of_tables => self.known().beneath(page, tree),
            _ => Some(()),
        }
    }
}

impl<B> fmt::Debug for Checked<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Checked")
    }
}

macro_rules! pass_on {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $result:ty;)*) => {
        $(fn $name(&self, $($argument: $kind),*) -> Result<$result, BackendError> {
            self.inner.$name($($argument),*)
        })*
    };
}

impl<B: StorageBackend> StorageBackend for Checked<B> {
    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.inner.read(offset, out)?;
        #[cfg(test)]
        PAGES_READ.with_borrow_mut(|read| read.insert((offset, out.len())));
        self.verify(offset, out).ok_or_else(|| BackendError::Other(BadPage(offset).into()))
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let expected = Expected { sum: xxh3_128(data) as u64, tree: None };
        self.known().pages.insert(offset, expected);
        self.inner.write(offset, data)
    }

    pass_on! {
        len() -> u64;
        set_len(length: u64) -> ();
        sync_data() -> ();
        close() -> ();
        try_lock_range(start: Bound<u64>, end: Bound<u64>) -> bool;
        try_lock_shared_range(start: Bound<u64>, end: Bound<u64>) -> bool;
        lock_range(start: Bound<u64>, end: Bound<u64>) -> ();
        lock_shared_range(start: Bound<u64>, end: Bound<u64>) -> ();
        unlock_range(start: Bound<u64>, end: Bound<u64>) -> ();
        query_lock_range(start: Bound<u64>, end: Bound<u64>) -> bool;
    }
}
