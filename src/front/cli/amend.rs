//! Small changes made from the command line: a correction, a repeal, a retraction.

use std::path::PathBuf;

use super::{Context, Reply, admin::Why, load};
use crate::{
    ingest,
    model::{Content, Error, Moment, Reader, Result, Row},
    store::{AsOf, Store},
};

/// Commits one row, and names the address that the citation came to.
fn amend(store: &Store, why: &Why, row: Row, dry_run: bool) -> Result<Reply> {
    let verb = if row.content.is_some() { "Correcting" } else { "Repealing" };
    let (address, from) = (row.address.clone(), row.valid_from.brief());
    let mut reply = load::commit(store, why.batch().row(row), dry_run)?;
    reply.text = format!("{verb} {address} from {from}.\n{}", reply.text);
    reply.json["address"] = address.as_str().into();
    Ok(reply)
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
    why: Why,
}

impl Correct {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let store = Context { valid: None, ..context.clone() }.open_to_write()?;
        let view = store.view(Reader::owner(), context.as_of()?)?;
        let from_file = self.file.as_deref().map(ingest::read_text).transpose()?;
        let data = self.data.as_deref().map(ingest::parse_json).transpose();
        let fix = Content {
            text: self.text.or(from_file.map(|text| text.trim_end().into())),
            data: data.map_err(|error| error.at("--data"))?,
        };
        let mut row = view.correction(&self.address, fix)?;
        row.published = context.moment("--published", &self.published)?.map(Moment::start);
        amend(&store, &self.why, row, self.dry_run)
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
    why: Why,
}

impl Repeal {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let store = context.open_to_write()?;
        let effective = ingest::parse_moment(&self.effective, context.date_order);
        let effective = effective.map_err(|error: Error| error.at("--effective"))?.start();
        let view = store.view(Reader::owner(), AsOf::now().valid(effective))?;
        let mut row = Row::repeal(view.locate(&self.address)?, effective);
        row.published = context.moment("--published", &self.published)?.map(Moment::start);
        amend(&store, &self.why, row, self.dry_run)
    }
}

#[derive(clap::Args)]
pub struct Retract {
    /// The commit's number, as `log` shows it
    commit: u64,
    #[command(flatten)]
    why: Why,
}

impl Retract {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let store = context.open_to_write()?;
        let receipt = store.load(self.why.batch().retract(self.commit))?;
        let (commit, retracted) = (receipt.pin.commit, self.commit);
        let text = match receipt.written {
            true => format!("Commit {commit}: retracted commit {retracted}."),
            false => format!("Nothing changed: commit {retracted} is already retracted."),
        };
        let json = serde_json::json!({"commit": commit, "written": receipt.written});
        let view = store.view(Reader::owner(), AsOf::pin(receipt.pin.clone()));
        Ok(load::with_impact(Reply::new(json, text), &receipt, view))
    }
}
