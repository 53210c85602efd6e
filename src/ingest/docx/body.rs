//! Walks a document's paragraphs and tables in reading order.

use std::collections::HashMap;

use roxmltree::Node;

use super::{
    markup::{find, number, shown, switch, value, within},
    numbering::{Label, Numbering},
    runs::{Runs, Words},
    styles::{Role, Styles},
    table::{self, Cell, Row},
};
use crate::ingest::{
    block::Block,
    cells::{ABOVE, BESIDE},
    layout::ends_clause,
    left_out::STRUCK,
    raised,
    xml::{attribute, name},
};

/// Word's own limit.
const MAX_COLUMNS: usize = 63;

pub struct Body<'a, 'x> {
    styles: Styles<'a, 'x>,
    numbering: Numbering<'a>,
    /// Notes not yet placed, by the tag that refers to them and their id.
    notes: HashMap<(String, &'a str), Node<'a, 'x>>,
    runs: Runs,
    /// The words of paragraphs whose closing mark is deleted, which join the next.
    carried: Words<'a, 'x>,
    /// Whether any word since this was cleared is not bold.
    has_plain: bool,
    /// Whether bold lines stand in for headings, as they do where no heading style is used.
    bold_headings: bool,
    /// The page that was last announced. None if the file does not say where its pages end.
    page: Option<u32>,
    in_note: bool,
    in_table: bool,
    left_field_open: bool,
}

impl<'a, 'x> Body<'a, 'x> {
    pub fn new(
        styles: Option<Node<'a, 'x>>,
        numbering: Option<Node<'a, 'x>>,
        notes: impl Iterator<Item = Node<'a, 'x>>,
    ) -> Self {
        let styles = styles.map(Styles::new).unwrap_or_default();
        let key = |note| Some((format!("{}Reference", name(note)), attribute(note, "id")?));
        Self {
            numbering: numbering.map(|root| Numbering::new(root, &styles)).unwrap_or_default(),
            styles,
            notes: notes.flat_map(shown).filter_map(|note| Some((key(note)?, note))).collect(),
            runs: Runs::default(),
            carried: Words::default(),
            has_plain: false,
            bold_headings: false,
            page: None,
            in_note: false,
            in_table: false,
            left_field_open: false,
        }
    }

    pub fn read(mut self, body: Node<'a, 'x>, warnings: &mut Vec<String>) -> Vec<Block> {
        let is_heading = |node| matches!(self.styles.role(node), Role::Heading(_));
        self.bold_headings = !within(body, "p").into_iter().any(is_heading);
        self.page = body.descendants().any(|it| name(it) == "lastRenderedPageBreak").then_some(0);
        let blocks = self.story(body);
        let concerns = [
            (self.runs.met_hidden_text, "text formatted as hidden was left out"),
            (self.runs.met_embedded_text, "embedded objects and diagrams were not read"),
            (
                self.runs.close_fields() || self.left_field_open,
                "a field is never closed, so text between it and the next heading may be missing",
            ),
        ];
        warnings.extend(concerns.iter().filter(|(met, _)| *met).map(|(_, text)| text.to_string()));
        let deleted = body.descendants().filter(|it| name(*it) == "delText");
        for text in deleted.flat_map(|it| it.text()) {
            self.runs.struck.pause();
            self.runs.struck.add(text);
        }
        warnings.extend(self.runs.struck.warning(STRUCK));
        blocks
    }

    /// The blocks of the body, a cell, a note or a text box.
    fn story(&mut self, node: Node<'a, 'x>) -> Vec<Block> {
        let mut out = Vec::new();
        self.walk(node, &mut out);
        let rest = tidy(&raised::resolve(&std::mem::take(&mut self.carried).text));
        out.extend((!rest.is_empty()).then_some(Block::Text(rest)));
        out
    }

    fn walk(&mut self, node: Node<'a, 'x>, out: &mut Vec<Block>) {
        for child in shown(node) {
            match name(child) {
                "p" => self.paragraph(child, out),
                "tbl" => self.table(child, out),
                "altChunk" => self.runs.met_embedded_text = true,
                _ => self.walk(child, out),
            }
        }
    }

