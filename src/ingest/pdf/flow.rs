//! Strings the regions of all pages together into blocks, mending what page breaks cut.

use std::collections::BTreeSet;

use super::columns::{self, Region};
use super::lattice;
use super::marker::after_number;
use super::notes;
use super::page::{Line, Page};
use super::prose::{Style, TextLine};
use super::table::{self, Table};
use super::words::Vocabulary;
use crate::ingest::block::Block;

const MAX_TITLES: usize = 3;
/// A first page with fewer characters is a cover, whose large lines are no headings.
const MAX_COVER: usize = 300;

enum Piece {
    Text(TextLine),
    Table { table: Table, is_at_top: bool },
    Note(String),
    Page(u32),
}

pub fn blocks(mut pages: Vec<Page>, body_size: f64) -> Vec<Block> {
    let vocabulary = Vocabulary::new(&pages);
    let mut pieces = Vec::new();
    let length = |page: &Page| page.lines.iter().map(|line| line.text().len()).sum::<usize>();
    let has_cover = matches!(&pages[..], [first, _, _, ..] if length(first) < MAX_COVER);
    for (at, page) in pages.iter_mut().enumerate() {
        pieces.push(Piece::Page(at as u32 + 1));
        for region in columns::regions(page) {
            divide(region, page, body_size, &vocabulary, &mut pieces);
        }
        for piece in pieces.iter_mut().take_while(|_| at == 0) {
            if let Piece::Text(line) = piece {
                line.is_on_cover = has_cover;
            }
        }
    }
    let lines: Vec<&TextLine> = (pieces.iter())
        .filter_map(|piece| if let Piece::Text(line) = piece { Some(line) } else { None })
        .collect();
    let mut flow = Flow {
        style: Style::new(&lines),
        vocabulary,
        blocks: Vec::new(),
        open: Vec::new(),
        notes: Vec::new(),
        headings: Vec::new(),
        bullets: Vec::new(),
        table: None,
        page: 1,
        starts: Vec::new(),
    };
    for piece in pieces {
        match piece {
            Piece::Text(line) => flow.line(line),
            Piece::Table { table, is_at_top } => flow.table(table, is_at_top),
            Piece::Note(note) => flow.notes.push(note),
            Piece::Page(number) => flow.page = number,
        }
    }
    flow.finish()
}

/// Divides a region into tables, lines of running text and footnotes.
fn divide(
    region: Region,
    page: &Page,
    body_size: f64,
    vocabulary: &Vocabulary,
    out: &mut Vec<Piece>,
) {
    let Region { mut lines, is_column } = region;
    let mut notes = notes::take(&mut lines, body_size, vocabulary);
    let (mut tables, mut done) = (Vec::new(), 0);
    for ruled in lattice::find(&lines, &page.bars, vocabulary).into_iter().map(Some).chain([None]) {
        let between = done..ruled.as_ref().map_or(lines.len(), |(range, _)| range.start);
        let found = table::find(&lines[between], &page.rules, vocabulary).into_iter();
        tables.extend(found.map(|(range, table)| (done + range.start..done + range.end, table)));
        done = ruled.as_ref().map_or(done, |(range, _)| range.end);
        tables.extend(ruled);
    }
    let mut tables = tables.into_iter().peekable();
    let left = lines.iter().map(Line::left).fold(f64::MAX, f64::min);
    let mut rights: Vec<f64> = lines.iter().map(Line::right).collect();
    rights.sort_by(|a, b| b.total_cmp(a));
    // A few lines may stick out, and on a sparse page none may reach the margin.
    let reached = rights.get(rights.len() / 15).copied().unwrap_or_default();
    let right = if is_column { reached } else { reached.max(0.7 * page.width) };
    let mut above = None;
    for (at, line) in lines.into_iter().enumerate() {
        let y = line.y;
        if tables.peek().is_none_or(|(range, _)| at < range.start) {
            // Struck lines leave no gap of their own.
            let gap = above.map(|above: f64| {
                let struck = &page.struck[page.struck.partition_point(|at| *at <= above)..];
                let steps = struck.iter().copied().take_while(|at| *at < y).chain([y]);
                steps.fold((above, 0.0), |(last, widest), at| (at, f64::max(widest, at - last))).1
            });
            out.push(Piece::Text(TextLine {
                text: line.text(),
                line,
                gap,
                margins: (left, right),
                is_on_cover: false,
            }));
        } else if let Some((range, table)) = tables.next_if(|(range, _)| at + 1 == range.end) {
            out.push(Piece::Table { table, is_at_top: range.start == 0 });
        }
        out.extend(notes.extract_if(.., |note| note.0 <= y).map(|note| Piece::Note(note.1)));
        above = Some(y);
    }
}

