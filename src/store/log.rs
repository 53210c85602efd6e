//! The log: records under a Merkle tree, grouped into commits.

use serde::{Deserialize, Serialize};

use super::{
    blocks::Logged,
    bodies::{FORMAT, StoreBody},
    entry::Commit,
    tables::{Table, Tables},
};
use crate::model::{Error, Hash, Pin, Record, Result, merkle::Frontier};

/// The shape of the derived tables. A store with another is rebuilt from its log on opening.
pub const LAYOUT: u32 = 4;

/// The kind that a record reads as once only its leaf is left.
pub const ERASED: &str = "erased";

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

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::unavailable(format!("no random numbers: {cause}")))?;
    Ok(bytes)
}

pub fn lost(what: impl std::fmt::Display) -> Error {
    Error::damaged(format!("{what} is missing")).with_hint("run `knowable check`")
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

    /// The record at `position`, with its id.
    pub fn record(&self, position: u64) -> Result<(Hash, Record)> {
        let logged = self.logged(position)?;
        let record = match &logged {
            Logged::Erased(_) => Record::new(ERASED, &()),
            Logged::Kept { bytes, .. } => serde_json::from_slice(bytes)
                .map_err(|_| Error::damaged(format!("record {position} is malformed")))?,
        };
        Ok((logged.id(), record))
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
