//! Inclusion and consistency proofs, which are checked with no store.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Checkpoint, Envelope, PublicKey};
use crate::{
    audit::findings::{Findings, Layer, Subject, Verification},
    model::{Error, Hash, Result, merkle},
    store::{Sealed, View},
};

/// A Merkle path, with the signed checkpoints that it leads to.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "proof", rename_all = "lowercase", deny_unknown_fields)]
pub enum Proof {
    /// The record `id` is in the log that `to` describes.
    Inclusion { id: Hash, position: u64, path: Vec<Hash>, to: Envelope },
    /// The log that `to` describes starts with the one that `from` does.
    Consistency { from: Envelope, path: Vec<Hash>, to: Envelope },
}

impl Proof {
    /// The path from a record to a checkpoint. [`Self::verify`] says whether it arrives.
    pub(crate) fn inclusion(view: &View, sealed: &Sealed, to: &Envelope) -> Result<Self> {
        let Sealed { id, position, commit, .. } = *sealed;
        let checkpoint = Checkpoint::stated(to)?;
        let mut ranges = Vec::new();
        if checkpoint.fits(view, &mut Findings::default())? {
            ranges = merkle::inclusion(position, checkpoint.size).ok_or_else(|| {
                let (id, earlier) = (id.short(), checkpoint.commit);
                Error::input(format!(
                    "{id} is from commit {commit}, after the checkpoint of {earlier}"
                ))
                .with_hint("use a later checkpoint")
            })?;
        }
        Ok(Self::Inclusion { id, position, path: view.subtrees(ranges)?, to: to.clone() })
    }

    /// The path from one checkpoint to a later one. [`Self::verify`] says whether it arrives.
    pub fn consistency(view: &View, from: &Envelope, to: &Envelope) -> Result<Self> {
        let (old, new) = (Checkpoint::stated(from)?, Checkpoint::stated(to)?);
        let fits = new.fits(view, &mut Findings::default())?;
        let ranges = merkle::consistency(old.size, new.size).filter(|_| fits).unwrap_or_default();
        Ok(Self::Consistency { from: from.clone(), path: view.subtrees(ranges)?, to: to.clone() })
    }

    /// `held` is a checkpoint that the verifier has kept, which the proof must start from.
    pub fn verify(&self, held: Option<&Envelope>, trusted: &[PublicKey]) -> Verification {
        let mut found = Findings::default();
        let (kind, id) = match self {
            Self::Inclusion { id, .. } => ("inclusion", Some(*id)),
            Self::Consistency { .. } => ("consistency", None),
        };
        found.subject = Subject { kind: Some(kind.into()), id, ..Subject::default() };
        self.check(held, trusted, &mut found);
        found.finish()
    }

    fn check(
        &self,
        held: Option<&Envelope>,
        trusted: &[PublicKey],
        found: &mut Findings,
    ) -> Option<()> {
        let (Self::Inclusion { to, .. } | Self::Consistency { to, .. }) = self;
        let new = Checkpoint::open(to, trusted, found)?;
        found.checked(&[Layer::Log]);
        let start = match self {
            Self::Inclusion { id, position, path, .. } => {
                if merkle::root_above(*id, *position, new.size, path) != Some(new.root) {
                    let (id, commit) = (id.short(), new.commit);
                    let fault =
                        format!("{id} is not in the log that was signed at commit {commit}");
                    found.fail(Layer::Log, fault);
                }
                new
            }
            Self::Consistency { from, path, .. } => {
                let old = Checkpoint::open(from, trusted, found)?;
                if old.store != new.store {
                    found.fail(Layer::Log, "the checkpoints are of two different stores");
                } else if old.size > new.size {
                    found.fail(Layer::Log, "the checkpoint that it leads to has the shorter log");
                } else if !merkle::extends((old.size, old.root), (new.size, new.root), path) {
                    found.fail(Layer::Log, old.rewritten());
                }
                old
            }
        };
        if found.expect(Layer::Schema, Checkpoint::stated(held?))? != start {
            found.fail(Layer::Log, "the proof is about another checkpoint than the one you hold");
        }
        Some(())
    }
}

impl View {
    /// Checks a record against the Merkle root, and a checkpoint if given; then replays it.
    pub(crate) fn verify(
        &self,
        id: &str,
        checkpoint: Option<&Envelope>,
        trusted: &[PublicKey],
    ) -> Result<Verification> {
        let sealed = self.sealed(id)?;
        let mut found = match sealed.record.body.get("scope") {
            Some(_) => self.replay_sealed(&sealed)?,
            None => Findings::default(),
        };
        found.subject.id = Some(sealed.id);
        found.subject.kind = Some(sealed.record.kind.clone());
        let tree = self.tree(self.pin().commit)?;
        let ranges = merkle::inclusion(sealed.position, tree.size).unwrap_or_default();
        if let Some(path) = found.expect(Layer::Log, self.subtrees(ranges))
            && merkle::root_above(sealed.id, sealed.position, tree.size, &path) != Some(tree.root)
        {
            found.fail(Layer::Log, "the record does not lead to the Merkle root of the log");
        }
        if let Some(checkpoint) = checkpoint {
            Proof::inclusion(self, &sealed, checkpoint)?.check(None, trusted, &mut found);
        }
        Ok(found.finish())
    }
}
