//! The writes to one table that are held in memory, in key order.

use std::{collections::BTreeMap, ops::Bound};

use super::engine::Pair;

const INLINE: usize = 16;
/// What an entry takes besides its bytes.
const ENTRY_BYTES: usize = 100;

/// Orders as its bytes do. Most keys are short, and then compare without following a pointer.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// Padded with zeros.
    start: (u64, u64),
    /// Whether there is a rest, and if not, the length.
    length: u8,
    rest: Option<Box<[u8]>>,
}

impl Key {
    fn new(key: &[u8]) -> Self {
        let (mut start, (first, rest)) = ([0; INLINE], key.split_at(key.len().min(INLINE)));
        start[..first.len()].copy_from_slice(first);
        let (start, length) = (u128::from_be_bytes(start), key.len().min(INLINE + 1) as u8);
        Self {
            start: ((start >> 64) as u64, start as u64),
            length,
            rest: (!rest.is_empty()).then(|| rest.into()),
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let start = (u128::from(self.start.0) << 64 | u128::from(self.start.1)).to_be_bytes();
        [&start[..INLINE.min(self.length.into())], self.rest.as_deref().unwrap_or_default()]
            .concat()
    }
}

#[derive(Default)]
pub struct Overlay {
    entries: BTreeMap<Key, Vec<u8>>,
    /// About how much memory they take.
    pub bytes: usize,
}

fn copy((key, value): (&Key, &Vec<u8>)) -> Pair {
    (key.bytes(), value.clone())
}

impl Overlay {
    pub fn get(&self, key: &[u8]) -> Option<&[u8]> {
        if self.bytes == 0 { None } else { self.entries.get(&Key::new(key)).map(Vec::as_slice) }
    }

    pub fn at_most(&self, key: &[u8]) -> Option<Pair> {
        self.entries.range(..=Key::new(key)).next_back().map(copy)
    }

    pub fn from(&self, start: Bound<&[u8]>) -> impl Iterator<Item = Pair> {
        self.entries.range((start.map(Key::new), Bound::Unbounded)).map(copy)
    }

    pub fn put(&mut self, key: &[u8], value: Vec<u8>) {
        let key_bytes = key.len() + ENTRY_BYTES;
        self.bytes += key_bytes + value.capacity();
        if let Some(old) = self.entries.insert(Key::new(key), value) {
            self.bytes -= key_bytes + old.capacity();
        }
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Pair> + use<> {
        std::mem::take(self).entries.into_iter().map(|(key, value)| (key.bytes(), value))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn keys_order_as_their_bytes_do() {
        let key = || prop::collection::vec(prop_oneof![9 => Just(0u8), 1 => Just(255)], 0..20);
        crate::testing::seeded(2000, (key(), key()), |(one, other)| {
            assert_eq!(Key::new(&one).cmp(&Key::new(&other)), one.cmp(&other));
            assert_eq!(Key::new(&one).bytes(), one);
        });
    }
}
