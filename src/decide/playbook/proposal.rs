//! What a proposer puts forward. See `formats/proposal.schema.json`.

use std::{collections::BTreeSet, sync::LazyLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::{
    llm::Served,
    model::{Error, Result, canonical, typography::fold_number},
    rules::{ClaimType, MAX_INPUT_DEPTH, plain_json},
};

pub const SCHEMA: &str = include_str!("../../../formats/proposal.schema.json");

static VALIDATOR: LazyLock<jsonschema::Validator> = LazyLock::new(|| {
    let schema = SCHEMA.parse().expect("the schema is JSON");
    jsonschema::validator_for(&schema).expect("the schema is valid")
});

/// A decision and the claims behind it, from outside the rules. None of it is taken on trust.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Proposal {
    pub(crate) decision: Option<String>,
    pub(crate) claims: Vec<Claim>,
    pub(crate) effects: Vec<String>,
    pub(crate) assumptions: Vec<String>,
    pub(crate) open_points: Vec<String>,
    pub(crate) explanation: Option<String>,
}

impl Proposal {
    /// Reads JSON that fits `formats/proposal.schema.json`.
    pub fn from_json(json: &Json) -> Result<Self> {
        let wrong =
            |cause: String| Error::input(cause).with_hint("see formats/proposal.schema.json");
        if canonical::depth(json) > MAX_INPUT_DEPTH {
            return Err(wrong(format!("the proposal is nested more than {MAX_INPUT_DEPTH} deep")));
        }
        VALIDATOR.validate(json).map_err(|cause| match cause.instance_path().to_string() {
            root if root.is_empty() => wrong(cause.masked_with("the proposal").to_string()),
            place => wrong(cause.to_string()).at(place),
        })?;
        let mut json = json.clone();
        json.sort_all_objects();
        let proposal = Self::deserialize(&json).map_err(|cause| wrong(cause.to_string()))?;
        let mut ids = BTreeSet::new();
        match proposal.claims.iter().find(|claim| !ids.insert(&claim.id)) {
            Some(claim) => Err(wrong(format!("two claims have the id {:?}", claim.id))),
            None => Ok(proposal),
        }
    }

    /// What two samples must share to agree: the decision, the effects and every claimed value.
    fn position(&self) -> Json {
        let valued = self.claims.iter().filter(|claim| !claim.value.is_null());
        let values = valued.map(|claim| {
            let text = plain_json(&claim.value);
            (&claim.id, fold_number(&text).unwrap_or(text))
        });
        json!([self.decision, BTreeSet::from_iter(&self.effects), BTreeSet::from_iter(values)])
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: ClaimType,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Json::is_null")]
    pub value: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    #[serde(default)]
    pub support: Vec<Support>,
}

/// A citation of evidence in the envelope.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Support {
    /// An address, or the playbook's name for the evidence.
    Any(String),
    Version {
        address: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        edition: Option<String>,
        /// The start of the hash of its wording.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        wording: Option<String>,
    },
}

impl Support {
    pub fn address(&self) -> &str {
        let (Self::Any(address) | Self::Version { address, .. }) = self;
        address
    }
}

/// One attempt by a proposer other than the rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Offer {
    /// The model that was asked. None for a proposal that was handed in.
    pub model: Option<String>,
    /// How many attempts failed before this one.
    pub revision: u32,
    pub samples: Vec<Sample>,
}

/// A proposal; or a reply that is none, and why; or why there was no reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sample {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Proposal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What the server said of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub served: Option<Served>,
}

impl Offer {
    pub fn handed_in(proposal: Proposal, revision: u32) -> Self {
        let sample = Sample { proposal: Some(proposal), ..Sample::default() };
        Self { model: None, revision, samples: vec![sample] }
    }

    /// The first proposal of the commonest position, and how many samples take it.
    pub fn favourite(&self) -> Option<(&Proposal, usize)> {
        let proposals = self.samples.iter().filter_map(|sample| sample.proposal.as_ref());
        let positions: Vec<_> = proposals.map(|proposal| (proposal, proposal.position())).collect();
        let votes =
            |position: &Json| positions.iter().filter(|(_, other)| other == position).count();
        let counted = positions.iter().map(|(proposal, position)| (*proposal, votes(position)));
        counted.rev().max_by_key(|(_, votes)| *votes)
    }
}
