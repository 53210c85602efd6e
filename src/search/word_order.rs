//! The order of a content's words, small enough to read for every likely hit.

use super::language::Language;

/// How many words before its end a lead-in may start.
const MAX_LEAD_IN: usize = 60;

/// The bits of a word that stand for its term. The rest stand for its form, such as a plural.
pub const TERM_BITS: u16 = 0x0fff;

/// Stands for a term here. Two terms share one about once in 4,000 pairs, and none has zero.
pub fn hash(term: &str) -> u16 {
    (xxhash_rust::xxh3::xxh3_64(term.as_bytes()) as u16 & TERM_BITS).max(1)
}

pub fn form(plain: &str) -> u16 {
    xxhash_rust::xxh3::xxh3_64(plain.as_bytes()) as u16 & !TERM_BITS
}

/// Its language, the lengths of its heading and lead-in, a zero, and then the hash of each word
/// that does more than join others, those of the heading first.
#[derive(Clone, Debug, Default)]
pub struct WordOrder(Vec<u16>);

impl WordOrder {
    pub fn new(
        language: Language,
        heading: Vec<u16>,
        body: impl Iterator<Item = u16>,
        lead_in: usize,
    ) -> Self {
        let head = [
            language as u16,
            heading.len().min(u16::MAX.into()) as u16,
            lead_in.min(MAX_LEAD_IN) as u16,
            0,
        ];
        Self(head.into_iter().chain(heading).chain(body).collect())
    }

    /// Four to a number, as the index keeps them.
    pub fn packed(&self) -> impl Iterator<Item = u64> {
        self.0
            .chunks(4)
            .map(|four| four.iter().rev().fold(0, |packed, it| packed << 16 | u64::from(*it)))
    }

    /// Reuses this one's memory.
    pub fn unpack(&mut self, packed: impl Iterator<Item = u64>) {
        self.0.clear();
        packed.for_each(|four| self.0.extend([0, 16, 32, 48].map(|shift| (four >> shift) as u16)));
        while self.0.len() > 4 && self.0.last() == Some(&0) {
            self.0.pop();
        }
    }

    fn field(&self, at: usize) -> usize {
        self.0.get(at).copied().unwrap_or(0).into()
    }

    pub fn language(&self) -> Language {
        Language::ALL.get(self.field(0)).copied().unwrap_or(Language::English)
    }

    pub fn words(&self) -> &[u16] {
        self.0.get(4..).unwrap_or_default()
    }

    pub fn heading(&self) -> &[u16] {
        self.words().get(..self.field(1)).unwrap_or_default()
    }

    pub fn lead_in(&self) -> &[u16] {
        &self.words()[self.words().len().saturating_sub(self.field(2))..]
    }
}
