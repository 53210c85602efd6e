//! Real output against the published schemas, and a directory whose bytes must never move.

use std::fs;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;

use crate::{
    rundir::{Specimen, decide, expense, text},
    support::{Sandbox, example},
};

/// Requires that `document` fits the schema, and that the schema is not one that anything fits.
#[track_caller]
fn fits(schema: &str, document: &Value) {
    let path = format!("{}/formats/{schema}.schema.json", env!("CARGO_MANIFEST_DIR"));
    let validator = jsonschema::validator_for(&json(&fs::read(path).unwrap())).unwrap();
    if let Err(error) = validator.validate(document) {
        panic!("{schema}, at {}: {error}", error.instance_path());
    }
    assert!(!validator.is_valid(&serde_json::json!({})), "{schema}");
}

fn json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = Value> {
    serde_json::Deserializer::from_slice(bytes).into_iter().map(Result::unwrap)
}

#[test]
fn every_file_and_report_fits_its_schema() {
    let sandbox = expense();
    sandbox.ok(&["keygen", "key"]);
    sandbox.ok(&["checkpoint", "--sign", "key", "--out", "old.json"]);
    let proposal = example("expense/bad-proposal.json");
    let runs = [
        decide(&sandbox, 0, &["--sign", "key"]),
        decide(&sandbox, 1, &["--sign", "key", "--proposal", &proposal]),
        sandbox.ok(&["run", "--sign", "key", "--spec", &example("retention/problem.json")]),
    ];
    for run in &runs {
        let specimen = Specimen::new(&sandbox, run);
        let file = |path: &str| json(&specimen.files[path]);
        fits("run-meta", &file("run_meta.json"));
        fits("run-plan", &file("plan.json"));
        fits("run-report", &file("verify.json"));
        fits("run-seal", &file("provenance/seal.json"));
        fits("record", &file("provenance/record.json"));
        fits("manifest", &file("provenance/record.json")["body"]);
        fits("envelope", &file("signature.dsse.json"));
        lines(&specimen.files["trace.jsonl"]).for_each(|event| fits("run-event", &event));
        fits("verification", &sandbox.ok(&["verify", specimen.path()]));
        specimen.replace("provenance/record.json", "\"unrecorded\": false", "\"unrecorded\": true");
        fits("verification", &sandbox.expect(1, &["replay", specimen.path()]));
    }
    fits("problem", &json(&fs::read(example("retention/problem.json")).unwrap()));
    fits("problem", &json(&Specimen::new(&sandbox, &runs[2]).files["spec.json"]));

    let checkpoint = sandbox.ok(&["checkpoint", "--sign", "key"]);
    fits("checkpoint", &json(&STANDARD.decode(text(&checkpoint["payload"])).unwrap()));
    let new = sandbox.write("new.json", checkpoint.to_string());
    for from in ["old.json", text(&runs[0]["id"])] {
        fits("proof", &sandbox.ok(&["prove", from, "--to", new]));
    }

    fits("eval-summary", &sandbox.ok(&["eval", "--suite", &example("retention")]));
    let cases = fs::read(sandbox.dir().join("artifacts/eval/retention/cases.jsonl")).unwrap();
    assert_eq!(lines(&cases).inspect(|case| fits("eval-case", case)).count(), 3);
}

/// If this fails, directories that people hold no longer verify. Give what changed a new version.
#[test]
fn the_example_directory_is_as_first_written() {
    let sandbox = Sandbox::new();
    let run = sandbox.ok(&["run", "--spec", &example("retention/problem.json")]);
    let manifest = &Specimen::new(&sandbox, &run).files["manifest.json"];
    let digest = <sha2::Sha256 as sha2::Digest>::digest(manifest);
    assert_eq!(
        format!("{digest:x}"),
        "414fa4985f4bd4357eada3e74ec5c1073cd1d5c8f22e2edbee794b125fcf5cfa"
    );
}
