//! The provisions that an instruction quotes.
//!
//! A quotation starts anywhere in a sequence and is a few lines long, so its numbers are read one by one
//! and not fitted as a whole document's are.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use super::{
    pieces::{Node, Piece, is_continuation, is_title, label_of, rank},
    wording::is_row,
};
use crate::model::{Paragraph, pattern, roman::from_roman, steps::is_number};

pub static END: LazyLock<Regex> = pattern!(r#"(?:[’”][\s.;,"]*|"[\s.;,]*)(?:and|or)?\s*$"#);
const MAX_DEPTH: usize = 16;
/// Outermost first.
const WORDS: [&str; 9] = [
    "annex",
    "schedule",
    "title",
    "part",
    "chapter",
    "division",
    "section",
    "subsection",
    "article",
];

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Worded(usize),
    /// `2.`, or with so many stops within it, `2.1`.
    Stopped(usize),
    Figure,
    Letter,
    Roman,
    Capital,
}

struct Mark {
    style: Style,
    label: String,
}

/// The words within a quotation's marks, without the footnotes that follow or end it.
pub fn unquoted(text: &str) -> String {
    static NOTE: LazyLock<Regex> = pattern!(
        r#"^[‘\s]*(?:\(?\*+\d*\)?[ |]*)?(?:(?:(?:Council|Commission|Delegated|Implementing) )*(?:Regulation|Directive|Decision|Recommendation) .*\(OJ [LC].*\)|OJ [LC].*[0-9])[\s.’;,"”]*$"#
    );
    let mut lines = Vec::from_iter(
        text.lines().map(str::trim).filter(|it| !it.is_empty() && !NOTE.is_match(it)),
    );
    let closing = lines
        .iter()
        .rposition(|it| END.is_match(it))
        .filter(|_| lines[0].starts_with(['‘', '“', '"']))
        // A cell may end in a quotation of its own.
        .filter(|at| !lines[at + 1..].iter().any(|it| is_row(it) && !it.starts_with("(*")));
    let was_closed_by_note = text.lines().any(|it| NOTE.is_match(it.trim()) && END.is_match(it));
    lines.truncate(closing.filter(|_| !was_closed_by_note).map_or(lines.len(), |at| at + 1));
    let text = lines.join("\n");
    match text.strip_prefix(['‘', '“', '"']) {
        Some(rest) => END.replace(rest, "").trim().into(),
        None => text,
    }
}

/// A quotation that opens in the first of `paragraphs`, with the items that the outline took for that
/// paragraph's own, and how many those are.
pub fn completed(start: &str, paragraphs: &[Paragraph]) -> (String, usize) {
    // After the last item of a list, it is taken for text that closes the list.
    let text = |paragraph: &Paragraph| paragraph.content.text.clone().unwrap_or_default();
    if start.is_empty()
        && text(&paragraphs[0]).ends_with([':', '—', '–'])
        && let Some(next) = paragraphs.get(1).filter(|it| is_continuation(&it.id)).map(text)
        && next.starts_with(['‘', '“', '"'])
    {
        return (next, 1);
    }
    let is_open = start.starts_with(['‘', '“', '"']) && !start.lines().any(|it| END.is_match(it));
    if is_open { with_items(start, paragraphs) } else { (start.into(), 0) }
}

/// `start`, and after it each paragraph beneath the first of `paragraphs`, with its number.
pub fn with_items(start: &str, paragraphs: &[Paragraph]) -> (String, usize) {
    let mut text = start.to_string();
    let mut inner = HashSet::from([&paragraphs[0].id]);
    for paragraph in &paragraphs[1..] {
        let Some(parent) = paragraph.parent.as_ref().filter(|it| inner.contains(it)) else { break };
        let label = label_of(&paragraph.id);
        let name = paragraph.id.rsplit('/').next().unwrap_or_default();
        let word = WORDS.iter().find(|it| name == format!("{it}-{label}"));
        let is_stopped = label.starts_with(char::is_numeric) && *parent == paragraphs[0].id;
        let mark = match word {
            Some(word) => format!("{} {label}\n", word.to_uppercase()),
            None if is_continuation(&paragraph.id) => String::new(),
            None if is_stopped || name.ends_with(&format!(".{label}")) => format!("{label}. "),
            None if name.contains(')') => format!("({label}) "),
            None => String::new(),
        };
        text += &format!("\n\n{mark}{}", paragraph.content.text.as_deref().unwrap_or_default());
        inner.insert(&paragraph.id);
    }
    (text, inner.len() - 1)
}

