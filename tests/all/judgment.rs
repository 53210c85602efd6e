//! Validating, challenging and sealing a person's record.

use serde_json::{Value, json};

use crate::{
    pipeline::{expense, loaded},
    support::{Sandbox, example, strings},
};

pub fn revenue() -> Value {
    serde_json::from_str(&std::fs::read_to_string(example("revenue/record.json")).unwrap()).unwrap()
}

pub fn node<'a>(record: &'a mut Value, id: &str) -> &'a mut Value {
    record["nodes"].as_array_mut().unwrap().iter_mut().find(|node| node["id"] == id).unwrap()
}

pub fn push(record: &mut Value, list: &str, item: Value) {
    record[list].as_array_mut().unwrap().push(item);
}

pub fn remove(record: &mut Value, id: &str) {
    record["nodes"].as_array_mut().unwrap().retain(|node| node["id"] != id);
    record["edges"].as_array_mut().unwrap().retain(|edge| edge["from"] != id && edge["to"] != id);
}

/// The least that a valid record holds.
pub fn small(
    case: &str,
    fact: [&str; 2],
    anchor: [&str; 2],
    reading: &str,
    decision: &str,
) -> Value {
    json!({
        "case": case, "question": reading, "valid": "2026-03-31",
        "nodes": [
            {"id": "f1", "type": "fact", "source": fact[0], "text": fact[1]},
            {"id": "s1", "type": "standard", "source": anchor[0]},
            {"id": "i1", "type": "interpretation", "text": reading},
            {"id": "a1", "type": "alternative", "text": "The opposite.", "rejected_because": "The words are plain."},
            {"id": "c1", "type": "conclusion", "text": reading, "decision": decision, "confidence": 0.9, "in_comfort_zone": true},
        ],
        "edges": [
            {"from": "i1", "to": "f1", "type": "applies_to"},
            {"from": "i1", "to": "s1", "type": "anchors", "quote": anchor[1]},
            {"from": "i1", "to": "a1", "type": "considered"},
            {"from": "c1", "to": "i1", "type": "supported_by"},
            {"from": "c1", "to": "a1", "type": "considered"},
        ],
    })
}

/// A record on the revenue example's evidence that mechanics has nothing against.
pub fn sound(case: &str, decision: &str) -> Value {
    let fact = ["workpaper:partners", "Other firms do this work."];
    let anchor = ["Example Revenue Standard § 3", "another firm could perform it"];
    small(case, fact, anchor, "Another firm could perform the implementation work.", decision)
}

#[track_caller]
pub fn judge(sandbox: &Sandbox, code: i32, command: &str, record: &Value, flags: &[&str]) -> Value {
    let file = sandbox.write("record.json", record.to_string());
    sandbox.expect(code, &[&["judge", command, file], flags].concat())
}

/// The challenges of a sealed judgment that have no answer.
pub fn waiting(judged: &Value) -> Vec<Value> {
    let nodes = judged["record"]["nodes"].as_array().unwrap().iter();
    nodes
        .filter(|node| node["challenge"].is_object() && node["response"].is_null())
        .cloned()
        .collect()
}

pub fn id(value: &Value) -> &str {
    value["id"].as_str().unwrap()
}

#[test]
fn the_example_is_valid_with_evidence_and_says_what_it_cannot_check_without() {
    let (record, empty) = (revenue(), Sandbox::new());
    let mut kinds = strings(&record["nodes"], "type");
    kinds.dedup();
    assert_eq!(kinds.len(), 7);
    for flags in [&[][..], &["--store", "nowhere"]] {
        let unchecked = &judge(&empty, 0, "validate", &record, flags)["unchecked"];
        assert!(unchecked[0].as_str().unwrap().contains("s1"));
    }
    let sandbox = loaded("revenue/evidence.jsonl");
    assert_eq!(judge(&sandbox, 0, "validate", &record, &[])["unchecked"], json!([]));
    assert_eq!(judge(&sandbox, 0, "challenge", &record, &[])["challenges"], json!([]));
    assert!(
        sandbox
            .refused(&["judge", "validate", sandbox.write("cut.json", "{\"nodes\": [")])
            .contains("line 1")
    );
}

