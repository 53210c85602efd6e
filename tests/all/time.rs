//! The three time axes through the binary, with the faults that users of similar stores report.

use serde_json::{Value, json};

use crate::support::{Sandbox, shared, strings};

#[test]
fn the_published_bitemporal_cases_pass_before_and_after_reindexing() {
    let Some(path) = shared("cases/bitemporal.jsonl") else { return };
    let mut asked = 0;
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let (case, sandbox): (Value, _) = (serde_json::from_str(line).unwrap(), Sandbox::new());
        sandbox.load(case["rows"].as_array().unwrap());
        for _ in ["as loaded", "as rebuilt"] {
            for query in case["queries"].as_array().unwrap() {
                let [address, valid, known] =
                    ["address", "valid", "known"].map(|f| query[f].as_str().unwrap());
                let found = sandbox.text(&[address, "--valid", valid, "--known", known]);
                assert_eq!(json!(found), query["text"], "{}: {query}", case["name"]);
                asked += 1;
            }
            sandbox.ok(&["reindex"]);
        }
    }
    assert_eq!(asked, 2 * 164);
}

fn until_june() -> Value {
    json!({"address": "cap", "edition": "3", "valid_from": "2026-04-01", "valid_to": "2026-06-30",
        "published": "2026-03-10", "text": "thirty"})
}

#[test]
fn an_end_date_covers_its_day_and_does_not_drift_on_export() {
    let sandbox = Sandbox::new();
    sandbox.load(&[until_june()]);
    let in_force = |sandbox: &Sandbox, at| sandbox.text(&["cap", "--valid", at]).is_some();
    let edges = ["2026-03-31", "2026-04-01", "2026-06-30T23:59:59.999999Z", "2026-07-01"];
    assert_eq!(edges.map(|at| in_force(&sandbox, at)), [false, true, true, false]);

    let exported = sandbox.ok(&["get", "cap", "--valid", "2026-06-30"])["passages"][0].clone();
    assert_eq!(exported["valid_to"], "2026-07-01T00:00:00Z");
    assert_eq!(sandbox.load(std::slice::from_ref(&exported))["written"], false);
    let copy = Sandbox::new();
    copy.load(&[exported]);
    assert_eq!(edges.map(|at| in_force(&copy, at)), [false, true, true, false]);

    let sql = Sandbox::new();
    sql.ok(&["load", sql.write("sql.jsonl", until_june().to_string()), "--exclusive-end"]);
    assert_eq!(["2026-06-29", "2026-06-30"].map(|at| in_force(&sql, at)), [true, false]);
}

#[test]
fn nothing_in_force_names_the_nearest_visible_versions() {
    let sandbox = Sandbox::new();
    let later = |from, labels| json!({"address": "cap", "valid_from": from, "text": "more", "labels": labels});
    sandbox.load(&[
        until_june(),
        later("2026-08-01", json!(["hr"])),
        later("2026-09-01", json!([])),
    ]);
    let nearest = |extra: &[&str]| {
        let miss = sandbox.expect(1, &[&["get", "cap", "--valid", "2026-07-14"], extra].concat());
        assert_eq!(miss["passages"], json!([]));
        strings(&miss["nearest"], "valid_from")
            .iter()
            .map(|at| at[..7].to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(nearest(&[]), ["2026-04", "2026-08"]);
    assert_eq!(nearest(&["--as", "ana"]), ["2026-04", "2026-09"]);
    assert_eq!(nearest(&["--known", "2026-03-10"]), ["2026-04"]);
    assert_eq!(nearest(&["--known", "2026-03-09"]), [""; 0]);
    let told = sandbox.run(&["get", "cap", "--valid", "2026-07-14"]).stdout;
    assert!(told.contains("edition 3, in force 2026-04-01 to 2026-06-30"), "{told}");
}

#[test]
fn offsets_are_respected() {
    let sandbox = Sandbox::new();
    sandbox
        .load(&[json!({"address": "a", "valid_from": "2026-01-01T00:30:00+02:00", "text": "x"})]);
    let found = ["2025-12-31T22:29:59Z", "2025-12-31T17:30:00-05:00"]
        .map(|at| sandbox.text(&["a", "--valid", at]));
    assert_eq!(found, [None, Some("x".into())]);
}

#[test]
fn a_bad_line_is_named_and_the_whole_load_is_refused() {
    let sandbox = Sandbox::new();
    let before = sandbox.ok(&["log"]);
    for (bad, cause) in [
        (
            json!({"address": "b", "valid_from": "2026-02-01", "valid_to": "2026-01-30", "text": "x"}),
            "inverted",
        ),
        (json!({"address": "b", "valid_from": 1_767_225_600, "text": "x"}), "1767225600"),
        (
            json!({"address": "b", "valid_from": "2026-02-01", "published": "9000-01-01", "text": "x"}),
            "future",
        ),
    ] {
        let told = sandbox
            .refused(&["load", sandbox.write("bad.jsonl", format!("{}\n{bad}\n", until_june()))]);
        assert!(
            ["bad.jsonl, line 2", cause, "hint:"].iter().all(|part| told.contains(part)),
            "{told}"
        );
    }
    assert_eq!(sandbox.ok(&["log"]), before);
}

#[test]
fn the_past_does_not_move() {
    let sandbox = Sandbox::new();
    let row = |address, text| json!({"address": address, "valid_from": "2020-01-01", "text": text});
    sandbox.load(&[row("a", "keys expire"), row("b", "keys are kept for long")]);
    let recorded = sandbox.ok(&["get", "a"])["passages"][0]["recorded"].clone();
    let reads = |flags: &[&str]| {
        [["get", "a"], ["search", "keys"]].map(|read| sandbox.ok(&[&read, flags].concat()))
    };
    let before = reads(&[]);
    sandbox.load(&[row("a", "keys keys keys"), row("c", "more keys")]);
    sandbox.ok(&["retract", "1"]);
    sandbox.ok(&["reindex"]);
    assert_ne!(reads(&[]), before);
    assert_eq!(reads(&["--at-commit", "1"]), before);
    assert_eq!(reads(&["--recorded", recorded.as_str().unwrap()]), before);
}
