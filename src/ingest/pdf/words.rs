//! Joins lines, telling a hyphen that broke a word from one that belongs to it.

use std::collections::HashSet;

use super::page::{Page, Span};

/// First halves that keep their hyphen, and last halves that do.
const PREFIXES: [&str; 10] =
    ["non", "self", "third", "well", "cross", "half", "full", "long", "high", "low"];
const SUFFIXES: [&str; 9] =
    ["based", "party", "specific", "related", "level", "term", "time", "wide", "free"];

/// Words that are also written as one with the next, as in `outside`.
const CLOSED: [&str; 9] = ["out", "over", "under", "with", "any", "some", "there", "where", "here"];

/// The words of a document, which are the best guide to its spelling in any language.
pub struct Vocabulary {
    /// Lower-case words, and pairs joined by a hyphen.
    words: HashSet<String>,
    /// Whether its typesetter seems never to break words.
    keeps_words_whole: bool,
    /// Whether few lines end in a hyphen, and none of them in a word known to be broken.
    seldom_breaks: bool,
}

impl Vocabulary {
    pub fn new(pages: &[Page]) -> Self {
        let (mut words, mut breaks) = (HashSet::new(), Vec::new());
        let mut broken = None;
        for page in pages {
            let mut spans: Vec<&Span> = page.lines.iter().flat_map(|line| &line.spans).collect();
            spans.sort_by_key(|span| span.order);
            for span in spans {
                let mut text = span.text.as_str();
                if let Some(head) = broken.take() {
                    breaks.push((head, first_word(text)));
                    text = &text[first_word(text).len()..];
                }
                if let Some(before) = text.strip_suffix('-') {
                    broken = Some(last_word(before));
                    text = &before[..before.len() - last_word(before).len()];
                }
                for compound in
                    text.to_lowercase().split(|ch: char| !ch.is_alphabetic() && ch != '-')
                {
                    let parts: Vec<&str> = compound.split('-').collect();
                    words.extend(parts.windows(2).map(|pair| pair.join("-")));
                    words.extend(parts.into_iter().filter(|it| !it.is_empty()).map(String::from));
                }
            }
        }
        let mut vocabulary = Self { words, keeps_words_whole: false, seldom_breaks: false };
        let count = |between| breaks.iter().filter(|(a, b)| vocabulary.has(a, between, b)).count();
        let (compounds, mended) = (count("-"), count(""));
        let lines: usize = pages.iter().map(|page| page.lines.len()).sum();
        vocabulary.keeps_words_whole = compounds >= 3 && mended * 3 <= compounds;
        vocabulary.seldom_breaks = mended == 0 && breaks.len() * 40 < lines;
        vocabulary
    }

    fn has(&self, head: &str, between: &str, tail: &str) -> bool {
        self.words.contains(&format!("{head}{between}{tail}").to_lowercase())
    }

    /// Adds the next line to `text`.
    pub fn join(&self, text: &mut String, line: &str) {
        let mut last = text.chars().rev();
        let is_attached = |ch: Option<char>| ch.is_some_and(|ch| ch != ' ');
        match last.next() {
            None => {}
            Some('-') if is_attached(last.next()) => {
                let (head, tail) = (last_word(&text[..text.len() - 1]), first_word(line));
                if self.is_one_word(head, tail) {
                    text.pop();
                } else if ["and ", "or ", "und ", "oder "].iter().any(|word| line.starts_with(word))
                {
                    // As in `pre- and post-sale`.
                    text.push(' ');
                }
            }
            Some('/' | '–' | '—') if is_attached(last.next()) => {}
            Some(ch) if is_unspaced(ch) && line.starts_with(is_unspaced) => {}
            Some(_) => text.push(' '),
        }
        text.push_str(line);
    }

    fn is_one_word(&self, head: &str, tail: &str) -> bool {
        if head.is_empty() || tail.is_empty() || self.has(head, "-", tail) {
            return false;
        }
        if self.has(head, "", tail) {
            return true;
        }
        let is_word = |part: &str| part.len() > 2 && self.has(part, "", "");
        let is_upper = |part: &str| !part.contains(char::is_lowercase);
        let is_compound = self.keeps_words_whole
            || head.chars().count().min(tail.chars().count()) < 2
            || self.seldom_breaks && (is_word(head) || is_word(tail))
            || is_upper(head) != is_upper(tail)
            || tail.starts_with(char::is_uppercase) && !is_upper(tail)
            || is_word(head) && is_word(tail) && !CLOSED.contains(&head)
            || matches!(tail, "and" | "und" | "oder")
            || PREFIXES.contains(&head.to_lowercase().as_str()) && !is_ending(tail)
            || SUFFIXES.contains(&tail) && head.len() > 3;
        !is_compound
    }
}

fn is_ending(tail: &str) -> bool {
    matches!(tail, "er" | "est" | "ly" | "ing" | "ed" | "es" | "ness")
}

/// Chinese and Japanese put no spaces between words.
fn is_unspaced(ch: char) -> bool {
    matches!(ch, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ff60}')
}

fn first_word(text: &str) -> &str {
    text.split(|ch: char| !ch.is_alphabetic()).next().unwrap_or_default()
}

fn last_word(text: &str) -> &str {
    text.rsplit(|ch: char| !ch.is_alphabetic()).next().unwrap_or_default()
}