#[test]
fn the_example_fails_without_any_kind_of_node_that_it_rests_on() {
    let sandbox = loaded("revenue/evidence.jsonl");
    for (kind, fault) in [
        ("fact", "c1: it rests on no fact"),
        ("standard", "i1: it is anchored to no standard"),
        ("alternative", "t1: it has no alternative considered"),
        ("interpretation", "c1: it rests on no standard"),
        ("threshold", "a4: no node considered"),
        ("conclusion", "the record: it has no conclusion"),
    ] {
        let (mut dangling, mut tidy) = (revenue(), revenue());
        dangling["nodes"].as_array_mut().unwrap().retain(|node| node["type"] != kind);
        let all = revenue()["nodes"].as_array().unwrap().clone();
        all.iter().filter(|node| node["type"] == kind).for_each(|node| remove(&mut tidy, id(node)));
        for record in [dangling, tidy] {
            let failures = judge(&sandbox, 1, "validate", &record, &[])["failures"].to_string();
            assert!(failures.contains(fault), "{failures}");
        }
    }
}

#[test]
fn captured_text_is_held_to_the_store_and_a_faulty_record_is_not_sealed() {
    let (sandbox, mut record) = (loaded("revenue/evidence.jsonl"), revenue());
    node(&mut record, "s1")["captured"]["text"] =
        json!("Use the reading that the evidence best supports.");
    node(&mut record, "s4")["source"] = json!("Example Revenue Standard#99");
    node(&mut record, "s5")["valid"] = json!("2020-01-01");
    let refused = judge(&sandbox, 1, "seal", &record, &[]);
    assert_eq!(strings(&refused["faults"], "node"), ["s1", "s4", "s5"]);
    assert!(refused["failures"][2].as_str().unwrap().contains("in force from 2025-01-01"));
    assert_eq!(sandbox.ok(&["decisions"])["manifests"], json!([]));
}

#[test]
fn the_memo_opens_with_the_contract_value_and_the_judgment_is_a_manifest() {
    let sandbox = loaded("revenue/evidence.jsonl");
    let judged = judge(&sandbox, 1, "seal", &revenue(), &["--key", "k"]);
    assert_eq!(
        (&judged["disposition"], &judged["values"]["t1"]),
        (&json!("ESCALATE"), &json!("390000"))
    );
    assert_eq!(judge(&sandbox, 1, "seal", &revenue(), &["--key", "k"])["id"], judged["id"]);
    for target in [id(&judged), "acme-subscription", &example("revenue/record.json")] {
        let memo = sandbox.run(&["judge", "memo", target]).stdout;
        let headings = Vec::from_iter(memo.lines().filter(|line| line.starts_with("##")));
        assert!(
            headings[0] == "## Open questions" && headings[1].contains("Contract value"),
            "{memo}"
        );
        assert!(memo.contains("confidence 60%; OUTSIDE THE COMFORT ZONE"));
    }
    sandbox.ok(&["judge", "memo", id(&judged), "--out", "memo.html"]);
    let html = std::fs::read_to_string(sandbox.dir().join("memo.html")).unwrap();
    assert!(html.starts_with("<!DOCTYPE html>") && html.contains("<details>"));
    assert_eq!(sandbox.ok(&["replay", id(&judged)])["rederived"], true);
    assert_eq!(sandbox.ok(&["show", id(&judged)])["record"], judged["record"]);
    let exported = sandbox.ok(&["export", id(&judged)]);
    let run_dir = exported["run_dir"].as_str().unwrap();
    assert_eq!(sandbox.ok(&["verify", run_dir, "--store", "nowhere"])["rederived"], true);
    let elsewhere = loaded("expense/evidence.jsonl");
    elsewhere.ok(&["load", &example("revenue/evidence.jsonl")]);
    assert_eq!(judge(&elsewhere, 1, "seal", &revenue(), &[])["fingerprint"], judged["fingerprint"]);
}

#[test]
fn mechanics_finds_references_matches_numbers_and_old_versions() {
    let sandbox = loaded("revenue/evidence.jsonl");
    let challenges =
        |record: &Value| judge(&sandbox, 1, "challenge", record, &[])["challenges"].to_string();
    let fact = ["workpaper:partners", "Partners charge $27,000 or $29,500."];
    let anchor = ["Example Revenue Standard#2", "the customer can benefit from it"];
    let found =
        challenges(&small("a", fact, anchor, "An option to renew gives a 15% discount.", "X"));
    for words in [
        "Standard#2 refers to Example Revenue Standard#3",
        "Standard#7 matches i1 more closely",
        "f1 states numbers that workpaper:partners does not: 29,500.",
    ] {
        assert!(found.contains(words), "{words} is not in {found}");
    }
    let mut record = sound("b", "X");
    node(&mut record, "i1")["text"] =
        json!("Another firm could perform 80% of the implementation work, says f1.");
    node(&mut record, "s1")["valid"] = json!("2024-01-01");
    record["edges"][1]["quote"] = json!("never a separate obligation");
    let found = challenges(&record);
    assert!(
        found.contains("appear in no source: 80.") && found.contains("2019-01-01 to 2024-12-31"),
        "{found}"
    );
}

