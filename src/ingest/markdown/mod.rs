//! Markdown, with the tables, footnotes, front matter and HTML that publishers mix in.

mod tags;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, collections::HashMap, sync::LazyLock};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::{
    block::Block,
    left_out::{LeftOut, STRUCK},
    math,
    outline::{Writer, lines::opens_item},
    raised,
};
use crate::model::{Result, pattern};

/// How deep Markdown within HTML, or within an indented list, is read as Markdown.
const MAX_NESTING: u8 = 8;

pub const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_GFM);

/// The blocks of a Markdown file.
pub fn noted_blocks(source: &str, warnings: &mut Vec<String>) -> Result<Vec<Block>> {
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut reader = Reader::default();
    reader.read(&with_formulas(without_front_matter(&source)));
    warnings.extend(reader.struck.warning(STRUCK));
    Ok(reader.out.finish())
}

#[cfg(any(test, feature = "fuzzing"))]
pub fn blocks(source: &str) -> Result<Vec<Block>> {
    noted_blocks(source, &mut Vec::new())
}

/// `source` with each piece of MathML as the line that it shows.
fn with_formulas(source: &str) -> Cow<'_, str> {
    static MATH: LazyLock<Regex> = pattern!(r"(?s)<math[\s>][^`]*?</math>");
    MATH.replace_all(source, |found: &regex::Captures| match math::from_source(&found[0]) {
        Some(formula) => {
            formula.replace('_', "\\_").replace('*', "\\*").replace('<', "\\<").replace('|', "\\|")
        }
        None => found[0].into(),
    })
}

