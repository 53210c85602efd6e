//! What binds an exported record to its id, and its id to a commit.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{hex, unhex};
use crate::{
    model::{
        Hash, Result, canonical,
        merkle::{self, SALT_BYTES},
    },
    store::{Sealed, View},
};

/// A record's id, with all that is needed to recompute it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Seal {
    pub id: Hash,
    salt: String,
    /// Null for a run that was made with no store.
    pub log: Option<Place>,
}

/// Where a record stands in the tree of the commit that sealed it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Place {
    size: u64,
    pub root: Hash,
    position: u64,
    path: Vec<Hash>,
    pub closing: Closing,
}

/// The last leaf of that tree, which states the commit's number and time.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Closing {
    pub record: Json,
    salt: String,
    path: Vec<Hash>,
}

fn leaf(salt: &str, record: &Json) -> Option<Hash> {
    Some(merkle::leaf(&unhex::<SALT_BYTES>(salt)?, &canonical::to_bytes(record)))
}

impl Seal {
    /// The seal of a record in a store, and the record as it was hashed.
    pub fn of(view: &View, sealed: &Sealed) -> Result<(Self, Json)> {
        let (tree, position) = (view.tree(sealed.commit)?, sealed.position);
        let path = |at| view.subtrees(merkle::inclusion(at, tree.size).unwrap_or_default());
        let last = tree.size.saturating_sub(1);
        let (salt, record) = view.salted(last)?;
        let closing = Closing { record, salt: hex(&salt), path: path(last)? };
        let log =
            Place { size: tree.size, root: tree.root, position, path: path(position)?, closing };
        let (salt, record) = view.salted(position)?;
        Ok((Self { id: sealed.id, salt: hex(&salt), log: Some(log) }, record))
    }

    /// The seal of a record in no store. With a salt of zeros, its content alone gives its id.
    pub fn unlogged(record: &Json) -> Self {
        let salt = [0; SALT_BYTES];
        Self { id: merkle::leaf(&salt, &canonical::to_bytes(record)), salt: hex(&salt), log: None }
    }

    pub fn names(&self, record: &Json) -> bool {
        leaf(&self.salt, record) == Some(self.id)
    }

    /// Whether the id and the closing record both lead to the stated root.
    pub fn is_rooted(&self) -> bool {
        self.log.as_ref().is_some_and(|Place { size, root, position, path, closing }| {
            let last = leaf(&closing.salt, &closing.record)
                .and_then(|id| merkle::root_above(id, size.checked_sub(1)?, *size, &closing.path));
            [last, merkle::root_above(self.id, *position, *size, path)] == [Some(*root); 2]
        })
    }
}
