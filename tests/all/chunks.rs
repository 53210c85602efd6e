//! An agent with its own retrieval: what it reads in one call, cites, and seals again.

use serde_json::{Value, json};

use crate::{
    mcp::Agent,
    server_support::{Served, token},
    support::{Sandbox, strings},
};

fn handbook() -> Sandbox {
    let sandbox = Sandbox::new();
    let row = |id: &str, parent: Option<&str>, text: &str| json!({"address": format!("Staff Handbook#{id}"), "valid_from": "2020-01-01", "parent": parent, "text": text});
    sandbox.load(&[
        row("4", None, "Expenses."),
        row("4.1", Some("4"), "Meals are capped at £35 a day."),
        row("4.2", Some("4"), "Taxis need (a) a receipt and (b) a reason."),
        row("5", None, "Leave is 25 days."),
    ]);
    sandbox
}

fn chunk(sandbox: &Sandbox, id: &str) -> Value {
    let address = format!("Staff Handbook#{id}");
    json!({"hash": sandbox.ok(&["get", &address])["passages"][0]["hash"], "address": address})
}

fn seal(inquiry: &Value, answer: &str, citations: Value) -> Value {
    json!({"inquiry": inquiry, "question": "Well?", "disposition": "ACCEPT", "answer": answer, "citations": citations})
}

#[track_caller]
fn says(reply: Value, words: &str) {
    assert!(reply.as_str().is_some_and(|text| text.contains(words)), "{reply}");
}

#[test]
fn an_outdated_chunk_is_refused_and_blocks_acceptance_until_it_is_read_afresh() {
    let sandbox = handbook();
    let held = [chunk(&sandbox, "4.1"), chunk(&sandbox, "5")];
    sandbox.ok(&["correct", "Staff Handbook#4.1", "--text", "Meals are capped at £40 a day."]);
    let mut agent = Agent::named(&sandbox, "desk", &[]);
    let inquiry = agent.call("open", json!({}))["inquiry"].take();
    says(
        agent.call("read", json!({"inquiry": inquiry, "addresses": held})),
        "in force at Staff Handbook#4.1\n",
    );
    says(agent.call("seal", seal(&inquiry, "£35.", json!([]))), "out of date");

    let again = agent.call(
        "read",
        json!({"inquiry": inquiry, "addresses": ["Staff Handbook § 4.1", held[1], "Nowhere#1"]}),
    );
    assert_eq!(strings(&again["reads"][0]["passages"], "text"), ["Meals are capped at £40 a day."]);
    assert_eq!(again["reads"][2]["cause"], "no_such_source");
    assert_eq!(agent.call("seal", seal(&inquiry, "£40.", json!([])))["disposition"], "ACCEPT");
}

#[test]
fn a_chunk_is_traced_without_what_lies_beneath_it_and_replays_offline() {
    let sandbox = handbook();
    let mut agent = Agent::named(&sandbox, "desk", &[]);
    let inquiry = agent.call("open", json!({}))["inquiry"].take();
    agent.call("read", json!({"inquiry": inquiry, "addresses": [chunk(&sandbox, "4")]}));
    let sealed = agent.call("seal", seal(&inquiry, "Expenses.", json!(["Staff Handbook#4"])));
    let id = sealed["id"].as_str().unwrap();
    sandbox.ok(&["correct", "Staff Handbook#4.1", "--text", "No meals."]);
    assert_eq!(sandbox.ok(&["impact"])["manifests"], json!([]));
    sandbox.ok(&["correct", "Staff Handbook#4", "--text", "Allowances."]);
    assert_eq!(strings(&sandbox.ok(&["impact"])["manifests"], "id"), [id]);

    assert_eq!(sandbox.ok(&["replay", id])["ok"], true);
    let exported = sandbox.ok(&["export", id, "--artifacts-dir", "runs"]);
    assert_eq!(sandbox.ok(&["verify", exported["run_dir"].as_str().unwrap()])["ok"], true);
    sandbox.ok(&["close", id, "--reaffirm", "--reason", "A new title."]);
    assert_eq!(sandbox.ok(&["impact", "--open"])["manifests"], json!([]));
    sandbox.ok(&["check"]);
}

