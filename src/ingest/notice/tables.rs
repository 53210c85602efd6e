//! Tables in a draft, whose rows are lines with ` | ` between their cells.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{
    pieces::{Node, Piece, Place},
    quotation::unquoted,
    wording::is_row,
};
use crate::model::pattern;

fn has_rows(piece: &Piece) -> bool {
    piece.text().is_some_and(|it| it.lines().any(is_row))
}

/// Whether a quotation is a table or some rows. `5.5. | Words` is a point that was set in columns.
pub fn is_quoted(quotation: &str) -> bool {
    static POINT: LazyLock<Regex> = pattern!(r"^[‘“]?(?:\(\w+\)|[\w.]+\.|[—–-]) \| [^|]*$");
    let mut opening = quotation.lines().filter(|it| !it.trim().is_empty()).take(4);
    let first = quotation.trim_start_matches(['‘', '“']);
    !first.starts_with(|it: char| it == '(' || it.is_numeric())
        && opening.any(|it| is_row(it) && !POINT.is_match(it))
        || first.lines().next().is_some_and(|it| is_row(it) && !POINT.is_match(it))
}

/// The pieces of a quoted table. A number within a cell opens no provision.
pub fn pieces(quotation: &str) -> Vec<Piece> {
    static NUMBERED: LazyLock<Regex> = pattern!(r"(?m)^\(([0-9]+)\) \| ");
    let text = unquoted(quotation);
    let text = NUMBERED.replace_all(&text, "$1 | ");
    let lines = Vec::from_iter(text.lines());
    let blocks = lines.chunk_by(|one, next| is_row(one) && is_row(next));
    blocks.map(|it| Piece::Text(it.join("\n"), None)).collect()
}

/// The number in a table's caption.
fn caption(piece: &Piece) -> Option<&str> {
    static CAPTION: LazyLock<Regex> = pattern!(r"^(?i:table)\s([\w.-]+?)(?:$|\n|:|\s[—–-])");
    Some(CAPTION.captures(piece.text()?)?.get(1)?.as_str())
}

/// Where `table`, `Table 2`, `Tables 3 and 4` or `row 7` lies within these pieces of `node`.
pub fn find(node: &Node, within: &Place, step: &str) -> Option<Vec<Place>> {
    let (word, numbers) = step.split_once(' ').unwrap_or((step, ""));
    if word == "row" {
        return row(node, within, numbers).map(|it| vec![it]);
    }
    let numbers = numbers.split([',', ' ']).filter(|it| !["", "and"].contains(it));
    let spans = Option::<Vec<_>>::from_iter(numbers.map(|it| captioned(node, within, it)))?;
    let spans = if spans.is_empty() { vec![only(node, within)?] } else { spans };
    Some(spans.into_iter().map(|it| within.part(it, None)).collect())
}

fn captioned(node: &Node, within: &Place, number: &str) -> Option<Range<usize>> {
    let body = &node.body[..within.pieces.end];
    let mut starts = within.pieces.clone().filter(|at| caption(&body[*at]) == Some(number));
    let start = starts.next().filter(|_| starts.next().is_none())?;
    let next = (start + 1..body.len()).find(|at| caption(&body[*at]).is_some());
    ending(body, start..next.unwrap_or(body.len()))
}

/// The one table that has no caption.
fn only(node: &Node, within: &Place) -> Option<Range<usize>> {
    let start = within.pieces.clone().find(|at| has_rows(&node.body[*at]))?;
    let items = node.body[start + 1..within.pieces.end].iter().take_while(|it| it.node().is_some());
    let numbered = start..start + 1 + items.count();
    if has_numbered_rows(node, &numbered) {
        let is_alone = !node.body[numbered.end..within.pieces.end]
            .iter()
            .any(|it| has_rows(it) || it.node().is_some());
        return is_alone.then_some(numbered);
    }
    let is_alone = node.body[within.pieces.clone()].iter().filter_map(caption).count() < 2;
    is_alone.then(|| ending(&node.body, start..within.pieces.end))?
}

/// The table within `span`, if it is clear where it ends: other words after its last row may be a cell's, or a note.
fn ending(body: &[Piece], span: Range<usize>) -> Option<Range<usize>> {
    let end = span.clone().rfind(|at| has_rows(&body[*at]))? + 1;
    let is_citation = |it: &Piece| {
        it.text().is_some_and(|it| it.contains("OJ ") || it.contains("Official Journal"))
    };
    let is_text = body[span.start..end].iter().all(|it| it.text().is_some());
    (is_text && body[end..span.end].iter().all(is_citation)).then_some(span.start..end)
}

/// Whether these are a header and then rows that the outline took for provisions.
pub fn has_numbered_rows(node: &Node, span: &Range<usize>) -> bool {
    let is_numbered = |piece: &Piece| {
        let is_line = |it: &Node| matches!(&it.body[..], [Piece::Text(..)]);
        piece.node().is_some_and(|it| it.label.starts_with(char::is_numeric) && is_line(it))
    };
    match &node.body[span.clone()] {
        [header, rows @ ..] if !rows.is_empty() => {
            header.text().is_some_and(|it| is_row(it) && !it.contains('\n'))
                && rows.iter().all(is_numbered)
        }
        _ => false,
    }
}

/// The rows of `table` as provisions of `holder`, like those that they replace.
pub fn numbered(holder: &Node, table: &[Piece]) -> Option<Vec<Piece>> {
    let mut lines = table.iter().filter_map(Piece::text).flat_map(str::lines);
    let mut all = vec![Piece::Text(lines.next()?.into(), None)];
    for (line, count) in lines.zip(1..) {
        let label = usize::to_string(&count);
        let words = line.strip_prefix(&format!("{label} | "))?;
        let body = vec![Piece::Text(words.into(), None)];
        let id = format!("{}.{label}", holder.id);
        all.push(Piece::Node(Node { id, label, body, is_restated: true, ..Node::default() }));
    }
    Some(all)
}

/// The one row whose first cell is `name`, if no row or cell goes on from it.
fn row(node: &Node, within: &Place, name: &str) -> Option<Place> {
    let mut found = Vec::new();
    for at in within.pieces.clone() {
        let text = node.body[at].text().unwrap_or_default();
        let mut start = 0;
        for line in text.split('\n') {
            let end = start + line.len();
            let first = line.split('|').next().unwrap_or_default();
            if is_row(line) && first.trim().trim_end_matches('.') == name {
                let next = text.get(end + 1..).or_else(|| node.body.get(at + 1)?.text());
                let next = next.and_then(|it| it.lines().next());
                next.is_none_or(|it| is_row(it) && !it.starts_with('|')).then_some(())?;
                found.push(within.part(at..at + 1, Some(start..end)));
            }
            start = end + 1;
        }
    }
    found.pop().filter(|_| found.is_empty())
}

pub fn is_step(step: &str) -> bool {
    ["table", "tables", "row"].contains(&&*step.split(' ').next().unwrap_or(step).to_lowercase())
}
