//! What a publisher marks as ended or not yet started is not served as the law.

use serde_json::{Value, json};

use crate::{
    released::specimen,
    support::{Sandbox, strings},
};

fn load(sandbox: &Sandbox, name: &str, text: &str, effective: &str) -> Value {
    let file = sandbox.write(name, text);
    sandbox.ok(&[
        "load",
        file,
        "--source",
        "S",
        "--effective",
        effective,
        "--published",
        "2000-01-01",
    ])
}

fn loaded(text: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let warnings = load(&sandbox, "a.xml", text, "2020-01-01")["warnings"].to_string();
    (sandbox, warnings)
}

/// The words in force on a day, which a search must agree with.
fn on(sandbox: &Sandbox, day: &str) -> String {
    let passages = &sandbox.run(&["get", "S", "--valid", day, "--json"]).json()["passages"];
    let mut texts = strings(passages, "text");
    texts.retain(|text| text.starts_with("Pay"));
    let mut hits =
        strings(&sandbox.ok(&["search", "pay", "--top", "50", "--valid", day])["hits"], "text");
    hits.retain(|hit| hit.starts_with("Pay"));
    assert!(
        hits.len() == texts.len() && hits.iter().all(|hit| texts.contains(hit)),
        "{hits:?} {texts:?}"
    );
    texts.join(" ").replace("Pay ", "")
}

fn clml(root: &str, sections: &[(&str, &str)]) -> String {
    let section = |((marks, text), number)| {
        format!(
            "<P1group {marks}><P1><Pnumber>{number}</Pnumber><P1para><P2><Pnumber>1</Pnumber><P2para><Text>{text}</Text></P2para></P2></P1para></P1></P1group>"
        )
    };
    let body = String::from_iter(sections.iter().copied().zip(1..).map(section));
    format!("<Legislation {root}><Body>{body}</Body></Legislation>")
}

#[test]
fn clml_dates_statuses_and_extents_are_kept() {
    let partly =
        "Pay <Repeal RetainText='true' Extent='E'>two</Repeal> <Addition Extent='E'>six</Addition>";
    let (sandbox, warnings) = loaded(&clml(
        "RestrictExtent='E+W+S'",
        &[
            ("RestrictExtent='S' RestrictStartDate='1999-01-01'", "Pay a"),
            ("Match='false' RestrictEndDate='2004-06-22'", "Pay b"),
            ("Status='Prospective'", "Pay c"),
            ("Status='Repealed'", "Pay d"),
            ("RestrictStartDate='2021-01-01' RestrictEndDate='2022-01-01'", "Pay e"),
            ("", ". . . . ."),
            ("", partly),
        ],
    ));
    assert!(warnings.contains("S#2, S#2(1), S#3"), "{warnings}");
    let always = "[two: repealed for E] [six: only for E]";
    assert_eq!(on(&sandbox, "2020-12-31"), format!("a {always}"));
    assert_eq!(on(&sandbox, "2021-12-31"), format!("a e {always}"));
    assert_eq!(on(&sandbox, "2022-01-01"), format!("a {always}"));
    for (citation, why) in [
        ("S s. 3(1)", "has no date yet"),
        ("S#2", "2004-06-22"),
        ("S#4", "repealed"),
        ("S#6(1)", "repealed"),
    ] {
        let miss = sandbox.expect(1, &["get", citation]);
        assert!(miss["why"].to_string().contains(why) && miss["out_of_force"] == true, "{miss}");
    }
    let asked = sandbox.ok(&["get", "S s. 3(1)", "--out-of-force"]);
    assert_eq!(
        (&asked["passages"][0]["text"], &asked["in_force"]),
        (&json!("Pay c"), &json!(false))
    );
    let playbook =
        |at| format!("name = 'p'\nevidence.it.get = '\"{at}\"'\nanswer = '{{it.data.extent}}'");
    assert_eq!(sandbox.ok(&["run", sandbox.write("p.toml", playbook("S#1(1)"))])["answer"], "S");
    assert_eq!(
        sandbox.expect(1, &["run", sandbox.write("p.toml", playbook("S#3"))])["disposition"],
        "ABSTAIN"
    );

    sandbox.ok(&["restrict", "S#3", "secret"]);
    assert!(
        !sandbox
            .expect(1, &["get", "S#3", "--out-of-force", "--as", "eve"])
            .to_string()
            .contains("no date")
    );
    sandbox.ok(&["erase", "S#3", "--reason", "asked"]);
    sandbox.ok(&["backup", "all.jsonl"]);
    assert!(!std::fs::read_to_string(sandbox.dir().join("all.jsonl")).unwrap().contains("Pay c"));
    sandbox.ok(&["restore", "all.jsonl", "--store", "copy"]);
    sandbox.expect(1, &["get", "S#2", "--store", "copy"]);
    sandbox.ok(&["check"]);
}

