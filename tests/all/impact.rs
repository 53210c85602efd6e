//! The auditor's work through the binary: outcomes, filters, trials, hindsight and close-out.

use serde_json::{Value, json};

use crate::support::{Sandbox, strings};

const PLAYBOOK: &str = r#"
name = "meal-cap"
amounts = ["excess"]
[input]
meal = "number"
who = "string"
[evidence.policy]
get = '"policy"'
[values]
excess = "max(0, meal - policy.data.cap)"
[[rule]]
id = "OVER_CAP"
when = "excess > 0"
decide = "PARTIAL"
because = "£{excess} is above the cap."
[[rule]]
id = "WITHIN_CAP"
decide = "FULL"
because = "It is within the cap."
"#;

fn policy(cap: &str, more: Value) -> Value {
    let data: Value = serde_json::from_str(&format!("{{\"cap\": {cap}}}")).unwrap();
    let mut row = json!({"address": "policy", "valid_from": "2020-01-01", "data": data});
    row.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    row
}

fn decide(sandbox: &Sandbox, meal: &str, flags: &[&str]) -> String {
    let (file, meal) = (sandbox.write("meal.toml", PLAYBOOK), format!("meal={meal}"));
    let run = ["run", file, "--json", "--valid", "2021-06-01", "--set", &meal, "--set", "who==1+1"];
    sandbox.run(&[&run, flags].concat()).json()["id"].as_str().unwrap().into()
}

/// Each entry as `how outcome`, with `knowable` after it if so.
fn impact(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let found = sandbox.ok(&[&["impact"], flags].concat());
    let entry = |entry: &Value| {
        let knowable = if entry["knowable_then"] == true { " knowable" } else { "" };
        format!("{} {}{knowable}", entry["how"], entry["outcome"]).replace('"', "")
    };
    found["manifests"].as_array().unwrap().iter().map(entry).collect()
}

fn two_decisions() -> (Sandbox, [String; 2]) {
    let sandbox = Sandbox::new();
    sandbox.load(&[policy("35.00", json!({"published": "2019-12-01"}))]);
    let ids = ["38.00", "20"].map(|meal| decide(&sandbox, meal, &[]));
    (sandbox, ids)
}

#[test]
fn only_a_change_of_substance_at_the_date_asked_about_counts() {
    let (sandbox, _) = two_decisions();
    for harmless in [json!({"edition": "2"}), json!({"labels": ["finance"]})] {
        assert_eq!(sandbox.load(&[policy("35", harmless)])["affected"], 0);
    }
    assert_eq!(sandbox.load(&[policy("50", json!({"valid_from": "2021-06-02"}))])["affected"], 0);
    let fix = sandbox.load(&[policy("36.50", Value::Null)]);
    assert_eq!(fix["affected"], 2);
    assert_eq!(impact(&sandbox, &[]), ["cited changed", "cited same"]);
    let total = &sandbox.ok(&["impact"])["totals"][0];
    assert_eq!(
        json!([total["value"], total["before"], total["after"], total["difference"]]),
        json!(["excess", "3.00", "1.50", "-1.50"])
    );

    let commit = fix["commit"].to_string();
    for (flags, count) in [
        (&["--commit", &commit][..], 2),
        (&["--commit", "1"], 0),
        (&["--commit", "4"], 0),
        (&["policy"], 2),
        (&["elsewhere"], 0),
        (&["--outcome", "same"], 1),
        (&["--input", "meal=38"], 1),
        (&["--valid", "2021-06-01"], 2),
        (&["--valid", "2021-06-02"], 0),
        (&["--until", "2021-01-01"], 0),
        (&["--at-commit", "4"], 0),
        (&["--known", "2019-01-01"], 0),
    ] {
        assert_eq!(impact(&sandbox, flags).len(), count, "{flags:?}");
    }
    assert_eq!(
        sandbox.ok(&["decisions", "--decision", "FULL", "--disposition", "accept"])["manifests"][0]
            ["input"]["meal"]
            .to_string()
            .trim_matches('"'),
        "20"
    );
    sandbox.ok(&["retract", &commit]);
    assert_eq!(impact(&sandbox, &[]), [""; 0]);
}

#[test]
fn a_miss_is_touched_by_what_fills_it_and_not_by_the_version_shown_beside_it() {
    let sandbox = Sandbox::new();
    sandbox.load(&[policy("30", json!({"valid_to": "2020-12-31"}))]);
    decide(&sandbox, "38", &[]);
    assert_eq!(sandbox.load(&[policy("31", Value::Null)])["affected"], 0);
    sandbox.load(&[policy("35", json!({"valid_from": "2021-01-01", "published": "2020-12-01"}))]);
    assert_eq!(impact(&sandbox, &[]), ["missed changed knowable"]);
}

