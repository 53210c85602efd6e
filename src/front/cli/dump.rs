//! `dump`: flat tables for a warehouse.

use std::path::PathBuf;

use serde_json::json;

use super::{Context, Reply, style};
use crate::{
    audit::warehouse::{Dumped, Format},
    model::{Error, Result},
};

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
        if context.valid.is_some() {
            return Err(Error::input("a dump covers every valid time")
                .with_hint("leave --valid out, and filter on valid_from and valid_to"));
        }
        let format = if self.format == "jsonl" { Format::JsonLines } else { Format::Parquet };
        let view = context.view()?;
        let tables = view.dump(&self.dir, format)?;
        let row = |Dumped { file, rows, .. }: &Dumped| {
            vec![file.clone(), style::count(*rows as usize, "row")]
        };
        let text = style::columns(&Vec::from_iter(tables.iter().map(row)));
        let json = json!({"pin": view.pin(), "known": view.scope().known, "tables": tables});
        Ok(Reply::new(json, text))
    }
}
