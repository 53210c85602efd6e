//! Collects the paragraphs of a format that states its own structure.

use unicode_normalization::UnicodeNormalization;

use super::{Document, cells, ids::Unique};
use crate::model::{Content, Paragraph, typography::is_dash};

/// Short enough to be an address in any script.
const MAX_ID_CHARS: usize = 240;

/// Paragraphs in document order. Each is known by its index.
#[derive(Default)]
pub struct Tree {
    paragraphs: Vec<Paragraph>,
    ids: Unique,
    warnings: Vec<String>,
}

impl Tree {
    /// Adds a paragraph under its publisher's number, with a warning if that is a repeat.
    pub fn numbered(&mut self, number: &str, parent: Option<usize>) -> usize {
        let at = self.named(number, parent);
        let (wanted, given) = (clean(number), self.id(at));
        if wanted != given {
            self.warnings.push(format!("{wanted} occurs again; the repeat is {given}"));
        }
        at
    }

    /// Adds a paragraph under a name that the reader made up.
    pub fn named(&mut self, name: &str, parent: Option<usize>) -> usize {
        let mut paragraph = Paragraph::new(self.ids.claim(&clean(name)), Content::text(""));
        paragraph.parent = parent.map(|parent| self.id(parent).to_string());
        self.paragraphs.push(paragraph);
        self.paragraphs.len() - 1
    }

    pub fn id(&self, at: usize) -> &str {
        &self.paragraphs[at].id
    }

    pub fn has(&self, id: &str) -> bool {
        self.ids.contains(&clean(id))
    }

    /// Adds lines to a paragraph's own text.
    pub fn say(&mut self, at: usize, lines: &str) {
        let text = self.paragraphs[at].content.text.get_or_insert_default();
        if !text.is_empty() && !lines.trim().is_empty() {
            text.push('\n');
        }
        text.push_str(lines.trim());
    }

    pub fn alias(&mut self, at: usize, alias: &str) {
        let (paragraph, alias) = (&mut self.paragraphs[at], alias.trim().to_string());
        if !alias.is_empty() && alias != paragraph.id && !paragraph.aliases.contains(&alias) {
            paragraph.aliases.push(alias);
        }
    }

    pub fn paragraph(&mut self, at: usize) -> &mut Paragraph {
        &mut self.paragraphs[at]
    }

    pub fn count(&self) -> usize {
        self.paragraphs.len()
    }

    /// Whether the ids of the paragraphs from `first` on may be given again, to other texts of them.
    pub fn set_free(&mut self, first: usize, free: bool) {
        self.paragraphs[first..].iter().for_each(|it| self.ids.set_free(&it.id, free));
    }

    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    pub fn finish(mut self, reader: &str) -> Document {
        for Paragraph { content, .. } in &mut self.paragraphs {
            let Content { text, data } = std::mem::take(content);
            *content = cells::content(&text.unwrap_or_default(), data.unwrap_or_default());
        }
        let Self { paragraphs, warnings, .. } = self;
        Document { paragraphs, reader: reader.into(), warnings, ..Document::default() }
    }
}

/// An id with plain hyphens for dashes and spaces, so that typography never moves a paragraph.
fn clean(id: &str) -> String {
    let id: String =
        id.nfc().take(MAX_ID_CHARS).map(|ch| if is_dash(ch) { '-' } else { ch }).collect();
    let words = id.split(|ch: char| ch.is_whitespace() || ch.is_control());
    let id = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if id.is_empty() { "untitled".into() } else { id }
}

/// Ways for tests to look at a document.
#[cfg(test)]
pub mod inspect {
    use std::collections::{HashMap, HashSet};

    use super::{Document, Paragraph};

    /// A file of the outside corpora.
    pub fn corpus(path: &str) -> Option<String> {
        let path = crate::testing::shared(&format!("corpora/{path}"))?;
        Some(std::fs::read_to_string(path).unwrap())
    }

    pub fn find<'a>(document: &'a Document, id: &str) -> &'a Paragraph {
        let found = document.paragraphs.iter().find(|paragraph| paragraph.id == id);
        found.unwrap_or_else(|| panic!("no paragraph {id}"))
    }

    pub fn own(paragraph: &Paragraph) -> &str {
        paragraph.content.text.as_deref().unwrap()
    }

    /// Each paragraph as `parent > id: text`.
    pub fn outline(document: &Document) -> Vec<String> {
        let line = |paragraph: &Paragraph| {
            let parent = paragraph.parent.as_ref().map(|id| format!("{id} > ")).unwrap_or_default();
            format!("{parent}{}: {}", paragraph.id, own(paragraph)).trim_end().to_string()
        };
        document.paragraphs.iter().map(line).collect()
    }

    /// Checks that ids are unique, and that all beneath a paragraph follows it directly.
    pub fn assert_sound(document: &Document) {
        let (mut seen, mut open) = (HashSet::new(), Vec::new());
        for paragraph in &document.paragraphs {
            assert!(
                seen.insert(&paragraph.id) || paragraph.force.is_some(),
                "{} is repeated",
                paragraph.id
            );
            while open.last().is_some_and(|id| Some(*id) != paragraph.parent.as_ref()) {
                open.pop();
            }
            assert_eq!(open.last().copied(), paragraph.parent.as_ref(), "{}", paragraph.id);
            open.push(&paragraph.id);
        }
    }

    /// The ids that `new` adds, removes and rewords.
    pub fn diff<'a>(old: &'a Document, new: &'a Document) -> [Vec<&'a str>; 3] {
        let index = |document: &'a Document| -> HashMap<&str, &Paragraph> {
            document.paragraphs.iter().map(|paragraph| (&*paragraph.id, paragraph)).collect()
        };
        let ids = |document: &'a Document| document.paragraphs.iter().map(|each| &*each.id);
        let (before, after) = (index(old), index(new));
        let differs = |id: &&str| {
            before.get(id).is_some_and(|was| !was.content.says_the_same(&after[id].content))
        };
        [
            ids(new).filter(|id| !before.contains_key(id)).collect(),
            ids(old).filter(|id| !after.contains_key(id)).collect(),
            ids(new).filter(differs).collect(),
        ]
    }
}
