//! `dump`: flat tables for a warehouse.

use std::path::PathBuf;

use super::{Context, Reply, style};
use crate::{model::Result, ops};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write the three files, over those of an earlier dump
    dir: PathBuf,
    /// Parquet, or JSON Lines
    #[arg(long, default_value = "parquet", value_parser = ["parquet", "jsonl"])]
    format: String,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let request = ops::DumpRequest { dir: self.dir, jsonl: self.format == "jsonl" };
        let reply = ops::dump(&context.session()?, request)?;
        let rows = reply
            .tables
            .iter()
            .map(|it| vec![it.file.clone(), style::count(it.rows as usize, "row")]);
        Ok(Reply::new(&reply, style::columns(&Vec::from_iter(rows))))
    }
}
