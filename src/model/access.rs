//! Who is reading, and what that lets them see.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{Error, Result};

/// The labels on a passage, or those granted to a reader.
pub type Labels = BTreeSet<String>;

/// Whom a view is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reader(Option<String>);

impl Reader {
    /// The owner of the store's files, who sees everything.
    pub fn owner() -> Self {
        Self(None)
    }

    /// Someone who sees a passage if granted all its labels.
    pub fn named(name: impl Into<String>) -> Self {
        Self(Some(name.into().nfc().collect()))
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.0.as_deref()
    }

    /// An idempotency key as the log holds it. Two readers who both choose `job-1` never collide,
    /// so neither can block the other's write or be handed its result.
    pub(crate) fn own_key(&self, key: &str) -> String {
        match self.name() {
            Some(name) => format!("{name:?} {key}"),
            None => key.into(),
        }
    }
}

/// A reader's entitlement at one moment, as a manifest records it for replay.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Access {
    /// Null for the owner.
    pub reader: Option<String>,
    pub grants: Labels,
    /// The commit whose restrictions applied.
    pub commit: u64,
}

impl Access {
    pub fn to_reader(&self) -> Reader {
        Reader(self.reader.clone())
    }

    pub fn allows<'a>(&self, labels: impl IntoIterator<Item = &'a String>) -> bool {
        self.reader.is_none() || labels.into_iter().all(|label| self.grants.contains(label))
    }
}

/// Refuses a label or a reader's name that could not be typed back.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    let typeable = !name.is_empty() && name == name.trim() && !name.chars().any(char::is_control);
    if typeable && name.len() <= 256 {
        return Ok(());
    }
    Err(Error::input(format!("{name:?} cannot be a {what}"))
        .with_hint("use 1 to 256 bytes, with no control character and no space at either end"))
}
