//! `run --spec` and `eval`.

use std::fs;

use serde_json::{Value, json};

use crate::{
    rundir::{Specimen, text},
    support::Sandbox,
};

const RETENTION: &str = "Signed run records are retained for seven years.";

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

/// A corpus, and no store.
fn library() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::remove_dir_all(sandbox.dir().join(".knowable")).unwrap();
    let documents = [
        json!({"doc_id": "policy #4", "text": format!("This policy covers audits. {RETENTION} Drafts are deleted.")}),
        json!({"doc_id": "canteen", "text": "The canteen opens at 9 on Friday. Football is shown in it."}),
        json!({"doc_id": 7, "text": "Visitors must wear a badge. It is returned at the gate."}),
    ];
    sandbox.write("corpus.jsonl", lines(&documents));
    sandbox
}

fn problem(description: &str, expected: Value) -> Value {
    let constraints =
        json!({"require_citation": true, "needs_retrieval": true, "corpus_path": "corpus.jsonl"});
    json!({
        "description": description, "constraints": constraints,
        "expected_output_type": "Claim", "expected": expected, "version": 1,
    })
}

fn retention() -> Value {
    let description = "Determine the retention period supported by the evidence.";
    problem(description, json!({"subject": "signed run records"}))
}

#[track_caller]
fn solve(sandbox: &Sandbox, code: i32, problem: &Value, more: &[&str]) -> Value {
    let file = sandbox.write("problem.json", problem.to_string());
    sandbox.expect(code, &[&["run", "--spec", file], more].concat())
}

#[test]
fn an_answer_is_a_cited_quote_and_equal_runs_share_a_directory() {
    let sandbox = library();
    let flags = ["--preset", "default", "--seed", "0", "--fail-on-verify"];
    let run = solve(&sandbox, 0, &retention(), &flags);
    assert_eq!(run["answer"], format!("“{RETENTION}” [policy %234#0-95]"));
    let specimen = Specimen::new(&sandbox, &run);
    assert!(
        specimen.files.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("canteen"))
    );
    sandbox.ok(&["replay", specimen.path()]);
    assert_eq!(solve(&sandbox, 0, &retention(), &[])["run_dir"], run["run_dir"]);
    assert_ne!(solve(&sandbox, 0, &retention(), &["--seed", "1"])["run_dir"], run["run_dir"]);
    let elsewhere = library();
    assert_eq!(
        Specimen::new(&elsewhere, &solve(&elsewhere, 0, &retention(), &[])).files,
        specimen.files
    );
    specimen.no_edit_passes();

    let mut named = retention();
    named["id"] = "../mine".into();
    let run = solve(&sandbox, 0, &named, &[]);
    let spec: Value =
        serde_json::from_slice(&Specimen::new(&sandbox, &run).files["spec.json"]).unwrap();
    assert_eq!((text(&spec["id"]), text(&run["spec_id"])), ("../mine", "../mine"));
}

#[test]
fn an_unrelated_question_is_not_accepted() {
    let sandbox = library();
    let questions = [
        ("Who won the football world cup in 1966?", json!({})),
        ("Who won the football?", json!({})),
        ("Who won the cup?", json!({"subject": "signed run records"})),
        ("Is football banned on Friday?", json!({})),
        ("What is it?", json!({})),
        ("How long?", json!({})),
    ];
    for (question, expected) in questions {
        let run = solve(&sandbox, 1, &problem(question, expected), &[]);
        assert_eq!(
            (text(&run["disposition"]), &run["claims"]),
            ("ABSTAIN", &json!([])),
            "{question}"
        );
        sandbox.ok(&["verify", text(&run["run_dir"])]);
    }
}

#[test]
fn a_quote_brings_the_sentence_that_it_carries_on() {
    let run =
        solve(&library(), 0, &problem("Where is a visitor's badge returned?", json!({})), &[]);
    assert_eq!(run["answer"], "“Visitors must wear a badge. It is returned at the gate.” [7#0-55]");
}

#[test]
fn no_corpus_gives_no_evidence() {
    let (sandbox, mut spec) = (library(), retention());
    for constraints in [json!({}), json!({"needs_retrieval": true})] {
        spec["constraints"] = constraints;
        let run = solve(&sandbox, 1, &spec, &[]);
        assert_eq!(run["disposition"], "ABSTAIN");
        assert!(
            Specimen::new(&sandbox, &run).files.keys().all(|path| !path.starts_with("evidence"))
        );
    }
}

