//! Syntax, operators and conversions.

use serde_json::json;

use super::standard;
use crate::rules::feel::{Expression, Value};

#[test]
fn decimals_are_exact_and_keep_their_scale() {
    standard(
        "128.40 + 162.00 + 35.00 => 325.40
        max(0, 38.00 - 35.00) => 3.00
        35.00 - 35.00 => 0.00
        0.00 + 5 => 5.00
        0 * 1.50 => 0.00
        -0.0 => 0.0
        0.1 + 0.2 = 0.3 => true
        1.10 * 3 => 3.30
        10 / 4 => 2.5
        10.00 / 4 => 2.50
        1 / 3 => 0.3333333333333333333333333333
        (1 / 3) * (1 / 3) => 0.1111111111111111111111111111
        .5 + 1.2e3 => 1200.5
        2 ** -2 => 0.25
        10 ** -28 => 0.0000000000000000000000000001
        4 ** 0.5 => 2
        1.05 ** 2 => 1.1025
        1 + 2 * 3 ** 2 - 4 / 2 => 17
        10 - 2 - 3 => 5
        1.000000000000000000000000000000000 = 1 => true",
    );
}

#[test]
fn a_number_that_cannot_be_held_is_never_approximated() {
    standard(
        "1e29 * 2 => ? can only be compared
        1e-29 => ? does not fit
        1e99999999999 => ? does not fit
        0.12345678901234567890123456789012 => ? does not fit
        79228162514264337593543950335 + 1 => ? too large
        1e20 * 1e20 => ? too large
        1e-20 * 1e-20 => ? too small
        1.23456e-14 * 1e-14 => ? too small
        1e-20 / 1e20 => ? too small
        1e-20 / 3 => ? too small
        1e-20 / 4 => 0.0000000000000000000025
        2 ** 9999999999 => ? too large
        exp(100) => ? too large
        exp(-100) => ? too small
        (-8) ** 0.5 => ? not a real number
        0 ** -1 => ? division by zero
        claim.data.huge => ? does not fit",
    );
}

#[test]
fn dates_times_and_durations() {
    standard(
        r#"@"2024-01-31" + @"P1M" => 2024-02-29
        @"2024-02-29" - @"P1Y" => 2023-02-28
        @"2026-03-01" - @"2026-02-01" => P28D
        @"0001-01-01" - @"P367D" => -0001-12-31
        @"999999999-12-31" + @"P1D" => ? beyond
        @"2026-02-30" => ? not a date
        @"2026-01-01T23:30:00+02:00" + @"PT45M" => 2026-01-02T00:15:00+02:00
        @"2026-01-01T24:00:00" => 2026-01-02T00:00:00
        @"2026-01-01T12:00:00+02:00" = @"2026-01-01T10:00:00Z" => true
        @"2026-01-01T12:00:00" < @"2026-01-01T10:00:00Z" => ? no offset
        @"2026-01-01T12:00:00@Europe/Paris" => ? give an offset
        @"2026-01-02" - @"2026-01-01T10:10:10Z" => PT13H49M50S
        @"2026-01-02" > @"2026-01-01T10:10:10Z" => true
        @"23:00:00.5" + @"PT2H" => 01:00:00.5
        @"10:00:00Z" - @"10:00:00+01:00" => PT1H
        @"P1Y" * 2.5 => P2Y6M
        @"P3M" * (1 / 3) => P1M
        @"P1D" / 4 => PT6H
        -@"PT1000M0.25S" => -PT16H40M0.25S
        [@"P0D", @"P0Y", @"P26M"] => [PT0S, P0M, P2Y2M]
        @"P1Y" = @"P365D" => ? cannot compare
        @"P1Y1D" => ? not a duration
        @"P1DT" => ? not a duration
        @"P" => ? not a duration
        @"P9999999999999999D" => ? too long
        [@"2026-12-25".weekday, @"-0044-03-15".year, @"P1DT2H".hours, @"-P14M".months] => [5, -44, 2, -2]
        @"2026-01-01T12:00:01.5-05:00".time offset => -PT5H
        @"2026-01-01T12:00:01.5-05:00".second => 1.5
        @"P1Y".days => ? has no days"#,
    );
}

#[test]
fn ranges_and_tests() {
    standard(
        r#"[1..10[ = [1..10) => true
        []1..2], [3..4[] => [(1..2], [3..4)]
        (=10) = (=10) => true
        (>= 10) = [10..null) => false
        [(< 10).end, (< 10).start, [1..2).end included] => [10, null, false]
        [1.."a"] => ? cannot compare
        5 in (null..10] => ? cannot compare
        10 in (1, < 5, >= 10) => true
        6 in (1 + 2) * 2 => true
        5 in (? > 3 and ? < 6) => true
        1 in < 2 and 3 in [1..2] => false
        true in [false, 2, 3] => false
        [1, 2] in [1, 2] => true
        [1, 2] in ([1, 2, 3], [1, 2]) => true
        [1, 2] in ([1, 2, 3], [1, 3]) => false
        {a: 1} in ={a: 1} => true
        2 between 1 and 3 and false => false"#,
    );
}

