//! Links, and the decisions, pins and runs that a change of context reaches.

use serde_json::{Value, json};

use crate::support::{Sandbox, shared, strings};

const ACT: &str = "# Act\n\n## 1. Definitions\n\n(1) “breach” means any loss of records.\n\n(2) “ship” means a vessel.\n\n\
    ## 2. Reports\n\n(1) A firm must report:\n\n(a) a breach, within the period in section 3; and\n\n(b) a fire.\n\n\
    ## 3. Period\n\nThe period is 72 hours.\n\n## 4. Other\n\nSection 9 and section 3 of the Ports Act are kept.\n";

pub fn load(sandbox: &Sandbox, text: &str, day: &str) -> Value {
    sandbox.ok(&["load", sandbox.write("act.md", text), "--source", "Act", "--effective", day])
}

pub fn playbook(address: &str, more: &str) -> String {
    format!(
        "name = 'p'\nevidence.e.get = '\"{address}\"'\n[[rule]]\nid = 'R'\ndecide = 'OK'\n{more}\n"
    )
}

fn decided() -> Sandbox {
    let sandbox = Sandbox::new();
    load(&sandbox, ACT, "2020-01-01");
    sandbox.ok(&["run", sandbox.write("p.toml", playbook("Act#2(1)(a)", ""))]);
    sandbox
}

#[test]
fn a_change_of_context_is_listed_with_the_way_to_it_and_no_other_change_is() {
    let sandbox = decided();
    for (old, new, why) in [
        ("must report", "need not report", "which is led into by 2(1), which changed"),
        ("any loss", "any theft", "which uses 'breach', defined in 1(1), which changed"),
        ("72 hours", "24 hours", "which refers to 3, which changed"),
        (
            "are kept.",
            "are kept. Section 2(1) does not bind clubs.",
            "which lies in 2(1), referred to by 4, which changed",
        ),
        ("a vessel", "a boat", ""),
        ("a fire", "a flood", ""),
        ("2. Reports", "2. Reporting", ""),
    ] {
        let file = sandbox.write("new.md", ACT.replace(old, new));
        let found = sandbox.ok(&[
            "impact",
            "--what-if",
            file,
            "--source",
            "Act",
            "--effective",
            "2020-01-01",
        ]);
        let entry = &found["manifests"][0];
        let expected = json!(["context", "needs_review", format!("read 2(1)(a), {why}")]);
        let got = json!([entry["how"], entry["outcome"], entry["changes"][0]["why"]]);
        assert_eq!(got, if why.is_empty() { json!([null, null, null]) } else { expected }, "{new}");
    }
    assert_eq!(load(&sandbox, &ACT.replace("any loss", "any theft"), "2099-01-01")["affected"], 0);
}

#[test]
fn links_cross_sources_by_name_or_alias_and_a_person_can_mend_them() {
    let sandbox = decided();
    let links = |address: &str| sandbox.ok(&["links", address]);
    assert_eq!(
        strings(&links("Act#4")["unresolved"], "words"),
        ["Section 9", "section 3 of the Ports Act"]
    );
    assert_eq!(strings(&links("Act#3")["in"], "from"), ["Act#2(1)(a)"]);
    let row = |address: &str, text: &str| json!({"address": address, "valid_from": "2020-01-01", "text": text});
    assert_eq!(sandbox.load(&[row("Ports#3", "Dues are paid.")])["affected"], 0);
    sandbox.ok(&["alias", "Ports", "Ports Act"]);
    assert_eq!(strings(&links("Act#4")["out"], "to"), ["Ports#3"]);
    let claim = json!({"address": "claim:1", "valid_from": "2020-01-01", "text": "See Act § 2(1)(a).", "data": {"n": 1}});
    assert_eq!(sandbox.load(&[claim])["affected"], 0);
    assert_eq!(
        sandbox.load(&[row("Ports#4", "Section 2(1)(a) of the Act does not bind ports.")])["affected"],
        1
    );

    let listed = || sandbox.ok(&["impact", "--how", "context"])["causes"].clone();
    assert_eq!(strings(&listed(), "address"), ["Ports#4"]);
    let removal = sandbox.ok(&["link", "Ports#4", "Act#2(1)(a)", "--remove"]);
    assert_eq!(listed(), json!([]));
    sandbox.ok(&["retract", &removal["commit"].to_string()]);
    sandbox.ok(&["link", "Act#2(1)(a)", "Ports#3"]);
    assert_eq!(sandbox.load(&[row("Ports#3", "Dues are waived.")])["affected"], 1);

    // A cause is closed only where nothing else is open.
    let close = |cause| sandbox.ok(&["close", "--cause", cause, "--reaffirm", "--reason", "read"]);
    assert_eq!(close("Ports#3")["left"].as_array().unwrap().len(), 1);
    assert_eq!(strings(&close("Ports")["closings"], "action"), ["reaffirmed"]);
    assert_eq!(sandbox.ok(&["impact", "--open"])["manifests"], json!([]));
    sandbox.ok(&["backup", "all.jsonl"]);
    sandbox.ok(&["restore", "all.jsonl", "--store", "copy"]);
    assert_eq!(sandbox.ok(&["links", "Act", "--store", "copy"]), links("Act"));
    sandbox.ok(&["erase", "Ports#3", "--reason", "test"]);
    assert!(!links("Act")["out"].to_string().contains("Ports#3"));
    sandbox.ok(&["check"]);
}

