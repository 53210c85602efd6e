//! Every built-in function.

use super::standard;

#[test]
fn numbers() {
    standard(
        r#"[decimal(1.5, 0), decimal(2.5, 0), decimal(5, 2), decimal(1/3, 2.5), decimal(1250, -2)] => [2, 2, 5.00, 0.33, 1200]
        [floor(-1.5), ceiling(-0.3), floor(-0.001, 2), round up(5.5, -1), round down(5.5, -6111)] => [-2, 0, -0.01, 10, 0]
        [round half up(2.345, 2), round half down(2.345, 2), round half down(2.3451, 2)] => [2.35, 2.34, 2.35]
        round up(5.5, -40) => ? too large
        [abs(-1.50), abs(@"-P1D"), abs(@"-P1Y"), modulo(-10.1, -4.5), modulo(-4, 2)] => [1.50, P1D, P1Y, -1.1, 0]
        [sqrt(16), sqrt(0.0001), sqrt(1e28), sqrt(1e-28), exp(0), log(1)] => [4, 0.01, 100000000000000, 0.00000000000001, 1, 0]
        [sqrt(2), exp(1), log(10)] => [1.414213562373095048802, 2.71828182845904523536, 2.302585092994045684018]
        [exp(-1), exp(50)] => [0.3678794411714423215955, 5184705528587072464087]
        sqrt(-1) => ? no square root
        log(0) => ? positive
        [odd(-3), even(2.0), even(0)] => [true, true, true]
        odd(1.5) => ? integer
        [sum(1, 2), sum([1.50]), product([2, 3, 4]), mean(1, 2), median(8, 2, 5, 3), median([3])] => [3, 1.50, 24, 1.5, 4, 3]
        decimal(stddev(2, 4, 7, 5), 12) => 2.081665999466
        [mode(6, 1, 9, 6, 1), mode([])] => [[1, 6], []]
        sum([]) => ? empty
        sum(1, "2") => ? item 2 is a string
        stddev([1]) => ? two numbers
        [number("1 000,5", " ", ","), number("1,000.50", ",", "."), number("-1.5")] => [1000.5, 1000.50, -1.5]
        number("1,000", ",", ",") => ? must differ
        number("1.000", null, ",") => ? decimal comma
        number("12abc") => ? not a number"#,
    );
}

#[test]
fn strings() {
    standard(
        r#"[string(1.10), string(true), string([1, "a"]), string({a: @"P1D"})] => ["1.10", "true", "[1, \"a\"]", "{a: P1D}"]
        string(null) => ? null
        [substring("🐎ab", 2), substring("foobar", 3, 3.8), substring("ab", 1, 9), substring("ab", 5)] => ["ab", "oba", "ab", ""]
        substring("ab", 0) => ? no position 0
        [string length("🐎é"), upper case("é"), lower case("É")] => [2, "É", "é"]
        [substring before("a-b-c", "-"), substring after("a-b-c", "-"), substring after("a", "x"), substring after("a", "")] => ["a", "b-c", "", "a"]
        [starts with("ab", "a"), ends with("ab", "a"), contains(["ab"], "b")] => [true, false, true]
        [string join(["a", null, "b"], ", "), string join(["a", "b"], null)] => ["a, b", "ab"]
        string join([1]) => ? not a string"#,
    );
}

