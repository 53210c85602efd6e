use regex::Regex;

use super::{blocks, without_front_matter};
use crate::{
    ingest::{
        Document,
        outline::tests::{
            assert_no_words_lost, changed, changed_sections, document, load, sources,
        },
    },
    model::Content,
    testing::shared,
};

fn corpus(path: &str) -> Option<Document> {
    Some(load(blocks, &shared(&format!("corpora/{path}"))?))
}

#[test]
fn markup_is_not_text() {
    let page = document(
        blocks,
        "---\r\ntitle: Rules\r\n---\r\nFirst words.\n\n## <a name=\"k\"></a>4.1 *Keys* {#keys}\n\n\
         See [the `guide`](http://example.org)[^n] on <domain> &amp; 2<sup>8</sup>.<!-- no -->\n\n\
         ```\n# 9 Code\n```\n\n> 4.9 is quoted\n\n## 4.2 Locks\n\n[^n]: Or ask.\n",
    );
    assert_eq!(page.shape(), "preamble 4.1 4.2");
    assert_eq!(
        page.own_text("4.1"),
        "Keys\n\nSee the guide on <domain> & 2^8.\n\n# 9 Code\n\n4.9 is quoted\n\nOr ask."
    );
    assert_eq!(page.own_text("4.2"), "Locks");
}

#[test]
fn lists_nest_and_what_follows_them_stays_in_order() {
    let page = document(
        blocks,
        "# 5 Duties\n\nBefore.\n\n1. One\n\n   More of one.\n\n   a. first\n   b. second\n      i. deep\n      ii. deeper\n\
         1. Two, within one\n   (1) year\n   - a bullet\n5. Five\n\nAfter:\n\n    (a) typed\n    (b) too\n",
    );
    assert_eq!(
        page.shape(),
        "5 >5(1) >>5(1)(a) >>5(1)(b) >>>5(1)(b)(i) >>>5(1)(b)(ii) >5(2) >5(5) >5/text >5(a) >5(b)"
    );
    assert_eq!(page.own_text("5(1)"), "One\n\nMore of one.");
    assert_eq!(page.own_text("5(2)"), "Two, within one (1) year\n\na bullet");
}

#[test]
fn html_blocks_are_read_with_the_markdown_in_them() {
    let page = document(
        blocks,
        "<div markdown=\"1\">\n## 3 Checks\n</div>\n\n<table>\n<tr><th>ID</th><th>Text</th><th>Level</th></tr>\n\n    \
         <tr><td>3.1</td><td><b>Check</b> it<br>twice.</td><td>1.</td></tr>\n</table>\n\n\
         <script>hidden()</script>\n\n<h2>4. Steps</h2>\n<ol><li>Up<li>Down</ol>\n<p><b>Done</b></p>\n",
    );
    assert_eq!(page.shape(), "3 >3.1 4 >4(1) >4(2) >4/text");
    assert_eq!(
        page.at("3.1").content,
        Content::text("Check it twice.").with_data(serde_json::json!({"Level": "1."}))
    );
    assert_eq!(page.whole_text("4"), "Steps\n\nUp\n\nDown\n\nDone");
}

#[test]
fn deep_nesting_loses_nothing() {
    for source in [
        "> ".repeat(5000) + "Words.",
        "1. ".repeat(2000) + "Words.",
        "<div>".repeat(5000) + "Words.",
    ] {
        let page = document(blocks, &source);
        assert_eq!(page.paragraphs.last().unwrap().content, Content::text("Words."));
    }
}

#[test]
fn baseline_requirements() {
    let edition = |version: &str| corpus(&format!("cabf-tls-br/br-{version}.md"));
    let Some(before) = edition("2.1.4") else { return };
    assert!(!before.whole_text("6.3.2").contains("47 days"));
    assert!(edition("2.1.5").unwrap().whole_text("6.3.2").contains("47 days"));
    assert!(
        before.own_text("1.2.1").starts_with("Revisions")
            && before.own_text("1.3.1").starts_with("Certification")
    );
    assert_eq!(
        changed_sections(&edition("2.2.2").unwrap(), &edition("2.2.3").unwrap()),
        ["1.2.1", "3.2.2.4"]
    );
    for (version, headings) in [("1.8.0", 338), ("2.2.6", 406)] {
        assert_eq!(edition(version).unwrap().ids_like("[0-9.]+").len(), headings);
    }
}

