//! The HTTP API and its guards, against the real binary.

use std::io::{Read, Write};

use serde_json::{Value, json};

use crate::{
    server_support::{Heard, Served, token},
    support::{Sandbox, example, strings},
};

fn row(address: &str, text: &str) -> Value {
    json!({"address": address, "valid_from": "2026-01-01", "text": text})
}

fn file(path: &str) -> String {
    std::fs::read_to_string(example(path)).unwrap()
}

#[test]
fn the_first_start_alone_prints_the_owners_link() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, &[]);
    let secret = served.started["sign_in"].as_str().unwrap().split_once("token=").unwrap().1;
    assert!(served.host.starts_with("127.0.0.1:"));
    assert_eq!(
        served.get(secret, "/v1/whoami"),
        json!({"name": null, "role": "write", "grants": []})
    );
    assert_eq!(Served::start(&sandbox, &[]).started["sign_in"], Value::Null);
}

#[test]
fn tokens_are_hashed_private_and_revoked_at_once() {
    let sandbox = Sandbox::new();
    let (ana, bo) = (token(&sandbox, "ana", "read"), token(&sandbox, "bo", "review"));
    let stored = std::fs::read(sandbox.dir().join(".knowable/store.redb")).unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains(&ana));
    let id = sandbox.ok(&["token", "list"])["tokens"][1]["id"].as_str().unwrap().to_string();
    assert_eq!(sandbox.ok(&["show", &id])["kind"], "token");
    sandbox.expect(1, &["show", &id, "--as", "ana"]);
    assert_eq!(sandbox.ok(&["log", "--as", "ana"])["commits"].as_array().unwrap().len(), 1);

    let served = Served::start(&sandbox, &[]);
    let (cookie, _) = served.sign_in(&ana);
    for (line, operation) in served.operations() {
        let line = line.replace("{id}", "abcd");
        assert_eq!(served.send(&line, &[], "").status, 401, "{line}");
        assert_eq!(served.send(&line, &[&cookie], "").status, 401, "{line}");
        assert_eq!(served.ask("knw_wrong", &line, "").status, 401, "{line}");
        let needs = |role| operation["description"].as_str().unwrap().contains(role);
        let (needs_write, needs_review) = (needs("write"), needs("review"));
        assert_eq!(
            served.ask(&ana, &line, "").status == 403,
            needs_write || needs_review,
            "{line}"
        );
        assert_eq!(served.ask(&bo, &line, "").status == 403, needs_write, "{line}");
    }
    assert_eq!(served.send("GET /v1/unknown", &[], "").status, 401);

    sandbox.ok(&["token", "revoke", "ana"]);
    assert_eq!(served.ask(&ana, "GET /v1/whoami", "").status, 401);
    assert_eq!(served.send("GET /", &[&cookie], "").status, 401);
    assert_eq!(served.get(&bo, "/v1/whoami")["name"], "bo");
    assert!(sandbox.refused(&["token", "revoke", "nobody"]).contains("no token"));
    sandbox.ok(&["check"]);
}

