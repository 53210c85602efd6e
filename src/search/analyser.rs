//! From text to terms. Any change here moves scores, and needs a new `AnalyserVersion`.

use std::ops::Range;

use foldhash::HashMap;
use serde_json::Value;

use super::{
    equations,
    language::{Language, Votes},
    word_order::{self, WordOrder},
    words::{self, code_term, codes, is_hangul, is_joining, plain, plainer},
};
use crate::model::{AnalyserVersion, Content};

/// The fields in which a table or a row keeps what a document would have as a heading.
const TITLES: [&str; 3] = ["title", "heading", "name"];
/// A longer first line is no heading.
const MAX_HEADING_BYTES: usize = 300;

impl AnalyserVersion {
    pub(super) fn words(self, text: &str) -> Vec<Range<usize>> {
        if self == Self::Snowball1 { words::words(text) } else { words::finer_words(text) }
    }

    pub(super) fn plain(self, word: &str) -> String {
        if self == Self::Snowball1 { plain(word) } else { plainer(word) }
    }

    /// The term of a word in a text of `language`.
    pub(super) fn term(self, language: Language, word: &str) -> String {
        match self {
            Self::Snowball1 => language.stem(&plain(word)),
            Self::Snowball2 => language.stem_any(word, plainer),
            #[cfg(test)]
            Self::Test => plain(word),
        }
    }
}

/// The terms of a text that is known to be English.
pub fn terms(text: &str) -> Vec<String> {
    words::words(text).into_iter().map(|word| Language::English.stem(&plain(&text[word]))).collect()
}

