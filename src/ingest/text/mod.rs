//! Plain text, RFCs included. Layout is all the markup it has.

mod drawing;
mod pages;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, HashSet},
    sync::LazyLock,
};

use regex::Regex;

use super::{
    block::Block,
    outline::lines::{breaks_before, is_title, split_number},
};
use crate::model::{Result, pattern};
use drawing::{BULLET, LEADER, RULES, is_drawn, rule, underline, width};

/// Lines longer than this were not wrapped, so each is a paragraph.
const MAX_WRAP: usize = 132;

/// The blocks of a plain text file.
pub fn blocks(text: &str) -> Result<Vec<Block>> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let text = text.replace('\t', "    ");
    let pages = pages::split(&text);
    let layout = Layout::of(&pages);
    let mut lines: Vec<&str> = Vec::new();
    for page in &pages {
        if lines.last().is_some_and(|last| !layout.runs_on(last, page[0])) {
            lines.push("");
        }
        lines.extend(page);
    }
    let (mut blocks, mut steps) = (Vec::new(), Steps::default());
    for run in lines.split(|line| line.is_empty()).filter(|run| !run.is_empty()) {
        layout.read(run, &mut steps, &mut blocks);
    }
    if layout.margin == 0 {
        mark_lone_titles(&mut blocks);
    }
    Ok(blocks)
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The indents of the open `1.` items. Only these tell such a list from one within it.
#[derive(Default)]
struct Steps(Vec<usize>);

impl Steps {
    fn block(&mut self, text: String, indent: usize) -> Block {
        static STEP: LazyLock<Regex> = pattern!(r"^[0-9]{1,3}\.\s");
        let (is_step, open) = (STEP.is_match(&text), self.0.len());
        // `9.` may stand a space to the right of `10.`.
        self.0.retain(|outer| outer + 1 < indent);
        // A list within another starts at one; any other number is merely set too far in.
        if is_step && self.0.len() == open && !text.starts_with("1.") {
            self.0.pop();
        }
        let depth = u8::try_from(self.0.len()).unwrap_or(u8::MAX);
        if is_step {
            self.0.push(indent);
        }
        match BULLET.find(&text) {
            Some(bullet) => {
                let depth = if depth > 1 { depth } else { 0 };
                Block::Item { depth, marker: None, text: text[bullet.end()..].into() }
            }
            None if is_step && depth > 0 => Block::Item { depth, marker: None, text },
            None if depth > 1 => Block::More { depth: depth - 1, text },
            None => Block::Text(text),
        }
    }
}

struct Layout {
    /// How far most prose is indented.
    margin: usize,
    /// The column at which prose wraps.
    wrap: usize,
    /// Those of `RULES` that underline a heading here.
    rules: Vec<char>,
}

impl Layout {
    fn of(pages: &[Vec<&str>]) -> Self {
        let prose =
            || pages.iter().flatten().filter(|line| width(line.trim()) > 40 && !is_drawn(line));
        let mut margins: BTreeMap<usize, usize> = BTreeMap::new();
        for line in prose() {
            *margins.entry(indent(line)).or_default() += 1;
        }
        let mut widths: Vec<usize> = prose().map(|line| width(line)).collect();
        widths.sort_unstable();
        // Lists may well outnumber the paragraphs at the margin.
        let margin = margins.iter().find(|(_, count)| **count * 4 >= widths.len());
        let wrap = widths.get(widths.len() * 9 / 10).copied().unwrap_or(72);
        let pairs = pages.iter().flat_map(|page| page.windows(2));
        let used: HashSet<char> = pairs.filter_map(|pair| underline(pair[0], pair[1])).collect();
        Self {
            rules: RULES.into_iter().filter(|rule| used.contains(rule)).collect(),
            margin: margin.map_or(0, |(margin, _)| *margin),
            // A few short sentences do not show that lines wrap early.
            wrap: if widths.len() < 10 { wrap.max(64) } else { wrap },
        }
    }

    /// True if `line` ended only because the first word of `next` would not fit.
    fn is_full(&self, line: &str, next: &str) -> bool {
        let word = next.split_whitespace().next().map_or(0, width);
        self.wrap <= MAX_WRAP && (width(line) + word) * 5 >= self.wrap * 4
    }

    /// True if a page break between these lines falls within a sentence.
    fn runs_on(&self, last: &str, next: &str) -> bool {
        let unfinished = !last.ends_with(['.', ':', ';', '!', '?']) && !is_drawn(last);
        let goes_on = self.is_full(last, next) || next.trim_start().starts_with(char::is_lowercase);
        unfinished && goes_on && indent(next) >= indent(last) && !is_drawn(next)
    }

