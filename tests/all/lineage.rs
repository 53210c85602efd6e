//! Paragraphs that move, split and merge.

use serde_json::{Value, json};

use crate::{
    links::{load, playbook},
    support::{Sandbox, shared, strings},
};

const ADS: &str = "Advertising\n\nMembers may not post paid promotions.";
const REFUNDS: &str = "Refunds\n\nFees are never refunded once the month has begun.";
const CLOSING: &str = "Closing\n\nYou can leave whenever you like from the settings page.";

fn terms(sections: &[&str]) -> String {
    sections
        .iter()
        .zip(1..)
        .map(|(text, number): (_, u32)| format!("## {number}. {text}\n\n"))
        .collect()
}

fn lineage(sandbox: &Sandbox, address: &str) -> Vec<String> {
    let step = |it: &Value| {
        format!("{} {} {}", it["from"], it["kind"], it["to"]).replace('"', "").replace("Act#", "")
    };
    sandbox.ok(&["history", address])["lineage"].as_array().unwrap().iter().map(step).collect()
}

#[test]
fn a_renumbering_is_no_change_and_a_correction_at_the_new_number_finds_the_old_reader() {
    let sandbox = Sandbox::new();
    load(&sandbox, &terms(&[ADS, REFUNDS, CLOSING]), "2020-01-01");
    sandbox.load(&[json!({"address": "days", "valid_from": "2020-01-01", "data": {"n": 0}, "derived_from": ["Act#2"]})]);
    let run = sandbox.ok(&["run", sandbox.write("p.toml", playbook("Act#2", ""))]);
    let moved = load(&sandbox, &terms(&[REFUNDS, CLOSING]), "2021-01-01");
    assert_eq!(
        json!([moved["moved"], moved["changed"], moved["removed"], moved["affected"]]),
        json!([2, 0, 1, 0])
    );
    assert_eq!(sandbox.ok(&["get", "days"])["stale"], json!([]));

    let fix = sandbox.ok(&["correct", "Act#1", "--text", "Money comes back within thirty days."]);
    for flags in
        [vec![], vec!["Act#1"], vec!["Act#2"], vec!["--commit", &fix["commit"].to_string()]]
    {
        let change = &sandbox.ok(&[vec!["impact"], flags].concat())["manifests"][0]["changes"][0];
        assert_eq!(json!([change["was"], change["address"]]), json!(["Act#2", "Act#1"]));
    }
    assert_eq!(
        sandbox.ok(&["impact", "--commit", &moved["commit"].to_string()])["manifests"],
        json!([])
    );
    assert_eq!(sandbox.ok(&["get", "days"])["stale"], json!(["Act#2"]));
    let id = run["id"].as_str().unwrap();
    assert!(sandbox.refused(&["close", id, "--supersede", "--reason", "r"]).contains("has moved"));
    sandbox.ok(&["replay", id]);
}

#[test]
fn a_playbook_abstains_at_a_reused_address_until_it_is_rewritten_or_reaffirmed() {
    let sandbox = Sandbox::new();
    load(&sandbox, &terms(&[ADS, REFUNDS, CLOSING]), "2020-01-01");
    let file = sandbox.write("p.toml", playbook("Act § 2", ""));
    sandbox.ok(&[
        "run",
        file,
        "--batch",
        sandbox.write("in.jsonl", "{}\n"),
        "--valid",
        "2020-06-01",
    ]);
    load(&sandbox, &terms(&[REFUNDS, CLOSING]), "2021-01-01");
    load(&sandbox, &terms(&[ADS, CLOSING, REFUNDS]), "2022-01-01");
    let commented = sandbox.write("q.toml", playbook("Act § 2", "# A comment rewrites nothing."));
    for file in [file, commented, commented] {
        let run = sandbox.expect(1, &["run", file]);
        assert_eq!(run["disposition"], "ABSTAIN");
        assert!(run["answer"].as_str().unwrap().contains("has moved to Act#3"), "{run}");
        sandbox.ok(&["replay", run["id"].as_str().unwrap()]);
    }
    assert!(sandbox.ok(&["lint", file])["problems"].to_string().contains("has moved to Act#3"));
    sandbox.ok(&["run", file, "--valid", "2020-07-01"]);
    sandbox.ok(&["run", sandbox.write("r.toml", playbook("Act § 3", ""))]);
    sandbox.ok(&["reaffirm", file]);
    sandbox.ok(&["run", file]);
    sandbox.ok(&["check"]);
}

#[test]
fn history_follows_splits_and_merges_and_a_person_corrects_it() {
    let sandbox = Sandbox::new();
    let both = format!("{REFUNDS} {}", CLOSING.replace("\n\n", ": "));
    load(&sandbox, &terms(&[&both]), "2020-01-01");
    load(&sandbox, &terms(&[ADS, REFUNDS, CLOSING]), "2021-01-01");
    load(&sandbox, &terms(&[ADS, "Other\n\nNothing.", "More\n\nNil.", &both]), "2022-01-01");
    assert_eq!(lineage(&sandbox, "Act#2"), ["1 split 2", "2 merged 4"]);
    assert_eq!(lineage(&sandbox, "Act#4").len(), 4);
    sandbox.ok(&["move", "Act#2", "Act#4", "--effective", "2022-01-01", "--remove"]);
    sandbox.ok(&["move", "Act#2", "Act#3", "--effective", "2022-01-01"]);
    assert_eq!(lineage(&sandbox, "Act#2"), ["1 split 2", "2 moved 3"]);
    assert!(
        sandbox
            .refused(&["move", "Act#2", "Act#3", "--effective", "2022-06-01"])
            .contains("no version")
    );
    sandbox.ok(&["check"]);
}

#[test]
fn a_whole_renumbering_is_no_mass_removal() {
    let sandbox = Sandbox::new();
    let numbered = |first: u32| {
        String::from_iter(
            (0..12).map(|at| format!("## {}. Rule\n\nKeep {at} logs.\n\n", first + at)),
        )
    };
    load(&sandbox, &numbered(1), "2020-01-01");
    assert_eq!(load(&sandbox, &numbered(101), "2021-01-01")["moved"], 12);
}

#[test]
fn a_publishers_map_carries_a_requirement_of_asvs_into_the_next_edition() {
    let Some(folder) = shared("corpora/owasp-asvs") else { return };
    let file = |within: &str, part: &str| {
        let mut all = crate::support::files(format!("{folder}/{within}").as_ref());
        all.sort();
        all.into_iter().map(|it| it.display().to_string()).find(|it| it.contains(part)).unwrap()
    };
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", &file("4.0.3", ".csv"), "--source", "ASVS", "--effective", "2021-10-28"]);
    let map = file("mappings", "4.0.3_to");
    sandbox.ok(&[
        "load",
        &file("5.0.0", ".csv"),
        "--source",
        "ASVS",
        "--effective",
        "2025-05-30",
        "--replace",
        "--map",
        &map,
    ]);
    let steps = &sandbox.ok(&["history", "ASVS V2.1.1"])["lineage"];
    assert!(strings(steps, "to").contains(&"ASVS#6.2.1".into()), "{steps}");
}