#[test]
fn a_correction_is_loaded_traced_and_closed_in_the_shapes_of_the_command_line() {
    let sandbox = Sandbox::new();
    let ana = token(&sandbox, "ana", "write");
    let served = Served::start(&sandbox, &[]);
    let post =
        |target: &str, body: String| served.ask(&ana, &format!("POST {target}"), body).json(200);
    let edition = "/v1/loads?source=Handbook&effective=2026-04-01&published=";
    assert_eq!(
        post(&format!("{edition}2026-03-10"), file("handbook/handbook-2026.md"))["removed"],
        0
    );
    assert_eq!(post("/v1/loads", file("handbook/parameters.jsonl"))["added"], 2);
    let run = json!({"playbook": file("handbook/playbook.toml"), "input": {"kind": "meal", "gbp": 38.5}, "key": "k"});
    let manifest = post("/v1/runs?valid=2026-07-14", run.to_string());
    assert_eq!(
        (&manifest["decision"], &manifest["values"]["excess"]),
        (&json!("PARTIAL"), &json!("3.50"))
    );
    assert_eq!(post("/v1/runs?valid=2026-07-14", run.to_string())["id"], manifest["id"]);
    let id = manifest["id"].as_str().unwrap();
    assert_eq!(
        post(&format!("{edition}2026-05-05"), file("handbook/handbook-2026-erratum.md"))["changed"],
        1
    );
    post("/v1/loads", file("handbook/restated.jsonl"));

    for (target, args) in [
        ("passages?address=Handbook#4&known=2026-04-30", "get Handbook#4 --known 2026-04-30"),
        ("search?q=meal", "search meal"),
        ("history?address=cap:meal", "history cap:meal"),
        ("diff?address=Handbook&from_known=2026-04-30", "diff Handbook --from-known 2026-04-30"),
        ("sources", "ls"),
        ("log", "log"),
        ("decisions", "decisions"),
        ("impact", "impact"),
        (&format!("decisions/{id}"), &format!("show {id}")),
        (&format!("decisions/{id}/hindsight"), &format!("hindsight {id}")),
        (&format!("decisions/{id}/replay"), &format!("replay {id}")),
        (&format!("decisions/{id}/prov"), &format!("export {id} --prov")),
    ] {
        let told = sandbox.ok(&Vec::from_iter(args.split(' ').chain(["--as", "ana"])));
        let answered = served.get(&ana, &format!("/v1/{target}"));
        for (key, value) in told.as_object().unwrap() {
            assert_eq!(&answered[key], value, "{key} of {target}");
        }
    }
    sandbox.ok(&["impact", "--csv", "impact.csv"]);
    let csv = std::fs::read(sandbox.dir().join("impact.csv")).unwrap();
    assert_eq!(served.ask(&ana, "GET /v1/impact.csv", "").body, csv);
    let zipped = served.ask(&ana, &format!("GET /v1/decisions/{id}/export"), "").body;
    zip::ZipArchive::new(std::io::Cursor::new(zipped)).unwrap().extract(sandbox.dir()).unwrap();
    sandbox.ok(&["verify", &format!("./{}", &id[..16])]);

    assert_eq!(served.get(&ana, "/v1/impact?open=true&outcome=changed")["total"], 1);
    let close = json!({"ids": [id], "action": "supersede", "reason": "erratum"});
    assert_eq!(post("/v1/closings", close.to_string())["closings"][0]["by"], "ana");
    assert_eq!(served.get(&ana, "/v1/impact?open=true")["total"], 0);
}

#[test]
fn a_token_loads_only_its_sources_whatever_the_store_holds() {
    let sandbox = Sandbox::new();
    let create = ["token", "create", "ana", "--source", "P", "--source", "claim:*", "--role"];
    assert!(sandbox.refused(&[&create[..], &["read"]].concat()).contains("only the role write"));
    let made = sandbox.ok(&[&create[..], &["write"]].concat());
    let served = Served::start(&sandbox, &[]);
    let load = |query: &str, body: String| {
        served.ask(made["token"].as_str().unwrap(), &format!("POST /v1/loads?{query}"), body)
    };
    let own = format!("{}\n{}", row("P#1", "Mine."), row("claim:7", "Mine."));
    assert_eq!(load("key=k", own.clone()).json(200)["added"], 2);
    assert_eq!(load("key=k", own).json(200)["written"], false);

    let repeal = json!({"address": "PQ#1", "valid_from": "2026-01-01", "repeal": true});
    let refusals = || {
        [
            load("", format!("{}\n{}", row("P#1", "Changed."), row("PQ#1", "Mine."))),
            load("", repeal.to_string()),
            load("source=PQ&effective=2026-01-01", "# 1 Mine\n\nWords.".into()),
        ]
        .map(|heard| heard.json(403))
    };
    let while_absent = refusals();
    sandbox.load(&[row("PQ#1", "Secret.")]);
    sandbox.ok(&["restrict", "PQ#1", "legal"]);
    assert_eq!(refusals(), while_absent);
    assert_eq!(sandbox.text(&["PQ#1"]).as_deref(), Some("Secret."));
    assert_eq!(sandbox.text(&["P#1"]).as_deref(), Some("Mine."));
}

