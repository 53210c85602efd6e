//! Rulings and closings: a decision has one standing, and nothing is released on old evidence.

use std::{fs, io::Write};

use serde_json::{Value, json};

use crate::{
    judgment::{id, judge, revenue},
    server_support::{Served, token},
    support::{Sandbox, example, files, strings},
};

pub const PAY: &str = r#"
name = "pay"
amounts = ["paid"]
contract.effects = ["payment"]
input.n = "number"
evidence.limit.get = '"limit"'
values = { cap = "limit.data.max", paid = "min(n, cap)" }
rule = [
  { id = "SMALL", when = "n < 10", decide = "PAY", because = "Pay {limit.data.fee} in fees." },
  { id = "OVER", when = "n > cap", decide = "PART", because = "Over." },
  { id = "REST", decide = "PAY", effects = ["payment"], hold = "ESCALATE", next = "Countersign." },
]
"#;

fn limit(sandbox: &Sandbox, max: u32, fee: u32) -> String {
    let row =
        json!({"address": "limit", "valid_from": "2020-01-01", "data": {"max": max, "fee": fee}});
    sandbox.load(&[row])["commit"].to_string()
}

fn run(sandbox: &Sandbox, amount: u32) -> String {
    let args = ["run", sandbox.write("pay.toml", PAY), "--set", &format!("n={amount}"), "--json"];
    id(&sandbox.run(&args).json()).into()
}

fn waiting() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    limit(&sandbox, 1000, 1);
    let id = run(&sandbox, 900);
    assert_eq!(standing(&sandbox, &id), "waiting");
    (sandbox, id)
}

fn standing(sandbox: &Sandbox, id: &str) -> String {
    sandbox.ok(&["show", id])["standing"].as_str().unwrap().into()
}

fn accept(id: &str) -> [&str; 5] {
    ["resolve", id, "--accept", "--reason", "OK"]
}

fn close<'a>(id: &'a str, how: &'a str) -> [&'a str; 5] {
    ["close", id, how, "--reason", "why"]
}

#[test]
fn no_ruling_releases_a_run_whose_evidence_is_corrected() {
    let (sandbox, id) = waiting();
    limit(&sandbox, 100, 1);
    assert!(sandbox.refused(&accept(&id)).contains("has been corrected"));
    sandbox.expect(1, &["resolve", &id, "--reject", "--reason", "NO"]);
    assert_eq!(standing(&sandbox, &id), "resolved");
}

#[test]
fn a_decision_ends_once_whichever_way_comes_first() {
    for (first, ends) in
        [("--withdraw", "withdrawn"), ("--supersede", "superseded"), ("", "resolved")]
    {
        let (sandbox, id) = waiting();
        sandbox.ok(&if first.is_empty() { accept(&id) } else { close(&id, first) });
        let later = ["--withdraw", "--supersede", "--reaffirm"].map(|how| close(&id, how));
        for args in later.iter().chain([&accept(&id)]) {
            assert!(sandbox.refused(args).contains(&format!("already {ends}")), "{args:?}");
        }
        assert_eq!(
            strings(&sandbox.ok(&["decisions", "--standing", ends])["manifests"], "id"),
            [&*id]
        );
        let dir = sandbox.ok(&["export", &id])["run_dir"].as_str().unwrap().to_string();
        assert!(
            fs::read_to_string(sandbox.dir().join(&dir).join("standing.json"))
                .unwrap()
                .contains(ends)
        );
        sandbox.ok(&["verify", &dir]);
        sandbox.ok(&["dump", "out", "--format", "jsonl"]);
        assert!(
            fs::read_to_string(sandbox.dir().join("out/manifests.jsonl")).unwrap().contains(ends)
        );
    }
}

#[test]
fn of_closings_that_overlap_one_succeeds() {
    let (sandbox, id) = waiting();
    let rivals = [close(&id, "--withdraw"), close(&id, "--supersede"), accept(&id), accept(&id)];
    let codes = std::thread::scope(|scope| {
        rivals
            .each_ref()
            .map(|args| scope.spawn(|| sandbox.run(args).code))
            .map(|it| it.join().unwrap())
    });
    assert_eq!(codes.iter().filter(|code| **code == 0).count(), 1, "{codes:?}");
}

#[test]
fn a_reaffirmation_covers_only_what_its_author_saw() {
    let sandbox = Sandbox::new();
    limit(&sandbox, 1000, 1);
    let id = run(&sandbox, 2000);
    let seen = limit(&sandbox, 900, 1);
    let latest = limit(&sandbox, 800, 1);
    let reaffirm = |seen| [&close(&id, "--reaffirm")[..], &["--seen", seen]].concat();
    assert!(sandbox.refused(&reaffirm(&seen)).contains("has changed since commit"));
    sandbox.ok(&reaffirm(&latest));
    assert!(sandbox.refused(&reaffirm(&latest)).contains("reaffirmed"));
}

