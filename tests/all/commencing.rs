//! Dates for each provision, edition and instruction; consolidations; and what is coming.

use serde_json::{Value, json};

use crate::support::{Sandbox, example, shared, strings};

const ACT: &str = "# 1 Duties\n\n## 1.1 Reports\n\nA firm must report a loss.\n\n## 1.2 Period\n\nThe period is 72 hours.\n\n\
    # 2 Fees\n\nThe fee is EUR 10.\n";

fn load(sandbox: &Sandbox, text: &str, flags: &[&str]) -> Value {
    sandbox.ok(&[&["load", sandbox.write("act.md", text), "--source", "Act"], flags].concat())
}

fn loaded() -> Sandbox {
    let sandbox = Sandbox::new();
    load(
        &sandbox,
        ACT,
        &["--effective", "2022-01-01", "--edition", "1", "--published", "2020-01-01"],
    );
    sandbox
}

fn has(sandbox: &Sandbox, address: &str, day: &str, words: &str) -> bool {
    sandbox.text(&[address, "--valid", day]).is_some_and(|text| text.contains(words))
}

/// Applies operations, each an instruction's name, a place, and the old and new words.
fn amend(sandbox: &Sandbox, head: &str, day: &str, operations: &[[&str; 4]]) -> Value {
    let tables = operations.iter().map(|[name, at, old, new]| {
        format!("[[operation]]\ninstruction = '{name}'\ndo = 'replace'\nat = ['{at}']\nold = '{old}'\nnew = '{new}'\n")
    });
    let file = sandbox.write("n.toml", head.to_string() + &String::from_iter(tables));
    sandbox.ok(&["amend", file, "--source", "Act", "--effective", day])
}

#[test]
fn a_provision_starts_early_or_late_and_outlasts_a_later_edition() {
    let sandbox = loaded();
    let early = sandbox.ok(&[
        "commence",
        "Act#1.2",
        "--effective",
        "2021-01-01",
        "--published",
        "2020-06-01",
    ]);
    sandbox.ok(&["commence", "Act#2", "--effective", "2024-01-01"]);
    load(&sandbox, &ACT.replace("a loss", "a fire"), &["--effective", "2023-01-01"]);
    assert!(has(&sandbox, "Act#1.2", "2021-01-01", "72 hours"));
    assert!(
        has(&sandbox, "Act#1", "2021-01-01", "72 hours")
            && !has(&sandbox, "Act", "2021-01-01", "loss")
    );
    assert!(!has(&sandbox, "Act#1.2", "2020-12-31", ""));
    assert_eq!(sandbox.text(&["Act#1.2", "--valid", "2021-01-01", "--known", "2020-05-31"]), None);
    assert!(
        !has(&sandbox, "Act#2", "2023-12-31", "") && has(&sandbox, "Act#2", "2024-01-01", "EUR 10")
    );
    let hits = |day| sandbox.ok(&["search", "fee period", "--valid", day])["hits"].clone();
    assert_eq!(strings(&hits("2021-06-01"), "address"), ["Act#1.2"]);
    assert_eq!(sandbox.ok(&["commence", "Act#2", "--effective", "2024-01-01"])["written"], false);
    sandbox.ok(&["check"]);
    sandbox.ok(&["retract", &early["commit"].to_string()]);
    assert!(!has(&sandbox, "Act#1.2", "2021-01-01", ""));
}

#[test]
fn an_early_provision_takes_corrections_and_no_amendment_before_its_day() {
    for commences_first in [true, false] {
        let sandbox = loaded();
        let commence = || sandbox.ok(&["commence", "Act#1", "--effective", "2021-01-01"]);
        commences_first.then(commence);
        amend(&sandbox, "corrects = true\n", "2022-01-01", &[["1", "1.1", "loss", "theft"]]);
        amend(&sandbox, "", "2022-01-01", &[["1", "1.2", "72", "24"]]);
        (!commences_first).then(commence);
        assert!(
            has(&sandbox, "Act#1.1", "2021-01-01", "theft")
                && has(&sandbox, "Act#1.1", "2025-01-01", "theft")
        );
        assert!(
            has(&sandbox, "Act#1.2", "2021-12-31", "72")
                && has(&sandbox, "Act#1.2", "2022-01-01", "24")
        );
    }
}

