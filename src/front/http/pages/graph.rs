//! A judgment drawn: a column for each layer of reasoning, filtered by what the address says.

use super::{fields::select, parts::plain};
use crate::{
    front::http::call::Call,
    model::{Result, words::excerpt},
    ops::parts::reasoning::{Graph, Judgment, Kind, Link, Node, Objection},
};
use maud::{Markup, html};
use std::collections::{BTreeMap, BTreeSet};

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Filter {
    /// Only this node, what it rests on, and what rests on it.
    node: Option<String>,
    /// Only nodes of this type, and their neighbours.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Only nodes that need attention, and their neighbours.
    #[serde(default)]
    flagged: bool,
}

/// The memo's sections, in order, each with its column in the drawing.
pub const KINDS: [(Kind, &str, usize); 7] = [
    (Kind::OpenQuestion, "Questions", 0),
    (Kind::Conclusion, "Conclusions", 1),
    (Kind::Interpretation, "Interpretations", 2),
    (Kind::Threshold, "Thresholds and estimates", 2),
    (Kind::Alternative, "Alternatives considered", 3),
    (Kind::Fact, "Facts", 4),
    (Kind::Standard, "Standards", 4),
];
const COLUMNS: [&str; 5] =
    ["Questions", "Conclusions", "Reasoning", "Alternatives", "Facts and standards"];
const COLUMN: usize = 252;
const BOX: usize = 196;
const ROW: usize = 36;
const TOP: usize = 28;

/// The ids of the nodes that the filters keep.
pub fn kept<'a>(
    call: &Call,
    record: &'a Judgment,
    objections: &[Objection],
) -> Result<BTreeSet<&'a str>> {
    let graph = Graph::new(record);
    let filter: Filter = call.request()?;
    let wanted = |node: &&Node| {
        filter.kind.as_ref().is_none_or(|kind| *kind == node.kind.to_string())
            && (!filter.flagged || node.needs_attention(objections))
    };
    let mut kept = BTreeSet::new();
    for node in record.nodes.iter().filter(wanted) {
        let near = graph.from(&node.id).chain(graph.to(&node.id)).map(|(_, near)| near);
        kept.extend(near.chain([node]).map(|node| node.id.as_str()));
    }
    if let Some(Node { id, .. }) = filter.node.as_ref().and_then(|id| graph.node(id)) {
        let near = graph.from(id).chain(graph.to(id)).map(|(_, near)| near);
        let line = near.chain(graph.grounds(id)).chain(graph.resting_on([id.as_str()]));
        kept = &kept & &line.map(|node| node.id.as_str()).collect();
    }
    Ok(kept)
}

pub fn figure(
    call: &Call,
    record: &Judgment,
    objections: &[Objection],
    kept: &BTreeSet<&str>,
) -> Markup {
    let (mut rows, mut placed) = ([0; COLUMNS.len()], Vec::new());
    for (kind, _, column) in KINDS {
        for node in record.of_kind(kind).filter(|node| kept.contains(node.id.as_str())) {
            placed.push((node, column, rows[column]));
            rows[column] += 1;
        }
    }
    let tallest = rows.into_iter().max().unwrap_or(0);
    let place = |column: usize, row: usize| {
        (column * COLUMN + 2, TOP + (tallest - rows[column]) * ROW / 2 + row * ROW + ROW / 2)
    };
    let at = BTreeMap::from_iter(
        placed.iter().map(|(node, column, row)| (&node.id, place(*column, *row))),
    );
    let curve = |from: &String, to: &String| {
        let ((x1, y1), (x2, y2)) = (*at.get(from)?, *at.get(to)?);
        let start = x1 + BOX;
        // Within a column, an edge loops out to the right and back.
        let (end, bend) = if x2 > x1 { (x2, (start + x2) / 2) } else { (x2 + BOX, start + ROW) };
        Some(format!("M{start} {y1}C{bend} {y1} {bend} {y2} {end} {y2}"))
    };
    let names = Vec::from_iter(
        record.nodes.iter().map(|it| format!("{} {}", it.id, excerpt(it.gist(), 40))),
    );
    let nodes =
        record.nodes.iter().zip(&names).map(|(node, name)| (node.id.as_str(), name.as_str()));
    let kinds = KINDS.map(|(kind, name, _)| (kind.to_string(), name));
    let kinds = kinds.iter().map(|(kind, name)| (kind.as_str(), *name));
    let flagged = record.nodes.iter().filter(|node| node.needs_attention(objections)).count();
    html! { section.card #graph {
        h2 { "The reasoning, drawn" }
        form.filters action={ (call.head.path) "#graph" } {
            (select(call, "node", "Trace", &Vec::from_iter([("", "Every node")].into_iter().chain(nodes))))
            (select(call, "type", "Around", &Vec::from_iter([("", "Every type")].into_iter().chain(kinds))))
            (select(call, "flagged", "Show", &[("", "All"), ("true", &format!("What needs attention ({flagged})"))]))
            button { "Filter" }
            span.currency { (placed.len()) " of " (record.nodes.len()) " nodes" }
        }
        div.drawing { svg.graph viewBox={ "0 0 " (COLUMN * 4 + BOX + 4) " " (TOP + tallest * ROW) } role="group" aria-label="The judgment as a graph" {
            @for (column, name) in COLUMNS.iter().enumerate() { text.axis x=(column * COLUMN + 2) y="14" { (name) } }
            @for edge in &record.edges { @if let Some(curve) = curve(&edge.from, &edge.to) {
                path.dashed[matches!(edge.link, Link::Considered | Link::Questions)] d=(curve)
                    data-from=(edge.from) data-to=(edge.to) { title { (plain(edge.link)) } }
            } }
            @for (node, ..) in &placed {
                @let (x, y) = at[&node.id];
                a href={ "#node-" (node.id) } data-node=(node.id) {
                    title { (node.gist()) }
                    rect class={ (node.kind) @if node.needs_attention(objections) { " flagged" } } x=(x) y=(y - 14) width=(BOX) height="28" rx="6" {}
                    text x=(x + 9) y=(y + 4) { (excerpt(&format!("{} · {}", node.id, node.gist()), 27)) }
                }
            }
        } }
    } }
}
