//! Walks over a record's edges. None recurses, and each ends on a graph with cycles too.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Edge, Judgment, Kind, Link, Node};

/// A record's nodes by id, with the edges whose ends both exist.
pub struct Graph<'a> {
    record: &'a Judgment,
    nodes: BTreeMap<&'a str, &'a Node>,
    outgoing: BTreeMap<&'a str, Vec<&'a Edge>>,
    incoming: BTreeMap<&'a str, Vec<&'a Edge>>,
}

impl<'a> Graph<'a> {
    pub fn new(record: &'a Judgment) -> Self {
        // Reversed, so that the first of two nodes with one id is kept.
        let nodes = BTreeMap::from_iter(record.nodes.iter().rev().map(|n| (n.id.as_str(), n)));
        let mut graph =
            Self { record, nodes, outgoing: BTreeMap::new(), incoming: BTreeMap::new() };
        for edge in &record.edges {
            if graph.node(&edge.from).is_some() && graph.node(&edge.to).is_some() {
                graph.outgoing.entry(&edge.from).or_default().push(edge);
                graph.incoming.entry(&edge.to).or_default().push(edge);
            }
        }
        graph
    }

    pub fn node(&self, id: &str) -> Option<&'a Node> {
        self.nodes.get(id).copied()
    }

    /// The edges that leave `id`, each with the node it reaches.
    pub fn from(&self, id: &str) -> impl Iterator<Item = (&'a Edge, &'a Node)> {
        self.outgoing.get(id).into_iter().flatten().map(|edge| (*edge, self.nodes[&*edge.to]))
    }

    /// The edges that reach `id`, each with the node it leaves.
    pub fn to(&self, id: &str) -> impl Iterator<Item = (&'a Edge, &'a Node)> {
        self.incoming.get(id).into_iter().flatten().map(|edge| (*edge, self.nodes[&*edge.from]))
    }

    /// The open questions about `id`, answered or not.
    pub fn questions_on(&self, id: &str) -> impl Iterator<Item = &'a Node> {
        self.to(id).filter(|(edge, _)| edge.link == Link::Questions).map(|(_, node)| node)
    }

    /// What `id` stands on, at any depth. An alternative that was rejected is no ground.
    pub fn grounds(&self, id: &'a str) -> Vec<&'a Node> {
        let firm = |edge: &Edge| !matches!(edge.link, Link::Considered | Link::Questions);
        self.reach([id], |at| {
            self.from(at).filter(|(edge, _)| firm(edge)).map(|(_, node)| node).collect()
        })
    }

    /// `ids` and all that rests on them, in the record's order. A question rests on nothing.
    pub fn resting_on(&self, ids: impl IntoIterator<Item = &'a str>) -> Vec<&'a Node> {
        self.reach(ids, |at| {
            let above = self.to(at).map(|(_, node)| node);
            above.filter(|node| node.kind != Kind::OpenQuestion).collect()
        })
    }

    fn reach(
        &self,
        start: impl IntoIterator<Item = &'a str>,
        next: impl Fn(&'a str) -> Vec<&'a Node>,
    ) -> Vec<&'a Node> {
        let mut todo = Vec::from_iter(start);
        let mut seen = BTreeSet::from_iter(todo.iter().copied());
        while let Some(at) = todo.pop() {
            todo.extend(next(at).into_iter().map(|n| n.id.as_str()).filter(|id| seen.insert(id)));
        }
        self.record.nodes.iter().filter(|node| seen.contains(node.id.as_str())).collect()
    }

    /// Cycles, over edges of any type, such that every node on one is in at least one of them.
    /// Each starts and ends with the same id.
    pub fn cycles(&self) -> Vec<Vec<&'a str>> {
        // Peel off nodes that nothing left points to: in a sound record, that is all of them.
        let mut waiting =
            BTreeMap::from_iter(self.nodes.keys().map(|id| (*id, self.to(id).count())));
        let mut free = Vec::from_iter(waiting.iter().filter(|(_, n)| **n == 0).map(|(id, _)| *id));
        while let Some(id) = free.pop() {
            waiting.remove(id);
            for (_, node) in self.from(id) {
                if let Some(count) = waiting.get_mut(node.id.as_str()) {
                    *count -= 1;
                    free.extend((*count == 0).then_some(node.id.as_str()));
                }
            }
        }
        let mut cycles = Vec::new();
        for node in &self.record.nodes {
            if waiting.remove(node.id.as_str()).is_some()
                && let Some(cycle) = self.shortest_cycle(&node.id)
            {
                waiting.retain(|id, _| !cycle.contains(id));
                cycles.push(cycle);
            }
        }
        cycles
    }

    fn shortest_cycle(&self, start: &'a str) -> Option<Vec<&'a str>> {
        let (mut came_from, mut todo) = (BTreeMap::new(), VecDeque::from([start]));
        while let Some(at) = todo.pop_front() {
            for (edge, _) in self.from(at) {
                if edge.to == start {
                    let back = std::iter::successors(Some(at), |id| came_from.get(id).copied());
                    let mut cycle = Vec::from_iter([start].into_iter().chain(back));
                    cycle.reverse();
                    return Some(cycle);
                }
                came_from.entry(edge.to.as_str()).or_insert_with(|| {
                    todo.push_back(&edge.to);
                    at
                });
            }
        }
        None
    }
}
