//! Holds an answer's citations to what its inquiry read.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;

use super::{Evidence, live::Inquiry};
use crate::{
    model::{Address, Error, Instant, Passage, Read, Result, joined_text, pattern},
    rules::quotes,
    store::Resolution,
};

/// The most words of a source's name that are looked for before a paragraph's number.
const MAX_NAME_WORDS: usize = 6;
/// Bounds the work that one answer can ask for.
const MAX_MENTIONS: usize = 1000;

impl Inquiry {
    /// The reads that were shown to the pipeline. The others only checked a parameter's pins.
    fn shown_reads(&self) -> impl Iterator<Item = &Read> {
        self.reads().iter().filter(|read| read.via.is_empty() || read.via == [Read::CONTEXT])
    }

    /// For each read that has any, its passages at or beneath `citation`.
    fn read_under(&self, citation: &str) -> Result<Vec<Vec<&Passage>>> {
        let times = BTreeSet::<Instant>::from_iter(self.shown_reads().map(|read| read.valid));
        let mut family = BTreeSet::from_iter(citation.trim().parse::<Address>().ok());
        for valid in times {
            let tops = match self.view().resolve(citation, valid)? {
                Resolution::Range(addresses) => addresses,
                other => Vec::from_iter(other.single(citation)?),
            };
            for top in tops {
                family.extend(self.view().family(&top)?);
            }
        }
        let under = self.shown_reads().map(|read| {
            let is_asked = read.get.as_deref() == Some(citation);
            Vec::from_iter(read.passages().filter(|it| is_asked || family.contains(&it.address)))
        });
        Ok(under.filter(|passages| !passages.is_empty()).collect())
    }

    /// The passages that were read at or beneath `citation`. It is an error if there are none, or if
    /// they lack `quote`.
    pub(crate) fn cited(&self, citation: &str, quote: Option<&str>) -> Result<BTreeSet<Address>> {
        let mut under = self.read_under(citation)?;
        if under.is_empty() {
            return Err(never_read(citation));
        }
        if let Some(quote) = quote {
            let holds = |passages: &[&Passage]| {
                let passages = Vec::from_iter(passages.iter().copied().cloned());
                quotes(&joined_text(&passages).unwrap_or_default(), quote)
            };
            under.retain(|passages| holds(passages));
            if under.is_empty() {
                return Err(Error::input(format!(
                    "{quote:?} is not in what was read at {citation}"
                ))
                .with_hint("quote whole words exactly as they stand, or leave the quote out"));
            }
        }
        Ok(under.iter().flatten().map(|passage| passage.address.clone()).collect())
    }

    /// Each citation in the text of `answer`, with the passages read there. One with none is made up.
    pub(crate) fn mentioned(&self, answer: &str) -> Result<Vec<(String, BTreeSet<Address>)>> {
        static NUMBER: LazyLock<Regex> = pattern!(
            r"(?:#|,? ?§+ ?|,? (?i:art\.|article|section|sec\.|clause|rule) ?\d)(?:[\w.-]|\(\w+\))*"
        );
        let mut seen = BTreeSet::new();
        let mut mentions = Vec::new();
        for number in NUMBER.find_iter(answer).take(MAX_MENTIONS) {
            let before = &answer[..number.start()];
            let number = number.as_str().trim_end_matches(['.', '-']);
            let Some(citation) = self.citation_ending_in(before, number)? else { continue };
            if !seen.insert(citation.clone()) {
                continue;
            }
            let mut read = self.read_under(&citation).unwrap_or_default();
            // In `Handbook § 4.2(b)`, the (b) may be only a part of the text of 4.2.
            if let Some((above, part)) = citation.rsplit_once('(').filter(|_| read.is_empty()) {
                read = self.read_under(above).unwrap_or_default();
                let has_part = |it: &&Passage| {
                    it.text.as_ref().is_some_and(|text| text.contains(&format!("({part}")))
                };
                read.retain(|passages| passages.iter().any(has_part));
            }
            // An answer may say that it found nothing there, or repeat a reference that it read.
            let is_reported = |read: &Read| {
                read.get.as_ref() == Some(&citation)
                    || read
                        .passages()
                        .filter_map(|it| it.text.as_ref())
                        .any(|text| quotes(text, number))
            };
            if !read.is_empty() || !self.shown_reads().any(is_reported) {
                mentions
                    .push((citation, read.iter().flatten().map(|it| it.address.clone()).collect()));
            }
        }
        Ok(mentions)
    }

    /// `number` with the name of the source that stands before it, if one does.
    fn citation_ending_in(&self, before: &str, number: &str) -> Result<Option<String>> {
        if !number.contains(char::is_alphanumeric) || before.ends_with(char::is_whitespace) {
            return Ok(None);
        }
        let phrase = before.rsplit(|ch| "\n[(\"“'‘*`;,".contains(ch)).next().unwrap_or_default();
        let words = Vec::from_iter(phrase.rsplit(' ').take(MAX_NAME_WORDS));
        for count in (1..=words.len()).rev() {
            let name = Vec::from_iter(words[..count].iter().rev().copied()).join(" ");
            if self.view().names_a_source(&name)? {
                return Ok(Some(name + number));
            }
        }
        // `ticket#12` is no citation, but `[Act#12]` is one even if there is no such act.
        let is_bracketed = before[..before.len() - phrase.len()].ends_with('[');
        Ok((is_bracketed && words.len() == 1 && !phrase.is_empty() && number.starts_with('#'))
            .then(|| format!("{phrase}{number}")))
    }
}

pub(crate) fn never_read(citation: &str) -> Error {
    Error::input(format!("{citation} is cited, but this inquiry read nothing there"))
        .with_hint("read it first, or take the citation out")
}
