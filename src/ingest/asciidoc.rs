//! AsciiDoc, with the numbers that `:sectnums:` and `.` lists give.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};

use super::{
    block::Block,
    left_out::{LeftOut, STRUCK},
    numbering::{self, Sections},
    raised,
};
use crate::model::pattern;

/// How `.`, `..` and so on count.
const STYLES: [&str; 5] = ["1", "a", "i", "A", "I"];

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    attributes: HashMap<String, String>,
    sections: Sections,
    appendices: u32,
    /// The `[…]` line above the next block.
    style: String,
    /// The marker of each open list, with its last number and its style.
    lists: Vec<(String, u32, &'static str)>,
    /// Whether a `+` has joined the next paragraph to the last item.
    is_joined: bool,
    struck: LeftOut,
    warnings: Vec<String>,
}

pub fn blocks(text: &str, warnings: &mut Vec<String>) -> Vec<Block> {
    let lines = Vec::from_iter(text.trim_start_matches('\u{feff}').lines().map(str::trim_end));
    let mut reader = Reader::default();
    let mut at = 0;
    while at < lines.len() {
        at += reader.read(&lines[at..]);
    }
    warnings.extend(reader.warnings.into_iter().take(5).chain(reader.struck.warning(STRUCK)));
    reader.blocks
}

static ITEM: LazyLock<Regex> =
    pattern!(r"^\s*(\*{1,5}|-|\.{1,5}|[0-9]{1,3}\.|[a-zA-Z]\.|[ivxIVX]{1,6}\))\s+(\S.*)$");
static TERM: LazyLock<Regex> = pattern!(r"^\s*(\S.*?)(?::{2,4}|;;)(?:\s+(.*))?$");

fn is_delimiter(line: &str) -> bool {
    let is_run = |ch| line.len() >= 4 && line.chars().all(|it| it == ch);
    line == "--"
        || line.starts_with("|===")
        || line.starts_with("```")
        || "-.=*_+/".chars().any(is_run)
}

impl Reader {
    /// Reads what starts at the first line, and says how many lines that is.
    fn read(&mut self, lines: &[&str]) -> usize {
        static ATTRIBUTE: LazyLock<Regex> = pattern!(r"^:(!?)([\w-]+)(!?):\s*(.*)$");
        static HEADING: LazyLock<Regex> = pattern!(r"^(={1,6})\s+(.*?)(?:\s+=+)?$");
        static DIRECTIVE: LazyLock<Regex> = pattern!(r"^(\w+)::(\S*)\[(.*)\]$");
        let line = lines[0];
        if let Some(found) = ATTRIBUTE.captures(line) {
            match found[1].is_empty() && found[3].is_empty() {
                true => self.attributes.insert(found[2].into(), found[4].into()),
                false => self.attributes.remove(&found[2]),
            };
        } else if let Some(found) = DIRECTIVE.captures(line) {
            return self.directive(&found, lines);
        } else if is_delimiter(line) {
            return self.delimited(lines);
        } else if line.starts_with('[') && line.ends_with(']') {
            self.style += line;
        } else if let Some(found) = HEADING.captures(line) {
            self.heading(found[1].len() as u8, &found[2]);
        } else if let Some(level) = underlined(lines) {
            self.heading(level, line);
            return 2;
        } else if line == "+" {
            self.is_joined = true;
        } else if let Some(title) =
            line.strip_prefix('.').filter(|it| it.starts_with(|ch: char| ch != '.' && ch != ' '))
        {
            let title = self.inline(title);
            self.blocks.push(Block::Text(title));
        } else if !(line.is_empty() || line.starts_with("//") || line == "'''" || line == "<<<") {
            return self.paragraph(lines);
        }
        1
    }

    fn directive(&mut self, found: &Captures, lines: &[&str]) -> usize {
        let is_set = found[2].split([',', '+']).any(|name| self.attributes.contains_key(name));
        match &found[1] {
            "ifdef" | "ifndef" if is_set != (&found[1] == "ifdef") && found[3].is_empty() => {
                let mut depth = 0;
                let end = lines.iter().position(|line| {
                    depth += i32::from(line.starts_with("if") && line.ends_with("[]"))
                        - i32::from(line.starts_with("endif::"));
                    depth == 0
                });
                return end.map_or(lines.len(), |end| end + 1);
            }
            "ifdef" | "ifndef" if is_set == (&found[1] == "ifdef") && !found[3].is_empty() => {
                _ = self.read(&[&found[3]])
            }
            "include" => self.warnings.push(format!(
                "the included file {} was not read; name it in the load too",
                &found[2]
            )),
            _ => {}
        }
        1
    }

