//! From text to terms. Any change here moves scores, and needs a new `AnalyserVersion`.

use std::ops::Range;

use foldhash::HashMap;
use serde_json::Value;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::language::Language;
use crate::model::{AnalyserVersion, Content, typography::is_dash};

/// The analyser whose terms the index holds. A search with another analyses content on the spot.
pub const INDEXED: AnalyserVersion = AnalyserVersion::Snowball1;
/// Longer words, such as encoded keys, are cut to this many characters.
const MAX_WORD_CHARS: usize = 64;
/// A longer run of joined words is a path or a table, not a citation.
const MAX_CODE_WORDS: usize = 10;

/// The fields in which a table or a row keeps what a document would have as a heading.
const TITLES: [&str; 3] = ["title", "heading", "name"];

/// Scripts written without spaces get a term for each character.
fn stands_alone(ch: char) -> bool {
    matches!(ch, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{2ffff}')
}

/// Where each word lies in `text`. The `s` of a possessive is no word.
pub fn words(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut words, mut at) = (text.as_bytes(), Vec::with_capacity(text.len() / 4), 0);
    let joins = |ch: &char| {
        (ch.is_alphanumeric() || is_combining_mark(*ch) || *ch == '\u{ad}') && !stands_alone(*ch)
    };
    while let Some(first) = text[at..].chars().next() {
        let start = at;
        at += first.len_utf8();
        if !first.is_alphanumeric() {
            continue;
        }
        while !stands_alone(first) {
            at += bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            match text[at..].chars().next().filter(|ch| !ch.is_ascii() && joins(ch)) {
                Some(ch) => at += ch.len_utf8(),
                None => break,
            }
        }
        let owner = || text[..start].strip_suffix(['\'', '’']);
        if !(matches!(bytes[start..at], [b's' | b'S'])
            && owner().is_some_and(|owner| owner.ends_with(char::is_alphanumeric)))
        {
            words.push(start..at);
        }
    }
    words
}

/// A word in lower case, without accents. It is never empty, and holds no white space.
pub fn plain(word: &str) -> String {
    if word.is_ascii() {
        return word[..word.len().min(MAX_WORD_CHARS)].to_ascii_lowercase();
    }
    let kept = |ch: &char| !matches!(ch, '\u{300}'..='\u{36f}' | '\u{ad}') && !ch.is_whitespace();
    let letters = word.nfkd().filter(kept).flat_map(char::to_lowercase).take(MAX_WORD_CHARS);
    let plain = String::from_iter(letters).replace('ß', "ss").replace('œ', "oe").replace('æ', "ae");
    if plain.is_empty() { "_".into() } else { plain }
}

/// The term of a word in a text of `language`.
pub fn term(version: AnalyserVersion, language: Language, word: &str) -> String {
    match version {
        AnalyserVersion::Snowball1 => language.stem(&plain(word)),
        #[cfg(test)]
        AnalyserVersion::Test => plain(word),
    }
}

/// The terms of a text that is known to be English.
pub fn terms(text: &str) -> Vec<String> {
    words(text).into_iter().map(|word| Language::English.stem(&plain(&text[word]))).collect()
}

/// Where each code lies: words joined by marks, with a digit among them, such as `AC-2(1)`.
pub fn codes<'a>(
    text: &'a str,
    words: &'a [Range<usize>],
) -> impl Iterator<Item = &'a [Range<usize>]> {
    let runs = words.chunk_by(move |one, next| {
        let gap = &text.as_bytes()[one.end..next.start];
        gap != b" "
            && (matches!(gap, b"." | b"/" | b"(" | b")(" | b").")
                || text[one.end..next.start].parse().is_ok_and(is_dash))
    });
    runs.filter(move |run| {
        let has_digit =
            |word: &Range<usize>| text[word.clone()].bytes().any(|it| it.is_ascii_digit());
        (2..=MAX_CODE_WORDS).contains(&run.len()) && run.iter().any(has_digit)
    })
}

/// The term of a whole code: `AC-02(1)` gives `ac.2.1`.
pub fn code_term(text: &str, code: &[Range<usize>]) -> String {
    let parts = code.iter().map(|word| {
        let plain = plain(&text[word.clone()]);
        // The zeros of `0.05` count; those of `AC-02` are padding.
        match plain.trim_start_matches('0') {
            rest if rest.is_empty() || text[..word.start].ends_with('.') => plain,
            rest => rest.into(),
        }
    });
    Vec::from_iter(parts).join(".")
}

#[derive(Clone, Copy)]
struct Word {
    tells: Option<Language>,
    /// Its term in each language, once that has been needed.
    terms: [u32; Language::ALL.len()],
}

const NOT_STEMMED: u32 = u32::MAX;

/// The terms of one content, by their numbers in the analyser.
pub struct Analysed {
    pub language: Language,
    /// One for each word, in order. Their count is the content's length.
    pub words: Vec<u32>,
    pub codes: Vec<u32>,
}

/// Remembers the words that it has met, since stemming is most of the work.
pub struct Analyser {
    version: AnalyserVersion,
    /// A word that fits is its own key, which spares a lookup in memory.
    short_words: HashMap<[u64; 2], Word>,
    long_words: HashMap<Box<str>, Word>,
    terms: Vec<Box<str>>,
    numbers: HashMap<Box<str>, u32>,
}

impl Analyser {
    pub fn new(version: AnalyserVersion) -> Self {
        Self {
            version,
            short_words: HashMap::default(),
            long_words: HashMap::default(),
            terms: Vec::new(),
            numbers: HashMap::default(),
        }
    }

    /// The terms of a passage's text and title; without text, those of every string in its data.
    pub fn content(&mut self, content: &Content) -> Analysed {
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
        self.texts(&texts)
    }

    pub fn texts(&mut self, texts: &[&str]) -> Analysed {
        let (mut met, mut found) = (Vec::new(), Vec::new());
        for text in texts {
            let words = words(text);
            met.extend(words.iter().map(|word| &text[word.clone()]).map(|it| (it, *self.word(it))));
            found.extend(codes(text, &words).map(|code| self.number(code_term(text, code))));
        }
        let language = Language::elected(met.iter().filter_map(|(_, word)| word.tells));
        let words = met.into_iter().map(|(text, word)| match word.terms[language as usize] {
            NOT_STEMMED => {
                let number = self.number(term(self.version, language, text));
                self.word(text).terms[language as usize] = number;
                number
            }
            number => number,
        });
        Analysed { language, words: words.collect(), codes: found }
    }

    /// Every term so far, by its number.
    pub fn terms(&self) -> &[Box<str>] {
        &self.terms
    }

    pub fn spelt<'a>(&'a self, numbers: &'a [u32]) -> impl Iterator<Item = &'a str> {
        numbers.iter().map(|number| &*self.terms[*number as usize])
    }

    #[inline]
    fn word(&mut self, text: &str) -> &mut Word {
        let new = || Word { tells: Language::told_by(text, &plain(text)), terms: [NOT_STEMMED; 3] };
        if text.len() > 16 {
            return self.long_words.entry(text.into()).or_insert_with(new);
        }
        // No word holds a zero byte, so none is mistaken for a shorter one.
        let key = text.bytes().fold(0u128, |key, byte| key << 8 | u128::from(byte));
        self.short_words.entry([(key >> 64) as u64, key as u64]).or_insert_with(new)
    }

    fn number(&mut self, term: String) -> u32 {
        *self.numbers.entry(term.into()).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            self.terms.len() as u32 - 1
        })
    }
}