/// A passage's text and title; without text, every string in its data.
pub fn texts_of(content: &Content) -> Vec<&str> {
    fn strings<'a>(value: &'a Value, into: &mut Vec<&'a str>) {
        match value {
            Value::String(text) => into.push(text),
            Value::Array(items) => items.iter().for_each(|item| strings(item, into)),
            Value::Object(fields) => fields.values().for_each(|field| strings(field, into)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
    let mut texts = Vec::from_iter(content.text.as_deref());
    match (&content.text, &content.data) {
        (None, Some(data)) => strings(data, &mut texts),
        (Some(text), Some(data)) => {
            let titles = TITLES.iter().filter_map(|field| data.get(field)?.as_str());
            texts.extend(titles.filter(|title| !text.contains(title)));
        }
        _ => {}
    }
    texts
}

struct Word {
    votes: Votes,
    is_joining: bool,
    form: u16,
    /// Its term in each language in which it has been met.
    terms: Vec<(Language, u32)>,
}

/// The terms of one content, by their numbers in the analyser.
pub struct Analysed {
    pub language: Language,
    /// One for each word, in order. Their count is the content's length.
    pub words: Vec<u32>,
    /// Further terms, which add nothing to its length.
    pub codes: Vec<u32>,
    pub order: WordOrder,
}

/// Remembers the words that it has met, since stemming is most of the work.
pub struct Analyser {
    version: AnalyserVersion,
    /// A word that fits is its own key, which spares a lookup in memory.
    short_words: HashMap<[u64; 2], usize>,
    long_words: HashMap<Box<str>, usize>,
    words: Vec<Word>,
    terms: Vec<Box<str>>,
    /// That of each term.
    hashes: Vec<u16>,
    numbers: HashMap<Box<str>, u32>,
}

/// Where in a text its heading ends, and where the words start that lead into what lies beneath it.
fn heading_and_lead_in(text: &str) -> (usize, usize) {
    let text = text.trim_end();
    let heading = text
        .find('\n')
        .filter(|end| *end <= MAX_HEADING_BYTES && !text[..*end].ends_with(['.', ';']))
        .unwrap_or(0);
    let is_closed =
        text.ends_with(['.', ';', '。']) && (heading > 0 || text.len() > MAX_HEADING_BYTES);
    (heading, if is_closed { text.len() } else { text.rfind('\n').unwrap_or(0) })
}

impl Analyser {
    pub fn new(version: AnalyserVersion) -> Self {
        Self {
            version,
            short_words: HashMap::default(),
            long_words: HashMap::default(),
            words: Vec::new(),
            terms: Vec::new(),
            hashes: Vec::new(),
            numbers: HashMap::default(),
        }
    }

    pub fn content(&mut self, content: &Content) -> Analysed {
        self.analyse(&texts_of(content), content.text.is_some())
    }

    #[cfg(test)]
    pub fn texts(&mut self, texts: &[&str]) -> Analysed {
        self.analyse(texts, true)
    }

    /// With `is_titled`, all texts but the first are its titles.
    fn analyse(&mut self, texts: &[&str], is_titled: bool) -> Analysed {
        let is_first_version = self.version == AnalyserVersion::Snowball1;
        // Each word, its number, and whether it is in a heading or in a lead-in.
        let mut met = Vec::new();
        let mut found = Vec::new();
        for (at, text) in texts.iter().enumerate() {
            let words = self.version.words(text);
            let (heading, lead_in) = match (is_titled, at) {
                (true, 0) => heading_and_lead_in(text),
                (true, _) => (usize::MAX, usize::MAX),
                (false, _) => (0, usize::MAX),
            };
            met.extend(words.iter().map(|it| {
                (
                    &text[it.clone()],
                    self.word(&text[it.clone()]),
                    it.start < heading,
                    it.start >= lead_in,
                )
            }));
            found.extend(codes(text, &words).map(|code| self.number(code_term(text, code))));
            if !is_first_version {
                found.extend(further_terms(text, &words).into_iter().map(|it| self.number(it)));
            }
        }
        let language = Language::elected(met.iter().map(|it| self.words[it.1].votes));
        let words =
            Vec::from_iter(met.iter().map(|(text, word, ..)| self.term(language, text, *word)));
        if is_first_version {
            return Analysed { language, words, codes: found, order: WordOrder::default() };
        }
        if language != Language::English {
            found.push(self.number(language.mark()));
        }
        let kept = || met.iter().zip(&words).filter(|(it, _)| !self.words[it.1].is_joining);
        let hash = |((_, word, ..), term): (&(_, usize, _, _), &u32)| {
            self.hashes[*term as usize] | self.words[*word].form
        };
        let heading = Vec::from_iter(kept().filter(|(it, _)| it.2).map(hash));
        let lead_in = kept().filter(|(it, _)| !it.2 && it.3).count();
        let order =
            WordOrder::new(language, heading, kept().filter(|(it, _)| !it.2).map(hash), lead_in);
        Analysed { language, words, codes: found, order }
    }

    /// Every term so far, by its number.
    pub fn terms(&self) -> &[Box<str>] {
        &self.terms
    }

    pub fn spelt<'a>(&'a self, numbers: &'a [u32]) -> impl Iterator<Item = &'a str> {
        numbers.iter().map(|number| &*self.terms[*number as usize])
    }

    #[inline]
    fn word(&mut self, text: &str) -> usize {
        let new = || {
            let plain = self.version.plain(text);
            let votes = Language::told_by(self.version, text, &plain);
            self.words.push(Word {
                votes,
                is_joining: is_joining(&plain),
                form: word_order::form(&plain),
                terms: Vec::new(),
            });
            self.words.len() - 1
        };
        if text.len() > 16 {
            return *self.long_words.entry(text.into()).or_insert_with(new);
        }
        // No word holds a zero byte, so none is mistaken for a shorter one.
        let key = text.bytes().fold(0u128, |key, byte| key << 8 | u128::from(byte));
        *self.short_words.entry([(key >> 64) as u64, key as u64]).or_insert_with(new)
    }

    #[inline]
    fn term(&mut self, language: Language, text: &str, word: usize) -> u32 {
        if let Some((_, term)) = self.words[word].terms.iter().find(|it| it.0 == language) {
            return *term;
        }
        let term = self.number(self.version.term(language, text));
        self.words[word].terms.push((language, term));
        term
    }

    fn number(&mut self, term: String) -> u32 {
        *self.numbers.entry(term.into()).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            self.hashes.push(word_order::hash(term));
            self.terms.len() as u32 - 1
        })
    }
}

/// The second analyser's terms for signed numbers, equations and Korean nouns of one syllable.
fn further_terms(text: &str, words: &[Range<usize>]) -> Vec<String> {
    let mut terms = words::signed(text, words);
    for side in equations::find(text, words).into_iter().flatten() {
        let stems = equations::stems(words[side].iter().map(|it| &text[it.clone()]));
        terms.extend([equations::key(&stems), equations::MARK.into()]);
    }
    if !text.is_ascii() {
        let pairs =
            words.iter().filter(|it| it.len() == 6 && !text[..it.start].ends_with(is_hangul));
        let firsts =
            pairs.filter_map(|it| text[it.clone()].chars().next().filter(|ch| is_hangul(*ch)));
        terms.extend(firsts.map(|ch| plainer(&ch.to_string())));
    }
    terms
}
