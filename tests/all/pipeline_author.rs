//! `lint`, `test` and `expr`.

use serde_json::{Value, json};

use crate::{
    pipeline::says,
    support::{Sandbox, example, shared},
};

#[test]
fn every_example_lints_clean_and_passes_its_cases() {
    let sandbox = Sandbox::new();
    let before = sandbox.ok(&["log"]);
    for name in ["expense", "credit", "multiply", "triage"] {
        let path = example(&format!("{name}/playbook.toml"));
        assert_eq!(sandbox.ok(&["lint", &path])["problems"], json!([]));
        assert_eq!(sandbox.ok(&["test", &path])["ok"], true);
    }
    assert_eq!(sandbox.ok(&["log"]), before);
}

#[test]
fn lint_points_at_the_line() {
    let sandbox = Sandbox::new();
    let rule = "[[rule]]\nid = 'R'\ndecide = 'GO'\n";
    for (body, line, words) in [
        ("[values]\na = 'b + 1'\nb = 'c'\nc = 'a'", 3, "a -> b -> c -> a"),
        ("[values]\ntotal = '1'\nx = 'totl'", 4, "did you mean `total`?"),
        ("[values]\nx = '''\n1 +\n2 *\n)'''", 6, "at `)`"),
        ("[values]\nx = 'now()'", 3, "now"),
        ("[input]\nx = 'integer'", 3, "is not a type"),
        ("[input]\nx = 'date'\n[values]\nx = '1'", 5, "already declared on line 3"),
        ("[evidence.e]\nget = '\"a\"'\noptinal = true", 4, "did you mean `optional`?"),
        ("[evidence.e]\nget = '\"a\"'\ntop = 3", 4, "goes with `search`"),
        ("[evidence.e]\nvalid = '1'", 2, "either `get` or `search`"),
        ("[evidence.e]\nget = 'GDPR'", 3, "text needs quotes"),
        ("question = 'Is {it?'", 2, "has no partner"),
        ("[[rule]]\nwhen = 'true'", 2, "needs `id`"),
        ("[[rule]]\nid = 'A'\neffects = ['pay']", 2, "not in the contract's `effects`"),
        ("[[rule]]\nid = 'A'\nsuppress = ['A']", 2, "does not come after it"),
        ("[claim.c]\ntype = 'quote'\nsupport = ['e']", 2, "no evidence is named `e`"),
        ("[[test]]\nname = 't'\nexpect = {}", 4, "expects nothing"),
        ("\nx = = 1", 3, "not TOML"),
    ] {
        let source = format!("\u{feff}name = 'n'\n{body}\n{rule}").replace('\n', "\r\n");
        let path = sandbox.write("p.toml", source);
        let problem = &sandbox.expect(1, &["lint", path])["problems"][0];
        let said = format!(
            "{} {}",
            problem["message"].as_str().unwrap(),
            problem["hint"].as_str().unwrap_or("")
        );
        assert!(problem["line"] == line && said.contains(words), "{body}: {problem}");
        assert!(sandbox.refused(&["run", path]).contains(&format!("p.toml, line {line}: ")));
    }
    let dead = sandbox.write("p.toml", format!("name = 'n'\n{rule}[[rule]]\nid = 'S'"));
    assert!(
        sandbox.run(&["lint", dead]).stdout.starts_with("p.toml:5: warning: `S` is never reached")
    );
}

#[test]
fn a_name_in_a_filter_is_a_field_or_a_value_declared_in_any_order() {
    let sandbox = Sandbox::new();
    let source = "name = 'n'\n[input]\nitems = 'list'\n[values]\namount = 'sum(items[amount > floor].amount)'\nfloor = '2'";
    let items = r#"items=[{"amount": 1}, {"amount": 3}, {"amount": 4}]"#;
    assert_eq!(
        sandbox.ok(&["run", sandbox.write("p.toml", source), "--set", items])["values"]["amount"],
        "7"
    );
}

