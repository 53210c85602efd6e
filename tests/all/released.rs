//! What each released format stored still opens, verifies and replays. `tests/released` has a
//! specimen of each, which is never changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::Read,
    path::Path,
};

use serde_json::Value;

use crate::support::{Sandbox, files, strings};

const FORMATS: [u32; 1] = [1];

/// A directory that holds a specimen unpacked, with its store as the nearest one.
pub fn specimen(format: u32) -> Sandbox {
    let sandbox = Sandbox::empty();
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/released/{format}"));
    for file in files(&dir) {
        let name = file.strip_prefix(&dir).unwrap().to_str().unwrap();
        let mut bytes = fs::read(&file).unwrap();
        if name.ends_with(".gz") {
            let packed = std::mem::take(&mut bytes);
            flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut bytes).unwrap();
        }
        let name = name.trim_end_matches(".gz").replace("store.redb", ".knowable/store.redb");
        sandbox.write(&name, bytes);
    }
    sandbox
}

/// The ids of a specimen's records, by the names that it was made with.
pub fn ids(specimen: &Sandbox) -> BTreeMap<String, String> {
    let text = fs::read_to_string(specimen.dir().join("ids.txt")).unwrap();
    let pairs = text.lines().map(|line| line.split_once(' ').unwrap());
    pairs.map(|(name, id)| (name.into(), id.into())).collect()
}

#[test]
fn the_specimen_holds_every_kind_of_record_that_the_format_names() {
    let backup = fs::read_to_string(specimen(1).dir().join("backup.jsonl")).unwrap();
    let kind = |line: &str| {
        let line: Value = serde_json::from_str(line).unwrap();
        let record: Value = serde_json::from_str(line["record"]["bytes"].as_str()?).unwrap();
        record["kind"].as_str().map(String::from)
    };
    let format = include_str!("../../formats/log.md");
    let table = format.split("| Kind | Body |").nth(1).unwrap();
    let rows = table.lines().skip(2).take_while(|line| line.starts_with('|'));
    let named = rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2));
    // A kind that came later is a requirement.
    let named = named.filter(|kind| !format.contains(&format!(" `{kind}` record |")));
    assert_eq!(
        BTreeSet::from_iter(backup.lines().filter_map(kind)),
        named.map(String::from).collect()
    );
}

fn assert_whole(sandbox: &Sandbox) {
    sandbox.ok(&["check"]);
    sandbox.ok(&["verify", "checkpoint.json", "--trust", "key.pub"]);
    let decisions = strings(&sandbox.ok(&["decisions"])["manifests"], "id");
    let sealed = ids(sandbox).into_iter().filter(|(name, _)| name != "envelope");
    for id in BTreeSet::from_iter(sealed.map(|(_, id)| id).chain(decisions)) {
        sandbox.ok(&["replay", &id]);
        sandbox.ok(&["verify", &id, "--checkpoint", "checkpoint.json"]);
    }
    let text = |flags: &[&str]| sandbox.text(&[&["--valid", "2026-07-14"], flags].concat());
    assert!(text(&["Travel rules § 4.2"]).unwrap().contains("£40"));
    assert!(text(&["Handbook#4.2", "--known", "2026-04-30"]).unwrap().contains("£35"));
    assert!(text(&["Règlement"]).unwrap().contains("registre"));
    assert!(text(&["Pay", "--as", "ana"]).is_some());
    assert_eq!(text(&["Ordnung", "--as", "ana"]), None);
    assert!(sandbox.run(&["get", "person:7", "--json"]).stdout.contains("erased"));
    assert!(sandbox.refused(&["erase", "Handbook", "--reason", "test"]).contains("an audit"));
}

#[test]
fn a_released_store_opens_verifies_replays_and_takes_more() {
    for sandbox in FORMATS.map(specimen) {
        assert_whole(&sandbox);
        sandbox.ok(&["correct", "note", "--text", "Written by a later release."]);
        sandbox.ok(&["reindex"]);
        sandbox.ok(&["check"]);
        sandbox.ok(&["verify", "checkpoint.json", "--trust", "key.pub"]);
    }
}

#[test]
fn a_released_backup_restores() {
    for sandbox in FORMATS.map(specimen) {
        fs::remove_dir_all(sandbox.dir().join(".knowable")).unwrap();
        sandbox.ok(&["restore", "backup.jsonl", "--store", ".knowable"]);
        assert_whole(&sandbox);
    }
}

#[test]
fn released_run_directories_and_proofs_verify_without_a_store() {
    for sandbox in FORMATS.map(specimen) {
        fs::remove_dir_all(sandbox.dir().join(".knowable")).unwrap();
        let runs = Vec::from_iter(fs::read_dir(sandbox.dir().join("runs")).unwrap().flatten());
        assert_eq!(runs.len(), 2);
        for run in runs.iter().map(|run| run.path()) {
            sandbox.ok(&["verify", run.to_str().unwrap(), "--trust", "key.pub"]);
            sandbox.ok(&["replay", run.to_str().unwrap()]);
        }
        sandbox.ok(&[
            "verify",
            "proof.json",
            "--checkpoint",
            "checkpoint.json",
            "--trust",
            "key.pub",
        ]);
    }
}