#[test]
fn an_inquiry_is_pinned_and_ends_in_a_declared_manifest() {
    let sandbox = Sandbox::new();
    sandbox.load(&[row("P#1", "Keep logs for 30 days.")]);
    let (ana, bo) = (token(&sandbox, "ana", "write"), token(&sandbox, "bo", "write"));
    let served = Served::start(&sandbox, &[]);
    let open = || {
        let opened = served.ask(&ana, "POST /v1/inquiries", "").json(200);
        format!("POST /v1/inquiries/{}", opened["id"].as_str().unwrap())
    };
    let at = open();
    sandbox.load(&[row("P#1", "Keep logs for 90 days.")]);
    let read = served.ask(&ana, &format!("{at}/passages?address=P#1"), "").json(200);
    assert_eq!(strings(&read["passages"], "text"), ["Keep logs for 30 days."]);
    assert_eq!(served.ask(&ana, &format!("{at}/search?q=90"), "").json(200)["hits"], json!([]));
    assert_eq!(served.ask(&bo, &format!("{at}/search?q=logs"), "").status, 404);

    let mut seal = json!({"name": "rag", "disposition": "ACCEPT", "answer": "30 days",
        "values": {"days": 30}, "checks": [{"id": "quoted", "passed": false}]});
    assert_eq!(served.ask(&ana, &format!("{at}/seal"), &seal).status, 400);
    seal["checks"][0]["passed"] = true.into();
    let manifest = served.ask(&ana, &format!("{at}/seal"), &seal).json(200);
    assert_eq!(
        (&manifest["declared"], &manifest["values"]),
        (&json!(true), &json!({"days": "30"}))
    );
    assert_eq!(served.ask(&ana, &format!("{at}/seal"), &seal).status, 404);
    assert_eq!(
        sandbox.ok(&["show", manifest["id"].as_str().unwrap()])["reads"].as_array().unwrap().len(),
        2
    );
    assert_eq!(sandbox.ok(&["impact"])["manifests"][0]["id"], manifest["id"]);

    let at = open();
    sandbox.ok(&["restrict", "P#1", "legal"]);
    assert_eq!(served.ask(&ana, &format!("{at}/passages?address=P#1"), "").status, 409);
}

