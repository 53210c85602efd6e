//! What a query asks for. Any change here moves scores, and needs a new `AnalyserVersion`.

use std::collections::BTreeMap;

use super::{
    analyser::{Analysed, Analyser, texts_of},
    language::Language,
    words::{self, code_term, codes, is_joining},
};
use crate::model::{AnalyserVersion, Content, citation, vocabulary::is_among};

/// They frame a question. Standards seldom use them, so they would count as rare and telling.
const QUESTION_WORDS: &str = "what which who whom whose how why when where can could would do does did you your i we my our please";
pub const QUOTES: [char; 3] = ['"', '“', '”'];
/// The second analyser also drops these.
const ASKING_WORDS: &str = "me am there should might regarding tell explain clarify elaborate";
/// And these after "you", as in "can you provide".
const REQUESTS: &str = "provide outline detail specify describe give list offer confirm";
/// What an English word that only joins others counts for, and a word with a digit.
const JOINING_WEIGHT: f64 = 0.1;
const FIGURE_WEIGHT: f64 = 1.5;

/// A query of codes alone looks them up. Each then counts this many times for each of its words,
/// so that a long passage with `AC-2(1)` outranks a short one with `AC-1(2)`.
const LOOKUP_WEIGHT: u32 = 8;

/// A word's term in each language. A passage has one language, so it holds at most one of them.
pub type Stems = Vec<String>;

pub struct Term {
    /// As it was first typed. Empty for a code.
    pub word: String,
    pub stems: Stems,
    pub weight: f64,
}

pub struct ParsedQuery {
    version: AnalyserVersion,
    languages: Vec<Language>,
    /// Each word and code. Scores are summed in this order.
    pub terms: Vec<Term>,
    /// Runs of words that a hit must hold.
    pub phrases: Vec<Vec<Stems>>,
    /// For the second analyser, each of those as it must stand.
    quotations: Vec<Vec<String>>,
    /// The citation key of each code, which a paragraph's own number may have, and its weight.
    pub numbers: BTreeMap<String, u32>,
    /// The words that do more than join others, in order, by their places in `terms`.
    pub words: Vec<usize>,
    /// Those that stand side by side, in the query or in a wording that it means.
    pub pairs: Vec<[usize; 2]>,
}

/// `WHO`, `CAN` and `IT` are names.
fn is_name(word: &str) -> bool {
    word.len() > 1 && !word.contains(char::is_lowercase)
}

fn weight_of(word: &str) -> f64 {
    match word.contains(|it: char| it.is_ascii_digit()) {
        true => FIGURE_WEIGHT,
        false if !is_name(word) && is_among(words::ENGLISH_JOINING, word) => JOINING_WEIGHT,
        false => 1.0,
    }
}