#[test]
fn links_context_and_lineage_are_those_of_a_store_without_the_hidden_text() {
    let row = |address: &str, text: &str, from: &str| json!({"address": address, "valid_from": from, "published": "2019-01-01", "text": text});
    let open = [
        row("Act#1", "“ship” means a vessel.", "2020-01-01"),
        row("Act#2", "A war ship obeys section 3, and section 1 of the Annals.", "2020-01-01"),
        row("Act#4", "Masters keep a log of every voyage.", "2020-01-01"),
        row("Act#4", "Something else.", "2021-01-01"),
    ];
    let hidden = [
        row("Act#3", "“war ship” means a secret; section 2 is void.", "2020-01-01"),
        row("Act#5", "Masters keep a log of every voyage.", "2021-01-01"),
        row("Annals#1", "Section 2 of the Act is void.", "2020-01-01"),
    ];
    let [with, without] = [true, false].map(|has_secrets| {
        let sandbox = Sandbox::new();
        sandbox.load(&open);
        sandbox.ok(&["run", sandbox.write("p.toml", playbook("Act#2", "")), "--as", "ana"]);
        if has_secrets {
            let lines = String::from_iter(hidden.iter().map(|it| format!("{it}\n")));
            sandbox.ok(&["load", sandbox.write("hidden.jsonl", lines), "--label", "secret"]);
            sandbox.ok(&["link", "Act#1", "Act#3"]);
            assert_eq!(strings(&sandbox.ok(&["history", "Act#4"])["lineage"], "to"), ["Act#5"]);
            assert_eq!(sandbox.ok(&["links", "Act#2"])["in"].as_array().unwrap().len(), 2);
        }
        let ask = |args: &[&str]| sandbox.ok(&[args, &["--as", "ana"]].concat());
        json!([
            ask(&["links", "Act"]),
            strings(&ask(&["get", "Act#2", "--context"])["context"], "why"),
            ask(&["history", "Act#4"])["lineage"],
            ask(&["impact"])["manifests"],
            ask(&["run", "p.toml"])["warnings"],
            ask(&["log"])["commits"].as_array().unwrap().len(),
        ])
    });
    assert_eq!(with, without);
    assert_eq!(with[1], json!(["read 2, which uses 'ship', defined in 1"]));
}