    /// Reads lines that have no blank one between them.
    fn read(&self, mut run: &[&str], steps: &mut Steps, blocks: &mut Vec<Block>) {
        while let Some((heading, used)) = self.underlined(run).or_else(|| self.outdented(run)) {
            blocks.push(heading);
            steps.0.clear();
            run = &run[used..];
        }
        let drawn = run.iter().filter(|line| is_drawn(line)).count();
        if drawn >= 2 && drawn * 3 >= run.len() && split_number(run[0].trim_start()).0.is_empty() {
            let margin = run.iter().map(|line| indent(line)).min().unwrap_or(0);
            let lines: Vec<&str> = run.iter().map(|line| &line[margin..]).collect();
            return blocks.push(Block::Verbatim(lines.join("\n")));
        }
        let (mut text, mut first) = (String::new(), 0);
        for (at, line) in run.iter().enumerate() {
            append(&mut text, line);
            if run.get(at + 1).is_none_or(|next| self.ends_paragraph(&text, line, next)) {
                let text = std::mem::take(&mut text);
                blocks.push(steps.block(text, indent(run[first])));
                first = at + 1;
            }
        }
    }

    fn ends_paragraph(&self, so_far: &str, line: &str, next: &str) -> bool {
        let words = next.trim_start();
        let full = self.is_full(line, next);
        let bullet = BULLET.is_match(words)
            && (!full || line.ends_with([':', ';', '.']) || BULLET.is_match(so_far));
        let short = !full && !words.starts_with(char::is_lowercase) && indent(next) <= indent(line);
        // A sentence may end just before `Section 4.2.` wraps onto a line of its own.
        let numbered = breaks_before(so_far, words)
            && !(full && words.ends_with('.') && split_number(words).1.is_empty());
        bullet
            || short
            || numbered
            || LEADER.is_match(line)
            || !full && !split_number(words).0.is_empty()
    }

    /// A heading with a rule beneath it, and perhaps above, and how many lines it takes.
    fn underlined(&self, run: &[&str]) -> Option<(Block, usize)> {
        let start = usize::from(rule(run.first()?).is_some());
        let title = run.get(start)?;
        let ruled = underline(title, run.get(start + 1)?)?;
        let (_, level) = self.rules.iter().zip(1..).find(|(rule, _)| **rule == ruled)?;
        Some((Block::Heading { level, text: title.trim().into() }, start + 2))
    }

    /// A heading that stands left of indented prose, and how many lines it takes.
    fn outdented(&self, run: &[&str]) -> Option<(Block, usize)> {
        let first = run
            .first()
            .filter(|first| self.margin > 0 && indent(first) == 0 && !is_drawn(first))?;
        let (number, _) = split_number(first);
        // A long heading wraps beneath its own first word, or back to the edge.
        let wraps = |pair: &[&str]| {
            let aligned = indent(pair[1]) != self.margin || width(number) == self.margin;
            aligned && self.is_full(pair[0], pair[1]) && !breaks_before(first, pair[1].trim_start())
        };
        let used = 1 + run.windows(2).take(3).take_while(|pair| wraps(pair)).count();
        let mut text = String::new();
        run[..used].iter().for_each(|line| append(&mut text, line));
        let (number, words) = split_number(&text);
        let decimal = number.trim_end_matches(['.', ' ']).matches('.').count();
        // The name of a field may be a heading, lower case and all.
        let named = decimal > 0 && used == run.len() && !words.ends_with(['.', ';', ':', ',']);
        let alone = !number.is_empty()
            || run.get(used).is_none_or(|next| indent(next) > 0 && !is_drawn(next));
        let heading = (is_title(words) || named)
            && alone
            && text.starts_with(|ch: char| ch.is_alphanumeric() || ch == '§');
        let level = u8::try_from(decimal + 1).ok()?;
        (heading && !LEADER.is_match(&text)).then_some((Block::Heading { level, text }, used))
    }
}

/// Adds a wrapped line. A word broken at its hyphen is whole again.
fn append(text: &mut String, line: &str) {
    let hyphenated =
        text.strip_suffix('-').is_some_and(|text| text.ends_with(char::is_alphanumeric));
    for (at, word) in line.split_whitespace().enumerate() {
        // The letter `o` is a bullet only with the two spaces after it.
        if text == "o" && line.trim_start().starts_with("o  ") {
            text.replace_range(.., "-");
        }
        if !(text.is_empty() || at == 0 && hyphenated) {
            text.push(' ');
        }
        text.push_str(word);
    }
}

/// In a file with no numbered or underlined headings, a few words above a paragraph are one.
fn mark_lone_titles(blocks: &mut [Block]) {
    let is_numbered = |text: &str| matches!(split_number(text), (number, words) if !number.is_empty() && is_title(words));
    let numbered =
        blocks.iter().filter(|block| matches!(block, Block::Text(text) if is_numbered(text)));
    if numbered.count() >= 2 || blocks.iter().any(|block| matches!(block, Block::Heading { .. })) {
        return;
    }
    for at in 1..blocks.len() {
        let (Block::Text(text), Block::Text(next) | Block::Item { text: next, .. }) =
            (&blocks[at - 1], &blocks[at])
        else {
            continue;
        };
        let brief = text.split_whitespace().count() <= 8 && !text.contains([':', '.', ',']);
        if brief
            && text.starts_with(char::is_uppercase)
            && is_title(text)
            && next.ends_with(['.', ':', ';'])
        {
            blocks[at - 1] = Block::Heading { level: 1, text: text.clone() };
        }
    }
}
