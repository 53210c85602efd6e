//! Reads of evidence: when they are made, and what they answer.

use serde_json::{Value, json};

use super::body;
use crate::{
    model::{Address, Found, Moment, Passage, Result, joined_text},
    search::{Hit, snippet},
    store::{AsOf, Period, Revision, View},
};

/// The times that a read names. A date is its day's start as `valid`, and its end otherwise.
#[derive(Clone, Copy, Default)]
pub struct Times {
    pub valid: Option<Moment>,
    pub known: Option<Moment>,
    pub recorded: Option<Moment>,
    pub at_commit: Option<u64>,
}

impl Times {
    pub fn as_of(self) -> AsOf {
        let as_of = match (self.at_commit, self.recorded) {
            (Some(commit), _) => AsOf::commit(commit),
            (None, Some(recorded)) => AsOf::recorded(recorded.last()),
            (None, None) => AsOf::now(),
        };
        let as_of = self.known.map(Moment::last).into_iter().fold(as_of, AsOf::known);
        self.valid.map(Moment::start).into_iter().fold(as_of, AsOf::valid)
    }
}

/// What is in force at a citation.
pub enum Got {
    /// The passages, and the wording that they were derived from and that has since changed.
    Passages(Vec<Passage>, Vec<Address>),
    Nothing(Miss),
}

impl Got {
    pub fn new(view: &View, citation: &str) -> Result<Self> {
        let passages = view.get(citation, view.valid())?;
        if passages.is_empty() {
            return Miss::new(view, citation).map(Self::Nothing);
        }
        let derived = passages.iter().any(|passage| !passage.derived_from.is_empty());
        let stale = if derived { view.inquiry().stale(citation)? } else { Vec::new() };
        Ok(Self::Passages(passages, stale))
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Passages(passages, stale) => json!({"passages": passages, "stale": stale}),
            Self::Nothing(miss) => {
                let mut json = miss.to_json();
                json["passages"] = json!([]);
                json
            }
        }
    }
}

/// For a citation with nothing in force: the nearest versions, or near matches.
pub struct Miss {
    /// Each address with the first passage of that version.
    pub nearest: Vec<(Address, Passage)>,
    pub suggestions: Vec<Address>,
    /// What was erased there, and by which commit.
    pub erased: Option<(Address, u64)>,
}

impl Miss {
    pub fn new(view: &View, citation: &str) -> Result<Self> {
        if let Some(erased) = view.erased_at(citation)?
            && view.versions(&erased.0)?.is_empty()
        {
            return Ok(Self { nearest: Vec::new(), suggestions: Vec::new(), erased: Some(erased) });
        }
        let valid = view.valid();
        let (nearest, suggestions) = match view.resolve(citation, valid)?.single(citation)? {
            Some(address) => (view.nearest(&address, valid)?, Vec::new()),
            None => (Vec::new(), view.suggestions(citation, valid)?),
        };
        let first = |found: Found| Some((found.address, found.passages.into_iter().next()?));
        let nearest = nearest.into_iter().filter_map(first).collect();
        Ok(Self { nearest, suggestions, erased: None })
    }

    pub fn to_json(&self) -> Value {
        if self.erased.is_some() {
            return json!({"erased": true, "nearest": [], "suggestions": []});
        }
        let nearest = self.nearest.iter().map(|(address, passage)| {
            json!({
                "address": address,
                "edition": passage.edition,
                "valid_from": passage.valid_from,
                "valid_to": passage.valid_to,
                "published": passage.published,
            })
        });
        json!({"nearest": Value::from_iter(nearest), "suggestions": self.suggestions})
    }
}

/// A hit, with the stretch of it that best matches `words`.
pub fn hit(hit: &Hit, words: &str) -> Value {
    let text = hit.passage.text.clone().unwrap_or_else(|| body(&hit.passage));
    let mut json = json!(hit);
    json["snippet"] = snippet(&text, words, str::to_string).into();
    json
}

/// How an address has read, and every assertion about it.
pub fn history(address: &Address, periods: &[Period], revisions: &[Revision]) -> Value {
    let in_force = periods.iter().filter(|period| !period.passages.is_empty());
    let versions = in_force.map(|Period { span, passages, editions }| {
        let head = passages.first().filter(|passage| passage.address == *address);
        json!({
            "valid_from": span.from,
            "valid_to": span.end(),
            "editions": editions,
            "text": joined_text(passages),
            "data": head.and_then(|head| head.data.as_ref()),
        })
    });
    json!({"address": address, "versions": Value::from_iter(versions), "assertions": revisions})
}
