//! Reading what an outside index retrieved, and refusing what it holds an old copy of.

use super::{
    Evidence,
    live::{Inquiry, RefusedChunk},
};
use crate::{
    model::{Error, Hash, Instant, Moment, Passage, Read, Refusal, Result},
    store::Resolution,
};

/// One of several reads that are made together.
pub(crate) struct Wanted<'a> {
    pub citation: &'a str,
    /// The hash of the passage that the pipeline holds.
    pub hash: Option<Hash>,
    pub alone: bool,
    pub valid: Moment,
}

impl Inquiry {
    /// Reads the passage at each address, without those beneath it, given the hash of the copy that
    /// the pipeline holds. If any copy is out of date nothing is read, and `ACCEPT` cannot be sealed
    /// until that address has been read afresh.
    pub fn read_chunks<A: AsRef<str>>(
        &mut self,
        chunks: &[(A, Hash)],
        valid: Instant,
    ) -> Result<Vec<Passage>> {
        let wanted = Vec::from_iter(chunks.iter().map(|(address, hash)| Wanted {
            citation: address.as_ref(),
            hash: Some(*hash),
            alone: true,
            valid: Moment::Day(valid),
        }));
        Ok(self.read_many(&wanted)?.iter().flat_map(Read::passages).cloned().collect())
    }

    /// One read for each of `wanted`, unless one is ambiguous or states a hash that is not in force.
    pub(crate) fn read_many(&mut self, wanted: &[Wanted]) -> Result<Vec<Read>> {
        self.check_may_read()?;
        self.refuse_old_copies(wanted)?;
        let mut reads = Vec::new();
        for Wanted { citation, hash, alone, valid } in wanted {
            let valid = self.asking_at(*valid);
            let read = match *alone || hash.is_some() {
                true => self.get_alone(citation, valid)?,
                false => self.get(citation, valid)?,
            };
            if !read.candidates.is_empty() {
                Resolution::Ambiguous(read.candidates.clone()).single(citation)?;
            }
            reads.push(read);
        }
        Ok(reads)
    }

    fn refuse_old_copies(&mut self, wanted: &[Wanted]) -> Result<()> {
        let mut old = Vec::new();
        for Wanted { citation, hash, valid, .. } in wanted {
            let Some(hash) = hash else { continue };
            let read = self.view().ask_for(citation, true, self.view().valid_time(*valid))?;
            let is_current = read.passages().map(|it| it.hash).eq([*hash]);
            if !is_current && read.candidates.is_empty() {
                let address = read.found.first().map(|found| found.address.clone());
                old.push(RefusedChunk {
                    citation: citation.to_string(),
                    address,
                    reads: self.reads().len(),
                });
            }
        }
        if old.is_empty() {
            return Ok(());
        }
        let named = Vec::from_iter(old.iter().map(|it| it.citation.as_str())).join(", ");
        self.refused.retain(|earlier| old.iter().all(|it| it.citation != earlier.citation));
        self.refused.extend(old);
        Err(Error::refused(
            Refusal::Conflict,
            format!("the stated hash is not that of what is in force at {named}"),
        )
        .with_hint(
            "read it without a hash and answer from that; `changes` brings an index up to date",
        ))
    }

    /// A chunk that was refused, and that the pipeline has not read afresh: it may have used the old copy.
    pub(crate) fn unmended_chunk(&self) -> Option<&str> {
        let is_mended = |chunk: &RefusedChunk| {
            let mut later =
                self.reads().iter().skip(chunk.reads).filter(|read| read.via.is_empty());
            later.any(|read| {
                read.get.as_ref() == Some(&chunk.citation)
                    || read.passages().any(|it| Some(&it.address) == chunk.address.as_ref())
            })
        };
        self.refused.iter().find(|chunk| !is_mended(chunk)).map(|chunk| chunk.citation.as_str())
    }
}
