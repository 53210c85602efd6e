//! Removes the numbers that bills and pleadings print in the margin of every line, or every fifth.

use super::page::{self, Line, Page, Span};
use crate::ingest::layout::ends_clause;

/// The numbers down one margin of a page.
struct Column {
    /// The line of each.
    lines: Vec<usize>,
    /// How many stand beside the middle of a sentence, where no paragraph's number would.
    interrupting: usize,
    /// How many lines of text lie from the first to the last.
    passed: usize,
}

fn outer(line: &Line, is_left: bool) -> &Span {
    &line.spans[if is_left { 0 } else { line.spans.len() - 1 }]
}

fn column(page: &Page, is_left: bool) -> Option<Column> {
    let number = |at: usize| {
        let span = outer(&page.lines[at], is_left);
        let in_margin =
            if is_left { span.right < 0.3 * page.width } else { span.left > 0.7 * page.width };
        Some((at, span.text.parse::<u16>().ok().filter(|_| in_margin)?, span))
    };
    let numbers = Vec::from_iter((0..page.lines.len()).filter_map(number));
    // The longest run that lines up and counts in one step. A page's own number falls outside it.
    let runs = [1, 2, 3, 5, 10].into_iter().flat_map(|step| {
        let follows = move |one: &(usize, u16, &Span), next: &(usize, u16, &Span)| {
            next.1.checked_sub(one.1) == Some(step)
                && (next.2.right - one.2.right).abs() < 1.5 * next.2.size
        };
        numbers.chunk_by(follows).map(move |run| (usize::from(step), run))
    });
    let (step, run) = runs.rev().max_by_key(|(_, run)| run.len())?;
    let lines = Vec::from_iter(run.iter().map(|it| it.0));
    let words = |at: usize| {
        let (line, is_numbered) = (&page.lines[at], lines.binary_search(&at).is_ok());
        let own = usize::from(is_numbered);
        if is_left { &line.spans[own..] } else { &line.spans[..line.spans.len() - own] }
    };
    let worded =
        Vec::from_iter((lines[0]..=lines[lines.len() - 1]).filter(|at| !words(*at).is_empty()));
    let is_clear =
        |span: &Span| if is_left { span.left > run[0].2.right } else { span.right < run[0].2.left };
    let passed = worded.len();
    // Pleading paper numbers its lines whatever is typed on them.
    let keeps_count =
        passed <= (lines.len() - 1) * step * 5 / 4 + 1 + usize::from(step == 1) * lines.len() / 2;
    let interrupts = |pair: &&[usize]| {
        let (above, own) = (words(pair[0]), words(pair[1]));
        let is_beside = step == 1 || lines.contains(&pair[1]);
        is_beside
            && own[0].text.starts_with(char::is_lowercase)
            && !ends_clause(&above[above.len() - 1].text)
            && above.len() == 1
    };
    let interrupting = worded.windows(2).filter(interrupts).count();
    (keeps_count && worded.iter().flat_map(|at| words(*at)).all(is_clear)).then_some(Column {
        lines,
        interrupting,
        passed,
    })
}

pub fn remove(pages: &mut [Page]) {
    for is_left in [true, false] {
        let columns = Vec::from_iter(pages.iter().map(|page| column(page, is_left)));
        let long = || columns.iter().flatten().filter(|it| it.lines.len() >= 2 && it.passed >= 4);
        let (numbers, interrupting): (usize, usize) =
            (long().map(|it| it.lines.len()).sum(), long().map(|it| it.interrupting).sum());
        // Numbered paragraphs that wrap have more lines than numbers, and tables do not run on.
        let beside = |(page, column): (&Page, &Option<Column>)| {
            let lines = column.iter().flat_map(|it| &it.lines).map(|at| &page.lines[*at]);
            let opens_low = |line: &&Line| {
                line.spans.len() == 1
                    || line.spans[usize::from(is_left)].text.starts_with(char::is_lowercase)
            };
            lines.filter(opens_low).count()
        };
        let low: usize = pages.iter().zip(&columns).map(beside).sum();
        if numbers < 3 || interrupting * 6 < numbers || low * 6 < numbers {
            continue;
        }
        let Some(place) = pages.iter().zip(&columns).find_map(|(page, it)| {
            let it = it.as_ref().filter(|it| it.lines.len() >= 2)?;
            Some(outer(&page.lines[it.lines[0]], is_left).right)
        }) else {
            continue;
        };
        for (page, column) in pages.iter_mut().zip(columns) {
            let Some(Column { lines, .. }) = column else { continue };
            // One number alone is a line's only if it stands where the others do.
            let first = outer(&page.lines[lines[0]], is_left);
            if lines.len() == 1 && (first.right - place).abs() > 1.5 * first.size {
                continue;
            }
            for at in lines {
                let spans = &mut page.lines[at].spans;
                spans.remove(if is_left { 0 } else { spans.len() - 1 });
            }
            page.lines = page::lines(
                std::mem::take(&mut page.lines).into_iter().flat_map(|it| it.spans).collect(),
            );
        }
    }
}
