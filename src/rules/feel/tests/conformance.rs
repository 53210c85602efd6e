//! Cases from the DMN Technology Compatibility Kit.

use serde_json::Value as Json;

use crate::rules::feel::{Evaluation, Expression, Mode, Scope, Value, number};

fn agrees(value: &Value, case: &Json) -> bool {
    match (case["type"].as_str().unwrap(), value) {
        ("decimal", Value::Number(got)) => {
            let wanted = number::parse(case["expect"].as_str().unwrap()).unwrap();
            got.round_sf(8) == wanted.round_sf(8)
        }
        (name, _) => name == value.type_name() && value.to_json() == case["expect"],
    }
}

fn cases() -> Option<Vec<Json>> {
    let text = std::fs::read_to_string(crate::testing::shared("cases/feel.jsonl")?).unwrap();
    let cases = Vec::from_iter(text.lines().map(|line| serde_json::from_str(line).unwrap()));
    assert!(cases.len() >= 660);
    Some(cases)
}

fn evaluate(case: &Json, mode: Mode) -> Evaluation {
    let expression = Expression::parse(case["expr"].as_str().unwrap());
    expression.unwrap_or_else(|error| panic!("{case}: {error}")).eval(&Scope::default(), mode)
}

#[test]
fn every_case_of_the_compatibility_kit_passes() {
    let Some(cases) = cases() else { return };
    let mut failures = Vec::new();
    for case in &cases {
        let Evaluation { value, warnings, .. } = evaluate(case, Mode::Standard);
        if !agrees(&value, case) || value == Value::Null && warnings.is_empty() {
            failures.push(format!("{case}\n  gave {value:?} {warnings:?}"));
        }
    }
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn a_playbook_gets_the_same_value_or_unknown_and_never_another() {
    let Some(cases) = cases() else { return };
    let mut lone_values = 0;
    for case in &cases {
        let strict = evaluate(case, Mode::Strict).value;
        let Some(cause) = strict.unknown() else {
            assert!(agrees(&strict, case) && strict != Value::Null, "{case} gave {strict:?}");
            continue;
        };
        // Where the standard finds no fault, a playbook may object to one thing only.
        if evaluate(case, Mode::Standard).warnings.is_empty() {
            assert!(cause.contains("a list, not a"), "{case} is unknown: {cause}");
            lone_values += 1;
        }
    }
    assert_eq!(lone_values, 8, "cases that take a single value for a list of one");
}
