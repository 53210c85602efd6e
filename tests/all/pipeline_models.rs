//! The operator's programs, and the model client against a scripted server on loopback.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::mpsc::{self, Receiver},
    thread,
};

use serde_json::{Value, json};

use crate::{
    pipeline::{expense, loaded, says},
    pipeline_review::sound_proposal,
    support::{Sandbox, example},
};

const KEY: &str = "made-up-key-0123456789";

/// The status and body of a reply. Status 0 never answers.
type Turn = (u16, String);

pub fn completion(content: impl ToString) -> Turn {
    (200, json!({"choices": [{"message": {"content": content.to_string()}}]}).to_string())
}

/// Configures the model `m`, whose server plays `script`. Gives each request's head and body.
pub fn serve(sandbox: &Sandbox, settings: &str, script: Vec<Turn>) -> Receiver<(String, Value)> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1/", listener.local_addr().unwrap());
    sandbox.write("config.toml", format!("[model.m]\nurl = '{url}'\nmodel = 'tiny'\n{settings}"));
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        for ((status, reply), stream) in script.into_iter().zip(listener.incoming()) {
            let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
            while stream.read_line(&mut head).unwrap() > 2 {}
            let head = head.to_lowercase();
            let length =
                head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut body = vec![0; length.unwrap_or(0)];
            let _ = stream.read_exact(&mut body);
            let _ = sender.send((head, serde_json::from_slice(&body).unwrap_or_default()));
            let head = format!(
                "HTTP/1.1 {status} X\r\nLocation: {url}moved\r\nContent-Length: {}\r\n\r\n",
                reply.len()
            );
            let _ = match status {
                0 => stream.read_to_end(&mut Vec::new()).map(drop),
                _ => stream.get_mut().write_all((head + &reply).as_bytes()),
            };
        }
    });
    requests
}

const ASK: [&str; 4] = ["--config", "config.toml", "--proposer", "m"];

#[test]
fn a_passing_failure_is_retried_and_the_request_asks_for_a_schema() {
    let sandbox = loaded("expense/evidence.jsonl");
    let script = vec![(503, String::new()), (429, String::new()), completion(sound_proposal())];
    let requests = serve(&sandbox, "request.max_tokens = 99", script);
    let run = expense(&sandbox, 0, &ASK);
    says(&run, "ACCEPT", "£325.40");
    // The script is over, so a replay that asked again would fail.
    sandbox.ok(&["replay", run["id"].as_str().unwrap()]);
    let requests: Vec<_> = requests.try_iter().collect();
    let (head, body) = &requests[2];
    assert!(head.starts_with("post /v1/chat/completions ") && !head.contains("authorization"));
    assert_eq!((&body["model"], &body["max_tokens"]), (&json!("tiny"), &json!(99)));
    let schema = &body["response_format"]["json_schema"]["schema"];
    assert_eq!(schema["properties"]["decision"]["enum"], json!(["FULL", "PARTIAL"]));
}

