//! Gathers the inline text of a marked-up document into blocks.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    lines::{breaks_before, is_marker},
    unit::without_marks,
};
use crate::ingest::{
    block::Block,
    cells::{self, Placer},
    raised,
};
use crate::model::pattern;

/// Stands for a footnote's number until the brackets around it are known. A noncharacter.
const NOTE: char = '\u{fdd0}';

/// What the next paragraph of an open item becomes.
enum Lead {
    Item(Option<String>),
    Term(String),
    More,
}

#[derive(Default)]
pub struct Writer {
    blocks: Vec<Block>,
    text: String,
    /// What the pictures since the last block are said to show.
    pictures: Vec<String>,
    heading: Option<u8>,
    /// How many terms are being written.
    labels: usize,
    items: Vec<Lead>,
    /// The finished cells of the open row, and whether one is open.
    row: Option<(Vec<String>, bool)>,
    placer: Placer,
    /// How many quotations are open. The numbers within one are those of other paragraphs.
    pub quotations: usize,
}

impl Writer {
    pub fn write(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// A picture's description, kept if it stands alone. Among words, a picture is an icon.
    pub fn picture(&mut self, description: &str) {
        let words: Vec<&str> = description.split_whitespace().collect();
        // `Image 1` and `flow.png` describe nothing.
        if words.len() > 2 && !self.in_line() && !self.in_item() {
            self.pictures.push(format!("[Image: {}]", words.join(" ")));
        }
    }

    /// Stands for a footnote's number, which goes along with any brackets around it.
    pub fn note_mark(&mut self) {
        self.text.push(NOTE);
    }

    /// A line break in the source. It ends the paragraph if `next` opens an item of a typed list.
    pub fn wrap(&mut self, next: &str) {
        if breaks_before(self.text.trim(), next) {
            self.end_paragraph();
        }
        self.text.push(' ');
    }

    /// True within a heading, a term or a table cell, where everything makes one line.
    pub fn in_line(&self) -> bool {
        self.heading.is_some()
            || self.labels > 0
            || self.row.as_ref().is_some_and(|(_, open)| *open)
    }

    pub fn in_item(&self) -> bool {
        !self.items.is_empty()
    }

    /// The text since the last block, which then belongs to none.
    pub fn take(&mut self) -> String {
        static NOTES: LazyLock<Regex> =
            pattern!(r"\s*(?:\(\s*\x{fdd0}\s*\)|\[\x{fdd0}\]|\x{fdd0})");
        let text = std::mem::take(&mut self.text).replace('\u{ad}', "");
        let text = raised::resolve(&text);
        let text = NOTES.replace_all(&text, "");
        without_marks(&text).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn end_paragraph(&mut self) {
        if self.in_line() {
            return self.text.push(' ');
        }
        let text = self.take();
        // A marker set apart from its words, as pages often do, waits for them.
        if is_marker(&text) {
            self.text = text + " ";
        } else {
            self.paragraph(text);
        }
    }

    /// Ends the paragraph even if it is only a marker.
    fn settle(&mut self) {
        if self.in_line() {
            return self.text.push(' ');
        }
        let text = self.take();
        self.paragraph(text);
    }

    fn depth(&self) -> u8 {
        u8::try_from(self.items.len().saturating_sub(1)).unwrap_or(u8::MAX)
    }

    fn paragraph(&mut self, text: String) {
        let pictures = std::mem::take(&mut self.pictures);
        if text.is_empty() {
            self.blocks.extend(pictures.into_iter().map(Block::Verbatim));
        } else {
            self.emit(text);
        }
    }

    fn emit(&mut self, mut text: String) {
        if self.quotations > 0 {
            if let Some(Lead::Item(Some(marker))) =
                self.items.last_mut().map(|lead| std::mem::replace(lead, Lead::More))
            {
                text = format!("{marker} {text}");
            }
            return self.blocks.push(Block::Verbatim(text));
        }
        let depth = self.depth();
        self.blocks.push(
            match self.items.last_mut().map(|lead| std::mem::replace(lead, Lead::More)) {
                None => Block::Text(text),
                Some(Lead::Item(marker)) => Block::Item { depth, marker, text },
                Some(Lead::Term(term)) => Block::Term { term, text },
                Some(Lead::More) => Block::More { depth, text },
            },
        );
    }

    /// Ends the paragraph, and gives an item that has no words yet its block.
    pub fn settle_item(&mut self) {
        self.settle();
        if !self.in_line() && self.items.last().is_some_and(|lead| !matches!(lead, Lead::More)) {
            self.emit(String::new());
        }
    }

    pub fn verbatim(&mut self, text: &str) {
        self.settle();
        if self.in_line() {
            self.text.push_str(text);
        } else if self.in_item() {
            self.paragraph(text.into());
        } else {
            self.blocks.push(Block::Verbatim(text.into()));
        }
    }

    /// Ends the paragraph, whose numbers are those of other paragraphs: a link or a quotation.
    pub fn end_quoted(&mut self) {
        if !self.in_line() {
            let text = self.take();
            if !text.is_empty() {
                self.verbatim(&text);
            }
        }
    }

    pub fn part(&mut self, id: &str) {
        self.settle();
        self.blocks.push(Block::Part(id.into()));
    }

    /// Opens a provision whose extent the format states.
    pub fn open(&mut self, level: u8, heading: &str) {
        self.settle();
        self.blocks.extend([Block::Open, Block::Heading { level, text: heading.into() }]);
    }

    pub fn close(&mut self) {
        self.settle();
        self.blocks.push(Block::Close);
    }

    pub fn start_heading(&mut self, level: u8) {
        self.settle();
        if !self.in_line() {
            self.heading = Some(level);
        }
    }

    pub fn end_heading(&mut self) {
        if let Some(level) = self.heading.take() {
            let mut text = self.take();
            // A heading that opens a numbered item has that item's number.
            if let Some(Lead::Item(Some(marker))) = self.items.last() {
                text = format!("{marker} {text}");
            }
            if let Some(lead @ Lead::Item(_)) = self.items.last_mut() {
                *lead = Lead::More;
            }
            self.blocks.push(Block::Heading { level, text });
        }
    }

    pub fn start_item(&mut self, marker: Option<String>) {
        self.settle_item();
        if self.in_line() {
            self.text.extend(marker.iter().flat_map(|marker| [marker, " "]));
            self.items.push(Lead::More);
        } else {
            self.items.push(Lead::Item(marker));
        }
    }

    /// Starts the term or marker of an item that `end_label` opens.
    pub fn start_label(&mut self) {
        self.settle_item();
        self.labels += 1;
    }

    pub fn end_label(&mut self) {
        self.labels -= 1;
        if self.in_line() {
            return self.start_item(None);
        }
        let label = self.take();
        if is_marker(&label) {
            self.start_item(Some(label));
        } else if self.in_item() {
            self.start_item(None);
            self.write(&label);
        } else {
            self.items.push(Lead::Term(label));
        }
    }

    /// Ends an item whose words are all struck, and so is gone. One with other words stays.
    pub fn end_struck_item(&mut self) {
        self.settle();
        self.items.pop();
    }

    pub fn end_item(&mut self) {
        self.settle_item();
        self.items.pop();
    }

    /// Starts a cell of this height and width.
    pub fn start_cell(&mut self, size: (usize, usize)) {
        self.end_heading();
        self.end_cell();
        self.settle_item();
        let (cells, open) = self.row.get_or_insert_default();
        cells.extend(self.placer.before(size, 0).into_iter().map(String::from));
        *open = true;
    }

    /// Ends a table or a group of its rows, beyond which no cell reaches.
    pub fn end_rows(&mut self) {
        if !self.in_line() {
            self.placer = Placer::default();
        }
    }

    pub fn end_caption(&mut self) {
        self.text.truncate(self.text.trim_end().len());
        self.text.extend((!self.text.is_empty()).then_some(cells::CAPTION));
        self.end_paragraph();
    }

    pub fn end_cell(&mut self) {
        if self.row.as_ref().is_some_and(|(_, open)| *open) {
            let cell = self.take();
            let (cells, open) = self.row.get_or_insert_default();
            cells.push(cell);
            *open = false;
        }
    }

    pub fn end_row(&mut self, header: bool) {
        self.end_cell();
        let Some((mut cells, _)) = self.row.take() else { return };
        cells.extend(self.placer.after_row().into_iter().map(String::from));
        if !self.in_item() {
            self.blocks.push(Block::Row { cells, header });
        } else if cells.iter().any(|cell| !cell.is_empty()) {
            self.paragraph(cells::line(&cells, header));
        }
    }

    pub fn finish(mut self) -> Vec<Block> {
        self.end_heading();
        self.end_row(false);
        self.settle_item();
        self.blocks
    }
}
