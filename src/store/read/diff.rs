//! What differs between two readings of a source. Typography alone is no difference.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::moves;
use crate::model::{Address, Passage};

/// A paragraph whose wording or data differs.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Changed {
    /// Where it is in both readings.
    pub address: Address,
    /// As it was.
    pub before: Passage,
    /// As it is.
    pub after: Passage,
}

/// A paragraph with a new number.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Moved {
    /// Its old address.
    pub from: Address,
    /// Its new address.
    pub to: Address,
    /// Whether its wording changed too.
    pub reworded: bool,
    /// As it was.
    pub before: Passage,
    /// As it is.
    pub after: Passage,
}

/// The differences between two readings, each list in document order.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Diff {
    /// In the later reading alone.
    pub added: Vec<Passage>,
    /// In the earlier reading alone.
    pub removed: Vec<Passage>,
    /// At one address in both.
    pub changed: Vec<Changed>,
    /// At another address. A split or a merge gives several.
    pub moved: Vec<Moved>,
}

impl Diff {
    /// Compares the results of two reads, such as one source at two valid times.
    pub fn between(before: &[Passage], after: &[Passage]) -> Self {
        Self::mapped(before, after, &BTreeMap::new())
    }

    /// Like [`Self::between`], with what has been stated of whether an old address became a new one.
    pub(crate) fn mapped(
        before: &[Passage],
        after: &[Passage],
        stated: &BTreeMap<(Address, Address), bool>,
    ) -> Self {
        let index = |passages: &'_ [Passage]| -> BTreeMap<Address, usize> {
            passages.iter().enumerate().map(|(at, p)| (p.address.clone(), at)).collect()
        };
        let (old_at, new_at) = (index(before), index(after));
        let said = |is_move: bool| -> BTreeSet<(usize, usize)> {
            let pairs = stated.iter().filter(|(_, it)| **it == is_move);
            pairs
                .filter_map(|((old, new), _)| Some((*old_at.get(old)?, *new_at.get(new)?)))
                .collect()
        };
        let denied = said(false);
        let mut pairs = said(true);
        let mut old_left: BTreeSet<usize> = (0..before.len()).collect();
        let mut new_left: BTreeSet<usize> = (0..after.len()).collect();
        let mut settle = |found: Vec<(usize, usize)>, pairs: &mut BTreeSet<_>| {
            for (old, new) in found.into_iter().filter(|pair| !denied.contains(pair)) {
                old_left.remove(&old);
                new_left.remove(&new);
                pairs.insert((old, new));
            }
            (old_left.clone(), new_left.clone())
        };
        let in_place = |(old_left, new_left): &(BTreeSet<usize>, BTreeSet<usize>)| -> Vec<_> {
            let same_address = |old: &usize| Some((*old, *new_at.get(&before[*old].address)?));
            old_left.iter().filter_map(same_address).filter(|(_, n)| new_left.contains(n)).collect()
        };
        let left = settle(Vec::from_iter(pairs.clone()), &mut pairs);
        let mut unchanged = in_place(&left);
        unchanged.retain(|(old, new)| before[*old].says_the_same(&after[*new]));
        let left = settle(unchanged, &mut pairs);
        let left = settle(moves::find(before, after, &left, &in_place(&left)), &mut pairs);
        let left = settle(moves::splits_and_merges(before, after, &left), &mut pairs);
        let left = settle(moves::by_children(before, after, &left, &pairs), &mut pairs);
        let (old_left, new_left) = settle(in_place(&left), &mut pairs);

        let mut diff = Self {
            added: new_left.into_iter().map(|new| after[new].clone()).collect(),
            removed: old_left.into_iter().map(|old| before[old].clone()).collect(),
            ..Self::default()
        };
        for (old, new) in pairs {
            let (before, after) = (before[old].clone(), after[new].clone());
            let (from, to) = (before.address.clone(), after.address.clone());
            let reworded = !before.says_the_same(&after);
            if from != to {
                diff.moved.push(Moved { from, to, reworded, before, after });
            } else if reworded {
                diff.changed.push(Changed { address: to, before, after });
            }
        }
        diff
    }

    /// Whether the readings say the same.
    pub fn is_empty(&self) -> bool {
        self.added.len() + self.removed.len() + self.changed.len() + self.moved.len() == 0
    }
}