/// The mark that opens `line`, and the rest of it.
fn mark(line: &str) -> Option<(Mark, &str)> {
    static MARK: LazyLock<Regex> = pattern!(
        r"^[‘“]?(?:(?<word>\p{Lu}\p{L}+)\s(?<number>[0-9]+\s?[A-Za-z]{0,9}|[IVXL]+\s?[A-Za-z]?|[A-Z])$|(?<stopped>[0-9]{1,4}[A-Za-z]{0,2}(?:\.[0-9]+[a-z]?)*)\.(?:\s+|$|—)|\((?<bracketed>[0-9]{1,3}[A-Za-z]{0,2}|[A-Za-z]{1,7})\)(?:\s+|$)|(?<dotted>[a-z]|[ivx]+)\.\s\|\s*)(?:\|\s*)?"
    );
    let found = MARK.captures(line)?;
    let rest = &line[found[0].len()..];
    let (style, label) = if let Some(word) = found.name("word") {
        (
            Style::Worded(WORDS.iter().position(|it| it.eq_ignore_ascii_case(word.as_str()))?),
            &found["number"],
        )
    } else if let Some(number) = found.name("stopped") {
        (Style::Stopped(number.as_str().matches('.').count()), number.as_str())
    } else {
        let label = found.name("bracketed").or(found.name("dotted"))?.as_str();
        (is_number(label)
            || label.len() == 2 && label.starts_with(char::is_lowercase)
            || rank(label, true).0 > 0 && label.starts_with(['i', 'v', 'x']))
        .then_some(())?;
        let style = match label.chars().next()? {
            '0'..='9' => Style::Figure,
            'A'..='Z' => Style::Capital,
            'i' | 'v' | 'x' if label.len() > 1 && from_roman(label).is_some() => Style::Roman,
            _ => Style::Letter,
        };
        (style, label)
    };
    Some((Mark { style, label: label.split_whitespace().collect() }, rest))
}

/// `line` without the number that opens it.
pub fn unlabelled(line: &str) -> &str {
    mark(line).map_or(line, |(_, rest)| rest)
}

/// `opens_sections` if `12.` is a section, and not a paragraph of one.
pub fn pieces(quotation: &str, opens_sections: bool) -> Vec<Piece> {
    // A PDF's side heading can come joined to the sentence before it.
    static JOINED: LazyLock<Regex> = pattern!(r"\. (\p{Lu}[^.;:\n]*\p{L}\n[0-9]+[A-Za-z]*\.\s)");
    let text = unquoted(quotation);
    let text = if opens_sections { JOINED.replace_all(&text, ".\n$1").into() } else { text };
    let mut lines: Vec<(Option<Mark>, &str)> = Vec::new();
    for mut line in text.lines() {
        while let Some((found, rest)) = mark(line) {
            lines.push((Some(found), ""));
            line = rest;
        }
        line = line.trim_start_matches(['—', '|', ' ']);
        lines.extend((!line.is_empty()).then_some((None, line)));
    }
    let mut open: Vec<(Style, Node)> = Vec::new();
    let mut root = Node::default();
    let mut close_to = |open: &mut Vec<(Style, Node)>, depth: usize, then: Option<Piece>| {
        while open.len() > depth {
            let (_, node) = open.pop().expect("one is open");
            open.last_mut().map_or(&mut root, |(_, it)| it).body.push(Piece::Node(node));
        }
        open.last_mut().map_or(&mut root, |(_, it)| it).body.extend(then);
    };
    let mut side_heading = None;
    for (at, (found, line)) in lines.iter().enumerate() {
        let mut later = lines[at + 1..].iter().filter_map(|(it, _)| it.as_ref());
        let Some(found) = found else {
            let next = later.next();
            let heads_section = opens_sections
                && is_title(line)
                && lines.get(at + 1).is_some_and(|(it, _)| {
                    it.as_ref().is_some_and(|it| it.style == Style::Stopped(0))
                })
                && open.last().is_none_or(|(_, it)| !it.body.is_empty())
                && !is_in_unit(&open);
            if heads_section {
                side_heading = Some(Piece::Text(line.to_string(), None));
                continue;
            }
            let depth = depth_of_text(&open, line, next);
            close_to(&mut open, depth, Some(Piece::Text(line.to_string(), None)));
            continue;
        };
        let style = style_of(found, &open, later.next());
        let outranks = |it: &(Style, Node)| match (style, it.0) {
            (Style::Worded(own), Style::Worded(other)) => own <= other,
            (Style::Worded(_), _) => true,
            (Style::Stopped(_), Style::Worded(_)) => false,
            (Style::Stopped(own), Style::Stopped(other)) => own <= other,
            (own, other) => own == other || matches!(own, Style::Stopped(0)),
        };
        let depth = open.iter().position(outranks).unwrap_or(open.len()).min(MAX_DEPTH);
        close_to(&mut open, depth, None);
        let word = match style {
            Style::Worded(word) => WORDS[word],
            Style::Stopped(0) if opens_sections && !is_in_unit(&open) => "article",
            _ => "",
        };
        let body = Vec::from_iter(side_heading.take());
        open.push((
            style,
            Node {
                id: String::new(),
                word: word.into(),
                label: found.label.clone(),
                body,
                is_restated: true,
            },
        ));
    }
    close_to(&mut open, 0, None);
    root.body
}

