//! Counts words that a file holds and that are not its text, so that the loader can be told.

use crate::model::words::{count, excerpt};

const SAMPLE_CHARS: usize = 50;

#[derive(Default)]
pub struct LeftOut {
    words: usize,
    in_word: bool,
    sample: String,
}

impl LeftOut {
    /// Adds text that goes on from the last, unless [`Self::pause`] came between.
    pub fn add(&mut self, text: &str) {
        for ch in text.chars() {
            self.words += usize::from(!self.in_word && !ch.is_whitespace());
            self.in_word = !ch.is_whitespace();
            self.sample.extend((self.sample.len() <= 8 * SAMPLE_CHARS).then_some(ch));
        }
    }

    pub fn pause(&mut self) {
        if self.in_word {
            self.add(" ");
        }
    }

    /// `what` is such as `struck text`.
    pub fn warning(&self, what: &str) -> Option<String> {
        let (words, sample) =
            (count(self.words, "word"), excerpt(self.sample.trim(), SAMPLE_CHARS));
        (self.words > 0).then(|| format!("{what} was left out: {words}, starting \"{sample}\""))
    }
}

pub const STRUCK: &str = "struck text";

/// Whether CSS declarations draw a line through the text.
pub fn strikes(style: &str) -> bool {
    style.split(';').filter_map(|it| it.split_once(':')).any(|(name, value)| {
        name.trim().to_ascii_lowercase().starts_with("text-decoration")
            && value.to_ascii_lowercase().contains("line-through")
    })
}
