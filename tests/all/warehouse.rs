//! `dump` and `completions`. `tests/python` reads the Parquet files with DuckDB.

use serde_json::{Value, json};

use crate::support::{Sandbox, example};

fn table(sandbox: &Sandbox, name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(sandbox.dir().join(format!("out/{name}.jsonl"))).unwrap();
    text.lines().map(|line| line.parse().unwrap()).collect()
}

fn dump(sandbox: &Sandbox, flags: &[&str]) -> Value {
    sandbox.ok(&[&["dump", "out", "--format", "jsonl"], flags].concat())
}

fn claims() -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", &example("expense/evidence.jsonl")]);
    let run = sandbox.ok(&["run", &example("expense/playbook.toml"), "--set", "claim_id=EC-217"]);
    (sandbox, run)
}

#[test]
fn a_dump_holds_versions_decisions_reads_and_misses() {
    let (sandbox, run) = claims();
    let playbook = example("expense/playbook.toml");
    let missed = sandbox.expect(1, &["run", &playbook, "--set", "claim_id=none"]);
    sandbox.load(&[json!({"address": "policy:P-17", "valid_from": "2026-09-01", "text": "New."})]);
    let told = dump(&sandbox, &[]);

    let passages = table(&sandbox, "passages");
    let spans = passages.iter().map(|row| json!([row["address"], row["valid_to"]]));
    let expected = json!([
        ["claim:EC-217", null],
        ["policy:P-17", "2026-09-01T00:00:00Z"],
        ["policy:P-17", null]
    ]);
    assert_eq!(Value::from_iter(spans), expected);
    assert_eq!(passages[1]["data"]["meal_cap_gbp"].to_string(), "35.00");
    assert_eq!(told["tables"][0]["rows"], 3);

    let manifests = table(&sandbox, "manifests");
    for field in ["id", "fingerprint", "decision", "values", "valid", "recorded", "commit"] {
        assert_eq!(manifests[0][field], run[field], "{field}");
    }
    let reads = table(&sandbox, "reads");
    let reads = reads.iter().map(|row| json!([row["manifest"], row["result"], row["hash"]]));
    let expected = json!([
        [run["id"], "found", passages[0]["hash"]],
        [run["id"], "found", passages[1]["hash"]],
        [missed["id"], "miss", null],
    ]);
    assert_eq!(Value::from_iter(reads), expected);
}

#[test]
fn a_dump_holds_nothing_forbidden_or_not_yet_known() {
    let (sandbox, run) = claims();
    let counts = |flags: &[&str]| {
        let told = dump(&sandbox, flags);
        [0, 1, 2].map(|table| told["tables"][table]["rows"].as_u64().unwrap())
    };
    assert_eq!(counts(&["--as", "ana"]), [2, 1, 2]);
    assert_eq!(counts(&["--known", "2026-04-01"]), [1, 0, 0]);
    assert_eq!(counts(&["--at-commit", "1"]), [2, 0, 0]);
    sandbox.ok(&["restrict", "claim:EC-217", "hr"]);
    assert_eq!(counts(&["--as", "ana"]), [1, 0, 0]);
    assert_eq!(table(&sandbox, "passages")[0]["address"], "policy:P-17");
    sandbox.ok(&["grant", "ana", "hr"]);
    assert_eq!(counts(&["--as", "ana"]), [2, 1, 2]);
    assert_eq!(table(&sandbox, "manifests")[0]["id"], run["id"]);
    assert_eq!(std::fs::read_dir(sandbox.dir().join("out")).unwrap().count(), 3);
}

#[test]
fn a_dump_refuses_a_valid_time_and_a_file_for_its_directory() {
    let sandbox = Sandbox::new();
    assert!(sandbox.refused(&["dump", "out", "--valid", "2026-01-01"]).contains("every valid"));
    assert!(sandbox.refused(&["dump", sandbox.write("file", "")]).contains("cannot be written"));
}

#[test]
fn completions_need_no_store() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let output = sandbox.run(&["completions", shell, "--store", "nowhere"]);
        assert!(output.code == 0 && output.stdout.contains("at-commit"), "{output:?}");
    }
}