#[test]
fn a_provision_that_is_still_to_start_can_be_amended() {
    let sandbox = loaded();
    sandbox.ok(&["commence", "Act#2", "--effective", "2024-01-01"]);
    amend(&sandbox, "", "2023-01-01", &[["1", "2", "EUR 10", "EUR 20"]]);
    assert!(
        !has(&sandbox, "Act#2", "2023-06-01", "") && has(&sandbox, "Act#2", "2024-01-01", "EUR 20")
    );
}

#[test]
fn one_instruction_takes_its_own_date() {
    let sandbox = loaded();
    amend(
        &sandbox,
        "",
        "2023-01-01",
        &[["1", "1.2", "72", "24"], ["2", "2", "10", "20"], ["3", "2", "fee is", "charge is"]],
    );
    let commence = ["commence", "Act#1.2", "--effective", "2024-01-01"];
    assert!(
        sandbox.refused(&commence).contains("could be that of the amendment or of the provision")
    );
    sandbox.ok(&[&commence[..], &["--notice", "n"]].concat());
    assert!(
        has(&sandbox, "Act#1.2", "2023-12-31", "72")
            && has(&sandbox, "Act#1.2", "2024-01-01", "24")
    );
    assert!(has(&sandbox, "Act#2", "2023-01-01", "charge is EUR 20"));
    let alone =
        ["commence", "Act", "--notice", "n", "--instruction", "2", "--effective", "2024-01-01"];
    assert!(sandbox.refused(&alone).contains("they change it together"));
    sandbox.ok(&[&alone[..], &["--instruction", "3"]].concat());
    assert!(has(&sandbox, "Act#2", "2023-01-01", "fee is EUR 10"));
    let too_early = ["commence", "Act", "--notice", "n", "--effective", "2021-01-01"];
    assert!(sandbox.refused(&too_early).contains("another wording from 2022-01-01"));
}

#[test]
fn an_editions_date_is_corrected_with_its_corrections() {
    let sandbox = loaded();
    sandbox.ok(&["correct", "Act#2", "--text", "The fee is EUR 12.", "--valid", "2022-01-01"]);
    let again =
        ["load", "act.md", "--source", "Act", "--edition", "1", "--effective", "2022-07-01"];
    assert!(
        sandbox.refused(&again).contains("--edition '1' --effective 2022-07-01` corrects its date")
    );
    sandbox.ok(&[&again[..], &["--published", "2020-01-01"]].concat());
    assert!(
        !has(&sandbox, "Act", "2022-06-30", "") && has(&sandbox, "Act#2", "2022-07-01", "EUR 12")
    );
    sandbox.ok(&["commence", "Act", "--edition", "2022-07-01", "--effective", "2021-07-01"]);
    assert!(has(&sandbox, "Act#2", "2021-07-01", "EUR 12"));
    assert_eq!(sandbox.ok(&["ls"])["sources"][0]["editions"].as_array().unwrap().len(), 1);
    assert!(sandbox.text(&["Act#2", "--valid", "2022-01-01", "--at-commit", "1"]).is_some());
}

#[test]
fn a_table_is_taken_whole_or_not_at_all() {
    let sandbox = loaded();
    let table = "Commencement of the Act\n\nProvision;Commencement date\nsection 1.2;1 March 2021\nsection 2;2024-01-01\n";
    let file = sandbox.write("bad.csv", format!("{table}section 9;2021-01-01\n"));
    assert!(sandbox.refused(&["commence", "--table", file, "--source", "Act"]).contains("line 6"));
    assert!(!has(&sandbox, "Act#1.2", "2021-03-01", ""));
    sandbox.ok(&["commence", "--table", sandbox.write("good.csv", table), "--source", "Act"]);
    assert!(
        has(&sandbox, "Act#1.2", "2021-03-01", "72") && !has(&sandbox, "Act#2", "2023-01-01", "")
    );
}

