//! The passages that best match some words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::session::Session;
use crate::{
    inquiry::check_day,
    model::{Error, Query, Result, words::body},
    search::{Hit, snippet},
};

const MAX_SERVED_HITS: usize = 1000;

/// The request of [`search`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct SearchRequest {
    /// Words, and "quoted phrases" that must match.
    pub query: String,
    /// How many hits. The default is 10.
    pub top: Option<usize>,
    /// Only hits from this source.
    pub source: Option<String>,
    /// Only hits whose data has these values.
    #[serde(default, rename = "where")]
    pub fields: Map<String, Value>,
}

/// The reply of [`search`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SearchReply {
    /// The words that were asked for.
    pub query: String,
    /// Best first.
    pub hits: Vec<SearchHit>,
}

/// A hit, without the paragraphs beneath it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SearchHit {
    /// The passage and its score.
    #[serde(flatten)]
    pub hit: Hit,
    /// The stretch of it that best matches.
    pub snippet: String,
}

/// Finds the passages in force that best match some words.
pub fn search(session: &Session, request: SearchRequest) -> Result<SearchReply> {
    let query = request.into_query(session)?;
    let view = session.view()?;
    check_day(view.moment(), |at| view.ask_search(&query, at))?;
    Ok(SearchReply::of(view.search(&query, view.valid())?, query))
}

impl SearchRequest {
    pub(super) fn into_query(self, session: &Session) -> Result<Query> {
        if session.client.is_some() && self.top > Some(MAX_SERVED_HITS) {
            return Err(
                Error::input(format!("at most {MAX_SERVED_HITS} hits are given")).at_option("top")
            );
        }
        let query = self.top.into_iter().fold(Query::new(self.query), Query::top);
        Ok(Query { source: self.source, fields: self.fields.into_iter().collect(), ..query })
    }
}

impl SearchReply {
    pub(super) fn of(hits: Vec<Hit>, query: Query) -> Self {
        let hits = hits.into_iter().map(|hit| {
            let text = hit.passage.text.clone().unwrap_or_else(|| body(&hit.passage));
            SearchHit { snippet: snippet(&text, &query.text, str::to_string), hit }
        });
        Self { hits: hits.collect(), query: query.text }
    }
}