#[test]
fn each_failure_of_the_server_ends_in_a_manifest_after_a_bounded_number_of_tries() {
    let sandbox = loaded("expense/evidence.jsonl");
    for (turn, tries, disposition, words) in [
        (
            (500, r#"{"error": {"message": "overloaded"}}"#.into()),
            2,
            "ABSTAIN",
            "status 500: overloaded",
        ),
        ((400, String::new()), 1, "ABSTAIN", "status 400"),
        ((307, String::new()), 1, "ABSTAIN", "status 307"),
        ((200, "<html>".into()), 1, "ABSTAIN", "not a chat completion"),
        ((200, "x".repeat(2 << 20)), 1, "ABSTAIN", "longer than"),
        (completion(r#"{"decision": "PART"#), 1, "REJECT", "proposal_formed"),
        (completion(r#"{"verdict": "PARTIAL"}"#), 1, "REJECT", "proposal_formed"),
    ] {
        let requests = serve(&sandbox, "retries = 1", vec![turn; 3]);
        says(&expense(&sandbox, 1, &ASK), disposition, words);
        assert_eq!(requests.try_iter().count(), tries, "{words}");
    }
    serve(&sandbox, "retries = 0\ntimeout_seconds = 0.2", vec![(0, String::new())]);
    says(&expense(&sandbox, 1, &ASK), "ABSTAIN", "did not reply in time");
}

#[test]
fn samples_differ_in_seed_and_disagreement_escalates() {
    let sandbox = loaded("expense/evidence.jsonl");
    let bad = std::fs::read_to_string(example("expense/bad-proposal.json")).unwrap();
    let requests = serve(&sandbox, "", vec![completion(sound_proposal()), completion(bad)]);
    let run = expense(&sandbox, 1, &[&ASK[..], &["--samples", "2"]].concat());
    says(&run, "ESCALATE", "Only 1 of 2 samples agree");
    assert_eq!(Vec::from_iter(requests.try_iter().map(|(_, body)| body["seed"].clone())), [0, 1]);
    says(
        &sandbox.ok(&["resolve", run["id"].as_str().unwrap(), "--accept", "--reason", "OK"]),
        "ACCEPT",
        "£325.40",
    );
}

#[test]
fn the_key_is_sent_and_never_stored_even_if_the_server_repeats_it() {
    let sandbox = loaded("expense/evidence.jsonl");
    let echo = json!({"error": {"message": format!("bad key {KEY}")}}).to_string();
    let requests =
        serve(&sandbox, "key_env = 'TEST_MODEL_KEY'", vec![(400, echo), completion(KEY)]);
    says(&expense(&sandbox, 1, &ASK), "ABSTAIN", "TEST_MODEL_KEY is not set");
    for _ in 0..2 {
        let run = ["run", &example("expense/playbook.toml"), "--set", "claim_id=EC-217", "--json"];
        let output = sandbox
            .command(&[&run[..], &ASK].concat())
            .env("TEST_MODEL_KEY", KEY)
            .output()
            .unwrap();
        let sealed = String::from_utf8(output.stdout).unwrap();
        assert!(sealed.contains("[key]") && !sealed.contains(KEY), "{sealed}");
        assert!(requests.recv().unwrap().0.contains(&format!("authorization: bearer {KEY}")));
    }
    for file in std::fs::read_dir(sandbox.dir().join(".knowable")).unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains(KEY));
    }
}

#[cfg(unix)]
#[test]
fn only_the_operators_configuration_starts_a_program() {
    let sandbox = Sandbox::new();
    let source =
        "name = 'n'\nanswer = '{echo.n}'\n[tool.echo]\nuse = 'touch'\nwith = { n = '1.50' }\n";
    let path = sandbox.write("p.toml", source);
    let configure = |script: &str, settings: &str| {
        sandbox.write(
            "ops/config.toml",
            format!("[tool.touch]\ncommand = ['sh', '-c', '{script}']\n{settings}"),
        );
        ["run", path, "--config", "ops/config.toml"]
    };
    let calls = || std::fs::read_to_string(sandbox.dir().join("ops/calls")).unwrap_or_default();

    let command = configure("echo $KNOWABLE_IDEMPOTENCY_KEY >> calls; cat", "");
    says(&sandbox.expect(1, &["run", path]), "ABSTAIN", "no tool is named touch");
    let inline = sandbox.write("q.toml", format!("{source}command = ['true']"));
    assert!(sandbox.refused(&["run", inline]).contains("`command` is not a key"));
    assert_eq!(calls(), "");

    let run = sandbox.ok(&command);
    assert_eq!(run["answer"], "1.50");
    sandbox.ok(&["repropose", run["id"].as_str().unwrap(), "--config", "ops/config.toml"]);
    sandbox.ok(&["replay", run["id"].as_str().unwrap()]);
    assert_eq!(calls().len(), 65, "one key, from one call");

    for (script, settings, words) in [
        ("echo no rate >&2; exit 3", "", "failed: exit status: 3: no rate"),
        ("echo hello", "", "result: its output is not JSON"),
        ("exec yes", "", "result: it wrote more than"),
        ("exec sleep 600", "timeout_seconds = 0.1", "timeout: "),
        ("cat", "result = { type = 'number' }", "result: "),
        ("cat", "effect = 'pay'", "authority: "),
    ] {
        says(&sandbox.expect(1, &configure(script, settings)), "ABSTAIN", words);
    }
    assert!(
        sandbox
            .refused(&configure("cat", "result = { type = 'numb' }"))
            .contains("config.toml, line 3")
    );
}

#[test]
fn a_reply_that_was_cut_off_abstains_and_what_served_it_is_recorded() {
    let sandbox = loaded("expense/evidence.jsonl");
    let reply = json!({"model": "tiny-0314", "usage": {"prompt_tokens": 9, "completion_tokens": 4},
        "choices": [{"finish_reason": "length", "message": {"content": "{\"decision"}}]});
    let requests = serve(&sandbox, "", vec![(200, reply.to_string())]);
    let run = expense(&sandbox, 1, &ASK);
    says(&run, "ABSTAIN", "cut off");
    assert!(requests.recv().unwrap().1.get("temperature").is_none());
    let shown = sandbox.ok(&["show", run["id"].as_str().unwrap()]).to_string();
    assert!(shown.contains("tiny-0314") && shown.contains(r#""completion_tokens":4"#), "{shown}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_tool_that_replied_is_not_late_and_a_late_one_leaves_no_children() {
    let sandbox = Sandbox::new();
    let config =
        sandbox.write("c.toml", "tool.t = { command = ['sh', 't.sh'], timeout_seconds = 2 }");
    let playbook = sandbox.write("p.toml", "name = 'p'\ntool.t.use = 't'\nanswer = '{t}'");
    for (last, code) in [("echo 1", 0), ("wait", 1)] {
        sandbox.write("t.sh", format!("sleep 8 &\necho $! > child\n{last}\n"));
        sandbox.expect(code, &["run", playbook, "--config", config]);
    }
    let child = std::fs::read_to_string(sandbox.dir().join("child")).unwrap();
    let state = || std::fs::read_to_string(format!("/proc/{}/stat", child.trim()));
    assert!((0..40).any(|_| {
        thread::sleep(std::time::Duration::from_millis(50));
        state().map_or(true, |it| it.contains(") Z"))
    }));
}

#[test]
fn a_template_that_outgrows_its_limit_abstains() {
    let sandbox = Sandbox::new();
    let input = sandbox.write("in.json", json!({"t": "x".repeat(1 << 20)}).to_string());
    let playbook = format!("name = 'p'\ninput.t = 'string'\nanswer = '{}'", "{t}".repeat(1000));
    let run = sandbox.expect(1, &["run", sandbox.write("p.toml", playbook), "--input", input]);
    says(&run, "ABSTAIN", "longer than the limit");
}
