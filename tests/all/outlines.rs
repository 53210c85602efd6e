//! Seeing and mending an outline, and citing what is in it.

use serde_json::{Value, json};

use crate::support::{Sandbox, shared, strings};

fn load<'a>(file: &'a str, day: &'a str) -> Vec<&'a str> {
    vec!["load", file, "--source", "Act", "--effective", day, "--published", day]
}

const ACT: &str = "# Act\n\n## 1. Scope\n\nIt applies to ships.\n\n## 2. Fees\n\n(1) A fee is due.\n\n\
    (2) It is paid yearly.\n\n(3) It is paid in cash.\n\n## 3. Appeals\n\nAn appeal lies to the court.\n";

#[test]
fn overrides_are_kept_for_later_editions_and_the_old_id_still_resolves() {
    let sandbox = Sandbox::new();
    let act =
        |fine: u32| sandbox.write("act.md", format!("{ACT}\n## Fines\n\nThe fine is {fine}.\n"));
    sandbox.ok(&load(act(5), "2020-01-01"));
    assert_eq!(sandbox.text(&["Act s 4"]), None);
    let overrides = "[[line]]\nstarts = 'Fines'\nis = 'provision'\nnumber = '4.'\n";
    let flags = vec!["--overrides", sandbox.write("act.toml", overrides)];
    sandbox.ok(&[load(act(5), "2021-01-01"), flags].concat());
    sandbox.ok(&load(act(6), "2022-01-01"));
    for citation in ["Act s 4", "Act#fines"] {
        assert!(sandbox.text(&[citation]).unwrap().contains("The fine is 6."), "{citation}");
    }
    let bad = vec![
        "--overrides",
        sandbox.write("bad.toml", "[[line]]\nstarts = 'Fines'\nis = 'provision'\n"),
    ];
    assert!(
        sandbox.refused(&[load(act(7), "2023-01-01"), bad].concat()).contains("needs a `number`")
    );
}

#[test]
fn a_bad_outline_is_shown_and_refused_until_accepted() {
    let sandbox = Sandbox::new();
    let wall = format!(
        "# Act\n\n{}\n",
        "A <b> ship & its crew must be fit to sail. ".repeat(1500).replace('<', "\\<")
    );
    let args = load(sandbox.write("act.md", wall), "2020-01-01");
    assert!(sandbox.refused(&args).contains("fits the document badly"));
    let tried =
        sandbox.ok(&[args.clone(), vec!["--dry-run", "--outline-page", "page.html"]].concat());
    assert_eq!(strings(&tried["doubts"], "kind"), ["giant"]);
    assert_eq!(strings(&tried["doubts"], "place"), ["act.md, line 1"]);
    let page = std::fs::read_to_string(sandbox.dir().join("page.html")).unwrap();
    assert!(page.contains("A &lt;b&gt; ship &amp; its crew"));
    assert_eq!(sandbox.text(&["Act"]), None);
    sandbox.ok(&[args, vec!["--accept-outline"]].concat());
}

#[test]
fn origins_survive_a_backup_and_tell_nothing_of_hidden_or_erased_text() {
    let sandbox = Sandbox::new();
    sandbox.ok(&load(sandbox.write("act.md", ACT), "2020-01-01"));
    let origins = |flags: &[&str]| {
        sandbox.ok(&[&["get", "Act#2(2)", "--origins"], flags].concat())["origins"].clone()
    };
    let found = origins(&["--as", "ana"]);
    assert_eq!((&found[0]["file"], &found[0]["line"]), (&json!("act.md"), &json!(11)));
    sandbox.ok(&["backup", "all.jsonl"]);
    sandbox.ok(&["restore", "all.jsonl", "--store", "copy"]);
    assert_eq!(origins(&["--store", "copy"]), found);
    sandbox.ok(&["restrict", "Act#3", "secret"]);
    assert_eq!(origins(&["--as", "ana"]), Value::Null);
    sandbox.ok(&["erase", "Act#3", "--reason", "test"]);
    assert_eq!(origins(&[]), Value::Null);
    sandbox.ok(&["check"]);
}

