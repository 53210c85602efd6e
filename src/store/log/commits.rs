//! Where the log ends, and the commits that it is grouped into.

use serde::{Deserialize, Serialize};

use super::{
    bodies::{FORMAT, StoreBody},
    entries::Commit,
};
use crate::{
    model::{Error, Pin, Result, merkle::Frontier},
    store::disk::{Table, Tables, lost},
};

/// The shape of the derived tables. A store with another is rebuilt from its log on opening.
pub const LAYOUT: u32 = 4;

/// Where the log ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub store: String,
    /// How many commits there are, commit 0 included.
    pub commits: u64,
    /// How many distinct contents there are.
    pub contents: u64,
    pub frontier: Frontier,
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

    /// Refuses a log of a later format before anything reads it as this one.
    pub fn check_format(&self) -> Result<()> {
        let StoreBody { format, .. } = self.record(0)?.1.body()?;
        if format != FORMAT {
            return Err(Error::unsupported(format!("store format {format} is unsupported"))
                .with_hint("a later release of Knowable wrote this store"));
        }
        Ok(())
    }
}
