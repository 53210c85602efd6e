//! Finds the terms that a text defines.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::model::{
    pattern,
    vocabulary::{List, is_among},
};

const MAX_TERM_WORDS: usize = 9;
const MAX_TERM_BYTES: usize = 120;
const MAX_TITLE_BYTES: usize = 59;
/// What starts a sentence such as `This means that`, which defines nothing.
const NOT_TERMS: &str = "this that these those it which what and or by other such any no all for in if the a an \
                         when where as note example definition definitions";

/// A term, and the line that defines it.
#[derive(Clone, Debug)]
pub struct Defined {
    pub term: String,
    pub line: Range<usize>,
    /// Where the term starts in the text.
    pub start: usize,
}

/// Whether a verb such as `means` starts `rest`.
fn starts_with_verb(rest: &str) -> bool {
    let rest = rest.trim_start_matches([' ', ',']);
    let rest =
        ["shall ", "will ", "each "].iter().find_map(|it| rest.strip_prefix(it)).unwrap_or(rest);
    let ends = rest.match_indices([' ', ':', ',', '—']).map(|(at, _)| at).chain([rest.len()]);
    ends.take(4).any(|end| end < 30 && List::Means.has(&rest[..end]))
}

/// `is_glossary` if the text lies under a title such as Definitions, where a term needs no verb.
pub fn find(text: &str, is_glossary: bool) -> Vec<Defined> {
    let mut found = Vec::new();
    let mut start = 0;
    for line in text.split('\n') {
        let span = start..start + line.len();
        let mut terms = quoted(line, is_glossary);
        if terms.is_empty() {
            terms = unquoted(line, is_glossary);
        }
        for term in terms {
            let words = line[term.clone()].trim_matches([' ', ',', '.', ':']);
            let is_term = words.len() <= MAX_TERM_BYTES
                && words.split(' ').count() <= MAX_TERM_WORDS
                && words.chars().filter(|ch| ch.is_alphabetic()).count() > 1;
            found.extend(is_term.then(|| Defined {
                term: words.into(),
                line: span.clone(),
                start: start + term.start,
            }));
        }
        start = span.end + 1;
    }
    found
}

/// `“Term” means`, `‘a’ or ‘b’, in relation to c, includes`, and `(the “Term”)`.
fn quoted(line: &str, is_glossary: bool) -> Vec<Range<usize>> {
    static QUOTED: LazyLock<Regex> = pattern!(
        r#"“([^“”]{1,120})”|"([^"]{1,120})"|‘((?:[^‘’]|’s){1,120})’|„([^„“”]{1,120})[“”]|«\s?([^«»]{1,120}?)\s?»|\B'([^']{1,120})'\B|「([^「」]{1,60})」"#
    );
    static OTHERS: LazyLock<Regex> = pattern!(
        r#"^(?:,? ?(?:or |and |\(?or )?(?:the )?[“"‘][^“”"‘’]{1,120}[”"’]\)?)*(?: \([^()]{1,80}\))?"#
    );
    static LOOSE: LazyLock<Regex> = pattern!(
        r"^(?:,?(?: (?:in|of|for|with|when|as|at|means)\b[^.;:]{0,140}?)?,? (?:shall )?(?:includes?|means?|has the (?:same )?meaning|is to be (?:read|construed))\b|\s?[:—–]| ?とは|[，,]?是指)"
    );
    static DESCRIBED: LazyLock<Regex> = pattern!(r"^,? (?:is|are|when|which is|if)\b");
    static ASIDE: LazyLock<Regex> = pattern!(
        r"(?i)\((?:[^()]{0,80}(?:hereinafter|hereafter|herein|referred to as|called|each|together|collectively|individually|ci-après|im Folgenden|en adelante)[^()]{0,60}|(?:the|an?|this) |(?:the )?[“\x22][^()]{1,60}(?:or|and|,) (?:the )?)?$|(?:entend par|entiende por|intende per)\s?:?\s?$"
    );
    if line.is_ascii() && !line.contains(['"', '\'']) {
        return Vec::new();
    }
    let mut terms = Vec::new();
    for found in QUOTED.captures_iter(line) {
        let (Some(whole), Some(term)) = (found.get(0), found.iter().skip(1).flatten().next())
        else {
            continue;
        };
        let before =
            &line[line.floor_char_boundary(whole.start().saturating_sub(200))..whole.start()];
        let after = &line[whole.end()..line.floor_char_boundary(whole.end() + 400)];
        let rest = &after[OTHERS.find(after).map_or(0, |it| it.end())..];
        let lead = before.trim_end().rsplit(' ').next().unwrap_or_default().to_lowercase();
        let is_announced = ["term", "terms", "word", "expression", "a", "an"].contains(&&*lead);
        let opens = lead.is_empty()
            || lead.ends_with(['.', ',', ':', ';', '—'])
            || !terms.is_empty() && List::And.has(&lead);
        let is_defined = starts_with_verb(rest)
            || (opens || is_announced) && LOOSE.is_match(rest)
            || (is_announced || before.is_empty()) && DESCRIBED.is_match(rest)
            || before.is_empty() && is_glossary
            || ASIDE.is_match(before)
                && (rest.starts_with([')', ',', ' ']) && !before.ends_with('(')
                    || rest.starts_with(')'));
        // What only says where the definition is gives way to it.
        terms.extend((is_defined && !rest.starts_with(" is defined in")).then(|| term.range()));
    }
    terms
}

