//! The knowledge engineer's day: loading safely, mending mistakes, and looking around.

use serde_json::json;

use crate::support::{Sandbox, strings};

const RULES: &str = "# 1 Scope\nAll staff.\n# 2 Meals\nMeals are capped at £35 for each day of travel.\n\
    ## 2.1 Drinks\nNone.\n# 3 Rail\nStandard class.\n# 4 Air\nEconomy.\n";

fn with_rules() -> Sandbox {
    let sandbox = Sandbox::new();
    let file = sandbox.write("rules.md", RULES);
    sandbox.ok(&[
        "load",
        file,
        "--source",
        "Rules",
        "--effective",
        "2020-01-01",
        "--edition",
        "one",
    ]);
    sandbox
}

#[test]
fn the_demo_tells_the_story_and_leaves_a_store() {
    let sandbox = Sandbox::new();
    let told = sandbox.run(&["demo"]);
    assert_eq!(told.code, 0, "{told:?}");
    assert!(
        told.stdout.contains("2 decisions affected: 1 changed, 0 for review, 1 the same"),
        "{told:?}"
    );
    let open = sandbox.ok(&["impact", "--open", "--store", "knowable-demo/.knowable"]);
    assert_eq!(strings(&open["manifests"], "outcome"), ["same", "needs_review"]);
    assert!(told.stdout.contains("read 2, which uses 'incident', defined in 1.1"), "{told:?}");
    assert_eq!(sandbox.ok(&["demo"])["dir"], "knowable-demo-2");
    assert!(sandbox.refused(&["demo", "knowable-demo"]).contains("not empty"));
}

#[test]
fn a_load_that_removes_much_stops_and_asks() {
    let sandbox = with_rules();
    let file = sandbox.write("new.md", "## 2.1 Drinks\nWater.\n");
    let load = |effective, flags: &[&'static str]| {
        [&["load", file, "--source", "Rules", "--effective", effective], flags].concat()
    };
    let told = sandbox.refused(&load("2021-01-01", &[]));
    assert!(told.contains("4 of the 5") && told.contains("partial") && told.contains("replace"));

    let tried = sandbox.ok(&load("2021-01-01", &["--dry-run"]));
    assert_eq!(strings(&tried["outline"], "address"), ["Rules#2.1"]);
    assert_eq!(json!([tried["removed"], tried["commit"], tried["written"]]), json!([4, 1, false]));

    let partial = sandbox.ok(&load("2021-01-01", &["--partial"]));
    assert_eq!(
        json!([partial["commit"], partial["changed"], partial["removed"]]),
        json!([2, 1, 0])
    );
    assert!(sandbox.text(&["Rules#2"]).unwrap().ends_with("Water."));
    assert_eq!(sandbox.ok(&load("2022-01-01", &["--replace"]))["removed"], 4);
}

#[test]
fn a_plan_is_all_or_nothing_and_only_warns_of_removals() {
    let sandbox = with_rules();
    sandbox
        .write("new.md", "# 2 Meals\nVouchers replace every allowance that was paid before now.\n");
    let plan =
        "file,standard,version,effective_from,published\nnew.md,Rules,two,2021-01-01,2020-12-01\n";
    sandbox.refused(&[
        "load",
        sandbox.write("plan.csv", format!("{plan}lost.md,Rules,three,2022-01-01,\n")),
    ]);
    assert!(sandbox.text(&["Rules#3"]).is_some());
    let warnings = sandbox.ok(&["load", sandbox.write("plan.csv", plan)])["warnings"].to_string();
    assert!(warnings.contains("removes 4") && warnings.contains("unrelated text"), "{warnings}");
    assert!(sandbox.run(&["load", "plan.csv"]).stdout.contains("Nothing changed"));

    let old = sandbox.ok(&["get", "Rules § 3", "--edition", "one"]);
    assert_eq!(
        json!([old["in_force"], old["passages"][0]["valid_to"]]),
        json!([false, "2021-01-01T00:00:00Z"])
    );
    sandbox.expect(1, &["get", "Rules § 3", "--edition", "two"]);
}

#[test]
fn a_correction_keeps_its_span_says_how_far_back_it_reaches_and_can_be_retracted() {
    let sandbox = with_rules();
    sandbox.ok(&[
        "load",
        "rules.md",
        "--source",
        "Rules",
        "--effective",
        "2023-01-01",
        "--edition",
        "two",
    ]);
    let fixed = sandbox.ok(&[
        "correct",
        "Rules s. 3",
        "--valid",
        "2021-06-01",
        "--text",
        "First class.",
        "--note",
        "misprint",
    ]);
    assert!(fixed["warnings"][0].as_str().unwrap().contains("years back, to 2020-01-01"));
    let corrected = |at| sandbox.text(&["Rules#3", "--valid", at]).unwrap() == "First class.";
    assert_eq!(["2020-01-01", "2022-12-31", "2023-01-01"].map(corrected), [true, true, false]);
    assert_eq!(sandbox.ok(&["show", "3"])["note"], "misprint");
    let history = sandbox.ok(&["history", "Rules#3"]);
    assert_eq!(strings(&history["versions"], "text"), ["First class.", "Rail\n\nStandard class."]);
    sandbox.ok(&["retract", "3"]);
    assert!(!corrected("2020-01-01"));
    assert!(sandbox.refused(&["retract", "9"]).contains("no commit 9"));
}