#[test]
fn a_repeat_keeps_its_id_when_a_twin_comes_before_it() {
    let sandbox = Sandbox::new();
    let notes =
        |of: &[&str]| String::from_iter(of.iter().map(|it| format!("## Notes\n\nOn {it}.\n\n")));
    sandbox.ok(&load(sandbox.write("act.md", notes(&["ships", "fees"])), "2020-01-01"));
    sandbox.ok(&load(sandbox.write("act.md", notes(&["crews", "ships", "fees"])), "2021-01-01"));
    for (id, words) in [("Act#notes", "ships"), ("Act#notes-2", "fees"), ("Act#notes-3", "crews")] {
        assert!(sandbox.text(&[id]).unwrap().contains(words), "{id}");
    }
}

#[test]
fn ranges_resolve_and_each_kind_of_miss_is_told_apart() {
    let sandbox = Sandbox::new();
    sandbox.ok(&load(sandbox.write("act.md", ACT), "2020-01-01"));
    let range = sandbox.ok(&["get", "subsections (1) to (2) of section 2 of the Act"]);
    assert_eq!(strings(&range["passages"], "address"), ["Act#2(1)", "Act#2(2)"]);
    let miss = |args: &[&str]| sandbox.expect(1, &[&["get"], args].concat());
    assert_eq!(miss(&["Code s 1"])["cause"], "no_such_source");
    assert_eq!(miss(&["Act the bit about money"])["cause"], "not_understood");
    assert_eq!(miss(&["Act s 2(9)"])["cause"], "no_such_provision");
    assert_eq!(miss(&["Act s 2(1)", "--valid", "2019-01-01"])["cause"], "not_in_force");

    let earlier = || miss(&["Act s 4", "--known", "2020-06-01"]);
    let before = earlier();
    assert!(before["why"].as_str().unwrap().contains("published after 2020-06-01 is left out"));
    sandbox
        .ok(&load(sandbox.write("act.md", format!("{ACT}\n## 4. Fines\n\nFive.\n")), "2021-01-01"));
    assert_eq!(earlier(), before);
}

#[test]
fn wild_documents_answer_to_their_citations() {
    let Some(folder) = shared("corpora/wild") else { return };
    let plain = |text: &str| {
        let text = unicode_normalization::UnicodeNormalization::nfkc(text);
        String::from_iter(text.flat_map(char::to_lowercase).filter(|ch| ch.is_alphanumeric()))
    };
    let mut right = 0;
    let mut wrong = 0;
    let mut all = 0;
    for line in std::fs::read_to_string(format!("{folder}/facts.jsonl")).unwrap().lines() {
        let document: Value = serde_json::from_str(line).unwrap();
        let file = format!("{folder}/{}", document["file"].as_str().unwrap());
        let source = document["source"].as_str().unwrap();
        let sandbox = Sandbox::new();
        sandbox.run(&["load", &file, "--source", source, "--effective", "2020-01-01"]);
        for fact in document["facts"].as_array().unwrap() {
            let got =
                sandbox.run(&["get", fact[0].as_str().unwrap(), "--valid", "2030-01-01", "--json"]);
            all += 1;
            if got.code == 0 {
                let text = plain(&strings(&got.json()["passages"], "text").concat());
                *(if text.contains(&plain(fact[1].as_str().unwrap())) {
                    &mut right
                } else {
                    &mut wrong
                }) += 1;
            }
        }
    }
    println!("{right} of {all} right, {wrong} wrong");
    assert!(right * 100 >= all * 90 && wrong * 100 <= all, "{right} of {all} right, {wrong} wrong");
}

#[test]
fn the_same_numbers_in_other_markup_keep_their_addresses() {
    let sandbox = Sandbox::new();
    let typed = "## 1. Fees\n\n1.1 A fee is due.\n\n1.2 It is paid yearly.\n\n## 2. Appeals\n\n2.1 One lies.\n";
    let nested =
        "1. Fees\n    1. A fee is due.\n    2. It is paid yearly.\n2. Appeals\n    1. One lies.\n";
    sandbox.ok(&load(sandbox.write("act.md", typed), "2020-01-01"));
    let reply = sandbox.ok(&load(sandbox.write("act.md", nested), "2021-01-01"));
    assert_eq!(json!([reply["added"], reply["changed"], reply["removed"]]), json!([0, 0, 0]));
}
