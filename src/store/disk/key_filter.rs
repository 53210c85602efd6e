//! Says that a table surely lacks a key, without a look at the table.

use xxhash_rust::xxh3::xxh3_64;

/// 16 MB, in which ten million keys pass one stranger in fifty. Small in tests, so that it errs too.
const WORDS: usize = if cfg!(test) { 4 } else { 1 << 21 };

/// A Bloom filter whose bits for one key lie in one word, so that asking is one read of memory.
pub struct KeyFilter(Vec<u64>);

fn place(key: &[u8]) -> (usize, u64) {
    let hash = xxh3_64(key);
    let bits = [0, 6, 12].into_iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63));
    ((hash >> 32) as usize % WORDS, bits)
}

impl Default for KeyFilter {
    fn default() -> Self {
        Self(vec![0; WORDS])
    }
}

impl KeyFilter {
    pub fn add(&mut self, key: &[u8]) {
        let (word, bits) = place(key);
        self.0[word] |= bits;
    }

    pub fn may_hold(&self, key: &[u8]) -> bool {
        let (word, bits) = place(key);
        self.0[word] & bits == bits
    }
}