struct Flow {
    style: Style,
    vocabulary: Vocabulary,
    blocks: Vec<Block>,
    /// The lines of the paragraph being gathered.
    open: Vec<TextLine>,
    /// Footnotes that wait for the end of the paragraph or table that refers to them.
    notes: Vec<String>,
    /// Where each heading is among the blocks, and its prominence.
    headings: Vec<(usize, u32)>,
    /// The indent of each open level of bullets.
    bullets: Vec<f64>,
    /// The table whose row is the last block.
    table: Option<OpenTable>,
    page: u32,
    /// The first block that starts on each page.
    starts: Vec<(usize, u32)>,
}

struct OpenTable {
    columns: Vec<(f64, f64)>,
    header: Option<Vec<String>>,
    /// Whether the last line read went to its last row, after a page break.
    is_overflowing: bool,
}

impl Flow {
    fn line(&mut self, line: TextLine) {
        if self.overflow(&line) {
            return;
        }
        if self.style.parts(&self.open, &line) {
            self.close();
        }
        if self.open.is_empty() {
            self.note_page();
        }
        self.table = None;
        self.open.push(line);
    }

    fn note_page(&mut self) {
        if self.starts.last().is_none_or(|(_, page)| *page != self.page) {
            self.starts.push((self.blocks.len(), self.page));
        }
    }

    /// Adds a line to the last row if it is the rest of a cell from the page before.
    fn overflow(&mut self, line: &TextLine) -> bool {
        let (Some(table), Some(Block::Row { cells, header: false })) =
            (&mut self.table, self.blocks.last_mut())
        else {
            return false;
        };
        let Line { size, .. } = line.line;
        let follows = line.gap.is_none_or(|gap| table.is_overflowing && gap < 1.7 * size);
        let fits = |(left, right): &(f64, f64)| {
            (line.line.left() - left).abs() < 0.5 * size && line.line.right() < right + 6.0 * size
        };
        // Where the margins have moved, only an unfinished sentence shows which cell goes on.
        let unfinished = || {
            let (at, cell) = cells.iter().enumerate().max_by_key(|(_, cell)| cell.len())?;
            let (left, right) = table.columns.get(at)?;
            let is_narrow = line.line.right() - line.line.left() < right - left + size;
            let runs_on =
                line.text.starts_with(char::is_lowercase) && after_number(&line.text).is_none();
            (is_narrow && runs_on && !cell.ends_with('.')).then_some(at)
        };
        let aligned = table.columns.iter().position(fits).filter(|at| *at > 0);
        let column = aligned.or_else(unfinished).filter(|at| *at > 0 && follows);
        let Some(cell) = column.and_then(|at| cells.get_mut(at)) else { return false };
        self.vocabulary.join(cell, &line.text);
        table.is_overflowing = true;
        true
    }

