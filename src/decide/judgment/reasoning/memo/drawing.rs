//! The graph as a picture: a column for each layer of reasoning, and each box a link to its node.

use std::collections::BTreeMap;

use super::{Judgment, Kind, html::escape};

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

pub fn svg(record: &Judgment) -> String {
    let (mut places, mut boxes, mut height) = (BTreeMap::new(), String::new(), 0);
    for (column, (heading, kinds)) in COLUMNS.into_iter().enumerate() {
        let x = COLUMN * column + COLUMN / 2;
        boxes += &format!("<text x=\"{x}\" y=\"16\">{heading}</text>\n");
        for (row, node) in kinds.iter().flat_map(|kind| record.of_kind(*kind)).enumerate() {
            let y = ROW * (row + 1) + ROW / 2;
            places.insert(&node.id, (x, y));
            height = height.max(y + ROW);
            let (id, gist) = (escape(&node.id), escape(node.gist()));
            let flagged = node.is_open() || node.in_comfort_zone == Some(false);
            boxes += &format!(
                "<a href=\"#node-{id}\"><title>{gist}</title><rect class=\"{}\" x=\"{}\" y=\"{}\" \
                 width=\"{}\" height=\"22\" rx=\"4\"/><text x=\"{x}\" y=\"{}\">{id:.14}</text></a>\n",
                if flagged { "flagged" } else { "" },
                x - HALF_BOX,
                y - 11,
                2 * HALF_BOX,
                y + 4,
            );
        }
    }
    let paths = record.edges.iter().filter_map(|edge| {
        let ((x1, y1), (x2, y2)) = (places.get(&edge.from)?, places.get(&edge.to)?);
        let start = x1 + HALF_BOX;
        // Within a column, an edge loops out to the right and back.
        let (end, bend) = match x2 > x1 {
            true => (x2 - HALF_BOX, (x1 + x2) / 2),
            false => (x2 + HALF_BOX, start + ROW),
        };
        let link = edge.link;
        Some(format!(
            "<path class=\"{link}\" d=\"M{start} {y1}C{bend} {y1} {bend} {y2} {end} {y2}\"/>\n"
        ))
    });
    let (paths, width) = (String::from_iter(paths), COLUMN * COLUMNS.len());
    format!(
        "<svg viewBox=\"0 0 {width} {height}\" aria-label=\"The record as a graph\">\n{paths}{boxes}</svg>"
    )
}