#[test]
fn a_changed_lead_in_makes_a_parameter_and_a_rule_stale() {
    let sandbox = Sandbox::new();
    load(&sandbox, ACT, "2020-01-01");
    let parameter = [
        json!({"address": "duty", "valid_from": "2020-01-01", "data": {"must": true}, "derived_from": ["Act#2(1)(b)"]}),
    ];
    sandbox.load(&parameter);
    let pinned = |wording: &str| {
        sandbox.write(
            "r.toml",
            playbook("Act#3", &format!("encodes = [{{ address = 'Act#2(1)(b)'{wording} }}]")),
        )
    };
    let hint =
        sandbox.ok(&["lint", pinned("")])["problems"][0]["hint"].as_str().unwrap().to_string();
    pinned(&format!(", {}", hint.split("write ").nth(1).unwrap()));
    let runs = ["r.toml", sandbox.write("p.toml", playbook("duty", ""))]
        .map(|file| sandbox.ok(&["run", file]));

    load(&sandbox, &ACT.replace("must report", "need not report"), "2020-01-01");
    assert_eq!(strings(&sandbox.ok(&["impact"])["manifests"], "how"), ["derived"; 2]);
    assert_eq!(sandbox.load(&parameter)["written"], false);
    for (file, earlier) in ["r.toml", "p.toml"].iter().zip(runs) {
        let run = sandbox.expect(1, &["run", file, "--artifacts-dir", "runs"]);
        assert!(run["answer"].as_str().unwrap().contains("STALE"), "{run}");
        for subject in [&earlier["id"], &run["id"], &run["run_dir"]] {
            sandbox.ok(&["verify", subject.as_str().unwrap()]);
        }
    }
    sandbox.ok(&["reaffirm", "duty"]);
    assert_eq!(sandbox.ok(&["reaffirm", "duty"])["written"], false);
    sandbox.load(&parameter);
    sandbox.ok(&["run", "p.toml"]);
    // An amendment makes it stale from its date, and so must the reaffirmation start there.
    load(&sandbox, &ACT.replace("must report", "may report"), "2022-01-01");
    sandbox.expect(1, &["run", "p.toml"]);
    sandbox.ok(&["reaffirm", "duty"]);
    for day in ["2021-01-01", "2023-01-01"] {
        sandbox.ok(&["run", "p.toml", "--valid", day]);
    }
}

#[test]
fn other_changed_context_is_named_and_escalates_a_high_consequence() {
    let sandbox = decided();
    let high =
        sandbox.write("high.toml", playbook("Act#2(1)(a)", "[contract]\nconsequence = 'high'"));
    sandbox.ok(&["run", high]);
    load(&sandbox, &ACT.replace("any loss", "any theft"), "2020-01-01");
    let names = |said: &Value| said.to_string().contains("defined in 1(1), which changed");
    assert!(names(&sandbox.ok(&["lint", "p.toml"])["problems"]));
    assert!(names(&sandbox.ok(&["run", "p.toml"])["warnings"]));
    for _ in 0..2 {
        let run = sandbox.expect(1, &["run", high, "--artifacts-dir", "runs"]);
        assert_eq!(run["disposition"], "ESCALATE");
        sandbox.ok(&["verify", run["run_dir"].as_str().unwrap()]);
        sandbox.ok(&["replay", run["id"].as_str().unwrap()]);
    }
    let waiting = sandbox.expect(1, &["run", high]);
    sandbox.ok(&["resolve", waiting["id"].as_str().unwrap(), "--accept", "--reason", "READ"]);
    sandbox.ok(&["reaffirm", high]);
    assert_eq!(sandbox.ok(&["run", high])["warnings"], Value::Null);
    sandbox.ok(&["check"]);
}

