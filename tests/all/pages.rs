//! What the review pages say, held to the operations.

use serde_json::json;

use crate::{
    server_support::{Served, token},
    support::{Sandbox, example},
};

struct Visitor {
    served: Served,
    secret: String,
}

impl Visitor {
    fn of(sandbox: &Sandbox) -> Self {
        let secret = token(sandbox, "ana", "review");
        Self { served: Served::start(sandbox, &[]), secret }
    }

    fn page(&self, target: &str) -> String {
        self.served.ask(&self.secret, &format!("GET {target}"), "").text()
    }

    /// Follows the first link of `page` that reads `words`.
    fn follow(&self, page: &str, words: &str) -> String {
        let before = page
            .split_once(&format!(">{words}</a>"))
            .unwrap_or_else(|| panic!("{words}: {page}"))
            .0;
        let target = before.rsplit_once("href=\"").unwrap().1.split('"').next().unwrap();
        self.page(&target.replace("&amp;", "&"))
    }
}

/// Loads editions of `Std`, each a name, an effective date, a publication date and rows, as one commit.
fn editions(sandbox: &Sandbox, all: &[[String; 4]]) {
    let mut plan = "file,standard,version,effective_from,published\n".to_string();
    for (at, [name, effective, published, rows]) in all.iter().enumerate() {
        sandbox.write(&format!("e{at}.csv"), format!("id,text\n{rows}"));
        plan += &format!("e{at}.csv,Std,{name},{effective},{published}\n");
    }
    sandbox.ok(&["load", sandbox.write("plan.csv", plan), "--replace"]);
}

fn corrected(sandbox: &Sandbox) {
    let first = [
        "as published",
        "2018-05-25",
        "2016-05-04",
        "1,Kept.\n2,Dropped wholly.\n3,Cats and dogs.\n",
    ];
    let second =
        ["corrected", "2018-05-25", "2018-05-23", "1,Kept.\n3,Cats or dogs.\n4,Newly there.\n"];
    editions(sandbox, &[first, second].map(|it| it.map(String::from)));
}

#[test]
fn a_chosen_edition_is_read_throughout_and_hides_no_other_source() {
    let sandbox = Sandbox::new();
    corrected(&sandbox);
    sandbox.load(&[json!({"address": "Later#1", "valid_from": "2026-01-01", "text": "Zebras."})]);
    let visitor = Visitor::of(&sandbox);
    let whole = visitor.follow(&visitor.page("/standards"), "as published");
    let paragraph = visitor.follow(&whole, "3");
    assert!(
        paragraph.contains("Cats and dogs") && !paragraph.contains("Cats or dogs"),
        "{paragraph}"
    );
    assert!(
        paragraph.contains("Dropped wholly") && !paragraph.contains("Newly there"),
        "the outline"
    );
    assert!(!paragraph.contains("at_commit"));
    assert!(visitor.follow(&paragraph, "Show today's").contains("Cats or dogs"));
    assert!(visitor.follow(&paragraph, "Compare").contains("<del>and</del>"));
    assert!(
        !visitor
            .page("/read?address=Std&at_commit=1")
            .split("</header>")
            .next()
            .unwrap()
            .contains("at_commit")
    );
}

#[test]
fn compare_keeps_document_order_and_never_calls_nothing_the_same() {
    let sandbox = Sandbox::new();
    corrected(&sandbox);
    let visitor = Visitor::of(&sandbox);
    let page = visitor.page("/compare?address=Std&from_edition=as+published");
    let places = ["Dropped wholly", "Cats", "Newly there"].map(|words| page.find(words).unwrap());
    assert!(places.is_sorted(), "{page}");
    for asked in ["Sdt&from=2019-01-01", "Std+999&from=2019-01-01", "Std"] {
        assert!(
            !visitor.page(&format!("/compare?address={asked}")).contains("say the same"),
            "{asked}"
        );
    }
    assert!(visitor.page("/compare?address=Std&from=2019-01-01").contains("say the same"));
    let past = visitor.page("/read?address=Std+3&known=2017-01-01");
    assert!(visitor.follow(&past, "Compare").contains("<ins>or</ins>"));
    assert!(
        visitor
            .page("/read?address=Std+4&known=2017-01-01")
            .contains("after 2017-01-01 is left out")
    );
}

