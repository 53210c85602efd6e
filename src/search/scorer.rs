//! BM25 over the passages that one view shows at one valid time.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use schemars::JsonSchema;
use serde_json::Value;

use super::{
    analyser::Analyser,
    bitmap::Bitmap,
    corpus::{Corpus, K1},
    index,
    parsed_query::ParsedQuery,
    ranking::Ranking,
    schema::broken,
};
use crate::{
    model::{Address, ErrorKind, Instant, Passage, Query, Result, ScorerVersion, typography},
    store::{View, locked},
};

/// A view keeps the corpora of this many valid times.
const CORPORA_KEPT: usize = 3;
/// When phrases or fields turn hits away, the next try ranks this many times more.
const DEEPER: usize = 8;
/// A paragraph's own number counts for twice the most that a term in its text can.
const NUMBER_WEIGHT: f64 = 2.0 * (K1 + 1.0);

type Corpora = Mutex<Vec<Arc<Corpus>>>;

/// A passage that matches a query.
#[derive(Clone, Debug, serde::Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hit {
    /// Its BM25 score among the passages visible to this read.
    pub score: f64,
    /// The passage, without those beneath it.
    #[serde(flatten)]
    pub passage: Passage,
}

fn has_field(data: Option<&Value>, field: &str, wanted: &Value) -> bool {
    let same = |value: &Value| typography::fold_data(value) == typography::fold_data(wanted);
    match data.and_then(|data| data.get(field)) {
        Some(Value::Array(items)) if !wanted.is_array() => items.iter().any(same),
        found => found.is_some_and(same),
    }
}

/// The documents that hold every word of every phrase, and a passage of one of `sources`.
fn allowed(
    corpus: &Corpus,
    asked: &ParsedQuery,
    sources: Option<&[String]>,
) -> Result<Option<Bitmap>> {
    let words = BTreeSet::from_iter(asked.phrases.iter().flatten());
    let mut lists = words.into_iter().map(|word| corpus.list(word)).collect::<Result<Vec<_>>>()?;
    lists.sort_by_key(|list| list.documents.len());
    let mut documents = Vec::new();
    match (sources, lists.first()) {
        (None, None) => return Ok(None),
        (None, Some(rarest)) => documents.clone_from(&rarest.documents),
        (Some(sources), _) => {
            for source in sources {
                let passages = corpus.census.of_source(source)?.into_iter();
                documents.extend(passages.filter_map(|passage| corpus.document_of(passage)));
            }
        }
    }
    documents.retain(|document| lists.iter().all(|list| list.place(*document).is_some()));
    Ok(Some(Bitmap::new(corpus.documents(), documents.into_iter())))
}

impl View {
    /// The best matches among the passages visible at `valid`. Ties break by address.
    pub fn search(&self, query: &Query, valid: Instant) -> Result<Vec<Hit>> {
        match self.search_once(query, valid) {
            // If the fault was the index's, doing without it mends it. If not, it comes again.
            Err(error)
                if error.kind() != ErrorKind::Input && index::remove(self.store()).is_ok() =>
            {
                locked(&self.caches().get::<Corpora>()).clear();
                self.search_once(query, valid)
            }
            outcome => outcome,
        }
    }

    pub(crate) fn search_once(&self, query: &Query, valid: Instant) -> Result<Vec<Hit>> {
        match self.read_method().scorer {
            ScorerVersion::Bm25 => self.bm25(query, valid),
            #[cfg(test)]
            ScorerVersion::Test => Ok(self.bm25(query, valid)?.into_iter().rev().collect()),
        }
    }

