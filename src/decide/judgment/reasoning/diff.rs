//! What changed between two records: nodes by id, their fields, and edges.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Edge, Graph, Judgment, Kind, Link, Node};
use crate::model::typography::fold_data;

/// The order of nodes and edges is no difference, nor is typography.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Diff {
    /// Changes to the case, title, question or date.
    pub record: Vec<FieldChange>,
    pub added: Vec<Node>,
    pub removed: Vec<Node>,
    pub changed: Vec<NodeChange>,
    pub edges_added: Vec<Edge>,
    pub edges_removed: Vec<Edge>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct NodeChange {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub fields: Vec<FieldChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct FieldChange {
    /// Dotted, for a field within another.
    pub field: String,
    pub before: Value,
    pub after: Value,
}

impl Diff {
    pub fn between(before: &Judgment, after: &Judgment) -> Self {
        let (old, new) = (Graph::new(before), Graph::new(after));
        let head = |record: &Judgment| {
            let Judgment { case, title, question, valid, .. } = record;
            json!({"case": case, "title": title, "question": question, "valid": valid})
        };
        let only = |record: &Judgment, other: &Graph| {
            record.nodes.iter().filter(|node| other.node(&node.id).is_none()).cloned().collect()
        };
        let changed = after.nodes.iter().filter_map(|node| {
            let fields = changes("", &json!(old.node(&node.id)?), &json!(node));
            (!fields.is_empty()).then(|| NodeChange {
                id: node.id.clone(),
                kind: node.kind,
                fields,
            })
        });
        let [had, has] = [before, after].map(|record| BTreeSet::from_iter(&record.edges));
        Self {
            record: changes("", &head(before), &head(after)),
            added: only(after, &old),
            removed: only(before, &new),
            changed: changed.collect(),
            edges_added: has.difference(&had).copied().cloned().collect(),
            edges_removed: had.difference(&has).copied().cloned().collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether anything changed besides the open questions.
    pub fn alters_reasoning(&self) -> bool {
        let nodes = self.added.iter().chain(&self.removed).map(|node| node.kind);
        let mut kinds = nodes.chain(self.changed.iter().map(|change| change.kind));
        let mut edges = self.edges_added.iter().chain(&self.edges_removed);
        !self.record.is_empty()
            || kinds.any(|kind| kind != Kind::OpenQuestion)
            || edges.any(|edge| edge.link != Link::Questions)
    }
}

fn changes(path: &str, before: &Value, after: &Value) -> Vec<FieldChange> {
    if let (Value::Object(old), Value::Object(new)) = (before, after) {
        let keys = new.keys().chain(old.keys().filter(|key| !new.contains_key(*key)));
        let dot = if path.is_empty() { "" } else { "." };
        let beneath =
            |key: &String| changes(&format!("{path}{dot}{key}"), &before[key], &after[key]);
        return keys.flat_map(beneath).collect();
    }
    if before == after || fold_data(before) == fold_data(after) {
        return Vec::new();
    }
    vec![FieldChange { field: path.into(), before: before.clone(), after: after.clone() }]
}
