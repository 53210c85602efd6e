//! Numbering styles, on blocks such as any format gives.

use serde_json::json;

use super::{blocks, outline};
use crate::ingest::{
    block::Block,
    outline::{build, build_files},
};

#[test]
fn an_act_in_plain_lines() {
    let act = outline(
        "Whereas:
        (1) Ships sink.
        (2) Crews matter.
        CHAPTER I
        General
        Article 1
        Scope
        1. This applies to:
        (a) ships;
        (b) boats, if:
        (i) long; or
        (ii) wide.
        It also applies to rafts.
        1a. It applies at night.
        2. It does not apply to logs.
        Article 2 shall apply instead.
        CHAPTER II
        Section 1
        Art. 2
        Words.
        Section 2
        Art. 2a. Crews shall rest.
        ANNEX I
        1. Forms
        1.1 Forms shall be blue.
        1.2 Forms shall be signed.",
    );
    assert_eq!(
        act.shape(),
        "preamble >recital-1 >recital-2 chapter-I >1 >>1(1) >>>1(1)(a) >>>1(1)(b) >>>>1(1)(b)(i) \
         >>>>1(1)(b)(ii) >>>1(1)/text >>1(1a) >>1(2) chapter-II >chapter-II/section-1 >>2 \
         >chapter-II/section-2 >>2a annex-I >annex-I.1 >>annex-I.1.1 >>annex-I.1.2"
    );
    assert_eq!(act.own_text("1"), "Scope");
    assert_eq!(
        act.own_text("1(2)"),
        "It does not apply to logs.\n\nArticle 2 shall apply instead."
    );
}

#[test]
fn clauses_are_told_from_amounts_years_and_lists() {
    let contract = outline(
        "1. Definitions
        1.1 Words have their usual meaning.
        2.5 million units are in stock.
        2024. That was the year.
        1.2 The steps are:
        1. Order
        2. Pay
        3. Collect
        9.99 Euros is the price.
        2. Payment
        Payment is monthly.
        2.1 The buyer shall:
        2.1.1 pay; and
        2.1.2 smile.
        3. Term
        One year.",
    );
    assert_eq!(
        contract.shape(),
        "1 >1.1 >1.2 >>1.2(1) >>1.2(2) >>1.2(3) >>1.2/text 2 >2.1 >>2.1.1 >>2.1.2 3"
    );
    assert!(
        contract
            .own_text("1.1")
            .ends_with("2.5 million units are in stock.\n\n2024. That was the year.")
    );
}

#[test]
fn numbers_that_start_again_carry_the_number_above() {
    let terms = outline(
        "## H. API\n## I. Products\n### 1. Pages\n### 2. Actions\n## J. Beta\n### 1. Use\n#### (a) Risk",
    );
    assert_eq!(terms.shape(), "H I >I.1 >I.2 J >J.1 >>J.1(a)");
    let bylaws = outline(
        "ARTICLE I\nSection 1. Name. It is the Club.\nSection 2. Seat.\nARTICLE II\nSection 1. Members.",
    );
    assert_eq!(bylaws.shape(), "I >I.1 >I.2 II >II.1");
    let code = outline(
        "# Part 1\n## Chapter 1\n### § 1 Zweck\n# Part 2\n## Chapter 1\n§ 2 (1) Es gilt.\n(2) Auch hier.",
    );
    assert_eq!(
        code.shape(),
        "part-1 >part-1/chapter-1 >>1 part-2 >part-2/chapter-1 >>2 >>>2(1) >>>2(2)"
    );
}

#[test]
fn headings_nest_by_number_where_levels_are_flat() {
    let flat = outline(
        "# Chapter 1 Start\n# 1.1 One\n# 1.1.1 Deep\n# 1.2 Two\n# Appendix A\n# A.1 Extra\n# Index",
    );
    assert_eq!(flat.shape(), "chapter-1 >1.1 >>1.1.1 >1.2 appendix-A >A.1 index");
    assert_eq!(flat.at("appendix-A").aliases, ["A"]);
    assert_eq!(
        outline("# 1 Setup\n## 1. Unpack\n## 2. Plug in\n# 2 Use").shape(),
        "1 >1(1) >1(2) 2"
    );
    assert_eq!(
        outline("# 10 Tips\n# J. Smith\n# SHA-256 use\n# 2024 Review").shape(),
        "10-tips j-smith sha-256-use 2024-review"
    );
    assert_eq!(
        outline("# AC-1 Policy\n# AC-2 Accounts\n## AC-2(1) Automation").shape(),
        "AC-1 AC-2 >AC-2(1)"
    );
}

#[test]
fn i_is_a_letter_after_h_unless_ii_follows() {
    let letters = "# 1 List\n(g) g;\n(h) h;\n(i) i;\n";
    assert_eq!(outline(&format!("{letters}(j) j.")).shape(), "1 >1(g) >1(h) >1(i) >1(j)");
    assert_eq!(
        outline(&format!("{letters}(ii) ii;\n(i) i.")).shape(),
        "1 >1(g) >1(h) >>1(h)(i) >>1(h)(ii) >1(i)"
    );
}

