//! Removes tables of contents, whose entries would take the numbers of the sections they list.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use regex::Regex;

use super::page::{Line, Page};
use crate::model::{pattern, vocabulary::List};

static LEADER: LazyLock<Regex> = pattern!(r"^(.*?)(?:[.·…_] ?){2,} ?(?:\d{1,4}|[ivx]{1,6})$");

/// How many lines of a wrapped title may lie between two entries.
const MAX_WRAPPED: usize = 2;

/// An entry's title and page, if the line looks like one.
fn entry(line: &Line) -> Option<(String, u32)> {
    let text = line.text();
    let last = text.rsplit([' ', '.', '…', '·', '_']).next()?;
    let is_roman = !last.is_empty() && last.bytes().all(|byte| b"ivx".contains(&byte));
    let page = last.parse().ok().or(is_roman.then_some(0))?;
    let stands_apart = line.spans.len() > 1 && line.spans.last()?.text == last;
    let title = letters(&text[..text.len() - last.len()]);
    (stands_apart || LEADER.is_match(&text)).then_some((title, page))
}

fn letters(text: &str) -> String {
    text.chars().filter(|ch| ch.is_alphabetic()).flat_map(char::to_lowercase).collect()
}

/// A price list looks the same, so a run of entries goes only if its titles recur as lines.
pub fn remove(pages: &mut [Page]) {
    let lines: Vec<&Line> = pages.iter().flat_map(|page| &page.lines).collect();
    let mut entries = Vec::new();
    // The last line with each wording, alone or with the next, as in `Article 5` above its title.
    let mut titles = HashMap::new();
    let mut above = String::new();
    for (at, line) in lines.iter().enumerate() {
        if let Some((title, page)) = entry(line) {
            entries.push((at, title, page));
            continue;
        }
        let own = letters(&line.text());
        if own.len() < 100 {
            titles.insert(above + &own, at);
            titles.insert(own.clone(), at);
        }
        above = own;
    }
    let mut is_dropped = vec![false; lines.len()];
    // A sentence, or a heading that is listed, shows that the body has begun.
    let listed: HashSet<&str> = entries.iter().map(|entry| entry.1.as_str()).collect();
    let is_wrapped =
        |line: &&Line| !line.text().ends_with('.') && !listed.contains(&*letters(&line.text()));
    let are_adjacent =
        |a: usize, b: usize| b - a <= MAX_WRAPPED + 1 && lines[a + 1..b].iter().all(is_wrapped);
    for run in entries.chunk_by(|a, b| are_adjacent(a.0, b.0)) {
        let recurs = |(at, title, _): &(usize, String, u32)| {
            !title.is_empty() && titles.get(title).is_some_and(|found| found.abs_diff(*at) > 1)
        };
        let falls = run.windows(2).filter(|pair| pair[1].2 < pair[0].2).count();
        let found = run.iter().filter(|entry| recurs(entry)).count();
        if found < 2 || found * 2 < run.len() || falls * 8 > run.len() {
            continue;
        }
        let (first, last) = (run[0].0, run[run.len() - 1].0);
        let heading = (first.saturating_sub(2)..first).find(|at| is_heading(lines[*at]));
        is_dropped[heading.unwrap_or(first)..=last].fill(true);
    }
    let mut is_dropped = is_dropped.into_iter();
    for page in pages {
        page.lines.retain(|_| is_dropped.next() != Some(true));
    }
}

fn is_heading(line: &Line) -> bool {
    List::Contents.has(line.text().trim_end_matches(':'))
}
