//! Applying amending acts, corrigenda and files of operations.

use serde_json::Value;

use crate::{
    links::{load, playbook},
    support::{Sandbox, shared},
};

const ACT: &str = "# Regulation (EU) 2020/1\n\n## Article 1\n\nScope\n\n1. A firm must report a loss and a fire.\n\n\
    2. The period is 72 hours.\n\n## Article 2\n\nFees\n\nThe fee is EUR 10.\n\n## Article 3\n\nRecords\n\nRecords are kept.\n";

fn notice(first: &str) -> String {
    format!(
        "# Regulation (EU) 2021/9\n\n## Article 1\n\nRegulation (EU) 2020/1 is amended as follows:\n\n(1) {first}\n\n\
        (2) in Article 2, the words ‘EUR 10’ are replaced by ‘EUR 20’.\n\n## Article 2\n\n\
        This Regulation shall enter into force on the day of its publication.\n\n\
        However, Article 1, point (2), shall apply from 1 July 2022.\n"
    )
}

const FITS: &str =
    "in Article 1, paragraph 2 is replaced by the following:\n\n‘2. The period is 24 hours.’;";

fn loaded() -> Sandbox {
    let sandbox = Sandbox::new();
    load(&sandbox, ACT, "2020-01-01");
    sandbox
}

fn amend<'a>(file: &'a str, day: &'a str) -> Vec<&'a str> {
    vec!["amend", file, "--source", "Act", "--effective", day]
}

fn get(sandbox: &Sandbox, address: &str, day: &str) -> Value {
    sandbox.ok(&["get", address, "--valid", day])
}

fn text(sandbox: &Sandbox, address: &str, day: &str) -> String {
    get(sandbox, address, day)["passages"][0]["text"].as_str().unwrap().into()
}

#[test]
fn each_instruction_starts_on_its_date_and_a_retraction_undoes_them() {
    let sandbox = loaded();
    let file = sandbox.write("n.md", notice(FITS));
    let reply = sandbox.ok(&amend(file, "2021-01-01"));
    assert_eq!(reply["applied"], 2);
    assert_eq!(text(&sandbox, "Act#1(2)", "2020-12-31"), "The period is 72 hours.");
    assert_eq!(text(&sandbox, "Act#1(2)", "2021-01-01"), "The period is 24 hours.");
    assert_eq!(get(&sandbox, "Act#1(2)", "2021-01-01")["passages"][0]["edition"], "n, 1(1)");
    assert!(text(&sandbox, "Act#2", "2022-06-30").contains("EUR 10"));
    assert!(text(&sandbox, "Act#2", "2022-07-01").contains("EUR 20"));
    assert!(sandbox.refused(&amend(file, "2021-01-01")).contains("was applied to Act in commit"));
    sandbox.ok(&["check"]);
    sandbox.ok(&["retract", &reply["commit"].to_string()]);
    assert_eq!(text(&sandbox, "Act#1(2)", "2023-01-01"), "The period is 72 hours.");
}

#[test]
fn what_does_not_fit_writes_nothing_or_stays_visible_until_it_is_settled() {
    let sandbox = loaded();
    let file = sandbox.write("odd.md", notice("Article 3 goes;"));
    assert!(sandbox.refused(&amend(file, "2021-01-01")).contains("1(1): it is not understood"));
    let file = sandbox.write("n.md", notice("in Article 1(2), the words ‘96 hours’ are deleted;"));
    assert!(
        sandbox
            .refused(&amend(file, "2021-01-01"))
            .contains("1(1): the words ‘96 hours’ are not there")
    );
    assert!(text(&sandbox, "Act#2", "2023-01-01").contains("EUR 10"));
    sandbox.ok(&[amend(file, "2021-01-01"), vec!["--partial"]].concat());
    let warns = |address, day| get(&sandbox, address, day).to_string().contains("was not applied");
    assert!(warns("Act#1(2)", "2021-01-01"));
    assert!(!warns("Act#1(2)", "2020-12-31") && !warns("Act#3", "2021-01-01"));
    sandbox.ok(&["reindex"]);
    assert!(warns("Act#1(2)", "2021-01-01"));
    let rest = "[[operation]]\ndo = 'delete'\nat = ['Article 1(2)']\nold = '72'\nfrom = 2021-01-01";
    sandbox.ok(&amend(sandbox.write("rest.toml", rest), "2021-01-01"));
    assert!(!warns("Act#1(2)", "2021-01-01"));
}

#[test]
fn a_notice_out_of_order_names_the_conflict() {
    let sandbox = loaded();
    let change = |old: &str| {
        format!(
            "[[operation]]\ndo = 'replace'\nat = ['Article 1(1)']\nold = '{old}'\nnew = 'theft'"
        )
    };
    sandbox.ok(&amend(sandbox.write("later.toml", change("fire")), "2022-01-01"));
    let error =
        sandbox.refused(&amend(sandbox.write("earlier.toml", change("loss")), "2021-01-01"));
    assert!(error.contains("changes Act#1(1) from 2022-01-01 without it"), "{error}");
}

#[test]
fn an_erratum_reaches_back_and_into_a_later_version_with_the_error() {
    let sandbox = loaded();
    load(&sandbox, &ACT.replace("A firm", "A bank"), "2022-01-01");
    let file = sandbox.write("errata.md", "# Errata\n\nArticle 1(1): for ‘and’ read ‘or’.\n");
    let more = sandbox
        .write("more.md", "Article 1(1): for ‘and’ read ‘or’.\n\nArticle 3: remove the gloss.\n");
    assert!(
        sandbox.refused(&amend(more, "2021-01-01")).contains("not understood: remove the gloss")
    );
    sandbox.ok(&amend(file, "2021-01-01"));
    assert_eq!(text(&sandbox, "Act#1(1)", "2020-01-01"), "A firm must report a loss or a fire.");
    assert_eq!(text(&sandbox, "Act#1(1)", "2022-01-01"), "A bank must report a loss or a fire.");
}

