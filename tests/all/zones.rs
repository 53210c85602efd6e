//! Days in a zone, instants whose day is in doubt, and times that have not come.

use serde_json::json;

use crate::support::{Sandbox, strings};

const ROWS: &str = r#"{"address": "cap", "valid_from": "2026-01-01", "text": "March"}
{"address": "cap", "valid_from": "2026-04-01", "text": "April"}"#;
const PLAYBOOK: &str = "name = 'p'\ninput.at = 'string'\n\
    evidence.cap = { get = '\"cap\"', valid = 'date and time(at)' }\nanswer = '{cap.text}'";
const LATE: &str = "2026-03-31T23:30:00-04:00";

#[test]
fn a_zone_gives_the_local_day_to_reads_searches_and_runs() {
    let zone = ["--zone", "America/New_York"];
    for (of_store, of_source) in [(&zone[..], &[][..]), (&[], &zone)] {
        let sandbox = Sandbox::empty();
        sandbox.ok(&[&["init"], of_store].concat());
        sandbox.ok(&[&["load", sandbox.write("rows.jsonl", ROWS)], of_source].concat());
        for (valid, month) in [
            (LATE, "March"),
            ("2026-04-01T00:00:00Z", "March"),
            ("2026-04-01", "April"),
            ("2026-04-01T04:00:00Z", "April"),
        ] {
            assert_eq!(sandbox.text(&["cap", "--valid", valid]).unwrap(), month, "{valid}");
            let hits = &sandbox.ok(&["search", "march april", "--valid", valid])["hits"];
            assert_eq!(strings(hits, "text"), [month], "{valid}");
        }
        let run =
            sandbox.ok(&["run", sandbox.write("p.toml", PLAYBOOK), "--set", &format!("at={LATE}")]);
        assert_eq!(run["answer"], "March");
        sandbox.ok(&["replay", run["id"].as_str().unwrap()]);
        sandbox.ok(&["backup", "all.jsonl"]);
        sandbox.ok(&["restore", "all.jsonl", "--store", "copy"]);
        assert_eq!(sandbox.text(&["cap", "--valid", LATE, "--store", "copy"]).unwrap(), "March");
        sandbox.ok(&["check"]);
        assert!(
            sandbox.refused(&["load", "rows.jsonl", "--zone", "Asia/Tokyo"]).contains("already in")
        );
    }
}

#[test]
fn with_no_zone_an_instant_between_two_days_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", sandbox.write("rows.jsonl", ROWS)]);
    assert!(sandbox.refused(&["get", "cap", "--valid", LATE]).contains("--zone"));
    let run = sandbox
        .expect(1, &["run", sandbox.write("p.toml", PLAYBOOK), "--set", &format!("at={LATE}")]);
    assert!(
        run["disposition"] == "ABSTAIN" && run["answer"].to_string().contains("--zone"),
        "{run}"
    );
    assert_eq!(sandbox.text(&["cap", "--valid", "2026-03-30T23:30:00-04:00"]).unwrap(), "March");
}

#[test]
fn a_time_that_has_not_come_says_that_its_answer_can_change() {
    let sandbox = Sandbox::new();
    sandbox.load(&[json!({"address": "cap", "valid_from": "2020-01-01", "text": "35"})]);
    for flag in ["--known", "--recorded"] {
        assert!(
            sandbox.run(&["get", "cap", flag, "9000-01-01"]).stderr.contains("can still change")
        );
    }
    assert_eq!(sandbox.run(&["get", "cap"]).stderr, "");
}