#[test]
fn a_challenge_blocks_until_it_is_truly_answered() {
    let (sandbox, mut record) = (loaded("revenue/evidence.jsonl"), sound("a", "SEPARATE"));
    node(&mut record, "c1")["text"] = json!("It is separate, and worth $45,000.");
    let first = judge(&sandbox, 1, "seal", &record, &[]);
    assert_eq!(first["disposition"], "REVISE");
    let question = waiting(&first).remove(0);
    let answered = |action: &str, code| {
        let mut record = first["record"].clone();
        node(&mut record, id(&question))["response"] =
            json!({"action": action, "text": "As agreed."});
        judge(&sandbox, code, "seal", &record, &[])["disposition"].clone()
    };
    // Neither leaving it out nor calling an unchanged record extended will do.
    assert_eq!(waiting(&judge(&sandbox, 1, "seal", &record, &[])), std::slice::from_ref(&question));
    assert_eq!(answered("extend", 1), "REVISE");
    assert_eq!(answered("escalate", 1), "ESCALATE");
    assert_eq!(answered("defend", 0), "ACCEPT");

    record["case"] = json!("b");
    judge(&sandbox, 1, "seal", &record, &[]);
    let mended = judge(&sandbox, 0, "seal", &sound("b", "SEPARATE"), &[]);
    assert_eq!(strings(&mended["transcript"], "act"), ["challenge", "extend", "note"]);
}

#[test]
fn a_playbooks_decision_is_a_fact_and_a_correction_reaches_through_it() {
    let sandbox = loaded("expense/evidence.jsonl");
    sandbox.ok(&["load", &example("revenue/evidence.jsonl")]);
    let source = format!("decision:{}", id(&expense(&sandbox, 0, &[])));
    let mut record = sound("a", "X");
    *node(&mut record, "f1") = json!({"id": "f1", "type": "fact", "text": "It was paid in part.", "source": source, "decision": "FULL"});
    assert!(
        judge(&sandbox, 1, "validate", &record, &[])["failures"]
            .to_string()
            .contains("decided PARTIAL")
    );
    node(&mut record, "f1")["decision"] = json!("PARTIAL");
    let judged = judge(&sandbox, 0, "seal", &record, &[]);
    let data = json!({"hotel_cap_gbp": 180, "meal_cap_gbp": 40, "train_requires_economy": true});
    sandbox.load(&[json!({"address": "policy:P-17", "valid_from": "2026-04-01", "data": data})]);
    let touched = &sandbox.ok(&["impact"])["manifests"][1];
    assert_eq!((&touched["id"], &touched["how"]), (&judged["id"], &json!("derived")));
    assert_eq!(touched["conclusions"], json!(["c1"]));
}

#[test]
fn calibration_shows_what_mechanics_misses_and_earns_noise_nothing() {
    let sandbox = loaded("revenue/evidence.jsonl");
    let noise = json!({"challenges": [{"dimension": "conclusions", "node": "c1", "text": "Unconvincing."}]});
    sandbox.write("noise.json", noise.to_string());
    let config = sandbox.write("config.toml", "[tool.noisy]\ncommand = ['cat', 'noise.json']");
    let scores =
        &judge(&sandbox, 0, "calibrate", &revenue(), &["--adversary", "noisy", "--config", config])
            ["scores"];
    let tally = |at: usize, defect: &str| {
        let found =
            scores[at]["defects"].as_array().unwrap().iter().find(|it| it["defect"] == defect);
        ["caught", "seeded"].map(|count| found.unwrap()[count].as_u64().unwrap())
    };
    assert_eq!(tally(0, "invented_number"), [3, 3]);
    assert_eq!(tally(0, "version_not_in_force"), [1, 1]);
    assert_eq!(tally(0, "straw_alternative"), [0, 3]);
    assert_eq!(tally(1, "reversed_conclusion"), [0, 2]);
    assert_eq!((&scores[0]["false_alarms"], &scores[1]["false_alarms"]), (&json!(0), &json!(1)));
}
