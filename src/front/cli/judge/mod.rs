//! `judge`: records of judgment, from a first draft to their review.

mod read;
mod report;
mod write;

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Context, Reply};
use crate::{
    decide::judgment::{Examined, examine},
    ingest,
    model::{Error, ErrorKind, Instant, Result},
    store::Store,
};
pub use report::show;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Name every fault of a record
    Validate(write::Validate),
    /// Copy into a record what its sources say on its date
    Capture(write::Capture),
    /// Add to a case the standards that match it, for a person to write up
    Prepare(write::Prepare),
    /// Run the adversary on a record, and seal nothing
    Challenge(write::Challenge),
    /// Run the adversary on a record, and seal it
    Seal(write::Seal),
    /// Have a model or a program write up a case, answer the adversary, and seal the result
    Author(write::Author),
    /// Write the memo of a judgment or a file
    Memo(read::Memo),
    /// Write out a judgment's record, with reviewers' objections, to regenerate from
    Record(read::Record),
    /// Approve, reject, push back on or annotate a node
    Review(read::Review),
    /// Show how a record differs from the last of its case, or from another
    Diff(read::Diff),
    /// List nodes across judgments
    Query(read::Query),
    /// List cases that reach opposite conclusions on one paragraph
    Conflicts,
    /// Score adversaries on records with seeded defects
    Calibrate(write::Calibrate),
    /// Show what each reviewer has approved and objected to
    Reviewers(read::Reviewers),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Validate(args) => args.run(context),
            Self::Capture(args) => args.run(context),
            Self::Prepare(args) => args.run(context),
            Self::Challenge(args) => args.run(context),
            Self::Seal(args) => args.run(context),
            Self::Author(args) => args.run(context),
            Self::Memo(args) => args.run(context),
            Self::Record(args) => args.run(context),
            Self::Review(args) => args.run(context),
            Self::Diff(args) => args.run(context),
            Self::Query(args) => args.run(context),
            Self::Conflicts => read::conflicts(context),
            Self::Calibrate(args) => args.run(context),
            Self::Reviewers(args) => args.run(context),
        }
    }
}

fn read_json(path: &Path) -> Result<Value> {
    ingest::parse_json(&ingest::read_text(path)?).map_err(|error| error.at(path.display()))
}

/// `--valid`, which replaces a record's own date.
fn valid(context: &Context) -> Result<Option<Instant>> {
    Ok(context.moment("--valid", &context.valid)?.map(|moment| moment.start()))
}

/// Validates a file against the store, or by itself if there is no store or it shows nothing.
fn examine_file(context: &Context, path: &Path) -> Result<Examined> {
    let json = read_json(path)?;
    let absent = || context.named_dir().is_none_or(|dir| !Store::exists(&dir));
    match context.view() {
        Ok(view) if !view.sources(view.valid())?.is_empty() => {
            examine(&json, valid(context)?, Some(&mut view.inquiry()))
        }
        Err(error) if error.kind() != ErrorKind::Unavailable || !absent() => Err(error),
        _ => examine(&json, valid(context)?, None),
    }
}

fn write_file(path: &Path, content: &str) -> Result<()> {
    std::fs::write(path, content)
        .map_err(|cause| Error::input(format!("it cannot be written: {cause}")).at(path.display()))
}

/// Parses a flag's value as the word that JSON has for it, with a dash for an underscore.
fn word<T: DeserializeOwned>(typed: &str) -> std::result::Result<T, String> {
    let word = typed.to_lowercase().replace('-', "_");
    T::deserialize(Value::from(word)).map_err(|cause| cause.to_string().replace(", `untyped`", ""))
}