/// The file after any YAML between `---` lines, or TOML between `+++` lines. That is metadata:
/// its version and dates differ in every edition.
fn without_front_matter(source: &str) -> &str {
    static KEY: LazyLock<Regex> = pattern!(r#"^["']?[\w.-]+(?: [\w.-]+)?["']?\s*(?::\s|=)"#);
    let mut lines = source.split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    let (fence, mut at, mut keyed) = (first.trim_end(), first.len(), false);
    if !matches!(fence, "---" | "+++") {
        return source;
    }
    for line in lines {
        let opens_blank = at == first.len() && line.trim().is_empty();
        at += line.len();
        if line.trim_end() == fence || line.trim_end() == "..." {
            return if keyed { &source[at..] } else { source };
        }
        keyed |= KEY.is_match(line);
        // Prose between two rules is part of the document.
        let is_prose = line.starts_with(char::is_alphanumeric) && !KEY.is_match(line);
        if opens_blank || is_prose && fence == "---" {
            break;
        }
    }
    source
}

#[derive(Default)]
struct Reader {
    out: Writer,
    /// The number of the last item of each open list; None in a bulleted one.
    lists: Vec<Option<u64>>,
    nesting: u8,
    quotes: usize,
    html: State,
    struck: LeftOut,
    /// The open tags that strike, raise or lower their text, and the mark that each has written.
    spans: Vec<(String, Option<&'static str>)>,
    /// For each open item, whether it has lost words.
    struck_items: Vec<bool>,
}

type Spanned<'a> = (Event<'a>, std::ops::Range<usize>);

impl Reader {
    fn read(&mut self, source: &str) {
        let events = with_footnotes_placed(Parser::new_ext(source, OPTIONS).into_offset_iter());
        let mut at = 0;
        while let Some((event, span)) = events.get(at) {
            at += 1;
            let rest = &events[at..];
            match event {
                Event::Start(tag @ (Tag::CodeBlock(_) | Tag::HtmlBlock)) => {
                    let (text, used) = literal(rest);
                    at += used;
                    self.literal(tag, &text);
                }
                Event::Start(Tag::Image { .. }) => {
                    let used = until(rest, TagEnd::Image);
                    at += used;
                    self.out.picture(&literal(&rest[..used]).0);
                }
                // One tilde is as likely to mean `about`, or a lowered digit.
                Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough)
                    if !source[span.clone()].starts_with("~~") =>
                {
                    self.write("~")
                }
                Event::Start(Tag::Strikethrough) => self.spans.push(("~~".into(), None)),
                Event::End(TagEnd::Strikethrough) => self.end_span("~~"),
                Event::Start(Tag::Item) => self.start_item(&source[span.clone()]),
                Event::Start(tag) => self.start(tag),
                Event::End(tag) => self.end(*tag, &source[span.clone()]),
                Event::Text(text)
                    if matches!(rest.first(), Some((Event::End(TagEnd::Heading(_)), _))) =>
                {
                    self.write(without_attributes(text));
                }
                Event::Text(text) | Event::Code(text) => self.write(text),
                Event::InlineHtml(tag) => self.inline_tag(tag),
                Event::SoftBreak => self.out.wrap(line_start(rest)),
                Event::HardBreak | Event::Rule => self.out.end_paragraph(),
                Event::FootnoteReference(_) => self.out.note_mark(),
                _ => {}
            }
        }
    }

    fn is_struck(&self) -> bool {
        self.spans.iter().any(|(_, mark)| mark.is_none())
    }

    fn write(&mut self, text: &str) {
        if !self.is_struck() {
            self.struck.pause();
            return self.out.write(text);
        }
        self.struck.add(text);
        self.struck_items.iter_mut().rev().take(1).for_each(|it| *it = true);
    }

    fn end_span(&mut self, name: &str) {
        let Some(at) = self.spans.iter().rposition(|(open, _)| open == name) else { return };
        if self.spans.remove(at).1.is_some_and(|mark| !mark.is_empty()) {
            self.out.write(raised::END);
        }
    }

    /// Reads a piece of the file again, without the indentation that hid it.
    fn read_nested(&mut self, source: &str) {
        if self.nesting == MAX_NESTING {
            return self.out.verbatim(source);
        }
        self.nesting += 1;
        self.read(source);
        self.nesting -= 1;
    }

    fn literal(&mut self, tag: &Tag, text: &str) {
        match tag {
            Tag::HtmlBlock => {
                self.html_block(text);
                self.html.block_spans = self.spans.len();
            }
            Tag::CodeBlock(CodeBlockKind::Indented) if self.html.in_table => self.html_block(text),
            // Lists such as `a.` and `(i)` are unknown to CommonMark, which takes them for code.
            Tag::CodeBlock(CodeBlockKind::Indented) if opens_item(text.trim_start()) => {
                self.read_nested(text)
            }
            _ if self.is_struck() => self.write(text),
            _ => self.out.verbatim(text),
        }
    }

    fn start(&mut self, tag: &Tag) {
        match tag {
            Tag::Heading { level, .. } if self.quotes == 0 => self.out.start_heading(*level as u8),
            Tag::List(first) => self.lists.push(first.map(|_| 0)),
            Tag::TableCell => self.out.start_cell((1, 1)),
            Tag::BlockQuote(_) => {
                self.out.end_paragraph();
                self.quotes += 1;
            }
            Tag::Paragraph | Tag::Heading { .. } => self.out.end_paragraph(),
            _ => {}
        }
    }

    fn start_item(&mut self, source: &str) {
        let source = source.trim_start();
        let digits = source.find(|ch: char| !ch.is_ascii_digit()).unwrap_or(source.len());
        let marker = self.lists.last_mut().and_then(Option::as_mut).map(|last| {
            // Authors number every item `1.`, or skip the number of a deleted one.
            let written: u64 = source[..digits].parse().unwrap_or(0);
            *last = if *last == 0 { written } else { written.max(*last + 1) };
            format!("{last}{}", if source[digits..].starts_with(')') { ')' } else { '.' })
        });
        self.struck_items.push(false);
        self.out.start_item(marker);
    }

    fn end(&mut self, tag: TagEnd, source: &str) {
        // A tag within a line, such as the placeholder `<s>`, reaches no further than its block.
        if self.nesting == 0
            && matches!(
                tag,
                TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::TableCell
            )
        {
            self.spans.truncate(self.html.block_spans);
        }
        match tag {
            TagEnd::Heading(_) if self.quotes == 0 => self.out.end_heading(),
            TagEnd::Paragraph | TagEnd::Heading(_) => {
                let is_link = source.starts_with('[')
                    && source.trim_end().ends_with(')')
                    && source.matches("](").count() == 1;
                // Quotation marks also serve to indent a list.
                if is_link || self.quotes > 0 && !opens_item(source) {
                    self.out.end_quoted();
                }
                self.out.end_paragraph();
            }
            TagEnd::BlockQuote(_) => self.quotes -= 1,
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::Item => match self.struck_items.pop() {
                Some(true) => self.out.end_struck_item(),
                _ => self.out.end_item(),
            },
            TagEnd::TableCell => self.out.end_cell(),
            TagEnd::TableHead => self.out.end_row(true),
            TagEnd::TableRow => self.out.end_row(false),
            _ => {}
        }
    }
}