    fn table(&mut self, table: Table, is_at_top: bool) {
        let Table { columns, mut rows, has_header } = table;
        let known = self.table.as_ref().and_then(|above| above.header.as_ref());
        let has_header = has_header || is_at_top && known == rows.first();
        let mut header = has_header.then(|| rows.remove(0));
        let above = self.table.take().filter(|above| is_at_top || above.is_overflowing);
        let above = above.filter(|above| header.is_none() || header == above.header);
        if let Some(above) = above {
            if let Some(Block::Row { cells, header: false }) = self.blocks.last_mut()
                && rows.first().is_some_and(|row| row[0].is_empty())
            {
                // Facing pages and columns move a table sideways.
                let shift = above.columns[0].0 - columns[0].0;
                let is_alike = above.columns.len() == columns.len();
                for (at, text) in rows.remove(0).iter().enumerate().filter(|it| !it.1.is_empty()) {
                    let beneath =
                        above.columns.iter().position(|column| column.1 > columns[at].0 + shift);
                    let at = if is_alike { at } else { beneath.unwrap_or(usize::MAX).max(1) };
                    let at = at.min(cells.len() - 1);
                    self.vocabulary.join(&mut cells[at], text);
                }
            }
            header = above.header.clone();
            if rows.is_empty() {
                self.table = Some(above);
                return;
            }
        } else {
            self.close();
            self.note_page();
            self.blocks.extend(header.clone().map(|cells| Block::Row { cells, header: true }));
        }
        self.note_page();
        self.blocks.extend(rows.into_iter().map(|cells| Block::Row { cells, header: false }));
        self.table = Some(OpenTable { columns, header, is_overflowing: false });
    }

    /// Ends the open paragraph.
    fn close(&mut self) {
        let lines = std::mem::take(&mut self.open);
        if let [first, rest @ ..] = lines.as_slice() {
            let mut text = first.bulleted().unwrap_or(&first.text).to_string();
            rest.iter().for_each(|line| self.vocabulary.join(&mut text, &line.text));
            let block = if first.bulleted().is_some() {
                self.bullets.retain(|indent| *indent < first.indent() - 2.0);
                self.bullets.push(first.indent());
                Block::Item { depth: (self.bullets.len() - 1).min(8) as u8, marker: None, text }
            } else if let Some(prominence) = self.style.prominence(&lines, &text) {
                self.headings.push((self.blocks.len(), prominence));
                Block::Heading { level: 1, text }
            } else if let Some(depth) =
                self.bullets.iter().rposition(|at| *at < first.indent() - 2.0)
                && after_number(&text).is_none()
            {
                Block::More { depth: depth.min(8) as u8, text }
            } else {
                Block::Text(text)
            };
            if !matches!(block, Block::Item { .. } | Block::More { .. }) {
                self.bullets.clear();
            }
            self.blocks.push(block);
        }
        self.blocks.extend(self.notes.drain(..).map(Block::Verbatim));
    }

    fn finish(mut self) -> Vec<Block> {
        self.close();
        // A title outranks all that follows, but is no section: it often names the edition.
        for _ in 0..MAX_TITLES {
            let [(at, prominence), rest @ ..] = self.headings.as_slice() else { break };
            let outranks = rest.len() > 1 && rest.iter().all(|other| other.1 < *prominence);
            match &mut self.blocks[*at] {
                Block::Heading { text, .. }
                    if outranks && *at < 2 * MAX_TITLES && after_number(text).is_none() =>
                {
                    self.blocks[*at] = Block::Text(std::mem::take(text));
                    self.headings.remove(0);
                }
                _ => break,
            }
        }
        let ranks: BTreeSet<u32> = self.headings.iter().map(|heading| heading.1).collect();
        for (at, prominence) in self.headings {
            if let Block::Heading { level, .. } = &mut self.blocks[at] {
                *level = ranks.range(prominence..).take(30).count() as u8;
            }
        }
        let mut starts = self.starts.into_iter().peekable();
        let mut blocks = Vec::new();
        for (at, block) in self.blocks.into_iter().enumerate() {
            while let Some((_, page)) = starts.next_if(|(first, _)| *first == at) {
                blocks.push(Block::Page(page));
            }
            blocks.push(block);
        }
        blocks
    }
}
