//! What holds for any input? A function for each target in `fuzz/`, which panics if it does not.
//!
//! They live in the crate to reach its private parsers. None of this is public API.

mod addresses;
mod canonical;
mod dates;
mod feel;
pub(crate) mod model;
pub(crate) mod outlines;
mod playbooks;
mod run_directories;
mod store;

pub use self::{
    addresses::addresses, canonical::canonical, dates::dates, feel::feel, outlines::outlines,
    playbooks::playbooks, run_directories::run_directories, store::store,
};

use tempfile::TempDir;

use crate::{AsOf, Batch, Reader, Store, View, ingest};

/// A store that holds these JSON Lines, and its directory.
fn loaded(rows: &str) -> (Store, TempDir) {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path()).unwrap();
    let rows = ingest::rows_from_json(rows, "rows", &ingest::Options::default()).unwrap();
    store.commit(rows.into_iter().fold(Batch::new(), Batch::row)).unwrap();
    (store, dir)
}

/// A view at one fixed valid time, so that a finding can be run again on another day.
fn view(store: &Store, reader: Reader) -> View {
    store.view(reader, AsOf::now().valid("2026-08-01".parse().unwrap())).unwrap()
}

/// A fuzzer's bytes, taken as choices. When they run out, every choice is the first.
struct Choices<'a>(&'a [u8]);

impl<'a> Choices<'a> {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn below(&mut self, count: usize) -> usize {
        let bytes = self.take(if count > 256 { 2 } else { 1 });
        bytes.iter().fold(0, |sum, byte| sum << 8 | usize::from(*byte)) % count
    }

    fn flag(&mut self) -> bool {
        self.below(2) == 1
    }

    /// A few bytes, after their count.
    fn bytes(&mut self) -> &'a [u8] {
        let count = self.below(48);
        self.take(count)
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        self.0.split_off(..count.min(self.0.len())).unwrap_or_default()
    }
}

#[test]
fn every_target_holds_on_its_seeds() {
    type Target = fn(&[u8]);
    let targets: [(&str, Target); 8] = [
        ("addresses", addresses),
        ("canonical", canonical),
        ("dates", dates),
        ("feel", feel),
        ("outlines", outlines),
        ("playbooks", playbooks),
        ("run_directories", run_directories),
        ("store", store),
    ];
    for (name, target) in targets {
        let seeds = format!("{}/fuzz/seeds/{name}", env!("CARGO_MANIFEST_DIR"));
        for seed in std::fs::read_dir(seeds).unwrap() {
            let path = seed.unwrap().path();
            println!("{}", path.display());
            target(&std::fs::read(path).unwrap());
        }
    }
}
