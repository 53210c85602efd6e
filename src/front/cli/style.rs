//! Text for people: emphasis, columns and redlines.
//!
//! Emphasis is marked with Unicode non-characters and becomes an escape code only on the way out,
//! when every control character in stored text is made harmless.

use similar::ChangeTag;

pub use crate::model::words::{body, count, excerpt};
use crate::model::{Passage, words};

const MARKS: [(char, &str); 6] = [
    ('\u{fdd0}', "\x1b[0m"),
    ('\u{fdd1}', "\x1b[1m"),
    ('\u{fdd2}', "\x1b[2m"),
    ('\u{fdd3}', "\x1b[31m"),
    ('\u{fdd4}', "\x1b[32m"),
    ('\u{fdd5}', "\x1b[33m"),
];
/// How many unchanged words a redline keeps on each side of a change.
const CONTEXT_WORDS: usize = 8;

fn marked(mark: usize, text: impl std::fmt::Display) -> String {
    format!("{}{text}{}", MARKS[mark].0, MARKS[0].0)
}

pub fn bold(text: impl std::fmt::Display) -> String {
    marked(1, text)
}

pub fn dim(text: impl std::fmt::Display) -> String {
    marked(2, text)
}

pub fn red(text: impl std::fmt::Display) -> String {
    marked(3, text)
}

pub fn green(text: impl std::fmt::Display) -> String {
    marked(4, text)
}

pub fn yellow(text: impl std::fmt::Display) -> String {
    marked(5, text)
}

pub fn render(text: &str, colour: bool) -> String {
    let mut out = String::with_capacity(text.len());
    for ch in text.chars() {
        match MARKS.iter().find(|(mark, _)| *mark == ch) {
            Some((_, code)) => out.push_str(if colour { code } else { "" }),
            None if ch == '\r' => {}
            None if ch.is_control() && ch != '\n' && ch != '\t' => out.push('\u{fffd}'),
            None => out.push(ch),
        }
    }
    out
}

/// Every line of `text`, moved right.
pub fn indent(text: &str, spaces: usize) -> String {
    let line =
        |line: &str| if line.is_empty() { "\n".into() } else { format!("{:spaces$}{line}\n", "") };
    text.lines().map(line).collect()
}

/// Rows with their cells lined up.
pub fn columns(rows: &[Vec<String>]) -> String {
    let width = |cell: &String| render(cell, false).chars().count();
    let widest = |at: usize| rows.iter().filter_map(|row| row.get(at)).map(width).max();
    let widths: Vec<_> = (0..).map_while(widest).collect();
    let line = |row: &Vec<String>| {
        let pad = |(cell, to): (&String, &usize)| cell.clone() + &" ".repeat(to - width(cell) + 2);
        row.iter().zip(&widths).map(pad).collect::<String>().trim_end().to_string() + "\n"
    };
    rows.iter().map(line).collect()
}

/// Where a passage comes from, on all three time axes.
pub fn provenance(passage: &Passage) -> String {
    let edition = passage.edition.as_ref().map(|name| format!("edition {name}, "));
    let labels = passage.labels.iter().map(|label| format!(" [{label}]"));
    format!(
        "{}in force {}, published {}, recorded {} in commit {}{}",
        edition.unwrap_or_default(),
        passage.span(),
        passage.published.date(),
        passage.recorded.date(),
        passage.commit,
        labels.collect::<String>(),
    )
}

/// The words that changed, as `[-old-]{+new+}`, with a few around them.
pub fn redline(before: &str, after: &str) -> String {
    let runs = words::redline(before, after);
    let show = |(index, (tag, words)): (usize, &(ChangeTag, Vec<&str>))| match tag {
        ChangeTag::Delete => red(format!("[-{}-]", words.join(" "))),
        ChangeTag::Insert => green(format!("{{+{}+}}", words.join(" "))),
        ChangeTag::Equal => {
            let head = if index == 0 { 0 } else { CONTEXT_WORDS };
            let tail = if index + 1 == runs.len() { 0 } else { CONTEXT_WORDS };
            match words.len() > head + tail + 2 {
                true => [&words[..head], &["…"], &words[words.len() - tail..]].concat().join(" "),
                false => words.join(" "),
            }
        }
    };
    runs.iter().enumerate().map(show).collect::<Vec<_>>().join(" ")
}

/// One line of an outline.
pub fn outline_line(depth: usize, address: impl std::fmt::Display, title: &str) -> String {
    // Rows can chain parents to any depth, and the spaces would grow with its square.
    format!("{}{}  {title}\n", "  ".repeat(depth.min(32)), bold(address))
}
