//! What is private by default: files, hidden wording, and all that a token does not name.

use serde_json::json;

use crate::{
    server_support::Served,
    support::{Sandbox, files},
};

#[test]
fn a_parameter_shows_nothing_of_a_hidden_or_erased_basis() {
    let sandbox = Sandbox::new();
    sandbox.load(&[
        json!({"address": "Initech#1", "valid_from": "2020-01-01", "text": "Five.", "labels": ["deal"]}),
        json!({"address": "pool", "valid_from": "2020-01-01", "data": {"n": 5}, "derived_from": ["Initech#1"]}),
    ]);
    let pin = &sandbox.ok(&["get", "pool"])["passages"][0]["derived_from"][0];
    let hash = pin["wording"].as_str().unwrap();
    let playbook =
        sandbox.write("p.toml", "name = 'p'\nevidence.it.get = '\"pool\"'\nanswer = 'Read.'");
    let run = sandbox.expect(1, &["run", playbook, "--as", "eve"]);
    let id = run["id"].as_str().unwrap();
    for read in [&["get", "pool"][..], &["history", "pool"], &["show", id], &["replay", id]] {
        let shown = sandbox.ok(&[read, &["--as", "eve"]].concat()).to_string();
        assert!(!shown.contains("Initech") && !shown.contains(hash), "{shown}");
    }
    sandbox.ok(&["erase", "Initech#1", "--reason", "asked"]);
    assert!(!sandbox.ok(&["get", "pool"]).to_string().contains(hash));
}

#[test]
fn a_new_token_expires_loads_nothing_and_has_a_rate() {
    let sandbox = Sandbox::new();
    let made = sandbox.ok(&["token", "create", "bot", "--role", "write"]);
    assert!(made["expires"].is_string(), "{made}");
    let soon = time::OffsetDateTime::now_utc() + time::Duration::seconds(2);
    let soon = soon.format(&time::format_description::well_known::Rfc3339).unwrap();
    let brief = sandbox.ok(&["token", "create", "ana", "--expires", &soon]);
    let (bot, served) =
        (made["token"].as_str().unwrap(), Served::start(&sandbox, &["--rate-limit", "3"]));
    let row = json!({"address": "P#1", "valid_from": "2020-01-01", "text": "Mine."});
    served.ask(bot, "POST /v1/loads", row).json(403);
    served.ask(bot, "POST /v1/runs", json!({"playbook": "name = 'p'\nanswer = 'Yes.'"})).json(200);
    assert!((0..9).any(|_| served.ask(bot, "GET /v1/whoami", "").status == 429));
    std::thread::sleep(std::time::Duration::from_secs(2));
    served.ask(brief["token"].as_str().unwrap(), "GET /v1/whoami", "").json(401);
}

#[cfg(unix)]
#[test]
fn files_are_private_until_the_store_is_shared_and_then_stay_shared() {
    use std::{fs, os::unix::fs::PermissionsExt, path::Path};

    let sandbox = Sandbox::new();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o077;
    let row = |at| json!({"address": format!("S#{at}"), "valid_from": "2020-01-01", "text": format!("word{at}")});
    sandbox.load(&Vec::from_iter((0..300).map(row)));
    sandbox.ok(&["dump", "dumped"]);
    let playbook = sandbox.write("p.toml", "name = 'p'\nanswer = 'Yes.'");
    let run = sandbox.ok(&["run", playbook, "--artifacts-dir", "runs"]);
    let store = sandbox.dir().join(".knowable");
    for dir in [".knowable", "dumped", run["run_dir"].as_str().unwrap()] {
        assert_eq!(mode(&sandbox.dir().join(dir)), 0, "{dir}");
    }
    assert!(
        std::process::Command::new("chmod")
            .args(["-R", "g+rwX"])
            .arg(&store)
            .status()
            .unwrap()
            .success()
    );
    sandbox.ok(&["erase", "S#1", "--reason", "asked"]);
    sandbox.ok(&["reindex"]);
    for file in files(&store) {
        assert_eq!(mode(&file), 0o060, "{file:?}");
    }
}
