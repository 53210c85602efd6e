//! What the visible texts say of a query's words: other wordings for them, and near spellings.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    analyser::texts_of,
    corpus::Corpus,
    equations,
    parsed_query::ParsedQuery,
    words::{finer_words, is_joining, plainer},
};
use crate::{
    model::{AnalyserVersion, Result},
    store::View,
};

/// The most that another wording counts for, word for word and in all, against the one that was typed.
const WORDING_WEIGHT: f64 = 0.5;
/// How many passages are read for each wording, and how many wordings are added.
const MAX_EQUATING: usize = 2;
const MAX_WORDINGS: usize = 6;
/// Later words of a long query are taken as they stand.
const MAX_WORDS_LOOKED_UP: usize = 64;
const MAX_SUGGESTIONS: usize = 3;

/// A word of a query that occurs nowhere in the view, and the nearest that does.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Suggestion {
    /// As it was typed.
    pub word: String,
    /// As a visible passage spells it.
    pub nearest: String,
}

fn rarity<'a>(
    corpus: &Corpus,
    asked: &ParsedQuery,
    words: impl Iterator<Item = &'a str>,
) -> Result<f64> {
    let telling = words.filter(|word| !is_joining(&plainer(word)));
    telling.map(|word| Ok(corpus.idf(corpus.list(&asked.stems(word))?.holders))).sum()
}

/// Adds each wording that a visible text equates with a part of the query.
pub fn add_wordings(view: &View, corpus: &Corpus, asked: &mut ParsedQuery) -> Result<()> {
    if corpus.method.analyser == AnalyserVersion::Snowball1 || !corpus.may_have(equations::MARK)? {
        return Ok(());
    }
    let typed = equations::stems(
        asked.words.iter().take(MAX_WORDS_LOOKED_UP).map(|at| asked.terms[*at].word.as_str()),
    );
    let is_typed =
        |stems: &[String]| !stems.is_empty() && typed.windows(stems.len()).any(|run| run == stems);
    let mut added = BTreeSet::new();
    for start in typed.windows(1).chain(typed.windows(2)) {
        let key = equations::key(start);
        for id in corpus.first_holders(&*corpus.list(&vec![key.clone()])?, MAX_EQUATING)? {
            let content = view.content(id.into())?.1;
            for text in texts_of(&content) {
                let words = finer_words(text);
                for sides in equations::find(text, &words) {
                    let spelt =
                        |side: usize| words[sides[side].clone()].iter().map(|it| &text[it.clone()]);
                    let stems = [0, 1].map(|side| equations::stems(spelt(side)));
                    for (own, other) in [(0, 1), (1, 0)] {
                        let applies = equations::key(&stems[own]) == key
                            && is_typed(&stems[own])
                            && !is_typed(&stems[other]);
                        if applies
                            && added.len() < MAX_WORDINGS
                            && added.insert(stems[other].clone())
                        {
                            let share = rarity(corpus, asked, spelt(own))?
                                / rarity(corpus, asked, spelt(other))?;
                            asked.add_wording(spelt(other), WORDING_WEIGHT * share.min(1.0));
                        }
                    }
                }
            }
        }
    }
    Ok(())
}

pub fn suggestions(view: &View, corpus: &Corpus, asked: &ParsedQuery) -> Result<Vec<Suggestion>> {
    let mut unknown = Vec::new();
    for term in asked.words.iter().take(MAX_WORDS_LOOKED_UP).map(|at| &asked.terms[*at]) {
        let plain = plainer(&term.word);
        let is_word = plain.chars().count() >= 4 && plain.chars().all(char::is_alphabetic);
        if is_word
            && unknown.len() < MAX_SUGGESTIONS
            && corpus.list(&term.stems)?.holders == 0
            && unknown.iter().all(|(_, known, _)| *known != plain)
        {
            unknown.push((&term.word, plain, BTreeSet::new()));
        }
    }
    if unknown.is_empty() {
        return Ok(Vec::new());
    }
    // A slip may lie in the ending, so a stem is held against the start of the word.
    corpus.each_term(|term| {
        let stem = term.rsplit(':').next().unwrap_or(term);
        for (_, plain, near) in &mut unknown {
            let starts_alike =
                stem.chars().take(2).any(|ch| plain.chars().take(2).any(|other| other == ch));
            if starts_alike
                && stem.len() >= 3
                && stem.len() <= plain.len() + 2
                && stem.len() + 8 >= plain.len()
            {
                let starts = [0, 1, 2]
                    .map(|more| &plain[..plain.floor_char_boundary(stem.len() + more - 1)]);
                near.extend(
                    starts
                        .iter()
                        .any(|start| strsim::osa_distance(start, stem) <= 1 + stem.len() / 8)
                        .then(|| term.to_string()),
                );
            }
        }
    })?;
    let mut suggestions = Vec::new();
    for (word, plain, near) in unknown {
        let mut best = None;
        for term in near {
            let list = corpus.list(&vec![term])?;
            for id in corpus.first_holders(&list, 3)? {
                let content = view.content(id.into())?.1;
                for spelt in texts_of(&content).into_iter().flat_map(|text| {
                    finer_words(text).into_iter().map(|it| text[it].to_lowercase())
                }) {
                    let other = plainer(&spelt);
                    if other.len().abs_diff(plain.len()) <= 4 && !is_joining(&other) {
                        let found = (
                            strsim::osa_distance(&plain, &other),
                            std::cmp::Reverse(list.holders),
                            spelt,
                        );
                        best = best.into_iter().chain([found]).min();
                    }
                }
            }
        }
        let best =
            best.filter(|(distance, ..)| (1..=1 + plain.chars().count() / 8).contains(distance));
        suggestions.extend(best.map(|(.., nearest)| Suggestion { word: word.clone(), nearest }));
    }
    Ok(suggestions)
}
