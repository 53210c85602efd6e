//! Reads amending instructions as the EU and the Commonwealth draft them.
//!
//! An instruction is understood only if every word of it is accounted for.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};

use super::{
    annexes,
    operation::{Instruction, Occurrence, Operation, Verb},
    quotation,
};
use crate::model::{Paragraph, pattern, vocabulary, words::excerpt};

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

/// What the instructions within a paragraph are aimed at.
#[derive(Clone, Default)]
struct Aim {
    law: Option<String>,
    at: Vec<String>,
    /// They amend another language's text.
    is_foreign: bool,
    is_lost: bool,
    /// It says `as follows`, so each of its items is an instruction.
    is_list: bool,
}

/// The steps that `in paragraph 2, point (b) of the first subparagraph` names, outermost first.
pub fn steps(phrase: &str, quoted: &[String]) -> Option<Vec<String>> {
    static STEP: LazyLock<Regex> = grammar!(
        r"^(?:(?i:the) )?(?:(?<counts>(?i:ORDINAL)(?:(?:,| and|, and) (?:the )?(?:ORDINAL))*) (?<counted>subparagraph|paragraph|sentence|indent)s?|(?<cited>(?i:NOUN)(?:e?s)? ?NUMBER(?:(?:,| and|, and| to) NUMBER)*)|(?<lead>introductory (?:wording|sentence|part|phrase|words|text|paragraph)|opening words)|(?<title>title|heading|shoulder note|marginal note)|definition of ⟦(?<term>[0-9]+)⟧|(?<annex>Annex|Schedule)\b|(?<none>[Aa]nnexes|English language text))"
    );
    static JOINT: LazyLock<Regex> =
        pattern!(r"^\s*(?:(?<outer>of|to|in)\s+|,\s*(?:(?i:in)\s+)?|$)");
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
        } else if let Some(term) = text("term") {
            Some(format!("\"{}\"", quoted.get(term.parse::<usize>().ok()?)?))
        } else {
            let named = text("lead").map(|_| "lead-in").or(text("title").map(|_| "heading"));
            text("cited").or(text("annex")).or(named).map(String::from)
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

/// `text` with each quotation replaced by its number, and those quotations.
pub fn masked(text: &str) -> (String, Vec<String>) {
    static QUOTED: LazyLock<Regex> = pattern!(r#"‘((?:[^’]|’\w)*)’|“([^”]*)”|"([^"]*)""#);
    let mut quoted = Vec::new();
    let masked = QUOTED.replace_all(text, |found: &Captures| {
        quoted.push(found.iter().skip(1).flatten().next().map_or("", |it| it.as_str()).to_string());
        format!("⟦{}⟧", quoted.len() - 1)
    });
    (Vec::from_iter(masked.split_whitespace()).join(" "), quoted)
}

/// The law that `words` name, and the words without it.
pub fn without_law(words: &str) -> (Option<String>, String) {
    static LAW: LazyLock<Regex> = pattern!(
        r"(?:\b(?:of|to|[Ii]n) )?(?:(?:(?:Council|Commission|Delegated|Implementing) )*(?:Regulation|Directive|Decision) (?:\([A-Za-z, ]+\) )?(?:No\.? )?(?<number>[0-9]+/[0-9]+)(?:/[A-Z]+)?(?: of the European Parliament and of the Council)?|[Tt]he (?<name>principal Act|(?:\p{Lu}[\w’'-]* |\([^()]+\) |and |of )+Act,? [0-9]{4}|[0-9]{4} Act|Act of [0-9]{4})(?: \[[^\]]*\]| \(c\. ?[0-9]+\))?(?:, which is referred to as [^,]*,)?)"
    );
    let Some(found) = LAW.captures(words) else { return (None, words.into()) };
    let law = found.name("number").or(found.name("name")).map(|it| it.as_str().to_string());
    (law, Vec::from_iter(LAW.replace(words, " ").split_whitespace()).join(" ").replace(" ,", ","))
}

pub fn read(paragraphs: &[Paragraph]) -> Vec<Instruction> {
    static AMENDS: LazyLock<Regex> = pattern!(
        r"\b(?:is|are|shall be) (?:hereby |further )?(?:amended|corrected|replaced|deleted|inserted|added|renumbered|repealed)\b|\b(?:substitut|insert|omit|delet)(?:e|ing)?\b"
    );
    static BREAK: LazyLock<Regex> = pattern!(
        r#"(?:follow(?:s|ing)[^:\n‘“]{0,80}|insert|substitute)[:—–]\s*(?:[‘“"]|\n)|\n\s*[‘“]"#
    );
    let mut aims: HashMap<&str, Aim> = HashMap::new();
    let mut found: Vec<Instruction> = Vec::new();
    let mut last_law: Option<String> = None;
    // The instruction that points at each annex of the notice, until that annex gives one of its own.
    let mut pointers: Vec<Instruction> = Vec::new();
    let mut quoted_until = 0;
    for (at, paragraph) in paragraphs.iter().enumerate() {
        let id = paragraph.id.as_str();
        if at < quoted_until
            || ["recital-", "preamble", "note-", "header", "title", "closing", "signatures"]
                .iter()
                .any(|it| id.starts_with(it) && !id.starts_with("title-"))
        {
            continue;
        }
        let mut aim =
            paragraph.parent.as_deref().and_then(|it| aims.get(it)).cloned().unwrap_or_default();
        let is_listed = std::mem::take(&mut aim.is_list) && id.ends_with(')');
        if id.starts_with("annex") && aim.law.is_none() {
            let is_named = |it: &&Instruction| {
                it.operation.as_ref().is_err_and(|why| {
                    why.to_lowercase()
                        .replace(' ', "-")
                        .contains(&format!("{}-to-this", id.to_lowercase()))
                })
            };
            aim.law = pointers.iter().find(is_named).and_then(|it| it.law.clone());
        }
        let text = paragraph.content.text.as_deref().unwrap_or_default();
        let cut = BREAK.find(text).map_or(text.len(), |it| {
            it.start() + it.as_str().find([':', '—', '–', '\n']).unwrap_or(0)
        });
        let (head, quotation) = text.split_at(cut);
        let quotation = quotation.trim_start_matches([':', '—', '–', '\n', ' ']);
        let (quotation, taken) = quotation::completed(quotation, &paragraphs[at..]);
        let quotation = quotation.as_str();
        quoted_until = at + 1 + taken;
        let has_children =
            paragraphs.get(at + 1).is_some_and(|it| it.parent.as_deref() == Some(id));
        // A title may stand above it, and a line such as `X is amended as follows:` too.
        let lines = Vec::from_iter(head.lines().filter(|it| !it.trim().is_empty()).map(masked));
        let mut units =
            Vec::from_iter(lines.iter().enumerate().map(|(at, line)| {
                (line.clone(), if at + 1 == lines.len() { quotation } else { "" })
            }));
        if let Some((first, _)) = quotation
            .split_once('\n')
            .filter(|(first, _)| AMENDS.is_match(first) && !first.starts_with(['‘', '“', '"']))
        {
            units.last_mut().into_iter().for_each(|it| it.1 = "");
            units.push((masked(first), quotation[first.len()..].trim_start()));
        }
        let count = units.len();
        for (place, ((words, quoted), quotation)) in units.into_iter().enumerate() {
            let (law, words) = without_law(&words);
            let words = words
                .trim_end_matches(" and")
                .trim_end_matches([':', ';', '.', ',', '—', '–', ' ']);
            // A title such as `Amendments to X` may be all that names the law.
            let is_title =
                law.is_some() && ["Amendment", "Correction"].contains(&words.trim_end_matches('s'));
            let words = if is_title { "" } else { words };
            let is_within = aim.law.is_some();
            let is_scope = is_title
                || has_children
                    && place + 1 == count
                    && (is_within || law.is_some())
                    && steps(words, &quoted).is_some();
            let is_due = is_listed && count == 1 && !has_children;
            if !(AMENDS.is_match(words) && (law.is_some() || is_within) || is_scope || is_due) {
                continue;
            }
            if let Some(law) = law {
                let is_short = law == "principal Act"
                    || law.starts_with(char::is_numeric) && !law.contains('/')
                    || law.starts_with("Act of");
                let law = if is_short { last_law.clone().unwrap_or(law) } else { law };
                if aim.law.as_ref() != Some(&law) {
                    aim = Aim { law: Some(law), ..Aim::default() };
                }
                last_law.clone_from(&aim.law);
            }
            aim.is_foreign |= words.contains("language text") && !words.contains("English")
                || words.contains("not concern the English");
            let sentence = Sentence { quoted: &quoted, quotation, outer: &aim.at };
            let annexed =
                || annexes::read(words, paragraphs).map(|it| Reading::Operations(vec![it]));
            let read = if aim.is_lost { None } else { annexed().or_else(|| sentence.read(words)) };
            let operation = match read {
                _ if aim.is_foreign => continue,
                Some(Reading::Scope(at)) => {
                    (aim.at, aim.is_list) = (at, words.contains("as follows"));
                    continue;
                }
                Some(Reading::Operations(operations)) => Ok(operations),
                None if aim.is_lost => Err("what it lies within is not understood".into()),
                None => Err(format!(
                    "it is not understood: {}",
                    excerpt(&unmasked(words, &quoted), 160)
                )),
            };
            let subject =
                AMENDS.split(words).next().and_then(|it| steps(it, &quoted)).unwrap_or_default();
            aim.is_lost |= operation.is_err() && has_children && words.contains("as follows");
            let instruction = Instruction {
                id: id.into(),
                law: aim.law.clone(),
                at: [&aim.at[..], &subject].concat(),
                operation,
            };
            let is_pointer = words.contains("amended")
                && (words.contains("in accordance with") || words.contains("as set out in"));
            if is_pointer { &mut pointers } else { &mut found }.push(instruction);
        }
        aims.insert(id, aim);
    }
    pointers.retain(|pointer| {
        let adds = pointer
            .operation
            .as_ref()
            .is_err_and(|why| why.contains("added") || why.contains("replaced"));
        adds || !found.iter().any(|it| it.id.starts_with("annex") && it.law == pointer.law)
    });
    found.extend(pointers);
    found
}

fn unmasked(words: &str, quoted: &[String]) -> String {
    quoted
        .iter()
        .enumerate()
        .fold(words.into(), |words, (at, it)| words.replace(&format!("⟦{at}⟧"), &format!("‘{it}’")))
}

enum Reading {
    /// It only says where the instructions beneath it apply.
    Scope(Vec<String>),
    Operations(Vec<Operation>),
}

struct Sentence<'a> {
    quoted: &'a [String],
    /// The text that follows it.
    quotation: &'a str,
    outer: &'a [String],
}

impl Sentence<'_> {
    fn at(&self, phrases: &[&str]) -> Option<Vec<String>> {
        let mut at = self.outer.to_vec();
        for phrase in phrases {
            at.extend(steps(phrase, self.quoted)?);
        }
        Some(at)
    }

    fn read(&self, words: &str) -> Option<Reading> {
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
            r"^(.*?),? ?\b(?i:the) following(?: new)?(?: (?<ordinal>ORDINAL))?(?: (?<noun>(?i:NOUN|sentence|indent|definition|word|text))(?:e?s)?(?: NUMBER(?:(?:,| and| to) NUMBER)*)?)?$"
        );
        static QUOTED: LazyLock<Regex> = grammar!(r"^(.*?),? ?(?i)WORDS$");
        static BY: LazyLock<Regex> = grammar!(r"^(?:by|with) WORDS$");
        static BESIDE: LazyLock<Regex> = pattern!(r"^(.*?),? ?\b(?i:(after|before)) (.*)$");
        static ONLY_WORDS: LazyLock<Regex> = grammar!(r"^WORDS$");
        let found = SENTENCE.captures(words)?;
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
        let everywhere = without_everywhere(words);
        let r#where = everywhere
            .as_ref()
            .map(|_| Occurrence::Everywhere)
            .or(END.is_match(words).then_some(Occurrence::End));
        let words = END.replace(everywhere.as_deref().unwrap_or(words), "");
        let words = words.trim();
        let base = Operation { at, r#where, ..Operation::default() };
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