#[test]
fn a_parameter_is_stale_until_restated() {
    let sandbox = Sandbox::new();
    let text =
        |text: &str| json!({"address": "Handbook#4", "valid_from": "2020-01-01", "text": text});
    let parameter =
        || policy("35", json!({"derived_from": ["Handbook § 4"], "published": "2020-01-01"}));
    sandbox.load(&[parameter(), text("The cap's £35.")]);
    decide(&sandbox, "38", &[]);
    assert_eq!(sandbox.load(&[text("The cap’s £35.")])["affected"], 0);
    sandbox.load(&[text("The cap is £35, drinks included.")]);
    assert_eq!(impact(&sandbox, &["Handbook"]), ["derived needs_review"]);
    assert_eq!(sandbox.ok(&["impact"])["manifests"][0]["changes"][0]["path"], json!(["policy"]));
    assert_eq!(sandbox.ok(&["get", "policy"])["stale"], json!(["Handbook#4"]));
    let blocked = decide(&sandbox, "38", &[]);
    assert_ne!(sandbox.ok(&["show", &blocked[..8]])["disposition"], "ACCEPT");

    assert_eq!(sandbox.load(&[parameter()])["written"], false, "the same row keeps its pin");
    assert_eq!(sandbox.ok(&["get", "policy"])["stale"], json!(["Handbook#4"]));
    sandbox.ok(&["reaffirm", "policy"]);
    assert_eq!(impact(&sandbox, &[]), ["derived same", "derived changed"]);
}

#[test]
fn a_change_reaches_decisions_that_cite_decisions() {
    let (sandbox, [first, _]) = two_decisions();
    let pay = "name = 'pay'\n[input]\nid = 'string'\n[evidence.claim]\nget = '\"decision:\" + id'\n\
        [values]\nwithheld = 'number(claim.data.values.excess)'\n[[rule]]\nid = 'PAY'\ndecide = 'PAY'\nbecause = 'Pay.'\n";
    let paid =
        sandbox.ok(&["run", sandbox.write("pay.toml", pay), "--set", &format!("id={first}")]);
    assert_eq!(sandbox.load(&[policy("37.00", Value::Null)])["affected"], 3);
    let entry = &sandbox.ok(&["impact", "--playbook", "pay"])["manifests"][0];
    assert_eq!(
        json!([entry["id"], entry["how"], entry["after"]["values"]["withheld"]]),
        json!([paid["id"], "derived", "1.00"])
    );
    assert_eq!(entry["changes"][0]["path"], json!([format!("decision {}", &first[..12])]));
    sandbox.ok(&["replay", paid["id"].as_str().unwrap()]);
}

#[test]
fn a_trial_writes_nothing() {
    let (sandbox, _) = two_decisions();
    let log = sandbox.ok(&["log"]);
    let rows = sandbox.write("trial.jsonl", policy("40", Value::Null).to_string());
    assert_eq!(impact(&sandbox, &["--what-if", rows]), ["cited changed", "cited same"]);
    let lenient = sandbox.write("lenient.toml", PLAYBOOK.replace("excess > 0", "excess > 5"));
    assert_eq!(impact(&sandbox, &["--what-if", lenient]), ["playbook changed"]);
    assert_eq!(sandbox.ok(&["load", rows, "--dry-run"])["affected"], 2);
    assert_eq!((sandbox.ok(&["log"]), impact(&sandbox, &[]).len()), (log, 0));
}

#[test]
fn hindsight_parts_what_was_knowable_from_what_came_later() {
    let (sandbox, [id, _]) = two_decisions();
    sandbox.load(&[policy("36", json!({"published": "2020-06-01"})), policy("40", Value::Null)]);
    let found = sandbox.ok(&["hindsight", &id]);
    let columns = ["used", "knowable", "now"];
    assert_eq!(
        columns.map(|side| found["reads"][0][side]["passages"][0]["data"]["cap"].to_string()),
        ["35.00", "36", "40"]
    );
    assert_eq!(
        columns.map(|side| found["outcomes"][side]["decision"].clone()),
        ["PARTIAL", "PARTIAL", "FULL"]
    );
}

#[test]
fn a_retraction_was_not_knowable_before_it_was_made() {
    let (sandbox, _) = two_decisions();
    assert_eq!(sandbox.ok(&["retract", "1"])["affected"], 2);
    assert_eq!(impact(&sandbox, &[]), ["cited changed", "cited changed"]);
}

