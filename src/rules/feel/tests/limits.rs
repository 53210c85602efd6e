//! No expression panics, overflows the stack or outruns the budget.

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use super::{Expression, Mode, Scope, check, standard};
use crate::rules::feel::builtins;

#[test]
fn the_budget_bounds_time_memory_and_recursion() {
    let table = r#"for i in 1..1000000000000 return i => ? budget
        some i in 1..2000, j in 1..2000 satisfies false => ? budget
        for i in 1..99 return if i = 1 then "x" else partial[-1] + partial[-1] => ? budget
        for i in 1..99 return [partial, partial] => ? budget
        for i in 1..999 return [partial[-1]] => ? budget
        for i in 1..999 return function() partial => ? budget
        {f: function(n) f(n + 1), r: f(0)}.r => ? recursion
        {f: function(a, b) sort([1, 2], f), r: f(1, 2)}.r => ? recursion
        {f: function(n) [1][some i in [1] satisfies f(n).x in (1, 2)], r: f(0)}.r => ? recursion
        {f: function(n) f(n), r: f(0) = null or true}.r => ? recursion
        matches("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "^(a|aa)+\1b") => ? backtracks"#;
    standard(table);
    check(Mode::Strict, table);
}

#[test]
fn deep_nesting_is_refused_and_what_is_accepted_runs() {
    let shapes = [
        ("(", ")"),
        ("[", "]"),
        ("{a:", "}"),
        ("-", ""),
        ("abs(", ")"),
        ("1 in (", ")"),
        ("if true then ", " else 0"),
        ("for i in [1] return ", ""),
        ("function() ", ""),
        ("", "[1]"),
        ("", " = 1"),
        ("", ".a"),
    ];
    for (open, close) in shapes {
        let nest = |depth: usize| format!("{}cap{}", open.repeat(depth), close.repeat(depth));
        assert!(Expression::parse(&nest(5000)).unwrap_err().message.contains("nests"), "{open}");
        let warnings = super::evaluate(&nest(60), Mode::Standard).warnings;
        assert!(!warnings.iter().any(|warning| warning.contains("budget")), "{open}{close}");
    }
}

#[test]
fn long_flat_expressions_are_not_deep() {
    let entries: String = (0..20_000).map(|key| format!("k{key}: 1, ")).collect();
    standard(&format!(
        "{}1 => 5001\n{}true => true\n{}7 => 7\n{{{entries}z: k0}}.z => 1",
        "1 + ".repeat(5000),
        "false or ".repeat(5000),
        "if false then 0 else ".repeat(5000),
    ));
}

const OPERANDS: &str = r#"null; true; 0; -1; 2; 0.5; 1e-28; 79228162514264337593543950335;
    -9223372036854775808; ""; "é🐎"; "[(\\"; "P1é"; "1é:00:00"; []; [1, "a"]; [[]]; {a: 1}; [1..2]; (< 1);
    @"999999999-12-31"; @"-999999999-01-01T00:00:00+18:00"; @"10:00:00"; @"P900000000000000D";
    @"-P9223372036854775807M"; function(a, b) true; gone"#;

const TOKENS: &str = r#"( ) [ ] { } , : . .. - + * ** / < = != @ " \ \u ` é 1 1e a ? if then else for
    in return some satisfies function and between instance of list null date /* //"#;

fn operand() -> impl Strategy<Value = String> {
    select(OPERANDS.split(';').map(|text| format!("({})", text.trim())).collect::<Vec<_>>())
}

/// Strict evaluation, which must say why whenever it has no value.
fn explains_itself(expression: &Expression) -> bool {
    let result = expression.eval(&Scope::default(), Mode::Strict);
    result.value.unknown().is_none() || !result.warnings.is_empty()
}

proptest! {
    #![proptest_config(Config {
        cases: 10_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn built_ins_take_any_arguments(
        name in select(builtins::all().map(|builtin| builtin.signature.name).collect::<Vec<_>>()),
        arguments in prop::collection::vec(operand(), 1..4),
    ) {
        let expression = Expression::parse(&format!("{name}({})", arguments.join(", "))).unwrap();
        expression.eval(&Scope::default(), Mode::Standard).value.to_json();
        prop_assert!(explains_itself(&expression));
    }

    #[test]
    fn operators_take_any_operands(
        a in operand(),
        operator in select(vec!["+", "-", "*", "/", "**", "<", "=", "in"]),
        b in operand(),
    ) {
        let expression = Expression::parse(&format!("string({a} {operator} {b})")).unwrap();
        prop_assert!(explains_itself(&expression));
    }

    #[test]
    fn any_text_parses_or_has_a_place_of_error(
        tokens in prop::collection::vec(select(TOKENS.split_whitespace().collect::<Vec<_>>()), 0..8),
        gap in select(vec!["", " "]),
    ) {
        let text = tokens.join(gap);
        match Expression::parse(&text) {
            Ok(expression) => prop_assert!(explains_itself(&expression)),
            Err(error) => prop_assert!(text.is_char_boundary(error.offset)),
        }
    }
}
