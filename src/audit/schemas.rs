//! Generates `formats/*.schema.json` from the types. `KNOWABLE_WRITE_SCHEMAS=1` rewrites the files.

use std::fs;

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

use super::{
    findings::Verification,
    proof::{Checkpoint, Envelope, Proof, Seal, pretty},
    rundir::{Afterwards, Annotated, Event, Plan, Report, RunMeta},
    spec::{Case, ProblemSpec, Summary},
};
use crate::{decide::playbook::Body, model::Record};

fn written<T: JsonSchema>() -> Value {
    SchemaSettings::draft2020_12().for_serialize().into_generator().root_schema_for::<T>().into()
}

#[test]
fn the_published_schemas_are_those_of_the_types() {
    let schemas = [
        ("checkpoint", written::<Checkpoint>()),
        ("envelope", written::<Envelope>()),
        ("eval-case", written::<Case>()),
        ("eval-summary", written::<Summary>()),
        ("manifest", written::<Body>()),
        ("problem", schemars::schema_for!(ProblemSpec).into()),
        ("proof", written::<Proof>()),
        ("record", written::<Record>()),
        ("run-annotations", written::<Vec<Annotated>>()),
        ("run-event", written::<Event>()),
        ("run-meta", written::<RunMeta>()),
        ("run-plan", written::<Plan>()),
        ("run-report", written::<Report>()),
        ("run-seal", written::<Seal>()),
        ("run-standing", written::<Afterwards>()),
        ("verification", written::<Verification>()),
    ];
    for (name, schema) in schemas {
        let path = format!("{}/formats/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("KNOWABLE_WRITE_SCHEMAS").is_some() {
            fs::write(&path, pretty(&schema)).unwrap();
        }
        assert!(
            fs::read_to_string(&path).unwrap().parse::<Value>().unwrap() == schema,
            "{path} is out of date: run `KNOWABLE_WRITE_SCHEMAS=1 cargo test --lib schemas`",
        );
    }
}
