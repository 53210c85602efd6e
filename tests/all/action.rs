//! `plan`, `act` and `trace`, with shell commands as tools.
#![cfg(unix)]

use std::{io::Write, process::Stdio};

use serde_json::{Value, json};

use crate::support::{Sandbox, example, strings};

const KNOWABLE: &str = env!("CARGO_BIN_EXE_knowable");
const CLEAR: &str = r#"echo '"clear"'"#;
const DISPATCH: &str = "[action.north]
effect = { call = 'send', arguments = { route = '\"north\"' } }
read_back = { call = 'position', expect = 'result.route = \"north\"' }";

fn bridge() -> String {
    std::fs::read_to_string(example("bridge/problem.toml")).unwrap()
}

/// The bridge, with its threshold held in the store.
pub fn governed() -> String {
    bridge().replace(">= 0.7\"", ">= policy.data.least\"\naddress = 'policy:B-1'")
}

pub fn policy(least: f64) -> Value {
    json!({"address": "policy:B-1", "valid_from": "2020-01-01", "data": {"least": least}})
}

pub fn tool(name: &str, script: &str) -> String {
    format!("[tool.{name}]\ncommand = ['sh', '-c', {}]\n", json!(script))
}

/// Acts, and holds every trace to its schema, its replay and its offline verification.
#[track_caller]
fn act(sandbox: &Sandbox, code: i32, (problem, config): (&str, &str), more: &[&str]) -> Value {
    let (problem, config) = (sandbox.write("p.toml", problem), sandbox.write("c.toml", config));
    let run = sandbox.expect(code, &[&["act", problem, "--config", config], more].concat());
    let id = run["id"].as_str().unwrap();
    let schema = serde_json::from_str(include_str!("../../formats/trace.schema.json")).unwrap();
    jsonschema::validate(&schema, &run["trace"]).unwrap();
    assert_eq!(sandbox.ok(&["verify", id])["rederived"], true);
    run
}

#[test]
fn the_tool_finds_its_commitment_in_the_log() {
    let sandbox = Sandbox::new();
    let witness = format!("{KNOWABLE} show $KNOWABLE_IDEMPOTENCY_KEY --json > seen.json; {CLEAR}");
    let run = act(&sandbox, 0, (&bridge(), &tool("drone", &witness)), &[]);
    let seen = std::fs::read(sandbox.dir().join("seen.json")).unwrap();
    let seen: Value = serde_json::from_slice(&seen).unwrap();
    let (trace, id) = (&run["trace"], run["id"].as_str().unwrap());
    assert_eq!(seen["id"], trace["commitment"]["id"]);
    assert_eq!(seen["body"]["commitment"]["revision_rule"], trace["commitment"]["revision_rule"]);
    assert_eq!(
        (&run["decision"], &run["values"]["p.safe"]),
        (&json!("north"), &json!("0.9166666667"))
    );
    assert_eq!(trace["release"]["revision_status"], "revised");
    assert_eq!(sandbox.ok(&["trace", id]), *trace);

    let exported = sandbox.ok(&["export", id, "--artifacts-dir", "runs"]);
    assert_eq!(sandbox.ok(&["verify", exported["run_dir"].as_str().unwrap()])["rederived"], true);
    let elsewhere = act(&Sandbox::new(), 0, (&bridge(), &tool("drone", CLEAR)), &[]);
    assert_eq!(elsewhere["fingerprint"], run["fingerprint"]);
}

