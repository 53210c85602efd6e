//! Erasure, legal holds, backup and restore.

use std::path::Path;

use knowable::{AsOf, Batch, Content, Reader, Row, Store};
use serde_json::{Value, json};

use crate::support::{Sandbox, strings};

const SECRET: &str = "zanzibar";
const COPIES: &str = "name = 'copies'\n[evidence.it]\nget = '\"person#1\"'\n[values]\ncopy = 'it.text'\n\
    [[rule]]\nid = 'R'\ndecide = 'OK'\nbecause = 'Read.'\n";

fn row(address: &str, text: &str) -> Value {
    json!({"address": address, "valid_from": "2020-01-01", "text": text})
}

fn any_file_holds(dir: &Path, needle: &str) -> bool {
    std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).any(|path| {
        match path.is_dir() {
            true => any_file_holds(&path, needle),
            false => std::fs::read(path)
                .unwrap()
                .windows(needle.len())
                .any(|run| run == needle.as_bytes()),
        }
    })
}

/// A secret with a history and a paragraph beneath it, a twin, an index, and a decision that copied it.
fn with_a_secret() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let edition = sandbox.write(
        "person.md",
        format!(
            "# 1 Home\nLives in {SECRET}.\n## 1.1 Before\nBorn in {SECRET}.\n# 2 Work\nA clerk.\n"
        ),
    );
    sandbox.ok(&[
        "load",
        edition,
        "--source",
        "person",
        "--effective",
        "2019-01-01",
        "--published",
        "2019-01-01",
        "--key",
        "first",
    ]);
    sandbox.load(&[row("person#1", "A twin text."), row("twin", "A twin text.")]);
    sandbox.ok(&["reindex"]);
    let id =
        sandbox.ok(&["run", sandbox.write("copies.toml", COPIES)])["id"].as_str().unwrap().into();
    (sandbox, id)
}