impl ParsedQuery {
    /// Only a pair of double quotes means anything. A lone one is punctuation, like all the rest.
    pub fn parse(query: &str, version: AnalyserVersion, languages: &[Language]) -> Self {
        let mut asked = Self {
            version,
            languages: languages.into(),
            terms: Vec::new(),
            phrases: Vec::new(),
            quotations: Vec::new(),
            numbers: BTreeMap::new(),
            words: Vec::new(),
            pairs: Vec::new(),
        };
        let is_first_version = version == AnalyserVersion::Snowball1;
        let parts: Vec<_> = query.split(QUOTES).collect();
        let is_lookup = parts.iter().all(|part| {
            let words = version.words(part);
            codes(part, &words).map(<[_]>::len).sum::<usize>() == words.len()
        });
        let mut typed = Vec::new();
        let mut framing = Vec::new();
        let mut coded = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let words = version.words(part);
            let is_quoted = index % 2 == 1 && index + 1 < parts.len() && !words.is_empty();
            let spelt = || words.iter().map(|word| &part[word.clone()]);
            for (before, word) in [""].into_iter().chain(spelt()).zip(spelt()) {
                let asks = || {
                    is_among(ASKING_WORDS, word)
                        || is_among("you please", before) && is_among(REQUESTS, word)
                };
                let frames = is_among(QUESTION_WORDS, word) || !is_first_version && asks();
                if frames && !is_quoted && !is_name(word) { &mut framing } else { &mut typed }
                    .push(word);
            }
            if is_quoted {
                asked.phrases.push(spelt().map(|word| asked.stems(word)).collect());
                asked.quotations.extend((!is_first_version).then(|| words::exact(part)));
            }
            for code in codes(part, &words) {
                let weight = if is_lookup { LOOKUP_WEIGHT * code.len() as u32 } else { 1 };
                coded.push((code_term(part, code), weight));
                asked.numbers.insert(
                    citation::paragraph_key(&part[code[0].start..code[code.len() - 1].end]),
                    weight,
                );
            }
            coded.extend(
                words::signed(part, &words)
                    .into_iter()
                    .filter(|_| !is_first_version)
                    .map(|term| (term, 1)),
            );
        }
        asked.count(if typed.is_empty() { &framing } else { &typed }, coded);
        asked
    }

    pub fn stems(&self, word: &str) -> Stems {
        self.languages.iter().map(|language| self.version.term(*language, word)).collect()
    }

    fn count(&mut self, words: &[&str], codes: Vec<(String, u32)>) {
        let is_first_version = self.version == AnalyserVersion::Snowball1;
        // No key depends on `languages`, which texts out of view can lengthen.
        let key = |word: &str| {
            if is_first_version { self.stems(word) } else { vec![self.version.plain(word)] }
        };
        let mut counted: BTreeMap<Stems, (&str, u32)> = BTreeMap::new();
        words.iter().for_each(|word| counted.entry(key(word)).or_insert((word, 0)).1 += 1);
        for (code, weight) in codes {
            counted.entry(vec![code; if is_first_version { 3 } else { 1 }]).or_insert(("", 0)).1 +=
                weight;
        }
        let places: BTreeMap<&Stems, usize> = counted.keys().zip(0..).collect();
        let telling =
            words.iter().filter(|word| !is_first_version && !is_joining(&self.version.plain(word)));
        let in_order = Vec::from_iter(telling.map(|word| places[&key(word)]));
        let terms = counted.into_iter().map(|(key, (word, count))| match word {
            "" => Term { word: String::new(), stems: key, weight: count.into() },
            _ if is_first_version => Term { word: word.into(), stems: key, weight: count.into() },
            _ => Term {
                word: word.into(),
                stems: self.stems(word),
                weight: f64::from(count).sqrt() * weight_of(word),
            },
        });
        self.terms = terms.collect();
        self.pair(&in_order);
        self.words = in_order;
    }

    fn pair(&mut self, words: &[usize]) {
        self.pairs.extend(
            words.windows(2).map(|pair| [pair[0], pair[1]]).filter(|[one, next]| one != next),
        );
        self.pairs.sort_unstable();
        self.pairs.dedup();
    }

    /// Also asks for a wording that means the same as a part of the query.
    pub fn add_wording<'a>(&mut self, words: impl Iterator<Item = &'a str>, weight: f64) {
        let mut places = Vec::new();
        for word in words.filter(|word| !is_joining(&words::plainer(word))) {
            let stem = self.version.term(Language::English, word);
            let known = self.terms.iter().position(|it| !it.word.is_empty() && it.stems[0] == stem);
            places.push(known.unwrap_or(self.terms.len()));
            let new = known.is_none().then(|| Term {
                word: word.into(),
                stems: self.stems(word),
                weight,
            });
            self.terms.extend(new);
        }
        self.pair(&places);
    }

    /// A word's term in a text of `language`.
    pub fn stem_in<'a>(&self, term: &'a Term, language: Language) -> Option<&'a String> {
        term.stems
            .get(self.languages.iter().position(|it| *it == language)?)
            .filter(|_| !term.word.is_empty())
    }

    pub fn has_phrases_in(&self, content: &Content, analyser: &mut Analyser) -> bool {
        if self.phrases.is_empty() {
            return true;
        }
        if self.version != AnalyserVersion::Snowball1 {
            let texts = Vec::from_iter(texts_of(content).into_iter().map(words::exact));
            return self.quotations.iter().all(|quoted| {
                texts.iter().any(|text| text.windows(quoted.len()).any(|run| run == quoted))
            });
        }
        let Analysed { language, words, .. } = analyser.content(content);
        self.phrases.iter().all(|phrase| {
            let terms = || phrase.iter().map(|word| word[language as usize].as_str());
            words.windows(phrase.len()).any(|run| terms().eq(analyser.spelt(run)))
        })
    }
}
