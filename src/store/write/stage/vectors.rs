//! Staging vectors. A load's new contents get theirs in the same commit, so no view lacks one.

use super::stager::Stager;
use crate::{
    model::{Content, ContentVector, Error, Record, Result},
    store::write::batch::Embedder,
};

/// How many contents are held in memory to be encoded.
const AT_ONCE: usize = 1024;

impl Stager<'_> {
    /// A content keeps its first vector, or the past would move.
    pub(super) fn vector(&mut self, body: &ContentVector) -> Result<bool> {
        let tables = self.log.tables();
        let erased = || {
            Error::input("a passage was erased while it was being embedded")
                .with_hint("embed again")
        };
        if tables
            .has_vector(&body.encoder, tables.find_content(&body.content)?.ok_or_else(erased)?)?
        {
            return Ok(false);
        }
        self.log.append(&Record::new("vector", body)).map(|_| true)
    }

    pub(super) fn embed(&mut self, embedder: Option<&Embedder>) -> Result<()> {
        // A named writer's receipt is never saved.
        let encoding =
            self.controls.ranking.encoder.clone().filter(|it| !it.own && self.plan.sight.is_none());
        let Some(encoding) = encoding else { return Ok(()) };
        let mut lacking = Vec::new();
        for id in &self.log.stated {
            lacking.extend((!self.log.tables().has_vector(&encoding.digest, id)?).then_some(id));
        }
        for ids in lacking.chunks(AT_ONCE) {
            let Embedder(encode) =
                embedder.ok_or_else(|| Error::input("this load cannot be embedded"))?;
            let read = ids.iter().map(|id| self.log.tables().content(*id));
            let (hashes, contents): (Vec<_>, Vec<Content>) =
                read.collect::<Result<Vec<_>>>()?.into_iter().unzip();
            for (content, vector) in hashes.into_iter().zip(encode(&encoding, &contents)?) {
                self.vector(&ContentVector { encoder: encoding.digest, content, vector })?;
            }
        }
        Ok(())
    }
}
