//! The parts of the log that proofs are made of. See `formats/proofs.md`.

use std::ops::Range;

use serde_json::Value;

use super::view::View;
use crate::{
    model::{
        Hash, Instant, Result,
        merkle::{self, Frontier, SALT_BYTES},
    },
    store::{
        disk::{Table, Tables, numbered},
        log::{Logged, malformed_record},
    },
};

/// Smaller subtrees are hashed again from their records when a proof needs them.
const MIN_KEPT_LEAVES: u64 = if cfg!(test) { 4 } else { 128 };

/// The log's tree as one commit left it.
pub(crate) struct Tree {
    pub size: u64,
    pub root: Hash,
    pub recorded: Instant,
}

fn peak_key(leaves: &Range<u64>) -> Vec<u8> {
    numbered(numbered(b"peak".to_vec(), leaves.start), leaves.end)
}

impl Tables {
    /// Keeps the subtree that the latest leaf completed, so that no proof reads the whole log.
    pub(in crate::store) fn note_peak(&mut self, frontier: &Frontier) {
        if let Some((leaves, root)) = frontier.last_peak()
            && leaves.end - leaves.start >= MIN_KEPT_LEAVES
        {
            self.put_as(Table::Meta, peak_key(&leaves), &root);
        }
    }

    fn subtree(&self, leaves: Range<u64>) -> Result<Hash> {
        if leaves.end - leaves.start == 1 {
            return Ok(self.logged(leaves.start)?.id());
        }
        if let Some(root) = self.get_as(Table::Meta, &peak_key(&leaves))? {
            return Ok(root);
        }
        let (left, right) = merkle::split(leaves);
        Ok(merkle::node(&self.subtree(left)?, &self.subtree(right)?))
    }
}

impl View {
    pub(crate) fn tree(&self, commit: u64) -> Result<Tree> {
        let commit = self.tables().commit(commit)?;
        Ok(Tree { size: commit.records.end, root: commit.root, recorded: commit.recorded })
    }

    /// The root over each range of positions.
    pub(crate) fn subtrees(&self, ranges: Vec<Range<u64>>) -> Result<Vec<Hash>> {
        ranges.into_iter().map(|leaves| self.tables().subtree(leaves)).collect()
    }

    /// The root over the first `size` records, from their bytes and no derived table.
    pub(crate) fn recomputed_root(&self, size: u64) -> Result<Hash> {
        let mut frontier = Frontier::default();
        for position in 0..size {
            frontier.push(self.tables().logged(position)?.id());
        }
        Ok(frontier.root())
    }

    /// A record exactly as it was hashed, with its salt. This checks no entitlement.
    pub(crate) fn salted(&self, position: u64) -> Result<([u8; SALT_BYTES], Value)> {
        let Logged::Kept { salt, bytes } = self.tables().logged(position)? else {
            return Err(malformed_record(position));
        };
        Ok((salt, serde_json::from_slice(&bytes).map_err(|_| malformed_record(position))?))
    }
}
