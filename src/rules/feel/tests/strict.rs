//! A missing field or a type error is unknown, never false.

use super::{Mode, check, evaluate};

#[test]
fn an_unknown_passes_through_everything() {
    let holes = "X | X + 1 | -X | X = 1 | 1 != X | X < 1 | X in [1] | 1 in [2, X] | X in [] | 1 in (2, X)
        | 1 in [0..X] | 1 in < X | 1 between 0 and X | if X then 1 else 2 | not(X) | true and X
        | false or X | [1][item > X] | [1][X] | X[1] | X.y | some i in [1] satisfies i = X
        | every i in X satisfies true | for i in 1..X return i | sum([1, X]) | count([X]) | max(0, X)
        | string(X) | string([X]) | all(true, X) | any([X]) | list contains([X], 1) | [X] = [1]
        | {a: X} = {a: 1} | {a: X}.a | X instance of number | is(X, 1) | get value(X, \"a\")
        | sort([1, 2], function(a, b) a < X) | (function(a: number) 1)(X) | (X + 1) = null
        | is defined(X + 1) | get or else(X + 1, 0) | get or else(null, X)";
    for (field, cause) in
        [("claim.data.gone", "claim.data.gone"), ("gone", "gone"), ("earlier", "rate is missing")]
    {
        let line = |hole: &str| format!("{} => ? {cause}\n", hole.trim().replace('X', field));
        check(Mode::Strict, &holes.split('|').map(line).collect::<String>());
    }
}

#[test]
fn the_cause_names_the_field() {
    check(
        Mode::Strict,
        r#"claim.gone.deeper > 1 => ? claim.gone.deeper is missing
        gone.data.x => ? gone.data.x is missing
        count => ? count is missing
        claim.data.kind > 1 => ? claim.data.kind is "meal"
        claim.data.meal_gbp = "38" => ? claim.data.meal_gbp is 38.00
        claim.data.meal_gbp in ["38"] => ? cannot compare
        list contains(["38"], claim.data.meal_gbp) => ? cannot compare
        claim.data.tip + cap => ? (claim.data.tip is null)
        1 + 2 + claim.data.tip => ? claim.data.tip is null
        claim.data.tip < 1 => ? claim.data.tip is null
        1 in [0..claim.data.tip] => ? claim.data.tip is null
        if claim.data.tip then 1 else 2 => ? claim.data.tip is null
        true and claim.data.tip => ? claim.data.tip is null
        max(0, claim.data.tip) => ? claim.data.tip is null
        cap / zero => ? zero is 0
        date(claim.data.kind) => ? claim.data.kind
        count(claim.data.kind) => ? must be a list
        some x in claim.data.kind satisfies true => ? expected a list
        claim.data.kind.x => ? a string has no x
        sum(claim.data.lines.vat) => ? claim.data.lines[2].vat is missing
        claim.data.lines[vat > 1] => ? claim.data.lines[2].vat is missing
        claim.data.lines[vat] => ? true or false
        claim.data.lines[3].vat * 2 => ? claim.data.lines[3].vat is null
        claim.data.lines[4] => ? claim.data.lines[4] is missing
        every l in claim.data.lines satisfies l.vat > 1 => ? claim.data.lines[2].vat is missing
        get value(claim.data, "gone") => ? claim.data.gone is missing
        claim.data.huge > 1 => ? does not fit"#,
    );
}

#[test]
fn logic_decides_what_it_can() {
    check(
        Mode::Strict,
        "[false and gone, gone and false, true or gone, gone or true] => [false, false, true, true]
        some l in claim.data.lines satisfies l.vat = 2 => true
        every x in [gone, 1] satisfies x > 1 => false
        [any(gone, true), all([gone, false]), 1 in [gone, 1]] => [true, false, true]
        if true then 1 else gone => 1
        {a: gone, b: 1}.b => 1",
    );
}

#[test]
fn presence_tests_take_a_missing_field_for_null() {
    check(
        Mode::Strict,
        r#"[claim.data.gone = null, null = gone.x, claim.data.tip.x = null, cap != null] => [true, true, true, true]
        [none[1].text = null, get value(claim, "gone") = null] => [true, true]
        claim.data.gone != null and claim.data.gone > 1 => false
        [is defined(claim.gone), is defined(claim.data.tip), is defined(claim)] => [false, false, true]
        [get or else(claim.gone, 0), get or else(cap, gone), get or else(default: 1, value: gone)] => [0, 35.00, 1]
        claim.data.lines[vat != null].amount => [128.40]
        sum(for l in claim.data.lines return get or else(l.vat, 0)) => 2
        claim.data.tip = 1 => false
        claim.data.kind.x = null => ? has no x
        claim.data.huge = null => ? does not fit
        earlier = null => ? rate is missing
        is defined(earlier) => ? rate is missing"#,
    );
}

#[test]
fn an_unknown_is_found_at_any_depth() {
    let value = evaluate("{a: [1, {b: gone}]}", Mode::Strict).value;
    assert_eq!(value.unknown(), Some("gone is missing"));
    assert_eq!(value.to_json(), serde_json::json!({"a": ["1", {"b": null}]}));
}

#[test]
fn used_lists_only_what_was_read() {
    let text = "if claim.data.meal_gbp > cap or zero > 1
        then [claim.data.lines[amount > 1], claim.tax = null, {date: 1}.date] else date";
    let used = Vec::from_iter(evaluate(text, Mode::Strict).used);
    assert_eq!(used, ["cap", "claim.data.lines", "claim.data.meal_gbp", "claim.tax"]);
}
