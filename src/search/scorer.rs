//! Ranks the passages that one view shows at one valid time.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde_json::Value;

use super::{
    analyser::Analyser,
    bitmap::Bitmap,
    context::Context,
    corpus::Corpus,
    index, meaning,
    parsed_query::{ParsedQuery, QUOTES},
    ranking::Ranking,
    schema::broken,
    vocabulary::{self, Suggestion},
};
use crate::{
    model::{
        Address, AnalyserVersion, Component, ErrorKind, Instant, Passage, Query, Result,
        ScorerVersion, citation, typography,
    },
    store::{Resolution, View},
};

/// When phrases or fields turn hits away, the next try ranks this many times more.
const DEEPER: usize = 8;
/// The second scorer looks closely at this many documents, or at as many as are asked for.
const SHORT_LIST: usize = 20;
/// Beside a scan of every vector, a longer one costs little.
const SHORT_LIST_WITH_MEANING: usize = 60;
/// What a cosine of one adds, where the best plain score by words adds one.
const MEANING_WEIGHT: f64 = 1.5;
/// A longer query is no citation.
const MAX_CITATION_WORDS: usize = 14;

/// A passage that matches a query.
#[derive(Clone, Debug, serde::Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hit {
    /// Its score among the passages visible to this read.
    pub score: f64,
    /// The passage, without those beneath it.
    #[serde(flatten)]
    pub passage: Passage,
}

impl Hit {
    /// Whether it answers a question that has quotations, though it lacks one.
    pub(crate) fn lacks_a_quotation(&self, query: &Query) -> bool {
        let version = AnalyserVersion::newest();
        is_a_question_with_quotes(&query.text)
            && !ParsedQuery::parse(&query.text, version, &[])
                .has_phrases_in(&self.passage.content(), &mut Analyser::new(version))
    }
}

fn is_a_question_with_quotes(text: &str) -> bool {
    let outside = || text.split(QUOTES).step_by(2);
    outside().nth(1).is_some() && outside().any(|it| it.contains('?'))
}

fn has_field(data: Option<&Value>, field: &str, wanted: &Value) -> bool {
    let same = |value: &Value| typography::fold_data(value) == typography::fold_data(wanted);
    match data.and_then(|data| data.get(field)) {
        Some(Value::Array(items)) if !wanted.is_array() => items.iter().any(same),
        found => found.is_some_and(same),
    }
}

