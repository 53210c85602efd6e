//! From a text to token IDs that the network can take.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;
use tokenizers::{EncodeOptions, TruncationParams};

use super::settings::{Settings, unsupported};
use crate::model::{Error, Result};

/// A text is cut to this many bytes for each token that the model reads, so that a huge one costs
/// no more than a long one. Prose has about five.
const BYTES_PER_TOKEN: usize = 100;

pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    options: EncodeOptions,
    max_tokens: usize,
    vocabulary_size: usize,
    lower_case: bool,
}

impl Tokenizer {
    pub fn parse(bytes: &[u8], settings: &Settings) -> Result<Self> {
        let text = std::str::from_utf8(bytes).map_err(|error| Error::input(error.to_string()))?;
        let vocabulary_size = settings.shape.vocab_size;
        check(text, vocabulary_size)?;
        let max_tokens = settings.max_tokens;
        let mut truncation = TruncationParams::default();
        truncation.max_length = max_tokens;
        Ok(Self {
            inner: guarded(|| tokenizers::from_str(text))?,
            options: EncodeOptions::default().without_padding().with_truncation(truncation),
            max_tokens,
            vocabulary_size,
            lower_case: settings.lower_case,
        })
    }

    /// At least one ID and at most `max_tokens`, each of them in the vocabulary.
    pub fn ids(&self, prompt: &str, text: &str) -> Result<Vec<u32>> {
        let cut = |text: &str| text.floor_char_boundary(self.max_tokens * BYTES_PER_TOKEN);
        let text = text.trim();
        let mut input = [&prompt[..cut(prompt)], &text[..cut(text)]].concat();
        if self.lower_case {
            input = input.to_lowercase();
        }
        let encodings = guarded(|| self.inner.encode(input.trim(), &self.options).wait())?;
        let ids = encodings.first().map(|encoding| encoding.ids()).unwrap_or_default();
        let are_known = ids.iter().all(|id| (*id as usize) < self.vocabulary_size);
        if !are_known || !(1..=self.max_tokens).contains(&ids.len()) {
            return Err(Error::input(
                "the model's tokenizer gave tokens that do not fit the model",
            ));
        }
        Ok(ids.to_vec())
    }
}

/// Refuses what would make the library take far more memory than the file's size suggests.
fn check(text: &str, vocabulary_size: usize) -> Result<()> {
    let file = text.parse::<Value>().map_err(|error| Error::input(error.to_string()))?;
    // In a sequence of replacements, each could double the text.
    let normalizer = &file["normalizer"]["type"];
    if !matches!(normalizer.as_str(), None | Some("BertNormalizer" | "Precompiled")) {
        return Err(unsupported(format!("the normalizer {normalizer}")));
    }
    let steps = file["pre_tokenizer"]["pretokenizers"].as_array().map_or(&[][..], Vec::as_slice);
    if steps.len() > 2 || steps.iter().any(|step| step["type"] == "Sequence") {
        return Err(unsupported("a pre-tokenizer of more than two steps".into()));
    }
    // A template may name a long list of tokens many times over.
    if file["post_processor"].to_string().len() > 4096 {
        return Err(unsupported("a post-processor of this size".into()));
    }
    // Tables are sized by the highest ID.
    let words = file["model"]["vocab"].as_object().into_iter().flat_map(|words| words.values());
    let added = file["added_tokens"].as_array().into_iter().flatten().map(|token| &token["id"]);
    let limit = vocabulary_size.min(text.len()) as u64;
    match words.chain(added).find(|id| id.as_u64().is_none_or(|id| id >= limit)) {
        Some(id) => Err(Error::input(format!("the token ID {id} is outside the vocabulary"))),
        None => Ok(()),
    }
}

/// The library trusts its file, and we do not.
fn guarded<T>(call: impl FnOnce() -> tokenizers::Result<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(call));
    let outcome = outcome.unwrap_or_else(|_| Err("its file is malformed".into()));
    outcome.map_err(|error| Error::input(format!("the model's tokenizer failed: {error}")))
}
