//! The graph as a picture: a column for each layer of reasoning, and each box a link to its node.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{Judgment, Kind};

const COLUMNS: [(&str, &[Kind]); 5] = [
    ("Questions", &[Kind::OpenQuestion]),
    ("Conclusions", &[Kind::Conclusion]),
    ("Reasoning", &[Kind::Interpretation, Kind::Threshold]),
    ("Alternatives", &[Kind::Alternative]),
    ("Facts and standards", &[Kind::Fact, Kind::Standard]),
];
const COLUMN: usize = 160;
const ROW: usize = 30;
const HALF_BOX: usize = 48;

pub fn svg(record: &Judgment) -> Markup {
    let middle = |column: usize| COLUMN * column + COLUMN / 2;
    let mut boxes = Vec::new();
    for (column, (_, kinds)) in COLUMNS.into_iter().enumerate() {
        for (row, node) in kinds.iter().flat_map(|kind| record.of_kind(*kind)).enumerate() {
            boxes.push((node, middle(column), ROW * (row + 1) + ROW / 2));
        }
    }
    let places = BTreeMap::from_iter(boxes.iter().map(|&(node, x, y)| (&node.id, (x, y))));
    let height = boxes.iter().map(|(_, _, y)| y + ROW).max().unwrap_or(0);
    let paths = record.edges.iter().filter_map(|edge| {
        let ((x1, y1), (x2, y2)) = (places.get(&edge.from)?, places.get(&edge.to)?);
        let start = x1 + HALF_BOX;
        // Within a column, an edge loops out to the right and back.
        let (end, bend) = match x2 > x1 {
            true => (x2 - HALF_BOX, (x1 + x2) / 2),
            false => (x2 + HALF_BOX, start + ROW),
        };
        let course = format!("M{start} {y1}C{bend} {y1} {bend} {y2} {end} {y2}");
        Some(html! { path class=(edge.link) d=(course) {} })
    });
    html! {
        svg viewBox={ "0 0 " (COLUMN * COLUMNS.len()) " " (height) } aria-label="The record as a graph" {
            @for path in paths { (path) }
            @for (column, (heading, _)) in COLUMNS.iter().enumerate() {
                text x=(middle(column)) y="16" { (heading) }
            }
            @for &(node, x, y) in &boxes {
                @let flagged = node.is_open() || node.in_comfort_zone == Some(false);
                a href={ "#node-" (node.id) } {
                    title { (node.gist()) }
                    rect.flagged[flagged] x=(x - HALF_BOX) y=(y - 11) width=(2 * HALF_BOX) height="22" rx="4" {}
                    text x=(x) y=(y + 4) { (format!("{:.14}", node.id)) }
                }
            }
        }
    }
}
