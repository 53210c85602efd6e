//! A reader without a label gets, from every route, page and export, the very answers of a twin
//! store in which the labelled passages and the decisions that read them never existed.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Value, json};

use crate::{
    server_support::{Served, token},
    support::{Sandbox, example},
};

const SECRET: &str = "zebra";
const PLAYBOOK: &str = "name = 'reads'\n[input]\nat = 'string'\n[evidence.text]\nget = 'at'\n\
    [[rule]]\nid = 'READ'\ndecide = 'OK'\nbecause = 'It was read.'\n";

fn row(address: &str, text: &str, published: &str, labels: &[&str]) -> Value {
    json!({"address": address, "valid_from": "2020-01-01", "published": published, "text": text, "labels": labels})
}

/// A store, its server, and the ids of its decisions: a public one, then any that are not.
struct World {
    sandbox: Sandbox,
    served: Served,
    ids: Vec<String>,
}

fn world(with_secrets: bool) -> World {
    let (sandbox, mut ids) = (Sandbox::new(), Vec::new());
    let playbook = sandbox.write("reads.toml", PLAYBOOK);
    let mut decide = |args: &[&str]| {
        ids.push(
            sandbox.run(&[args, &["--json"]].concat()).json()["id"].as_str().unwrap().to_string(),
        );
    };
    let load = |published: &str, days: &str| {
        let mut rows = vec![row("P#1", &format!("Keep logs for {days} days."), published, &[])];
        for address in ["P#2", "deal:Z"].into_iter().filter(|_| with_secrets) {
            let later = if days == "30" { "2020-02-02" } else { "2021-02-02" };
            rows.push(row(
                address,
                &format!("Keep {SECRET} logs for {days} days."),
                later,
                &["legal"],
            ));
        }
        sandbox.load(&rows);
    };
    load("2020-01-01", "30");
    decide(&["run", playbook, "--set", "at=P#1", "--valid", "2020-06-01"]);
    if with_secrets {
        decide(&["run", playbook, "--set", "at=P", "--valid", "2020-06-01"]);
        sandbox.ok(&["load", &example("revenue/evidence.jsonl"), "--label", "legal"]);
        decide(&["judge", "seal", &example("revenue/record.json")]);
    } else {
        // Commit numbers do reveal that writes happened, so the twin has as many.
        (0..3).for_each(|_| drop(token(&sandbox, "filler", "read")));
    }
    load("2021-01-01", "90");
    sandbox.ok(&["grant", "insider", "legal"]);
    token(&sandbox, "filler", "read");
    World { served: Served::start(&sandbox, &[]), sandbox, ids }
}

