//! A block, cleaned, with what is known of it before any number is chosen.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::marks::{Mark, is_label};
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
    /// Which file of the edition it is in.
    pub file: usize,
    pub page: Option<u32>,
    /// How many of the file's `Open` blocks enclose it.
    pub enclosed: u8,
    /// True for the heading of such a block, which holds exactly what is enclosed deeper than it.
    pub is_stated: bool,
    /// True if an override says that it opens with a number.
    pub is_forced: bool,
    /// True if its numbers are those of some other text, which it quotes or lists.
    pub is_quoted: bool,
}

impl Unit {
    pub fn new(form: Form, text: String) -> Self {
        Self {
            form,
            text,
            file: 0,
            page: None,
            enclosed: 0,
            is_stated: false,
            is_forced: false,
            is_quoted: false,
        }
    }

    /// The units of one file's blocks.
    pub fn all(blocks: Vec<Block>) -> Vec<Self> {
        let mut units: Vec<Self> = Vec::new();
        let mut page = None;
        let mut enclosed = 0u8;
        let mut opens = false;
        for block in blocks {
            match block {
                Block::Page(number) => page = Some(number),
                Block::Open => opens = true,
                Block::Close => enclosed = enclosed.saturating_sub(1),
                block => {
                    let is_stated = std::mem::take(&mut opens);
                    units.extend(Self::of(block).map(|it| Self {
                        page,
                        enclosed,
                        is_stated,
                        ..it
                    }));
                    enclosed = enclosed.saturating_add(is_stated.into());
                }
            }
        }
        units.dedup_by(|next, unit| unit.join_label(next));
        let mut is_listed = false;
        for at in 1..units.len() {
            // A heading straight after a bare `Article 5` is that article's title.
            let is_own_title = units[at].level().is_some()
                && !units[at].is_stated
                && Mark::whole(&units[at - 1].text).is_some_and(|mark| mark.announced)
                && Mark::opening(&units[at].text).is_none();
            // A heading's style is sometimes given to the sentences of a list.
            let is_led_into = units[at - 1].text.ends_with(':') || is_listed;
            is_listed = is_led_into
                && units[at].level().is_some()
                && !units[at].is_stated
                && !is_title(&units[at].text)
                && Mark::opening(&units[at].text).is_none();
            if is_own_title || is_listed {
                units[at].form = Form::Text;
            }
        }
        units
    }

    /// Takes in `next` if it is this word's number, as `ONE` is beneath `CHAPTER`.
    fn join_label(&mut self, next: &Self) -> bool {
        let is_line = |unit: &Self| matches!(unit.form, Form::Heading(_) | Form::Text);
        let joins = is_line(self) && is_line(next) && is_label(&self.text, &next.text);
        if joins {
            self.form = next.form.clone();
            self.text = format!("{} {}", self.text, next.text);
        }
        joins
    }

    /// None for a block that shows nothing.
    fn of(block: Block) -> Option<Self> {
        let clean = |text: &str| {
            let is_unseen =
                |ch: char| ch.is_whitespace() || matches!(ch, '\u{200b}'..='\u{200f}' | '\u{feff}');
            without_marks(text).trim_matches(is_unseen).to_string()
        };
        let (form, text) = match block {
            Block::Heading { level, text } => (Form::Heading(level), spaced(clean(&text))),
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
            Block::Page(_) | Block::Open | Block::Close => return None,
        };
        (!text.is_empty()).then(|| Self::new(form, text))
    }

    /// The level of a heading that the format marks.
    pub fn level(&self) -> Option<u8> {
        match self.form {
            Form::Heading(level) => Some(level),
            _ => None,
        }
    }

    /// The depth of the list item that it is, or lies in.
    pub fn depth(&self) -> Option<u8> {
        match self.form {
            Form::Item { depth, .. } | Form::More(depth) => Some(depth),
            _ => None,
        }
    }

    /// The depth of the list item that it is.
    pub fn item_depth(&self) -> Option<u8> {
        self.depth().filter(|_| matches!(self.form, Form::Item { .. }))
    }

    pub fn is_counted(&self) -> bool {
        matches!(self.form, Form::Item { counted: true, .. } | Form::Record(_))
    }

    pub fn is_boundary(&self) -> bool {
        matches!(self.form, Form::File | Form::Part)
    }

    pub fn is_row(&self) -> bool {
        matches!(self.form, Form::Row { .. })
    }

    /// Whether a number at its start could be its own.
    pub fn may_be_numbered(&self) -> bool {
        let is_prose = matches!(
            self.form,
            Form::Heading(_) | Form::Text | Form::Item { .. } | Form::More(_) | Form::Record(_)
        );
        is_prose && !self.is_quoted
    }
}

/// Mends `3Liability`, where a style sheet makes the space, and `5b5bScope`, where a page has the
/// number twice and hides one.
fn spaced(heading: String) -> String {
    static GLUED: LazyLock<Regex> = pattern!(
        r"^((?:[0-9]{1,2}(?:\.[0-9]{1,2})*|[0-9]{1,3}[a-z][0-9]{1,3}[a-z]))(\p{Lu}\p{Ll}{2}| )"
    );
    let Some(found) = GLUED.captures(&heading) else { return heading };
    let (number, words) = heading.split_at(found[1].len());
    let (half, other) = number.split_at(number.len() / 2);
    let is_doubled = half == other && half.ends_with(char::is_alphabetic);
    format!("{} {}", if is_doubled { half } else { number }, words.trim_start())
}

/// True for words that could be a heading: short, and not a sentence or part of one.
pub fn is_title(words: &str) -> bool {
    let count = words.split_whitespace().take(21).count();
    let capitals =
        words.split_whitespace().take(21).filter(|word| word.starts_with(char::is_uppercase));
    let is_sentence = count > 12 || count > 4 && capitals.count() * 2 <= count;
    let stopped = words.ends_with('.') && is_sentence || words.ends_with([',', ';', ':', '。']);
    count <= 20 && !stopped && !words.starts_with(char::is_lowercase) && !leads_on(words)
}

/// True for text after which a list may start or go on.
pub fn leads_on(text: &str) -> bool {
    text.ends_with([':', ';', ',', '—', '–', '：', '；'])
        || [" and", " or", "/or"].iter().any(|end| text.ends_with(end))
}

/// `text` without the marks by which a consolidation shows what amended it: `▼B`, `►C1`, `◄`.
pub fn without_marks(text: &str) -> Cow<'_, str> {
    static MARK: LazyLock<Regex> = pattern!(r"[▼►](?:B|[ACM][0-9]+)\b\s*(?:—{3,}\s*)?|\s*◄");
    MARK.replace_all(text, "")
}
