//! `diff`: one source or paragraph, read twice.

use std::path::PathBuf;

use super::{Context, Reply, style};
use crate::{
    model::Result,
    ops::{
        self,
        parts::{Changed, Diff, Moved, read_mapping},
    },
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("start").required(true).multiple(true))]
pub struct Args {
    /// A source, or an address within one
    source: String,
    /// The earlier valid time [default: --valid]
    #[arg(long, value_name = "DATE", group = "start")]
    from: Option<String>,
    /// The later valid time [default: --valid]
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
    /// The earlier side as known then [default: --known]
    #[arg(long, value_name = "TIME", group = "start")]
    from_known: Option<String>,
    /// The later side as known then [default: --known]
    #[arg(long, value_name = "TIME")]
    to_known: Option<String>,
    /// The earlier side as held after that commit [default: --at-commit]
    #[arg(long, value_name = "N", group = "start")]
    from_commit: Option<u64>,
    /// The later side as held after that commit [default: --at-commit]
    #[arg(long, value_name = "N")]
    to_commit: Option<u64>,
    /// The earlier side as the edition of this name stated it
    #[arg(long, value_name = "NAME", group = "start", conflicts_with = "from")]
    from_edition: Option<String>,
    /// The later side as the edition of this name stated it
    #[arg(long, value_name = "NAME", conflicts_with = "to")]
    to_edition: Option<String>,
    /// The publisher's table of old and new numbers
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let request = ops::DiffRequest {
            address: self.source,
            from: self.from,
            to: self.to,
            from_known: self.from_known,
            to_known: self.to_known,
            from_commit: self.from_commit,
            to_commit: self.to_commit,
            from_edition: self.from_edition,
            to_edition: self.to_edition,
            map: self.map.as_deref().map(read_mapping).transpose()?.unwrap_or_default(),
        };
        let reply = ops::diff(&context.session()?, request)?;
        let Diff { added, removed, changed, moved } = &reply.diff;
        let summary = format!(
            "{} added, {} removed, {} changed, {} moved.",
            added.len(),
            removed.len(),
            changed.len(),
            moved.len()
        );
        Ok(Reply::new(&reply, show(&reply.diff) + &summary))
    }
}

/// Each difference under its address, with changed words marked.
pub fn show(diff: &Diff) -> String {
    let redline = |before, after| style::redline(&style::body(before), &style::body(after));
    let entry = |heading: String, body: &str| format!("{heading}\n{}", style::indent(body, 4));
    let mut text = String::new();
    for Changed { address, before, after } in &diff.changed {
        text += &entry(style::yellow(format!("~ {address}")), &redline(before, after));
    }
    for Moved { from, to, reworded, before, after } in &diff.moved {
        let body = if *reworded { redline(before, after) } else { String::new() };
        text += &entry(style::yellow(format!("> {from} -> {to}")), &body);
    }
    for passage in &diff.added {
        let body = style::excerpt(&style::body(passage), 300);
        text += &entry(style::green(format!("+ {}", passage.address)), &body);
    }
    for passage in &diff.removed {
        let body = style::excerpt(&style::body(passage), 300);
        text += &entry(style::red(format!("- {}", passage.address)), &body);
    }
    text
}