#[test]
fn lists_are_paged_and_bad_requests_are_told_why() {
    let sandbox = Sandbox::new();
    sandbox.load(&[row("P#1", "a"), row("P#2", "b"), row("P#3", "c")]);
    let ana = token(&sandbox, "ana", "write");
    let served = Served::start(&sandbox, &["--max-upload", "1", "--time-limit", "3"]);
    let bearer = format!("Authorization: Bearer {ana}");
    let stalled = served.begin("POST /v1/loads", &[&bearer, "Content-Length: 9"], "{");
    let first = served.get(&ana, "/v1/passages?address=P&limit=2");
    assert_eq!((&first["total"], &first["next"]), (&json!(3), &json!(2)));
    let rest = served.get(&ana, "/v1/passages?address=P&limit=2&offset=2");
    assert_eq!(
        (strings(&rest["passages"], "text"), &rest["next"]),
        (vec!["c".into()], &Value::Null)
    );
    assert_eq!(served.get(&ana, "/v1/passages?address=Q")["passages"], json!([]));

    let document = sandbox.dir().join(sandbox.write("private.md", "# 1 Private\n\nWords."));
    let plan =
        format!("file,standard,version,effective_from\n{},S,1,2026-01-01\n", document.display());
    for (line, body, status, cause) in [
        ("GET /v1/passages?address=P&vaild=2020-01-01", "", 400, "`vaild` means nothing"),
        ("GET /v1/passages?address=P&valid=soon", "", 400, "valid: "),
        ("GET /v1/passages?address=P&limit=0", "", 400, "limit: "),
        ("GET /v1/passages", "", 400, "`address` is missing"),
        ("GET /v1/runs", "", 405, "POST"),
        ("POST /v1/runs", "[", 400, "the body"),
        ("POST /v1/runs", r#"{"playbook": "playbook.toml"}"#, 400, "playbook"),
        ("POST /v1/loads?format=csv", &plan, 400, "upload: a plan names other files"),
        ("POST /v1/loads", r#"{"address": "P#4"}"#, 400, "upload"),
    ] {
        let error = served.ask(&ana, line, body).json(status)["error"].to_string();
        assert!(error.contains(cause) && !error.contains("/upload"), "{line} gave {error}");
    }
    assert_eq!(
        served.send("POST /v1/loads", &[&bearer, "Content-Length: 1048577"], "").status,
        413
    );
    assert_eq!(served.send(&format!("GET /{}", "a".repeat(40_000)), &[], "").status, 431);
    assert_eq!(Heard::read(stalled).status, 408);
}

#[test]
fn pages_refuse_other_sites_and_show_stored_text_as_text() {
    let sandbox = Sandbox::new();
    let markup = "<script>alert(1)</script> \"><img src=x>";
    sandbox.load(&[row("P#<img>", markup)]);
    let ana = token(&sandbox, "ana", "review");
    let served = Served::start(&sandbox, &["--allow-host", "audit.example"]);
    let (cookie, proof) = served.sign_in(&ana);
    for target in [
        "/read?address=P",
        "/search?q=script",
        "/history?address=P",
        "/compare?address=P&from=2020-01-01",
    ] {
        let heard = served.send(&format!("GET {target}"), &[&cookie], "");
        let page = heard.text();
        assert!(
            page.contains("alert(1)&lt;/") && heard.head.contains("script-src 'self'"),
            "{page}"
        );
        assert!(
            !["<script>", "<img>", "<img src=x"].iter().any(|tag| page.contains(tag)),
            "{page}"
        );
    }
    assert_eq!(served.send("GET /", &[&cookie, "Host: other.example"], "").status, 403);
    assert_eq!(served.send("GET /", &[&cookie, "Host: audit.example:443"], "").status, 200);
    let onward = served.send(&format!("GET /signin?token={ana}&next=//other.example"), &[], "");
    assert!(onward.head.contains("Location: /\r\n"));
    let lured =
        served.send(&format!("GET /signin?token={ana}"), &["Sec-Fetch-Site: cross-site"], "");
    assert!(!lured.head.contains("Set-Cookie"));

    let (form, other) = (format!("proof={proof}"), format!("proof={}", served.sign_in(&ana).1));
    let sign_out =
        |header: &str, form: &str| served.send("POST /signout", &[&cookie, header], form).status;
    let own = format!("Origin: http://{}", served.host);
    assert_eq!([sign_out(&own, ""), sign_out(&own, &other)], [403, 403]);
    assert_eq!(sign_out("Origin: http://other.example", &form), 403);
    assert_eq!(sign_out("Sec-Fetch-Site: same-site", &form), 403);
    assert_eq!([sign_out(&own, &form), sign_out(&own, &form)], [303, 401]);
}

#[test]
#[cfg(unix)]
fn stopping_finishes_the_request_in_hand() {
    let sandbox = Sandbox::new();
    let ana = token(&sandbox, "ana", "write");
    let mut served = Served::start(&sandbox, &[]);
    let body = row("P#1", "Late.").to_string();
    let (bearer, length) =
        (format!("Authorization: Bearer {ana}"), format!("Content-Length: {}", body.len()));
    let mut stream =
        served.begin("POST /v1/loads", &[&bearer, &length, "Expect: 100-continue"], "");
    stream.read_exact(&mut [0; b"HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    let mut idle = served.begin("GET /v1/whoami", &[&bearer, "Connection: keep-alive"], "");
    assert_eq!(Heard::next(&mut idle).status, 200);
    let stop = format!("kill -TERM {}", served.child.id());
    assert!(std::process::Command::new("sh").args(["-c", &stop]).status().unwrap().success());
    assert_eq!(idle.read(&mut [0]).unwrap(), 0, "an idle connection is closed");
    stream.write_all(body.as_bytes()).unwrap();
    assert_eq!(Heard::read(stream).json(200)["added"], 1);
    assert_eq!(served.child.wait().unwrap().code(), Some(0));
    assert_eq!(sandbox.text(&["P#1"]).as_deref(), Some("Late."));
}
