//! `mcp` on the wire. `tests/python` drives it with the official client.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use crate::support::{Sandbox, example, strings};

pub struct Agent(Child, BufReader<ChildStdout>);

impl Agent {
    fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        Self::named(sandbox, "ana", flags)
    }

    pub fn named(sandbox: &Sandbox, name: &str, flags: &[&str]) -> Self {
        let mut command = sandbox.command(&[&["mcp", "--as", name], flags].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut agent = Self(child, output);
        let client = json!({"name": "test", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
        assert_eq!(agent.send(&hello.to_string())["result"]["serverInfo"]["name"], "knowable");
        agent
    }

    fn send(&mut self, lines: &str) -> Value {
        writeln!(self.0.stdin.as_mut().unwrap(), "{lines}").unwrap();
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        line.parse().unwrap()
    }

    /// A tool's answer, or the text of its failure.
    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        let params = json!({"name": name, "arguments": arguments});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let result = self.send(&request.to_string())["result"].take();
        result.get("structuredContent").unwrap_or(&result["content"][0]["text"]).clone()
    }

    fn open(&mut self) -> Value {
        self.call("open", json!({}))["inquiry"].take()
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        assert!(self.0.wait().unwrap().success() || std::thread::panicking());
    }
}

fn row(address: &str, from: &str, text: &str, labels: &[&str]) -> Value {
    json!({
        "address": address, "valid_from": from, "published": from, "text": text, "labels": labels,
    })
}

fn says(failure: &Value, words: &str) -> bool {
    failure.as_str().is_some_and(|text| text.contains(words))
}

#[test]
fn bad_messages_get_errors_and_the_server_goes_on() {
    let sandbox = Sandbox::new();
    assert!(sandbox.refused(&["mcp"]).contains("--as NAME"));
    let mut agent = Agent::start(&sandbox, &[]);
    let params = json!({"name": "x".repeat(5 << 20)});
    let large = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let future = r#"{"_meta":{"io.modelcontextprotocol/protocolVersion":"2999-01-01"}}"#;
    for (line, code) in [
        ("[]".into(), -32600),
        (large.to_string(), -32600),
        (r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"x"}}"#.into(), -32602),
        (r#"{"jsonrpc":"2.0","id":1,"method":"nothing"}"#.into(), -32601),
        (r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":7}"#.into(), -32600),
        (format!(r#"{{"jsonrpc":"2.0","id":1,"method":"ping","params":{future}}}"#), -32022),
    ] {
        assert_eq!(agent.send(&line)["error"]["code"], code, "{line:.80}");
    }
    let notice = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
    let ping = r#"{"jsonrpc":"2.0","id":"p","method":"ping"}"#;
    let pong = json!({"jsonrpc": "2.0", "id": "p", "result": {}});
    assert_eq!(agent.send(&format!("{notice}\n\n{ping}")), pong);
    // What is not JSON has no id to answer to.
    assert_eq!(agent.send(&format!("{{\n{}\n{ping}", "[".repeat(1000))), pong);
    assert!(says(&agent.call("open", json!({"vaild": "2026-01-01"})), "vaild"));
    assert!(says(&agent.call("open", json!({"valid": "soon"})), "not a date"));
    assert!(says(&agent.call("search", json!({"inquiry": "x", "query": "y"})), "no open inquiry"));
}

#[test]
fn decimals_cross_the_wire_as_written() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", &example("expense/evidence.jsonl")]);
    let mut agent = Agent::start(&sandbox, &[]);
    let inquiry = agent.open();
    let read = agent.call("resolve", json!({"inquiry": inquiry, "citation": "policy:P-17"}));
    assert_eq!(read["passages"][0]["data"]["meal_cap_gbp"].to_string(), "35.00");
    let values =
        r#"{"cap": 35.00, "long": 0.12345678901234567890123, "big": 123456789012345678901234}"#;
    let seal = json!({
        "inquiry": inquiry, "question": "Cap?", "disposition": "ACCEPT", "answer": "£35.",
        "values": values.parse::<Value>().unwrap(),
    });
    assert_eq!(
        agent.call("seal", seal)["values"],
        json!({"cap": "35.00", "long": "0.12345678901234567890123", "big": "123456789012345678901234"})
    );
}

#[test]
fn a_manifest_holds_every_wording_that_history_showed() {
    let sandbox = Sandbox::new();
    sandbox
        .load(&[row("H#1", "2020-01-01", "Old.", &["hr"]), row("H#1", "2021-01-01", "New.", &[])]);
    sandbox.ok(&["grant", "ana", "hr"]);
    let mut agent = Agent::start(&sandbox, &[]);
    let inquiry = agent.open();
    let history = agent.call("history", json!({"inquiry": inquiry, "citation": "H 1"}));
    assert_eq!(strings(&history["versions"], "text"), ["Old.", "New."]);

    let mut seal = json!({
        "inquiry": inquiry, "question": "Was it so?", "disposition": "ACCEPT", "answer": "Old.",
        "checks": [{"id": "sure", "passed": false}],
    });
    assert!(says(&agent.call("seal", seal.clone()), "`sure` failed"));
    seal["checks"] = Value::Null;
    let id = agent.call("seal", seal.clone())["id"].take();
    assert!(says(&agent.call("seal", seal), "no open inquiry"));
    assert_eq!(sandbox.ok(&["replay", id.as_str().unwrap()])["ok"], true);
    assert_eq!(sandbox.ok(&["decisions", "--as", "bo"])["manifests"], json!([]));
    sandbox.load(&[row("H#1", "2020-01-01", "Older.", &["hr"])]);
    assert_eq!(sandbox.ok(&["impact"])["manifests"][0]["id"], id);
}

#[test]
fn lost_access_or_an_erasure_ends_an_open_inquiry() {
    let sandbox = Sandbox::new();
    sandbox.load(&[row("A", "2020-01-01", "One.", &["hr"]), row("B", "2020-01-01", "Two.", &[])]);
    sandbox.ok(&["grant", "ana", "hr"]);
    let mut agent = Agent::start(&sandbox, &[]);
    for (citation, change) in [("A", ["revoke", "ana", "hr"]), ("B", ["restrict", "B", "hr"])] {
        let mut ask = json!({"inquiry": agent.open(), "citation": citation});
        assert_eq!(agent.call("resolve", ask.clone())["passages"][0]["address"], citation);
        sandbox.ok(&change);
        assert!(says(&agent.call("resolve", ask.clone()), "access rules changed"));
        ask["inquiry"] = agent.open();
        assert_eq!(agent.call("resolve", ask)["passages"], json!([]));
    }
    sandbox.load(&[row("C", "2020-01-01", "Three.", &[])]);
    let mut ask = json!({"inquiry": agent.open(), "citation": "C"});
    sandbox.ok(&["erase", "C", "--reason", "Asked to."]);
    assert!(says(&agent.call("resolve", ask.clone()), "was erased"));
    ask["inquiry"] = agent.open();
    assert_eq!(agent.call("resolve", ask)["erased"], true);
}

#[test]
fn a_source_comes_in_pages_within_the_operators_known_time() {
    let sandbox = Sandbox::new();
    let mut rows =
        Vec::from_iter((0..150).map(|n| row(&format!("S#{n}"), "2020-01-01", "A.", &[])));
    rows.push(row("S#late", "2024-01-01", "B.", &[]));
    sandbox.load(&rows);
    let mut agent = Agent::start(&sandbox, &["--known", "2022-01-01"]);
    let inquiry = agent.call("open", json!({"known": "2025-01-01"}))["inquiry"].take();
    let mut page = |offset| {
        let page =
            agent.call("resolve", json!({"inquiry": inquiry, "citation": "S", "offset": offset}));
        (page["passages"].as_array().unwrap().len(), page["next_offset"].as_u64())
    };
    assert_eq!([page(0), page(100)], [(100, Some(100)), (50, None)]);
}

#[test]
fn an_agent_cannot_finish_another_readers_run() {
    let (sandbox, playbook) = (Sandbox::new(), example("expense/playbook.toml"));
    sandbox.ok(&["load", &example("expense/evidence.jsonl")]);
    let theirs = sandbox.ok(&["run", &playbook, "--set", "claim_id=EC-217", "--prepare"]);
    let mut agent = Agent::start(&sandbox, &["--playbook", &playbook]);
    let refusal = agent.call("propose", json!({"id": theirs["id"], "proposal": {}}));
    assert!(says(&refusal, "no run of yours"), "{refusal}");
}
