//! Traces whose account of events is false, sealed as anyone with the store could seal them.

use serde_json::{Map, Value as Json, json};

use super::{ActOptions, TRACE, act};
use crate::{
    decide::{
        action::planning::Problem,
        playbook::{RunOptions, Tool, ToolCall, ToolError, ToolInfo},
    },
    model::{Reader, Record},
    store::{AsOf, Store},
};

const BRIDGE: &str = include_str!("../../../docs/examples/bridge/problem.toml");

pub struct Drone;

impl Tool for Drone {
    fn info(&self) -> ToolInfo {
        ToolInfo::new("drone", "1")
    }

    fn call(&self, _: &ToolCall) -> Result<Json, ToolError> {
        Ok("clear".into())
    }
}

#[test]
fn replay_finds_each_false_account() {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path()).unwrap();
    let view = || store.view(Reader::owner(), AsOf::now()).unwrap();
    let options =
        ActOptions { tools: &RunOptions::new().tool(Drone), proposed: None, current: true };
    let (honest, _) = act(&view(), Problem::parse(BRIDGE, &Map::new()).unwrap(), &options).unwrap();
    assert!(view().replay(&honest.id.to_string()).unwrap().ok);

    let long_ago = json!("2001-01-01T00:00:00Z");
    for (place, value, said) in [
        ("/run/steps/0/call/reply", json!("blocked"), "outcome.decision"),
        ("/run/steps/0/call/called_at", long_ago.clone(), "before its commitment"),
        ("/run/steps/0/seal/recorded_at", long_ago, "not sealed when the trace says"),
        ("/run/steps/0/seal/salt", json!("0".repeat(64)), "not the one that was sealed"),
        ("/run/closing/plan/belief/safe", json!(0.99), "replays as 0.9166666667"),
        ("/run/steps", json!([]), "does not link"),
        ("/versions/action", json!("action/2"), "unsupported"),
    ] {
        let mut body = honest.record.body.clone();
        *body.pointer_mut(place).unwrap() = value;
        let record = Record { links: honest.record.links.clone(), ..Record::new(TRACE, &body) };
        let id = view().inquiry().seal(record).unwrap().id;
        let failures = view().replay(&id.to_string()).unwrap().failures.join("\n");
        assert!(failures.contains(said), "{place}: {failures}");
    }
}