#[test]
fn markup_gives_links_that_the_words_do_not() {
    let first = "Each member pays the dues that the club has set for the year.";
    let [before, after] =
        ["A guest who stays a month is bound by the ", " as any member would be."];
    let unit = |tag: &str, id: &str, number: u32, text: &str| {
        format!(
            "<{tag} {id}><num value='{number}'>{number}</num><content><p>{text}</p></content></{tag}>"
        )
    };
    for (name, text) in [
        (
            "a.md",
            format!(
                "## 1. Dues\n\n{first}\n\n## 2. Guests\n\n{before}[money rule](#1-dues){after}\n"
            ),
        ),
        (
            "a.html",
            format!(
                "<h2 id='d'>1. Dues</h2><p>{first}</p><h2>2. Guests</h2><p>{before}<a href='#d'>money rule</a>{after}</p>"
            ),
        ),
        (
            "akn.xml",
            format!(
                "<akomaNtoso><act><body>{}{}</body></act></akomaNtoso>",
                unit("article", "eId='d'", 1, first),
                unit("article", "", 2, &format!("{before}<ref href='#d'>money rule</ref>{after}"))
            ),
        ),
        (
            "uslm.xml",
            format!(
                "<lawDoc><main>{}{}</main></lawDoc>",
                unit("section", "identifier='/us/s1'", 1, first),
                unit(
                    "section",
                    "",
                    2,
                    &format!("{before}<ref href='/us/s1'>money rule</ref>{after}")
                )
            ),
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.ok(&[
            "load",
            sandbox.write(name, text),
            "--source",
            "S",
            "--effective",
            "2020-01-01",
        ]);
        let expected =
            json!([{"from": "S#2", "to": "S#1", "kind": "reference", "words": "money rule"}]);
        assert_eq!(sandbox.ok(&["links", "S"])["out"], expected, "{name}");
    }
}

#[test]
fn words_fields_and_oscals_links_are_links() {
    let Some(corpora) = shared("corpora") else { return };
    let catalog = crate::support::files(format!("{corpora}/oscal-nist-800-53").as_ref());
    let catalog = catalog
        .iter()
        .map(|it| it.display().to_string())
        .filter(|it| it.contains("json"))
        .max()
        .unwrap();
    for (file, from, to) in
        [(format!("{corpora}/wild/sbe.docx"), "S#5.2.2", "S#5.4"), (catalog, "S#AC-2", "S#AC-3")]
    {
        let sandbox = Sandbox::new();
        sandbox.ok(&["load", &file, "--source", "S", "--effective", "2020-01-01"]);
        assert!(strings(&sandbox.ok(&["links", from])["out"], "to").contains(&to.into()), "{file}");
    }
}

#[test]
fn the_links_that_the_cfpb_marked_are_found_in_plain_rows() {
    let Some(folder) = shared("cases/links") else { return };
    let key = |link: &Value| json!([link["kind"], link["from"], link["to"]]).to_string();
    for part in ["1005", "1013", "1070"] {
        let sandbox = Sandbox::new();
        sandbox.ok(&["load", &format!("{folder}/{part}.rows.jsonl")]);
        let ours = std::collections::BTreeSet::from_iter(
            sandbox.ok(&["links", "12 CFR"])["out"].as_array().unwrap().iter().map(key),
        );
        let marked = std::fs::read_to_string(format!("{folder}/{part}.links.jsonl")).unwrap();
        let marked = std::collections::BTreeSet::from_iter(
            marked.lines().map(|it| key(&it.parse().unwrap())),
        );
        for (kind, least) in [("[\"reference", 95), ("[\"term", 90)] {
            let own = Vec::from_iter(marked.iter().filter(|it| it.starts_with(kind)));
            let found = own.iter().filter(|it| ours.contains(**it)).count();
            println!("{part} {kind}: {found} of {}", own.len());
            assert!(found * 100 >= own.len() * least, "{part} {kind}: {found} of {}", own.len());
        }
        assert!(ours.len() * 10 <= marked.len() * 18);
    }
}

#[test]
fn a_link_around_several_provisions_is_no_link_and_no_fault() {
    let sandbox = Sandbox::new();
    let page = "<h2 id='a'>1 Leave</h2><p>Every worker has the right to paid leave in each year of their employment.</p>\
        <h2>2 Pay</h2><p>Wages are paid each month, and never later than the last working day of it.</p>\
        <a href='#a'><h2>3 Rest</h2><h2>4 Holidays that fall within any longer period of leave</h2></a><p>They are added.</p>";
    sandbox.ok(&[
        "load",
        sandbox.write("act.html", page),
        "--source",
        "Act",
        "--effective",
        "2020-01-01",
    ]);
    assert_eq!(sandbox.ok(&["links", "Act#1"])["in"], json!([]));
}

#[test]
fn a_short_name_is_offered_its_provision_and_never_given_it() {
    let sandbox = Sandbox::new();
    let act = sandbox.write("act.md", ACT);
    sandbox.ok(&["load", act, "--source", "Harbour/Ports Safety Act", "--effective", "2020-01-01"]);
    let missed = sandbox.expect(1, &["get", "ports safety 2(1)(b)"]);
    assert_eq!(missed["suggestions"], json!(["Harbour/Ports Safety Act#2(1)(b)"]));
    sandbox.ok(&["restrict", "Harbour/Ports Safety Act", "legal"]);
    assert_eq!(
        sandbox.expect(1, &["get", "ports safety 2(1)(b)", "--as", "ana"])["suggestions"],
        json!([])
    );
}
