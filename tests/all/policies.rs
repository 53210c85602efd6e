//! Playbooks for real policies: look-ups for each item, tables, time, functions and calls.

use serde_json::{Value, json};

use crate::support::{Sandbox, example, shared, strings};

fn expr(sandbox: &Sandbox, expression: &str) -> Value {
    sandbox.ok(&["expr", expression])["value"].clone()
}

fn lint(sandbox: &Sandbox, code: i32, playbook: &str) -> String {
    let problems = sandbox.expect(code, &["lint", sandbox.write("p.toml", playbook)]);
    strings(&problems["problems"], "message").join("\n")
}

#[test]
fn the_three_examples_pass_their_cases() {
    let sandbox = Sandbox::empty();
    for name in ["certificates", "breach", "travel"] {
        let playbook = example(&format!("{name}/playbook.toml"));
        assert_eq!(sandbox.ok(&["test", &playbook])["cases"].as_array().unwrap().len(), 2);
        assert_eq!(sandbox.ok(&["lint", &playbook])["problems"], json!([]));
    }
}

#[test]
fn the_certificate_example_decides_on_the_real_baseline_requirements() {
    let Some(file) = shared("corpora/cabf-tls-br/br-2.2.6.md") else { return };
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", &file, "--source", "TLS Rules", "--effective", "2026-03-31"]);
    let playbook = example("certificates/playbook.toml");
    for (from, to, most, decision) in [
        ("2026-04-01", "2026-10-17", "200", "ISSUE"),
        ("2027-03-15", "2027-07-01", "100", "REFUSE"),
        ("2029-03-15", "2029-04-30", "47", "ISSUE"),
    ] {
        let [from, to] =
            [format!("not_before={from}T00:00:00Z"), format!("not_after={to}T23:59:59Z")];
        let run = sandbox.ok(&["run", &playbook, "--set", &from, "--set", &to]);
        assert_eq!((&run["values"]["most"], &run["decision"]), (&json!(most), &json!(decision)));
    }
    assert_eq!(sandbox.ok(&["lint", &playbook, "--valid", "2026-04-01"])["problems"], json!([]));
}

#[test]
fn the_breach_example_decides_on_the_real_regulation_and_replays_on_its_own_zone_rules() {
    let Some(file) = shared("corpora/eurlex/gdpr_oj.xhtml") else { return };
    let sandbox = Sandbox::new();
    sandbox.ok(&["load", &file, "--source", "Privacy", "--effective", "2018-05-25"]);
    sandbox.ok(&["load", &example("breach/parameters.jsonl")]);
    let playbook = example("breach/playbook.toml");
    let run = [
        "run",
        &playbook,
        "--set",
        "aware=2026-10-23 10:00@Europe/Berlin",
        "--set",
        "reported=2026-10-26T09:30:00+01:00",
    ];
    let late = sandbox.ok(&[&run[..], &["--artifacts-dir", "runs"]].concat());
    assert_eq!(
        (&late["decision"], &late["values"]["due"]),
        (&json!("LATE"), &json!("2026-10-26T09:00:00@Europe/Berlin"))
    );
    sandbox.ok(&["replay", late["run_dir"].as_str().unwrap()]);
    sandbox.ok(&[
        "correct",
        "Privacy#33(1)",
        "--text",
        "It has 96 hours.",
        "--valid",
        "2026-01-01",
    ]);
    assert!(sandbox.expect(1, &run)["answer"].as_str().unwrap().contains("STALE"));
}

