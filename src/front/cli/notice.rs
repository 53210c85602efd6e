//! `amend`: apply a notice to a source.

use std::path::PathBuf;

use super::{Context, Reply, context::WhyFlags, load, style};
use crate::{
    model::{Result, words::count},
    ops::{self, Rewording, parts::write_whole},
};

#[derive(clap::Args)]
pub struct Amend {
    /// An amending act, a corrigendum or an errata sheet; or a .toml file of operations
    #[arg(required = true, value_name = "NOTICE")]
    files: Vec<PathBuf>,
    /// The source that it amends
    #[arg(long)]
    source: String,
    /// When it comes into force. For a corrigendum, a date on which the text has the error
    #[arg(long, value_name = "DATE")]
    effective: String,
    /// When it became knowable [default: now]
    #[arg(long, value_name = "TIME")]
    published: Option<String>,
    /// What `history` calls it [default: its file's name]
    #[arg(long)]
    name: Option<String>,
    /// Apply what fits, even if some instruction does not
    #[arg(long)]
    partial: bool,
    /// Show a redline and the operations, and write nothing to the store
    #[arg(long)]
    dry_run: bool,
    /// Write the operations to this file, to check or finish
    #[arg(long, value_name = "FILE", requires = "dry_run")]
    operations: Option<PathBuf>,
    #[command(flatten)]
    why: WhyFlags,
}

impl Amend {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { files, source, effective, published, name, partial, dry_run, operations, why } =
            self;
        let amendment = ops::Amendment {
            files,
            source,
            effective,
            published,
            name,
            partial,
            ..Default::default()
        };
        let reply = ops::amend(
            &context.session()?,
            ops::AmendRequest { amendment, dry_run, why: why.into() },
        )?;
        let mut text = String::new();
        for Rewording { address, instruction, before, after } in &reply.redline {
            let words = style::redline(
                before.as_deref().unwrap_or_default(),
                after.as_deref().unwrap_or_default(),
            );
            text += &format!(
                "{}  by {instruction}\n{}",
                style::bold(address),
                style::indent(&words, 4)
            );
        }
        if let Some((file, toml)) = operations.zip(reply.operations.as_ref()) {
            write_whole(&file, toml.as_bytes())?;
        }
        text.extend(reply.unapplied.iter().map(|it| {
            style::yellow(format!("Not applied: {}: {}", it.instruction, it.why)) + "\n"
        }));
        text += &format!(
            "Applied {}.\n{}",
            count(reply.applied, "instruction"),
            load::text(&reply.load)
        );
        Ok(Reply::new(&reply, text))
    }
}
