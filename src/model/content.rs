//! What a passage says: text, structured data, or both.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Hash, canonical, table, typography};

/// A passage's text and data. Numbers in `data` are exact decimals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Content {
    /// The words, as written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Parameters or facts, as JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

impl Content {
    /// Text alone.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), data: None }
    }

    /// Data alone.
    pub fn data(data: Value) -> Self {
        Self::default().with_data(data)
    }

    /// The same text with this data. JSON null is no data.
    pub fn with_data(mut self, data: Value) -> Self {
        self.data = (!data.is_null()).then_some(data);
        self
    }

    /// The name of this content, in any store.
    pub fn hash(&self) -> Hash {
        Hash::of("content", &[&self.to_bytes()])
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        canonical::to_bytes(self)
    }

    /// This content with differences of typography and layout alone taken out.
    pub(crate) fn folded(&self) -> Self {
        Self {
            text: self.text.as_deref().map(typography::fold).filter(|text| !text.is_empty()),
            data: match table::split(self.text.as_deref(), self.data.as_ref()) {
                Some((_, rest)) => rest.as_ref().map(typography::fold_data),
                None => self.data.as_ref().map(typography::fold_data),
            },
        }
    }

    /// True if the two differ in typography at most.
    pub(crate) fn says_the_same(&self, other: &Self) -> bool {
        let texts = self.text.as_ref().zip(other.text.as_ref());
        self == other
            || (!texts.is_some_and(|(one, other)| typography::plainly_differ(one, other))
                && self.folded() == other.folded())
    }
}
