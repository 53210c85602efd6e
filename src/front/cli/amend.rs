//! Small changes made from the command line: a correction, a repeal, a retraction.

use std::path::PathBuf;

use super::{Context, Reply, context::WhyFlags, load};
use crate::{
    model::Result,
    ops::{
        self, LoadReply,
        parts::{Playbook, parse_json, read_text, word},
    },
};

/// Names the address that the citation came to.
fn amended(verb: &str, reply: LoadReply) -> Result<Reply> {
    Ok(Reply::new(&reply, format!("{verb} {}.\n{}", word(&reply.address), load::text(&reply))))
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("content").required(true).multiple(true))]
pub struct Correct {
    /// An address or citation. --valid picks the version [default: the one in force now]
    address: String,
    /// The right text
    #[arg(long, group = "content", allow_hyphen_values = true)]
    text: Option<String>,
    /// A file that holds the right text
    #[arg(long, group = "content", conflicts_with = "text")]
    file: Option<PathBuf>,
    /// The right data, as JSON
    #[arg(long, group = "content", value_name = "JSON")]
    data: Option<String>,
    /// When the correction became knowable [default: now]
    #[arg(long, value_name = "TIME")]
    published: Option<String>,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    why: WhyFlags,
}

impl Correct {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { address, text, file, data, published, dry_run, why } = self;
        let text =
            text.or(file.as_deref().map(read_text).transpose()?.map(|it| it.trim_end().into()));
        let data =
            data.as_deref().map(parse_json).transpose().map_err(|it| it.at_option("data"))?;
        let request =
            ops::CorrectRequest { address, text, data, published, dry_run, why: why.into() };
        amended("Correcting", ops::correct(&context.session()?, request)?)
    }
}

#[derive(clap::Args)]
pub struct Reaffirm {
    /// The parameter, or a playbook's file. --valid picks the version [default: the one in force now]
    address: String,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    why: WhyFlags,
}

impl Reaffirm {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { address, dry_run, why } = self;
        let request = ops::ReaffirmRequest { dry_run, why: why.into(), ..Default::default() };
        if address.to_lowercase().ends_with(".toml") {
            let playbook = Some(Playbook::read(&address)?.into());
            let reply =
                ops::reaffirm(&context.session()?, ops::ReaffirmRequest { playbook, ..request })?;
            let text = match reply.written {
                true => format!("Commit {}: reaffirmed {address}.", reply.commit),
                false => "Nothing was written.".into(),
            };
            return Ok(Reply::new(reply, text));
        }
        let request = ops::ReaffirmRequest { address, ..request };
        amended("Reaffirming", ops::reaffirm(&context.session()?, request)?)
    }
}

#[derive(clap::Args)]
pub struct Repeal {
    /// An address or citation
    address: String,
    /// The first day on which it is no longer in force
    #[arg(long, value_name = "DATE")]
    effective: String,
    /// When the repeal became knowable [default: now]
    #[arg(long, value_name = "TIME")]
    published: Option<String>,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    why: WhyFlags,
}

impl Repeal {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { address, effective, published, dry_run, why } = self;
        let request =
            ops::RepealRequest { address, effective, published, dry_run, why: why.into() };
        amended("Repealing", ops::repeal(&context.session()?, request)?)
    }
}

#[derive(clap::Args)]
pub struct Retract {
    /// The commit's number, as `log` shows it
    commit: u64,
    #[command(flatten)]
    why: WhyFlags,
}

impl Retract {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { commit, why } = self;
        let reply =
            ops::retract(&context.session()?, ops::RetractRequest { commit, why: why.into() })?;
        let text = match reply.written {
            true => format!("Commit {}: retracted commit {commit}.", reply.commit),
            false => format!("Nothing changed: commit {commit} is already retracted."),
        };
        Ok(Reply::new(&reply, text + &load::affected(&reply)))
    }
}