#[test]
fn erasure_leaves_nothing_in_any_file_and_every_root_standing() {
    let (sandbox, id) = with_a_secret();
    let store = sandbox.dir().join(".knowable");
    let hash =
        sandbox.ok(&["get", "person#1.1"])["passages"][0]["hash"].as_str().unwrap().to_string();
    let roots = strings(&sandbox.ok(&["log"])["commits"], "root");
    // The store's file compresses the log, which may break up any run of bytes. A backup is plain.
    sandbox.ok(&["backup", "before"]);
    assert!(any_file_holds(sandbox.dir(), SECRET) && any_file_holds(sandbox.dir(), &hash));
    // The index holds its terms encoded, so its files must be gone rather than merely look clean.
    let index = std::fs::read_dir(store.join("index/snowball-2"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let terms: Vec<_> =
        index.filter(|path| path.extension().is_some_and(|it| it == "term")).collect();
    assert!(!terms.is_empty());

    assert_eq!(sandbox.ok(&["erase", "person#1", "--reason", "asked", "--dry-run"])["versions"], 3);
    sandbox.ok(&["erase", "person#1", "--reason", "asked", "--decisions"]);
    assert!(!terms.iter().any(|file| file.exists()));
    for state in ["as erased", "as rebuilt"] {
        sandbox.ok(&["backup", store.join(state).to_str().unwrap()]);
        assert!(!any_file_holds(&store, SECRET) && !any_file_holds(&store, &hash));
        for read in [
            &["get", "person#1"][..],
            &["get", "person § 1.1", "--at-commit", "1"],
            &["history", "person#1"],
        ] {
            assert_eq!(sandbox.expect(1, read)["erased"], true, "{read:?}");
        }
        assert_eq!(
            strings(&sandbox.ok(&["search", &format!("twin {SECRET}")])["hits"], "address"),
            ["twin"]
        );
        assert_eq!(sandbox.text(&["person"]).unwrap(), "Work\n\nA clerk.");
        assert_eq!(sandbox.expect(1, &["replay", &id])["status"], "erased");
        assert_eq!(strings(&sandbox.ok(&["log"])["commits"], "root")[1..], roots);
        sandbox.ok(&["check"]);
        sandbox.ok(&["reindex"]);
    }
    sandbox.refused(&["retract", "4"]);
    let again = [
        "load",
        "person.md",
        "--source",
        "person",
        "--effective",
        "2019-01-01",
        "--published",
        "2019-01-01",
    ];
    assert_eq!(sandbox.ok(&[&again[..], &["--key", "first"]].concat())["written"], false);
    assert!(sandbox.ok(&again)["warnings"].to_string().contains("had been erased"));
}

#[test]
fn a_decision_that_is_kept_says_that_its_evidence_is_erased() {
    let (sandbox, quoting) = with_a_secret();
    let counts =
        sandbox.write("counts.toml", COPIES.replace("'it.text'", "'string length(it.text)'"));
    let run = sandbox.ok(&["run", counts]);
    let id = run["id"].as_str().unwrap().to_string();
    let hash = sandbox.ok(&["get", "person#1.1"])["passages"][0]["hash"].to_string();
    assert_eq!(
        sandbox.ok(&["erase", "person#1", "--reason", "asked"])["records_kept"],
        json!([id])
    );
    assert_eq!(strings(&sandbox.ok(&["decisions"])["manifests"], "id"), [&*id], "{quoting} goes");
    // Each of these would confirm a guess at the text.
    let shown = sandbox.ok(&["show", &id]);
    assert!(!shown.to_string().contains(&hash) && shown["fingerprint"] != run["fingerprint"]);
    assert_eq!(shown["values"], json!({}));
    assert_eq!(sandbox.expect(1, &["replay", &id])["status"], "erased");
    assert_eq!(
        sandbox.ok(&["show", &id])["reads"][0]["found"][0]["passages"][0]["text"],
        Value::Null
    );
    sandbox.load(&[row("person#2", "A judge.")]);
    assert_eq!(sandbox.ok(&["impact"])["manifests"], json!([]));
    sandbox.ok(&["erase", "person#1", "--reason", "those too", "--decisions"]);
    assert_eq!(sandbox.ok(&["decisions"])["manifests"], json!([]));
}

#[test]
fn a_hold_blocks_erasure_and_a_forbidden_erasure_is_not_told() {
    let (sandbox, _) = with_a_secret();
    sandbox.ok(&["hold", "person#1.1", "--reason", "case 7"]);
    assert!(sandbox.refused(&["erase", "person", "--reason", "asked"]).contains("case 7"));
    sandbox.ok(&["hold", "person#1.1", "--release"]);
    sandbox.ok(&["restrict", "person#1", "hr"]);
    sandbox.ok(&["erase", "person#1", "--reason", "asked"]);
    for address in ["person#1", "person#1.1"] {
        assert_eq!(sandbox.expect(1, &["get", address, "--as", "ana"])["erased"], false);
    }
    assert!(!sandbox.ok(&["log", "--as", "ana"]).to_string().contains("erased"));
}

#[test]
fn a_program_that_holds_the_store_open_follows_an_erasure() {
    let (sandbox, _) = with_a_secret();
    let store = Store::open(sandbox.dir().join(".knowable")).unwrap();
    let found = |commit| {
        let view = store.view(Reader::owner(), AsOf::commit(commit)).unwrap();
        view.get("person#1", view.valid()).unwrap().len()
    };
    assert_eq!(found(2), 2);
    sandbox.ok(&["erase", "person#1", "--reason", "asked"]);
    assert_eq!(found(2), 0);
    let row =
        Row::new("later".parse().unwrap(), "2020-01-01".parse().unwrap(), Content::text("kept"));
    store.commit(Batch::new().row(row)).unwrap();
    assert_eq!(sandbox.text(&["later"]).unwrap(), "kept");
}

#[test]
fn backups_keep_a_replica_current_until_it_forks() {
    let (sandbox, id) = with_a_secret();
    let replica = |args: &[&str]| sandbox.ok(&[args, &["--store", "replica"]].concat());
    let pin = sandbox.ok(&["backup", "whole.jsonl"])["pin"].clone();
    sandbox.refused(&["backup", "whole.jsonl"]);
    assert_eq!(replica(&["restore", "whole.jsonl"])["pin"], pin);
    replica(&["replay", &id]);

    sandbox.load(&[row("person#1", "Moved away.")]);
    sandbox.ok(&["backup", "next.jsonl", "--since", "3"]);
    sandbox.refused(&["restore", "next.jsonl", "--store", "empty"]);
    replica(&["restore", "next.jsonl"]);
    replica(&["restore", "whole.jsonl"]);
    for read in [&["impact"][..], &["log"], &["search", "moved clerk"], &["check"]] {
        assert_eq!(replica(read), sandbox.ok(read), "{read:?}");
    }

    sandbox.ok(&["erase", "person#1", "--reason", "asked", "--decisions"]);
    sandbox.refused(&["backup", "part.jsonl", "--since", "4"]);
    sandbox.ok(&["backup", "erased.jsonl"]);
    replica(&["restore", "erased.jsonl"]);
    assert!(!any_file_holds(&sandbox.dir().join("replica"), SECRET));
    replica(&["check"]);

    replica(&["grant", "ana", "hr"]);
    sandbox.load(&[row("a", "one")]);
    sandbox.load(&[row("a", "two")]);
    sandbox.ok(&["backup", "last.jsonl", "--since", "5"]);
    assert!(sandbox.refused(&["restore", "last.jsonl", "--store", "replica"]).contains("fork"));
}

#[test]
fn an_altered_or_cut_backup_restores_nothing() {
    let (sandbox, _) = with_a_secret();
    sandbox.ok(&["backup", "whole.jsonl"]);
    let whole = std::fs::read_to_string(sandbox.dir().join("whole.jsonl")).unwrap();
    let cut = whole.lines().take(3).collect::<Vec<_>>().join("\n");
    for bad in [
        whole.replace("clerk", "thief"),
        whole.replace("2019-01-01", "2018-01-01"),
        cut,
        whole[..500].into(),
    ] {
        sandbox.refused(&["restore", sandbox.write("bad.jsonl", bad), "--store", "replica"]);
        assert!(!sandbox.dir().join("replica/store.redb").exists());
    }
}

#[test]
fn no_view_retraction_or_erasure_lifts_a_restriction_from_a_decision() {
    let (sandbox, _) = with_a_secret();
    let playbook = sandbox.write("child.toml", COPIES.replace("person#1", "person#1.1"));
    let id = sandbox.ok(&["run", playbook])["id"].as_str().unwrap().to_string();
    sandbox.ok(&["show", &id, "--as", "ana"]);
    sandbox.ok(&["restrict", "person#1", "hr"]);
    sandbox.expect(1, &["show", &id, "--as", "ana", "--known", "1999-01-01"]);
    for change in [&["retract", "1"][..], &["erase", "person#1.1", "--reason", "asked"]] {
        sandbox.ok(change);
        sandbox.expect(1, &["show", &id, "--as", "ana"]);
    }
}