/// Whether a text ends as a citation does: with a number, a letter or a Roman numeral.
fn looks_numbered(text: &str) -> bool {
    let last = text.rsplit([' ', '#']).next().unwrap_or_default();
    text.contains('#')
        || last.contains(|it: char| it.is_ascii_digit() || it == '(')
        || last.len() <= 5 && !last.contains(char::is_lowercase) && last != text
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
                self.forget_corpora();
                self.search_once(query, valid)
            }
            outcome => outcome,
        }
    }

    pub(crate) fn search_once(&self, query: &Query, valid: Instant) -> Result<Vec<Hit>> {
        let query = &self.with_meaning(query)?;
        match self.read_method().scorer {
            ScorerVersion::Bm25 => self.bm25(query, valid),
            ScorerVersion::InContext => self.in_context_or_unquoted(query, valid),
            #[cfg(test)]
            ScorerVersion::Test => Ok(self.in_context(query, valid)?.into_iter().rev().collect()),
        }
    }

    fn parsed(&self, corpus: &Corpus, query: &Query) -> Result<ParsedQuery> {
        let mut asked = ParsedQuery::parse(&query.text, corpus.method.analyser, &corpus.languages);
        vocabulary::add_wordings(self, corpus, &mut asked).map(|()| asked)
    }

    /// The nearest visible word for each of the query's that occurs nowhere in the view.
    pub(crate) fn respellings(&self, query: &Query, valid: Instant) -> Result<Vec<Suggestion>> {
        let corpus = self.corpus(valid)?;
        vocabulary::suggestions(
            self,
            &corpus,
            &ParsedQuery::parse(&query.text, corpus.method.analyser, &corpus.languages),
        )
    }

    /// A question often quotes from memory, and still deserves an answer.
    fn in_context_or_unquoted(&self, query: &Query, valid: Instant) -> Result<Vec<Hit>> {
        let hits = self.in_context(query, valid)?;
        if !hits.is_empty() || !is_a_question_with_quotes(&query.text) {
            return Ok(hits);
        }
        let unquoted = Query { text: query.text.replace(QUOTES, " "), ..query.clone() };
        self.in_context(&unquoted, valid)
    }

    /// Scores a short list closely. A score never depends on that list, so a filter changes none.
    fn in_context(&self, query: &Query, valid: Instant) -> Result<Vec<Hit>> {
        let corpus = self.corpus(valid)?;
        let asked = self.parsed(&corpus, query)?;
        let sources = query.source.as_deref().map(|name| self.sources_called(name)).transpose()?;
        let ranking = Ranking::new(&corpus, &asked)?;
        let allowed = allowed(&corpus, &asked, sources.as_deref())?;
        let numbered = self.own_numbers(&corpus, &asked)?;
        let cited = self.cited(&corpus, query, sources.as_deref())?;
        let cosines =
            query.meaning.as_ref().map(|it| meaning::cosines(self, &corpus, it)).transpose()?;
        // Beside a cosine, the best plain score by words counts as one.
        let unit = cosines.as_ref().and_then(|_| ranking.best(1, None).first().map(|best| best.0));
        // No passage can earn this by its words and meaning.
        let ceiling = match unit {
            None if cosines.is_some() => 100.0,
            _ => {
                100.0 * ranking.terms.iter().fold(1.0, |sum, (_, factor)| sum + factor)
                    / unit.unwrap_or(1.0)
                    + 100.0
            }
        };
        let mut context = Context::new(self, &corpus, &asked, &ranking);
        let mut depth =
            query.top.max(if cosines.is_some() { SHORT_LIST_WITH_MEANING } else { SHORT_LIST });
        loop {
            let mut documents =
                Vec::from_iter(ranking.best(depth, allowed.as_ref()).into_iter().map(|it| it.1));
            let mut is_all = documents.len() < depth;
            if let Some(cosines) = &cosines {
                let nearest = meaning::nearest(cosines, depth, allowed.as_ref());
                is_all &= nearest.len() < depth;
                documents.extend(nearest);
            }
            let mut passages =
                BTreeSet::from_iter(documents.into_iter().flat_map(|it| corpus.passages_of(it)));
            context.add_beneath(&mut passages)?;
            passages.extend(numbered.keys().chain(&cited));
            let mut ranked = Vec::new();
            for passage in passages {
                let mut score = (context.score(passage)? + numbered.get(&passage).unwrap_or(&0.0))
                    / unit.unwrap_or(1.0);
                if let Some(cosines) = &cosines {
                    score += MEANING_WEIGHT
                        * cosines[corpus.document_of(passage).ok_or_else(broken)? as usize];
                }
                score += if cited.contains(&passage) { ceiling } else { 0.0 };
                ranked.extend((score > 0.0).then_some((score, passage)));
            }
            let mut hits = Vec::new();
            self.take_hits(&corpus, (query, &asked, sources.as_deref()), ranked, &mut hits)?;
            if hits.len() == query.top || is_all {
                return Ok(hits);
            }
            depth = depth.saturating_mul(DEEPER);
        }
    }

    /// The passages that the whole query cites, in the source that it names or else in any.
    fn cited(
        &self,
        corpus: &Corpus,
        query: &Query,
        sources: Option<&[String]>,
    ) -> Result<Vec<u32>> {
        let text = query.text.trim();
        if text.contains(['"', '“'])
            || text.split_whitespace().nth(MAX_CITATION_WORDS).is_some()
            || !looks_numbered(text)
        {
            return Ok(Vec::new());
        }
        let within = sources.into_iter().flatten().map(|source| format!("{source} {text}"));
        let mut addresses = Vec::new();
        for typed in [text.into()].into_iter().chain(within) {
            match self.resolve(&typed, corpus.valid)? {
                Resolution::One(address) => addresses.push(address),
                Resolution::Range(several) | Resolution::Ambiguous(several) => {
                    addresses.extend(several)
                }
                Resolution::Unknown => {}
            }
        }
        // A bare `72` is more likely a figure.
        if addresses.is_empty() && !text.chars().all(|it| it.is_ascii_digit()) {
            let numbered = self.numbered(&citation::paragraph_key(text), corpus.valid)?;
            addresses.extend(numbered.into_iter().map(|it| it.address));
        }
        let numbers =
            addresses.iter().map(|it| corpus.census.number(it)).collect::<Result<Vec<_>>>()?;
        Ok(numbers
            .into_iter()
            .flatten()
            .filter(|it| corpus.census.content(*it).is_some())
            .collect())
    }

    /// Adds to `hits` the best of `ranked` that pass the query's filters, until it has enough.
    fn take_hits(
        &self,
        corpus: &Corpus,
        (query, asked, sources): (&Query, &ParsedQuery, Option<&[String]>),
        ranked: Vec<(f64, u32)>,
        hits: &mut Vec<Hit>,
    ) -> Result<()> {
        let named =
            ranked.into_iter().map(|(score, it)| Ok((score, corpus.census.address(it)?, it)));
        let mut ranked = named.collect::<Result<Vec<_>>>()?;
        ranked.sort_unstable_by(|one, other| other.0.total_cmp(&one.0).then(one.1.cmp(other.1)));
        let mut analyser = Analyser::new(corpus.method.analyser);
        for (score, address, number) in ranked {
            if hits.len() == query.top {
                break;
            }
            let address = Address::stored(address);
            if sources.is_some_and(|all| !all.iter().any(|it| it == address.source())) {
                continue;
            }
            // The store has the last word on what may be shown, whatever the index says.
            let expected = corpus.census.content(number).map(u64::from);
            let version = self
                .version(&address, corpus.valid)?
                .filter(|it| Some(it.content_id()) == expected);
            let passage = self.passage(&version.ok_or_else(broken)?)?;
            let data = passage.data.as_ref();
            if query.fields.iter().all(|(field, wanted)| has_field(data, field, wanted))
                && (asked.phrases.is_empty()
                    || asked.has_phrases_in(&passage.content(), &mut analyser))
            {
                hits.push(Hit { score, passage });
            }
        }
        Ok(())
    }

    fn bm25(&self, query: &Query, valid: Instant) -> Result<Vec<Hit>> {
        let corpus = self.corpus(valid)?;
        let asked = self.parsed(&corpus, query)?;
        let sources = query.source.as_deref().map(|name| self.sources_called(name)).transpose()?;
        let (ranking, allowed) =
            (Ranking::new(&corpus, &asked)?, allowed(&corpus, &asked, sources.as_deref())?);
        let numbered = self.own_numbers(&corpus, &asked)?;
        let mut hits = Vec::new();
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
            self.take_hits(&corpus, (query, &asked, sources.as_deref()), ranked, &mut hits)?;
            (top, ceiling) = (top.saturating_mul(DEEPER), floor);
        }
        Ok(hits)
    }

    /// The passages whose own number is a code of the query, each with what that adds to its score.
    fn own_numbers(&self, corpus: &Corpus, asked: &ParsedQuery) -> Result<BTreeMap<u32, f64>> {
        let mut bonuses = BTreeMap::new();
        for (key, weight) in &asked.numbers {
            let versions = self.numbered(key, corpus.valid)?;
            // A paragraph's own number counts for twice the most that a term in its text can.
            let bonus = corpus.idf(versions.len() as u64).max(0.0)
                * (2.0 * (corpus.k1 + 1.0))
                * f64::from(*weight);
            for version in versions.iter().filter(|_| bonus > 0.0) {
                bonuses.insert(corpus.census.number(&version.address)?.ok_or_else(broken)?, bonus);
            }
        }
        Ok(bonuses)
    }

    /// The visible passages that hold any term of `query`, each with its content id.
    pub(crate) fn holders(&self, query: &Query, valid: Instant) -> Result<Vec<(Address, u64)>> {
        let corpus = self.corpus(valid)?;
        let asked = self.parsed(&corpus, query)?;
        let documents = Bitmap::new(corpus.documents(), Ranking::new(&corpus, &asked)?.holders());
        let passages =
            documents.members().into_iter().flat_map(|document| corpus.passages_of(document));
        let holder = |passage| {
            let content = corpus.census.content(passage).ok_or_else(broken)?;
            Ok((Address::stored(corpus.census.address(passage)?), content.into()))
        };
        passages.chain(self.own_numbers(&corpus, &asked)?.into_keys()).map(holder).collect()
    }
}
