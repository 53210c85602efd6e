//! A commit, named so that no other store or history can be taken for it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Hash;

/// A state of one store, which nothing can alter unnoticed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Pin {
    /// The store's random id.
    pub store: String,
    /// The commit's number.
    pub commit: u64,
    /// The Merkle root of the log up to and including that commit.
    pub root: Hash,
}
