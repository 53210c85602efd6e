//! The best documents for a query, without scoring most of them.
//!
//! Terms are taken from the one that can add most to the one that can add least, summing rough
//! scores. Once the terms that are left could not lift a new document into the top, they are only
//! looked up for the documents still in the running. Those that stay are scored exactly.

use std::{cmp::Reverse, collections::BinaryHeap, sync::Arc};

use super::{
    bitmap::Bitmap,
    corpus::{Corpus, List},
    parsed_query::{ParsedQuery, Term},
};
use crate::{model::Result, store::locked};

/// The bar is raised at most about this many times, however long the query.
const MAX_REVIEWS: usize = 24;

pub struct Ranking<'a> {
    corpus: &'a Corpus,
    /// Each term's list and the factor of its weights, in the order of summation.
    pub terms: Vec<(Arc<List>, f64)>,
}

impl<'a> Ranking<'a> {
    pub fn new(corpus: &'a Corpus, asked: &ParsedQuery) -> Result<Self> {
        let mut terms = Vec::new();
        for Term { stems, weight, .. } in &asked.terms {
            let list = corpus.list(stems)?;
            let factor = weight * corpus.worth(&list);
            terms.push((list, factor));
        }
        Ok(Self { corpus, terms })
    }

    /// Every document that holds any term, with repeats.
    pub fn holders(&self) -> impl Iterator<Item = u32> {
        self.terms.iter().flat_map(|(list, _)| list.documents.iter().copied())
    }

    pub fn score(&self, document: u32) -> f64 {
        let part =
            |(list, factor): &(Arc<List>, f64)| Some(factor * self.corpus.weight(list, document)?);
        self.terms.iter().filter_map(part).fold(0.0, |sum, part| sum + part)
    }

    /// The `top` best of the `allowed` documents, and all that tie with the last, best first.
    pub fn best(&self, top: usize, allowed: Option<&Bitmap>) -> Vec<(f64, u32)> {
        let spare = locked(&self.corpus.scratch).pop();
        let mut sums = spare.unwrap_or_else(|| vec![0.0; self.corpus.documents()]);
        let running = self.contenders(top, allowed, &mut sums);
        running.iter().for_each(|document| sums[*document as usize] = 0.0);
        locked(&self.corpus.scratch).push(sums);

        let mut scored = Vec::from_iter(running.into_iter().map(|it| (self.score(it), it)));
        scored.sort_unstable_by(|one, other| other.0.total_cmp(&one.0));
        if let Some((last, _)) = scored.get(top.saturating_sub(1)).copied() {
            scored.retain(|(score, _)| *score >= last);
        }
        scored
    }

    /// The documents that may be among the best. Only they have a sum above zero afterwards.
    fn contenders(&self, top: usize, allowed: Option<&Bitmap>, sums: &mut [f32]) -> Vec<u32> {
        let bound = |(list, factor): &(Arc<List>, f64)| f64::from(list.greatest_weight) * factor;
        let mut terms = Vec::from_iter(self.terms.iter().filter(|(list, _)| list.holders > 0));
        terms.sort_by(|one, other| bound(other).total_cmp(&bound(one)));
        // Far more than rounding can lose in a sum of this many single-precision numbers.
        let slack = 1.0 - 1e-6 * (terms.len() + 10) as f64;
        let mut left: f64 = terms.iter().map(|term| bound(term)).sum();
        let (mut running, mut bar, mut open) = (Vec::new(), 0.0, true);
        for (at, term @ (list, factor)) in terms.iter().copied().enumerate() {
            left -= bound(term);
            // A document with less than this so far cannot reach the bar.
            let (needed, factor) = ((bar * slack - left) as f32, *factor as f32);
            match list.bitmap.as_ref().filter(|_| !open && running.len() < list.documents.len()) {
                Some(bitmap) => {
                    for document in &running {
                        if let Some(place) = bitmap.rank(*document) {
                            sums[*document as usize] += factor * list.weights[place as usize];
                        }
                    }
                }
                None => {
                    for (document, weight) in list.documents.iter().zip(&list.weights) {
                        let (sum, part) = (&mut sums[*document as usize], factor * weight);
                        if *sum > 0.0 {
                            *sum += part;
                        } else if open
                            && part >= needed
                            && allowed.is_none_or(|it| it.has(*document))
                        {
                            *sum = part.max(f32::MIN_POSITIVE);
                            running.push(*document);
                        }
                    }
                }
            }
            if (terms.len() - 1 - at).is_multiple_of(terms.len().div_ceil(MAX_REVIEWS)) {
                bar = self.bar(top, &running, sums).max(bar);
                let needed = (bar * slack - left) as f32;
                open &= needed <= 0.0;
                if !open {
                    running.retain(|document| {
                        let sum = &mut sums[*document as usize];
                        *sum = if *sum >= needed { *sum } else { 0.0 };
                        *sum > 0.0
                    });
                }
            }
        }
        running
    }

    /// A score that at least `top` documents reach: the lowest of those that lead so far.
    fn bar(&self, top: usize, running: &[u32], sums: &[f32]) -> f64 {
        if running.len() <= top {
            return 0.0;
        }
        let entry = |document: &u32| Reverse((sums[*document as usize].to_bits(), *document));
        let mut leaders = BinaryHeap::from_iter(running[..top].iter().map(entry));
        for next in running[top..].iter().map(entry) {
            if let Some(mut last) = leaders.peek_mut().filter(|last| next.0.0 > last.0.0) {
                *last = next;
            }
        }
        leaders.iter().map(|leader| self.score(leader.0.1)).fold(f64::INFINITY, f64::min)
    }
}
