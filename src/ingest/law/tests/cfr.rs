use proptest::prelude::*;

use super::{ids, read, real, sections};
use crate::ingest::{
    Document,
    tree::inspect::{diff, find, outline, own},
};

fn section(title: &str, body: &str) -> Document {
    read(&format!("<DIV8 TYPE='SECTION'><HEAD>§ 1.1 {title}</HEAD>{body}</DIV8>"))
}

/// The addresses given to paragraphs that have these numbers. A star marks italics.
fn nested(numbers: &str) -> String {
    let line = |number: &str| match number.strip_prefix('*') {
        Some(number) => format!("<P>(<I>{number}</I>) Text.</P>"),
        None => format!("<P>({number}) Text.</P>"),
    };
    let document = section("", &numbers.split(' ').map(line).collect::<String>());
    ids(&document)[1..].join(" ").replace("1.1", "")
}

#[test]
fn later_numbers_tell_a_letter_from_a_numeral() {
    for (numbers, expected) in [
        ("h 1 i j", "(h) (h)(1) (i) (j)"),
        ("h 1 i ii i", "(h) (h)(1) (h)(1)(i) (h)(1)(ii) (i)"),
        ("h 1 2 i", "(h) (h)(1) (h)(2) (i)"),
        ("h 1 i 2", "(h) (h)(1) (h)(1)(i) (h)(2)"),
        ("h 1 2 i 1 2", "(h) (h)(1) (h)(2) (i) (i)(1) (i)(2)"),
        ("h 1 i A B ii", "(h) (h)(1) (h)(1)(i) (h)(1)(i)(A) (h)(1)(i)(B) (h)(1)(ii)"),
        ("u 1 iv v vi", "(u) (u)(1) (u)(1)(iv) (u)(1)(v) (u)(1)(vi)"),
        ("u 1 iv v w", "(u) (u)(1) (u)(1)(iv) (v) (w)"),
        ("hh 1 2 ii jj", "(hh) (hh)(1) (hh)(2) (ii) (jj)"),
        ("a c 1 3 d", "(a) (c) (c)(1) (c)(3) (d)"),
        ("a a", "(a) (a)-2"),
    ] {
        assert_eq!(nested(numbers), expected);
    }
}

#[test]
fn italics_mark_the_fifth_and_sixth_levels() {
    assert!(nested("a 1 i A *1 *i *ii *2 2").ends_with("(A)(1)(ii) (a)(1)(i)(A)(2) (a)(2)"));
    assert!(nested("a 1 i A 1 2 B").ends_with("(A)(1) (a)(1)(i)(A)(2) (a)(1)(i)(B)"));
}

#[test]
fn one_line_may_open_several_levels() {
    let document = section(
        "Fees.",
        "<P>(a)(1) Pay<PRTPAGE P='4'/> 10<SU>3</SU> cents.<SU>7</SU><FTREF/></P>\
         <FTNT><P><SU>7</SU> Or more.</P></FTNT>\
         <P>(2)-(4) [Reserved]</P>\
         <P>(b) <I>Waiver</I>—(1) <I>General.</I> (i) If poor,</P><P>(ii) If ill,</P>\
         <FP>ask.</FP><P>(2) Choose one. (i) this, or (ii) that.</P>\
         <GPOTABLE><ROW><ENT>(c) Copies</ENT><ENT>$3</ENT></ROW></GPOTABLE>\
         <GPOTABLE><BOXHD><CHED>Size</CHED></BOXHD><ROW><ENT>(1) Big</ENT></ROW></GPOTABLE>\
         <CITA>[1 FR 2]</CITA>",
    );
    assert_eq!(
        outline(&document),
        [
            "1.1: Fees.",
            "1.1 > 1.1(a):",
            "1.1(a) > 1.1(a)(1): Pay 10^3 cents.",
            "1.1(a) > 1.1(a)(2)-(4): [Reserved]",
            "1.1 > 1.1(b): Waiver—",
            "1.1(b) > 1.1(b)(1): General.",
            "1.1(b)(1) > 1.1(b)(1)(i): If poor,",
            "1.1(b)(1) > 1.1(b)(1)(ii): If ill,",
            "1.1(b)(1) > 1.1(b)(1)-continued: ask.",
            "1.1(b) > 1.1(b)(2): Choose one. (i) this, or (ii) that.",
            "1.1 > 1.1(c): Copies | $3\nSize\n(1) Big",
            "1.1 > 1.1-footnotes: Or more.",
            "1.1 > 1.1-source: [1 FR 2]",
        ]
    );
}

