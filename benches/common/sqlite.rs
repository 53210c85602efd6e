//! SQLite at its best: WAL, mmap, a covering index, prepared statements and full durability.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

use knowable::Instant;
use rusqlite::{Connection, OptionalExtension, params};
use serde::Deserialize;

use super::{
    Outcome,
    workload::{Ends, GRANTED},
};

const SCHEMA: &str = "
    PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 20000;
    PRAGMA mmap_size = 30000000000; PRAGMA cache_size = -524288; PRAGMA temp_store = MEMORY;
    CREATE TABLE IF NOT EXISTS versions(id INTEGER PRIMARY KEY, address TEXT, valid_from INTEGER,
        valid_to INTEGER, published INTEGER, superseded INTEGER, label INTEGER, text TEXT);
    CREATE VIRTUAL TABLE IF NOT EXISTS words
        USING fts5(text, content = versions, content_rowid = id, tokenize = 'porter unicode61');";

/// Building the indexes after the rows is quicker than keeping them up.
const INDEXES: &str = "
    CREATE INDEX by_address ON versions(address, valid_from, published);
    INSERT INTO words(words, rank) VALUES('hashsize', 67108864);
    INSERT INTO words(words) VALUES('rebuild');
    COMMIT;";

const GET: &str = "SELECT text, valid_from, valid_to, published, label FROM versions
    WHERE address = ?1 AND valid_from <= ?2 AND published <= ?3
    ORDER BY valid_from DESC, published DESC LIMIT 1";

/// The text is fetched for the hits alone.
const SEARCH: &str = "SELECT address, text FROM (
        SELECT id AS hit, bm25(words) AS score FROM words CROSS JOIN versions ON id = words.rowid
        WHERE words MATCH ?1 AND valid_from <= ?2 AND ?2 < valid_to AND published <= ?3
            AND ?3 < superseded AND label < ?4 ORDER BY score LIMIT ?5
    ) JOIN versions ON id = hit ORDER BY score";

#[derive(Deserialize)]
pub struct Row {
    pub address: String,
    pub valid_from: Instant,
    pub published: Instant,
    pub text: String,
    #[serde(default)]
    pub labels: Vec<String>,
}

pub fn rows(file: &Path) -> Outcome<impl Iterator<Item = Outcome<Row>>> {
    Ok(BufReader::new(File::open(file)?).lines().map(|line| Ok(serde_json::from_str(&line?)?)))
}

/// A text with its start, end and publication time.
pub type Version = (String, [i64; 3]);

pub struct Sqlite(pub Connection);

impl Sqlite {
    pub fn open(path: &Path) -> Outcome<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(SCHEMA)?;
        Ok(Self(connection))
    }

    pub fn load(&self, rows: impl Iterator<Item = Outcome<Row>>, ends: &[Ends]) -> Outcome {
        self.0.execute_batch("BEGIN")?;
        let mut insert =
            self.0.prepare("INSERT INTO versions VALUES(NULL, ?, ?, ?, ?, ?, ?, ?)")?;
        for (row, Ends { valid_to, superseded }) in rows.zip(ends) {
            let Row { address, valid_from, published, text, labels } = row?;
            let label = labels.first().map_or(Ok(-1), |label| label[1..].parse::<i64>())?;
            let (from, published) = (valid_from.micros(), published.micros());
            insert.execute(params![address, from, valid_to, published, superseded, label, text])?;
        }
        Ok(self.0.execute_batch(INDEXES)?)
    }

    /// Reads as the workload's reader, through one prepared statement.
    pub fn getter(&self) -> Outcome<impl FnMut(&str, i64, i64) -> Outcome<Option<Version>>> {
        let mut get = self.0.prepare(GET)?;
        Ok(move |address: &str, valid, known| {
            let found = get.query_row(params![address, valid, known], |row| {
                Ok(((row.get(0)?, [row.get(1)?, row.get(2)?, row.get(3)?]), row.get::<_, i64>(4)?))
            });
            let in_force =
                |((_, times), label): &(Version, i64)| valid < times[1] && *label < GRANTED;
            Ok(found.optional()?.filter(in_force).map(|(version, _)| version))
        })
    }

    /// The addresses and texts of the best matches for any of these words.
    pub fn search(
        &self,
        words: &str,
        (valid, known): (i64, i64),
        top: i64,
    ) -> Outcome<Vec<(String, String)>> {
        let any = Vec::from_iter(words.split(' ').map(|word| format!("\"{word}\""))).join(" OR ");
        let mut search = self.0.prepare_cached(SEARCH)?;
        let hits = search.query_map(params![any, valid, known, GRANTED, top], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })?;
        Ok(hits.collect::<Result<_, _>>()?)
    }
}