#[test]
fn clml_names_what_it_has_not_applied() {
    let effect = "<Metadata><UnappliedEffect Type='repealed' AffectedProvisions='s. 1'><InForce Date='2019-06-01'/></UnappliedEffect></Metadata><Body>";
    let (_, warnings) = loaded(&clml("", &[("", "Pay a")]).replace("<Body>", effect));
    assert!(warnings.contains("s. 1 (repealed, from 2019-06-01)"), "{warnings}");
}

#[test]
fn own_dates_outlast_a_later_edition_that_states_none_in_either_order() {
    let first =
        clml("", &[("Status='Prospective'", "Pay a"), ("RestrictStartDate='2023-01-01'", "Pay b")]);
    let editions =
        [(first, "2020-01-01"), (clml("", &[("", "Pay A"), ("", "Pay B")]), "2021-01-01")];
    for order in [[0, 1], [1, 0]] {
        let sandbox = Sandbox::new();
        order
            .iter()
            .for_each(|at| drop(load(&sandbox, "a.xml", &editions[*at].0, editions[*at].1)));
        assert_eq!(
            ["2020-06-01", "2022-06-01", "2023-01-01"].map(|day| on(&sandbox, day)),
            ["", "A", "A B"]
        );
    }
}

#[test]
fn uslm_and_akoma_ntoso_give_each_text_its_period() {
    let uslm = "<lawDoc><main><section endPeriod='2021-01-01'><num value='1'/><subsection><num value='a'/>Pay old</subsection></section>\
        <section startPeriod='2021-01-01'><num value='1'/><subsection><num value='a'/>Pay new</subsection></section>\
        <section status='repealed'><num value='2'/>Pay never</section><section status='pending'><num value='3'/>Pay later</section></main></lawDoc>";
    let akn = "<akomaNtoso><act><meta><eventRef eId='e' date='2021-01-01'/>\
        <temporalGroup eId='to'><timeInterval end='#e'/></temporalGroup><temporalGroup eId='on'><timeInterval start='#e'/></temporalGroup></meta>\
        <body><article><num>1</num><point><num>(a)</num><p>Pay <span period='#to'>old</span><span period='#on'>new</span></p></point></article>\
        <article status='removed'><num>2</num><p>Pay never</p></article></body></act></akomaNtoso>";
    for file in [uslm, akn] {
        let (sandbox, _) = loaded(file);
        assert_eq!(["2020-12-31", "2021-01-01"].map(|day| on(&sandbox, day)), ["old", "new"]);
        assert_eq!(sandbox.text(&["S#1(a)"]).unwrap(), "Pay new");
        assert_eq!(load(&sandbox, "a.xml", file, "2020-01-01")["written"], false);
    }
}