/// Within these, `12.` is never a section.
fn is_in_unit(open: &[(Style, Node)]) -> bool {
    // An open `11.` is no such unit: the next section closes it.
    let mut worded = open.iter().filter(|(style, _)| matches!(style, Style::Worded(_)));
    worded.any(|(_, it)| ["article", "annex", "schedule"].contains(&&*it.word))
}

/// `(i)`, `(v)` and `(x)` are letters only after the letter before them.
fn style_of(found: &Mark, open: &[(Style, Node)], next: Option<&Mark>) -> Style {
    let follows =
        |style, label: &str| open.iter().any(|(it, node)| *it == style && node.label == label);
    let is_roman = match found.label.as_str() {
        "i" => {
            next.is_some_and(|it| it.label == "ii")
                || !open.is_empty() && !follows(Style::Letter, "h")
        }
        "v" => follows(Style::Roman, "iv") || next.is_some_and(|it| it.label == "vi"),
        "x" => follows(Style::Roman, "ix") || next.is_some_and(|it| it.label == "xi"),
        _ => false,
    };
    if is_roman { Style::Roman } else { found.style }
}

/// How many of the open provisions a line with no number lies in.
fn depth_of_text(open: &[(Style, Node)], line: &str, next: Option<&Mark>) -> usize {
    let Some((_, last)) = open.last() else { return 0 };
    let ends = last.body.last().and_then(Piece::text);
    if ends.is_none_or(|it| {
        it.ends_with([':', ',']) || is_title(it) && !it.ends_with(" and") && !it.ends_with(" or")
    }) && (last.body.is_empty() || ends.is_some())
        || last.body.len() > 1 && line.starts_with(char::is_lowercase)
    {
        return open.len();
    }
    // It lies within any list that goes on after it.
    let goes_on = next.and_then(|next| {
        open.iter().rposition(|(style, node)| {
            *style == next.style
                && rank(&node.label, *style == Style::Roman)
                    < rank(&next.label, *style == Style::Roman)
        })
    });
    let is_point =
        |(style, _): &(Style, Node)| matches!(style, Style::Letter | Style::Roman | Style::Capital);
    let opens_list = next.is_some_and(|it| it.label == "i")
        && line.ends_with(':')
        && open.last().is_some_and(|(style, _)| *style == Style::Letter);
    match goes_on.filter(|at| is_point(&open[*at])) {
        Some(at) => at + 1,
        None if opens_list => open.len(),
        None => open.iter().position(is_point).unwrap_or(open.len()).max(1),
    }
}

#[test]
fn each_quoted_section_takes_the_heading_above_it() {
    let quoted = "“Officers\n12a. (1) One.\n(2) Two.\nBreaches\n12b. (1) Three.”";
    let sections = pieces(quoted, true);
    let sections = Vec::from_iter(sections.iter().filter_map(Piece::node));
    let headings = Vec::from_iter(sections.iter().map(|it| it.body[0].text()));
    assert_eq!(headings, [Some("Officers"), Some("Breaches")]);
    assert_eq!(sections[0].body[2].node().unwrap().body.len(), 1);
}
