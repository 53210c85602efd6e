//! What tools and models replied, as a manifest keeps it for replay.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::ToolError;
use crate::{inquiry::Caution, llm::Served, model::Hash, rules::feel::ZoneStretch};

/// What came from outside, enough to run again with nothing to call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Replies {
    pub tools: Vec<ToolReply>,
    /// The model that judged entailment, if one was at hand.
    pub judge: Option<String>,
    pub explainer: Option<String>,
    pub models: Vec<ModelReply>,
    /// The contract's time limit ran out.
    pub late: bool,
    /// What had moved or changed around the evidence since the playbook was written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cautions: Vec<Caution>,
    /// What the time zone database said, so that a later one moves no replay.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub zones: Vec<ZoneStretch>,
}

impl Replies {
    /// An explanation cannot alter an outcome, so only a judge's reply counts.
    pub fn has_judgment(&self) -> bool {
        self.models.iter().any(|reply| reply.role == Role::Judge)
    }

    pub fn model(&self, role: Role) -> Option<&String> {
        match role {
            Role::Judge => self.judge.as_ref(),
            Role::Explainer => self.explainer.as_ref(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolReply {
    /// The hash of the step's name, the tool's name and the arguments.
    pub call: Hash,
    pub tool: String,
    pub version: Option<String>,
    pub effect: Option<String>,
    pub result: Json,
    pub error: Option<ToolError>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Judge,
    Explainer,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModelReply {
    pub role: Role,
    /// The hash of the prompt, which holds evidence and so is not kept.
    pub prompt: Hash,
    pub reply: Option<String>,
    pub error: Option<String>,
    /// What the server said of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub served: Option<Served>,
}
