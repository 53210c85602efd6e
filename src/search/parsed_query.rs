//! What a query asks for. Any change here moves scores, and needs a new `AnalyserVersion`.

use std::collections::BTreeMap;

use super::{
    analyser::{self, Analysed, Analyser},
    language::Language,
};
use crate::model::{AnalyserVersion, Content, citation};

/// They frame a question. Standards seldom use them, so they would count as rare and telling.
const QUESTION_WORDS: &str = "what which who whom whose how why when where can could would do does did you your i we my our please";

/// A query of codes alone looks them up. Each then counts this many times for each of its words,
/// so that a long passage with `AC-2(1)` outranks a short one with `AC-1(2)`.
const LOOKUP_WEIGHT: u32 = 8;

/// A word's term in each language. A passage has one language, so it holds at most one of them.
pub type Stems = [String; Language::ALL.len()];

#[derive(Default)]
pub struct ParsedQuery {
    /// Each word and code, with how often the query has it. Scores are summed in this order.
    pub terms: BTreeMap<Stems, u32>,
    /// Runs of words that a hit must hold.
    pub phrases: Vec<Vec<Stems>>,
    /// The citation key of each code, which a paragraph's own number may have, and its weight.
    pub numbers: BTreeMap<String, u32>,
}

impl ParsedQuery {
    /// Only a pair of double quotes means anything. A lone one is punctuation, like all the rest.
    pub fn parse(query: &str, version: AnalyserVersion) -> Self {
        let (mut asked, mut framing) = (Self::default(), Vec::new());
        let parts: Vec<_> = query.split(['"', '“', '”']).collect();
        let is_lookup = parts.iter().all(|part| {
            let words = analyser::words(part);
            analyser::codes(part, &words).map(<[_]>::len).sum::<usize>() == words.len()
        });
        for (index, part) in parts.iter().enumerate() {
            let (words, quoted) =
                (analyser::words(part), index % 2 == 1 && index + 1 < parts.len());
            let mut phrase = Vec::new();
            for word in words.iter().map(|word| &part[word.clone()]) {
                // `WHO` and `CAN` are names.
                let is_name = word.len() > 1 && !word.contains(char::is_lowercase);
                let frames = QUESTION_WORDS.split(' ').any(|it| it.eq_ignore_ascii_case(word));
                if frames && !quoted && !is_name { &mut framing } else { &mut phrase }
                    .push(Language::ALL.map(|language| analyser::term(version, language, word)));
            }
            asked.count(phrase.iter().cloned());
            asked.phrases.extend(Some(phrase).filter(|phrase| quoted && !phrase.is_empty()));
            for code in analyser::codes(part, &words) {
                let term = analyser::code_term(part, code);
                let weight = if is_lookup { LOOKUP_WEIGHT * code.len() as u32 } else { 1 };
                *asked.terms.entry(Language::ALL.map(|_| term.clone())).or_default() += weight;
                let typed = &part[code[0].start..code[code.len() - 1].end];
                asked.numbers.insert(citation::paragraph_key(typed), weight);
            }
        }
        if asked.terms.is_empty() {
            asked.count(framing);
        }
        asked
    }

    fn count(&mut self, terms: impl IntoIterator<Item = Stems>) {
        terms.into_iter().for_each(|term| *self.terms.entry(term).or_default() += 1);
    }

    pub fn has_phrases_in(&self, content: &Content, analyser: &mut Analyser) -> bool {
        let Analysed { language, words, .. } = analyser.content(content);
        self.phrases.iter().all(|phrase| {
            let terms = || phrase.iter().map(|word| word[language as usize].as_str());
            words.windows(phrase.len()).any(|run| terms().eq(analyser.spelt(run)))
        })
    }
}
