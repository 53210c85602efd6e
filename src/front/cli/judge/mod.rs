//! `judge`: records of judgment, from a first draft to their review.

mod read;
mod report;
mod write;

use crate::{
    front::cli::{Context, Reply},
    model::Result,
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
