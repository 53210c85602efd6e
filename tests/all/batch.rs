//! `run --batch`.

use serde_json::json;

use crate::support::{Sandbox, strings};

const PLAYBOOK: &str = "name = 'cap'\ninput = { meal = 'number', rate = 'number' }\nevidence.cap.get = '\"cap\"'\n\
    [[rule]]\nid = 'OVER'\nwhen = 'meal * rate > cap.data.gbp'\ndecide = 'PARTIAL'\nbecause = 'Over.'\n\
    [[rule]]\nid = 'WITHIN'\ndecide = 'FULL'\nbecause = 'Within.'\n";

fn cap(gbp: u32) -> serde_json::Value {
    json!({"address": "cap", "valid_from": "2020-01-01", "data": {"gbp": gbp}})
}

#[test]
fn each_line_is_decided_as_a_run_of_its_own_would_be_and_sealed_once() {
    let sandbox = Sandbox::new();
    sandbox.load(&[cap(35)]);
    let run = ["run", sandbox.write("cap.toml", PLAYBOOK), "--set", "rate=1"];
    let lines = sandbox.write("in.jsonl", "{\"meal\": 30}\r\n\r\n{\"meal\": 38}\r\n{\"meal\": 50}");
    let batch = [&run[..], &["--batch", lines, "--key", "night"]].concat();
    let runs = sandbox.ok(&batch)["runs"].take();
    assert_eq!(
        (strings(&runs, "decision").join(" "), &runs[1]["line"]),
        ("FULL PARTIAL PARTIAL".into(), &json!(3))
    );
    assert_eq!(sandbox.load(&[cap(40)])["affected"], 3);
    assert_eq!(sandbox.ok(&batch)["runs"], runs, "a retry returns what was sealed");

    let alone = sandbox.ok(&[&run[..], &["--set", "meal=38", "--at-commit", "1"]].concat());
    assert_eq!(alone["fingerprint"], runs[1]["fingerprint"]);
    assert_eq!(sandbox.ok(&["replay", runs[1]["id"].as_str().unwrap()])["ok"], true);
    let impact = sandbox.ok(&["impact", "--commit", "3"]);
    assert_eq!(strings(&impact["manifests"], "outcome")[..3], ["same", "changed", "same"]);
    sandbox.ok(&["check"]);
}

#[test]
fn a_bad_line_seals_nothing_and_an_abstention_exits_1() {
    let sandbox = Sandbox::new();
    let run =
        ["run", sandbox.write("cap.toml", PLAYBOOK), "--set", "rate=1", "--batch", "in.jsonl"];
    for bad in ["{\"mael\": 2}", "{\"meal\": \"lots\"}", "[1]", "{\"meal\": "] {
        sandbox.write("in.jsonl", format!("{{\"meal\": 1}}\n{bad}\n"));
        assert!(sandbox.refused(&run).contains("in.jsonl, line 2"), "{bad}");
    }
    assert_eq!(sandbox.ok(&["log"])["commits"].as_array().unwrap().len(), 1);
    sandbox.write("in.jsonl", "{\"meal\": 1}\n".repeat(1001));
    assert_eq!(sandbox.expect(1, &run)["dispositions"], json!({"ABSTAIN": 1001}));
    assert_eq!(sandbox.ok(&["log"])["commits"].as_array().unwrap().len(), 3, "two groups");
}

const CLAIMS: &str = "name = 'claims'\n\
    input = { claim_id = 'string', meal = 'number', day = 'date', urgent = 'boolean?' }\n\
    values = { twice = 'meal * 2', same = 'claim_id' }\n\
    [[rule]]\nid = 'ANY'\ndecide = 'FULL'\nbecause = '{claim_id} on {day}.'\n";

#[test]
fn the_same_claims_are_decided_alike_however_they_are_saved() {
    let sandbox = Sandbox::new();
    let run = ["run", sandbox.write("claims.toml", CLAIMS), "--date-order", "dmy", "--batch"];
    let decide = |file: &str, flags: &[&str]| {
        strings(&sandbox.ok(&[&run[..], &[file], flags].concat())["runs"], "fingerprint")
    };
    let array = r#"[{"claim_id": "007", "meal": 1234.50, "day": "2026-07-03", "urgent": true},
        {"claim_id": "=1+1 <é>", "meal": 30, "day": "2026-07-14"}]"#;
    let expected = decide(sandbox.write("in.json", array), &["--results", "out.xlsx"]);
    let plain = "claim_id,meal,day,urgent\n007,1234.50,2026-07-03,TRUE\n=1+1 <é>,30,2026-07-14,\n";
    let excel = "\u{feff}July claims;;;;\r\n;;;;\r\nClaim ID;Meal;Day;Urgent;Remark\r\n\
        007;1.234,50 €;03/07/2026;yes;late\r\n=1+1 <é>;30;14/07/2026;;\r\n";
    assert_eq!(decide(sandbox.write("plain.csv", plain), &[]), expected);
    assert_eq!(decide(sandbox.write("excel.csv", excel), &["--results", "out.csv"]), expected);

    let written = std::fs::read_to_string(sandbox.dir().join("out.csv")).unwrap();
    let lines = Vec::from_iter(written.lines().map(|line| line.replace('"', "")));
    assert_eq!(
        lines[0],
        "\u{feff}line,claim_id,meal,day,urgent,Remark,disposition,decision,answer,twice,same,id,fingerprint"
    );
    assert!(lines[2].starts_with("5,'=1+1 <é>,30,2026-07-14,,,ACCEPT,FULL,'=1+1"), "{written}");
    let again = sandbox.ok(&[&run[..], &["out.xlsx"]].concat());
    assert_eq!(
        strings(&again["runs"], "answer"),
        ["007 on 2026-07-03.", "=1+1 <é> on 2026-07-14."]
    );
}

#[test]
fn a_doubtful_table_or_a_bad_place_for_the_results_seals_nothing() {
    let sandbox = Sandbox::new();
    let run = ["run", sandbox.write("claims.toml", CLAIMS), "--batch", "in.csv"];
    for (table, words) in [
        ("claim_id,meal,day\nA,1,03/04/2026", "line 2"),
        ("claim_id,meal,day\nA,\"1,234\",2026-07-14", "ambiguous"),
        ("claim_id,meal,day\n#N/A,1,2026-07-14", "#N/A"),
        ("claim_id,meal,day\nA,£1,2026-07-14\nB,€1,2026-07-14", "mixes"),
        ("claim_id,meal,day,urgnet\nA,1,2026-07-14,yes", "did you mean"),
        ("claim_id,meal\nA,1", "no column gives the input `day`"),
        ("claim_id,meal,day", "no inputs"),
    ] {
        sandbox.write("in.csv", table);
        assert!(sandbox.refused(&run).contains(words), "{table}");
    }
    sandbox.write("in.csv", "claim_id,meal,day\nA,1,2026-07-14");
    for results in ["in.csv", "out.pdf", "nowhere/out.csv"] {
        assert_ne!(sandbox.run(&[&run[..], &["--results", results]].concat()).code, 0);
    }
    assert_eq!(sandbox.ok(&["decisions"])["manifests"], json!([]));
}
