//! BM25 over the passages that one view shows at one valid time.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, PoisonError},
};

use serde_json::Value;

use super::{
    analyser::{self, Asked},
    index::{self, Snapshot},
};
use crate::{
    model::{Address, Instant, Passage, Query, Result, typography},
    store::{Version, View},
};

const K1: f64 = 1.2;
const B: f64 = 0.75;

/// A passage that matches a query.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// Its BM25 score among the passages visible to this read.
    pub score: f64,
    /// The passage, without those beneath it.
    #[serde(flatten)]
    pub passage: Passage,
}

/// The visible passages at one valid time, numbered in address order.
struct Corpus {
    valid: Instant,
    index: Arc<Snapshot>,
    versions: Vec<Version>,
    lengths: Vec<u32>,
    /// The passages that hold each content that the index covers.
    by_content: HashMap<u64, Vec<usize>>,
    /// The postings of the passages that it does not cover.
    unindexed: HashMap<String, Vec<(usize, u32)>>,
    /// How many passages have any term, and their mean length.
    count: f64,
    mean_length: f64,
}

impl Corpus {
    fn build(view: &View, valid: Instant) -> Result<Self> {
        let (index, versions) = (index::snapshot(view)?, view.all_in_force(valid)?);
        // Content of an imagined commit has ids that a real one may since have taken.
        let covered = index.count().min(view.stored_content_count()?);
        let mut by_content = HashMap::<_, Vec<_>>::new();
        let mut unindexed = HashMap::<_, Vec<_>>::new();
        let mut lengths = Vec::with_capacity(versions.len());
        for (passage, id) in versions.iter().map(Version::content_id).enumerate() {
            if id < covered {
                by_content.entry(id).or_default().push(passage);
                lengths.push(index.lengths[id as usize]);
                continue;
            }
            let mut terms = analyser::content_terms(&view.content(id)?.1);
            lengths.push(terms.len() as u32);
            terms.sort_unstable();
            for run in terms.chunk_by(|one, other| one == other) {
                unindexed.entry(run[0].clone()).or_default().push((passage, run.len() as u32));
            }
        }
        let count = lengths.iter().filter(|length| **length > 0).count() as f64;
        let mean_length = lengths.iter().copied().map(u64::from).sum::<u64>() as f64 / count;
        Ok(Self { valid, index, versions, lengths, by_content, unindexed, count, mean_length })
    }

    /// Each visible passage that holds `term`, and how often it does.
    fn postings(&self, term: &str) -> Result<Vec<(usize, u32)>> {
        let mut postings = self.unindexed.get(term).cloned().unwrap_or_default();
        self.index.postings(&index::escaped(term), |id, frequency| {
            let passages = self.by_content.get(&id).into_iter().flatten();
            postings.extend(passages.map(|passage| (*passage, frequency)));
        })?;
        Ok(postings)
    }

    /// Every passage with all the terms of all phrases and any term at all, best first.
    fn ranked(&self, asked: &Asked) -> Result<Vec<(f64, usize)>> {
        let required: BTreeSet<&String> = asked.phrases.iter().flatten().collect();
        let mut scores = vec![(0.0, 0); self.versions.len()];
        for (term, repeats) in &asked.terms {
            let postings = self.postings(term)?;
            let holders = postings.len() as f64;
            let idf = libm::log(1.0 + (self.count - holders + 0.5) / (holders + 0.5));
            let is_required = usize::from(required.contains(term));
            for (passage, frequency) in postings {
                let frequency = f64::from(frequency);
                let norm = K1 * (1.0 - B + B * f64::from(self.lengths[passage]) / self.mean_length);
                let weight = frequency * (K1 + 1.0) / (frequency + norm);
                scores[passage].0 += f64::from(*repeats) * idf * weight;
                scores[passage].1 += is_required;
            }
        }
        let matches = |(passage, (score, held)): (usize, (f64, usize))| {
            (score > 0.0 && held == required.len()).then_some((score, passage))
        };
        let mut ranked: Vec<_> = scores.into_iter().enumerate().filter_map(matches).collect();
        ranked.sort_unstable_by(|one, other| other.0.total_cmp(&one.0).then(one.1.cmp(&other.1)));
        Ok(ranked)
    }
}

fn has_field(data: Option<&Value>, field: &str, wanted: &Value) -> bool {
    let same = |value: &Value| typography::fold_data(value) == typography::fold_data(wanted);
    match data.and_then(|data| data.get(field)) {
        Some(Value::Array(items)) if !wanted.is_array() => items.iter().any(same),
        found => found.is_some_and(same),
    }
}

impl View {
    /// The best matches among the passages visible at `valid`. Ties break by address.
    pub fn search(&self, query: &Query, valid: Instant) -> Result<Vec<Hit>> {
        let (asked, corpus) = (Asked::parse(&query.text), self.corpus(valid)?);
        let sources = query.source.as_deref().map(|name| self.sources_called(name)).transpose()?;
        let mut hits = Vec::new();
        for (score, passage) in corpus.ranked(&asked)? {
            let version = &corpus.versions[passage];
            if hits.len() >= query.top {
                break;
            }
            let source = version.address.source();
            if sources.as_ref().is_some_and(|sources| !sources.iter().any(|name| name == source)) {
                continue;
            }
            let passage = self.passage(version)?;
            let data = passage.data.as_ref();
            if query.fields.iter().all(|(field, wanted)| has_field(data, field, wanted))
                && holds_phrases(&passage, &asked.phrases)
            {
                hits.push(Hit { score, passage });
            }
        }
        Ok(hits)
    }

    /// The visible passages that hold any term of `query`, by address, each with its content id.
    pub(crate) fn holders(&self, query: &Query, valid: Instant) -> Result<Vec<(Address, u64)>> {
        let corpus = self.corpus(valid)?;
        let mut passages = BTreeSet::new();
        for term in Asked::parse(&query.text).terms.keys() {
            passages.extend(corpus.postings(term)?.into_iter().map(|(passage, _)| passage));
        }
        let versions = passages.into_iter().map(|passage| &corpus.versions[passage]);
        Ok(versions.map(|version| (version.address.clone(), version.content_id())).collect())
    }

    /// A view keeps the corpus of the valid time it was last asked about.
    fn corpus(&self, valid: Instant) -> Result<Arc<Corpus>> {
        type Cached = Mutex<Option<Arc<Corpus>>>;
        let slot = self.attachment().get_or_init(|| Box::new(Cached::default()));
        let spare = Cached::default();
        let cached = slot.downcast_ref().unwrap_or(&spare);
        let mut cached = cached.lock().unwrap_or_else(PoisonError::into_inner);
        match cached.as_ref().filter(|corpus| corpus.valid == valid) {
            Some(corpus) => Ok(corpus.clone()),
            None => Ok(cached.insert(Arc::new(Corpus::build(self, valid)?)).clone()),
        }
    }
}

fn holds_phrases(passage: &Passage, phrases: &[Vec<String>]) -> bool {
    if phrases.is_empty() {
        return true;
    }
    let terms = analyser::content_terms(&passage.content());
    phrases.iter().all(|phrase| terms.windows(phrase.len()).any(|run| run == phrase))
}
