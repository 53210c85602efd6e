//! Loading and indexing one file of rows, and what that leaves on disk.

use std::path::{Path, PathBuf};

use knowable::{Store, probe};

use crate::{
    Rivals,
    common::{
        Outcome,
        sqlite::{self, Sqlite},
        workload::{Workload, grants},
    },
    report::{blocks_of, bytes, compare, memory, peak_memory, seconds, size_of, timed},
};

/// The seconds that it took, with opening and closing.
pub fn load_store(dir: &Path, file: &Path) -> Outcome<f64> {
    Ok(timed(|| Ok(probe::load(&Store::open(dir)?, file)?))?.1)
}

pub fn load(dir: PathBuf, workload: Workload, with_sqlite: bool) -> Outcome<Rivals> {
    let [file, ours, theirs] = ["rows.jsonl", "store", "sqlite"].map(|name| dir.join(name));
    if !ours.exists() {
        std::fs::create_dir_all(&dir)?;
        let ends = Some(workload.write(&file)?).filter(|_| with_sqlite);
        let (took, peak) = (load_store(&ours, &file)?, peak_memory(std::process::id()));
        let mut rival = None;
        if let Some(ends) = ends.filter(|_| !theirs.exists()) {
            // SQLite's checkpoint, on closing, is not counted.
            let sqlite = Sqlite::open(&theirs)?;
            rival = Some(timed(|| sqlite.load(sqlite::rows(&file)?, &ends))?.1);
        }
        compare("load and index", took, rival, seconds, Some(1.0));
        compare("size on disk", blocks_of(&ours)?, blocks_of(&theirs).ok(), bytes, Some(1.0));
        compare("length of the files", size_of(&ours)?, size_of(&theirs).ok(), bytes, Some(1.0));
        memory("memory to load, against 1 GiB", peak);
        Store::open(&ours)?.commit(grants())?;
    }
    let sqlite = with_sqlite.then(|| Sqlite::open(&theirs)).transpose()?;
    Ok(Rivals { store: Store::open(ours)?, sqlite, dir, workload })
}
