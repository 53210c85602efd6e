//! The part of a hit that shows why it matched.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use super::{language::Language, parsed_query::ParsedQuery};
use crate::model::AnalyserVersion;

const WINDOW_WORDS: usize = 32;
/// How many words come before the first match.
const LEAD_WORDS: usize = 6;

/// The words of `text`, each with the term of `query` that it matches, as a number.
fn matched_words(text: &str, query: &str) -> (Vec<Range<usize>>, Vec<Option<usize>>) {
    let version = AnalyserVersion::Snowball2;
    let words = version.words(text);
    let plain = Vec::from_iter(words.iter().map(|word| version.plain(&text[word.clone()])));
    let votes = words
        .iter()
        .zip(&plain)
        .map(|(at, plain)| Language::told_by(version, &text[at.clone()], plain));
    let language = Language::elected(votes);
    let asked = ParsedQuery::parse(query, version, &[language]);
    let sought = BTreeMap::from_iter(asked.terms.iter().map(|it| it.stems[0].as_str()).zip(0..));
    // A stem in Latin letters keeps its word's first, which spares most words the stemmer.
    let initials =
        BTreeSet::from_iter(sought.keys().map(|it| it.rsplit(':').next()?.chars().next()));
    let matches = Vec::from_iter(words.iter().zip(&plain).map(|(word, plain)| {
        let may_match = !plain.is_ascii() || initials.contains(&plain.chars().next());
        let term = may_match.then(|| version.term(language, &text[word.clone()]))?;
        sought.get(&*term).copied()
    }));
    (words, matches)
}

/// Where the words of `text` are that match `query`.
pub fn matches(text: &str, query: &str) -> Vec<Range<usize>> {
    let (words, terms) = matched_words(text, query);
    words.into_iter().zip(terms).filter_map(|(word, term)| term.and(Some(word))).collect()
}

/// The stretch of `text` with most of the query's terms, on one line, each match through `mark`.
pub fn snippet(text: &str, query: &str, mark: impl Fn(&str) -> String) -> String {
    let (words, matches) = matched_words(text, query);
    let window = |start: usize| start..(start + WINDOW_WORDS).min(words.len());
    let distinct =
        |start: &usize| BTreeSet::from_iter(matches[window(*start)].iter().flatten()).len();
    let starts = (0..words.len()).filter(|at| matches[*at].is_some());
    let last_start = words.len().saturating_sub(WINDOW_WORDS);
    let starts = starts.map(|at| at.saturating_sub(LEAD_WORDS).min(last_start));
    // Reversed, since `max_by_key` takes the last of equals and the first reads better.
    let shown = window(starts.rev().max_by_key(distinct).unwrap_or(0));

    let (mut line, mut done) = match shown.start {
        0 => (String::new(), 0),
        start => ("…".to_string(), words[start].start),
    };
    for at in shown.clone() {
        // Korean words overlap.
        let start = words[at].start.max(done);
        let word = &text[start..words[at].end];
        line += &text[done..start];
        line += &if matches[at].is_some() { mark(word) } else { word.into() };
        done = words[at].end;
    }
    line += if shown.end < words.len() { "…" } else { &text[done..] };
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}
