//! Tests of the language as a whole, as tables of expressions and their values.

mod builtins;
mod conformance;
mod language;
mod limits;
mod strict;

use super::{Evaluation, Expression, Mode, Scope, Value, convert::quoted};

const FACTS: &str = r#"{
    "claim": {"data": {"meal_gbp": 38.00, "kind": "meal", "tip": null, "day": "2026-04-02",
        "huge": 1e40, "first-name": "Ana",
        "lines": [{"amount": 128.40, "vat": 2}, {"amount": 162.00}, {"amount": 35.00, "vat": null}]}},
    "cap": 35.00, "zero": 0, "date": "2026-04-01", "none": []
}"#;

fn evaluate(text: &str, mode: Mode) -> Evaluation {
    let facts: serde_json::Map<_, _> = serde_json::from_str(FACTS).unwrap();
    let mut scope: Scope =
        facts.iter().map(|(name, json)| (name.clone(), Value::from_json(json))).collect();
    scope.insert("earlier".to_owned(), Value::Unknown("rate is missing".into()));
    Expression::parse(text).unwrap_or_else(|error| panic!("{text}: {error}")).eval(&scope, mode)
}

/// Each line is `expression => value`, or `expression => ? words of the cause`.
fn check(mode: Mode, table: &str) {
    let mut failures = Vec::new();
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (text, wanted) = line.rsplit_once(" => ").unwrap();
        let Evaluation { value, warnings, .. } = evaluate(text, mode);
        let passed = match (wanted.strip_prefix('?').map(str::trim), &value, mode) {
            (None, ..) => quoted(&value) == wanted,
            (Some(words), Value::Unknown(cause), Mode::Strict) => cause.contains(words),
            (Some(words), Value::Null, Mode::Standard) => {
                warnings.iter().any(|warning| warning.contains(words))
            }
            _ => false,
        };
        if !passed {
            failures.push(format!("{line}\n    gave {} {warnings:?}", quoted(&value)));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn standard(table: &str) {
    check(Mode::Standard, table);
}
