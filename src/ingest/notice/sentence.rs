//! The grammar of one amending sentence, as the EU and the Commonwealth draft it.
//!
//! A sentence is understood only if every word of it is accounted for.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::operation::{Occurrence, Operation, Verb};
use crate::model::{pattern, vocabulary};

const ORDINAL: &str =
    "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|last";
const NOUN: &str = "article|paragraph|subparagraph|sub-paragraph|point|subpoint|sub-point|item|section|subsection|sub-section|clause|subclause|\
                    rule|regulation|annex|schedule|appendix|chapter|title|part|division|recital|table";
const NUMBER: &str = r"(?:(?:[0-9]+[A-Za-z]{0,3}(?:\.[0-9]+[a-z]?)*|[IVXL]+[a-z]?|[A-Z](?:\.[0-9]+)*)\b(?: ?\([0-9A-Za-z.]{1,6}\))*|(?:\([0-9A-Za-z.]{1,6}\))+)";
/// Stands for quoted words, by their place among the instruction's.
const WORDS: &str = r"(?:(?:the|an?) (?:\p{Ll}+ ){1,2})?⟦([0-9]+)⟧";

fn compiled(pattern: &str) -> Regex {
    let pattern = pattern
        .replace("ORDINAL", ORDINAL)
        .replace("NOUN", NOUN)
        .replace("NUMBER", NUMBER)
        .replace("WORDS", WORDS);
    Regex::new(&pattern).expect("a valid regex")
}

macro_rules! grammar {
    ($pattern:literal) => {
        LazyLock::new(|| compiled($pattern))
    };
}

/// The steps that `in paragraph 2, point (b) of the first subparagraph` names, outermost first.
pub fn steps(phrase: &str, quoted: &[String]) -> Option<Vec<String>> {
    static STEP: LazyLock<Regex> = grammar!(
        r"^(?:(?i:the) )?(?:(?<counts>(?i:ORDINAL)(?:(?:,| and|, and) (?:the )?(?:ORDINAL))*) (?<counted>subparagraph|paragraph|sentence|indent)s?|(?<cited>(?i:NOUN)(?:e?s)? ?NUMBER(?:(?:,| and|, and| to) NUMBER)*)|(?<lead>introductory (?:wording|sentence|part|phrase|words|text|paragraph)|opening words)|(?<title>title|heading|shoulder note|marginal note)|definition of ⟦(?<term>[0-9]+)⟧|(?<annex>Annex|Schedule)\b|(?<table>table)\b|(?:row|entry|line) (?:No )?(?<row>NUMBER)|(?<none>[Aa]nnexes|English language text))"
    );
    static JOINT: LazyLock<Regex> =
        pattern!(r"^\s*(?:(?<outer>of|to|in|under|set out in)\s+|,\s*(?:(?i:in)\s+)?|$)");
    let mut rest = phrase.trim().trim_start_matches([',', ' ']);
    rest = ["in ", "In ", "to "].iter().find_map(|it| rest.strip_prefix(it)).unwrap_or(rest);
    let mut all = Vec::new();
    // Where the steps start that the next one encloses.
    let mut start = 0;
    while !rest.is_empty() {
        let found = STEP.captures(rest)?;
        let text = |name: &str| found.name(name).map(|it| it.as_str());
        let step = if let Some(counts) = text("counts") {
            let numbers = counts.split([' ', ',']).filter_map(|it| {
                vocabulary::ordinal(it)
                    .map(|it| it.to_string())
                    .or((it == "last").then(|| it.into()))
            });
            Some(format!(
                "{} #{}",
                text("counted")?.replace("subparagraph", "paragraph"),
                Vec::from_iter(numbers).join(" #")
            ))
        } else if let Some(row) = text("row") {
            Some(format!("row {row}"))
        } else if let Some(term) = text("term") {
            Some(format!("\"{}\"", quoted.get(term.parse::<usize>().ok()?)?))
        } else {
            let named = text("lead").map(|_| "lead-in").or(text("title").map(|_| "heading"));
            text("cited").or(text("annex")).or(text("table")).or(named).map(String::from)
        };
        all.splice(start..start, step);
        rest = &rest[found[0].len()..];
        let joint = JOINT.captures(rest);
        if joint.as_ref().is_none_or(|it| it.name("outer").is_none()) {
            start = all.len();
        }
        rest = rest[joint.map_or(0, |it| it[0].len())..].trim_start();
    }
    Some(all)
}

