//! From text to terms. Any change here moves scores, and needs a new `ANALYSER` version.

use std::{collections::BTreeMap, ops::Range};

use rust_stemmers::{Algorithm, Stemmer};
use serde_json::Value;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::model::Content;

/// Longer words, such as encoded keys, are cut to this many characters.
const MAX_WORD_CHARS: usize = 64;

/// Scripts written without spaces get a term for each character.
fn stands_alone(ch: char) -> bool {
    matches!(ch, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{2ffff}')
}

/// Where each word lies in `text`. The `s` of a possessive is no word.
pub fn words(text: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    let mut open = false;
    for (at, ch) in text.char_indices() {
        let end = at + ch.len_utf8();
        let joins = ch.is_alphanumeric() || is_combining_mark(ch) || ch == '\u{ad}';
        match words.last_mut() {
            Some(word) if open && joins && !stands_alone(ch) => word.end = end,
            _ => {
                words.extend(ch.is_alphanumeric().then_some(at..end));
                open = ch.is_alphanumeric() && !stands_alone(ch);
            }
        }
    }
    words.retain(|word| {
        let owner = text[..word.start].strip_suffix(['\'', '’']);
        !(matches!(&text[word.clone()], "s" | "S")
            && owner.is_some_and(|owner| owner.ends_with(char::is_alphanumeric)))
    });
    words
}

/// A word in lower case, without accents, stemmed.
pub fn term(word: &str) -> String {
    let plain = if word.is_ascii() {
        word[..word.len().min(MAX_WORD_CHARS)].to_ascii_lowercase()
    } else {
        let letters = word.nfkd().filter(|ch| !matches!(ch, '\u{300}'..='\u{36f}' | '\u{ad}'));
        letters.flat_map(char::to_lowercase).take(MAX_WORD_CHARS).collect()
    };
    Stemmer::create(Algorithm::English).stem(&plain).into_owned()
}

pub fn terms(text: &str) -> Vec<String> {
    words(text).into_iter().map(|word| term(&text[word])).collect()
}

/// The terms of a passage's text; without text, those of the strings in its data.
pub fn content_terms(content: &Content) -> Vec<String> {
    fn strings(value: &Value, into: &mut Vec<String>) {
        match value {
            Value::String(text) => into.extend(terms(text)),
            Value::Array(items) => items.iter().for_each(|item| strings(item, into)),
            Value::Object(fields) => fields.values().for_each(|field| strings(field, into)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
    let mut found = content.text.as_deref().map(terms).unwrap_or_default();
    if let (None, Some(data)) = (&content.text, &content.data) {
        strings(data, &mut found);
    }
    found
}

/// What a query asks for.
pub struct Asked {
    /// Each term, with how often the query has it. Scores are summed in this order.
    pub terms: BTreeMap<String, u32>,
    /// Runs of terms that a hit must hold.
    pub phrases: Vec<Vec<String>>,
}

impl Asked {
    /// Only a pair of double quotes means anything. A lone one is punctuation, like all the rest.
    pub fn parse(query: &str) -> Self {
        let mut asked = Self { terms: BTreeMap::new(), phrases: Vec::new() };
        let parts: Vec<_> = query.split(['"', '“', '”']).collect();
        for (index, part) in parts.iter().enumerate() {
            let found = terms(part);
            found.iter().for_each(|term| *asked.terms.entry(term.clone()).or_default() += 1);
            if index % 2 == 1 && index + 1 < parts.len() && !found.is_empty() {
                asked.phrases.push(found);
            }
        }
        asked
    }
}
