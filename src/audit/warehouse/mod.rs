//! A view as flat tables, for a warehouse. See `docs/warehouse.md`.

mod parquet;
mod tables;

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;
use serde_json::Value;

use super::files::cannot_write;
use crate::{
    model::{Instant, Result},
    store::View,
};

#[derive(Clone, Copy, Debug)]
pub enum Format {
    JsonLines,
    Parquet,
}

/// The type of a column. Any cell may be null.
#[derive(Clone, Copy)]
enum Kind {
    Text,
    Json,
    Time,
    Count,
    Flag,
}

type Columns = &'static [(&'static str, Kind)];

#[derive(Serialize)]
#[serde(untagged)]
enum Cell {
    Null,
    Text(String),
    Json(Value),
    Time(Instant),
    Count(u64),
    Flag(bool),
}

/// One file of a dump.
#[derive(Debug, Serialize)]
pub struct Dumped {
    pub table: &'static str,
    pub file: String,
    pub rows: u64,
}

enum Encoder {
    JsonLines(BufWriter<File>),
    Parquet(Box<parquet::Writer>),
}

/// A table being written to a draft, which takes its place only when all are whole.
struct Table {
    name: &'static str,
    columns: Columns,
    encoder: Encoder,
    rows: u64,
    draft: PathBuf,
    path: PathBuf,
}

impl Table {
    fn push(&mut self, row: Vec<Cell>) -> Result<()> {
        assert_eq!(row.len(), self.columns.len(), "a row of {} has every column", self.name);
        self.rows += 1;
        match &mut self.encoder {
            Encoder::JsonLines(out) => write_line(out, self.columns, &row),
            Encoder::Parquet(writer) => writer.push(row),
        }
        .map_err(|cause| cannot_write(&self.path, cause))
    }

    fn finish(&mut self) -> Result<()> {
        match &mut self.encoder {
            Encoder::JsonLines(out) => out.flush(),
            Encoder::Parquet(writer) => writer.finish(),
        }
        .map_err(|cause| cannot_write(&self.path, cause))
    }

    fn publish(self) -> Result<Dumped> {
        let Self { name, encoder, rows, draft, path, .. } = self;
        drop(encoder);
        fs::rename(draft, &path).map_err(|cause| cannot_write(&path, cause))?;
        Ok(Dumped { table: name, file: path.display().to_string(), rows })
    }
}

fn write_line(out: &mut impl Write, columns: Columns, row: &[Cell]) -> io::Result<()> {
    for (at, ((name, _), cell)) in columns.iter().zip(row).enumerate() {
        write!(out, "{}\"{name}\":", if at == 0 { '{' } else { ',' })?;
        serde_json::to_writer(&mut *out, cell)?;
    }
    out.write_all(b"}\n")
}

impl View {
    /// Writes the visible passages, decisions and reads into `dir`, over those of an earlier dump.
    pub(crate) fn dump(&self, dir: &Path, format: Format) -> Result<Vec<Dumped>> {
        let drafts = fs::create_dir_all(dir).and_then(|()| tempfile::tempdir_in(dir));
        let drafts = drafts.map_err(|cause| cannot_write(dir, cause))?;
        let start = |name: &'static str, columns: Columns| -> Result<Table> {
            let file = match format {
                Format::JsonLines => format!("{name}.jsonl"),
                Format::Parquet => format!("{name}.parquet"),
            };
            let (draft, path) = (drafts.path().join(&file), dir.join(file));
            let encoder = File::create(&draft).and_then(|out| match format {
                Format::JsonLines => Ok(Encoder::JsonLines(BufWriter::new(out))),
                Format::Parquet => Ok(Encoder::Parquet(parquet::Writer::new(out, columns)?.into())),
            });
            let encoder = encoder.map_err(|cause| cannot_write(&path, cause))?;
            Ok(Table { name, columns, encoder, rows: 0, draft, path })
        };
        let mut passages = start("passages", tables::PASSAGES)?;
        let mut manifests = start("manifests", tables::MANIFESTS)?;
        let mut reads = start("reads", tables::READS)?;
        tables::passages(self, &mut passages)?;
        tables::decisions(self, &mut manifests, &mut reads)?;
        let mut all = [passages, manifests, reads];
        all.iter_mut().try_for_each(Table::finish)?;
        all.into_iter().map(Table::publish).collect()
    }
}