#[test]
fn a_call_is_sealed_with_its_caller_and_a_corrected_row_lists_only_its_claims() {
    let sandbox = Sandbox::new();
    for name in ["playbook.toml", "approval.toml", "functions.toml", "approvers.csv", "rates.jsonl"]
    {
        sandbox.write(name, std::fs::read(example(&format!("travel/{name}"))).unwrap());
    }
    let load = ["load", "approvers.csv", "--source", "Approvers", "--effective", "2026-01-01"];
    sandbox.ok(&load);
    sandbox.ok(&["load", "rates.jsonl"]);
    let claim = |country: &str, count: usize| {
        let lines =
            json!(vec![json!({"country": country, "date": "2026-07-02", "amount": 40}); count]);
        sandbox.ok(&[
            "run",
            "playbook.toml",
            "--set",
            "grade=junior",
            "--set",
            &format!("lines={lines}"),
            "--artifacts-dir",
            "runs",
        ])
    };
    let [german, norwegian] = [claim("DE", 5), claim("NO", 1)];
    assert_eq!(german["matched"], json!({"approval.approver": ["Approvers#table row 2"]}));
    sandbox.write("approval.toml", "");
    sandbox.ok(&["verify", german["run_dir"].as_str().unwrap()]);

    let listed = |reply: Value| {
        strings(
            &sandbox.ok(&["impact", "--commit", &reply["commit"].to_string()])["manifests"],
            "id",
        )
    };
    let rate = sandbox
        .load(&[json!({"address": "rate:NO", "valid_from": "2026-07-01", "data": {"meals": 33}})]);
    assert_eq!(listed(rate), [norwegian["id"].as_str().unwrap()]);
    let table = std::fs::read_to_string(example("travel/approvers.csv")).unwrap();
    sandbox.write("approvers.csv", table.replace("manager", "director"));
    assert_eq!(listed(sandbox.ok(&load)), [german["id"].as_str().unwrap()]);
    sandbox.ok(&["close", german["id"].as_str().unwrap(), "--reaffirm", "--reason", "seen"]);
    sandbox
        .write("approvers.csv", table.replace("manager", "director").replace("finance", "board"));
    assert_eq!(sandbox.ok(&load)["affected"], 0);
    assert_eq!(
        strings(&sandbox.ok(&["impact", "--open"])["manifests"], "id"),
        [norwegian["id"].as_str().unwrap()]
    );
}

#[test]
fn what_holds_a_called_playbook_back_holds_its_caller_back() {
    let sandbox = Sandbox::new();
    sandbox.write("inner.toml", "name = 'inner'\ninput.n = 'number'\n[[rule]]\nid = 'BIG'\nwhen = '10 / n < 1'\ndecide = 'BIG'\nhold = 'ESCALATE'\n[[rule]]\nid = 'OK'\ndecide = 'OK'\n");
    let outer = "name = 'outer'\ninput.all = 'list'\nanswer = '{each_one.decision}'\ncall.each_one = { playbook = 'inner.toml', each = 'n in all', with.n = 'n' }\n";
    sandbox.write("outer.toml", outer);
    for (all, code, disposition) in [
        ("[1, 2]", 0, "ACCEPT"),
        ("[]", 0, "ACCEPT"),
        ("[1, 20]", 1, "ESCALATE"),
        ("[20, 0]", 1, "ABSTAIN"),
    ] {
        assert_eq!(
            sandbox.expect(code, &["run", "outer.toml", "--set", &format!("all={all}")])["disposition"],
            disposition
        );
    }
    sandbox.write("inner.toml", outer.replace("inner.toml", "outer.toml"));
    assert!(sandbox.refused(&["run", "outer.toml"]).contains("uses itself"));
}

fn banded(hit: &str, rows: &str) -> String {
    format!(
        "name = 't'\ninput.n = 'number'\n[table.fee]\n{hit}\ncolumns = ['n', 'fee']\nrows = {rows}\ninput.n = 'n'\noutput = 'fee'\n"
    )
}

#[test]
fn each_hit_policy_gives_its_value() {
    let sandbox = Sandbox::new();
    let rows = "[['< 1,000', 2], ['[5..9e99]', 7], ['not(1, 2)', 3], ['? > 99', 9]]";
    for (hit, value) in [
        ("hit = 'first'", json!("2")),
        ("hit = 'collect'", json!(["2", "7", "3"])),
        ("hit = 'C+'", json!("12")),
        ("hit = 'collect max'", json!("7")),
        ("hit = 'collect count'", json!("3")),
        ("hit = 'priority'\npriority = [9, 3, 7, 2]", json!("3")),
        ("hit = 'output order'\npriority = [9, 3, 7, 2]", json!(["3", "7", "2"])),
    ] {
        assert_eq!(
            sandbox.ok(&["run", sandbox.write("p.toml", banded(hit, rows)), "--set", "n=5"])["values"]
                ["fee"],
            value,
            "{hit}"
        );
    }
    for hit in ["", "hit = 'any'"] {
        let run =
            sandbox.expect(1, &["run", sandbox.write("p.toml", banded(hit, rows)), "--set", "n=5"]);
        assert!(run["answer"].as_str().unwrap().contains("both row 1 and row 2 match"), "{run}");
    }
}