#[test]
fn closed_decisions_leave_the_worklist_until_a_further_correction() {
    let (sandbox, [over, within]) = two_decisions();
    let third = decide(&sandbox, "99", &[]);
    sandbox.load(&[policy("36", Value::Null)]);
    let open = || strings(&sandbox.ok(&["impact", "--open"])["manifests"], "id");
    sandbox.refused(&["close", &within, "ffffffff", "--reaffirm", "--reason", "fine"]);
    sandbox.refused(&["close", &within, "--reaffirm", "--reason", " "]);
    assert_eq!(open().len(), 3);
    sandbox.ok(&["close", &within, "--reaffirm", "--reason", "=still within", "--as", "ana"]);
    sandbox.ok(&["close", &third, "--withdraw", "--reason", "a test claim"]);
    let closed = sandbox.ok(&["close", &over, "--supersede", "--reason", "new cap"]);
    let successor = closed["closings"][0]["successor"].as_str().unwrap();
    assert_eq!(open(), [""; 0]);
    assert_eq!(sandbox.ok(&["show", successor])["values"]["excess"], "2.00");
    sandbox.ok(&["replay", successor]);
    sandbox.refused(&["close", &over, "--withdraw", "--reason", "again"]);

    sandbox.ok(&["impact", "--csv", "list.csv"]);
    let csv = std::fs::read_to_string(sandbox.dir().join("list.csv")).unwrap();
    assert!(csv.contains("\"'=still within\"") && !csv.contains(",\"="), "{csv}");

    sandbox.load(&[policy("37", Value::Null)]);
    assert_eq!(open(), [within.as_str(), successor]);
}

#[test]
fn an_entry_needs_the_labels_of_both_runs_and_is_redecided_with_the_original_grants() {
    let (sandbox, _) = two_decisions();
    let by_ana = decide(&sandbox, "38", &["--as", "ana"]);
    sandbox.load(&[policy("4711", json!({"labels": ["finance"]}))]);
    sandbox.ok(&["grant", "ana", "finance"]);
    assert_eq!(impact(&sandbox, &["--as", "ana"]).len(), 3);
    let seen = sandbox.ok(&["impact", "--as", "bo"]);
    assert_eq!(strings(&seen["manifests"], "id"), [by_ana]);
    assert_eq!(seen["manifests"][0]["after"]["disposition"], "ABSTAIN");
    let first = sandbox.ok(&["decisions"])["manifests"][0]["id"].clone();
    let hindsight = sandbox.ok(&["hindsight", first.as_str().unwrap(), "--as", "bo"]);
    assert!(!format!("{seen}{hindsight}").contains(":4711"));

    sandbox.ok(&["restrict", "policy", "board"]);
    assert_eq!(sandbox.ok(&["decisions", "--as", "ana"])["manifests"], json!([]));
    sandbox.expect(1, &["show", first.as_str().unwrap(), "--as", "ana"]);
}

#[test]
fn mending_the_text_of_a_stale_parameter_does_not_restate_it() {
    let sandbox = Sandbox::new();
    let text = |text: &str| json!({"address": "H#1", "valid_from": "2020-01-01", "text": text});
    sandbox
        .load(&[text("cap 35"), policy("35", json!({"text": "limti", "derived_from": ["H#1"]}))]);
    sandbox.load(&[text("cap 40")]);
    sandbox.ok(&["correct", "policy", "--text", "limit"]);
    assert_eq!(sandbox.ok(&["get", "policy"])["stale"], json!(["H#1"]));
    sandbox.ok(&["correct", "policy", "--data", "{\"cap\": 40}"]);
    assert_eq!(sandbox.ok(&["get", "policy"])["stale"], json!([]));
}

#[test]
fn a_run_that_looked_back_is_affected_only_by_later_loads() {
    let (sandbox, _) = two_decisions();
    sandbox.load(&[policy("36", json!({"published": "2022-01-01"}))]);
    decide(&sandbox, "77", &["--known", "2021-01-01"]);
    assert_eq!(impact(&sandbox, &["--input", "meal=77"]), [""; 0]);
    sandbox.load(&[policy("50", Value::Null)]);
    assert_eq!(impact(&sandbox, &["--input", "meal=77"]), ["cited changed"]);
    let by_commit = sandbox.ok(&["impact", "--commit", "4"])["manifests"].clone();
    assert_eq!(
        json!([by_commit[0]["changes"][0]["after"]["data"]["cap"], by_commit[2]]),
        json!([36, null])
    );
}
