//! reStructuredText, with the numbers that `sectnum` and `#.` lists give.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};

use super::{
    block::Block,
    numbering::{self, Sections},
    raised,
};
use crate::model::{numerals, pattern, roman::from_roman};

const MAX_DEPTH: u8 = 32;

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    /// Each way of ruling a title, in the order of first use: its character, and whether it is above too.
    rules: Vec<(char, bool)>,
    substitutions: HashMap<String, String>,
    /// The first number and the deepest level of `sectnum`.
    numbered: Option<(u32, usize)>,
    warnings: Vec<String>,
}

pub fn blocks(text: &str, warnings: &mut Vec<String>) -> Vec<Block> {
    static SUBSTITUTION: LazyLock<Regex> =
        pattern!(r"(?m)^\.\. \|([^|]+)\| +replace:: +(.{1,500})$");
    let text = text.trim_start_matches('\u{feff}').replace('\t', "        ");
    let lines = Vec::from_iter(text.lines().map(str::trim_end));
    let substitutions =
        SUBSTITUTION.captures_iter(&text).map(|it| (it[1].into(), it[2].trim().into()));
    let mut reader = Reader { substitutions: substitutions.collect(), ..Reader::default() };
    reader.body(&lines, None, 0);
    reader.number_sections();
    warnings.extend(reader.warnings.into_iter().take(5));
    reader.blocks
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The indented lines at the start of `lines`, moved left by at most `widest`.
fn indented<'a>(lines: &[&'a str], widest: usize) -> Vec<&'a str> {
    let own = Vec::from_iter(lines.iter().take_while(|line| line.is_empty() || indent(line) > 0));
    let margin = own
        .iter()
        .filter(|line| !line.is_empty())
        .map(|line| indent(line))
        .min()
        .unwrap_or(0)
        .min(widest);
    own.into_iter().map(|line| line.get(margin..).unwrap_or_default()).collect()
}

fn rule(line: &str) -> Option<char> {
    let first = line.chars().next().filter(char::is_ascii_punctuation)?;
    (line.len() > 1 && line != "::" && line != ".." && line.chars().all(|ch| ch == first))
        .then_some(first)
}

impl Reader {
    /// Reads lines at one margin. `item` is the depth of the list item that they lie in.
    fn body(&mut self, lines: &[&str], item: Option<u8>, nesting: u8) {
        static ITEM: LazyLock<Regex> = pattern!(
            r"^(?:[-*+•]|(\(?)([0-9]{1,4}|#|[a-zA-Z]|[ivxlc]{2,7}|[IVXLC]{2,7})([.)]))(?: +|$)"
        );
        if nesting > MAX_DEPTH {
            return self.blocks.push(Block::Verbatim(lines.join("\n")));
        }
        let mut at = 0;
        let mut last: Option<(u32, &str)> = None;
        let mut is_literal = false;
        while at < lines.len() {
            let rest = &lines[at..];
            if rest[0].is_empty() {
                at += 1;
                continue;
            }
            let follows = rest.get(1).filter(|next| !next.is_empty());
            let marker = ITEM
                .captures(rest[0])
                .filter(|_| follows.is_none_or(|next| indent(next) > 0 || ITEM.is_match(next)));
            let width = marker
                .as_ref()
                .filter(|_| rest[0].ends_with("::"))
                .map_or(usize::MAX, |it| it[0].len());
            let within = indented(&rest[1..], width);
            let was_literal = std::mem::take(&mut is_literal);
            let before = last.take();
            at += if indent(rest[0]) > 0 {
                let quoted = indented(rest, usize::MAX);
                match was_literal {
                    true => self.blocks.push(Block::Verbatim(quoted.join("\n"))),
                    false => self.body(&quoted, item, nesting + 1),
                }
                quoted.len()
            } else if let Some(used) = self.title(rest).or_else(|| self.table(rest)) {
                used
            } else if let Some(markup) =
                rest[0].strip_prefix(".. ").or((rest[0] == "..").then_some(""))
            {
                self.explicit(markup, &within, item, nesting);
                last = before;
                1 + within.len()
            } else if let Some(found) = marker {
                last = found.get(2).map(|numeral| counted(numeral.as_str(), before));
                let marker = last.map(|(count, style)| {
                    format!("{}{}{}", &found[1], numbering::numeral(style, count), &found[3])
                });
                let depth = item.map_or(0, |outer| outer + 1);
                let first = self.blocks.len();
                self.body(
                    &[&[&rest[0][found[0].len()..]], &within[..]].concat(),
                    Some(depth),
                    nesting + 1,
                );
                match self.blocks.get_mut(first) {
                    Some(Block::More { text, .. }) => {
                        self.blocks[first] =
                            Block::Item { depth, marker, text: std::mem::take(text) }
                    }
                    _ => self
                        .blocks
                        .insert(first, Block::Item { depth, marker, text: String::new() }),
                }
                1 + within.len()
            } else if follows.is_some_and(|next| indent(next) > 0)
                && item.is_none()
                && !rest[0].ends_with("::")
            {
                let used = within.iter().take_while(|line| !line.is_empty()).count();
                self.blocks.push(Block::Term {
                    term: self.inline(rest[0]),
                    text: self.inline(&within[..used].join(" ")),
                });
                self.body(&within[used..], Some(0), nesting + 1);
                1 + within.len()
            } else {
                let own = rest.iter().take_while(|line| !line.is_empty() && indent(line) == 0);
                let own = Vec::from_iter(own.map(|line| line.strip_prefix("| ").unwrap_or(line)));
                let text = own.join(" ");
                is_literal = text.ends_with("::");
                let text = text
                    .strip_suffix(" ::")
                    .or(text.strip_suffix(':').filter(|_| is_literal))
                    .unwrap_or(&text);
                if text != ":" && rule(text).is_none() {
                    self.text(text, item);
                }
                own.len()
            };
        }
    }

