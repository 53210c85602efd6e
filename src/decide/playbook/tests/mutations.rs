//! Seeded damage to the example playbooks: an error has a line, and a release has no open check.

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::json;

use super::{run::Request, *};
use crate::rules::bind;

macro_rules! example {
    ($path:literal) => {
        include_str!(concat!("../../../../docs/examples/", $path))
    };
}

#[test]
fn no_edit_of_a_playbook_panics_or_releases_past_a_check() {
    let desk =
        Desk::new(concat!(example!("expense/evidence.jsonl"), example!("credit/evidence.jsonl")));
    let view = desk.view();
    let playbooks = vec![
        (example!("expense/playbook.toml"), json!({"claim_id": "EC-217"})),
        (example!("credit/playbook.toml"), json!({"application_id": "A-88"})),
        (example!("triage/playbook.toml"), json!({"risk_score": 0.9, "evidence_count": 3})),
    ];
    let pieces = vec![
        "", "x", "é", "{", "}", ":.9", "-", ".", "0", " = null", " / 0", "[1]", "\n", "#", "\"",
    ];
    let edits = (select(playbooks), any::<Index>(), 0..3usize, select(pieces));
    let config = Config {
        cases: 600,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    };
    let outcomes = std::cell::RefCell::new(std::collections::BTreeSet::new());
    let result = TestRunner::new(config).run(&edits, |((source, input), at, cut, piece)| {
        let mut chars: Vec<char> = source.chars().collect();
        let at = at.index(source.split("[[test]]").next().unwrap().chars().count());
        chars.splice(at..at + cut, piece.chars());
        let playbook = match Playbook::parse(&String::from_iter(chars)) {
            Ok(playbook) => playbook,
            Err(error) => {
                prop_assert!(error.to_string().starts_with("line "), "{error}");
                return Ok(());
            }
        };
        let Ok(input) = bind(&playbook.inputs, &input) else { return Ok(()) };
        let request = Request::new(&playbook, &view, view.valid(), &input);
        let outcome = request.live(&mut view.inquiry(), &RunOptions::new(), Vec::new(), 0)?.outcome;
        let all_passed = outcome.checks.iter().all(|check| check.passed);
        prop_assert_eq!(outcome.disposition == Disposition::Accept, all_passed);
        prop_assert_eq!(outcome.answer.contains("Next: "), !all_passed);
        outcomes.borrow_mut().insert(outcome.disposition);
        Ok(())
    });
    result.unwrap();
    assert!(outcomes.take().is_superset(&[Disposition::Accept, Disposition::Abstain].into()));
}