/// `Consumer lease means`, and in a glossary `Term: …`.
fn unquoted(line: &str, is_glossary: bool) -> Vec<Range<usize>> {
    static SENTENCE: LazyLock<Regex> = pattern!(
        r"(?:^|\. |— ?|: )(?i:(?:for (?:the )?purposes? of|as used in|in) [^,]{1,50}, )?(?:[Tt]he (?:terms?|words?|expressions?) |An? |The )?([\p{L}\p{N}][\p{L}\p{N}\-’'/&, ]{1,100}?)(?: \(([^()]{1,60})\))?(?:,? (?:as|when) used in [^,.]{1,40},|, (?:in relation|with respect) to [^,.]{1,60},)?,? (?:shall )?(means?\b|refers? to|ha(?:s|ve) the (?:same )?meaning|is defined as|includes?\b)"
    );
    static LABEL: LazyLock<Regex> = pattern!(
        r"^(?:[-•] )?([\p{L}\p{N}][\p{L}\p{N}\-’'/& ]{1,80}?)(?: \(([^()]{1,40})\))?(?: ?:| [—–-]|—| \|) ?\S"
    );
    let mut terms = Vec::new();
    let may_define = [" mean", " refer", " defined as"].iter().any(|it| line.contains(it));
    let sentences = SENTENCE.captures_iter(if may_define || is_glossary { line } else { "" });
    let label = LABEL.captures(if is_glossary { line } else { "" });
    for found in sentences.chain(label) {
        let (Some(whole), Some(term)) = (found.get(0), found.get(1)) else { continue };
        let words = Vec::from_iter(term.as_str().split(' '));
        let verb = found.get(3).map_or("", |it| it.as_str());
        let is_announced = line[whole.start()..term.start()].contains("term");
        // `by electronic means` is no verb.
        let is_noun = verb.starts_with("mean")
            && [" of ", " by ", " to ", " that ", " for ", ",", ".", " or ", " and "]
                .iter()
                .any(|it| line[whole.end()..].starts_with(it))
            && !(is_glossary
                || is_announced
                || line[whole.end()..].starts_with(" to ") && words.len() < 3);
        let is_weak = ((verb.starts_with("include") || verb == "refer to")
            && !(is_glossary && whole.start() == 0))
            && !is_announced;
        let is_sentence = words.iter().any(|it| {
            is_among("shall must may is are does not which that this by other such any", it)
        });
        let is_fragment = is_among("the a an of to its their", words[words.len() - 1])
            || is_among("of to with", words[0]);
        if is_among(NOT_TERMS, words[0])
            || is_fragment
            || is_noun
            || is_weak
            || is_sentence
            || !terms.is_empty() && verb.is_empty()
        {
            continue;
        }
        terms.push(term.range());
        // `Security interest and security mean` defines two.
        let joint =
            [" and ", " or "].into_iter().find_map(|it| Some((term.as_str().find(it)?, it)));
        if let Some((at, joint)) = joint.filter(|(_, it)| {
            !term.as_str().contains(',')
                && (*it == " or " || !verb.ends_with('s') && !verb.is_empty())
        }) {
            terms.extend([
                term.start()..term.start() + at,
                term.start() + at + joint.len()..term.end(),
            ]);
        }
        terms.extend(
            found
                .get(2)
                .filter(|it| {
                    it.as_str().starts_with(char::is_uppercase) && !it.as_str().contains(' ')
                })
                .map(|it| it.range()),
        );
    }
    terms
}

/// The word in the last `for the purposes of this Part` or `in this section` of `text`.
pub fn scope(text: &str) -> Option<&str> {
    static SCOPE: LazyLock<Regex> = pattern!(
        r"(?i)(?:purposes? of|used in|appl(?:y|ies) (?:to|in)|(?:^|[.\n—:,] ?)in) this (\w+)"
    );
    Some(SCOPE.captures_iter(text).last()?.get(1)?.as_str())
}

/// Whether a title says that terms are defined beneath it.
pub fn is_glossary(text: &str) -> bool {
    let start = &text[..text.ceil_char_boundary(MAX_TITLE_BYTES + 1)];
    let title = start.split(['\n', '.', ':']).next().unwrap_or_default();
    title.len() <= MAX_TITLE_BYTES
        && (List::Definitions.has(title)
            || title.split([' ', ',']).any(|word| List::Definitions.has(word)))
}
