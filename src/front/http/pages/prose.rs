//! A passage set as text: paragraphs, lists and tables, with links and matches marked in it.

use std::ops::Range;

use maud::{Markup, html};
use serde_json::Value;

use super::parts::fields;
use crate::{
    model::{Passage, table},
    ops::parts::matches,
};

const MAX_HEADING_BYTES: usize = 80;
const BULLETS: [&str; 7] = ["• ", "- ", "* ", "— ", "– ", "▪ ", "· "];

/// Words that are a link.
pub struct Anchor {
    pub words: Range<usize>,
    pub href: String,
    pub is_term: bool,
    /// The id of what to show beside it on a hover or a tap.
    pub tip: Option<String>,
}

/// The parts of `within` between separators, without the line breaks at their ends.
fn pieces(text: &str, within: Range<usize>, separator: &str) -> Vec<Range<usize>> {
    let mut start = within.start;
    let mut all = Vec::new();
    for piece in text[within].split(separator) {
        let from = start + piece.len() - piece.trim_start_matches('\n').len();
        all.push(from..from + piece.trim_matches('\n').len());
        start += piece.len() + separator.len();
    }
    all
}

/// `text`, with the ranges in `marks` highlighted. They are in order.
fn highlighted(text: &str, within: Range<usize>, marks: &[Range<usize>]) -> Markup {
    let mut done = within.start;
    let first = marks.partition_point(|it| it.end <= within.start);
    html! {
        @for mark in marks[first..].iter().take_while(|it| it.start < within.end) {
            @let start = mark.start.max(done);
            @let end = mark.end.clamp(start, within.end);
            (text[std::mem::replace(&mut done, end)..start]) mark { (text[start..end]) }
        }
        (text[done..within.end])
    }
}

struct Text<'a> {
    text: &'a str,
    /// In order, and apart.
    anchors: &'a [Anchor],
    marks: Vec<Range<usize>>,
}

impl Text<'_> {
    fn inline(&self, within: Range<usize>) -> Markup {
        let plain = |range| highlighted(self.text, range, &self.marks);
        let mut done = within.start;
        let first = self.anchors.partition_point(|it| it.words.end <= within.start);
        html! {
            @for anchor in self.anchors[first..].iter().take_while(|it| it.words.start < within.end) {
                @let start = anchor.words.start.max(done);
                @let end = anchor.words.end.min(within.end);
                (plain(std::mem::replace(&mut done, end)..start))
                a class=[anchor.is_term.then_some("term")] href=(anchor.href) data-tip=[&anchor.tip] { (plain(start..end)) }
            }
            (plain(done..within.end))
        }
    }

    /// The words of each line of a block, if every line opens with a bullet.
    fn bulleted(&self, block: &Range<usize>) -> Option<Vec<Range<usize>>> {
        let item = |line: Range<usize>| {
            let words = BULLETS.iter().find_map(|it| self.text[line.clone()].strip_prefix(it))?;
            Some(line.end - words.len()..line.end)
        };
        pieces(self.text, block.clone(), "\n").into_iter().map(item).collect()
    }

    /// How many of `blocks` are the items that a colon leads into. A reader keeps no bullets, so an
    /// item is known by running on from the one before.
    fn run_on(&self, blocks: &[Range<usize>]) -> usize {
        let runs_on = |pair: &&[Range<usize>]| {
            let [last, next] = [0, 1].map(|at| &self.text[pair[at].clone()]);
            let is_open =
                !last.trim_end_matches(['"', '”', '’', ')']).ends_with(['.', ':', '?', '!', '。']);
            !next.ends_with(':') && (is_open || next.starts_with(char::is_lowercase))
        };
        match blocks.windows(2).take_while(runs_on).count() {
            0 => 0,
            joints => joints + 1,
        }
    }

    fn prose(&self, within: Range<usize>) -> Markup {
        let mut blocks = pieces(self.text, within, "\n\n");
        blocks.retain(|block| !block.is_empty());
        let mut parts = Vec::new();
        let mut at = 0;
        while let Some(block) = blocks.get(at) {
            let bulleted = Vec::from_iter(blocks[at..].iter().map_while(|it| self.bulleted(it)));
            let is_led_into = at > 0 && self.text[blocks[at - 1].clone()].ends_with(':');
            let (taken, items) = match bulleted.len() {
                0 if is_led_into => {
                    let taken = self.run_on(&blocks[at..]);
                    (taken, blocks[at..at + taken].to_vec())
                }
                taken => (taken, bulleted.concat()),
            };
            let words = &self.text[block.clone()];
            let is_heading = block.start == 0
                // A page break can leave the first line of a sentence by itself.
                && blocks.get(1).is_some_and(|next| !self.text[next.clone()].starts_with(char::is_lowercase))
                && words.len() <= MAX_HEADING_BYTES
                && words.ends_with(|ch: char| ch.is_alphanumeric() || ch == ')');
            parts.push(match taken {
                0 => html! { p.text.strong[is_heading] { (self.inline(block.clone())) } },
                _ => html! { ul.text { @for item in items { li { (self.inline(item)) } } } },
            });
            at += taken.max(1);
        }
        html! { @for part in parts { (part) } }
    }
}