#[test]
fn what_if_takes_a_notice_and_load_does_not() {
    let sandbox = loaded();
    sandbox.ok(&["run", sandbox.write("p.toml", playbook("Act#1(2)", ""))]);
    let file = sandbox.write("n.md", notice(FITS));
    let to = ["--source", "Act", "--effective", "2021-01-01"];
    let found = sandbox.ok(&[&["impact", "--what-if-notice", file], &to[..]].concat());
    assert!(found.to_string().contains("Act#1(2)"), "{found}");
    assert_eq!(text(&sandbox, "Act#1(2)", "2023-01-01"), "The period is 72 hours.");
    let error = sandbox.refused(&[&["load", file, "--partial"], &to[..]].concat());
    assert!(error.contains("this is an amending notice"), "{error}");
}

#[test]
fn the_gdprs_corrigendum_is_applied_whole() {
    let Some(folder) = shared("corpora/eurlex") else { return };
    let path = |name| format!("{folder}/{name}");
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", &path("gdpr_oj.xhtml"), "--source", "Act", "--effective", "2018-05-25"]);
    let reply = sandbox.ok(&amend(&path("gdpr_corrigendum_2018-05-23.xhtml"), "2018-05-25"));
    assert_eq!(reply["applied"], 15);
    assert!(text(&sandbox, "Act#37(1)(c)", "2018-05-25").contains("Article 9 or personal data"));
}

#[test]
fn a_row_of_a_correlation_table_is_not_the_article_that_it_names() {
    let sandbox = Sandbox::new();
    let rows =
        String::from_iter((1..=3).map(|it| format!("| Article {it} | Article {} |\n", it + 10)));
    let table = format!(
        "\n## ANNEX I\n\nCorrelation table\n\n| This Regulation | Directive 95/1/EC |\n|---|---|\n{rows}"
    );
    load(&sandbox, &format!("{ACT}{table}"), "2020-01-01");
    assert_eq!(get(&sandbox, "Act Article 2", "2020-01-01")["passages"][0]["address"], "Act#2");
    assert_eq!(get(&sandbox, "Act#annex-I", "2020-01-01")["passages"].as_array().unwrap().len(), 1);
}

#[test]
fn an_instruction_whose_date_is_partly_understood_does_not_start() {
    let sandbox = loaded();
    let unclear = notice(FITS).replace("point (2), shall", "point (2)(b), shall");
    let file = sandbox.write("notice.md", unclear);
    let reply = sandbox.ok(&[amend(file, "2021-01-01"), vec!["--partial"]].concat());
    assert!(reply["unapplied"].to_string().contains("1(2)"), "{reply}");
    assert!(text(&sandbox, "Act#1(2)", "2021-01-01").contains("24 hours"));
    assert!(text(&sandbox, "Act#2", "2023-01-01").contains("EUR 10"));
}

#[test]
fn a_general_amendment_spares_its_exceptions_and_keeps_capitals() {
    let sandbox = Sandbox::new();
    load(
        &sandbox,
        &ACT.replace("Fees", "Records of fees").replace("The fee", "In records the fee"),
        "2020-01-01",
    );
    let file = sandbox.write(
        "notice.md",
        "# Amendment Act\n\n## Section 1\n\nThe Reports Act 2020 is amended by substituting for the word “records” \
        wherever appearing the word “files” except in article 3.\n",
    );
    sandbox.ok(&amend(file, "2021-01-01"));
    assert_eq!(
        text(&sandbox, "Act#2", "2021-01-01"),
        "Files of fees\n\nIn files the fee is EUR 10."
    );
    assert_eq!(text(&sandbox, "Act#3", "2021-01-01"), "Records\n\nRecords are kept.");
}

#[test]
fn a_new_article_has_the_labels_of_both_its_neighbours() {
    let sandbox = Sandbox::new();
    let row = |id: &str, label: &str| serde_json::json!({"address": format!("Act#{id}"), "valid_from": "2020-01-01", "text": "Old.", "labels": [label]});
    sandbox.load(&[row("1", "first"), row("2", "second"), row("3", "third")]);
    let operation =
        "[[operation]]\ndo = 'insert'\nafter = ['2']\nnew = \"Article 2a\\n\\n1. New.\"\n";
    sandbox.ok(&amend(sandbox.write("new.toml", operation), "2021-01-01"));
    let passages = get(&sandbox, "Act#2a", "2021-01-01");
    assert_eq!(passages["passages"][1]["labels"], serde_json::json!(["second", "third"]));
}

#[test]
fn a_row_of_an_annexs_table_is_replaced_and_rows_are_added() {
    let sandbox = Sandbox::new();
    let annex = "\n## ANNEX I\n\nFees\n\n| Code | Fee |\n|---|---|\n| A | ten |\n| B | six |\n";
    load(&sandbox, &format!("{ACT}{annex}"), "2020-01-01");
    let operations = "[[operation]]\ndo = 'replace'\nat = ['Annex I', 'row A']\nnew = 'A | two'\n\
        [[operation]]\ndo = 'add'\nat = ['Annex I', 'table']\nnew = 'C | one'\n";
    sandbox.ok(&amend(sandbox.write("rows.toml", operations), "2021-01-01"));
    assert_eq!(
        text(&sandbox, "Act#annex-I", "2021-01-01"),
        "Fees\n\nCode | Fee\nA | two\nB | six\n\nC | one"
    );
}