#[test]
fn the_quote_is_held_to_what_was_expected() {
    let (sandbox, question) = (library(), "How long are signed run records retained?");
    solve(&sandbox, 0, &problem(question, json!({"answer": "seven years"})), &[]);
    for expected in
        [json!({"answer": "ten years"}), json!({"years": 3}), json!({"answerable": false})]
    {
        let run = solve(&sandbox, 1, &problem(question, expected), &[]);
        let report = sandbox.expect(1, &["verify", text(&run["run_dir"])]);
        assert!(text(&report["failures"][0]).contains("what was expected"), "{report}");
    }
}

#[test]
fn the_constraints_shape_retrieval() {
    let sandbox = library();
    let documents = [
        json!({"doc_id": "long", "text": "A fee, a fee, a fee, and a great many other words that follow it here."}),
        json!({"doc_id": "short", "text": "A fee."}),
    ];
    sandbox.write("corpus.jsonl", lines(&documents));
    let cases = [
        (json!({"bm25_b": 0}), "long#0-70"),
        (json!({"bm25_b": 1}), "short#0-6"),
        (json!({"bm25_b": 1, "bm25_k1": 0}), "long#0-70"),
        (json!({"bm25_b": 0, "chunk_chars": 14, "overlap_chars": 0}), "long#0-13"),
    ];
    for (mut constraints, address) in cases {
        constraints["corpus_path"] = "corpus.jsonl".into();
        let run =
            solve(&sandbox, 0, &json!({"description": "fee", "constraints": constraints}), &[]);
        assert_eq!(run["values"]["best"]["address"], address, "{constraints}");
        sandbox.ok(&["verify", text(&run["run_dir"])]);
    }
}

#[test]
fn a_bad_problem_is_refused_by_place_and_writes_nothing() {
    let sandbox = library();
    sandbox.write("twice.jsonl", lines(&vec![json!({"doc_id": "a", "text": "A."}); 2]));
    sandbox.write("short.jsonl", "{\"doc_id\": \"a\"}");
    let cases = [
        (json!({"chunk_chars": 10, "overlap_chars": 10}), "constraints, overlap_chars"),
        (json!({"chunk_chars": "many"}), "constraints, chunk_chars"),
        (json!({"bm25_b": 2}), "constraints, bm25_b"),
        (json!({"corpus_path": "absent.jsonl"}), "absent.jsonl"),
        (json!({"corpus_path": "twice.jsonl"}), "twice.jsonl, line 2"),
        (json!({"corpus_path": "short.jsonl"}), "short.jsonl, line 1"),
    ];
    for (constraints, place) in cases {
        let spec = json!({"description": "fee", "constraints": constraints}).to_string();
        let said = sandbox.refused(&["run", "--spec", sandbox.write("problem.json", spec)]);
        assert!(said.contains(place), "{said}");
    }
    assert!(!sandbox.dir().join("artifacts").exists());
}

#[test]
fn a_suite_is_scored_against_its_labels() {
    let sandbox = library();
    let mut problems = vec![
        problem("When does the canteen open?", json!({"doc_ids": ["canteen", "policy #4"]})),
        problem("Must visitors wear a badge on Friday?", json!({"doc_ids": ["canteen"]})),
        problem("Who won the football?", json!({"answerable": false})),
    ];
    let suite = "tooling/evaluation_suites/small/problems.jsonl";
    sandbox.write(suite, lines(&problems));
    let summary = sandbox.ok(&["eval", "--suite", "small", "--artifacts-dir", "out"]);
    let scores =
        ["recall", "reciprocal_rank", "alignment", "faithfulness"].map(|it| summary[it].as_f64());
    assert_eq!(scores, [0.75, 0.75, 2.0 / 3.0, 1.0].map(Some));
    let written =
        |name| fs::read_to_string(sandbox.dir().join("out/eval/small").join(name)).unwrap();
    assert_eq!(written("summary.json").parse::<Value>().unwrap(), summary);

    problems.push(problem("Where is the moon?", json!({})));
    let summary = sandbox.expect(
        1,
        &["eval", "--suite", sandbox.write(suite, lines(&problems)), "--artifacts-dir", "out"],
    );
    assert_eq!((&summary["cases"], &summary["passed"]), (&json!(4), &json!(3)));
    assert_eq!(written("cases.jsonl").lines().count(), 4);
}