#[test]
fn defined_terms_hold_their_own_lists() {
    let document = section(
        "Definitions.",
        "<P>(a) Here:</P><P><I>Big dog</I> means:</P><P>(1) One;</P><P>(2) Two.</P>\
         <P><I>Cat.</I> (1) One;</P><P>(2) Two.</P><P>Eel means a fish.</P><P>(b) End.</P>",
    );
    assert_eq!(
        ids(&document).join(" ").replace("1.1", ""),
        " (a) (a)-big-dog (a)-big-dog(1) (a)-big-dog(2) (a)-cat (a)-cat(1) (a)-cat(2) (a)-eel (b)"
    );
    assert_eq!(find(&document, "1.1(a)-cat").aliases, ["1.1-cat"]);
}

#[test]
fn both_kinds_of_xml_give_the_same_paragraphs() {
    let volume = |number, within| {
        format!(
            "<DIV1 TYPE='TITLE'><HEAD>Title 9—Animals--Volume {number}</HEAD>\
             <DIV3 TYPE='CHAPTER'><HEAD>CHAPTER I—PETS</HEAD>{within}</DIV3></DIV1>"
        )
    };
    let first = "<DIV5 TYPE='PART'><HEAD>PART 60-1—DOGS</HEAD>\
        <DIV6 TYPE='SUBPART'><HEAD>Subpart A—Leads</HEAD>\
        <DIV8 N='§§ 60–1.1–60–1.9' TYPE='SECTION'><HEAD>§§ 60–1.1–60–1.9 [Reserved]</HEAD></DIV8>\
        </DIV6><DIV9 TYPE='APPENDIX'><HEAD>Supplement I to Part 60-1—Comments</HEAD>\
        <HD2>2(e) Leads</HD2><P>1. Long.</P><P>i. Very.</P></DIV9></DIV5>";
    let second = "<DIV5 TYPE='PART'><HEAD>PARTS 61-99 [RESERVED]</HEAD></DIV5>";
    let electronic = read(&format!("<ECFR>{}{}</ECFR>", volume(1, first), volume(2, second)));
    let annual = read(
        "<CFRDOC><FMTR>Cover</FMTR><TITLE><CFRTITLE><TITLEHD><HD>Title 9—Animals</HD></TITLEHD>\
         </CFRTITLE><CHAPTER><TOC><TOCHD><HD>CHAPTER I—PETS</HD></TOCHD></TOC>\
         <PART><EAR>Pt. 60-1</EAR><HD>PART 60-1—DOGS</HD><SUBPART><HD>Subpart A—Leads</HD>\
         <SECTION><SECTNO>§§ 60-1.1-60-1.9</SECTNO><RESERVED>[Reserved]</RESERVED></SECTION>\
         </SUBPART><APPENDIX><HD>Supplement I to Part 60-1—Comments</HD><HD>2(e) Leads</HD>\
         <P>1. Long.</P><P>i. Very.</P></APPENDIX></PART>\
         <PART><RESERVED>PARTS 61-99 [RESERVED]</RESERVED></PART></CHAPTER></TITLE></CFRDOC>",
    );
    assert_eq!(electronic.paragraphs, annual.paragraphs);
    assert_eq!(
        ids(&annual).join(" "),
        "title-9 chapter-I part-60-1 part-60-1-subpart-A 60-1.1-60-1.9 part-60-1-supplement-I \
         part-60-1-supplement-I-2-e part-60-1-supplement-I-2-e(1) \
         part-60-1-supplement-I-2-e(1)(i) part-61-99"
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_run_of_numbers_keeps_every_word(
        lines in prop::collection::vec(r"(\((a|b|i|v|ii|0|1|2|A|é|<I>1</I>)\)|<I>Z</I>|—|\. | ){0,6}Z", 0..30)
    ) {
        let body: String = lines.iter().map(|line| format!("<P>{line}</P>")).collect();
        let text: String = section("Definitions", &body).paragraphs.iter().map(own).collect();
        prop_assert_eq!(text.matches('Z').count(), body.matches('Z').count());
    }
}

/// Notes are left out of the check of order only because they move to the end of their section.
const LEFT_OUT: &str = "HEADER FDSYS AMDDATE CFRTOC CONTENTS EAR XREF FTNT SECAUTH EDNOTE APPRO";

fn title_one(name: &str) -> Option<Document> {
    real(&format!("ecfr-title-1/{name}.xml"), LEFT_OUT)
}

#[test]
fn title_one_changes_only_where_it_was_amended() {
    let dates =
        ["2015-12-18", "2017-10-30", "2018-05-02", "2022-01-01", "2022-05-04", "2022-12-29"];
    let editions = dates.iter().map(|date| title_one(&format!("title-1_{date}")));
    let Some(editions) = editions.collect::<Option<Vec<_>>>() else { return };
    let counts: Vec<usize> = editions.iter().map(|each| sections(&ids(each)).len()).collect();
    assert_eq!(counts, [238, 272, 292, 292, 292, 288]);
    assert_eq!(editions[2].paragraphs, editions[3].paragraphs);
    assert_eq!(sections(&diff(&editions[3], &editions[4]).concat()), ["12.1", "21.24"]);
    let changes = diff(&editions[4], &editions[5]);
    let gone: Vec<&str> = changes[1].iter().copied().filter(|id| id.starts_with("10.")).collect();
    assert_eq!(sections(&gone), ["10.10", "10.11", "10.12", "10.13"]);
    assert_eq!(sections(&changes.concat()).len(), 4 + 9);
    assert!(own(find(&editions[5], "8.5-footnotes")).starts_with("A three volume set"));
}

#[test]
fn dashes_are_no_change() {
    let Some(before) = title_one("bulk/ECFR-title1_ndash-current") else { return };
    let after = title_one("bulk/ECFR-title1_ndash-updated").unwrap();
    assert_ne!(before.paragraphs, after.paragraphs);
    assert_eq!(diff(&before, &after).concat(), [""; 0]);
    assert_eq!(diff(&before, &title_one("title-1_2022-12-29").unwrap()).concat(), [""; 0]);
}

fn patent_rules(year: u32) -> Option<Document> {
    real(&format!("cfr-annual-37-1/CFR-{year}-title37-vol1-part1.xml"), LEFT_OUT)
}

#[test]
fn annual_editions_have_their_sections() {
    let Some(first) = patent_rules(2012) else { return };
    let [second, third] = [2013, 2014].map(|year| patent_rules(year).unwrap());
    // The later two files also have one empty `SECTION` each.
    assert_eq!([&first, &second, &third].map(|each| sections(&ids(each)).len()), [326, 327, 326]);
    assert!(!ids(&second).contains(&"untitled"));
    let [added, ..] = diff(&first, &second);
    assert!(added.contains(&"1.29") && added.contains(&"1.290"));
    assert_eq!(own(find(&third, "1.317-1.318")), "[Reserved]");
    assert!(own(find(&third, "1.20(a)")).contains("certificate of correction"));
}

/// A regulation's references to its own paragraphs are a check on nesting that we did not write.
#[test]
fn references_to_paragraphs_of_the_same_section_resolve() {
    let Some(leasing) = real("cfpb-reg-m/gpo/CFR-2012-title12-vol8-part1013.xml", LEFT_OUT) else {
        return;
    };
    assert!(own(find(&leasing, "1013.2(e)(1)")).starts_with("Consumer lease means"));
    assert!(own(find(&leasing, "part-1013-supplement-I-2-e(9)")).starts_with("Threshold amount"));
    let reference = regex::Regex::new(r"paragraph ((?:\(\w+\))+) of this section").unwrap();
    let (mut count, mut missing) = (0, Vec::new());
    for document in [leasing, title_one("title-1_2022-12-29").unwrap(), patent_rules(2014).unwrap()]
    {
        let known = ids(&document);
        for paragraph in &document.paragraphs {
            let mut found = reference.captures_iter(own(paragraph)).peekable();
            let Some(section) = found.peek().and_then(|_| sections(&[&paragraph.id]).pop()) else {
                continue;
            };
            for target in found.map(|found| format!("{section}{}", &found[1])) {
                count += 1;
                missing.extend((!known.contains(&&*target)).then_some(target));
            }
        }
    }
    // The one miss is the publisher's: a letter l printed for the digit 1.
    assert_eq!((count, missing), (407, vec!["1.824(a)(l)".to_string()]));
}