#[test]
fn contexts_filters_loops_and_functions() {
    standard(
        r#"{unit price: 2, total: unit price * 3}.total => 6
        {a+b: 1, terms and  conditions: 2, "": 3, 🐎: 4} => {a+b: 1, terms and conditions: 2, "": 3, 🐎: 4}
        claim.data.`first-name` => "Ana"
        1 /* one */ + 2 // two => 3
        "\"\\\u00e9\U01F40E\ud83d\udc0e\d" => "\"\\é🐎🐎\\d"
        claim.data.lines[amount > cap].amount => [128.40, 162.00]
        claim.data.lines.vat => [2, null, null]
        claim.data.lines[vat > 1][-1].amount => 128.40
        [{item: 1}, {item: 2}][item > 1] => [{item: 2}]
        [[1, 2, 3][item > 1], [1][false], true[true], [][item > 1]] => [[2, 3], [], [true], []]
        [][1] => ? missing
        if null then 1 else if false then 2 else 3 => 3
        for i in 1..2, j in i..1 return i * 10 + j => [11, 22, 21]
        for i in 0..4 return if i = 0 then 1 else i * partial[-1] => [1, 1, 2, 6, 24]
        for d in @"2026-01-01"..@"2025-12-31" return d => [2026-01-01, 2025-12-31]
        for i in (1..3] return i => [2, 3]
        for i in 1.5..3 return i => ? integer
        [some x in [] satisfies x, every x in [] satisfies x] => [false, true]
        some x in [1, 2], y in [2, 3] satisfies x = y => true
        (function(a, b) a - b)(b: 1, a: 3) => 2
        (function(a: number) a)("1") => ? wrong type
        (function(a) a)(1, 2) => ? takes (a)
        {f: function(n) if n < 2 then 1 else n * f(n - 1), r: f(10)}.r => 3628800
        {add: function(a) function(b) a + b, r: add(1)(2)}.r => 3
        {f: abs, r: f(-1)}.r => 1
        date(date) => 2026-04-01
        nothing(1) => ? no function nothing
        1 + 1 instance of number and not(null instance of Any) => true
        @"P1D" instance of days and time duration => true
        [[1], [null]] instance of list<list<number>> => true
        {a: 1, b: 2} instance of context<a: string> => false
        [1..2] instance of range<number> => true
        abs instance of function<number> -> number => true"#,
    );
}

#[test]
fn syntax_errors_give_the_place_and_the_cause() {
    for (text, offset, words) in [
        ("", 0, "expected a value"),
        ("1 +", 3, "expression ends"),
        ("\"é\" == 1", 5, "write ="),
        ("a && b", 2, "write and"),
        ("a <> b", 3, "write !="),
        ("a.x AND b.y", 4, "lower case"),
        ("a.x not in [1]", 4, "not(...)"),
        ("not a", 4, "not(...)"),
        ("a.x is null", 4, "= null"),
        ("'a'", 0, "double quotes"),
        ("1 + \"a", 4, "never closed"),
        ("1 /* a", 2, "never closed"),
        ("if a then b", 11, "`else`"),
        ("max(1 2)", 6, "`,` or `)`"),
        ("f(a: 1, 2)", 1, "all of the arguments"),
        ("1 instance of thing", 14, "a type"),
        ("1 + today()", 4, "reads the clock"),
        ("now()", 0, "reads the clock"),
    ] {
        let error = Expression::parse(text).unwrap_err();
        assert!(error.offset == offset && error.message.contains(words), "{text}: {error}");
    }
}

#[test]
fn free_names_leave_out_what_is_bound_or_built_in() {
    let expression = Expression::parse(
        "{a: a + b, f: function(x) f(x) + a + c, r: for i in list return sum(i, partial, count)}.r
         + lines[amount > b and item.x in (? > 1)] + date(date) + typo(e) + i",
    )
    .unwrap();
    let names = ["a", "b", "c", "count", "date", "e", "i", "lines", "list"];
    assert_eq!(Vec::from_iter(expression.names()), names);
    assert_eq!(Vec::from_iter(expression.maybe_names()), ["amount"]);
    assert_eq!(expression.unknown_functions(), ["typo"]);
}

#[test]
fn json_keeps_numbers_exact() {
    let text = r#"{"b":[35.00,-0.1,true,null],"a":"2026-01-01"}"#;
    let value = Value::from_json(&serde_json::from_str(text).unwrap());
    assert_eq!(value.to_data().to_string(), text);
    assert_eq!(value.to_json(), json!({"b": ["35.00", "-0.1", true, null], "a": "2026-01-01"}));
}

#[test]
fn instants_convert_both_ways() {
    for (text, type_name) in [("1969-07-20", "date"), ("1969-07-20T20:17:40.5Z", "date and time")] {
        let instant = text.parse().unwrap();
        let value = Value::from_instant(instant);
        assert_eq!((value.to_string().as_str(), value.type_name()), (text, type_name));
        assert_eq!(value.to_moment().map(crate::model::Moment::start), Some(instant));
        assert_eq!(Value::string(text).to_moment().map(crate::model::Moment::start), Some(instant));
    }
    for text in [r#"@"2026-01-01T10:00:00""#, r#"@"-2026-01-01""#, "20260101"] {
        assert_eq!(
            super::evaluate(text, super::Mode::Strict)
                .value
                .to_moment()
                .map(crate::model::Moment::start),
            None
        );
    }
}

#[test]
fn expressions_and_values_cross_threads() {
    let expression = Expression::parse("1 + 1").unwrap();
    let run = || expression.eval(&super::Scope::default(), super::Mode::Strict).value;
    assert_eq!(std::thread::scope(|scope| scope.spawn(run).join().unwrap()), Value::integer(2));
}