#[test]
fn a_consolidation_lists_where_it_differs_and_spares_what_starts_later() {
    let sandbox = loaded();
    amend(&sandbox, "", "2023-01-01", &[["1", "1.2", "72", "24"]]);
    amend(&sandbox, "", "2025-01-01", &[["2", "2", "10", "20"]]);
    let agreed = ACT.replace("72", "24");
    let tried =
        load(&sandbox, &agreed.replace("24", "48"), &["--effective", "2023-01-01", "--dry-run"]);
    assert_eq!(strings(&tried["disagreements"], "address"), ["Act#1.2"]);
    assert_eq!(tried["disagreements"][0]["instruction"], "n, 1");
    let reply = load(&sandbox, &agreed, &["--effective", "2023-01-01"]);
    assert_eq!((&reply["disagreements"], &reply["changed"]), (&json!([]), &json!(0)));
    assert!(has(&sandbox, "Act#2", "2025-01-01", "EUR 20"));
    assert_eq!(
        strings(&sandbox.ok(&["search", "20", "--valid", "2025-01-01"])["hits"], "address"),
        ["Act#2"]
    );
    load(&sandbox, &agreed.replace("10", "25"), &["--effective", "2025-01-01"]);
    assert!(has(&sandbox, "Act#2", "2025-01-01", "EUR 25"));
}

#[test]
fn what_is_coming_names_the_parameters_and_playbooks_that_go_stale() {
    let sandbox = loaded();
    let cap = json!({"address": "cap:hours", "valid_from": "2022-01-01", "data": {"hours": 72}, "derived_from": ["Act#1.2"]});
    sandbox.load(&[cap]);
    let playbook =
        "name = 'late'\n[evidence.cap]\nget = '\"cap:hours\"'\n[[rule]]\nid = 'R'\ndecide = 'OK'\n";
    sandbox.ok(&["run", sandbox.write("late.toml", playbook), "--valid", "2022-06-01"]);
    amend(&sandbox, "", "2024-01-01", &[["1", "1.2", "72", "24"]]);
    sandbox.ok(&["commence", "Act#2", "--effective", "2023-01-01"]);
    let changes = sandbox.ok(&["upcoming", "--valid", "2022-06-01"])["changes"].clone();
    assert_eq!(strings(&changes, "day"), ["2023-01-01", "2024-01-01"]);
    assert_eq!(
        (&changes[0]["added"], &changes[0]["stale_playbooks"]),
        (&json!(["Act#2"]), &json!([]))
    );
    assert_eq!(changes[1]["stale_parameters"], json!(["cap:hours"]));
    assert_eq!(strings(&changes[1]["stale_playbooks"], "playbook"), ["late"]);
    let stale =
        |day| strings(&sandbox.ok(&["upcoming", "--valid", day])["already_stale"], "playbook");
    assert_eq!([stale("2023-12-31"), stale("2024-01-01")], [vec![], vec!["late"]]);
    sandbox.ok(&["restrict", "Act#1.2", "legal"]);
    let outsider = sandbox.ok(&["upcoming", "--valid", "2022-06-01", "--as", "ana"]);
    assert_eq!(strings(&outsider["changes"], "day"), ["2023-01-01"]);
}

#[test]
fn what_is_coming_today_is_what_a_search_of_every_address_finds() {
    let sandbox = loaded();
    amend(&sandbox, "", "2991-01-01", &[["1", "1.2", "72", "24"]]);
    sandbox.ok(&["commence", "Act#2", "--effective", "2992-01-01"]);
    sandbox.load(&[
        json!({"address": "rate:a", "valid_from": "2020-01-01", "valid_to": "2992-12-31", "data": 1}),
        json!({"address": "rate:b", "valid_from": "2020-01-01", "data": 2}),
    ]);
    sandbox.ok(&["repeal", "Act#1", "--effective", "2994-01-01"]);
    let today = sandbox.ok(&["upcoming"])["changes"].clone();
    assert_eq!(strings(&today, "day"), ["2991-01-01", "2992-01-01", "2993-01-01", "2994-01-01"]);
    // A day before the loads has no index to go by.
    assert_eq!(today, sandbox.ok(&["upcoming", "--valid", "2025-01-01"])["changes"]);
}