#[test]
fn the_hash_that_lint_prints_pins_the_rule() {
    let sandbox = Sandbox::new();
    sandbox.load(&[
        json!({"address": "Act#1", "valid_from": "2020-01-01", "text": "Apply in writing."}),
    ]);
    let source =
        "name = 'n'\n[[rule]]\nid = 'R'\ndecide = 'GO'\n[rule.encodes]\naddress = 'Act#1'\n";
    let path = sandbox.write("p.toml", source);
    says(&sandbox.expect(1, &["run", path]), "ABSTAIN", "STALE");
    let lint = sandbox.ok(&["lint", path]);
    let (_, line) = lint["problems"][0]["hint"].as_str().unwrap().split_once("write ").unwrap();
    sandbox.write(path, format!("{source}{line}"));
    assert_eq!(sandbox.ok(&["lint", path])["problems"], json!([]));
    says(&sandbox.ok(&["run", path]), "ACCEPT", "GO");
}

#[test]
fn a_failing_case_says_what_differs_and_one_with_no_rows_reads_the_store() {
    let sandbox = Sandbox::new();
    sandbox.load(&[json!({"address": "rate", "valid_from": "2020-01-01", "data": {"n": 2}})]);
    let source = "name = 'n'\n[evidence.e]\nget = '\"rate\"'\n[values]\nn = 'e.data.n'\n\
        [[test]]\nname = 'right'\nexpect.values.n = 2.0\n\
        [[test]]\nname = 'wrong'\nexpect.values.n = 3\n\
        [[test]]\nname = 'early'\nvalid = 2019-01-01\nexpect.disposition = 'ACCEPT'";
    let cases = &sandbox.expect(1, &["test", sandbox.write("p.toml", source)])["cases"];
    assert_eq!(cases[0]["passed"], true);
    assert_eq!(cases[1]["failures"][0], "n: expected 3, got 2");
    assert_eq!(cases[2]["failures"][0], r#"disposition: expected "ACCEPT", got "ABSTAIN""#);
}

#[test]
fn expr_gives_exact_strings_and_null_with_a_warning() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.ok(&["expr", "0.1 + 0.2"])["value"], "0.3");
    assert_eq!(sandbox.ok(&["expr", "-n", "--set", "n=2"])["value"], "-2");
    assert_eq!(sandbox.ok(&["expr", "--strict", "{a: 1}.b > 0"])["type"], "unknown");
    let null = sandbox.ok(&["expr", "1 + \"a\""]);
    assert!(null["value"].is_null() && null["warnings"][0].is_string());
    assert!(sandbox.refused(&["expr", "\"é\" + )"]).contains("character 7"));
}

#[test]
fn the_dmn_cases_pass_through_expr() {
    let Some(path) = shared("cases/feel.jsonl") else { return };
    let (sandbox, lines) = (Sandbox::new(), std::fs::read_to_string(path).unwrap());
    fn agree(got: &Value, wanted: &Value) -> bool {
        let number = |value: &Value| value.as_str()?.parse::<f64>().ok();
        match (got, wanted, number(got).zip(number(wanted))) {
            (.., Some((got, wanted))) => (got - wanted).abs() <= 1e-7 * wanted.abs(),
            (Value::Array(got), Value::Array(wanted), _) => {
                got.len() == wanted.len()
                    && got.iter().zip(wanted).all(|(got, wanted)| agree(got, wanted))
            }
            (Value::Object(got), Value::Object(wanted), _) => {
                got.len() == wanted.len()
                    && wanted
                        .iter()
                        .all(|(key, wanted)| got.get(key).is_some_and(|got| agree(got, wanted)))
            }
            _ => got == wanted,
        }
    }
    let cases: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    let fails = |case: &&Value| {
        let output = sandbox.run(&["expr", case["expr"].as_str().unwrap(), "--json"]);
        output.code != 0 || !agree(&output.json()["value"], &case["expect"])
    };
    let failed: Vec<_> = cases.iter().filter(fails).map(Value::to_string).collect();
    println!("{} of {} fail:\n{}", failed.len(), cases.len(), failed.join("\n"));
    assert!(failed.len() * 50 <= cases.len());
}
