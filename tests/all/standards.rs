//! Real standards, from their plans to answers and corrections.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Sandbox, shared, strings};

fn loaded(set: &str) -> Option<Sandbox> {
    let (plan, sandbox) = (shared(&format!("corpora/{set}/versions.csv"))?, Sandbox::new());
    assert!(sandbox.ok(&["load", &plan])["added"].as_u64() > Some(0));
    Some(sandbox)
}

/// The header of a set's plan, and its lines with their files' paths in full.
fn plan_lines(set: &str) -> Option<(String, Vec<String>)> {
    let dir = shared(&format!("corpora/{set}"))?;
    let plan = std::fs::read_to_string(format!("{dir}/versions.csv")).unwrap();
    let mut lines = plan.lines();
    Some((lines.next()?.into(), lines.map(|line| format!("{dir}/{line}")).collect()))
}

fn load_lines(sandbox: &Sandbox, header: &str, lines: &[&String]) -> Value {
    let plan = lines.iter().fold(format!("{header}\n"), |plan, line| plan + line + "\n");
    sandbox.ok(&["load", sandbox.write("plan.csv", plan)])
}

fn diff(sandbox: &Sandbox, source: &str, from: &str, to: &str) -> Value {
    sandbox.ok(&["diff", source, "--from", from, "--to", to])
}

#[test]
fn the_baseline_requirements_answer_alike_in_any_load_order() {
    const BR: &str = "CA/B Forum TLS BR";
    let Some((in_order, (header, lines))) = loaded("cabf-tls-br").zip(plan_lines("cabf-tls-br"))
    else {
        return;
    };
    // An earlier definition has an item `(1)`, and a later one starts a list of its own.
    let country = in_order.ok(&["get", "CA/B Forum TLS BR#country", "--valid", "2026-07-01"]);
    assert_eq!(country["passages"][0]["parent"], "1.6.1");
    let mentions =
        |at| in_order.text(&[&format!("{BR}#6.3.2"), "--valid", at]).unwrap().contains("47 days");
    assert_eq!(["2025-05-15", "2025-05-16"].map(mentions), [false, true]);

    let shuffled = Sandbox::new();
    assert_eq!(lines.len(), 11);
    for group in [&[7, 2, 10, 0][..], &[5], &[9, 1, 8, 3, 6, 4]] {
        load_lines(&shuffled, &header, &Vec::from_iter(group.iter().map(|at| &lines[*at])));
    }
    for (at, line) in lines.iter().enumerate() {
        let effective = line.rsplit(',').nth(1).unwrap();
        let known = if at % 2 == 0 { "9999-01-01" } else { "2025-11-01" };
        let [one, other] = [&in_order, &shuffled].map(|sandbox| {
            let mut found = sandbox.ok(&["get", BR, "--valid", effective, "--known", known]);
            for passage in found["passages"].as_array_mut().unwrap() {
                (passage["commit"], passage["recorded"]) = (Value::Null, Value::Null);
            }
            found
        });
        assert!(one == other, "they differ on {effective}");
    }
}

#[test]
fn the_errata_of_800_63b_touch_only_decisions_that_read_changed_wording() {
    let Some((header, lines)) = plan_lines("nist-800-63b") else { return };
    let sandbox = Sandbox::new();
    load_lines(&sandbox, &header, &[&lines[0], &lines[1]]);
    let playbook = "name = 'reads'\n[input]\nsection = 'string'\n[evidence.text]\n\
        get = '\"NIST SP 800-63B#\" + section'\n[[rule]]\nid = 'READ'\ndecide = 'OK'\nbecause = 'It was read.'\n";
    let decide = |section: &str| {
        let run =
            ["run", sandbox.write("reads.toml", playbook), "--set", &format!("section={section}")];
        sandbox.ok(&run)["id"].as_str().unwrap().to_string()
    };
    let touched = ["4.3.2", "5.1.9.1", "5.2.2", "5.2.3", "5.2", "4"].map(decide);
    let spared = ["4.4", "4.3.1", "5.1.1.2", "5.1.9.2", "5.2.1", "7"].map(decide);

    load_lines(&sandbox, &header, &[&lines[2]]);
    // 5.1.1.2 refers to 5.2.2, which changed. Nothing ties 5.2.1 or 5.1.9.2 to a change.
    let in_context = strings(&sandbox.ok(&["impact", "--how", "context"])["manifests"], "id");
    assert_eq!([2, 3, 4].map(|at| in_context.contains(&spared[at])), [true, false, false]);
    let impact = sandbox.ok(&["impact", "--how", "cited"]);
    assert_eq!(strings(&impact["manifests"], "id"), touched);
    for entry in impact["manifests"].as_array().unwrap() {
        assert_eq!(
            json!([entry["how"], entry["outcome"], entry["knowable_then"]]),
            json!(["cited", "needs_review", true])
        );
    }
    for id in touched.iter().chain(&spared) {
        assert_eq!(sandbox.ok(&["replay", id])["ok"], true);
    }
}

