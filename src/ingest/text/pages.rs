//! Pages of plain text, without their running heads, feet and numbers.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;

use super::drawing::underline;
use crate::{ingest::outline::lines::split_number, model::pattern};

/// The foot of a page of an RFC, which ends the page even where the form feed has been lost.
static FOOT: LazyLock<Regex> = pattern!(r"(?i)\[page\s+(?:[0-9]+|[ivx]+)\]$");
static PAGE_NUMBER: LazyLock<Regex> =
    pattern!(r"(?i)^\s*(?:page\s+[0-9]+(?:\s*(?:of|/)\s*[0-9]+)?|-\s*[0-9]+\s*-|[0-9]{1,4})$");

/// How many lines deep a running head or foot may be.
const EDGE: usize = 2;

/// The lines of each page, with no blank line at its top or bottom.
pub fn split(text: &str) -> Vec<Vec<&str>> {
    let mut pages = Vec::new();
    for sheet in text.split('\u{c}') {
        let mut page = Vec::new();
        for line in sheet.lines().map(str::trim_end) {
            let above: &str = page.last().copied().unwrap_or_default();
            let line = if underline(above, line).is_some() { line } else { unboxed(line) };
            if FOOT.is_match(line) {
                pages.push(std::mem::take(&mut page));
            } else {
                page.push(line);
            }
        }
        pages.push(page);
    }
    pages.iter_mut().for_each(trim);
    pages.retain(|page| !page.is_empty());
    if pages.len() > 1 {
        for _ in 0..EDGE {
            remove_furniture(&mut pages, |_| 0);
            remove_furniture(&mut pages, |length| length - 1);
        }
    }
    pages
}

/// A line without the frame of stars that makes a clause conspicuous.
fn unboxed(line: &str) -> &str {
    let inner = line.trim_start().strip_prefix('*').and_then(|line| line.strip_suffix('*'));
    match inner.filter(|inner| inner.len() > 40) {
        Some(inner) if inner.bytes().all(|byte| byte == b'*') => "",
        Some(inner) if inner.starts_with(' ') && inner.ends_with(' ') => inner.trim(),
        _ => line,
    }
}

fn trim(page: &mut Vec<&str>) {
    page.truncate(page.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1));
    page.drain(..page.iter().position(|line| !line.is_empty()).unwrap_or(0));
}

/// Removes the line at one edge of each page if it is a page number or recurs, digits aside.
fn remove_furniture(pages: &mut Vec<Vec<&str>>, edge: fn(usize) -> usize) {
    let shape = |page: &[&str]| -> String {
        page[edge(page.len())].chars().filter(|ch| !ch.is_ascii_digit() && *ch != ' ').collect()
    };
    let mut counts: HashMap<String, usize> = HashMap::new();
    for page in pages.iter() {
        *counts.entry(shape(page)).or_default() += 1;
    }
    // Odd and even pages may differ, and the first often has none.
    let often = (pages.len() / 3).max(2);
    for page in pages.iter_mut() {
        let at = edge(page.len());
        let line = page[at].trim_start();
        let is_body = !split_number(line).0.is_empty()
            || line.ends_with('.')
            || !line.contains(char::is_alphabetic);
        if PAGE_NUMBER.is_match(line) || !is_body && counts[&shape(page)] >= often {
            page.remove(at);
            trim(page);
        }
    }
    pages.retain(|page| !page.is_empty());
}