    fn heading(&mut self, level: u8, title: &str) {
        let style = std::mem::take(&mut self.style);
        let mut text = self.inline(title);
        let has = |name| self.attributes.contains_key(name);
        let depth = usize::from(level - 1);
        let deepest =
            self.attributes.get("sectnumlevels").and_then(|it| it.parse().ok()).unwrap_or(3);
        let is_special = [
            "discrete",
            "float",
            "preface",
            "abstract",
            "glossary",
            "bibliography",
            "index",
            "colophon",
        ];
        if style.contains("[appendix") {
            self.appendices += 1;
            let letter = numbering::numeral("A", self.appendices);
            text = format!("Appendix {letter}: {text}");
            self.sections.enter_appendix(depth, letter);
        } else if (has("sectnums") || has("numbered"))
            && (1..=deepest).contains(&depth)
            && !is_special.iter().any(|it| style.contains(&format!("[{it}")))
        {
            text = format!("{}. {text}", self.sections.next(depth));
        }
        self.lists.clear();
        self.blocks.push(Block::Heading { level, text });
    }

    fn delimited(&mut self, lines: &[&str]) -> usize {
        let style = std::mem::take(&mut self.style);
        let fence = if lines[0].starts_with("```") { "```" } else { lines[0] };
        // What an example, a quotation or a sidebar holds is read like the rest.
        if fence == "--" || fence.starts_with(['=', '*', '_']) {
            return 1;
        }
        let end =
            lines[1..].iter().position(|line| *line == fence).map_or(lines.len(), |at| at + 1);
        match fence.as_bytes()[0] {
            b'/' => {}
            b'|' => self.table(&lines[1..end], &style),
            _ => self.blocks.push(Block::Verbatim(lines[1..end].join("\n"))),
        }
        end + 1
    }