    fn text(&mut self, text: &str, item: Option<u8>) {
        let text = self.inline(text);
        self.blocks.push(match item {
            Some(depth) => Block::More { depth, text },
            None => Block::Text(text),
        });
    }

    fn title(&mut self, lines: &[&str]) -> Option<usize> {
        let above = rule(lines[0]).is_some();
        let title = lines.get(usize::from(above)).filter(|it| !it.is_empty())?;
        let beneath = lines.get(1 + usize::from(above))?;
        let style =
            (rule(beneath).filter(|_| beneath.len() >= title.chars().count().min(4))?, above);
        if !self.rules.contains(&style) {
            self.rules.push(style);
        }
        let level = self.rules.iter().position(|it| *it == style)? as u8 + 1;
        self.blocks.push(Block::Heading { level, text: self.inline(title) });
        Some(2 + usize::from(above))
    }

    /// A table drawn with `+--+` or with `=== ===`. Its top rule gives the columns.
    fn table(&mut self, lines: &[&str]) -> Option<usize> {
        static GRID: LazyLock<Regex> = pattern!(r"^(?:\+[-=]+)+\+$");
        static SIMPLE: LazyLock<Regex> = pattern!(r"^=+(?: +=+)+$");
        let is_grid = GRID.is_match(lines[0]);
        let used = match is_grid {
            true => lines.iter().take_while(|line| line.starts_with(['+', '|'])).count(),
            false if SIMPLE.is_match(lines[0]) => {
                (1..lines.len()).find(|at| {
                    SIMPLE.is_match(lines[*at]) && lines.get(at + 1).is_none_or(|it| it.is_empty())
                })? + 1
            }
            false => return None,
        };
        let starts = match is_grid {
            true => {
                Vec::from_iter(lines[0][..lines[0].len() - 1].match_indices('+').map(|(at, _)| at))
            }
            false => Vec::from_iter(
                [0].into_iter().chain(lines[0].match_indices(" =").map(|(at, _)| at + 1)),
            ),
        };
        let mut rows: Vec<(Vec<String>, bool)> = Vec::new();
        let mut is_ruled = true;
        for (at, line) in lines[..used].iter().enumerate().skip(1).filter(|(_, it)| !it.is_empty())
        {
            if GRID.is_match(line) || SIMPLE.is_match(line) {
                rows.iter_mut()
                    .filter(|_| line.contains('=') && at + 1 < used)
                    .for_each(|row| row.1 = true);
                is_ruled = true;
                continue;
            }
            if std::mem::take(&mut is_ruled) || !is_grid && indent(line) == 0 {
                rows.push((vec![String::new(); starts.len()], false));
            }
            for (column, ch) in line.chars().enumerate() {
                let cell =
                    &mut rows.last_mut()?.0[starts.partition_point(|start| *start <= column) - 1];
                let is_border = is_grid
                    && ch == '|'
                    && (starts.contains(&column) || column + 1 == lines[0].len());
                cell.extend(
                    starts
                        .contains(&column)
                        .then_some(' ')
                        .into_iter()
                        .chain((!is_border).then_some(ch)),
                );
            }
        }
        for (cells, header) in rows {
            self.blocks.push(Block::Row {
                cells: cells.iter().map(|cell| self.inline(cell)).collect(),
                header,
            });
        }
        Some(used)
    }

