//! Underlines, rules and boxes that are drawn with characters.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    ingest::outline::lines::{is_title, split_number},
    model::pattern,
};

pub static BULLET: LazyLock<Regex> = pattern!(r"^(?:[-*+•·▪–—]\s+|o\s\s+)");

/// The end of an entry in a table of contents.
pub static LEADER: LazyLock<Regex> = pattern!(r"(?:\.\s?){2,}\s*[0-9]+$");

/// What headings are underlined with, outermost first.
pub const RULES: [char; 7] = ['#', '*', '=', '-', '~', '^', '"'];

/// The character with which `next` underlines `line` as a heading.
pub fn underline(line: &str, next: &str) -> Option<char> {
    let (ruled, title) = (rule(next)?, line.trim());
    // A row of stars is as often a box or a break, unless it is cut to the title's length.
    let fitted = width(title) == width(next.trim()) && !title.starts_with(RULES);
    let titled = "=-~".contains(ruled) && is_title(split_number(title).1);
    ((fitted || titled) && !title.is_empty() && !is_drawn(title)).then_some(ruled)
}

pub fn width(line: &str) -> usize {
    line.chars().count()
}

/// True for a line of a diagram, a table or code.
pub fn is_drawn(line: &str) -> bool {
    let (number, words) = split_number(line.trim_start());
    let drawn =
        ["   ", "+-", "-+", "| ", " |", "----", "{", "}"].iter().any(|sign| words.contains(sign));
    drawn && number.is_empty() && !LEADER.is_match(line) && !BULLET.is_match(words)
}

/// The character that a line is wholly ruled with.
pub fn rule(line: &str) -> Option<char> {
    let line = line.trim();
    RULES.into_iter().find(|rule| line.len() >= 3 && line.chars().all(|ch| ch == *rule))
}
