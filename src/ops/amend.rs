//! Small changes to evidence: a correction, a reaffirmation, a repeal, a retraction.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{
    load::{LoadReply, commit},
    run::PlaybookRef,
    session::{Session, Why},
};
use crate::{
    inquiry::check_day,
    model::{Content, Error, Moment, Result, Row},
    store::{Reaffirmation, View, playbook_hash},
};

/// The request of [`correct`]. What it leaves out stays as it is.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct CorrectRequest {
    /// An address or a citation. The valid time picks the version.
    pub address: String,
    /// The right text.
    pub text: Option<String>,
    /// The right data.
    pub data: Option<Value>,
    /// When the correction became knowable. The default is now.
    pub published: Option<String>,
    /// Show what would change, and write nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// Fixes one paragraph, over the span of the version in force at the session's valid time.
pub fn correct(session: &Session, request: CorrectRequest) -> Result<LoadReply> {
    let CorrectRequest { address, text, data, published, dry_run, why } = request;
    if text.is_none() && data.is_none() {
        return Err(Error::input("a correction needs `text` or `data`"));
    }
    let row = version_view(session, &address)?.correction(&address, Content { text, data })?;
    commit_row(session, row, &published, why, dry_run)
}

/// The view whose valid time picks a version of `citation`.
fn version_view(session: &Session, citation: &str) -> Result<View> {
    let view = session.present_at(session.times.valid)?;
    check_day(view.moment(), |at| view.ask(citation, at))?;
    Ok(view)
}

/// The request of [`reaffirm`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ReaffirmRequest {
    /// The address of a parameter. The valid time picks the version.
    #[serde(default)]
    pub address: String,
    /// In place of a parameter, a playbook: its TOML, or the name of one that is offered.
    pub playbook: Option<PlaybookRef>,
    /// Show what would change, and write nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// Says that a `STALE` parameter is still right, and pins it to the wording in force; or that a
/// playbook is, whatever has moved or changed around what it reads.
pub fn reaffirm(session: &Session, request: ReaffirmRequest) -> Result<LoadReply> {
    let ReaffirmRequest { address, playbook, dry_run, why } = request;
    if address.is_empty() == playbook.is_none() {
        return Err(Error::input("give either `address` or `playbook`"));
    }
    if let Some(playbook) = playbook {
        let playbook = playbook.find_for_others(session)?;
        let view = session.present_at(session.times.valid)?;
        let reaffirmation = Reaffirmation {
            name: playbook.name.clone(),
            playbook: playbook_hash(&playbook.source),
            commit: view.pin().commit,
            valid: view.valid(),
        };
        return commit(session, session.batch(why).reaffirmation(reaffirmation), dry_run);
    }
    let row = version_view(session, &address)?.reaffirmation(&address)?;
    commit_row(session, row, &None, why, dry_run)
}

/// The request of [`repeal`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct RepealRequest {
    /// An address or a citation.
    pub address: String,
    /// The first day on which it is no longer in force.
    pub effective: String,
    /// When the repeal became knowable. The default is now.
    pub published: Option<String>,
    /// Show what would change, and write nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// Ends a paragraph or source, and all beneath it.
pub fn repeal(session: &Session, request: RepealRequest) -> Result<LoadReply> {
    let RepealRequest { address, effective, published, dry_run, why } = request;
    session.present()?;
    let view = session.present_at(session.times.read("effective", &Some(effective))?)?;
    let mut row = Row::repeal(view.locate(&address)?, view.moment().start());
    row.days.from = view.moment().is_day();
    commit_row(session, row, &published, why, dry_run)
}

fn commit_row(
    session: &Session,
    mut row: Row,
    published: &Option<String>,
    why: Why,
    dry_run: bool,
) -> Result<LoadReply> {
    let published = session.times.read("published", published)?;
    (row.published, row.days.published) =
        (published.map(Moment::start), published.is_some_and(Moment::is_day));
    let address = Some(row.address.clone());
    Ok(LoadReply { address, ..commit(session, session.batch(why).row(row), dry_run)? })
}

/// The request of [`retract`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct RetractRequest {
    /// The commit's number.
    pub commit: u64,
    /// The note and the idempotency key.
    #[serde(flatten)]
    pub why: Why,
}

/// Undoes a mistaken commit with a new one.
pub fn retract(session: &Session, request: RetractRequest) -> Result<LoadReply> {
    session.as_owner()?;
    commit(session, session.batch(request.why).retract(request.commit), false)
}