#[test]
fn oscal_controls_answer_to_id_and_label() {
    let Some(sandbox) = loaded("oscal-nist-800-53") else { return };
    let address = |citation| sandbox.ok(&["get", citation])["passages"][0]["address"].clone();
    for citation in ["NIST SP 800-53 ac-2.1", "NIST SP 800-53#AC-02(01)", "nist sp 800–53 AC-2 (1)"]
    {
        assert_eq!(address(citation), "NIST SP 800-53#AC-2(1)");
    }
    assert_eq!(address("NIST SP 800-53 AC-02a."), "NIST SP 800-53#AC-2(a)");
    assert_eq!(address("NIST SP 800-53 AC-1a.1.(b)"), "NIST SP 800-53#AC-1(a)(1)(b)");
    assert_eq!(sandbox.text(&["NIST SP 800-53#AC-3(11)", "--valid", "2019-01-01"]), None);
}

#[test]
fn a_patch_release_of_the_ism_changes_one_control() {
    let Some(sandbox) = loaded("oscal-au-ism") else { return };
    let changed = strings(&diff(&sandbox, "ISM", "2025-10-07", "2025-10-08")["changed"], "address");
    assert_eq!(
        Vec::from_iter(changed.iter().filter(|address| address.contains("#ism-"))),
        ["ISM#ism-1924"]
    );
}

#[test]
fn the_ecfr_shows_no_change_where_there_was_none() {
    let Some(sandbox) = loaded("ecfr-title-1") else { return };
    let none = json!({"added": [], "removed": [], "changed": [], "moved": []});
    assert_eq!(diff(&sandbox, "1 CFR", "2021-12-31", "2022-01-01"), none);
    assert_ne!(diff(&sandbox, "1 CFR § 12.1", "2022-05-03", "2022-05-04"), none);
    assert!(sandbox.text(&["1 CFR § 12.1(a)"]).is_some());
    assert_eq!(
        sandbox.ok(&["load", &shared("corpora/ecfr-title-1/versions.csv").unwrap()])["written"],
        false
    );
}

#[test]
fn renumbered_paragraphs_are_moves() {
    let Some((terms, asvs)) = loaded("md-github-terms").zip(loaded("owasp-asvs")) else { return };
    let moves = |diff: &Value| {
        let ids = |end| {
            strings(&diff["moved"], end)
                .into_iter()
                .map(|at| at.split_once('#').unwrap().1.to_string())
        };
        ids("from").zip(ids("to")).collect::<BTreeSet<_>>()
    };
    let found = moves(&diff(&terms, "GitHub Terms of Service", "2019-06-01", "2020-01-01"));
    assert!(
        found.contains(&("L".into(), "K".into())) && found.contains(&("L.1".into(), "K.1".into())),
        "{found:?}"
    );

    let dir = shared("corpora/owasp-asvs").unwrap();
    let files =
        std::fs::read_dir(format!("{dir}/mappings")).unwrap().map(|file| file.unwrap().path());
    let maps: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|it| it == "yml")).collect();
    assert!(!maps.is_empty());
    for map in maps {
        let flags =
            ["--from-edition", "4.0.3", "--to-edition", "5.0.0", "--map", map.to_str().unwrap()];
        let found = moves(&asvs.ok(&[&["diff", "OWASP ASVS"], &flags[..]].concat()));
        assert!(found.contains(&("2.1.1".into(), "6.2.1".into())), "{map:?}");
    }
}