    fn paragraph(&mut self, node: Node<'a, 'x>, out: &mut Vec<Block>) {
        let role = self.styles.role(node);
        if matches!(role, Role::Heading(_)) && self.carried.text.is_empty() {
            // A table of contents may end at the very start of the first heading.
            let ends = |mark| attribute(mark, "fldCharType") == Some("end");
            self.left_field_open |= !node.descendants().any(ends) && self.runs.close_fields();
        }
        let mut words = std::mem::take(&mut self.carried);
        let opens_page = node
            .descendants()
            .find(|it| matches!(name(*it), "t" | "lastRenderedPageBreak"))
            .is_some_and(|it| name(it) != "t");
        let page = self.runs.page_breaks + 1 + u32::from(opens_page);
        if self.page.is_some_and(|last| last != page)
            && !self.in_table
            && !self.in_note
            && !matches!(role, Role::Definition)
        {
            out.push(Block::Page(page));
            self.page = Some(page);
        }
        self.runs.read(node, node, &self.styles, &mut words);
        if ["pPr/rPr/del", "pPr/rPr/moveFrom"].iter().any(|path| find(node, path).is_some()) {
            self.carried = words;
            return;
        }
        self.has_plain |= words.has_plain;
        self.runs.struck.pause();
        words.text = raised::resolve(&words.text).into();
        let text = tidy(&words.text);
        // Word gives no number to a hidden paragraph or to a bare section break.
        let is_unseen =
            switch(node, "pPr/rPr/vanish") == Some(true) || find(node, "pPr/sectPr").is_some();
        let label =
            (!text.is_empty() || !is_unseen).then(|| self.numbering.next(node, &self.styles));
        let label = label.flatten();
        let is_numbered = label.as_ref().is_some_and(|label| label.marker.is_some());
        match (role, out.last_mut()) {
            (Role::Contents, _) => {}
            _ if text.is_empty() && (!is_numbered || words.has_struck) => {}
            (Role::Verbatim, _) if label.is_none() => {
                out.push(Block::Verbatim(words.text.trim_end().into()));
            }
            (Role::Term, _) if label.is_none() => {
                out.push(Block::Term { term: text, text: String::new() });
            }
            (Role::Definition, Some(Block::Term { text: meaning, .. })) if meaning.is_empty() => {
                *meaning = text;
            }
            (Role::Heading(level), _) => out.push(heading(level, label, text)),
            _ => out.push(match label {
                Some(Label { depth, marker }) => Block::Item { depth, marker, text },
                None if self.bold_headings
                    && !self.in_table
                    && !words.has_plain
                    && is_title(&text) =>
                {
                    Block::Heading { level: 1, text }
                }
                None => Block::Text(text),
            }),
        }
        for text_box in words.text_boxes {
            out.extend(self.story(text_box));
        }
        for reference in words.notes {
            out.extend(self.note(reference).map(Block::Verbatim));
        }
    }

    fn note(&mut self, reference: Node<'a, 'x>) -> Option<String> {
        if self.in_note {
            return None;
        }
        let note = self.notes.remove(&(name(reference).into(), attribute(reference, "id")?))?;
        self.in_note = true;
        let text = table::text(&self.story(note));
        self.in_note = false;
        (!text.is_empty()).then_some(text)
    }

    fn table(&mut self, node: Node<'a, 'x>, out: &mut Vec<Block>) {
        let was_in_table = std::mem::replace(&mut self.in_table, true);
        let mut rows = Vec::new();
        for row in within(node, "tr") {
            self.has_plain = false;
            let blank = |covered| Cell { blocks: Vec::new(), covered };
            let span = |node, path| number(node, path).unwrap_or(0).min(MAX_COLUMNS);
            let mut cells: Vec<Cell> =
                (0..span(row, "trPr/gridBefore")).map(|_| blank(None)).collect();
            let own = within(row, "tc");
            for &cell in &own {
                let goes_on =
                    |path| find(cell, path).is_some() && value(cell, path) != Some("restart");
                let above = goes_on("tcPr/vMerge").then_some(ABOVE);
                let covered = above.or(goes_on("tcPr/hMerge").then_some(BESIDE));
                cells.push(Cell { blocks: self.story(cell), covered });
                if own.len() > 1 {
                    cells.extend(
                        (1..span(cell, "tcPr/gridSpan")).map(|_| blank(above.or(Some(BESIDE)))),
                    );
                }
            }
            let is_bold_first = rows.is_empty() && !self.has_plain;
            rows.push(Row {
                cells,
                header: switch(row, "trPr/tblHeader").unwrap_or(is_bold_first),
            });
        }
        self.in_table = was_in_table;
        table::blocks(rows, out);
    }
}

/// Contracts often give heading styles to whole clauses, only to have them numbered.
fn heading(level: u8, label: Option<Label>, text: String) -> Block {
    let text = text.replace('\n', " ");
    match label {
        Some(Label { depth, marker: Some(marker) }) => {
            if marker.ends_with(')') || ends_clause(&text) && (level > 1 || text.len() > 60) {
                Block::Item { depth, marker: Some(marker), text }
            } else {
                Block::Heading { level, text: format!("{marker} {text}").trim_end().into() }
            }
        }
        _ => Block::Heading { level, text },
    }
}

fn is_title(text: &str) -> bool {
    text.len() <= 100
        && text.contains(char::is_alphabetic)
        && !text.contains('\n')
        && !ends_clause(text)
}

/// Keeps line breaks, and makes all other white space single spaces.
fn tidy(text: &str) -> String {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