#[test]
fn patterns_follow_xpath() {
    standard(
        r##"[matches("Mum", "([md])[aeiou]\1", "i"), matches("#a#1", "^(#)a\11$"), matches("a", "a", null)] => [true, true, true]
        [matches("m", "\p{Lu}", "i"), matches("m", "\P{Lu}", "i"), matches("\u212A", "[A-Z]", "i")] => [false, true, true]
        [matches("a\nb", "a.b"), matches("a\nb", "a.b", "s"), matches("a\nb", "^b$", "m"), matches("a\nb\n", "^$", "m")] => [false, true, true, false]
        [matches("a b", "a\ sb", "x"), matches("ab", "a[ ]b", "x"), matches("a.b", "A.B", "qi"), matches("axb", "a.b", "q")] => [true, false, true, false]
        [matches("5", "[^a-z-[5]]"), matches("6", "[^a-z-[5]]"), matches("&", "[a&&b]"), matches("-", "[+-]"), matches("i", "[A-Z-[OI]]", "i")] => [false, true, true, true, false]
        [matches("é1", "^\w{2}$"), matches("a cat", "\bcat\b"), matches("", "()"), matches("é", "[^\P{IsLatin-1Supplement}]")] => [true, true, true, true]
        matches("a", "a[^]") => ? empty
        matches("a", "(a\1)") => ? not closed
        matches("a", "a++") => ? nothing to repeat
        matches("a", "a{,2}") => ? a count
        matches("a", "(a") => ? malformed
        matches("a", "(?=a)") => ? only (?:
        matches("a", "(a{999}){9999}") => ? too large
        replace("abcd", "(ab)|(a)", "[1=$1][2=$2]") => "[1=ab][2=]cd"
        [replace("aAa", "a", "$0\$", "i"), replace("ab", "(a)", "$10$7"), replace("aaa", "^a", "b"), replace("a.", ".", "$", "q")] => ["a$A$a$", "a0b", "baa", "a$"]
        replace("abc", "x*", "y") => ? empty string
        replace("abc", "a", "$x") => ? for a dollar
        [split("John  Doe", "\s+"), split("a;b;;", ";")] => [["John", "Doe"], ["a", "b", "", ""]]"##,
    );
}

#[test]
fn lists() {
    standard(
        r#"[all([]), all(false, null), any(null, true), count([1, [2, 3]])] => [true, false, true, 2]
        [min(2, 1, 3), max(["a", "b"]), max(@"P1D", @"PT25H")] => [1, "b", P1DT1H]
        max([]) => ? empty
        max([null]) => ? cannot compare
        min(1, "a") => ? cannot compare
        [list contains([1, "a", null], null), index of([1, 2, "a", 2.0], 2)] => [true, [2, 4]]
        [sublist([1, 2, 3], 2), sublist([1, 2, 3], -2, 1), sublist([], 1)] => [[2, 3], [2], []]
        [append([1], 2, [3]), concatenate([1], [2, 3]), reverse([1, 2])] => [[1, 2, [3]], [1, 2, 3], [2, 1]]
        [insert before([1, 3], 2, 2), remove([1, 2, 3], -1), list replace([1, 2], 2, 5)] => [[1, 2, 3], [1, 2], [1, 5]]
        list replace([2, 4, 7], function(item, newItem) item < newItem, 5) => [5, 5, 7]
        remove([1], 2) => ? no position 2
        [union([1, 2], [2.0, 3]), flatten([[1, [2]], [], 3])] => [[1, 2, 3], [1, 2, 3]]
        distinct values([1, "1", {a: 1, b: 2}, {b: 2, a: 1.0}, null, null]) => [1, "1", {a: 1, b: 2}, null]
        [sort([3, 1, 4, 5, 2], function(x, y) x > y), sort(["b", "a"])] => [[5, 4, 3, 2, 1], ["a", "b"]]
        sort([{k: 1, v: 1}, {k: 0, v: 2}, {k: 1, v: 3}], function(x, y) x.k < y.k).v => [2, 1, 3]
        count(sort(for i in 1..100 return i, function(x, y) odd(x * y))) => 100
        sort([1, 2], function(x, y) 1) => ? true or false"#,
    );
}

#[test]
fn contexts() {
    standard(
        r#"[get value({a: 1}, "a"), get entries({a: 1})] => [1, [{key: "a", value: 1}]]
        get value({a: 1}, "b") => ? missing
        context([{key: "a", value: 1}, {key: "b", value: null}]) => {a: 1, b: null}
        context([{key: "a", value: 1}, {key: "a", value: 2}]) => ? twice
        [context put({a: 1, b: 2}, "a", 3), context put({a: {b: 1}}, ["a", "c"], 2)] => [{a: 3, b: 2}, {a: {b: 1, c: 2}}]
        context put({a: 1}, ["a", "b"], 2) => ? does not hold a context
        context put(context: {}, key: ["a", "b"], value: 2) => ? must be a string
        context merge([{a: 1, b: 1}, {b: 2}]) => {a: 1, b: 2}"#,
    );
}

#[test]
fn ranges() {
    standard(
        r#"[before(1, 10), before(1, (1..10]), before([1..10], 10), before([1..10), [10..20])] => [true, true, false, true]
        [after(10, [1..10)), after([11..20], [1..11]), after((> 5), (<= 5))] => [true, false, true]
        [meets([1..5], [5..10]), meets([1..5), (5..10]), met by([5..10], [1..5])] => [true, false, true]
        [overlaps([1..5], [5..8]), overlaps([1..5], (5..8]), overlaps((< 5), (> 1))] => [true, false, true]
        [overlaps before([1..5], (1..5]), overlaps before([1..5], [1..5]), overlaps after([3..8], [1..5])] => [true, false, true]
        [finishes(10, [1..10]), finishes(10, [1..10)), finished by([1..10), [5..10))] => [true, false, true]
        [includes([1..10], 10), includes((1..10], [1..5]), during((1..5], (1..10])] => [true, false, true]
        [starts(1, [1..10]), starts((1..5], [1..10]), started by([1..10], [1..10))] => [true, false, true]
        [coincides(5, 5), coincides((1..5), [1..5]), before(range: [1..2], point: 3)] => [true, false, true]
        meets(1, [1..2]) => ? cannot relate
        [range("[18..21)"), range(" ]-1 .. 2[ "), range("[2..)"), range("[date(\"2026-01-01\")..@\"2026-02-01\"]")] => [[18..21), (-1..2), (>= 2), [2026-01-01..2026-02-01]]
        range("[3..1]") => ? not a range
        range("[1..cap]") => ? not a range
        range("[..]") => ? not a range"#,
    );
}

#[test]
fn temporal() {
    standard(
        r#"[date(year: 2024, month: 2, day: 29), date(@"2026-01-01T23:00:00-05:00"), date(-999999999, 1, 1)] => [2024-02-29, 2026-01-01, -999999999-01-01]
        date(2100, 2, 29) => ? no date
        date("998-12-31") => ? not a date
        date("01211-12-31") => ? not a date
        date("+2012-12-02") => ? not a date
        date("2012-12-25T") => ? not a date
        date(1) => ? must be a date
        [time(9, 5, 1.25, @"-PT2H45M55S"), time("09:05:00-00:00"), time(@"2026-01-01"), time(1, 2, 3, null)] => [09:05:01.25-02:45:55, 09:05:00Z, 00:00:00Z, 01:02:03]
        time(24, 0, 0) => ? no such time
        time("7:00:00") => ? not a time
        time("10:00:00+19:00") => ? not a time
        [date and time("2026-01-01"), date and time(@"2026-01-01", @"10:00:00Z")] => [2026-01-01T00:00:00, 2026-01-01T10:00:00Z]
        years and months duration(@"2011-12-22", @"2013-08-21") => P1Y7M
        years and months duration(@"2013-08-24", @"2011-12-22") => -P1Y8M
        [day of year(@"2024-12-31"), day of week(@"1969-07-20"), month of year(@"2026-09-17"), week of year(@"2005-01-01")] => [366, "Sunday", "September", 53]
        [is(@"10:00:00Z", @"10:00:00+00:00"), is(@"10:00:00Z", @"11:00:00+01:00"), is(1, "1")] => [true, false, false]"#,
    );
}
