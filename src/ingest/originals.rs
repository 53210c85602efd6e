//! The files of an edition as they were read, and the line at which each paragraph starts in them.
//!
//! A line is found by the paragraph's first words, which works alike for every format of text.

use std::{collections::HashMap, path::Path, sync::LazyLock};

use regex::Regex;
use sha2::{Digest, Sha256};

use super::{Document, files};
use crate::model::{Result, SourceFile, pattern};

/// How many of a paragraph's first words are looked for.
const OPENING_WORDS: usize = 8;
/// How many uses of its first word are tried, before the next paragraph's start.
const MAX_TRIES: usize = 300;

#[derive(Default)]
pub struct Originals {
    pub files: Vec<SourceFile>,
    /// The text of each file. Empty for a binary format.
    texts: Vec<String>,
    bytes: u64,
}

impl Originals {
    pub fn add(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.bytes += bytes.len() as u64;
        if self.bytes > files::MAX_DOCUMENT_BYTES {
            return Err(files::too_large(files::MAX_DOCUMENT_BYTES));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        self.files.push(SourceFile { name, sha256: format!("{:x}", Sha256::digest(bytes)) });
        Ok(())
    }

    pub fn keep_text(&mut self, text: String) {
        self.texts.push(text);
    }

    /// Gives each paragraph its line, and each doubt its place.
    pub fn locate(&self, document: &mut Document) {
        let mut words: Option<(usize, Words)> = None;
        // From the end, so that a heading is found in the body and not in the contents list.
        for at in (0..document.paragraphs.len()).rev() {
            let file = document.spots[at].file;
            let words = match &mut words {
                Some((open, words)) if *open == file => words,
                other => &mut other.insert((file, Words::of(&self.texts[file]))).1,
            };
            let text = document.paragraphs[at].content.text.as_deref().unwrap_or_default();
            document.spots[at].line = words.find_last(text);
        }
        let ids = document.paragraphs.iter().map(|it| it.id.as_str());
        let spots: HashMap<_, _> = ids.zip(&document.spots).collect();
        for doubt in &mut document.doubts {
            doubt.place = spots[doubt.paragraph.as_str()].within(&self.files);
        }
    }
}

/// The words of a file, outside its tags.
struct Words<'a> {
    /// Each word, and its line.
    all: Vec<(&'a str, u32)>,
    uses: foldhash::HashMap<&'a str, Vec<usize>>,
    /// Where the last paragraph that was found starts.
    end: usize,
}

fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|ch: char| !ch.is_alphabetic()).filter(|word| !word.is_empty())
}

impl<'a> Words<'a> {
    fn of(text: &'a str) -> Self {
        static TAG: LazyLock<Regex> = pattern!(r"</?[A-Za-z][^<>]*>|&[a-z]+;");
        let mut words = Self { all: Vec::new(), uses: Default::default(), end: 0 };
        let mut line = 1;
        let mut done = 0;
        let is_markup = text.trim_start().starts_with('<');
        let tags = TAG.find_iter(if is_markup { text } else { "" }).map(|tag| tag.range());
        for tag in tags.chain(std::iter::once(text.len()..text.len())) {
            for piece in text[done..tag.start].split_inclusive('\n') {
                for word in split(piece) {
                    words.uses.entry(word).or_default().push(words.all.len());
                    words.all.push((word, line));
                }
                line += u32::from(piece.ends_with('\n'));
            }
            line += text[tag.clone()].matches('\n').count() as u32;
            done = tag.end;
        }
        words.end = words.all.len();
        words
    }

    /// The line of the last place, before the one found last, where the file has these opening words.
    /// A paragraph with no words of its own starts where the next does.
    fn find_last(&mut self, text: &str) -> Option<u32> {
        let opening = Vec::from_iter(split(text).take(OPENING_WORDS));
        let Some(first) = opening.first() else { return self.all.get(self.end).map(|it| it.1) };
        let uses = self.uses.get(first)?;
        // Its own words may come again within it.
        let latest = self.end.saturating_sub(split(text).count() / 2);
        let earlier = uses[..uses.partition_point(|at| *at <= latest)].iter().rev().take(MAX_TRIES);
        let shared = |at: &usize| {
            self.all[*at..].iter().zip(&opening).take_while(|(it, word)| it.0 == **word).count()
        };
        let (count, at) = earlier.map(|at| (shared(at), *at)).max()?;
        // A title's words may be followed by a number or by markup that the paragraph lacks.
        let title = split(text.lines().next().unwrap_or_default()).take(4).count();
        (count >= title).then(|| {
            self.end = at;
            self.all[at].1
        })
    }
}
