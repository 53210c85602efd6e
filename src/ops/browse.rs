//! Looking around a store: its sources, their outlines, and its commits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    get::Miss,
    session::{NoArguments, Session},
};
use crate::{
    inquiry::check_day,
    model::{
        Address, Error, Passage, Result,
        words::{body, excerpt},
    },
    store::{CommitSummary, SourceSummary},
};

pub(super) const TITLE_CHARS: usize = 70;
const DEFAULT_COMMITS: usize = 1000;

/// The reply of [`sources`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SourcesReply {
    /// Each source with anything visible, at any valid time.
    pub sources: Vec<SourceSummary>,
}

/// Lists the sources and their editions.
pub fn sources(session: &Session, _: NoArguments) -> Result<SourcesReply> {
    let view = session.view()?;
    Ok(SourcesReply { sources: view.sources(view.valid())? })
}

/// The request of [`outline`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct OutlineRequest {
    /// An address or a citation.
    pub address: String,
    /// How many levels. The default is all.
    pub depth: Option<usize>,
    /// List what the edition of this name said, in force or not.
    pub edition: Option<String>,
}

/// The reply of [`outline`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OutlineReply {
    /// In document order.
    pub passages: Vec<OutlineEntry>,
    /// Set if nothing is in force.
    #[serde(flatten)]
    pub miss: Option<Miss>,
}

/// One paragraph of an outline.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OutlineEntry {
    /// Where it is.
    pub address: Address,
    /// How many of the others it lies beneath.
    pub depth: usize,
    /// Its first words.
    pub title: String,
}

pub(super) fn title(passage: &Passage) -> String {
    excerpt(body(passage).lines().next().unwrap_or_default(), TITLE_CHARS)
}

/// Lists a source or paragraph and all beneath it, with the first words of each.
pub fn outline(session: &Session, request: OutlineRequest) -> Result<OutlineReply> {
    let view = session.view()?;
    let citation = &request.address;
    let entry = |depth, passage: &Passage| OutlineEntry {
        address: passage.address.clone(),
        depth,
        title: title(passage),
    };
    let is_wanted = |depth: usize| request.depth.is_none_or(|most| depth < most);
    if let Some(name) = &request.edition {
        let stated = view.get_edition(citation, name)?.0;
        let placed = Passage::depths(&stated).into_iter().zip(&stated);
        let wanted = placed.filter(|(depth, _)| is_wanted(*depth));
        let passages = wanted.map(|(depth, passage)| entry(depth, passage)).collect();
        let miss = stated.is_empty().then(|| Miss::in_edition(name, citation));
        return Ok(OutlineReply { passages, miss });
    }
    check_day(view.moment(), |at| view.ask(citation, at))?;
    let address = view.resolve(citation, view.valid())?.single(citation)?;
    let all = address.map_or(Ok(Vec::new()), |address| view.outline(&address, view.valid()))?;
    let mut passages = Vec::new();
    for (depth, version) in all.iter().filter(|(depth, _)| is_wanted(*depth)) {
        passages.push(entry(*depth, &view.passage(version)?));
    }
    let miss = all.is_empty().then(|| Miss::new(&view, citation, view.valid())).transpose()?;
    Ok(OutlineReply { passages, miss })
}

/// The addresses that a citation could mean: none, one, or the candidates if it is ambiguous.
pub fn meanings(session: &Session, citation: &str) -> Result<Vec<Address>> {
    let view = session.view()?;
    Ok(view.resolve(citation, view.valid())?.all())
}

/// The addresses that a citation could mean if it gives only a part of its source's name.
#[cfg(feature = "server")]
pub(crate) fn short_meanings(session: &Session, citation: &str) -> Result<Vec<Address>> {
    let view = session.view()?;
    view.by_short_name(citation, view.valid())
}

/// The request of [`log`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct LogRequest {
    /// How many commits. The default is 1000.
    pub limit: Option<usize>,
    /// How many to skip: the `next` of the page before.
    pub offset: Option<usize>,
    /// Only this commit.
    pub commit: Option<u64>,
}

/// The reply of [`log`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LogReply {
    /// Latest first.
    pub commits: Vec<CommitSummary>,
    /// Whether earlier commits are left out.
    pub more: bool,
    /// The `offset` of the next page.
    pub next: Option<usize>,
}

/// Lists the commits that the reader may see anything of.
pub fn log(session: &Session, request: LogRequest) -> Result<LogReply> {
    let view = session.view()?;
    let limit = request.limit.unwrap_or(DEFAULT_COMMITS);
    if session.client.is_some() && !(1..=DEFAULT_COMMITS).contains(&limit) {
        return Err(
            Error::input(format!("it must be from 1 to {DEFAULT_COMMITS}")).at_option("limit")
        );
    }
    let offset = request.offset.unwrap_or(0);
    let numbers = request.commit.map_or(0..=view.pin().commit, |number| number..=number);
    let visible = numbers.rev().filter_map(|number| view.commit_summary(number).transpose());
    let mut commits: Vec<_> =
        visible.skip(offset).take(limit.saturating_add(1)).collect::<Result<_>>()?;
    let more = commits.len() > limit;
    commits.truncate(limit);
    Ok(LogReply { commits, more, next: more.then(|| offset + limit) })
}
