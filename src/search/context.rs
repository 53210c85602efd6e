//! What the second scorer adds for words that stand together, in a heading, or above a passage.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{
    corpus::Corpus,
    language::Language,
    parsed_query::ParsedQuery,
    ranking::Ranking,
    schema::broken,
    word_order::{TERM_BITS, WordOrder, form, hash},
    words::plainer,
};
use crate::{model::Result, store::View};

/// What two words side by side add, whatever their own rarity, as a share of the rarest term's.
const PAIR_SHARE: f64 = 0.3;
/// The shares of a word's weight that are added for having the form that was typed, and for being in the passage's own heading.
const FORM_SHARE: f64 = 0.4;
const HEADING_SHARE: f64 = 0.35;
/// The share that a word counts for in the heading or lead-in above, and what is left at each further level.
const ABOVE_SHARE: f64 = 0.7;
const LEVEL_SHARE: f64 = 0.8;
const LEVELS_ABOVE: usize = 4;
const LEVELS_BENEATH: usize = 2;
/// Later terms of a long query count by themselves alone.
const MAX_TERMS: usize = 64;

/// A bit for each of the query's terms.
type Terms = u64;

fn members(mut terms: Terms) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (terms != 0).then(|| terms.trailing_zeros() as usize);
        terms &= terms.wrapping_sub(1);
        lowest
    })
}

/// The hashes of the query's words in one language.
struct Sought {
    language: Language,
    /// A bit for the low byte of each, which turns most other words away.
    sieve: [bool; 256],
    /// Each word's hash and form, and its place in the query.
    hashes: Vec<(u16, usize)>,
}

impl Sought {
    #[inline]
    fn terms(&self, word: u16, bits: u16) -> Terms {
        match self.sieve[usize::from(word as u8)] {
            true => self
                .hashes
                .iter()
                .filter(|it| (it.0 ^ word) & bits == 0)
                .fold(0, |terms, it| terms | 1 << it.1),
            false => 0,
        }
    }

    fn among(&self, words: &[u16]) -> Terms {
        words.iter().fold(0, |terms, word| terms | self.terms(*word, TERM_BITS))
    }
}

pub struct Context<'a> {
    view: &'a View,
    corpus: &'a Corpus,
    asked: &'a ParsedQuery,
    ranking: &'a Ranking<'a>,
    /// What a pair of words is worth.
    pair: f64,
    sought: Vec<Sought>,
    order: WordOrder,
    /// For each document that has been read: what its word order adds, and the terms that it lends to those beneath it.
    read: HashMap<u32, (f64, Terms)>,
}

impl<'a> Context<'a> {
    pub fn new(
        view: &'a View,
        corpus: &'a Corpus,
        asked: &'a ParsedQuery,
        ranking: &'a Ranking<'a>,
    ) -> Self {
        Self {
            view,
            corpus,
            asked,
            ranking,
            pair: PAIR_SHARE * corpus.idf(1),
            sought: Vec::new(),
            order: WordOrder::default(),
            read: HashMap::default(),
        }
    }

    fn sought_in(&mut self, language: Language) -> usize {
        self.sought.iter().position(|it| it.language == language).unwrap_or_else(|| {
            let terms = self.asked.terms.iter().take(MAX_TERMS).zip(0..);
            let hashes = Vec::from_iter(terms.filter_map(|(term, at)| {
                Some((hash(self.asked.stem_in(term, language)?) | form(&plainer(&term.word)), at))
            }));
            let mut sieve = [false; 256];
            hashes.iter().for_each(|(hash, _)| sieve[usize::from(*hash as u8)] = true);
            self.sought.push(Sought { language, sieve, hashes });
            self.sought.len() - 1
        })
    }

    fn read(&mut self, document: u32) -> Result<(f64, Terms)> {
        if let Some(read) = self.read.get(&document) {
            return Ok(*read);
        }
        self.corpus.order(document, &mut self.order)?;
        let at = self.sought_in(self.order.language());
        let sought = &self.sought[at];
        let terms = &self.ranking.terms;
        let (mut present, mut typed, mut last, mut runs) = (0, 0, 0, Vec::new());
        for word in self.order.words() {
            let own = sought.terms(*word, TERM_BITS);
            if own != 0 {
                present |= own;
                typed |= sought.terms(*word, u16::MAX);
                runs.extend((last != 0).then_some([last, own]));
            }
            last = own;
        }
        // A hash may be another word's, and the lists have the last word.
        let held = members(present)
            .filter(|at| terms[*at].0.place(document).is_some())
            .fold(0, |all: Terms, at| all | 1 << at);
        let mut bonus = 0.0;
        for pair in self
            .asked
            .pairs
            .iter()
            .filter(|pair| pair.iter().all(|it| *it < MAX_TERMS && held >> it & 1 == 1))
        {
            let together = runs
                .iter()
                .filter(|run| (run[0] >> pair[0]) & (run[1] >> pair[1]) & 1 == 1)
                .count();
            let weight = pair.iter().fold(1.0, |least, at| self.asked.terms[*at].weight.min(least));
            bonus += self.pair * weight * self.corpus.saturated(together as u32, document);
        }
        let heading = held & sought.among(self.order.heading());
        bonus = members(held & typed).fold(bonus, |sum, at| sum + FORM_SHARE * terms[at].1);
        bonus = members(heading).fold(bonus, |sum, at| sum + HEADING_SHARE * terms[at].1);
        let read = (bonus, heading | held & sought.among(self.order.lead_in()));
        self.read.insert(document, read);
        Ok(read)
    }

    fn document(&self, passage: u32) -> Result<u32> {
        self.corpus.document_of(passage).ok_or_else(broken)
    }

    /// A passage's whole score by words. Zero unless it holds a term itself.
    pub fn score(&mut self, passage: u32) -> Result<f64> {
        let document = self.document(passage)?;
        let own = self.ranking.score(document);
        if own == 0.0 {
            return Ok(own);
        }
        let mut score = own + self.read(document)?.0;
        let mut above = passage;
        let mut share = ABOVE_SHARE;
        let mut counted: Terms = 0;
        for _ in 0..LEVELS_ABOVE {
            let Some(parent) = self.corpus.census.parent((self.view, self.corpus.valid), above)?
            else {
                break;
            };
            let lent = self.read(self.document(parent)?)?.1 & !counted;
            for (list, factor) in members(lent).map(|at| &self.ranking.terms[at]) {
                score +=
                    factor * (share - self.corpus.weight(list, document).unwrap_or(0.0)).max(0.0);
            }
            counted |= lent;
            above = parent;
            share *= LEVEL_SHARE;
        }
        Ok(score)
    }

    /// Adds the passages beneath each of `passages` that has a word of the query to lend.
    pub fn add_beneath(&mut self, passages: &mut BTreeSet<u32>) -> Result<()> {
        let mut level = Vec::new();
        for passage in passages.iter().copied() {
            level.extend((self.read(self.document(passage)?)?.1 != 0).then_some(passage));
        }
        for _ in 0..LEVELS_BENEATH {
            let each = level
                .iter()
                .map(|it| self.corpus.census.children((self.view, self.corpus.valid), *it));
            level = each.collect::<Result<Vec<_>>>()?.concat();
            passages.extend(&level);
        }
        Ok(())
    }
}