/// The queries and bodies with which to try a route.
fn tries(line: &str, hidden: &[String]) -> Vec<(String, String)> {
    let queries =
        |all: &[&str]| all.iter().map(|query| (query.to_string(), String::new())).collect();
    let bodies = |all: Vec<String>| all.into_iter().map(|body| (String::new(), body)).collect();
    let named = ["P", "P#1", "P#2", "P#22", "deal:Z", "deal:Y"].map(String::from).into_iter();
    let by_id = hidden.iter().flat_map(|id| [id.clone(), format!("decision:{id}")]);
    let addresses = Vec::from_iter(named.chain(by_id));
    let each_address = |tail: &str| {
        addresses.iter().map(|it| (format!("address={it}{tail}"), String::new())).collect()
    };
    let each_id = |body: &dyn Fn(&String) -> String| bodies(hidden.iter().map(body).collect());
    let with_each = |body: &dyn Fn(&str) -> Value| {
        bodies(addresses.iter().map(|at| body(at).to_string()).collect())
    };
    let record = |path| {
        let record: Value = std::fs::read_to_string(example(path)).unwrap().parse().unwrap();
        bodies(vec![json!({"record": record}).to_string()])
    };
    let guess = format!("Keep {SECRET} logs for 90 days.");
    match (line.starts_with("POST"), line.rsplit('/').next().unwrap()) {
        _ if line == "GET /v1/diff" || line == "GET /compare" => each_address("&from_known=2020-06-01"),
        (true, "links") => with_each(&|at| json!({"from": "P#1", "to": at})),
        (true, "amendments") => bodies(["1", "2", "22"].map(|at| {
            let operations = format!("[[operation]]\ndo = 'replace'\nat = ['section {at}']\nold = '{SECRET}'\nnew = 'x'");
            json!({"source": "P", "effective": "2022-01-01", "operations": operations, "dry_run": true}).to_string()
        }).into()),
        (true, "notices") => ["1", "2", "22"].map(|at| (
            "source=P&effective=2022-01-01&dry_run=true&file_name=act.toml".to_string(),
            format!("[[operation]]\ndo = 'replace'\nat = ['section {at}']\nold = '{SECRET}'\nnew = 'x'"),
        )).into(),
        (_, "receipt") => queries(&["closed_by=insider&closed_on=1"]),
        (_, "loaded") => queries(&["commit=1&source=deal:Z", "commit=5&source=P"]),
        (true, "all") => bodies(vec!["action=reaffirm&reason=r".into()]),
        (true, "commencements") => with_each(&|at| json!({"addresses": [if at == "P" { "P#1" } else { at }], "effective": "2019-01-01", "dry_run": true})),
        (_, "upcoming") => [each_address("&valid=2019-01-01"), queries(&["valid=2020-06-01"])].concat(),
        (true, "moves") => with_each(&|at| json!({"from": "P#1", "to": [at], "effective": "2020-01-01"})),
        (_, "passages" | "read" | "history" | "outline" | "links") => each_address(""),
        (_, "changes") => [each_address(""), queries(&["", "limit=1", "since=1", "since=1&valid=2020-06-01"])].concat(),
        (_, "watch") => [each_address("&since=1"), queries(&["since=1"])].concat(),
        (true, "reads") => [
            with_each(&|at| json!({"addresses": [at], "alone": true})),
            with_each(&|at| json!({"addresses": [{"address": at, "hash": hidden.last()}]})),
            with_each(&|at| json!({"addresses": ["P#1", at]})),
        ].concat(),
        (_, "search") => queries(&["q=zebra", "q=logs", "q=P#2", "q=deal", "q=deal+2", "q=P", "q=logs&source=deal:Z"]),
        (true, "impact") => with_each(&|at| json!({"what_if": {"rows": [row(at, "Gone.", "2022-01-01", &[])]}})),
        (true, "corrections") => with_each(&|at| json!({"address": at, "text": guess})),
        (true, "reaffirmations") => with_each(&|at| json!({"address": at})),
        (true, "repeals") => with_each(&|at| json!({"address": if at == "P" { "P#1" } else { at }, "effective": "2022-01-01"})),
        (true, "judgments" | "validation" | "capture" | "challenge") => record("revenue/record.json"),
        (true, "preparation") => record("revenue/case.json"),
        (true, "plans" | "actions") => {
            let problem = std::fs::read_to_string(example("bridge/problem.toml")).unwrap();
            let policy = |at| problem.replace("covers =", &format!("address = '{at}'\ncovers ="));
            with_each(&|at| json!({"problem": policy(at.to_string())}))
        }
        (true, "proposals" | "reproposals") => bodies(vec![r#"{"proposal": {}}"#.into()]),
        (_, "impact" | "impact.csv") => [each_address(""), queries(&["", "commit=6"])].concat(),
        (_, "decisions") => queries(&["", "input=at=P"]),
        (true, "runs" | "envelopes") => with_each(&|at| json!({"playbook": PLAYBOOK, "input": {"at": at}})),
        (true, "seal") => bodies(vec![r#"{"name": "n", "disposition": "ACCEPT", "answer": "a"}"#.into()]),
        (true, "closings") => each_id(&|id| json!({"ids": [id], "action": "reaffirm", "reason": "r"}).to_string()),
        (true, "close") => each_id(&|id| format!("id={id}&action=reaffirm&reason=r")),
        (true, "annotations") if line.contains("v1") => bodies(vec![r#"{"node": "c1", "verdict": "approve"}"#.into()]),
        (true, "annotations") => bodies(vec!["node=c1&verdict=approve".into()]),
        (true, "resolution") if line.contains("v1") => bodies(vec![r#"{"accept": true, "reason": "r"}"#.into()]),
        (true, "resolution") => bodies(vec!["accept=true&reason=r".into()]),
        (true, "loads") => vec![
            (String::new(), json!({"address": "cap:1", "valid_from": "2020-01-01", "text": "x", "derived_from": ["P#2"]}).to_string()),
            // A writer does learn that a hidden address in its own sources is taken, so none is tried.
            (String::new(), row("deal:Y", &guess, "2021-02-02", &["legal"]).to_string()),
            ("source=P&effective=2020-01-01&partial=true".into(), "# 1 Logs\n\nKeep none.\n".into()),
        ],
        _ => queries(&[""]),
    }
}

/// What differs between any two stores.
fn own_marks() -> Regex {
    // Midnight may pass while the test runs.
    let today = time::OffsetDateTime::now_utc().date();
    let days = [-1, 0, 1].map(|days| (today + time::Duration::days(days)).to_string()).join("|");
    let clock = format!(r"({days})(T([\d:.]|%3A)+Z)?");
    // A score's fraction is as long as an id, and must still be compared.
    let ids = r"(?<kept>\.\d+)|[0-9a-f]{12,}";
    // An export's proof of inclusion also tells how long the log was, as commit numbers do.
    let proof = r#""(size|position)": \d+|"path": \[[^\]]*\]"#;
    Regex::new(&format!("{clock}|{ids}|{proof}")).unwrap()
}

/// Every request by `name`, with its answer, less the ids and clock readings of this store.
fn transcript(world: &World, name: &str, hidden: &[String]) -> Vec<(String, String)> {
    let (served, token) = (&world.served, token(&world.sandbox, name, "write"));
    let (cookie, proof) = served.sign_in(&token);
    let pages = include_str!("../../src/front/http/pages/mod.rs").split("Route::new(\"").skip(1);
    let pages = pages.map(|rest| rest.split('"').next().unwrap().to_string());
    let mut lines = Vec::from_iter(served.operations().into_iter().map(|it| it.0).chain(pages));
    lines.sort_by_key(|line| {
        let changes_evidence =
            ["loads", "corrections", "repeals", "reaffirmations"].map(|it| line.ends_with(it));
        (line.starts_with("POST"), line.ends_with("signout"), changes_evidence)
    });
    let own = own_marks();
    let (mut heard, mut inquiry) = (Vec::new(), String::new());
    for line in lines {
        let ids = match line.contains("decisions/{id}") {
            true => [&world.ids[..1], hidden, &[hidden[0][..6].to_string()]].concat(),
            false => vec![inquiry.clone()],
        };
        for id in ids {
            for (query, body) in tries(&line, hidden) {
                let target = format!("{}?{query}", line.replace("{id}", &id));
                let answer = match line.contains("/v1/") {
                    true => served.ask(&token, &target, &body),
                    false => served.send(&target, &[&cookie], &format!("{body}&proof={proof}")),
                };
                let mut text = answer.text();
                assert!(
                    answer.status < 500 && ![401, 403].contains(&answer.status),
                    "{target}: {text}"
                );
                if line == "POST /v1/inquiries" {
                    inquiry = answer.json(200)["id"].as_str().unwrap().into();
                    text = text.replace(&inquiry, "");
                }
                heard.push((
                    line.clone(),
                    format!("{} {}", answer.status, own.replace_all(&text, "$kept*")),
                ));
            }
        }
    }
    heard
}

#[test]
fn a_reader_without_the_label_cannot_tell_that_anything_has_it() {
    let (real, twin) = (world(true), world(false));
    let hash =
        real.sandbox.ok(&["get", "P#2"])["passages"][0]["hash"].as_str().unwrap().to_string();
    let hidden = [&real.ids[1..], &[hash]].concat();
    let (outsider, innocent) =
        (transcript(&real, "out", &hidden), transcript(&twin, "out", &hidden));
    assert_eq!(outsider.len(), innocent.len());
    for (one, other) in outsider.iter().zip(&innocent) {
        let differing =
            one.1.split(['\n', '<']).zip(other.1.split(['\n', '<'])).find(|(a, b)| a != b);
        assert!(one == other, "{} differs: {differing:?}", one.0);
    }
}

/// Otherwise the twins could agree because the requests never come near a secret.
#[test]
fn the_same_requests_tell_a_reader_with_the_label_more_on_every_route() {
    let (real, twin) = (world(true), world(false));
    let hidden = &real.ids[1..];
    let (insider, innocent) =
        (transcript(&real, "insider", hidden), transcript(&twin, "insider", hidden));
    let mut blind = BTreeSet::from_iter(insider.iter().map(|(line, _)| line.as_str()));
    // The insider's annotations are commits that the twin lacks.
    let commits = Regex::new(r#"commit(":| )\d+"#).unwrap();
    let differ =
        |one: &str, other: &str| commits.replace_all(one, "") != commits.replace_all(other, "");
    for (one, _) in insider.iter().zip(&innocent).filter(|(one, other)| differ(&one.1, &other.1)) {
        blind.remove(one.0.as_str());
    }
    // These read no evidence, wait for a file to pass to an operation that is tried, or list kinds of record that this world lacks.
    let expected = [
        "GET /load",
        "GET /v1/judgments/conflicts",
        "GET /v1/judgments/reviewers",
        "GET /v1/traces",
        "GET /v1/whoami",
        "POST /load",
        "POST /load/commit",
        "POST /signout",
        "POST /v1/decisions/{id}/proposals",
        "POST /v1/decisions/{id}/reproposals",
        "POST /v1/expressions",
        "POST /v1/inquiries",
    ];
    assert_eq!(Vec::from_iter(blind), expected);
}