    fn table(&mut self, lines: &[&str], style: &str) {
        static COLUMNS: LazyLock<Regex> = pattern!(r#"cols="?([^"\]]*)"#);
        static BAR: LazyLock<Regex> = pattern!(r"(?m)(?:(?:^|\s)[0-9.+*<>^]*[adehlmsv]?)?\|");
        let first =
            lines.iter().find(|line| !line.is_empty()).map_or(1, |line| line.matches('|').count());
        let repeats = |spec: &str| {
            spec.split_once('*').and_then(|(count, _)| count.trim().parse().ok()).unwrap_or(1usize)
        };
        let stated = COLUMNS.captures(style).map(|found| {
            found[1]
                .parse()
                .unwrap_or_else(|_| found[1].split(',').map(repeats).fold(0, usize::saturating_add))
        });
        let has_header = style.contains("header") && !style.contains("noheader")
            || first > 1 && lines.get(1) == Some(&"");
        let text = lines.join("\n").replace("\\|", "¦");
        let cells = Vec::from_iter(
            BAR.split(&text).skip(1).map(|cell| self.inline(cell).replace('¦', "|")),
        );
        for (at, row) in cells.chunks(stated.unwrap_or(first).max(1)).enumerate() {
            self.blocks.push(Block::Row { cells: row.to_vec(), header: has_header && at == 0 });
        }
    }

    fn paragraph(&mut self, lines: &[&str]) -> usize {
        let is_listed = self.is_joined || ITEM.is_match(lines[0]) || TERM.is_match(lines[0]);
        let ends = |line: &&str| {
            line.is_empty()
                || *line == "+"
                || is_delimiter(line)
                || line.starts_with('[') && line.ends_with(']')
                || is_listed && (ITEM.is_match(line) || TERM.is_match(line))
        };
        let used = lines[1..].iter().position(ends).map_or(lines.len(), |at| at + 1);
        let own =
            Vec::from_iter(lines[..used].iter().copied().filter(|line| !line.starts_with("//")));
        let style = std::mem::take(&mut self.style);
        let is_joined = std::mem::take(&mut self.is_joined) && !self.lists.is_empty();
        let block = if let Some(found) = ITEM.captures(lines[0]) {
            let marker = self.marker(&found[1], &style);
            let text = self.inline(&format!("{} {}", &found[2], own[1..].join(" ")));
            Block::Item { depth: self.lists.len() as u8 - 1, marker, text }
        } else if let Some(found) = TERM.captures(lines[0]) {
            let meaning =
                format!("{} {}", found.get(2).map_or("", |it| it.as_str()), own[1..].join(" "));
            Block::Term { term: self.inline(&found[1]), text: self.inline(&meaning) }
        } else if is_joined {
            Block::More { depth: self.lists.len() as u8 - 1, text: self.inline(&own.join(" ")) }
        } else if lines[0].starts_with([' ', '\t']) || style.contains("[source") {
            Block::Verbatim(own.join("\n"))
        } else {
            self.lists.clear();
            Block::Text(self.inline(&own.join(" ")))
        };
        if !style.contains("[comment") {
            self.blocks.push(block);
        }
        used
    }

    /// The number that an item shows. A marker that is not yet open starts a list within the last.
    fn marker(&mut self, typed: &str, style: &str) -> Option<String> {
        static START: LazyLock<Regex> = pattern!(r#"start="?([0-9]{1,6})"#);
        let is_explicit = typed.contains(char::is_alphanumeric);
        let kind = match typed.chars().next() {
            Some(ch) if is_explicit => {
                format!("{}{}{}", ch.is_numeric(), ch.is_uppercase(), typed.ends_with(')'))
            }
            _ => typed.into(),
        };
        match self.lists.iter().position(|(open, ..)| *open == kind) {
            Some(at) => self.lists.truncate(at + 1),
            None => {
                let named = ["arabic", "loweralpha", "lowerroman", "upperalpha", "upperroman"]
                    .iter()
                    .position(|it| style.contains(it));
                let before = START
                    .captures(style)
                    .and_then(|it| it[1].parse::<u32>().ok())
                    .map_or(0, |start| start.saturating_sub(1));
                self.lists.push((kind, before, STYLES[named.unwrap_or(typed.len() - 1).min(4)]));
            }
        }
        let (_, count, style) = self.lists.last_mut()?;
        *count += 1;
        match typed.starts_with('.') {
            true => Some(format!("{}.", numbering::numeral(style, *count))),
            false => is_explicit.then(|| typed.into()),
        }
    }

    /// The words that marked-up text shows.
    fn inline(&mut self, text: &str) -> String {
        static REFERENCE: LazyLock<Regex> = pattern!(r"\{([\w-]+)\}");
        static STRIKE: LazyLock<Regex> =
            pattern!(r"\[\.?(?:line-through|strike)\](?:#+([^#]*)#+|\*+([^*]*)\*+)");
        static SHIFTED: LazyLock<Regex> = pattern!(r"\^([^\s^]+)\^|~([^\s~]+)~");
        static MARKUP: LazyLock<Regex> = pattern!(
            r"(?x) \[\[[^\]]*\]\] | \(\(\(.*?\)\)\) | \s\+$ | <<(?:[^,>]*,\s*)?([^>]*)>> | footnote:\w*(\[[^\]]*\])
                 | (?:https?://|link:|xref:|mailto:|pass:)[^\s\[]*\[([^\]]+)\] | \*\*(.+?)\*\* | __(.+?)__ | \#\#(.+?)\#\#
                 | \B\*(\S(?:[^*]*\S)?)\*\B | \b_(\S(?:[^_]*\S)?)_\b | `([^`]+)` | \B\+(\S(?:[^+]*\S)?)\+\B | \[\.?[\w-]+\]\#([^\#]*)\#"
        );
        let first = |found: &Captures| {
            found.iter().skip(1).flatten().next().map_or("", |it| it.as_str()).to_string()
        };
        let text = REFERENCE.replace_all(text, |found: &Captures| match &found[1] {
            "nbsp" | "sp" => " ".into(),
            name => self
                .attributes
                .get(name)
                .filter(|it| it.len() < 500)
                .map_or(found[0].to_string(), String::clone),
        });
        let text = STRIKE.replace_all(&text, |found: &Captures| {
            self.struck.add(&first(found));
            self.struck.pause();
            ""
        });
        let text = SHIFTED.replace_all(&text, |found: &Captures| {
            format!(
                "{}{}{}",
                if found.get(1).is_some() { raised::RAISE } else { raised::LOWER },
                first(found),
                raised::END
            )
        });
        // Twice, for a link within bold words.
        let text = MARKUP.replace_all(&text, first);
        let text = MARKUP.replace_all(&text, first);
        Vec::from_iter(raised::resolve(&text).split_whitespace()).join(" ")
    }
}

/// The level of a title in the older form, with a rule of its own length beneath it.
fn underlined(lines: &[&str]) -> Option<u8> {
    let rule = lines.get(1)?;
    let (_, level) = "=-~^+"
        .chars()
        .zip(1..)
        .find(|(ch, _)| rule.len() > 1 && rule.chars().all(|it| it == *ch))?;
    (lines[0].chars().count().abs_diff(rule.len()) <= 2 && lines[0].contains(char::is_alphanumeric))
        .then_some(level)
}

#[cfg(test)]
mod tests {
    use crate::ingest::outline::build;

    #[test]
    fn sections_and_lists_count_themselves() {
        let source = "= Rules\n:sectnums:\n:club: Quay Club\n\n[[fees]]\n== Fees\n\n\
                      The *{club}* charges [.line-through]#35# 40 per m^2^, see <<a,below>>.\n\n\
                      // A comment.\n. Pay:\n.. now;\n.. here.\n+\nNot later.\n. Leave.\n\n\
                      ifdef::draft[]\nUnsettled.\nendif::[]\n\n=== Table\n\n|===\n|Boat |Fee\n\n|Yacht\n|40\n|===\n\n\
                      [appendix]\n== Forms\n\n=== Blue\n\n----\n1. Code\n----\n";
        let mut warnings = Vec::new();
        let rules = build(super::blocks(source, &mut warnings), "test").unwrap();
        assert_eq!(
            rules.shape(),
            "rules >1 >>1(1) >>>1(1)(a) >>>1(1)(b) >>1(2) >>1.1 >appendix-A >>A.1"
        );
        assert_eq!(rules.own_text("1"), "Fees\n\nThe Quay Club charges 40 per m², see below.");
        assert_eq!(rules.own_text("1(1)(b)"), "here.\n\nNot later.");
        assert_eq!(rules.own_text("1(2)"), "Leave.");
        assert_eq!(rules.own_text("1.1"), "Table\n\nBoat | Fee\nYacht | 40");
        assert!(warnings[0].starts_with("struck text was left out"));
    }
}