#[test]
fn aliases_resolve_and_misses_suggest() {
    let sandbox = with_rules();
    sandbox.ok(&["alias", "Rules", "Travel Policy"]);
    assert_eq!(sandbox.text(&["travel policy, Section 02.1"]), sandbox.text(&["Rules#2.1"]));
    assert_eq!(sandbox.expect(1, &["get", "Rules#2.2"])["suggestions"][0], "Rules#2.1");
    assert_eq!(sandbox.expect(1, &["get", "Rulse#2"])["suggestions"], json!(["Rules"]));
    sandbox.ok(&["repeal", "Rules#2", "--effective", "2024-01-01"]);
    assert_eq!(
        strings(&sandbox.ok(&["ls", "Rules"])["passages"], "address"),
        ["Rules#1", "Rules#3", "Rules#4"]
    );
}

#[test]
fn an_article_in_roman_numerals_answers_to_figures() {
    let sandbox = Sandbox::new();
    let text = "# Article I Name\n\nThe club.\n\n# Article II Aims\n\n1. Row.\n2. Sail.\n";
    let file = sandbox.write("bylaws.md", text);
    sandbox.ok(&["load", file, "--source", "Bylaws", "--effective", "2020-01-01"]);
    for citation in ["Bylaws Art. 2(2)", "Bylaws Article II(2)"] {
        assert_eq!(
            strings(&sandbox.ok(&["get", citation])["passages"], "address"),
            ["Bylaws#II(2)"]
        );
    }
}

#[test]
fn a_reader_without_the_label_is_told_what_an_empty_store_would_tell() {
    let (secret, empty) = (with_rules(), Sandbox::new());
    secret.ok(&["restrict", "Rules", "hr", "--note", "pay rules"]);
    secret.ok(&["alias", "Rules", "Travel"]);
    for read in [
        &["get", "Rules#2"][..],
        &["get", "Rulse"],
        &["get", "Travel 2", "--edition", "one"],
        &["get", "Rules", "--at-commit", "0"],
        &["ls"],
        &["ls", "Rules"],
        &["history", "Rules#2"],
        &["search", "meals"],
        &["show", "1"],
        &["diff", "Rules", "--from", "2019-01-01"],
        &["impact", "Rules#2"],
    ] {
        let [one, other] =
            [&secret, &empty].map(|it| format!("{:?}", it.run(&[read, &["--as", "ana"]].concat())));
        assert_eq!(one, other, "{read:?}");
    }
    assert_eq!(secret.ok(&["log", "--as", "ana"])["commits"].as_array().unwrap().len(), 1);
    secret.ok(&["grant", "ana", "hr"]);
    assert!(secret.text(&["Rules#2", "--as", "ana"]).is_some());
    secret.refused(&["grant", "bo", "hr", "--as", "ana"]);
}

#[test]
fn stored_text_cannot_drive_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.load(&[
        json!({"address": "a", "valid_from": "2020-01-01", "text": "red \u{1b}[31m alert"}),
    ]);
    for read in [["get", "a"], ["search", "alert"], ["history", "a"]] {
        let shown = sandbox.run(&read).stdout;
        assert!(shown.contains("alert") && !shown.contains('\u{1b}'), "{shown:?}");
    }
    let answers =
        sandbox.ok(&["search", "--batch", sandbox.write("queries.txt", "alert\r\n\r\n-\"(\r\n")]);
    assert_eq!([0, 1, 2].map(|at| answers[at]["hits"].as_array().unwrap().len()), [1, 0, 0]);
}

#[test]
fn a_record_is_typed_exactly_and_a_correction_that_lapses_says_so() {
    let sandbox = Sandbox::new();
    sandbox.load(&[json!({"address": "claim:ab12", "valid_from": "2020-01-01", "valid_to": "2020-06-30", "text": "x"})]);
    assert_eq!(
        sandbox.expect(1, &["get", "claim:AB12", "--valid", "2020-02-01"])["suggestions"],
        json!(["claim:ab12"])
    );
    let told =
        sandbox.load(&[json!({"address": "claim:ab12", "valid_from": "2020-01-01", "text": "y"})]);
    assert!(told["warnings"].to_string().contains("holds only 2020-01-01 to 2020-06-30"), "{told}");
}
