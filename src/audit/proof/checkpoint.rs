//! A signed statement of what the log held, for someone outside the store to keep.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Envelope, PublicKey, SecretKey, parse};
use crate::{
    audit::findings::{Findings, Layer, Verification},
    model::{Error, Hash, Instant, Result, canonical},
    store::View,
};

const FAMILY: &str = "application/vnd.knowable.checkpoint.";
const TYPE: &str = "application/vnd.knowable.checkpoint.v1+json";

/// The state of one store's log after one commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    pub store: String,
    pub commit: u64,
    pub recorded: Instant,
    /// How many records the tree has.
    pub size: u64,
    pub root: Hash,
    pub signer: PublicKey,
}

impl Checkpoint {
    /// The checkpoint of the view's commit. A log that does not give its own root is not signed.
    pub fn sign(view: &View, key: &SecretKey) -> Result<(Self, Envelope)> {
        let (store, commit) = (view.pin().store.clone(), view.pin().commit);
        let tree = view.tree(commit)?;
        if view.recomputed_root(tree.size)? != tree.root {
            return Err(Error::damaged("the log does not give the root of its last commit")
                .with_hint("run `knowable check`"));
        }
        let (recorded, size, root) = (tree.recorded, tree.size, tree.root);
        let checkpoint = Self { store, commit, recorded, size, root, signer: key.public() };
        let payload = canonical::to_bytes(&checkpoint);
        Ok((checkpoint, Envelope::sign(TYPE, &payload, key)))
    }

    /// What `envelope` states, whoever signed it.
    pub fn stated(envelope: &Envelope) -> Result<Self> {
        match envelope.payload_type.as_str() {
            TYPE => parse(&envelope.payload()?).map_err(|error| error.at("the checkpoint")),
            later if later.starts_with(FAMILY) => {
                Err(Error::unsupported(format!("{later} is unsupported")))
            }
            other => Err(Error::input(format!("the envelope holds {other}, not a checkpoint"))),
        }
    }

    /// What `envelope` states, with its signature checked.
    pub fn open(envelope: &Envelope, trusted: &[PublicKey], found: &mut Findings) -> Option<Self> {
        let checkpoint = found.expect(Layer::Schema, Self::stated(envelope))?;
        let what = format!("the checkpoint of commit {}", checkpoint.commit);
        envelope.check(&what, &checkpoint.signer, trusted, found);
        Some(checkpoint)
    }

    /// Whether the view's log is of the same store, and at least as long. If not, notes why.
    pub(super) fn fits(&self, view: &View, found: &mut Findings) -> Result<bool> {
        let (pin, commit) = (view.pin(), self.commit);
        let fault = if pin.store != self.store {
            format!("the checkpoint is of store {}, and this is {}", self.store, pin.store)
        } else if view.tree(pin.commit)?.size < self.size {
            format!("the log has been cut short: it holds less than it did at commit {commit}")
        } else {
            return Ok(true);
        };
        found.fail(Layer::Log, fault);
        Ok(false)
    }

    pub(super) fn rewritten(&self) -> String {
        format!(
            "history has been rewritten: the log no longer starts as it did at commit {}",
            self.commit
        )
    }
}

impl View {
    /// Checks that the log still starts with exactly the records that a checkpoint covered.
    pub(crate) fn verify_checkpoint(
        &self,
        envelope: &Envelope,
        trusted: &[PublicKey],
    ) -> Result<Verification> {
        let mut found = Findings::default();
        found.subject.kind = Some("checkpoint".into());
        if let Some(checkpoint) = Checkpoint::open(envelope, trusted, &mut found)
            && checkpoint.fits(self, &mut found)?
            && let Some(root) = found.expect(Layer::Log, self.recomputed_root(checkpoint.size))
            && root != checkpoint.root
        {
            found.fail(Layer::Log, checkpoint.rewritten());
        }
        Ok(found.finish())
    }
}