#[test]
fn the_formats_own_numbers_are_followed() {
    let policy = outline(
        ">1. Scope\n>>1.1 All staff:\n>>>(a) here;\n>>>(b) there.\n>>1.2 No guests.\n>2. Leave\n>>2.1 Ask.",
    );
    assert_eq!(policy.shape(), "1 >1.1 >>1.1(a) >>1.1(b) >1.2 2 >2.1");
    let flat = outline(
        "# 4 Rules\n>1. Either:\n>(a) this; or\n>(b) that.\n>2. Bring:\n- food\n- water\n>3. Go.",
    );
    assert_eq!(flat.shape(), "4 >4(1) >>4(1)(a) >>4(1)(b) >4(2) >4(3)");
    assert_eq!(flat.own_text("4(2)"), "Bring:\n\nfood\n\nwater");
}

#[test]
fn paragraphs_numbered_right_through_keep_their_bare_numbers() {
    let ruling = outline("# Facts\n1. It rained.\n2. It poured.\n# Law\n3. Rain is no excuse.");
    assert_eq!(ruling.shape(), "facts >1 >2 law >3");
    assert_eq!(
        outline("# Tea\n>1. Boil.\n# Toast\n>1. Slice.").shape(),
        "tea >tea(1) toast >toast(1)"
    );
}

#[test]
fn sections_win_over_what_only_mentions_their_numbers() {
    let listed = "1 Scope ..... 2\n1.1 Aim ..... 2\n2 Duties ..... 3\n";
    let tables = "!Section|Change\n|1.1|Reworded the aim\n|1.2|Dropped the second aim\n\
                  !Version|Description\n|3.1|First public issue\n|3.2|Second public issue\n";
    let body = "1 Scope\nAll.\n1.1 Aim\nSafety.\n2 Duties\nCare.\n";
    for front in [format!("Contents\n{listed}"), listed.into(), listed.replace(" .....", "")] {
        let standard = outline(&format!("Title page.\n{front}{tables}{body}"));
        assert_eq!(standard.shape(), "preamble 1 >1.1 2", "{front}");
        assert_eq!(standard.own_text("1.1"), "Aim\n\nSafety.");
        assert!(standard.own_text("preamble").contains("1.2 | Dropped the second aim"));
    }
    let prices = outline("# Rates\nLunch ..... 15\nDinner ..... 35\nHotel ..... 120");
    assert!(prices.own_text("rates").contains("Dinner ..... 35"));
}

#[test]
fn a_repeat_takes_no_real_number() {
    let repeated =
        outline("# Article 61\nOne.\n# Article 61\nTwo.\n# Article 61-2\nThree.\n# Notes\n# Notes");
    assert_eq!(repeated.shape(), "61 61-3 61-2 notes notes-2");
    assert_eq!(repeated.doubts[0].says, "the number 61 is used again; the repeat is at 61-3");
}

#[test]
fn numbered_rows_keep_their_other_cells_as_data() {
    let table = outline(
        "# V2.1 Passwords\n!#|Description|L1|CWE\n|2.1.1|Verify length.|✓|521\nA note.\n|V2.1.2|Verify age.||13",
    );
    assert_eq!(table.shape(), "2.1 >2.1.1 >2.1/text >2.1.2");
    assert_eq!(table.own_text("2.1.1"), "Verify length.");
    assert_eq!(table.at("2.1.1").content.data, Some(json!({"L1": "✓", "CWE": "521"})));
    assert_eq!(table.at("2.1.2").content.data, Some(json!({"CWE": "13"})));
    assert_eq!(outline("# Pumps\n!ID|Text\n|REQ-7|It shall stop.").shape(), "pumps >REQ-7");
    assert_eq!(outline("# Pay\n!Rate|When\n|1.5|On weekdays\n|2.0|On Sundays").shape(), "pay");
    assert_eq!(
        outline("# Hashes\n!Name|Use\n|SHA-1|Never use it\n|SHA-256|Use it freely").shape(),
        "hashes"
    );
}

#[test]
fn defined_terms_have_addresses() {
    let policy = outline(
        "# 1 Definitions\nScope: What is covered.\nMore on it.\nRoot Authority (RA): The top.\n\
         # Scope\nWarning: no term.\n“Working Day” means Monday.\nBack to scope.",
    );
    assert_eq!(policy.shape(), "1 >scope-2 >root-authority scope >working-day >scope/text");
    assert_eq!(policy.own_text("scope-2"), "Scope: What is covered.\n\nMore on it.");
    assert_eq!(policy.at("root-authority").aliases, ["RA"]);
}

#[test]
fn renumbering_leaves_the_wording_as_it_was() {
    let (old, new) =
        (outline("# 4.1 Keys\n>1. Rotate."), outline("# 5.3. Keys\n>2. ►M1 Rotate. ◄"));
    assert_eq!(old.at("4.1").content, new.at("5.3").content);
    assert_eq!(old.at("4.1(1)").content, new.at("5.3(2)").content);
}

#[test]
fn a_file_does_not_run_on_into_the_one_before() {
    let files =
        [("a.md", "# 4 Keys\nText."), ("b.md", "## 4.1 Size"), ("c.md", "Loose words.\n### Notes")];
    let folder = build_files(
        files.map(|(name, lines)| (name.into(), blocks(lines))).into(),
        "test",
        &Default::default(),
    )
    .unwrap();
    assert_eq!(folder.shape(), "4 >4.1 c/preamble notes");
}

#[test]
fn a_document_without_words_is_refused() {
    let error = build(vec![Block::Text(" ".into())], "test").unwrap_err();
    assert_eq!(error.to_string(), "there is no text to load");
}
