use super::blocks;
use crate::{
    ingest::{
        Document,
        outline::tests::{assert_no_words_lost, changed, document, load},
    },
    testing::shared,
};

fn corpus(path: &str) -> Option<Document> {
    Some(load(blocks, &shared(&format!("corpora/{path}"))?))
}

#[test]
fn a_page_is_read_without_its_furniture() {
    let page = document(
        blocks,
        r##"<html><head><title/><script src="a.js"/></head><body><nav>Home</nav>
        <div class="toc"><a href="#a">1. Fees</a></div><h2>1. Fees<a href="#a">¶</a></h2>
        <p>Pay 10<sup>3</sup> by the 1<sup>st</sup><sup><a href="#n">[4]</a></sup>.<span hidden>No.</span>
        <ol type="a" start="2"><li><p>cash<ol type="i"><li>notes</ol><p>or coins<li>card</ol>
        <table><tr><th>Plan<th>Fee<tr><td>Basic<td><p>5</table>
        <h2>2. Definitions</h2><dl><dt>Fee<dd>A price.<dd>Or a toll.</dl><footer>© Us</footer>"##,
    );
    assert_eq!(page.shape(), "1 >1(b) >>1(b)(i) >>1(b)/text >1(c) >1/text 2 >fee footer");
    assert_eq!(page.own_text("1"), "Fees\n\nPay 10^3 by the 1st.");
    assert_eq!(page.own_text("1/text"), "Plan | Fee\nBasic | 5");
    assert_eq!(page.own_text("fee"), "Fee: A price.\n\nOr a toll.");
}

#[test]
fn layout_tables_and_typescripts_are_seen_through() {
    let table = "<table><tr><td>Menu<td><h1>§ 1 Aim</h1><div><span>(1)</span><div>Be safe.</div></div></table>";
    assert_eq!(document(blocks, table).shape(), "preamble 1 >1(1)");
    let typed = "<pre>1.  Scope\n\n   All.\n</pre><hr><pre>1.1.  Aim\n\n   Safety.\n</pre>";
    assert_eq!(document(blocks, typed).shape(), "1 >1.1");
}

#[test]
fn both_layouts_of_eur_lex_give_the_same_paragraphs() {
    let journal = document(
        blocks,
        r##"<p class="oj-ti-art">Article 5</p><p class="oj-sti-art">Aims</p><p>1.&nbsp;Under the Act
        <a href="#n">(<span class="oj-super">7</span>)</a>:</p><table><tr><td><p>(a)</p></td>
        <td><p>be safe.</p></td></tr></table><p>Always.</p>
        <p class="oj-note"><a href="#c">(<span class="oj-super">7</span>)</a> OJ L 1.</p>"##,
    );
    let consolidated = document(
        blocks,
        r##"<p class="title-article-norm">Article 5</p><p>Aims</p><div><span class="no-parag">1.</span>
        <div><p>Under the Act (<a href="#n"><span class="superscript">1</span></a>):</p>
        <p class="modref">▼M1</p><div class="grid-container grid-list"><div>(a)</div>
        <div><p>►C1 be safe. ◄</p></div></div></div></div><p>Always.</p>
        <p class="footnote">(<a href="#c"><span class="superscript">1</span></a>) OJ L 1.</p>"##,
    );
    assert_eq!(journal.shape(), "5 >5(1) >>5(1)(a) >>5(1)/text note-oj-l-1");
    assert_eq!(journal.paragraphs, consolidated.paragraphs);
}

#[test]
fn nesting_is_bounded() {
    assert_eq!(document(blocks, &("<div>".repeat(500) + "Words.")).own_text("preamble"), "Words.");
    assert_eq!(
        document(blocks, &("<ul><li>".repeat(250) + "Words.")).own_text("preamble"),
        "Words."
    );
    for source in [
        "<div>".repeat(600),
        "<div>".repeat(100_000),
        "<ul><li>".repeat(1500),
        "<dl><dd>".repeat(1500),
        "<table><td>".repeat(1500),
    ] {
        assert!(blocks(&source).unwrap_err().to_string().contains("nested more than 512 deep"));
    }
}