#[test]
fn history_agrees_with_the_operation_over_sixteen_editions() {
    let sandbox = Sandbox::new();
    let edition = |at: usize| {
        let days = [10, 20, 30, 40][[1, 2, 9].iter().filter(|first| at >= **first).count()];
        let published = if at == 9 { String::new() } else { format!("{}-01-01", 2000 + at) };
        [
            format!("v{at}"),
            format!("{}-06-01", 2000 + at),
            published,
            format!("1,Within {days} days.\n2,Revision {at}.\n"),
        ]
    };
    editions(&sandbox, &Vec::from_iter((0..16).map(edition)));
    let page = Visitor::of(&sandbox).page("/history?address=Std+1");
    let history = sandbox.ok(&["history", "Std#1"]);
    let rows = page.split_once("id=\"wordings\"").unwrap().1.split_once("</table>").unwrap().0;
    let rows = Vec::from_iter(rows.split("<tr").skip(1));
    let versions = history["versions"].as_array().unwrap();
    assert_eq!((rows.len(), versions.len()), (4, 4));
    for (row, version) in rows.iter().rev().zip(versions) {
        let [from, text] = ["valid_from", "text"].map(|key| version[key].as_str().unwrap());
        assert!(row.contains(&from[..10]) && row.contains(text), "{row}");
    }
    assert!(rows[1].contains("2009-05-31"), "{}", rows[1]);
    let told = [
        "First version, published 2000-01-01",
        "Amendment, published 2001-01-01",
        "Amendment, published 2002-01-01",
        ", loaded 20",
    ];
    assert_eq!(told.map(|words| page.matches(words).count()), [1; 4], "{page}");
    assert!(
        page.contains("Wording 3 · v2,") && !page.contains("In force as that edition"),
        "{page}"
    );
}

#[test]
fn a_mistyped_filter_is_no_all_clear_and_a_decision_of_a_batch_is_found() {
    let sandbox = Sandbox::new();
    let file = |name: &str| example(&format!("handbook/{name}"));
    let edition = ["--source", "Handbook", "--effective", "2026-04-01"];
    sandbox.ok(&[&["load", &file("handbook-2026.md")], &edition[..]].concat());
    sandbox.ok(&["load", &file("parameters.jsonl")]);
    let claims = sandbox.write("claims.csv", "kind,gbp\nmeal,38\nmeal,39\n");
    sandbox.ok(&["run", &file("playbook.toml"), "--valid", "2026-07-01", "--batch", claims]);
    sandbox.ok(&[&["load", &file("handbook-2026-erratum.md")], &edition[..]].concat());
    let visitor = Visitor::of(&sandbox);
    for typed in [
        "playbook=expnses",
        "address=Hnadbook",
        "address=Handbook+99",
        "input=gbq%3D38",
        "commit=99",
    ] {
        assert!(
            !visitor.page(&format!("/impact?{typed}")).contains("No decision is affected"),
            "{typed}"
        );
    }
    assert!(
        visitor
            .page("/impact?address=Handbook+4.2&outcome=same&since=2100-01-01")
            .contains("No decision is affected")
    );
    let found = sandbox.ok(&["decisions", "--value", "39"]);
    assert_eq!(found["manifests"].as_array().unwrap().len(), 1);
    let id = found["manifests"][0]["id"].as_str().unwrap();
    let list =
        visitor.follow(&visitor.page(&format!("/decisions/{id}")), "Open it in the worklist");
    assert_eq!(
        (list.matches("data-id=").count(), list.contains(&format!("data-id=\"{id}\""))),
        (1, true)
    );
    sandbox.ok(&["close", id, "--withdraw", "--reason", "Paid twice"]);
    let csv = visitor.page(&format!("/impact.csv?id={id}"));
    assert!(
        csv.starts_with('\u{feff}')
            && csv.contains("\"closed_by\",\"closed\"")
            && csv.contains("\"the owner\",\"20"),
        "{csv}"
    );
}

#[test]
fn signing_in_leads_to_a_page_and_asks_first_after_another_sites_link() {
    let sandbox = Sandbox::new();
    let Visitor { served, secret } = Visitor::of(&sandbox);
    let ended = served.send("POST /signout", &[], "proof=old");
    assert!(ended.status == 401 && ended.text().contains("name=\"next\" value=\"/\""));
    let lured =
        served.send(&format!("GET /signin?token={secret}"), &["Sec-Fetch-Site: cross-site"], "");
    assert!(lured.text().contains("Sign in as ana?") && !lured.head.contains("Set-Cookie"));
    let agreed =
        served.send("POST /signin", &["Sec-Fetch-Site: same-origin"], &format!("token={secret}"));
    assert!(agreed.head.contains("Set-Cookie"));
}

#[test]
fn a_long_text_and_its_redline_come_whole_in_light_pages() {
    let sandbox = Sandbox::new();
    let rows = |word: &str| {
        String::from_iter((1..=700).map(|at| format!("{at},Rule{at}x {}\n", word.repeat(100))))
    };
    let all = [
        ["one", "2020-01-01", "2020-01-01", &rows("a&b ")],
        ["two", "2021-01-01", "2021-01-01", &rows("c&d ")],
    ];
    editions(&sandbox, &all.map(|it| it.map(String::from)));
    let visitor = Visitor::of(&sandbox);
    for start in ["/read?address=Std", "/compare?address=Std&from_edition=one"] {
        let mut page = visitor.page(start);
        let mut seen = page.matches("<article").count();
        while page.contains(">Next</a>") {
            assert!(page.len() < 500_000, "{}", page.len());
            page = visitor.follow(&page, "Next");
            seen += page.matches("<article").count();
        }
        assert_eq!((seen, page.matches("Rule700x").count() > 0), (700, true), "{start}");
    }
    assert!(visitor.page("/read?address=Std+650&q=rule650x").contains("<mark>Rule650x</mark>"));
}