#[test]
fn nist_errata() {
    let Some(original) = corpus("nist-800-63b/2017-06") else { return };
    let [first, second] = ["2017-12-01", "2020-03-02"]
        .map(|date| corpus(&format!("nist-800-63b/errata-{date}")).unwrap());
    for edition in [&original, &first, &second] {
        assert_eq!(edition.ids_like("[0-9.]+").len(), 113);
    }
    assert_eq!(
        changed_sections(&original, &first).join(" "),
        "11.1 11.3 2 4.2.2 4.3 4.4 4.5 5.1.5.1 5.1.6.1 5.1.7.1 5.1.8.1 5.1.9.1 5.2.3 6.1 6.1.1 8.1 8.2 9.3"
    );
    assert_eq!(changed_sections(&first, &second), ["11.1", "4.3.2", "5.1.9.1", "5.2.2", "5.2.3"]);
    assert_ne!(first.whole_text("4.4"), second.whole_text("4.4"));
}

#[test]
fn french_constitution() {
    let edition = |date: &str| corpus(&format!("md-fr-constitution/constitution_{date}.md"));
    let Some(last) = edition("2024-03-10") else { return };
    assert_eq!(changed(&edition("2009-12-01").unwrap(), &last), ["34"]);
    assert_eq!(last.ids_like("88-[0-9]-2").len(), 6);
    let (old, new) = (edition("2008-02-06").unwrap(), edition("2008-07-25").unwrap());
    let articles = "[0-9]+(-[0-9])?";
    let added = &new.ids_like(articles) - &old.ids_like(articles);
    assert!(added.len() == 6 && added.contains("61-1"), "{added:?}");
    assert_eq!(changed_sections(&old, &new).len(), 6 + 33);
}

#[test]
fn github_terms() {
    let Some(old) = corpus("md-github-terms/terms_2019-03-14.md") else { return };
    let new = corpus("md-github-terms/terms_2019-11-13.md").unwrap();
    assert_eq!((old.ids_like("[A-Z]").len(), new.ids_like("[A-Z]").len()), (19, 18));
    assert!(
        new.own_text("K").starts_with("Payment")
            && new.own_text("A.6").starts_with("The “Service”")
    );
    assert!(old.at("L.1").content.says_the_same(&new.at("K.1").content));
}

#[test]
fn asvs_requirements_have_the_wording_of_the_csv() {
    let link = Regex::new(r"\]\([^)]*\)").unwrap();
    let words =
        |text: &str| link.replace_all(text, "").replace(|ch: char| !ch.is_alphanumeric(), "");
    for (version, total) in [("4.0.3", 286), ("5.0.0", 345)] {
        let Some(folder) = shared(&format!("corpora/owasp-asvs/{version}")) else { return };
        let standard = load(blocks, &folder.join("md"));
        let mut csv = csv::Reader::from_path(folder.join(format!("asvs-{version}.csv"))).unwrap();
        let rows = csv.records().map(Result::unwrap);
        let right = rows.filter(|row| words(standard.own_text(&row[4][1..])) == words(&row[5]));
        assert_eq!(right.count(), total, "{version}");
    }
}

#[test]
fn no_body_words_are_lost() {
    for path in [
        "cabf-tls-br/br-2.2.6.md",
        "nist-800-63b/errata-2020-03-02",
        "md-fr-constitution/constitution_2024-03-10.md",
        "md-github-terms/terms_2026-03-17.md",
        "owasp-asvs/5.0.0/md",
    ] {
        let Some(path) = shared(&format!("corpora/{path}")) else { return };
        let files = sources(&path);
        let source: String = files.iter().map(|(_, text)| without_front_matter(text)).collect();
        let markup = r"!\[[^\]]*\]\(\S*\)|\]\([^)]*\)|\[\^\w+\]|<[^<>]*>|&\w+;| bis |[|\n*_`]";
        assert_no_words_lost(&load(blocks, &path), &source, markup);
    }
}

#[test]
fn front_matter_is_no_paragraph_but_prose_between_rules_is() {
    let read = |source| document(blocks, source);
    assert_eq!(read("---\n# Notes\nversion: 3\ntags:\n- a\n---\n# Scope\nAll.").shape(), "scope");
    assert_eq!(read("+++\nversion = 3\n+++\n# Scope\nAll.").shape(), "scope");
    assert_eq!(read("---\n# Aim\nNote: be safe\nat work.\n\n---\n# Scope").shape(), "aim scope");
}

#[test]
fn a_picture_that_stands_alone_keeps_its_description() {
    let page =
        document(blocks, "# Flow\n![First the manager](a.png)\n\n![a small icon](b.png) Sign.");
    assert_eq!(page.own_text("flow"), "Flow\n\n[Image: First the manager]\n\nSign.");
}

#[test]
fn headings_have_numbers_that_running_text_does_not() {
    let rules = "# 1.Scope\n# 2Terms\n# 52.204-21 Care\n# 164.312 Keys\n## 164.312(a)(1) Access\n\
                 # 1910.1200 Hazards\n# 13.01.2026 Minutes\n# 3DES";
    assert_eq!(
        document(blocks, rules).shape(),
        "1 2 52.204-21 164.312 >164.312(a) >>164.312(a)(1) 1910.1200 13-01-2026-minutes 3des"
    );
}
