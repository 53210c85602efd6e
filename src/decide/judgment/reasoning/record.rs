//! The record: typed nodes, and edges from each to what it rests on. See
//! `formats/judgment.schema.json`, which says what fields each type has.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::model::{Instant, Result};

/// Writes an enum of plain words as JSON does.
macro_rules! display_as_json {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(serde_json::json!(self).as_str().unwrap_or_default())
            }
        }
    )*};
}
display_as_json!(Kind, Link, Dimension, Action, super::Stance);

/// Fields are optional throughout, so that a faulty record can be held and all its faults named.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Judgment {
    pub case: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub question: String,
    pub valid: String,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Fact,
    Standard,
    Interpretation,
    Threshold,
    Alternative,
    Conclusion,
    OpenQuestion,
    /// Only in a faulty record.
    #[default]
    Untyped,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Node {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub outside: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub derivation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, Input>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sensitivity: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected_because: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_comfort_zone: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub challenge: Option<Challenge>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response: Option<Response>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub captured: Option<Captured>,
}

/// What a source said when it was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Captured {
    pub address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edition: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_force: Option<String>,
    pub hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

/// Something that a threshold is worked out from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Input {
    pub value: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

/// Marks an open question that someone other than the author raised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Challenge {
    pub dimension: Dimension,
    pub by: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paragraph: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    Framing,
    Completeness,
    Conclusions,
    Citations,
    /// A reviewer rejected a node or pushed back on it.
    Review,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Response {
    pub action: Action,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Extend,
    Defend,
    Escalate,
}

#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(default)]
pub struct Edge {
    pub from: String,
    pub to: String,
    #[serde(rename = "type")]
    pub link: Link,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    SupportedBy,
    AppliesTo,
    Anchors,
    DerivedFrom,
    GovernedBy,
    Considered,
    Questions,
    /// Only in a faulty record.
    #[default]
    Untyped,
}

impl Judgment {
    pub fn node(&self, id: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.id == id)
    }

    pub fn node_mut(&mut self, id: &str) -> Option<&mut Node> {
        self.nodes.iter_mut().find(|node| node.id == id)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |node| node.kind == kind)
    }

    /// The date for which the source of `node` is read.
    pub fn valid_for(&self, node: &Node) -> Result<Instant> {
        node.valid.as_ref().unwrap_or(&self.valid).parse()
    }

    /// An id that no node has: `prefix` and the lowest number that is free.
    pub fn fresh_id(&self, prefix: &str) -> String {
        let taken = std::collections::BTreeSet::from_iter(self.nodes.iter().map(|node| &node.id));
        (1..).map(|n| format!("{prefix}{n}")).find(|id| !taken.contains(id)).unwrap_or_default()
    }

    pub fn link(&mut self, from: &str, link: Link, to: &str) {
        let edge = Edge { from: from.into(), to: to.into(), link, quote: None };
        if !self.edges.contains(&edge) {
            self.edges.push(edge);
        }
    }

    /// Takes a node out, with every edge that touches it.
    pub fn remove(&mut self, id: &str) {
        self.nodes.retain(|node| node.id != id);
        self.edges.retain(|edge| edge.from != id && edge.to != id);
    }
}

impl Node {
    pub fn new(id: impl Into<String>, kind: Kind, text: impl Into<String>) -> Self {
        Self { id: id.into(), kind, text: text.into(), ..Self::default() }
    }

    /// The citation to resolve in the store, if the node has one.
    pub fn citation(&self) -> Option<&str> {
        let cites = matches!(self.kind, Kind::Fact | Kind::Standard) && !self.outside;
        self.source.as_deref().filter(|_| cites)
    }

    /// The address that was read; before that, the citation as typed.
    pub fn address(&self) -> Option<&str> {
        self.captured.as_ref().map(|captured| captured.address.as_str()).or(self.source.as_deref())
    }

    pub fn captured_text(&self) -> Option<&str> {
        self.captured.as_ref()?.text.as_deref()
    }

    pub fn action(&self) -> Option<Action> {
        self.response.as_ref().map(|response| response.action)
    }

    /// A question that still stands: nobody answered it, or it was passed to a reviewer.
    pub fn is_open(&self) -> bool {
        self.kind == Kind::OpenQuestion && matches!(self.action(), None | Some(Action::Escalate))
    }

    pub fn is_unanswered_challenge(&self) -> bool {
        self.challenge.is_some() && self.response.is_none()
    }

    /// The node in a few words: its title, else its text, else what it cites.
    pub fn gist(&self) -> &str {
        let text = Some(self.text.as_str()).filter(|text| !text.is_empty());
        self.title.as_deref().or(text).or(self.address()).unwrap_or_default()
    }
}

impl Kind {
    /// Whether the author's own judgment is in a node of this kind.
    pub fn is_reasoning(self) -> bool {
        matches!(self, Self::Interpretation | Self::Threshold | Self::Conclusion)
    }
}

impl Link {
    /// Whether an edge of this type may run between these kinds of node.
    pub fn joins(self, from: Kind, to: Kind) -> bool {
        use Kind::*;
        match (self, from) {
            (Self::SupportedBy, Conclusion) => to == Fact || to.is_reasoning(),
            (Self::SupportedBy, Interpretation) => matches!(to, Interpretation | Threshold),
            (Self::SupportedBy, Alternative) => matches!(to, Fact | Standard | Threshold),
            (Self::AppliesTo, Interpretation) => to == Fact,
            (Self::Anchors, Interpretation) => to == Standard,
            (Self::DerivedFrom, Threshold) => matches!(to, Fact | Threshold),
            (Self::GovernedBy, _) => from.is_reasoning() && to == Standard,
            (Self::Considered, _) => from.is_reasoning() && to == Alternative,
            (Self::Questions, OpenQuestion) => to != OpenQuestion,
            _ => false,
        }
    }
}

impl Captured {
    /// The address, text and data as one string, in which to look for a number.
    pub fn words(&self) -> String {
        // Pretty, since `[1,200]` would read as one number.
        let data = self.data.as_ref().map(|data| format!("{data:#}")).unwrap_or_default();
        format!("{} {} {data}", self.address, self.text.as_deref().unwrap_or_default())
    }
}
