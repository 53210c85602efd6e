//! Loading and indexing one file of rows, and what that leaves on disk.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, BufWriter, Write},
    path::{Path, PathBuf},
};

use knowable::Store;

use crate::{
    Rivals,
    common::{
        Outcome,
        sqlite::{self, Sqlite},
        workload::{Workload, grants},
    },
    processes::{Cost, load_store, within},
    report::{blocks_of, bytes, compare, memory, seconds, size_of, timed},
};

pub fn load(dir: PathBuf, workload: Workload, with_sqlite: bool) -> Outcome<Rivals> {
    let [file, ours, theirs] = ["rows.jsonl", "store", "sqlite"].map(|name| dir.join(name));
    if !ours.exists() {
        fs::create_dir_all(&dir)?;
        let ends = Some(workload.write(&file)?).filter(|_| with_sqlite);
        let took = load_store(&ours, &file)?;
        let mut rival = None;
        if let Some(ends) = ends.filter(|_| !theirs.exists()) {
            // SQLite's checkpoint, on closing, is not counted.
            let sqlite = Sqlite::open(&theirs)?;
            rival = Some(timed(|| sqlite.load(sqlite::rows(&file)?, &ends))?.1);
        }
        compare("load and index", took.seconds, rival, seconds, Some(1.3));
        compare("size on disk", blocks_of(&ours)?, blocks_of(&theirs).ok(), bytes, Some(1.0));
        compare("length of the files", size_of(&ours)?, size_of(&theirs).ok(), bytes, Some(1.0));
        memory("memory to load", took.peak, 1500);
        Store::open(&ours)?.commit(grants())?;
    }
    let sqlite = with_sqlite.then(|| Sqlite::open(&theirs)).transpose()?;
    Ok(Rivals { store: Store::open(ours)?, sqlite, dir, workload })
}

/// Loads `file` into a store that is then deleted.
fn try_load(dir: &Path, file: &Path) -> Outcome<Cost> {
    load_store(tempfile::tempdir_in(dir)?.path(), file)
}

/// The same rows as CSV, and ten times as many.
pub fn growth(Rivals { dir, workload, .. }: &Rivals) -> Outcome {
    let [lines, table, large] =
        ["rows.jsonl", "rows.csv", "large.jsonl"].map(|name| dir.join(name));
    let usual = try_load(dir, &lines)?.seconds;
    let mut out = BufWriter::new(File::create(&table)?);
    writeln!(out, "address,valid_from,valid_to,published,labels,text")?;
    for line in BufReader::new(File::open(&lines)?).lines() {
        let row: serde_json::Value = serde_json::from_str(&line?)?;
        let [address, from, to, published, text] =
            ["address", "valid_from", "valid_to", "published", "text"]
                .map(|key| row[key].as_str().unwrap_or_default());
        let label = row["labels"][0].as_str().unwrap_or_default();
        writeln!(out, "{address},{from},{to},{published},{label},{text}")?;
    }
    out.flush()?;
    within("load of CSV, against JSON Lines", &try_load(dir, &table)?, usual, 1.3);
    fs::remove_file(table)?;

    Workload { versions: workload.versions * 10 }.write(&large)?;
    let took = try_load(dir, &large)?;
    within("load of ten times the rows, against ten such loads", &took, usual * 10.0, 1.3);
    memory("memory for that", took.peak, 1500);
    Ok(fs::remove_file(large)?)
}