    fn bm25(&self, query: &Query, valid: Instant) -> Result<Vec<Hit>> {
        let corpus = self.corpus(valid)?;
        let asked = ParsedQuery::parse(&query.text, corpus.analyser);
        let sources = query.source.as_deref().map(|name| self.sources_called(name)).transpose()?;
        let (ranking, allowed) =
            (Ranking::new(&corpus, &asked)?, allowed(&corpus, &asked, sources.as_deref())?);
        let numbered = self.own_numbers(&corpus, &asked)?;
        let mut hits = Vec::new();
        let mut analyser = Analyser::new(corpus.analyser);
        let (mut top, mut ceiling) = (query.top, f64::INFINITY);
        while hits.len() < query.top && ceiling > 0.0 {
            let best = ranking.best(top, allowed.as_ref());
            // Every passage with this score or more is in hand.
            let floor = best.get(top - 1).map_or(0.0, |(score, _)| *score);
            let mut ranked = Vec::new();
            for (score, document) in best {
                let passages = corpus.passages_of(document).filter(|it| !numbered.contains_key(it));
                ranked.extend(passages.map(|passage| (score, passage)));
            }
            for (passage, bonus) in &numbered {
                let document = corpus.document_of(*passage).ok_or_else(broken)?;
                ranked.push((ranking.score(document) + bonus, *passage));
            }
            ranked.retain(|(score, _)| (floor..ceiling).contains(score));
            let named =
                ranked.into_iter().map(|(score, it)| Ok((score, corpus.census.address(it)?, it)));
            let mut ranked = named.collect::<Result<Vec<_>>>()?;
            ranked
                .sort_unstable_by(|one, other| other.0.total_cmp(&one.0).then(one.1.cmp(other.1)));

            for (score, address, number) in ranked {
                let address = Address::stored(address);
                if hits.len() == query.top {
                    break;
                }
                if sources.as_ref().is_some_and(|all| !all.iter().any(|it| it == address.source()))
                {
                    continue;
                }
                // The store has the last word on what may be shown, whatever the index says.
                let expected = corpus.census.content(number).map(u64::from);
                let version =
                    self.version(&address, valid)?.filter(|it| Some(it.content_id()) == expected);
                let passage = self.passage(&version.ok_or_else(broken)?)?;
                let data = passage.data.as_ref();
                if query.fields.iter().all(|(field, wanted)| has_field(data, field, wanted))
                    && (asked.phrases.is_empty()
                        || asked.has_phrases_in(&passage.content(), &mut analyser))
                {
                    hits.push(Hit { score, passage });
                }
            }
            (top, ceiling) = (top.saturating_mul(DEEPER), floor);
        }
        Ok(hits)
    }

    /// The passages whose own number is a code of the query, each with what that adds to its score.
    fn own_numbers(&self, corpus: &Corpus, asked: &ParsedQuery) -> Result<BTreeMap<u32, f64>> {
        let mut bonuses = BTreeMap::new();
        for (key, weight) in &asked.numbers {
            let versions = self.numbered(key, corpus.valid)?;
            let bonus =
                corpus.idf(versions.len() as u64).max(0.0) * NUMBER_WEIGHT * f64::from(*weight);
            for version in versions.iter().filter(|_| bonus > 0.0) {
                bonuses.insert(corpus.census.number(&version.address)?.ok_or_else(broken)?, bonus);
            }
        }
        Ok(bonuses)
    }

    /// The visible passages that hold any term of `query`, each with its content id.
    pub(crate) fn holders(&self, query: &Query, valid: Instant) -> Result<Vec<(Address, u64)>> {
        let corpus = self.corpus(valid)?;
        let asked = ParsedQuery::parse(&query.text, corpus.analyser);
        let documents = Bitmap::new(corpus.documents(), Ranking::new(&corpus, &asked)?.holders());
        let passages =
            documents.members().into_iter().flat_map(|document| corpus.passages_of(document));
        let holder = |passage| {
            let content = corpus.census.content(passage).ok_or_else(broken)?;
            Ok((Address::stored(corpus.census.address(passage)?), content.into()))
        };
        passages.chain(self.own_numbers(&corpus, &asked)?.into_keys()).map(holder).collect()
    }

    fn corpus(&self, valid: Instant) -> Result<Arc<Corpus>> {
        let cache = self.caches().get::<Corpora>();
        let mut kept = locked(&cache);
        let analyser = self.read_method().analyser;
        let corpus = match kept.iter().position(|it| it.valid == valid && it.analyser == analyser) {
            Some(at) => kept.remove(at),
            None => Arc::new(Corpus::build(self, valid)?),
        };
        kept.insert(0, corpus.clone());
        kept.truncate(CORPORA_KEPT);
        Ok(corpus)
    }
}
