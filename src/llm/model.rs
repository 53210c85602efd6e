//! What a model is, and what it is asked.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A language model. Nothing it says is trusted, and all of it is recorded for replay.
pub trait Model: Send + Sync {
    /// Names the model. A check by the model that proposed is recorded as not independent.
    fn name(&self) -> &str;

    /// The reply's text, or why there is none.
    fn ask(&self, prompt: &Prompt) -> Result<String, String>;

    /// Like [`Self::ask`], with what the server said of the reply, for the record.
    fn ask_served(&self, prompt: &Prompt) -> (Result<String, String>, Option<Served>) {
        (self.ask(prompt), None)
    }
}

/// What a server says of one reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Served {
    /// The model that answered, which may be more exact than the one asked for.
    pub model: Option<String>,
    /// The tokens that it read.
    pub prompt_tokens: Option<u64>,
    /// The tokens that it wrote.
    pub completion_tokens: Option<u64>,
}

/// One question for a [`Model`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prompt {
    /// What the model is to do.
    pub system: String,
    /// What it is to do it with.
    pub user: String,
    /// The JSON Schema of the reply.
    pub schema: Value,
    /// Set when several different replies are wanted: this one's number.
    pub sample: Option<u32>,
    /// What is left of the contract's time limit.
    pub time_left: Option<Duration>,
}

impl Prompt {
    pub(crate) fn new(system: impl Into<String>, user: impl Into<String>, schema: Value) -> Self {
        Self { system: system.into(), user: user.into(), schema, sample: None, time_left: None }
    }
}