#[test]
fn a_reading_that_is_not_valid_is_not_evidence() {
    let sandbox = Sandbox::new();
    let problem = bridge().replace("[tool.drone]", "[tool.drone]\nmax_age_seconds = 600");
    let dated = |at: &str| format!(r#"echo '{{"report": "clear", "observed_at": "'{at}'"}}'"#);
    for (validity, config) in [
        ("valid", tool("drone", &dated("$(date -u +%Y-%m-%dT%H:%M:%SZ)"))),
        ("stale", tool("drone", &dated("2020-01-01T00:00:00Z"))),
        ("postdated", tool("drone", &dated("2999-01-01T00:00:00Z"))),
        ("undated", tool("drone", CLEAR)),
        ("unreadable", tool("drone", r#"echo '"foggy"'"#)),
        ("timeout", tool("drone", "exec sleep 60") + "timeout_seconds = 0.1"),
        ("failed", tool("drone", "exit 1")),
        ("failed", String::new()),
    ] {
        let run = act(&sandbox, 0, (&problem, &config), &[]);
        assert_eq!(run["trace"]["evidence_receipt"]["validity"], validity);
        assert_eq!(run["decision"], if validity == "valid" { "north" } else { "south" });
    }
}

#[test]
fn an_effect_counts_only_once_read_back() {
    let sandbox = Sandbox::new();
    let problem = bridge().replace("[action.north]", DISPATCH);
    let allowed = format!("effects = ['dispatch']\n{problem}");
    let config = |send: &str| {
        let readers = tool("drone", CLEAR) + &tool("position", "cat sent.json");
        readers + &tool("send", send) + "effect = 'dispatch'"
    };
    let status = |code, problem: &str, send: &str| {
        let run = act(&sandbox, code, (problem, &config(send)), &[]);
        json!([
            run["disposition"],
            run["trace"]["release"]["effect_receipt_or_abstention"]["status"]
        ])
    };
    let works = "cat > sent.json; echo true";
    assert_eq!(status(1, &problem, works), json!(["ABSTAIN", "abstained"]));
    assert_eq!(status(1, &allowed, "echo true"), json!(["ESCALATE", "unconfirmed"]));
    assert_eq!(status(0, &allowed, works), json!(["ACCEPT", "confirmed"]));
    let listed = sandbox.ok(&["trace"]);
    assert_eq!(
        (listed["traces"].as_array().unwrap().len(), &listed["receipt_coverage"]),
        (3, &json!(0.5))
    );

    let otlp = sandbox.ok(&["trace", listed["traces"][2]["id"].as_str().unwrap(), "--otlp"]);
    let spans = &otlp["resourceSpans"][0]["scopeSpans"][0]["spans"];
    let names = [
        "act bridge",
        "commit",
        "observe drone",
        "commit",
        "policy",
        "effect send",
        "read_back position",
    ];
    assert_eq!(strings(spans, "name"), names);
    assert!(strings(spans, "startTimeUnixNano").is_sorted());
    assert!(strings(spans, "parentSpanId")[1..].iter().all(|parent| *parent == spans[0]["spanId"]));
}

#[test]
fn policy_outranks_a_proposal_and_doubt_ends_in_abstention() {
    let sandbox = Sandbox::new();
    let (clear, blocked) = (tool("drone", CLEAR), tool("drone", r#"echo '"blocked"'"#));
    let gate =
        |run: Value| json!([run["disposition"], run["trace"]["policy_decision"]["reason_code"]]);
    let run = act(&sandbox, 1, (&bridge(), &blocked), &["--propose", "north"]);
    assert_eq!(gate(run), json!(["REJECT", "BRIDGE_CONFIDENCE"]));
    let run = act(&sandbox, 1, (&bridge(), &clear), &["--propose", "south"]);
    assert_eq!(gate(run), json!(["ESCALATE", "DEPARTS_FROM_COMMITMENT"]));
    let strict = bridge().replace("covers = [\"north\"]", "");
    assert_eq!(
        gate(act(&sandbox, 1, (&strict, &blocked), &[])),
        json!(["ABSTAIN", "NOTHING_PERMITTED"])
    );
    let never = "[tool.drone]\nlikelihood = {clear = {safe = 1, failed = 0}, odd = {safe = 0, failed = 1}, \
        blocked = {safe = 0, failed = 0}}\n[tool.other]";
    let run = act(&sandbox, 1, (&bridge().replace("[tool.drone]", never), &blocked), &[]);
    assert_eq!(gate(run), json!(["ESCALATE", "CONTRADICTION"]));
    assert!(sandbox.refused(&["act", "p.toml", "--propose", "west"]).contains("north, south"));
}

#[test]
fn policy_in_the_store_governs_and_its_change_is_traced() {
    let (sandbox, drone) = (Sandbox::new(), tool("drone", CLEAR));
    let missing = act(&sandbox, 0, (&governed(), &drone), &[]);
    assert_eq!(missing["trace"]["evidence_receipt"]["validity"], "not_requested");
    assert_eq!(missing["decision"], "south");
    sandbox.load(&[policy(0.82)]);
    let north = act(&sandbox, 0, (&governed(), &drone), &[]);
    assert_eq!(north["decision"], "north");

    // The policy is tightened while the drone is in the air.
    sandbox.write("tighter.jsonl", policy(0.99).to_string());
    let slow = tool("drone", &format!("{KNOWABLE} load tighter.jsonl >&2; {CLEAR}"));
    let overtaken = act(&sandbox, 1, (&governed(), &slow), &[]);
    assert_eq!(overtaken["trace"]["policy_decision"]["reason_code"], "POLICY_CHANGED");
    let affected = &sandbox.ok(&["impact"])["manifests"];
    assert_eq!(strings(affected, "outcome"), ["needs_review"; 3]);
    assert!(strings(affected, "id").iter().any(|id| north["id"] == *id));

    // An earlier policy may be asked about, but not acted under.
    let then = north["trace"]["commitment"]["commit"].to_string();
    act(&sandbox, 0, (&governed(), &drone), &["--at-commit", &then]);
    let acting = governed().replace("[action.north]", DISPATCH);
    let late = act(&sandbox, 1, (&acting, &drone), &["--at-commit", &then]);
    assert_eq!(late["trace"]["policy_decision"]["reason_code"], "POLICY_CHANGED");
}

#[test]
fn a_commitment_reveals_nothing_of_labelled_policy() {
    let (sandbox, mut secret) = (Sandbox::new(), policy(0.82));
    secret["labels"] = json!(["staff"]);
    sandbox.load(&[secret]);
    let run = act(&sandbox, 0, (&governed(), &tool("drone", CLEAR)), &[]);
    let commitment = run["trace"]["commitment"]["id"].as_str().unwrap();
    let shown = sandbox.ok(&["show", commitment, "--as", "guest"]);
    assert_eq!(Vec::from_iter(shown["body"].as_object().unwrap().keys()), ["digest"]);
    sandbox.refused(&["trace", run["id"].as_str().unwrap(), "--as", "guest"]);
    assert_eq!(sandbox.ok(&["plan", "p.toml", "--as", "guest"])["tool"], Value::Null);
}

#[test]
fn a_person_is_asked_only_while_it_matters() {
    let (sandbox, pump) = (Sandbox::new(), example("pump/problem.toml"));
    let ask = |answers: &str| {
        let mut command = sandbox.command(&["act", &pump, "--ask", "sensor", "--json"]);
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(answers.as_bytes()).unwrap();
        let run: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
        json!([run["decision"], run["values"]["spent"]])
    };
    assert_eq!(ask("smooth\nsmooth\nsmooth\n"), json!(["run", "3.0"]));
    assert_eq!(ask("knocking\nKnocking\nknocking\n"), json!(["replace", "6.0"]));
    let plan = sandbox.ok(&["plan", &pump, "--given", "sensor=smooth"]);
    assert_eq!(strings(&plan["tools"], "status"), ["cannot_improve_action", "same_source"]);
}
