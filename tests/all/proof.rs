//! Keys, signed directories, checkpoints, and proofs of inclusion and consistency.

use std::fs;

use serde_json::{Value, json};

use crate::{
    rundir::{Specimen, decide, expense, files, text},
    support::Sandbox,
};

/// Adds enough records that proofs need the subtrees that the store keeps.
fn grow(sandbox: &Sandbox, source: &str, rows: usize) {
    let row = |n| json!({"address": format!("{source}#{n}"), "valid_from": "2026-01-01", "text": "More."});
    sandbox.load(&Vec::from_iter((0..rows).map(row)));
}

fn with_keys() -> Sandbox {
    let sandbox = expense();
    sandbox.ok(&["keygen", "ours"]);
    sandbox.ok(&["keygen", "theirs"]);
    sandbox
}

fn first_failure(sandbox: &Sandbox, args: &[&str]) -> String {
    text(&sandbox.expect(1, args)["failures"][0]).into()
}

#[test]
fn a_private_key_is_private_and_never_overwritten() {
    let sandbox = with_keys();
    assert!(sandbox.refused(&["keygen", "ours"]).contains("exists already"));
    assert!(
        sandbox.refused(&["checkpoint", "--sign", "ours.pub"]).contains("no Ed25519 private key")
    );
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let path = sandbox.dir().join("ours");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        fs::set_permissions(path, fs::Permissions::from_mode(0o644)).unwrap();
        assert!(sandbox.refused(&["checkpoint", "--sign", "ours"]).contains("chmod 600"));
    }
}

#[test]
fn only_a_trusted_signature_makes_a_directory_authentic() {
    let sandbox = with_keys();
    let plain = decide(&sandbox, 0, &["--artifacts-dir", "out"]);
    let signed = sandbox.ok(&["export", text(&plain["id"]), "--sign", "ours"]);
    assert_eq!(sandbox.ok(&["export", text(&plain["run_dir"]), "--sign", "ours"]), signed);
    let (plain, signed) = (text(&plain["run_dir"]), text(&signed["run_dir"]));
    assert_eq!(sandbox.ok(&["verify", signed])["authenticity"], "self-consistent");
    let report = sandbox.ok(&["verify", signed, "--trust", "theirs.pub", "--trust", "ours.pub"]);
    assert_eq!(report["authenticity"], "authentic");
    assert!(
        first_failure(&sandbox, &["verify", signed, "--trust", "theirs.pub"])
            .contains("not trusted")
    );
    assert!(
        first_failure(&sandbox, &["verify", plain, "--trust", "ours.pub"]).contains("not signed")
    );
}

#[test]
fn no_file_of_a_signed_directory_can_be_altered_deleted_or_added() {
    let sandbox = with_keys();
    Specimen::new(&sandbox, &decide(&sandbox, 0, &["--sign", "ours"])).no_edit_passes();
}

#[test]
fn a_signature_holds_for_no_other_run_and_no_other_key() {
    let sandbox = with_keys();
    let run = decide(&sandbox, 0, &["--sign", "ours"]);
    let specimen = Specimen::new(&sandbox, &run);
    let others = [
        decide(&sandbox, 0, &["--sign", "ours"]),
        sandbox.ok(&["export", text(&run["id"]), "--sign", "theirs"]),
    ];
    for other in others {
        let signature = &Specimen::new(&sandbox, &other).files["signature.dsse.json"];
        fs::write(specimen.dir.join("signature.dsse.json"), signature).unwrap();
        specimen.redigest();
        assert!(specimen.caught().starts_with("signature: "));
    }
}

#[test]
fn proofs_are_checked_with_no_store() {
    let sandbox = with_keys();
    grow(&sandbox, "A", 40);
    sandbox.ok(&["checkpoint", "--sign", "ours", "--out", "old.json"]);
    let run = decide(&sandbox, 0, &[]);
    let id = text(&run["id"]);
    grow(&sandbox, "B", 100);
    sandbox.ok(&["checkpoint", "--sign", "ours", "--out", "new.json"]);
    sandbox.ok(&["verify", "old.json", "--trust", "ours.pub"]);
    sandbox.ok(&["verify", id, "--checkpoint", "new.json", "--trust", "ours.pub"]);
    sandbox.ok(&["check"]);
    assert!(sandbox.refused(&["prove", id, "--to", "old.json"]).contains("later checkpoint"));
    sandbox.expect(1, &["prove", "new.json", "--to", "old.json"]);
    let proofs = [(id, "new.json"), ("old.json", "old.json")]
        .map(|(from, held)| (sandbox.ok(&["prove", from, "--to", "new.json"]), held));

    fs::remove_dir_all(sandbox.dir().join(".knowable")).unwrap();
    for (mut proof, held) in proofs {
        let verify = |code, proof: &Value, held, key| {
            let file = sandbox.write("proof.json", proof.to_string());
            sandbox.expect(code, &["verify", file, "--checkpoint", held, "--trust", key])
        };
        assert_eq!(verify(0, &proof, held, "ours.pub")["authenticity"], "authentic");
        verify(1, &proof, held, "theirs.pub");
        verify(1, &proof, if held == "old.json" { "new.json" } else { "old.json" }, "ours.pub");
        proof["path"].as_array_mut().unwrap().swap(1, 2);
        verify(1, &proof, held, "ours.pub");
    }
}

#[test]
fn an_old_checkpoint_shows_a_rewritten_history() {
    let sandbox = with_keys();
    let store = sandbox.dir().join(".knowable");
    let backup = files(&store);
    decide(&sandbox, 0, &[]);
    sandbox.ok(&["checkpoint", "--sign", "ours", "--out", "held.json"]);

    // The owner restores a backup, so that the decision never happened, and carries on.
    fs::remove_dir_all(&store).unwrap();
    backup.iter().for_each(|(path, bytes)| _ = sandbox.write(&format!(".knowable/{path}"), bytes));
    assert!(first_failure(&sandbox, &["verify", "held.json"]).contains("cut short"));
    grow(&sandbox, "A", 5);
    sandbox.ok(&["check"]);
    sandbox.ok(&["checkpoint", "--sign", "ours", "--out", "new.json"]);
    let commands: [&[&str]; 3] = [
        &["verify", "held.json"],
        &["verify", "new.json", "--checkpoint", "held.json"],
        &["prove", "held.json", "--to", "new.json"],
    ];
    for command in commands {
        assert!(first_failure(&sandbox, command).contains("rewritten"), "{command:?}");
    }
    sandbox.ok(&["init", "--store", "other"]);
    assert!(
        first_failure(&sandbox, &["verify", "held.json", "--store", "other"])
            .contains("is of store")
    );
}

#[test]
fn an_envelope_may_have_other_signatures_unknown_fields_and_no_key_id() {
    let sandbox = with_keys();
    let mut envelope = sandbox.ok(&["checkpoint", "--sign", "ours"]);
    let ours = envelope["signatures"][0]["sig"].clone();
    let other = serde_json::json!({"keyid": "another", "sig": "AAAA"});
    envelope["signatures"] = serde_json::json!([other, {"sig": ours, "note": 1}]);
    envelope["note"] = "more".into();
    sandbox.ok(&["verify", sandbox.write("c.json", envelope.to_string()), "--trust", "ours.pub"]);
    envelope["signatures"] = serde_json::json!([other]);
    sandbox.expect(
        1,
        &["verify", sandbox.write("c.json", envelope.to_string()), "--trust", "ours.pub"],
    );
}
