//! What the schema cannot check: ids, edges, cycles, what each node must rest on, and quotes.

use std::{collections::BTreeSet, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Edge, Graph, Judgment, Kind, Link, Node, threshold};
use crate::{
    model::{EvaluatorVersion, Instant},
    rules::quotes,
};

/// Something wrong with a record, and the node it is wrong with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    /// None for the record as a whole.
    pub node: Option<String>,
    pub message: String,
}

impl Fault {
    pub fn at(node: &str, message: impl Into<String>) -> Self {
        Self { node: Some(node.into()), message: message.into() }
    }

    pub fn whole(message: impl Into<String>) -> Self {
        Self { node: None, message: message.into() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.node.as_deref().unwrap_or("the record"), self.message)
    }
}

/// Every fault that the record itself shows. What has not been captured is not checked.
pub fn validate(record: &Judgment, evaluator: EvaluatorVersion) -> Vec<Fault> {
    let graph = Graph::new(record);
    let mut faults = Vec::from_iter(date_fault(&record.valid).map(Fault::whole));
    if record.of_kind(Kind::Conclusion).next().is_none() {
        faults.push(Fault::whole("it has no conclusion"));
    }
    let mut ids = BTreeSet::new();
    for node in &record.nodes {
        let repeated = (!ids.insert(&node.id)).then(|| "two nodes have this id".to_string());
        let found = repeated.into_iter().chain(lacks(&graph, node)).chain(misstates(node));
        let found = found.chain(threshold::check(&graph, node, evaluator));
        faults.extend(found.map(|message| Fault::at(&node.id, message)));
    }
    faults.extend(record.edges.iter().flat_map(|edge| edge_faults(&graph, edge)));
    for cycle in graph.cycles() {
        faults.push(Fault::at(cycle[0], format!("it is on a cycle: {}", cycle.join(" -> "))));
    }
    faults
}

fn date_fault(date: &str) -> Option<String> {
    let error = date.parse::<Instant>().err().filter(|_| !date.is_empty())?;
    Some(format!("`valid`: {error}"))
}

/// What `node` must rest on, or be used by, and is not.
fn lacks<'a>(graph: &Graph<'a>, node: &'a Node) -> Vec<String> {
    let has = |link: Link| {
        graph.from(&node.id).any(|(edge, to)| edge.link == link && link.joins(node.kind, to.kind))
    };
    let unused = || graph.to(&node.id).all(|(_, from)| from.kind == Kind::OpenQuestion);
    let mut needs = match node.kind {
        Kind::Interpretation => vec![
            (has(Link::AppliesTo), "it applies to no fact; add an `applies_to` edge"),
            (has(Link::Anchors), "it is anchored to no standard; add an `anchors` edge"),
        ],
        Kind::Threshold => vec![
            (has(Link::DerivedFrom), "it is derived from no fact; add a `derived_from` edge"),
            (has(Link::GovernedBy), "it is governed by no standard; add a `governed_by` edge"),
        ],
        Kind::Conclusion => {
            let grounds = graph.grounds(&node.id);
            let reaches = |kind| grounds.iter().any(|ground| ground.kind == kind);
            vec![
                (reaches(Kind::Fact), "it rests on no fact"),
                (reaches(Kind::Standard), "it rests on no standard"),
                (
                    node.in_comfort_zone != Some(false) || node.reason.is_some(),
                    "it is outside the comfort zone, and gives no `reason`",
                ),
            ]
        }
        Kind::OpenQuestion => {
            let worded = node.response.iter().all(|it| it.text.contains(char::is_alphabetic));
            vec![(worded, "its response has no words")]
        }
        Kind::Standard => vec![(!unused(), "nothing rests on this standard")],
        Kind::Alternative => vec![(!unused(), "no node considered this alternative")],
        _ => Vec::new(),
    };
    if node.kind.is_reasoning() {
        let message = "it has no alternative considered; add a `considered` edge";
        needs.push((has(Link::Considered), message));
    }
    needs.into_iter().filter(|(met, _)| !met).map(|(_, message)| message.into()).collect()
}

/// Where a fact or a standard disagrees with its own source.
fn misstates(node: &Node) -> Vec<String> {
    let mut faults = Vec::from_iter(node.valid.as_deref().and_then(date_fault));
    if node.outside && (node.captured.is_some() || node.decision.is_some()) {
        faults.push("its source is `outside` the store, so nothing can be read from it".into());
    }
    faults.extend(node.quote.as_deref().and_then(|quote| misquote(quote, node)));
    if let (Kind::Fact, Some(said), Some(captured)) = (node.kind, &node.decision, &node.captured) {
        let decided = captured.data.as_ref().and_then(|data| data["decision"].as_str());
        if decided != Some(said) {
            let decided = decided.unwrap_or("nothing");
            faults.push(format!("it says {said}, but {} decided {decided}", captured.address));
        }
    }
    faults
}

fn misquote(quote: &str, source: &Node) -> Option<String> {
    let address = &source.captured.as_ref()?.address;
    (!quotes(source.captured_text().unwrap_or_default(), quote))
        .then(|| format!("the quote {quote:?} does not occur in the captured text of {address}"))
}

fn edge_faults(graph: &Graph, edge: &Edge) -> Vec<Fault> {
    let Edge { from, to, link, quote } = edge;
    let (Some(start), Some(end)) = (graph.node(from), graph.node(to)) else {
        let missing = [from, to].into_iter().filter(|id| graph.node(id).is_none());
        let missing = Vec::from_iter(missing.map(|id| format!("{id:?}"))).join(" or ");
        let message =
            format!("the `{link}` edge from {from:?} to {to:?}: there is no node {missing}");
        let known = [from, to].into_iter().find(|id| graph.node(id).is_some());
        return vec![Fault::at(known.unwrap_or(from), message)];
    };
    let mut faults = Vec::new();
    let typed = *link != Link::Untyped && start.kind != Kind::Untyped && end.kind != Kind::Untyped;
    if typed && !link.joins(start.kind, end.kind) {
        let (one, other) = (start.kind, end.kind);
        faults.push(format!("a `{link}` edge cannot run from {one} {from} to {other} {to}"));
    }
    match quote {
        Some(_) if end.citation().is_none() => {
            faults.push(format!("its edge to {to} has a quote, but {to} has no source to hold it"));
        }
        Some(quote) => faults.extend(misquote(quote, end)),
        None if *link == Link::Anchors => faults.push(format!("its anchor in {to} has no `quote`")),
        None => {}
    }
    faults.into_iter().map(|message| Fault::at(from, message)).collect()
}
