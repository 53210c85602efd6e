//! Knowable and SQLite side by side, on the same data, with their answers compared.
//!
//! `cargo bench --features bench --bench versus -- [VERSIONS] [PART]…` runs the parts named, or all
//! but `alone`, which leaves SQLite out. `docs/performance.md` says what each measures.

mod claims;
#[path = "../common/mod.rs"]
mod common;
mod corpus;
mod decisions;
mod loading;
mod meaning;
mod processes;
mod reading;
mod report;

use std::path::PathBuf;

use common::{Outcome, sqlite::Sqlite, workload::Workload};
use knowable::Store;

const PARTS: [&str; 8] =
    ["claims", "get", "search", "meaning", "tantivy", "processes", "corpus", "decisions"];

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
    let wanted = |part: &str| named(part) || !PARTS.into_iter().any(named);
    // A directory that is named is kept, and what it holds is not loaded again.
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let dir = std::env::var_os("KNOWABLE_BENCH_DIR").map_or(scratch.path().into(), PathBuf::from);

    println!("{versions} versions, SQLite {}\n", rusqlite::version());
    let rivals = loading::load(dir, Workload { versions }, !named("alone"))?;
    let runs: [&dyn Fn(&Rivals) -> Outcome; 8] = [
        &claims::run,
        &reading::get,
        &reading::search,
        &meaning::run,
        &reading::tantivy,
        &processes::run,
        &corpus::run,
        &decisions::run,
    ];
    for (_, run) in PARTS.into_iter().zip(runs).filter(|(part, _)| wanted(part)) {
        run(&rivals)?;
    }
    Ok(())
}