#[test]
fn totals_count_each_case_once_and_only_its_amounts() {
    let sandbox = Sandbox::new();
    limit(&sandbox, 1000, 1);
    let [superseded, withdrawn, _] = [2000, 3000, 4000].map(|amount| run(&sandbox, amount));
    sandbox.ok(&close(&superseded, "--supersede"));
    sandbox.ok(&close(&withdrawn, "--withdraw"));
    limit(&sandbox, 900, 1);
    let totals = &sandbox.ok(&["impact"])["totals"];
    assert_eq!(strings(totals, "value"), ["paid"]);
    assert_eq!((&totals[0]["decisions"], &totals[0]["difference"]), (&json!(2), &json!("-200")));
}

#[test]
fn a_new_answer_is_a_change_and_new_wording_beside_data_needs_review() {
    let sandbox = Sandbox::new();
    limit(&sandbox, 1000, 1);
    run(&sandbox, 5);
    let outcomes = || strings(&sandbox.ok(&["impact"])["manifests"], "outcome");
    sandbox.ok(&["correct", "limit", "--text", "Nothing is paid on Sundays."]);
    assert_eq!(outcomes(), ["needs_review"]);
    limit(&sandbox, 1000, 2);
    assert_eq!(outcomes(), ["changed"]);
}

#[test]
fn a_judgment_and_a_declared_decision_are_resolved_but_not_by_their_maker() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", &example("revenue/evidence.jsonl")]);
    let judged = judge(&sandbox, 1, "seal", &revenue(), &[]);
    let ruling = sandbox.ok(&accept(id(&judged)));
    assert_eq!(standing(&sandbox, id(&judged)), "resolved");
    sandbox.ok(&["verify", id(&ruling)]);

    limit(&sandbox, 1000, 1);
    let (bot, ana) = (token(&sandbox, "bot", "write"), token(&sandbox, "ana", "review"));
    let served = Served::start(&sandbox, &[]);
    let inquiry = served.ask(&bot, "POST /v1/inquiries", "").json(200);
    let seal = json!({"name": "desk", "disposition": "ESCALATE", "answer": "Pay it."});
    let declared = served.ask(&bot, &format!("POST /v1/inquiries/{}/seal", id(&inquiry)), seal);
    let ran = served.ask(&bot, "POST /v1/runs", json!({"playbook": PAY, "input": {"n": 900}}));
    for decision in [declared.json(200), ran.json(200)] {
        let line = format!("POST /v1/decisions/{}/resolution", id(&decision));
        let rule = |token| served.ask(token, &line, json!({"accept": true, "reason": "OK"}));
        rule(&bot).json(403);
        assert_eq!(rule(&ana).json(200)["disposition"], "ACCEPT");
        rule(&ana).json(409);
    }
}

#[test]
fn a_signed_case_verifies_in_every_form_and_carries_its_closings() {
    let sandbox = Sandbox::new();
    limit(&sandbox, 1000, 1);
    let id = run(&sandbox, 2000);
    limit(&sandbox, 900, 1);
    sandbox.ok(&["close", &id, "--supersede", "--reason", "the limit fell"]);
    sandbox.ok(&["keygen", "key"]);
    sandbox.ok(&["impact", "--export", "outer/case", "--sign", "key"]);
    let (all, mut zip) = (
        files(&sandbox.dir().join("outer")),
        zip::ZipWriter::new(std::io::Cursor::new(Vec::new())),
    );
    for file in &all {
        let name = file.strip_prefix(sandbox.dir()).unwrap().to_str().unwrap();
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&fs::read(file).unwrap()).unwrap();
    }
    sandbox.write("case.zip", zip.finish().unwrap().into_inner());
    for form in ["outer/case", "outer", "case.zip"] {
        let report: Value = sandbox.ok(&["verify", form, "--trust", "key.pub"]);
        assert_eq!(report["authenticity"], "authentic", "{form}");
    }
    let closing = all.iter().find(|file| file.ends_with("standing.json")).unwrap();
    for (file, from, to) in [
        (closing.clone(), "the limit fell", "a whim"),
        (sandbox.dir().join("outer/case/impact.csv"), "superseded", "stands"),
        (sandbox.dir().join("outer/case/README.txt"), "knowable verify", "trust us"),
    ] {
        let honest = fs::read_to_string(&file).unwrap();
        fs::write(&file, honest.replace(from, to)).unwrap();
        sandbox.expect(1, &["verify", "outer"]);
        fs::write(&file, honest).unwrap();
    }
}