    /// A directive, a footnote, a target or a comment.
    fn explicit(&mut self, markup: &str, within: &[&str], item: Option<u8>, nesting: u8) {
        let options = within.iter().take_while(|line| line.starts_with(':')).count();
        let (options, content) = within.split_at(options);
        let option = |name: &str| {
            options.iter().find_map(|line| line.strip_prefix(name)?.trim().parse::<u32>().ok())
        };
        if let Some((_, note)) = markup.strip_prefix('[').and_then(|it| it.split_once(']')) {
            return self
                .blocks
                .push(Block::Verbatim(self.inline(&format!("{note} {}", within.join(" ")))));
        }
        let Some((name, argument)) =
            markup.split_once("::").filter(|_| !markup.starts_with(['_', '|']))
        else {
            return;
        };
        match name.trim() {
            "sectnum" | "section-numbering" => {
                self.numbered =
                    Some((option(":start:").unwrap_or(1), option(":depth:").unwrap_or(99) as usize))
            }
            "include" | "literalinclude" => self.warnings.push(format!(
                "the included file {} was not read; name it in the load too",
                argument.trim()
            )),
            "contents" | "toctree" | "index" | "image" | "meta" | "raw" | "highlight" | "role"
            | "default-role" => {}
            "code" | "code-block" | "sourcecode" | "math" | "parsed-literal" | "csv-table" => {
                self.blocks.push(Block::Verbatim(if content.is_empty() {
                    argument.into()
                } else {
                    content.join("\n")
                }));
            }
            "figure" | "only" | "class" | "rst-class" | "container" => {
                self.body(content, item, nesting + 1)
            }
            _ => self.body(&[&[argument.trim()], content].concat(), item, nesting + 1),
        }
    }

    /// A document's one title is not numbered.
    fn number_sections(&mut self) {
        let Some((first, deepest)) = self.numbered else { return };
        let titles =
            self.blocks.iter().filter(|it| matches!(it, Block::Heading { level: 1, .. })).count();
        let mut sections = Sections::starting_at(first);
        for block in &mut self.blocks {
            if let Block::Heading { level, text } = block
                && let depth = usize::from(*level) - usize::from(titles == 1)
                && (1..=deepest).contains(&depth)
            {
                *text = format!("{}. {text}", sections.next(depth));
            }
        }
    }

    /// The words that marked-up text shows.
    fn inline(&self, text: &str) -> String {
        static MARKUP: LazyLock<Regex> = pattern!(
            r"(?x) \\(?:\s|(.)) | ``(.+?)`` | :(?<role>[\w:.-]+):`(?<target>[^`]+?)(?:\s*<[^<>`]*>)?` | _?`([^`]+?)(?:\s*<[^<>`]*>)?`_{0,2}
                 | \*\*(\S(?:.*?\S)??)\*\* | \B\*([^\s*](?:[^*]*[^\s*])?)\*\B | \s*\[(?:\#[\w-]*|\*|[0-9]+)\]_ | \|(?<name>[^|\s][^|]*)\|_{0,2}"
        );
        let text = MARKUP.replace_all(text, |found: &Captures| {
            let first = found.iter().skip(1).flatten().next().map_or("", |it| it.as_str());
            match (found.name("role").map(|it| it.as_str()), found.name("name")) {
                (Some("sup" | "superscript"), _) => {
                    format!("{}{}{}", raised::RAISE, &found["target"], raised::END)
                }
                (Some("sub" | "subscript"), _) => {
                    format!("{}{}{}", raised::LOWER, &found["target"], raised::END)
                }
                (Some(_), _) => found["target"].into(),
                (_, Some(name)) => {
                    self.substitutions.get(name.as_str()).map_or(found[0].into(), String::clone)
                }
                _ => first.into(),
            }
        });
        Vec::from_iter(raised::resolve(&text).split_whitespace()).join(" ")
    }
}

/// The count and the style of an item's numeral, after the item `before` it.
fn counted(numeral: &str, before: Option<(u32, &'static str)>) -> (u32, &'static str) {
    let (count, style) = before.unwrap_or((0, "1"));
    let is_upper = numeral.starts_with(char::is_uppercase);
    match (numeral.parse(), numerals::letter(numeral), from_roman(numeral)) {
        _ if numeral == "#" || numbering::numeral(style, count + 1) == numeral => {
            (count + 1, style)
        }
        (Ok(number), ..) => (number, "1"),
        (_, letter, Some(value)) if value == 1 || letter.is_none() => {
            (value, if is_upper { "I" } else { "i" })
        }
        (_, letter, _) => (letter.unwrap_or(1), if is_upper { "A" } else { "a" }),
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::outline::build;

    #[test]
    fn sections_and_lists_count_themselves() {
        let source = "=====\nRules\n=====\n\n.. sectnum::\n.. |club| replace:: Quay Club\n.. _fees:\n\nFees\n----\n\n\
                      The *main* fee of the |club| is in :ref:`the table <t>` [#]_ per m\\ :sup:`2`.\n\n\
                      #. Pay:\n\n   (a) now;\n   (#) here.\n\n#. Leave::\n\n      1. Code\n\n\
                      Rates\n~~~~~\n\n=====  ===\nBoat   Fee\n=====  ===\nYacht  40\n=====  ===\n\n.. A comment.\n";
        let rules = build(super::blocks(source, &mut Vec::new()), "test").unwrap();
        assert_eq!(rules.shape(), "rules >1 >>1(1) >>>1(1)(a) >>>1(1)(b) >>1(2) >>1/text >>1.1");
        assert_eq!(
            rules.own_text("1"),
            "Fees\n\nThe main fee of the Quay Club is in the table per m²."
        );
        assert_eq!(rules.own_text("1.1"), "Rates\n\nBoat | Fee\nYacht | 40");
    }
}
