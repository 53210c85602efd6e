//! Whether a change reaches what a declared answer cites, or only what was retrieved beside it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    decision::Decision,
    touch::{Reliance, Touch},
    tracer::{Knowledge, Tracer},
};
use crate::model::{Found, Read, Record, Result};

/// Sets the reliance of each change, if the decision is declared and cites anything.
pub fn mark(tracer: &mut Tracer, decision: &Decision, changes: &mut [Touch]) -> Result<()> {
    let record = &decision.sealed.record;
    let claims = record.body["outcome"]["claims"].as_array().into_iter().flatten();
    let support = claims.filter_map(|claim| claim["support"].as_array()).flatten();
    let cited = BTreeSet::from_iter(support.filter_map(Value::as_str));
    if record.body["declared"] != true || cited.is_empty() {
        return Ok(());
    }
    // Tracing it again, as if it had read only what it cites, follows context and pins as well.
    let reads = record.reads.iter().flat_map(|read| cited_parts(read, &cited)).collect();
    let narrowed = Record { reads, ..record.clone() };
    let reaching = tracer.touches(&decision.scope, &narrowed, Knowledge::Today)?;
    for change in changes {
        let is_cited =
            reaching.iter().any(|it| (&it.address, it.valid) == (&change.address, change.valid));
        change.reliance = Some(if is_cited { Reliance::Cited } else { Reliance::Retrieved });
    }
    Ok(())
}

fn cited_parts(read: &Read, cited: &BTreeSet<&str>) -> Vec<Read> {
    let is_cited = |address: &str| cited.contains(address);
    let is_whole = read.get.is_some()
        && !read.found.is_empty()
        && read.passages().all(|it| is_cited(it.address.as_str()));
    match read.via.first().filter(|holder| *holder != Read::CONTEXT) {
        Some(parameter) => Vec::from_iter(is_cited(parameter).then(|| read.clone())),
        None if is_whole => vec![Read { via: Vec::new(), ..read.clone() }],
        None => {
            let passages = read.passages().filter(|it| is_cited(it.address.as_str()));
            Vec::from_iter(passages.map(|passage| Read {
                get: Some(passage.address.to_string()),
                alone: true,
                found: vec![Found {
                    address: passage.address.clone(),
                    passages: vec![passage.clone()],
                    score: None,
                }],
                ..Read::empty(read.valid)
            }))
        }
    }
}
