//! The passages that best match some words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::session::Session;
use crate::{
    inquiry::check_day,
    model::{
        Address, Error, Query, Ranking, Result,
        links::{heading, is_open, lead_in_words, leads_in},
        words::body,
    },
    search::{Hit, Suggestion, snippet},
    store::View,
};

const MAX_SERVED_HITS: usize = 1000;
const MAX_HEADINGS: usize = 12;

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
    /// Rank by words alone, even where the store has vectors.
    #[serde(default)]
    pub words: bool,
    /// The query's vector, from the model that gave the store its own.
    pub vector: Option<Vec<f32>>,
}

/// The reply of [`search`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SearchReply {
    /// The words that were asked for.
    pub query: String,
    /// Best first.
    pub hits: Vec<SearchHit>,
    /// For each word that occurs nowhere in the view, the nearest that does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<Suggestion>,
    /// What the searcher should know of how the store ranks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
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
    /// The headings above it, outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<String>,
    /// The words above it whose sentence it carries on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lead_in: Option<String>,
}

/// Finds the passages in force that best match some words.
pub fn search(session: &Session, request: SearchRequest) -> Result<SearchReply> {
    let query = request.into_query(session)?;
    let view = session.view()?;
    check_day(view.moment(), |at| view.ask_search(&query, at))?;
    let mut reply = SearchReply::of(view.search(&query, view.valid())?, query.clone());
    for hit in &mut reply.hits {
        hit.place(&view)?;
    }
    reply.suggestions = view.respellings(&query, view.valid())?;
    let Ranking { scorer, encoder, .. } = view.ranking().clone();
    if *view.ranking() != Ranking::newest(encoder)
        && session.times.looking_back().is_none()
        && session.client.is_none()
    {
        reply.warnings.push(format!("this store ranks with {scorer}; `knowable rank` gives it the newer ranking from a new commit on"));
    }
    Ok(reply)
}

impl SearchHit {
    fn place(&mut self, view: &View) -> Result<()> {
        let mut child = self.hit.passage.clone();
        let mut lead_ins = Vec::new();
        for _ in 0..MAX_HEADINGS {
            let above = child.parent.as_deref().map(|id| Address::join(child.address.source(), id));
            let Some(parent) = above.map(|it| view.own(&it, view.valid())).transpose()?.flatten()
            else {
                break;
            };
            self.headings.splice(..0, heading(&parent).map(String::from));
            let words = lead_in_words(&parent).rsplit('\n').next().unwrap_or_default();
            if leads_in(&parent, &child) && is_open(words) && heading(&parent) != Some(words) {
                lead_ins.insert(0, words.to_string());
            }
            child = parent;
        }
        self.lead_in = Some(lead_ins.join(" ")).filter(|it| !it.is_empty());
        Ok(())
    }
}

impl SearchRequest {
    pub(super) fn into_query(self, session: &Session) -> Result<Query> {
        if session.client.is_some() && self.top > Some(MAX_SERVED_HITS) {
            return Err(
                Error::input(format!("at most {MAX_SERVED_HITS} hits are given")).at_option("top")
            );
        }
        let query = self.top.into_iter().fold(Query::new(self.query), Query::top);
        let query = self.vector.iter().try_fold(query, |query, it| query.vector(it))?;
        Ok(Query {
            words_only: self.words,
            source: self.source,
            fields: self.fields.into_iter().collect(),
            ..query
        })
    }
}

impl SearchReply {
    pub(super) fn of(hits: Vec<Hit>, query: Query) -> Self {
        let is_inexact = !hits.is_empty() && hits.iter().all(|hit| hit.lacks_a_quotation(&query));
        let warnings =
            Vec::from_iter(is_inexact.then(|| {
                "no passage has all that the question quotes; these match its words".into()
            }));
        let hits = hits.into_iter().map(|hit| {
            let text = hit.passage.text.clone().unwrap_or_else(|| body(&hit.passage));
            SearchHit {
                snippet: snippet(&text, &query.text, str::to_string),
                hit,
                headings: Vec::new(),
                lead_in: None,
            }
        });
        Self { hits: hits.collect(), query: query.text, suggestions: Vec::new(), warnings }
    }
}
