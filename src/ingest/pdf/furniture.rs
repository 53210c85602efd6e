//! Removes running heads, running feet and page numbers.

use std::{
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
};

use regex::Regex;

use super::{
    marker,
    page::{Line, Page},
};
use crate::{ingest::outline::lines::is_label, model::pattern};

/// The share of a page's height, at its top and its foot, where furniture may lie.
const MARGIN: f64 = 0.2;
const MAX_LINES: usize = 4;

static PAGE_NUMBER: LazyLock<Regex> = pattern!(
    r"^[-–—\[ ]*((?i:page|seite|página|pagina|p\.) ?)?(\d{1,5}|[ivx]{1,6})( ?(/|of|von|sur|de) ?\d{1,4})?[-–—\] ]*$"
);
static DIGITS: LazyLock<Regex> = pattern!("[0-9]+");

/// One of the outermost lines of a page.
struct Candidate {
    page: usize,
    /// How many lines lie between it and the edge.
    depth: usize,
    /// Its distance from the edge.
    offset: f64,
    size: f64,
    is_page_number: bool,
    is_unbroken: bool,
    /// Whether there is clear space between it and the next line inward.
    is_set_off: bool,
    /// Its text, and its text with each number in turn counted from the page's.
    forms: Vec<String>,
}

pub fn remove(pages: &mut [Page], body_size: f64) {
    for from_top in [true, false] {
        let mut candidates: Vec<Candidate> = (pages.iter().enumerate())
            .flat_map(|(number, page)| candidates(number, page, from_top, body_size))
            .collect();
        candidates.sort_by(|a, b| a.offset.total_cmp(&b.offset));
        // For each page, by depth: whether the line is furniture, and whether it may be the last.
        let mut verdicts = vec![BTreeMap::new(); pages.len()];
        for slot in candidates.chunk_by(|a, b| b.offset - a.offset < 1.0) {
            // One unbroken line that recurs on every page needs no space around it.
            let is_constant = slot.len() > 1
                && slot.len() + 1 >= pages.len()
                && slot.iter().all(|line| {
                    line.is_unbroken && line.forms.iter().any(|form| slot[0].forms.contains(form))
                });
            let judged = judge(slot, pages.len());
            // Nor does one that counts the pages, or that takes turns with another on facing pages.
            let is_running = slot.len() >= 6
                && slot.len() + 2 >= pages.len()
                && judged.iter().all(|(it, _)| *it);
            for (line, (is_furniture, counts_pages)) in slot.iter().zip(judged) {
                let is_constant =
                    is_constant || is_furniture && counts_pages || is_running && line.is_unbroken;
                let is_furniture = is_furniture || line.is_page_number && line.is_set_off;
                verdicts[line.page].insert(
                    line.depth,
                    (is_furniture, line.is_set_off || line.is_page_number || is_constant),
                );
            }
        }
        for (page, verdicts) in pages.iter_mut().zip(verdicts) {
            let outer = verdicts.into_iter().take_while(|(_, (is_furniture, _))| *is_furniture);
            let count = outer.filter(|(_, (_, may_end))| *may_end).last().map_or(0, |it| it.0 + 1);
            let length = page.lines.len();
            page.lines.drain(if from_top { 0..count } else { length - count..length });
        }
    }
}

/// Which of the lines that lie at one height on their pages are furniture, and which count pages.
fn judge(slot: &[Candidate], pages: usize) -> Vec<(bool, bool)> {
    let mut counts = HashMap::<&str, usize>::new();
    for form in slot.iter().flat_map(|line| &line.forms) {
        *counts.entry(form).or_default() += 1;
    }
    let repeats = |line: &Candidate| line.forms.iter().any(|form| counts[form.as_str()] > 1);
    let repeated: Vec<&Candidate> = slot.iter().filter(|line| repeats(line)).collect();
    let is_running = repeated.len() * 2 >= slot.len() && repeated.len() >= (pages / 4).clamp(2, 4);
    // A head that names the chapter does not repeat if the chapter has one page.
    let set_off = slot.iter().filter(|line| line.is_set_off).count();
    let is_reserved = repeated.len() >= 4 && set_off * 10 >= slot.len() * 9;
    let is_alike = |line: &Candidate| is_reserved && (line.size - repeated[0].size).abs() < 0.1;
    let counts_pages = |line: &Candidate| {
        line.forms
            .iter()
            .any(|form| form.contains('\0') && counts[form.as_str()] >= (pages / 3).max(3))
    };
    slot.iter()
        .map(|line| (is_running && (repeats(line) || is_alike(line)), counts_pages(line)))
        .collect()
}

