//! The tool of the extractive playbook: which sentences best cover a question, and whether they do.
//!
//! It compares words, and understands nothing. So it errs towards saying that they do not.

use std::{cmp::Reverse, collections::BTreeSet};

use serde_json::{Value as Json, json};

use super::{ProblemSpec, problem::Expected, sentences::sentences};
use crate::{
    decide::playbook::{Tool, ToolCall, ToolError, ToolErrorClass, ToolInfo},
    model::Result,
    rules::Figures,
    search::{terms, words},
};

/// The version of the playbook and its tool. Any change to what they record needs a new one.
pub const RUNTIME: &str = "extractive/1";

/// A sentence that opens with one of these carries on the one before.
const PRONOUNS: &str = "he it its she such that their these they this those";

/// Words that say nothing about a topic.
const FUNCTION_WORDS: &str = "a about according after all an and any are as at based be been before \
    being but by can could did do does for from had has have he her his how i if in into is it its \
    many may me might much must my of on or our please shall she should so supported than that the \
    their them then there these they this those to under us using was we were what when where which \
    who whom whose why will with within would you your";
/// These open an instruction, and are no part of its topic.
const INSTRUCTIONS: &str = "answer cite describe determine explain find give identify list quote \
    report return say show state summarise summarize tell";
/// After "the", these mean the corpus itself.
const THE_CORPUS: &str = "corpus documents evidence sources text";
/// These ask for a length of time, which a sentence gives by naming one of `TIME_UNITS`.
const DURATIONS: &str = "duration long period";
const TIME_UNITS: &str = "second minute hour day week month year";

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The words of `text` that bear on its topic, in lower case. "IT" and "US" do.
fn topic(text: &str) -> Vec<String> {
    let written = Vec::from_iter(words(text).into_iter().map(|range| &text[range]));
    let all = Vec::from_iter(written.iter().map(|word| word.to_lowercase()));
    let has_case = text.contains(char::is_lowercase);
    let bears = |(at, word): &(usize, &String)| {
        let is_acronym = has_case && word.len() > 1 && !written[*at].contains(char::is_lowercase);
        let is_frame = match at.checked_sub(1) {
            None => is_in(INSTRUCTIONS, word),
            Some(before) => all[before] == "the" && is_in(THE_CORPUS, word),
        };
        is_acronym || !(is_frame || is_in(FUNCTION_WORDS, word))
    };
    all.iter().enumerate().filter(bears).map(|(_, word)| word.clone()).collect()
}

/// A heading or a question and what follows it, or a statement and its continuation. Any other
/// two could cover a question between them, with neither answering it.
fn belong_together(first: &str, second: &str) -> bool {
    let opening = words(second).into_iter().next().map(|word| second[word].to_lowercase());
    !first.trim_end_matches(['"', '\'', '”', '’', ')']).ends_with(['.', '!', '。', '！'])
        || opening.is_some_and(|word| is_in(PRONOUNS, &word))
}

/// A word of the question.
struct Asked {
    word: String,
    term: String,
    /// False if only `expected.subject` has it.
    in_description: bool,
}

impl Asked {
    fn is_duration(&self) -> bool {
        is_in(DURATIONS, &self.word)
    }
}

pub struct Extract {
    asked: Vec<Asked>,
    time_units: Vec<String>,
    expected: Expected,
}

/// A run of sentences in one hit.
struct Candidate<'a> {
    address: &'a str,
    chunk: &'a str,
    quote: &'a str,
    sentences: usize,
    /// For each word of the question, whether the quote covers it.
    covered: Vec<bool>,
}

impl Extract {
    pub fn new(spec: &ProblemSpec) -> Result<Self> {
        let expected = spec.expected()?;
        let (mut asked, mut seen) = (Vec::new(), BTreeSet::new());
        for (text, in_description) in [(&spec.description, true), (&expected.subject, false)] {
            for word in topic(text) {
                let term = terms(&word).concat();
                asked.extend(seen.insert(term.clone()).then_some(Asked {
                    word,
                    term,
                    in_description,
                }));
            }
        }
        Ok(Self { asked, time_units: terms(TIME_UNITS), expected })
    }

    pub fn query(&self) -> String {
        Vec::from_iter(self.asked.iter().map(|asked| asked.word.as_str())).join(" ")
    }