#[test]
fn a_cfr_note_starts_ends_or_replaces_a_text_on_its_day() {
    let section = |number: u32, text: &str, what: &str, set_out: &str| {
        let revised =
            format!("<REVTXT><SECTION><SECTNO>§ 9.{number}</SECTNO>{set_out}</SECTION></REVTXT>");
        let note = format!(
            "<P>At 84 FR 9, Dec. 2, 2019, § 9.{number} was {what}, effective Sept. 1, 2020.</P>"
        );
        let revised = if set_out.is_empty() { "" } else { &revised };
        format!(
            "<SECTION><SECTNO>§ 9.{number}</SECTNO>{text}<EFFDNOTP>{note}{revised}</EFFDNOTP></SECTION>"
        )
    };
    let sections = [
        section(1, "<P>(a) Pay 10</P>", "revised", "<P>(a) Pay 25</P>"),
        section(2, "<P>(a) Pay new</P>", "added", ""),
        section(3, "<P>(a) Pay old</P>", "removed", ""),
        section(
            4,
            "<P>(a) Pay x</P><P>(b) Pay y</P>",
            "amended by revising paragraph (b)",
            "<STARS/><P>(b) Pay z</P>",
        ),
        section(
            5,
            "<P>(a) Pay same</P>",
            "amended by revising the last sentence",
            "<P>(a) Pay * * * other</P>",
        ),
    ];
    let (sandbox, warnings) = loaded(&format!("<CFRGRANULE>{}</CFRGRANULE>", sections.concat()));
    assert_eq!(on(&sandbox, "2020-08-31"), "10 old x y same");
    assert_eq!(on(&sandbox, "2020-09-01"), "25 new x z same");
    assert!(warnings.contains("not applied") && warnings.contains("9.5"), "{warnings}");
}

#[test]
fn a_consolidation_repeals_no_recital_in_either_order() {
    let journal = "<html><div class='eli-container'><div id='pbl_1'><p>Whereas:</p><table><tr><td>(1)</td><td>Pay fairly</td></tr></table></div>\
        <p class='oj-ti-art'>Article 1</p><p>Pay 10</p><p class='oj-ti-art'>Article 2</p><p>Pay twice</p></div></html>";
    let consolidated = "<html><div class='eli-container'><p class='title-article-norm'>Article 1</p><p>Pay 25</p></div></html>";
    let editions = [(journal, "2020-01-01"), (consolidated, "2021-01-01")];
    for order in [[0, 1], [1, 0]] {
        let sandbox = Sandbox::new();
        order
            .iter()
            .for_each(|at| drop(load(&sandbox, "a.html", editions[*at].0, editions[*at].1)));
        assert_eq!(on(&sandbox, "2021-06-01"), "fairly 25");
    }
}

#[test]
fn a_newer_reading_is_a_correction_that_keeps_the_rows_loaded_since() {
    let sandbox = specimen(1);
    let file =
        std::fs::read_to_string(crate::support::example("handbook/handbook-2026-erratum.md"))
            .unwrap();
    let stated = sandbox.ok(&["get", "Handbook#4.2"])["passages"][0].clone();
    let [edition, published] = ["edition", "published"].map(|key| stated[key].as_str().unwrap());
    let load = |text: String| {
        let file = sandbox.write("again.md", text);
        sandbox.ok(&[
            "load",
            file,
            "--source",
            "Handbook",
            "--effective",
            "2026-04-01",
            "--edition",
            edition,
            "--published",
            published,
        ])
    };
    assert_eq!(load(file.clone())["written"], false);
    sandbox.ok(&["correct", "Handbook#4.3", "--text", "Mended by hand."]);
    // The first reader would have kept the tildes and what is between them.
    let reply = load(file.replace("£40", "~~£40~~"));
    assert!(
        reply["warnings"].to_string().contains(
            "from markdown/1 to markdown/2, and is loaded as a correction: it changes Handbook#4.2;"
        ),
        "{reply}"
    );
    assert_eq!(sandbox.text(&["Handbook#4.3"]).unwrap(), "Mended by hand.");
    assert!(
        sandbox
            .text(&["Handbook#4.2", "--at-commit", &stated["commit"].to_string()])
            .unwrap()
            .contains("£40")
    );
    sandbox.ok(&["check"]);
}