fn candidates(number: usize, page: &Page, from_top: bool, body_size: f64) -> Vec<Candidate> {
    let mut lines: Vec<&Line> = page.lines.iter().collect();
    if !from_top {
        lines.reverse();
    }
    let candidate = |(depth, line): (usize, &&Line)| {
        let offset = if from_top { line.y } else { page.height - line.y };
        let text = line.text();
        let clearance = lines.get(depth + 1).map_or(f64::MAX, |next| (next.y - line.y).abs());
        let is_page_number = PAGE_NUMBER.is_match(&text);
        // A row of column titles repeats too, but lies close above its table.
        let needed = if line.spans.len() > 2 && from_top { 2.4 } else { 1.7 };
        // `Article 5` on page 5 and `Article 6` on page 6 are headings.
        let is_bare = line.spans[0].text.bytes().all(|byte| byte.is_ascii_digit());
        let is_heading = marker::after_number(&text).is_some() && (!is_bare || line.is_bold());
        let own_numbers = match is_page_number {
            false
                if from_top
                    && line.size > 1.1 * body_size
                    && (is_heading || line.is_bold() || line.size > 1.3 * body_size) =>
            {
                usize::MAX
            }
            false if is_heading => 1,
            _ => 0,
        };
        // `CHAPTER` above `ONE` recurs as a running head does.
        let opens_division =
            from_top && lines.get(depth + 1).is_some_and(|next| is_label(&text, &next.text()));
        let mut forms: Vec<String> = paged(line, number).into_iter().skip(own_numbers).collect();
        // Beside the document's name, a head may name the section that the page has reached.
        let name = Some(&line.spans[0].text)
            .filter(|it| line.spans.len() == 2 && it.len() > 20 && !is_heading);
        forms.extend(name.cloned().into_iter().chain([text]));
        (offset < MARGIN * page.height && !opens_division).then_some(Candidate {
            page: number,
            depth,
            offset,
            size: line.size,
            is_unbroken: line.spans.len() == 1,
            is_page_number: is_page_number && line.size < 1.25 * body_size,
            is_set_off: clearance > needed * line.size.min(body_size),
            forms,
        })
    };
    lines.iter().enumerate().take(MAX_LINES).map_while(candidate).collect()
}

/// Forms that are equal for lines whose only difference is a number that keeps step with the page.
fn paged(line: &Line, page: usize) -> Vec<String> {
    let step = |digits: &str| Some(i64::from(digits.parse::<u32>().ok()?) - page as i64);
    let text = line.text();
    let within = DIGITS.find_iter(&text).take(12).filter_map(|found| {
        let (before, after) = (&text[..found.start()], &text[found.end()..]);
        Some(format!("{before}\0{}\0{after}", step(found.as_str())?))
    });
    // Beside a page number at either edge, the rest may change with the section. A heading's
    // number lies closer to its words.
    let first = match &line.spans[..] {
        [first, next, ..] if next.left - first.right > 5.0 * line.size => Some(first),
        _ => None,
    };
    let edges = first.into_iter().chain(line.spans.last());
    let apart = edges
        .filter(|span| PAGE_NUMBER.is_match(&span.text))
        .find_map(|span| step(DIGITS.find(&span.text)?.as_str()));
    within.chain(apart.map(|step| format!("\0{step}"))).collect()
}
