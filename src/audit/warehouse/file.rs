//! The file of one table, in either format.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{
    cells::{Cell, Columns},
    parquet,
};
use crate::{audit::files::cannot_write, model::Result, store::private_file};

#[derive(Clone, Copy, Debug)]
pub enum Format {
    JsonLines,
    Parquet,
}

/// One file of a dump.
#[derive(Debug, Serialize)]
pub struct Dumped {
    pub table: &'static str,
    pub file: String,
    pub rows: u64,
}

pub enum Encoder {
    JsonLines(BufWriter<File>),
    Parquet(Box<parquet::Writer>),
}

/// A table being written to a draft, which takes its place only when all are whole.
pub struct Table {
    name: &'static str,
    columns: Columns,
    encoder: Encoder,
    rows: u64,
    draft: PathBuf,
    path: PathBuf,
}

impl Table {
    /// Starts in `drafts` the file that will be published in `dir`.
    pub fn start(
        name: &'static str,
        columns: Columns,
        format: Format,
        drafts: &Path,
        dir: &Path,
    ) -> Result<Self> {
        let file = match format {
            Format::JsonLines => format!("{name}.jsonl"),
            Format::Parquet => format!("{name}.parquet"),
        };
        let (draft, path) = (drafts.join(&file), dir.join(file));
        let encoder = private_file().open(&draft).and_then(|out| match format {
            Format::JsonLines => Ok(Encoder::JsonLines(BufWriter::new(out))),
            Format::Parquet => Ok(Encoder::Parquet(parquet::Writer::new(out, columns)?.into())),
        });
        let encoder = encoder.map_err(|cause| cannot_write(&path, cause))?;
        Ok(Self { name, columns, encoder, rows: 0, draft, path })
    }

    pub fn push(&mut self, row: Vec<Cell>) -> Result<()> {
        assert_eq!(row.len(), self.columns.len(), "a row of {} has every column", self.name);
        self.rows += 1;
        match &mut self.encoder {
            Encoder::JsonLines(out) => write_line(out, self.columns, &row),
            Encoder::Parquet(writer) => writer.push(row),
        }
        .map_err(|cause| cannot_write(&self.path, cause))
    }

    pub fn finish(&mut self) -> Result<()> {
        match &mut self.encoder {
            Encoder::JsonLines(out) => out.flush(),
            Encoder::Parquet(writer) => writer.finish(),
        }
        .map_err(|cause| cannot_write(&self.path, cause))
    }

    pub fn publish(self) -> Result<Dumped> {
        let Self { name, encoder, rows, draft, path, .. } = self;
        drop(encoder);
        fs::rename(draft, &path).map_err(|cause| cannot_write(&path, cause))?;
        Ok(Dumped { table: name, file: path.display().to_string(), rows })
    }
}

pub fn write_line(out: &mut impl Write, columns: Columns, row: &[Cell]) -> io::Result<()> {
    for (at, ((name, _), cell)) in columns.iter().zip(row).enumerate() {
        write!(out, "{}\"{name}\":", if at == 0 { '{' } else { ',' })?;
        serde_json::to_writer(&mut *out, cell)?;
    }
    out.write_all(b"}\n")
}
