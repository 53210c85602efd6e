//! Where the log ends, and the commits that it is grouped into.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::entries::Commit;
use crate::{
    model::{Pin, Result, merkle::Frontier},
    store::disk::{Table, Tables, lost},
};

/// Where the log ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub store: String,
    /// How many commits there are, commit 0 included.
    pub commits: u64,
    /// How many distinct contents there are.
    pub contents: u64,
    pub frontier: Frontier,
    /// The requirements stated so far. The first release cannot decode a head that has any, which
    /// stops one of its processes that had the store open already.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub requires: BTreeSet<String>,
}

impl Tables {
    pub fn head(&self) -> Result<Head> {
        self.get_as(Table::Meta, b"head")?.ok_or_else(|| lost("the head of the log"))
    }

    pub fn commit(&self, number: u64) -> Result<Commit> {
        let commit = self.get_as(Table::Commits, &number.to_be_bytes())?;
        commit.ok_or_else(|| lost(format_args!("commit {number}")))
    }

    pub fn last_commit(&self) -> Result<Commit> {
        self.commit(self.head()?.commits.saturating_sub(1))
    }

    /// The last commit for which `reached` holds, which it must for all before; else commit 0.
    pub fn find_commit(&self, reached: impl Fn(&Commit) -> bool) -> Result<Commit> {
        let (mut low, mut high) = (0, self.head()?.commits);
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            *(if reached(&self.commit(middle)?) { &mut low } else { &mut high }) = middle;
        }
        self.commit(low)
    }

    /// Whether `pin` is a state of this very history.
    pub fn holds(&self, pin: &Pin) -> Result<bool> {
        let head = self.head()?;
        Ok(head.store == pin.store
            && pin.commit < head.commits
            && self.commit(pin.commit)?.root == pin.root)
    }
}