/// How many events there are up to and including `end`.
fn until(events: &[Spanned], end: TagEnd) -> usize {
    events.iter().position(|(event, _)| *event == Event::End(end)).map_or(events.len(), |at| at + 1)
}

/// The text of a code or HTML block, and how many events it takes up.
fn literal(events: &[Spanned]) -> (String, usize) {
    let pieces = events.iter().map_while(|(event, _)| match event {
        Event::Text(text) | Event::Html(text) => Some(text.as_ref()),
        _ => None,
    });
    (pieces.clone().collect(), pieces.count() + 1)
}

/// The first words of the line that `events` start.
fn line_start<'a>(events: &'a [Spanned]) -> &'a str {
    match events.iter().find(|(event, _)| !matches!(event, Event::Start(_))) {
        Some((Event::Text(text), _)) => text,
        _ => "",
    }
}

/// A heading without its `{#anchor}` or `{.class}`.
fn without_attributes(text: &str) -> &str {
    match text.strip_suffix('}').and_then(|text| text.rsplit_once('{')) {
        Some((words, attributes)) if attributes.starts_with(['#', '.', ':', '-']) => words,
        _ => text,
    }
}

/// Moves each footnote to the end of the section that first cites it, to be read with it.
fn with_footnotes_placed<'a>(events: impl Iterator<Item = Spanned<'a>>) -> Vec<Spanned<'a>> {
    let mut sections: Vec<Vec<Spanned>> = vec![Vec::new()];
    let mut cited = HashMap::new();
    let mut notes: Vec<(String, usize, Vec<Spanned>)> = Vec::new();
    let (mut depth, mut note_depth) = (0usize, None);
    for (event, span) in events {
        match &event {
            Event::Start(Tag::FootnoteDefinition(label)) if note_depth.is_none() => {
                notes.push((label.to_lowercase(), sections.len() - 1, Vec::new()));
                note_depth = Some(depth);
            }
            Event::Start(Tag::Heading { .. }) if depth == 0 => sections.push(Vec::new()),
            Event::FootnoteReference(label) => {
                cited.entry(label.to_lowercase()).or_insert(sections.len() - 1);
            }
            _ => {}
        }
        depth += usize::from(matches!(event, Event::Start(_)));
        depth -= usize::from(matches!(event, Event::End(_)));
        let note = notes.last_mut().filter(|_| note_depth.is_some()).map(|(_, _, note)| note);
        if let Some(target) = note.or(sections.last_mut()) {
            target.push((event, span));
        }
        note_depth.take_if(|outer| *outer == depth);
    }
    for (label, section, note) in notes {
        sections[cited.get(&label).copied().unwrap_or(section)].extend(note);
    }
    sections.into_iter().flatten().collect()
}

/// What earlier pieces of HTML have left open.
#[derive(Default)]
pub struct State {
    pub in_table: bool,
    /// True once the open row has a cell that is no header.
    has_data: bool,
    /// How many of the open spans began in a block of HTML, and so may hold paragraphs.
    block_spans: usize,
    /// For each open list: the last number, if it counts, and whether an item is open.
    lists: Vec<(Option<u32>, bool)>,
}