#[test]
fn gdpr_differs_from_its_consolidation_by_the_corrigendum_alone() {
    let Some(journal) = corpus("eurlex/gdpr_oj.xhtml") else { return };
    let corrected = corpus("eurlex/gdpr_consolidated.xhtml").unwrap();
    assert!(journal.own_text("37(1)(c)").contains("Article 9 and personal data"));
    assert!(corrected.own_text("37(1)(c)").contains("Article 9 or personal data"));
    assert_eq!(
        (journal.ids_like("[0-9]+").len(), journal.ids_like("recital-[0-9]+").len()),
        (99, 173)
    );
    assert_eq!(journal.ids_like("([0-9]|chapter).*"), corrected.ids_like("([0-9]|chapter).*"));
    assert_eq!(
        changed(&journal, &corrected).join(" "),
        "header 37(1)(c) 41(3) 41(5) 42(7) 43(3) 43(6) 57(1)(p) 64(1)(c) 64(6) 64(7) 64(8) 65(1)(a) \
         69(2) 70(1)(l) 70(1)(o) 70(1)(p)"
    );
}

#[test]
fn sfdr_gains_articles_and_keeps_its_ids() {
    let Some(journal) = corpus("eurlex/sfdr_oj.xhtml") else { return };
    let later = ["2020-07-12", "2024-01-09", "2026-07-02"]
        .map(|date| corpus(&format!("eurlex/sfdr_{date}.xhtml")).unwrap());
    let articles = |act: &Document| act.ids_like("[0-9]+a?").len();
    assert_eq!((articles(&journal), later.each_ref().map(articles)), (20, [21, 22, 22]));
    assert!(journal.ids_like("[0-9].*").is_subset(&later[0].ids_like("[0-9].*")));
    let reworded = changed(&later[0], &journal)
        .into_iter()
        .filter(|id| id.starts_with(|ch: char| ch.is_ascii_digit()));
    assert_eq!(reworded.collect::<Vec<_>>(), ["8(3)", "9(5)", "11(1)(b)(ii)", "11(4)", "20(3)"]);
}

#[test]
fn wcag_success_criteria() {
    let Some(old) = corpus("wcag/wcag-2.1_2018-09-04.html") else { return };
    let new = corpus("wcag/wcag-2.2_2023-10-27.html").unwrap();
    let criteria = r"[1-4]\.[0-9]+\.[0-9]+";
    let added = &new.ids_like(criteria) - &old.ids_like(criteria);
    assert_eq!(
        (old.ids_like(criteria).len(), new.ids_like(criteria).len(), added.len()),
        (78, 87, 9)
    );
    assert!(added.contains("2.4.11") && added.contains("3.3.8"));
    assert!(new.own_text("4.1.1").starts_with("Parsing (Obsolete"));
    assert!(
        new.own_text("1.4.3")
            .starts_with("Contrast (Minimum)\n\n(Level AA)\n\nThe visual presentation")
    );
    assert!(old.at("1.4.3").content.says_the_same(&new.at("1.4.3").content));
    assert!(new.own_text("contrast-ratio").contains("(L1 + 0.05) / (L2 + 0.05)"));
}

#[test]
fn no_body_words_are_lost() {
    for path in
        ["eurlex/gdpr_oj.xhtml", "eurlex/sfdr_2026-07-02.xhtml", "wcag/wcag-2.2_2026-08-19.html"]
    {
        let Some(path) = shared(&format!("corpora/{path}")) else { return };
        let source = std::fs::read_to_string(&path).unwrap();
        let markup = r#"(?s)<head.*?</head>|<script.*?</script>|<div class="doclinks".*?</div>|<!--.*?-->|<[^<>]*>|&\w+;"#;
        assert_no_words_lost(&load(blocks, &path), &source, markup);
    }
}

#[test]
fn what_follows_the_main_text_stays_out_of_its_last_section() {
    let page = "<main><h1>1. Law</h1>Eng&shy;lish.<p><img alt='Map of England'></main>\
                <aside>Latest posts</aside><footer>2026</footer>";
    let page = document(blocks, page);
    assert_eq!(page.own_text("1"), "Law\n\nEnglish.\n\n[Image: Map of England]");
    assert_eq!(page.own_text("footer"), "Latest posts\n\n2026");
}