#[test]
fn lint_finds_gaps_overlaps_and_a_list_in_get() {
    let sandbox = Sandbox::empty();
    assert_eq!(lint(&sandbox, 0, &banded("", "[['< 3', 1], ['[3..5)', 2], ['>= 5', 3]]")), "");
    assert!(
        lint(&sandbox, 0, &banded("", "[['<= 3', 1], ['>= 4', 2]]"))
            .contains("`n` is between 3 and 4")
    );
    assert!(
        lint(&sandbox, 1, &banded("", "[['<= 3', 1], ['>= 3', 2]]"))
            .contains("row 1 and row 2 overlap where `n` is 3")
    );
    assert!(
        lint(&sandbox, 0, &banded("hit = 'first'", "[['-', 1], ['> 3', 2]]"))
            .contains("row 2 is never reached")
    );
    assert!(lint(&sandbox, 1, &banded("", "[['1,5', 1]]")).contains("decimal mark"));
    for get in ["lines", "for it in lines return it.at", "\"rate:\" + lines.country"] {
        assert!(
            lint(
                &sandbox,
                1,
                &format!("name = 'p'\ninput.lines = 'list'\nevidence.e.get = '{get}'\n")
            )
            .contains("gives a list")
        );
    }
}

#[test]
fn zones_vast_numbers_and_business_days_have_their_values() {
    let sandbox = Sandbox::empty();
    for (expression, value) in [
        (r#"@"2026-03-29T02:30:00@Europe/Paris""#, json!("2026-03-29T03:30:00@Europe/Paris")),
        (r#"@"2026-10-25T02:30:00@Europe/Paris" = @"2026-10-25T00:30:00Z""#, json!(true)),
        (
            r#"@"2026-03-01T12:00:00@Europe/Paris" + @"P1M" - @"2026-04-01T10:00:00Z""#,
            json!("PT0S"),
        ),
        (r#"date and time("2018-12-10T10:30:00@Etc/UTC").timezone"#, json!("Etc/UTC")),
        (
            r#"string(date and time(date("2017-09-05"), time("09:15:30@Europe/Paris")))"#,
            json!("2017-09-05T09:15:30@Europe/Paris"),
        ),
        (
            r#"date and time("999999999-12-31T23:59:59.999999999@Europe/Paris").year"#,
            json!("999999999"),
        ),
        (r#"is(@"23:00:50@Australia/Melbourne", @"23:00:50@Australia/Sydney")"#, json!(false)),
        (r#"date and time("2017-12-31T13:20:00@xyz/abc")"#, Value::Null),
        (r#"date and time("2017-12-31T13:20:00+02:00@Europe/Paris")"#, Value::Null),
        (
            "[5 < 9e+99, -9e99 < -8e99, 9e99 = 90e98, min(4, 9e99) = 4, 7 in [1..9e99]]",
            json!([true, true, true, true, true]),
        ),
        ("9e99 + 1", Value::Null),
        (r#"add business days(@"2026-12-24", 1, ["2026-12-25"])"#, json!("2026-12-28")),
        (r#"business days between(@"2026-12-28", @"2026-12-21", ["2026-12-25"])"#, json!("-4")),
        (
            r#"is business day(@"2026-12-27", {holidays: ["2026-12-25"], weekend: ["Fri", "Sat"]})"#,
            json!(true),
        ),
        (r#"add business days(@"2026-12-31", 1, {holidays: ["2026-12-25"]})"#, Value::Null),
    ] {
        assert_eq!(expr(&sandbox, expression), value, "{expression}");
    }
}

#[test]
fn a_function_may_call_itself_and_an_open_top_band_compares() {
    let sandbox = Sandbox::new();
    sandbox.ok(&[
        "load",
        sandbox.write(
            "r.jsonl",
            r#"{"address": "bands", "valid_from": "2020-01-01", "data": {"tops": [10, 9e+99]}}"#,
        ),
    ]);
    let playbook = "name = 'p'\nevidence.bands.get = '\"bands\"'\n[values]\nbelow = 'count(bands.data.tops[item > power(3)])'\n\
        power = 'function(n) if n = 0 then 1 else 10 * power(n - 1)'\n";
    assert_eq!(
        sandbox.ok(&["run", sandbox.write("p.toml", playbook)])["values"],
        json!({"below": "1"})
    );
}
