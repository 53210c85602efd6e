//! Sealed records, and lists of them.

use serde_json::{Value, json};

use crate::{
    audit::{self, Affected, Decision},
    decide::{judgment::Judged, playbook::Manifest},
    model::Result,
    store::{Sealed, View},
};

/// A decision as one entry of a list.
pub fn decision(found: &Decision) -> Value {
    json!({
        "id": found.sealed.id,
        "kind": found.sealed.record.kind,
        "playbook": found.name,
        "input": found.input(),
        "decided": found.sealed.recorded,
        "disposition": found.verdict.disposition,
        "decision": found.verdict.decision,
        "values": found.verdict.values,
    })
}

/// A record in full, with its reads and, for a decision, its closings.
pub fn record(view: &View, sealed: &Sealed) -> Result<Value> {
    let Sealed { id, commit, recorded, record, .. } = sealed;
    let mut json = match record.kind.as_str() {
        "manifest" => Manifest::from_sealed(sealed.clone())?.to_json(),
        "judgment" => {
            let judged = Judged::new(sealed.clone())?;
            let mut json = judged.to_json();
            json["annotations"] =
                view.annotations(&judged)?.iter().map(|(_, it)| json!(it)).collect();
            json
        }
        _ => json!({"id": id, "commit": commit, "recorded": recorded, "body": record.body}),
    };
    json["kind"] = json!(record.kind);
    json["scope"] = record.body["scope"].clone();
    json["reads"] = json!(record.reads);
    if let Some(decision) = Decision::new(sealed.clone())? {
        json["closings"] = json!(view.closings_of(&decision)?);
    }
    Ok(json)
}

pub fn impact(affected: &[Affected]) -> Value {
    json!({"manifests": affected, "totals": audit::totals(affected)})
}
