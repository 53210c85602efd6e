//! The Merkle tree over the log, in the shape of RFC 9162. See `formats/log.md`.

use serde::{Deserialize, Serialize};

use super::Hash;

pub const SALT_BYTES: usize = 16;

/// A record's leaf, which is also its id.
pub fn leaf(salt: &[u8], record: &[u8]) -> Hash {
    Hash::of("leaf", &[salt, record])
}

pub fn node(left: &Hash, right: &Hash) -> Hash {
    Hash::of("node", &[&left.0, &right.0])
}

/// The roots of the full subtrees, largest first: all that an append needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frontier {
    size: u64,
    peaks: Vec<Hash>,
}

impl Frontier {
    /// How many leaves the tree has.
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn push(&mut self, leaf: Hash) {
        let merges = self.size.trailing_ones() as usize;
        let merged = self.peaks.split_off(self.peaks.len().saturating_sub(merges));
        self.peaks.push(merged.iter().rev().fold(leaf, |right, left| node(left, &right)));
        self.size += 1;
    }

    pub fn root(&self) -> Hash {
        let root = self.peaks.iter().rev().copied().reduce(|right, left| node(&left, &right));
        root.unwrap_or_else(|| Hash::of("node", &[]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The recursive definition of RFC 9162, section 2.1.1.
    fn slow_root(leaves: &[Hash]) -> Hash {
        if let [only] = leaves {
            return *only;
        }
        let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
        node(&slow_root(left), &slow_root(right))
    }

    #[test]
    fn appending_gives_the_root_of_the_definition() {
        let (mut frontier, mut leaves) = (Frontier::default(), Vec::new());
        for index in 0..70u8 {
            leaves.push(leaf(&[0; SALT_BYTES], &[index]));
            frontier.push(leaves[usize::from(index)]);
            assert_eq!(frontier.root(), slow_root(&leaves));
        }
    }
}
