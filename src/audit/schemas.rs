//! Generates `formats/*.schema.json` from the types. `KNOWABLE_WRITE_SCHEMAS=1` rewrites the files.

use std::{borrow::Cow, fs};

use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, json_schema};
use serde_json::Value;

use super::{
    findings::Verification,
    proof::{Checkpoint, Envelope, Proof, PublicKey, Seal, pretty},
    rundir::{Event, Plan, Report, RunMeta},
    spec::{Case, ProblemSpec, Summary},
};
use crate::{
    model::{Address, Hash, Instant, Record},
    pipeline::Body,
};

/// For the types that are written as one string.
macro_rules! string_schema {
    ($($name:ident: $pattern:literal,)*) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "string", "pattern": $pattern})
            }
        }
    )*};
}

string_schema! {
    Address: "^[^#]+(#.+)?$",
    Hash: "^[0-9a-f]{64}$",
    Instant: r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6})?Z$",
    PublicKey: "^[0-9a-f]{64}$",
}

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
        ("run-event", written::<Event>()),
        ("run-meta", written::<RunMeta>()),
        ("run-plan", written::<Plan>()),
        ("run-report", written::<Report>()),
        ("run-seal", written::<Seal>()),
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
