//! Replay, and run directories: what they hold, and that no edit goes unnoticed.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Sandbox, example};

pub fn expense() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", &example("expense/evidence.jsonl")]);
    sandbox
}

pub fn decide(sandbox: &Sandbox, code: i32, more: &[&str]) -> Value {
    let run = ["run", &example("expense/playbook.toml"), "--set", "claim_id=EC-217"];
    sandbox.expect(code, &[&run, more].concat())
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

/// Every file under `dir`, by its path from there.
pub fn files(dir: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(dir).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            all.extend(
                files(&entry.path()).into_iter().map(|(path, it)| (format!("{name}/{path}"), it)),
            );
        } else {
            all.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    all
}

/// A directory as it was written, which a test can edit and put back.
pub struct Specimen<'a> {
    sandbox: &'a Sandbox,
    pub dir: PathBuf,
    pub files: BTreeMap<String, Vec<u8>>,
}

impl<'a> Specimen<'a> {
    pub fn new(sandbox: &'a Sandbox, reply: &Value) -> Self {
        let dir = sandbox.dir().join(text(&reply["run_dir"]));
        Self { sandbox, files: files(&dir), dir }
    }

    pub fn path(&self) -> &str {
        self.dir.to_str().unwrap()
    }

    pub fn replace(&self, path: &str, from: &str, to: &str) {
        let old = fs::read_to_string(self.dir.join(path)).unwrap();
        assert!(old.contains(from), "{path} has no {from}");
        fs::write(self.dir.join(path), old.replace(from, to)).unwrap();
    }

    pub fn redigest(&self) {
        let listed = files(&self.dir).into_iter().filter(|(path, _)| path != "manifest.json");
        let digests: Value =
            listed.map(|(path, it)| (path, format!("{:x}", Sha256::digest(it)))).collect();
        fs::write(self.dir.join("manifest.json"), format!("{digests:#}\n")).unwrap();
    }

    /// Requires that `verify` fails, puts the files back, and returns the first failure.
    #[track_caller]
    pub fn caught(&self) -> String {
        let report = self.sandbox.expect(1, &["verify", self.path()]);
        fs::remove_dir_all(&self.dir).unwrap();
        for (path, bytes) in &self.files {
            self.sandbox.write(self.dir.join(path).to_str().unwrap(), bytes);
        }
        text(&report["failures"][0]).into()
    }

    /// Alters and deletes each file in turn, and adds some, with and without new digests.
    pub fn no_edit_passes(&self) {
        for redigest in [false, true] {
            let caught = || {
                redigest.then(|| self.redigest());
                self.caught()
            };
            for (path, bytes) in self.files.iter().filter(|it| !redigest || it.0 != "manifest.json")
            {
                // DSSE leaves the white space of an envelope free.
                let more = if path.starts_with("signature") { b"x" } else { b" " };
                fs::write(self.dir.join(path), [bytes, &more[..]].concat()).unwrap();
                assert!(caught().contains(path.split('.').next().unwrap()), "{path}");
                fs::remove_file(self.dir.join(path)).unwrap();
                assert!(caught().contains("missing"), "{path}");
            }
            for path in ["notes.txt", ".hidden", "evidence/more.txt", "replay/trace.jsonl"] {
                self.sandbox.write(self.dir.join(path).to_str().unwrap(), "more");
                assert!(caught().contains("was added"), "{path}");
            }
        }
        self.redigest();
        self.sandbox.ok(&["verify", self.path()]);
    }
}

#[test]
fn a_decision_replays_after_corrections_and_changes_of_grants() {
    let sandbox = expense();
    sandbox.ok(&["restrict", "policy:P-17", "finance"]);
    sandbox.ok(&["grant", "ana", "finance"]);
    let run = decide(&sandbox, 0, &["--as", "ana"]);
    let id = &text(&run["id"])[..12];
    sandbox.load(&[
        json!({"address": "policy:P-17", "valid_from": "2026-04-01", "text": "Withdrawn."}),
    ]);
    sandbox.ok(&["revoke", "ana", "finance"]);
    sandbox.ok(&["grant", "ben", "finance"]);
    for command in ["replay", "verify"] {
        let report = sandbox.ok(&[command, id, "--as", "ben"]);
        assert_eq!((&report["ok"], &report["failures"]), (&json!(true), &json!([])));
        assert_eq!(report["replayed_fingerprint"], run["fingerprint"]);
    }
    for command in ["replay", "verify", "export"] {
        let unknown = sandbox.refused(&[command, "0123456789ab", "--as", "ana"]);
        assert_eq!(
            sandbox.refused(&[command, id, "--as", "ana"]),
            unknown.replace("0123456789ab", id)
        );
    }
}

#[test]
fn a_directory_stands_alone_and_holds_only_what_was_read() {
    let sandbox = expense();
    sandbox
        .load(&[json!({"address": "claim:EC-9", "valid_from": "2026-01-01", "text": "Unread."})]);
    let run = decide(&sandbox, 0, &["--artifacts-dir", "out"]);
    let specimen = Specimen::new(&sandbox, &run);
    let read = |path: &str| String::from_utf8(specimen.files[path].clone()).unwrap();
    assert_eq!(read("fingerprint.txt").trim(), run["fingerprint"]);
    assert!(read("answer.txt").contains(text(&run["answer"])));
    let evidence =
        Vec::from_iter(specimen.files.keys().filter(|path| path.starts_with("evidence/")));
    assert_eq!(evidence.len(), 4);
    assert!(evidence.iter().any(|path| read(path) == "Rail fare, one hotel night and one meal."));
    assert!(specimen.files.keys().all(|path| !read(path).contains("Unread")));

    fs::remove_dir_all(sandbox.dir().join(".knowable")).unwrap();
    let report = sandbox.ok(&["verify", specimen.path()]);
    assert_eq!((&report["id"], text(&report["authenticity"])), (&run["id"], "self-consistent"));
    let [trace, plan] =
        ["trace.jsonl", "plan.json"].map(|name| format!("{}/{name}", specimen.path()));
    sandbox.ok(&["verify", "--trace", &trace, "--plan", &plan, "--fail-on-verify"]);
    sandbox.expect(1, &["verify", "--trace", &trace, "--plan", sandbox.write("other.json", "{}")]);
    let report = sandbox.ok(&["replay", "--trace", &trace, "--fail-on-diff"]);
    assert_eq!(report["replayed_fingerprint"], run["fingerprint"]);
    assert_eq!(files(&specimen.dir), specimen.files);
}

