//! Cases from the DMN Technology Compatibility Kit.

use serde_json::Value as Json;

use crate::rules::feel::{Expression, Mode, Scope, Value, number};

fn agrees(value: &Value, case: &Json) -> bool {
    match (case["type"].as_str().unwrap(), value) {
        ("decimal", Value::Number(got)) => {
            let wanted = number::parse(case["expect"].as_str().unwrap()).unwrap();
            got.round_sf(8) == wanted.round_sf(8)
        }
        (name, _) => name == value.type_name() && value.to_json() == case["expect"],
    }
}

#[test]
fn every_case_of_the_compatibility_kit_passes() {
    let Some(path) = crate::testing::shared("cases/feel.jsonl") else { return };
    let cases = std::fs::read_to_string(path).unwrap();
    let mut failures = Vec::new();
    for line in cases.lines() {
        let case: Json = serde_json::from_str(line).unwrap();
        let result = Expression::parse(case["expr"].as_str().unwrap())
            .map(|expression| expression.eval(&Scope::new(), Mode::Standard));
        let passed = result.as_ref().is_ok_and(|result| {
            let explained = result.value != Value::Null || !result.warnings.is_empty();
            agrees(&result.value, &case) && explained
        });
        if !passed {
            failures.push(format!("{line}\n  gave {result:?}"));
        }
    }
    assert!(cases.lines().count() >= 660);
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}