pub enum Reading {
    /// It only says where the instructions beneath it apply.
    Scope(Vec<String>),
    Operations(Vec<Operation>),
}

pub struct Sentence<'a> {
    pub quoted: &'a [String],
    /// The text that follows it.
    pub quotation: &'a str,
    pub outer: &'a [String],
}

impl Sentence<'_> {
    fn at(&self, phrases: &[&str]) -> Option<Vec<String>> {
        let mut at = self.outer.to_vec();
        for phrase in phrases {
            at.extend(steps(phrase, self.quoted)?);
        }
        Some(at)
    }

    pub fn read(&self, words: &str) -> Option<Reading> {
        static SCOPE: LazyLock<Regex> = pattern!(
            r"^(.*?),? ?\b(?:is|are|shall be) (?:hereby |further )?(?:amended|corrected)(?: as follows)?(.*)$"
        );
        static ACTIVE: LazyLock<Regex> = pattern!(
            r"^(.*?),? ?\b((?:by (?:substitut|insert|delet|omitt|add)ing|[Ff]or|[Aa]fter|[Bb]efore|[Oo]mit|[Aa]t the end)\b.*)$"
        );
        if let Some(at) = self.at(&[words]) {
            return Some(Reading::Scope(at));
        }
        let (subject, rest) = SCOPE.captures(words).map_or(("", words), |it| {
            (it.get(1).map_or("", |it| it.as_str()), it.get(2).map_or("", |it| it.as_str()))
        });
        if let Some(at) = self.at(&[subject, rest]) {
            return Some(Reading::Scope(at));
        }
        let active = || {
            let found = ACTIVE.captures(rest)?;
            self.active(self.at(&[subject, &found[1]])?, &found[2])
        };
        self.passive(words).map(|it| vec![it]).or_else(active).map(Reading::Operations)
    }

    fn words(&self, found: &Captures, group: usize) -> Option<String> {
        self.quoted.get(found.get(group)?.as_str().parse::<usize>().ok()?).cloned()
    }

    fn following(&self) -> Option<String> {
        (!self.quotation.is_empty()).then(|| self.quotation.into())
    }

    /// `paragraph 2 is replaced by the following`.
    fn passive(&self, words: &str) -> Option<Operation> {
        static SENTENCE: LazyLock<Regex> = pattern!(
            r"^(.*?),? \b(?:is|are|shall be) (?:hereby )?(replaced|deleted|repealed|inserted|added|renumbered)\b ?(.*)$"
        );
        static FOLLOWING: LazyLock<Regex> = grammar!(
            r"^(.*?),? ?\b(?i:the) following(?: new)?(?: (?<ordinal>ORDINAL))?(?: (?<noun>(?i:NOUN|sentence|indent|definition|word|text|row|line|entry|entrie))(?:e?s)?(?: NUMBER(?:(?:,| and| to) NUMBER)*)?)?$"
        );
        static QUOTED: LazyLock<Regex> = grammar!(r"^(.*?),? ?(?i)WORDS$");
        static BY: LazyLock<Regex> = grammar!(r"^(?:by|with) WORDS$");
        static BESIDE: LazyLock<Regex> = pattern!(r"^(.*?),? ?\b(?i:(after|before)) (.*)$");
        static ONLY_WORDS: LazyLock<Regex> = grammar!(r"^WORDS$");
        static AS_FOLLOWS: LazyLock<Regex> =
            pattern!(r"\b[Aa]n? (?:new )?(\w+ is (?:added|inserted).*?),? as follows$");
        let words = AS_FOLLOWS.replace(words, "the following $1");
        let found = SENTENCE.captures(&words)?;
        let (subject, verb, rest) = (&found[1], &found[2], &found[3]);
        let (subject, rest, r#where) = match without_everywhere(subject) {
            Some(subject) => (subject, rest.to_string(), Some(Occurrence::Everywhere)),
            None => match without_everywhere(rest) {
                Some(rest) => (subject.to_string(), rest, Some(Occurrence::Everywhere)),
                None => (subject.to_string(), rest.to_string(), None),
            },
        };
        if let Some(old) =
            QUOTED.captures(&subject).filter(|_| !subject.ends_with("definition of ⟦0⟧"))
        {
            let base = Operation { at: self.at(&[&old[1]])?, r#where, ..Operation::default() };
            let words = self.words(&old, 2);
            return Some(match verb {
                "replaced" => {
                    Operation { old: words, new: self.words(&BY.captures(&rest)?, 1), ..base }
                }
                "deleted" if rest.is_empty() => {
                    Operation { verb: Verb::Delete, old: words, ..base }
                }
                "added" if ["", "at the end"].contains(&&*rest) => {
                    Operation { verb: Verb::Add, new: words, runs_on: true, ..base }
                }
                "inserted" | "added" => {
                    let beside = BESIDE.captures(&rest).filter(|it| it[1].is_empty())?;
                    beside_words(
                        Operation { new: words, ..base },
                        &beside[2],
                        self.words(&ONLY_WORDS.captures(&beside[3])?, 1),
                    )
                }
                _ => return None,
            });
        }
        Some(match verb {
            "replaced"
                if FOLLOWING.captures(&rest).is_some_and(|it| ["by", "with"].contains(&&it[1])) =>
            {
                Operation {
                    at: self.at(&[&subject])?,
                    new: Some(self.following()?),
                    ..Operation::default()
                }
            }
            "deleted" | "repealed" if rest.is_empty() => Operation {
                verb: Verb::Delete,
                at: self.at(&[&subject]).filter(|it| !it.is_empty())?,
                ..Operation::default()
            },
            "renumbered" => {
                let new = rest.trim_start_matches("as ").rsplit(' ').next().map(String::from);
                Operation {
                    verb: Verb::Renumber,
                    at: self.at(&[&subject])?,
                    new,
                    ..Operation::default()
                }
            }
            "inserted" | "added" => {
                let found = FOLLOWING.captures(&subject)?;
                let noun = found.name("noun").map_or("", |it| it.as_str());
                let mut operation = Operation {
                    verb: if verb == "added" { Verb::Add } else { Verb::Insert },
                    new: Some(self.following()?),
                    runs_on: noun == "sentence" || noun == "word",
                    ..Operation::default()
                };
                let place = format!(
                    "{}, {}",
                    &found[1],
                    rest.trim_start_matches("at the end").trim_start_matches(" of")
                );
                let place = place.trim_matches([',', ' ']).replace(", to ", ", in ");
                match BESIDE.captures(&place) {
                    Some(beside) => {
                        operation.at = self.at(&[&beside[1]])?;
                        *(if beside[2].eq_ignore_ascii_case("after") {
                            &mut operation.after
                        } else {
                            &mut operation.before
                        }) = Some(steps(&beside[3], self.quoted)?);
                    }
                    None => operation.at = self.at(&[&place])?,
                }
                // `The following third subparagraph` comes after the second.
                if let Some(place) = found
                    .name("ordinal")
                    .and_then(|it| vocabulary::ordinal(it.as_str()))
                    .filter(|_| !operation.runs_on)
                {
                    match place {
                        1 => operation.before = Some(vec!["paragraph #1".into()]),
                        _ => operation.after = Some(vec![format!("paragraph #{}", place - 1)]),
                    }
                }
                operation
            }
            _ => return None,
        })
    }

    /// `by substituting for the words A the words B`, and `for A substitute B`.
    fn active(&self, at: Vec<String>, words: &str) -> Option<Vec<Operation>> {
        static PAIRS: LazyLock<Regex> =
            grammar!(r"^by substituting for WORDS and WORDS WORDS and WORDS(?: respectively)?$");
        static REPLACE: LazyLock<Regex> = grammar!(
            r"^(?:(?:by substituting for|(?i:for|omit)|by (?:deleting|omitting)) )(?:WORDS|the (full stop|comma|semicolon)),?(?: (?:and )?(?:substitut(?:e|ing)|read))? (?:WORDS|an? (full stop|comma|semicolon))$"
        );
        static FOR: LazyLock<Regex> = grammar!(r"^by substituting WORDS for WORDS$");
        static DELETE: LazyLock<Regex> =
            grammar!(r"^(?:by deleting|by omitting|(?i:omit)) (?:WORDS|(.+))$");
        static BESIDE: LazyLock<Regex> =
            grammar!(r"^(?:by inserting )?(?i:(after|before)) WORDS,?(?: insert)? WORDS$");
        static AT_END: LazyLock<Regex> = grammar!(r"^(?:by (?:inserting|adding)|insert)? ?WORDS$");
        static PROVISION: LazyLock<Regex> = grammar!(
            r"^(?:by inserting |by substituting )?(?i:(after|before|for)) (.*?),? (?:the following(?: new)?(?: \p{L}+)?|insert|substitute)$"
        );
        static END: LazyLock<Regex> =
            pattern!(r",? ?(?:appearing )?(?i:at) the end(?: of the \w+)?,?");
        let (words, excepted) = words.split_once(" except ").unwrap_or((words, ""));
        let excepted = excepted.split(", and ").filter(|it| !it.is_empty());
        let except = excepted
            .map(|it| steps(it, self.quoted).filter(|it| !it.is_empty()))
            .collect::<Option<_>>()?;
        let everywhere = without_everywhere(words);
        let r#where = everywhere
            .as_ref()
            .map(|_| Occurrence::Everywhere)
            .or(END.is_match(words).then_some(Occurrence::End));
        let words = END.replace(everywhere.as_deref().unwrap_or(words), "");
        let words = words.trim();
        let base = Operation { at, r#where, except, ..Operation::default() };
        let mark = |found: &Captures, group: usize| {
            self.words(found, group).or_else(|| {
                let marks = [("full stop", "."), ("comma", ","), ("semicolon", ";")];
                marks
                    .iter()
                    .find(|(name, _)| found.get(group + 1).is_some_and(|it| it.as_str() == *name))
                    .map(|(_, it)| it.to_string())
            })
        };
        if let Some(found) = PAIRS.captures(words) {
            return Some(Vec::from_iter([1, 2].map(|at| Operation {
                old: self.words(&found, at),
                new: self.words(&found, at + 2),
                ..base.clone()
            })));
        }
        let operation = if let Some(found) = REPLACE.captures(words) {
            Operation { old: mark(&found, 1), new: mark(&found, 3), ..base }
        } else if let Some(found) = FOR.captures(words) {
            Operation { new: self.words(&found, 1), old: self.words(&found, 2), ..base }
        } else if let Some(found) = BESIDE.captures(words) {
            beside_words(
                Operation { new: self.words(&found, 3), ..base },
                &found[1],
                self.words(&found, 2),
            )
        } else if let Some(found) =
            AT_END.captures(words).filter(|_| r#where == Some(Occurrence::End))
        {
            Operation {
                verb: Verb::Add,
                new: self.words(&found, 1),
                runs_on: true,
                r#where: None,
                ..base
            }
        } else if let Some(found) = DELETE.captures(words) {
            let inner =
                found.get(2).map_or(Some(Vec::new()), |it| steps(it.as_str(), self.quoted))?;
            Operation {
                verb: Verb::Delete,
                old: self.words(&found, 1),
                at: [base.at.clone(), inner].concat(),
                ..base
            }
        } else {
            let found = PROVISION.captures(words)?;
            let inner = steps(&found[2], self.quoted)?;
            let base = Operation { new: Some(self.following()?), ..base };
            match found[1].to_lowercase().as_str() {
                "for" => Operation { at: [base.at.clone(), inner].concat(), ..base },
                "after" => Operation { verb: Verb::Insert, after: Some(inner), ..base },
                _ => Operation { verb: Verb::Insert, before: Some(inner), ..base },
            }
        };
        Some(vec![operation])
    }
}

fn beside_words(operation: Operation, side: &str, words: Option<String>) -> Operation {
    match side.eq_ignore_ascii_case("after") {
        true => Operation { verb: Verb::Insert, after_words: words, ..operation },
        false => Operation { verb: Verb::Insert, before_words: words, ..operation },
    }
}

/// `words` without their `wherever it appears`, if they have one.
fn without_everywhere(words: &str) -> Option<String> {
    static EVERYWHERE: LazyLock<Regex> = pattern!(
        r"(?i),? ?\(?(?:wherever (?:appearing|occurring|(?:it|they) (?:appears?|occurs?))(?: including in the shoulder notes?)?|in (?:both|each|all) places?(?: (?:where )?(?:it|they) (?:appears?|occurs?))?|throughout(?: the text)?)\)?,?"
    );
    EVERYWHERE.is_match(words).then(|| EVERYWHERE.replace(words, "").trim().into())
}
