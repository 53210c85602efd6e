//! FEEL expressions.

use serde_json::json;

use crate::rules::feel::{Expression, Mode, Scope, Value};

/// Evaluation repeats exactly, explains what it does not know, and gives values that read back.
pub fn feel(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let expression = match Expression::parse(text) {
        Ok(expression) => expression,
        Err(error) => return assert!(text.is_char_boundary(error.offset)),
    };
    let claim = json!({"meal": 38, "tip": null, "day": "2026-04-02", "lines": [{"gbp": 2}, {}]});
    let scope = Scope::from_iter([("claim".into(), Value::from_json(&claim))]);
    let [strict, again, standard] =
        [Mode::Strict, Mode::Strict, Mode::Standard].map(|mode| expression.eval(&scope, mode));
    assert_eq!(
        (strict.value.to_json(), &strict.warnings),
        (again.value.to_json(), &again.warnings)
    );
    assert!(strict.value.unknown().is_none() || !strict.warnings.is_empty());
    assert_eq!(standard.value.unknown(), None);
    // The modes differ only in what becomes of a fault, and of a built-in function's bare name.
    let names = &expression.names() | &expression.maybe_names();
    let is_built_in = |name: &String| {
        let bare = Expression::parse(&format!("`{name}`"));
        bare.is_ok_and(|it| it.eval(&Scope::default(), Mode::Standard).warnings.is_empty())
    };
    if strict.warnings.is_empty() && !names.iter().any(is_built_in) {
        assert_eq!(strict.value.to_json(), standard.value.to_json());
    }

    // A decision is filed under the names it reads, so none may be overlooked.
    if !names.contains("claim") {
        let without = expression.eval(&Scope::default(), Mode::Strict);
        assert_eq!(without.value.to_json(), strict.value.to_json());
    }

    let value = standard.value;
    let literal = match value {
        Value::Number(_) => value.to_string(),
        Value::Date(_)
        | Value::Time(_)
        | Value::DateTime(_)
        | Value::Span(_)
        | Value::Months(_) => {
            format!("@\"{value}\"")
        }
        _ => return,
    };
    let read = Expression::parse(&literal).unwrap().eval(&scope, Mode::Strict).value;
    assert_eq!((read.type_name(), read.to_string()), (value.type_name(), value.to_string()));
}
