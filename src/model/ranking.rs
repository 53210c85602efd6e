//! How a store ranks its searches.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AnalyserVersion, Component, Hash, ReadMethod, Result, ScorerVersion};

/// The body of a `rank` control. A store that has none uses the first analyser and scorer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ranking {
    /// How text becomes terms.
    pub analyser: String,
    /// How terms become scores.
    pub scorer: String,
    /// Set if search uses meaning too.
    pub encoder: Option<Encoding>,
}

/// The model that gives a store its vectors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Encoding {
    /// Its Hugging Face name, its folder, or the caller's name for it.
    pub model: String,
    /// Names its weights, and so the vectors that it made.
    pub digest: Hash,
    /// How many numbers a vector has.
    pub dimensions: usize,
    /// Whether callers bring the vectors.
    pub own: bool,
}

impl Default for Ranking {
    fn default() -> Self {
        Self {
            analyser: AnalyserVersion::ALL[0].name().into(),
            scorer: ScorerVersion::ALL[0].name().into(),
            encoder: None,
        }
    }
}

impl Ranking {
    pub(crate) fn newest(encoder: Option<Encoding>) -> Self {
        Self {
            analyser: AnalyserVersion::newest().name().into(),
            scorer: ScorerVersion::newest().name().into(),
            encoder,
        }
    }

    pub(crate) fn method(&self) -> Result<ReadMethod> {
        Ok(ReadMethod {
            analyser: Component::named(&self.analyser)?,
            scorer: Component::named(&self.scorer)?,
            ..ReadMethod::newest()
        })
    }
}