#[test]
fn a_seal_holds_citations_to_what_was_read_and_impact_tells_them_from_the_rest() {
    let sandbox = handbook();
    let mut agent = Agent::named(&sandbox, "desk", &[]);
    let inquiry = agent.call("open", json!({}))["inquiry"].take();
    agent.call("search", json!({"inquiry": inquiry, "query": "meals taxis"}));
    let mut attempt = |answer, citations| agent.call("seal", seal(&inquiry, answer, citations));
    let quoting = |words| json!([{"address": "Staff Handbook#4.1", "quote": words}]);
    says(attempt("£35.", json!(["Staff Handbook#5"])), "read nothing there");
    for invented in [
        "See Staff Handbook#9.9.",
        "By the Staff Handbook § 5, yes.",
        "Yes [Act#1].",
        "Staff Handbook#4.2(z)",
    ] {
        says(attempt(invented, json!([])), "read nothing there");
    }
    says(attempt("£3.", quoting("capped at £3")), "is not in what was read");
    says(attempt("£35.", json!([{"adress": "x"}])), "adress");
    let sealed = attempt("For ticket#12: £35, by Staff Handbook § 4.1.", quoting("capped at  £35"));
    assert_eq!(sealed["cited"], json!(["Staff Handbook#4.1"]), "{sealed}");
    assert_eq!(sealed["retrieved"], json!(["Staff Handbook#4.2"]));

    let reliance_after = |id: &str, text: &str| {
        let commit =
            sandbox.ok(&["correct", &format!("Staff Handbook#{id}"), "--text", text])["commit"]
                .to_string();
        strings(&sandbox.ok(&["impact", "--commit", &commit])["manifests"], "reliance")
    };
    assert_eq!(reliance_after("4.2", "Taxis are never paid."), ["retrieved"]);
    assert_eq!(reliance_after("4.1", "Meals are capped at £40 a day."), ["cited"]);

    sandbox.ok(&["erase", "Staff Handbook#4.1", "--reason", "asked"]);
    let shown = sandbox.run(&["show", sealed["id"].as_str().unwrap(), "--json"]).stdout;
    assert!(!shown.contains("capped"), "{shown}");
}

#[test]
fn a_seal_with_a_key_can_be_retried_even_after_the_server_restarts() {
    let sandbox = handbook();
    let secret = token(&sandbox, "desk", "write");
    let served = Served::start(&sandbox, &[]);
    let open = |query: &str| {
        let id =
            served.ask(&secret, &format!("POST /v1/inquiries{query}"), "").json(200)["id"].take();
        let path = format!("POST /v1/inquiries/{}", id.as_str().unwrap());
        served
            .ask(&secret, &format!("{path}/reads"), json!({"addresses": ["Staff Handbook#5"]}))
            .json(200);
        format!("{path}/seal")
    };
    let body = |question: &str, key: Option<&str>| json!({"question": question, "disposition": "ACCEPT", "answer": "25 days.", "key": key});
    let keyed_at_opening = open("?key=first");
    let first = served.ask(&secret, &keyed_at_opening, body("Leave?", None)).json(200);
    assert_eq!(served.ask(&secret, &keyed_at_opening, body("Leave?", None)).json(200), first);

    let line = open("");
    let second = served.ask(&secret, &line, body("Leave?", Some("second"))).json(200);
    let restarted = Served::start(&sandbox, &[]);
    assert_eq!(restarted.ask(&secret, &line, body("Leave?", Some("second"))).json(200), second);
    restarted.ask(&secret, &line, body("Meals?", Some("second"))).json(400);
    restarted
        .ask(&token(&sandbox, "eve", "write"), &line, body("Leave?", Some("second")))
        .json(404);
    assert_eq!(sandbox.ok(&["decisions"])["manifests"].as_array().unwrap().len(), 2);
}