pub fn content(passage: &Passage) -> Markup {
    marked(passage, &[], None)
}

/// With `anchors` as links, and the words that match `query` highlighted.
pub fn marked(passage: &Passage, anchors: &[Anchor], query: Option<&str>) -> Markup {
    let (tables, data) = table::split(passage.text.as_deref(), passage.data.as_ref())
        .unwrap_or_else(|| (Vec::new(), passage.data.clone()));
    let text = passage.text.as_deref().unwrap_or_default();
    let marks_in = |text: &str| query.map(|query| matches(text, query)).unwrap_or_default();
    let whole = Text { text, anchors, marks: marks_in(text) };
    let lines = pieces(text, 0..text.len(), "\n");
    let mut parts = Vec::new();
    let mut done = 0;
    for table in &tables {
        // A loader's own data may name any lines, and must not hide one that it does not draw.
        let [first, last] = table.lines;
        if let Some(own @ [top, ..]) = lines.get(first..=last)
            && top.start >= done
            && table.draws(&Vec::from_iter(own.iter().map(|line| &text[line.clone()])))
        {
            let cell = |cell: &str| highlighted(cell, 0..cell.len(), &marks_in(cell));
            parts.extend([whole.prose(done..top.start), super::table::drawn(table, cell)]);
            done = lines[last].end;
        }
    }
    html! {
        @for part in parts { (part) }
        (whole.prose(done..text.len()))
        @match &data {
            Some(Value::Object(data)) => (fields(data)),
            Some(data) => p { code { (data) } },
            None if passage.text.is_none() => p.muted { "Its content was erased." },
            None => {},
        }
    }
}

#[test]
fn lists_links_and_matches_keep_every_word() {
    let set = |text: &str, anchors: &[Anchor], query| {
        let marks = matches(text, query);
        let page = Text { text, anchors, marks }.prose(0..text.len()).into_string();
        page.replace(" class=\"text\"", "")
    };
    assert_eq!(
        set("Keep these:\n\nlogs; and\n\nkeys.\n\nThen stop.", &[], ""),
        "<p>Keep these:</p><ul><li>logs; and</li><li>keys.</li></ul><p>Then stop.</p>"
    );
    assert_eq!(
        set("• One\n• Two\n\n- <Three>", &[], ""),
        "<ul><li>One</li><li>Two</li><li>&lt;Three&gt;</li></ul>"
    );
    assert_eq!(set("As follows:\n\nOne.\n\nTwo.", &[], "").matches("<p>").count(), 3);
    let link = Anchor { words: 5..14, href: "/5".into(), is_term: false, tip: None };
    assert_eq!(
        set("Sée Article 5 for articles.", &[link], "article"),
        "<p>Sée <a href=\"/5\"><mark>Article</mark> 5</a> for <mark>articles</mark>.</p>"
    );
}