#[test]
fn a_start_reaches_the_decisions_that_missed_the_provision() {
    let sandbox = loaded();
    let playbook =
        "name = 'p'\n[evidence.fee]\nget = '\"Act#2\"'\n[[rule]]\nid = 'R'\ndecide = 'OK'\n";
    sandbox.expect(1, &["run", sandbox.write("p.toml", playbook), "--valid", "2021-06-01"]);
    let reply = sandbox.ok(&[
        "commence",
        "Act#2",
        "--effective",
        "2021-01-01",
        "--published",
        "2020-01-01",
    ]);
    assert_eq!(reply["affected"], 1);
    let entry = &sandbox.ok(&["impact"])["manifests"][0];
    assert_eq!((&entry["how"], &entry["knowable_then"]), (&json!("missed"), &json!(true)));
}

#[test]
fn starts_and_unapplied_instructions_outlive_an_erasure_and_a_restore() {
    let sandbox = loaded();
    sandbox.ok(&["load", &example("meal-cap/policy.jsonl")]);
    sandbox.ok(&["commence", "Act#1", "--effective", "2021-01-01"]);
    let operations = "[[operation]]\ndo = 'replace'\nat = ['1.2']\nold = '96'\nnew = '24'\n";
    sandbox.ok(&[
        "amend",
        sandbox.write("n.toml", operations),
        "--source",
        "Act",
        "--effective",
        "2023-01-01",
        "--partial",
    ]);
    sandbox.ok(&["erase", "Act#1.1", "--reason", "asked"]);
    sandbox.ok(&["backup", "copy.jsonl"]);
    sandbox.ok(&["restore", "copy.jsonl", "--store", "copy"]);
    sandbox.ok(&["check", "--store", "copy"]);
    sandbox.ok(&["get", "Act#1.2", "--valid", "2021-01-01", "--store", "copy"]);
    let read = sandbox.ok(&["get", "Act#1.2", "--valid", "2023-01-01", "--store", "copy"]);
    assert!(read["warnings"].to_string().contains("was not applied"), "{read}");
}

#[test]
fn a_named_writer_dates_and_amends_only_what_they_may_read() {
    let sandbox = loaded();
    sandbox.ok(&["restrict", "Act#1.2", "legal"]);
    let refusal =
        sandbox.refused(&["commence", "Act#1", "--effective", "2021-01-01", "--as", "ana"]);
    assert!(refusal.contains("may not read"), "{refusal}");
    sandbox.ok(&["commence", "Act#2", "--effective", "2021-01-01", "--as", "ana"]);
    let operations =
        |at| format!("[[operation]]\ndo = 'replace'\nat = ['{at}']\nold = 'is'\nnew = 'will be'\n");
    let amend = ["amend", "n.toml", "--source", "Act", "--effective", "2023-01-01", "--as", "ana"];
    sandbox.write("n.toml", operations("1.2"));
    assert!(!sandbox.refused(&amend).contains("72"));
    sandbox.write("n.toml", operations("2"));
    assert_eq!(sandbox.ok(&amend)["changed"], 1);
    assert!(has(&sandbox, "Act#1.2", "2023-01-01", "is 72"));
}

#[test]
fn a_chapter_of_a_real_regulation_starts_before_the_rest() {
    let Some(file) = shared("corpora/eurlex/gdpr_oj.xhtml") else { return };
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", &file, "--source", "GDPR", "--effective", "2018-05-25"]);
    sandbox.ok(&["commence", "GDPR Chapter II", "GDPR Art. 37", "--effective", "2017-02-02"]);
    sandbox.ok(&["commence", "GDPR Art. 6(1)", "--effective", "2019-08-02"]);
    assert!(has(&sandbox, "GDPR Art. 5", "2017-03-01", "processed lawfully"));
    assert!(has(
        &sandbox,
        "GDPR Chapter IV",
        "2017-03-01",
        "shall designate a data protection officer"
    ));
    assert!(!has(&sandbox, "GDPR Art. 12", "2017-03-01", ""));
    assert!(
        has(&sandbox, "GDPR Art. 6(2)", "2019-01-01", "Member States")
            && !has(&sandbox, "GDPR Art. 6(1)(a)", "2019-01-01", "")
    );
}
