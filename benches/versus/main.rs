//! Knowable and SQLite side by side, on the same data, with their answers compared.
//!
//! `cargo bench --features bench --bench versus -- [VERSIONS] [PART]…` runs the parts named, or all
//! but `alone`, which leaves SQLite out. `docs/performance.md` says what each measures.

mod auditing;
mod claims;
#[path = "../common/mod.rs"]
mod common;
mod corpus;
mod decisions;
mod editions;
mod loading;
mod meaning;
mod processes;
mod reading;
mod report;

use std::path::PathBuf;

use common::{Outcome, sqlite::Sqlite, workload::Workload};
use knowable::Store;

type Part = (&'static str, fn(&Rivals) -> Outcome);

/// Those that need the loaded versions.
const PARTS: [Part; 9] = [
    ("claims", claims::run),
    ("get", reading::get),
    ("meaning", meaning::run),
    ("tantivy", reading::tantivy),
    ("processes", processes::run),
    ("corpus", corpus::run),
    ("decisions", decisions::run),
    // It changes the store, so that the two no longer agree.
    ("search", reading::search),
    ("growth", loading::growth),
];

/// The two loaded databases.
pub struct Rivals {
    dir: PathBuf,
    workload: Workload,
    store: Store,
    sqlite: Option<Sqlite>,
}

fn main() -> Outcome {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with("--")));
    let versions = words.iter().find_map(|word| word.parse().ok()).unwrap_or(1_000_000);
    let named = |part: &str| words.iter().any(|word| word == part);
    let is_all = !PARTS.iter().map(|(name, _)| *name).chain(["editions", "auditing"]).any(named);
    let wanted = |part: &str| is_all || named(part);
    // A directory that is named is kept, and what it holds is not loaded again.
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let dir = std::env::var_os("KNOWABLE_BENCH_DIR").map_or(scratch.path().into(), PathBuf::from);

    println!("{versions} versions, SQLite {}\n", rusqlite::version());
    if wanted("editions") {
        editions::run(scratch.path())?;
    }
    if wanted("auditing") {
        auditing::run(scratch.path(), versions as usize)?;
    }
    let parts = Vec::from_iter(PARTS.into_iter().filter(|(name, _)| wanted(name)));
    if parts.is_empty() {
        return Ok(());
    }
    let rivals = loading::load(dir, Workload { versions }, !named("alone"))?;
    parts.into_iter().try_for_each(|(_, run)| run(&rivals))
}
