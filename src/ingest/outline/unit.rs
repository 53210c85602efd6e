//! A block, with what the builder has concluded about it so far.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{
    headings,
    number::{Number, is_label},
};
use crate::ingest::{block::Block, cells};
use crate::model::pattern;

/// What the format says a unit is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// The start of a file. The text is the id of whatever precedes its first heading.
    File,
    /// The text is an id.
    Part,
    Heading(u8),
    Text,
    /// `counted` if the format itself gives the number.
    Item {
        depth: u8,
        counted: bool,
    },
    More(u8),
    Row {
        cells: Vec<String>,
        header: bool,
    },
    /// A numbered row, with its other cells.
    Record(Value),
    Term(String),
    Verbatim,
}

#[derive(Clone, Debug)]
pub struct Unit {
    pub form: Form,
    /// As shown, number included.
    pub text: String,
    /// What looks like its number, until a pass finds that it is not.
    pub number: Option<Number>,
    /// True if it opens a section, as against a list item or running text.
    pub section: bool,
}

impl Unit {
    pub fn new(form: Form, mut text: String) -> Self {
        let numbered =
            matches!(form, Form::Heading(_) | Form::Text | Form::Item { .. } | Form::More(_));
        let section = matches!(form, Form::Heading(_));
        let mut number = numbered.then(|| Number::opening(&text)).flatten();
        if section && number.is_none() {
            number = headings::number(&mut text);
        }
        Self { section, form, text, number }
    }

    /// Takes in the heading `next` if it is this word's number, as `ONE` is beneath `CHAPTER`.
    pub fn join_label(&mut self, next: &Self) -> bool {
        let is_line = matches!(self.form, Form::Heading(_) | Form::Text);
        let joins = is_line && next.section && is_label(&self.text, &next.text);
        if joins {
            *self = Self::new(next.form.clone(), format!("{} {}", self.text, next.text));
        }
        joins
    }

    /// None for a block that shows nothing.
    pub fn of(block: Block) -> Option<Self> {
        let clean = |text: &str| without_marks(text).trim().to_string();
        let (form, text) = match block {
            Block::Heading { level, text } => (Form::Heading(level), clean(&text)),
            Block::Text(text) => (Form::Text, clean(&text)),
            Block::Item { depth, marker, text } => {
                let marker = marker.filter(|marker| marker.contains(char::is_alphanumeric));
                let form = Form::Item { depth, counted: marker.is_some() };
                let marker = clean(&marker.unwrap_or_default());
                let bare = !marker.is_empty() && marker.chars().all(char::is_alphanumeric);
                (form, clean(&format!("{marker}{} {text}", if bare { "." } else { "" })))
            }
            Block::More { depth, text } => (Form::More(depth), clean(&text)),
            Block::Row { cells, header } => {
                let cells: Vec<String> = cells.iter().map(|cell| clean(cell)).collect();
                cells.iter().find(|cell| !cell.is_empty() && !cells::is_covered(cell))?;
                let shown = cells.iter().rposition(|cell| !cell.is_empty())?;
                let text = cells::line(&cells[..=shown], header);
                (Form::Row { cells, header }, text)
            }
            Block::Term { term, text } => {
                let term = clean(&term).trim_end_matches(':').to_string();
                let text = [term.clone(), clean(&text)].join(": ");
                (Form::Term(term), text.trim_matches([':', ' ']).to_string())
            }
            Block::Verbatim(text) => (Form::Verbatim, text.trim_matches('\n').trim_end().into()),
            Block::Part(id) => (Form::Part, id),
        };
        (!text.is_empty()).then(|| Self::new(form, text))
    }

    /// The text without its number.
    pub fn words(&self) -> &str {
        &self.text[self.number.as_ref().map_or(0, |number| number.end)..]
    }

    /// The level of a heading that the format marks.
    pub fn level(&self) -> Option<u8> {
        match self.form {
            Form::Heading(level) => Some(level),
            _ => None,
        }
    }

    pub fn is_counted(&self) -> bool {
        matches!(self.form, Form::Item { counted: true, .. })
    }

    pub fn is_boundary(&self) -> bool {
        matches!(self.form, Form::File | Form::Part)
    }
}

/// True for words that could be a heading: short, and not a sentence or part of one.
pub fn is_title(words: &str) -> bool {
    let count = words.split_whitespace().take(21).count();
    let capitals =
        words.split_whitespace().take(21).filter(|word| word.starts_with(char::is_uppercase));
    let is_sentence = count > 12 || count > 4 && capitals.count() * 2 <= count;
    let stopped = words.ends_with('.') && is_sentence || words.ends_with([',', ';', ':']);
    count <= 20 && !stopped && !words.starts_with(char::is_lowercase) && !leads_on(words)
}

/// True for text after which a list may start or go on.
pub fn leads_on(text: &str) -> bool {
    text.ends_with([':', ';', ',', '—', '–'])
        || [" and", " or", "/or"].iter().any(|end| text.ends_with(end))
}

/// `text` without the marks by which a consolidation shows what amended it: `▼B`, `►C1`, `◄`.
pub fn without_marks(text: &str) -> Cow<'_, str> {
    static MARK: LazyLock<Regex> = pattern!(r"[▼►](?:B|[ACM][0-9]+)\b\s*(?:—{3,}\s*)?|\s*◄");
    MARK.replace_all(text, "")
}