    fn candidates<'a>(&self, hit: &'a Json) -> Vec<Candidate<'a>> {
        let [address, chunk] = ["address", "text"].map(|key| hit[key].as_str().unwrap_or_default());
        let sentences = sentences(chunk);
        let pairs = sentences
            .windows(2)
            .filter(|two| belong_together(&chunk[two[0].clone()], &chunk[two[1].clone()]));
        let runs = sentences.windows(1).chain(pairs);
        let candidate = |run: &[std::ops::Range<usize>]| {
            let quote = &chunk[run[0].start..run[run.len() - 1].end];
            let held = BTreeSet::from_iter(terms(quote));
            let gives_time = self.time_units.iter().any(|unit| held.contains(unit));
            let covers =
                |asked: &Asked| held.contains(&asked.term) || (asked.is_duration() && gives_time);
            let covered = self.asked.iter().map(covers).collect();
            Candidate { address, chunk, quote, sentences: run.len(), covered }
        };
        runs.map(candidate).collect()
    }

    /// More than half of all the words, and at least half of the description's own, so that a
    /// subject cannot stand in for the question. A length of time alone is about nothing.
    fn is_relevant(&self, covered: &[bool]) -> bool {
        let count = |of: fn(&Asked) -> bool| {
            let chosen =
                Vec::from_iter(self.asked.iter().zip(covered).filter(|(asked, _)| of(asked)));
            (chosen.iter().filter(|(_, covered)| **covered).count(), chosen.len())
        };
        let (all, own) = (count(|_| true), count(|asked| asked.in_description));
        2 * all.0 > all.1 && 2 * own.0 >= own.1 && count(|asked| !asked.is_duration()).0 > 0
    }

    /// The expectations that the quote, or for the subject its chunk, does not bear out.
    fn unmet(&self, Candidate { chunk, quote, .. }: &Candidate) -> Vec<String> {
        let Expected { subject, unanswerable, statements, .. } = &self.expected;
        let mut unmet = Vec::from_iter(statements.iter().filter(|it| !states(quote, it)).cloned());
        let (held, about) = (BTreeSet::from_iter(terms(chunk)), terms(&topic(subject).join(" ")));
        if !about.is_empty()
            && 2 * about.iter().filter(|term| held.contains(*term)).count() <= about.len()
        {
            unmet.push(subject.clone());
        }
        unmet.extend(unanswerable.then(|| "no answer".into()));
        unmet
    }
}

/// Whether `quote` has the words of `statement` in order, function words aside, and its numbers.
fn states(quote: &str, statement: &str) -> bool {
    // The leading article keeps a first word from being taken for an instruction.
    let topical = |text: &str| terms(&topic(&format!("a {text}")).join(" "));
    let holds = |held: Vec<String>, wanted: Vec<String>| {
        !wanted.is_empty() && held.windows(wanted.len()).any(|run| run == wanted)
    };
    let mut figures = Figures::default();
    figures.add(quote);
    figures.strangers(statement).is_empty()
        && (holds(terms(quote), terms(statement)) || holds(topical(quote), topical(statement)))
}

impl Tool for Extract {
    fn info(&self) -> ToolInfo {
        ToolInfo::new("extract", RUNTIME.trim_start_matches("extractive/"))
    }

    fn call(&self, call: &ToolCall) -> std::result::Result<Json, ToolError> {
        let hits = call.arguments["passages"].as_array().into_iter().flatten();
        // Of equals, the first is from the better hit.
        let best = hits.flat_map(|hit| self.candidates(hit)).min_by_key(|candidate| {
            let covered = candidate.covered.iter().filter(|covered| **covered).count();
            (Reverse((self.is_relevant(&candidate.covered), covered)), candidate.sentences)
        });
        let best =
            best.ok_or_else(|| ToolError::new(ToolErrorClass::Arguments, "there is no text"))?;
        let unmatched = self.asked.iter().zip(&best.covered).filter(|(_, covered)| !**covered);
        Ok(json!({
            "address": best.address,
            "quote": best.quote,
            "relevant": self.is_relevant(&best.covered),
            "unmatched": Vec::from_iter(unmatched.map(|(asked, _)| &asked.word)),
            "unmet": self.unmet(&best),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_frame_of_a_question_is_no_part_of_its_topic() {
        assert_eq!(topic("State the fee supported by the evidence."), ["fee"]);
        assert_eq!(
            topic("Which state keeps evidence for the US?"),
            ["state", "keeps", "evidence", "us"]
        );
    }

    #[test]
    fn a_statement_must_stand_in_order_and_with_its_own_numbers() {
        let quote = "Records are not kept for 3.5 years in May, and keys for seven days.";
        for statement in ["3.5 years", "keys seven days", "record is not kept", "May"] {
            assert!(states(quote, statement), "{statement}");
        }
        for statement in ["5 years", "seven years", "records are kept", "3", "", "ten"] {
            assert!(!states(quote, statement), "{statement}");
        }
    }
}