#[test]
fn the_other_plans_load() {
    for (set, citation) in [
        ("akn-luxembourg", "rgd-2018-06-15-a551 Art. 1er"),
        ("cfr-annual-37-1", "37 C.F.R. § 1.29(a)(1)"),
        ("md-fr-constitution", "Constitution du 4 octobre 1958, article 61-1"),
        ("rfc", "TLS Section 4.1.2"),
        ("uk-clml", "Data Protection Act 2018 s. 17A(1)"),
        ("wcag", "WCAG 2.4.11"),
    ] {
        let Some(sandbox) = loaded(set) else { return };
        assert!(sandbox.text(&[citation]).is_some(), "{citation}");
    }
}

#[test]
fn the_gdpr_corrigendum_goes_from_impact_to_a_closed_case() {
    let Some((header, lines)) = plan_lines("eurlex") else { return };
    let sandbox = Sandbox::new();
    load_lines(&sandbox, &header, &[&lines[0]]);
    // Writes the playbook, and pins its rule to the wording in force, as `lint` gives it.
    let pinned = |name: &'static str, join: &str| {
        let source = format!(
            "name = 'dpo'\n[input]\nspecial = 'boolean'\ncriminal = 'boolean'\n\
             [[rule]]\nid = 'NEEDED'\nwhen = 'special {join} criminal'\ndecide = 'APPOINT'\nbecause = 'Point (c) applies.'\n\
             encodes = {{ address = 'GDPR Art. 37(1)(c)' }}\n\
             [[rule]]\nid = 'OTHERWISE'\ndecide = 'OPTIONAL'\nbecause = 'Point (c) does not apply.'\n"
        );
        let told = sandbox.run(&["lint", sandbox.write(name, &source)]);
        let told = told.stdout + &told.stderr;
        let wording = told.split("wording = \"").nth(1).expect(&told).split('"').next().unwrap();
        sandbox.write(name, source.replace("(c)' }", &format!("(c)', wording = '{wording}' }}")))
    };
    let run = sandbox.ok(&[
        "run",
        pinned("old.toml", "and"),
        "--set",
        "special=true",
        "--set",
        "criminal=false",
    ]);
    let id = run["id"].as_str().unwrap();
    load_lines(&sandbox, &header, &Vec::from_iter(&lines[1..]));
    let point = |known| {
        sandbox.text(&["GDPR Art. 37(1)(c)", "--known", known]).unwrap().replace('\u{a0}', " ")
    };
    assert!(
        point("2017-06-01").contains("Article 9 and")
            && point("9999-01-01").contains("Article 9 or")
    );
    assert!(sandbox.text(&["GDPR#recital-173"]).is_some());

    let entry = |flags: &[&str]| sandbox.ok(&[&["impact"], flags].concat())["manifests"][0].clone();
    assert_eq!(json!([entry(&[])["id"], entry(&[])["outcome"]]), json!([id, "needs_review"]));
    let tried = entry(&["--what-if", pinned("new.toml", "or")]);
    assert_eq!(
        json!([tried["outcome"], tried["before"]["decision"], tried["after"]["decision"]]),
        json!(["changed", "OPTIONAL", "APPOINT"])
    );

    sandbox.refused(&["close", id, "--supersede", "--reason", "corrigendum"]);
    sandbox.ok(&["close", id, "--supersede", "--playbook", "new.toml", "--reason", "corrigendum"]);
    assert_eq!(entry(&["--open"]), Value::Null);

    sandbox.ok(&["impact", "GDPR#37", "--export", "case"]);
    sandbox.refused(&["impact", "--export", "case"]);
    std::fs::remove_dir_all(sandbox.dir().join(".knowable")).unwrap();
    let case: Value =
        serde_json::from_slice(&std::fs::read(sandbox.dir().join("case/case.json")).unwrap())
            .unwrap();
    assert_eq!(case["runs"].as_object().unwrap().len(), 2);
    for run in case["runs"].as_object().unwrap().values() {
        sandbox.ok(&["verify", &format!("case/{}", run.as_str().unwrap())]);
    }
}
