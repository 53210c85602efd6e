//! A record as a list of events, in the order of the stages.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::{
    audit::findings::Layer,
    model::{Found, Record, canonical},
};

/// One line of a trace.
#[derive(Serialize, JsonSchema)]
pub struct Event {
    /// Counts from 0.
    index: usize,
    event: Kind,
    data: Json,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Start,
    Step,
    Tool,
    Model,
    Read,
    Proposal,
    Claim,
    Check,
    Resolution,
    Outcome,
}

/// Each line, with the layer at fault if it is not there.
pub fn events(record: &Record) -> Vec<(Layer, Vec<u8>)> {
    let (body, outcome) = (&record.body, &record.body["outcome"]);
    let start = json!({"playbook": body["playbook"]["name"], "input": body["input"]});
    let address = |found: &Found| found.address.clone();
    let reads = record.reads.iter().map(|read| {
        json!({
            "get": read.get, "search": read.search, "valid": read.valid, "via": read.via,
            "found": Vec::from_iter(read.found.iter().map(address)),
        })
    });
    let resolution = body.get("resolution").filter(|resolution| !resolution.is_null());
    let mut rest = outcome.clone();
    if let Some(fields) = rest.as_object_mut() {
        fields.retain(|name, _| !["receipts", "claims", "checks"].contains(&name.as_str()));
    }
    let groups = [
        (Kind::Start, Layer::Schema, vec![start]),
        (Kind::Step, Layer::Plan, list(&outcome["receipts"]).into()),
        (Kind::Tool, Layer::Tools, list(&body["replies"]["tools"]).into()),
        (Kind::Model, Layer::Tools, list(&body["replies"]["models"]).into()),
        (Kind::Read, Layer::Evidence, reads.collect()),
        (Kind::Proposal, Layer::Claims, list(&body["proposals"]).into()),
        (Kind::Claim, Layer::Claims, list(&outcome["claims"]).into()),
        (Kind::Check, Layer::Claims, list(&outcome["checks"]).into()),
        (Kind::Resolution, Layer::Outcome, Vec::from_iter(resolution.cloned())),
        (Kind::Outcome, Layer::Outcome, vec![rest]),
    ];
    let mut lines = Vec::new();
    for (event, layer, all) in groups {
        for data in all {
            let event = canonical::to_value(&Event { index: lines.len(), event, data });
            lines.push((layer, format!("{event}\n").into_bytes()));
        }
    }
    lines
}

pub fn list(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}
