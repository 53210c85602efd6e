//! Playbooks.

use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::{loaded, view};
use crate::{
    ErrorKind, Playbook, Reader, RunOptions, Store,
    decide::playbook::{Versions, rerun, run_unsealed},
    inquiry::{Evidence, Frozen},
    model::canonical::to_value,
};

thread_local! {
    static STORE: (Store, TempDir) =
        loaded(include_str!("../../docs/examples/expense/evidence.jsonl"));
}

/// A playbook is refused with a line that exists, or runs and is derived again from its reads alone.
pub fn playbooks(bytes: &[u8]) {
    let Ok(source) = str::from_utf8(bytes) else { return };
    let (playbook, problems) = Playbook::lint(source);
    assert!(problems.iter().all(|problem| problem.line <= source.split('\n').count()));
    let Some(playbook) = playbook else {
        return assert!(problems.iter().any(|problem| !problem.warning));
    };
    let mut inquiry = STORE.with(|(store, _)| view(store, Reader::owner())).inquiry();
    let known = json!({"claim_id": "EC-217", "n": 3, "day": "2026-07-14", "items": [1, "a"]});
    let input =
        playbook.inputs.iter().map(|input| (input.name.clone(), known[&input.name].clone()));
    let input = Value::Object(Map::from_iter(input));
    let (scope, valid) = (inquiry.scope().clone(), inquiry.valid());
    match run_unsealed(
        &playbook,
        (&scope, valid),
        &Versions::current(crate::model::ReadMethod::newest()),
        &input,
        &mut inquiry,
        &RunOptions::new(),
    ) {
        Ok(body) => {
            let recorded = serde_json::from_value(to_value(&body)).unwrap();
            let again = rerun(&recorded, &playbook, &mut Frozen::new(inquiry.reads().to_vec()));
            assert_eq!(to_value(&again.unwrap()), to_value(&body));
        }
        Err(error) => assert_eq!(error.kind(), ErrorKind::Input),
    }
}