#[test]
fn no_file_can_be_altered_deleted_or_added() {
    let sandbox = expense();
    Specimen::new(&sandbox, &decide(&sandbox, 0, &["--artifacts-dir", "out"])).no_edit_passes();
}

#[test]
fn the_earliest_broken_layer_comes_first() {
    let sandbox = expense();
    let specimen = Specimen::new(&sandbox, &decide(&sandbox, 0, &["--artifacts-dir", "out"]));
    let holds_cap = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("meal_cap_gbp");
    let policy = specimen.files.iter().find(|it| it.0.starts_with("evidence/") && holds_cap(it.1));
    let edits = [
        ("spec.json", "EC-217", "EC-218", "schema"),
        ("plan.json", "OVER_CAP", "ANY_CAP", "plan"),
        (policy.unwrap().0, "35.00", "95.00", "evidence"),
        ("trace.jsonl", "£325.40 may be", "£328.40 may be", "claims"),
        ("verify.json", "\"passed\": true", "\"passed\": false", "claims"),
        ("trace.jsonl", "No. Reimburse", "Yes. Reimburse", "outcome"),
        ("answer.txt", "325.40", "328.40", "outcome"),
        ("provenance/record.json", "No. Reimburse", "Yes. Reimburse", "digests"),
        ("provenance/record.json", "\"version\": 1", "\"version\": 2", "digests"),
    ];
    for (path, from, to, layer) in edits {
        specimen.replace(path, from, to);
        sandbox.expect(1, &["replay", specimen.path()]);
        assert!(specimen.caught().starts_with("digests: "), "{path}");
        specimen.replace(path, from, to);
        specimen.redigest();
        let first = specimen.caught();
        assert!(first.starts_with(layer), "{path}: {first}");
    }
    specimen.replace("provenance/record.json", "No. Reimburse £325", "Yes. Reimburse £325");
    let shown = sandbox.run(&["replay", specimen.path()]).stdout;
    assert!(shown.contains("outcome.answer: [-Yes.-] {+No.+}"), "{shown}");
}

#[test]
fn a_path_that_escapes_is_refused() {
    let sandbox = expense();
    let specimen = Specimen::new(&sandbox, &decide(&sandbox, 0, &["--artifacts-dir", "out"]));
    let outside =
        sandbox.dir().join(sandbox.write("out/beside.txt", &specimen.files["answer.txt"]));
    let digest = format!("{:x}", Sha256::digest(&specimen.files["answer.txt"]));
    for path in ["../beside.txt", "evidence/../../beside.txt", outside.to_str().unwrap()] {
        specimen.replace("manifest.json", "{", &format!("{{\n  {path:?}: {digest:?},"));
        assert!(specimen.caught().contains("escapes the directory"), "{path}");
    }
    #[cfg(unix)]
    {
        fs::remove_file(specimen.dir.join("answer.txt")).unwrap();
        std::os::unix::fs::symlink(&outside, specimen.dir.join("answer.txt")).unwrap();
        assert!(specimen.caught().contains("answer.txt is a link"));
    }
}

#[test]
fn nothing_is_overwritten() {
    let sandbox = expense();
    let [first, second] = [(); 2].map(|()| decide(&sandbox, 0, &["--artifacts-dir", "out"]));
    assert_ne!(first["run_dir"], second["run_dir"]);
    let export = || sandbox.ok(&["export", text(&first["id"]), "--artifacts-dir", "out"]);
    assert_eq!(export()["run_dir"], first["run_dir"]);

    let specimen = Specimen::new(&sandbox, &first);
    fs::write(specimen.dir.join("answer.txt"), "edited").unwrap();
    assert_eq!(Specimen::new(&sandbox, &export()).files, specimen.files);
    assert_eq!(files(&specimen.dir)["answer.txt"], b"edited");
    assert_eq!(fs::read_dir(sandbox.dir().join("out")).unwrap().count(), 3);
}

#[test]
fn a_withheld_decision_verifies_as_withheld() {
    let sandbox = expense();
    let proposal = example("expense/bad-proposal.json");
    let run = decide(&sandbox, 1, &["--proposal", &proposal, "--artifacts-dir", "out"]);
    assert_eq!(sandbox.ok(&["verify", text(&run["run_dir"])])["disposition"], "REJECT");
    sandbox.expect(1, &["verify", text(&run["run_dir"]), "--require-accept"]);
}

#[test]
fn a_directory_that_cannot_be_written_seals_nothing() {
    let sandbox = expense();
    let before = sandbox.ok(&["log"]);
    let (playbook, file) = (example("expense/playbook.toml"), sandbox.write("file", ""));
    sandbox.refused(&["run", &playbook, "--set", "claim_id=EC-217", "--artifacts-dir", file]);
    assert_eq!(sandbox.ok(&["log"]), before);
    sandbox.refused(&["run", &playbook, "--artifacts-dir", "new/runs"]);
    assert!(!sandbox.dir().join("new").exists());
}
