//! The Merkle tree over the log, in the shape of RFC 9162. See `formats/log.md`.

use std::ops::Range;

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
        let kept = self.peaks.len().saturating_sub(self.size.trailing_ones() as usize);
        let peak = self.peaks.drain(kept..).rev().fold(leaf, |right, left| node(&left, &right));
        self.peaks.push(peak);
        self.size += 1;
    }

    /// The full subtree that the latest leaf completed.
    pub fn last_peak(&self) -> Option<(Range<u64>, Hash)> {
        let root = *self.peaks.last()?;
        Some((self.size - (1 << self.size.trailing_zeros())..self.size, root))
    }

    pub fn root(&self) -> Hash {
        let root = self.peaks.iter().rev().copied().reduce(|right, left| node(&left, &right));
        root.unwrap_or_else(|| Hash::of("node", &[]))
    }
}

/// The two subtrees of two or more leaves. The left is the largest full one.
pub fn split(leaves: Range<u64>) -> (Range<u64>, Range<u64>) {
    let middle = leaves.start + (1 << (leaves.end - leaves.start - 1).ilog2());
    (leaves.start..middle, middle..leaves.end)
}

/// Walks from the root towards the leaf `index` until a subtree has `arrived`. Returns that
/// subtree, and those passed on the way, lowest first.
fn descend(
    index: u64,
    size: u64,
    arrived: impl Fn(&Range<u64>) -> bool,
) -> (Range<u64>, Vec<Range<u64>>) {
    let (mut here, mut passed) = (0..size, Vec::new());
    while !arrived(&here) {
        let (left, right) = split(here);
        let (next, other) = if index < left.end { (left, right) } else { (right, left) };
        passed.insert(0, other);
        here = next;
    }
    (here, passed)
}

/// The subtrees whose roots prove that a tree of `size` leaves holds the one at `index`.
pub fn inclusion(index: u64, size: u64) -> Option<Vec<Range<u64>>> {
    (index < size).then(|| descend(index, size, |here| here.end - here.start == 1).1)
}

/// The root that an inclusion path leads to, if it has the right length.
pub fn root_above(leaf: Hash, index: u64, size: u64, path: &[Hash]) -> Option<Hash> {
    let ranges = inclusion(index, size).filter(|ranges| ranges.len() == path.len())?;
    Some(ranges.iter().zip(path).fold(leaf, |root, (range, other)| match range.start > index {
        true => node(&root, other),
        false => node(other, &root),
    }))
}

/// The subtrees whose roots prove that a tree of `new` leaves starts with one of `old`.
pub fn consistency(old: u64, new: u64) -> Option<Vec<Range<u64>>> {
    (1..=new).contains(&old).then(|| {
        let (last, passed) = descend(old - 1, new, |here| here.end == old);
        // If that subtree is the whole of the old tree, the verifier has its root.
        Some(last).filter(|last| last.start > 0).into_iter().chain(passed).collect()
    })
}

/// Whether a consistency path joins two trees, each given as its size and root.
pub fn extends(old: (u64, Hash), new: (u64, Hash), path: &[Hash]) -> bool {
    let Some(ranges) = consistency(old.0, new.0).filter(|it| it.len() == path.len()) else {
        return false;
    };
    let mut steps = ranges.iter().zip(path).peekable();
    let start = steps.next_if(|(range, _)| range.end == old.0).map_or(old.1, |(_, root)| *root);
    let roots =
        steps.fold((start, start), |(then, now), (range, other)| match range.start < old.0 {
            true => (node(other, &then), node(other, &now)),
            false => (then, node(&now, other)),
        });
    roots == (old.1, new.1)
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

    #[test]
    fn paths_are_those_of_the_example_in_rfc_9162() {
        assert_eq!(inclusion(3, 7).unwrap(), [2..3, 0..2, 4..7]);
        assert_eq!(inclusion(6, 7).unwrap(), [4..6, 0..4]);
        assert_eq!(consistency(3, 7).unwrap(), [2..3, 3..4, 0..2, 4..7]);
        assert_eq!(consistency(4, 7).unwrap(), vec![4..7; 1]);
        assert_eq!(consistency(6, 7).unwrap(), [4..6, 6..7, 0..4]);
        assert_eq!(inclusion(u64::MAX - 1, u64::MAX).unwrap().len(), 63);
        assert_eq!([inclusion(7, 7), consistency(0, 7), consistency(8, 7)], [None, None, None]);
    }

    #[test]
    fn every_path_arrives_and_none_with_a_hash_changed_does() {
        let leaves = Vec::from_iter((0..20u8).map(|index| leaf(&[], &[index])));
        let root = |range: Range<u64>| slow_root(&leaves[range.start as usize..range.end as usize]);
        let wrong = leaf(&[], b"wrong");
        let spoiled = |path: &[Hash]| {
            let changed =
                (0..path.len()).map(|at| [&path[..at], &[wrong], &path[at + 1..]].concat());
            Vec::from_iter(changed.chain([[path, &[wrong]].concat()]))
        };
        for (size, index) in (1..=20).flat_map(|size| (0..size).map(move |index| (size, index))) {
            let (own, top) = (leaves[index as usize], root(0..size));
            let path = Vec::from_iter(inclusion(index, size).unwrap().into_iter().map(root));
            assert_eq!(root_above(own, index, size, &path), Some(top));
            assert_ne!(root_above(wrong, index, size, &path), Some(top));
            assert!(spoiled(&path).iter().all(|it| root_above(own, index, size, it) != Some(top)));

            let (old, new) = ((index + 1, root(0..index + 1)), (size, top));
            let path = Vec::from_iter(consistency(old.0, size).unwrap().into_iter().map(root));
            assert!(extends(old, new, &path));
            assert!(!extends((old.0, wrong), new, &path) && !extends(old, (size, wrong), &path));
            assert!(spoiled(&path).iter().all(|it| !extends(old, new, it)));
        }
    }
}
