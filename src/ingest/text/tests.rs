use regex::Regex;

use super::blocks;
use crate::{
    ingest::outline::tests::{assert_no_words_lost, document, load},
    testing::shared,
};

#[test]
fn pages_are_joined_without_their_furniture() {
    let memo = document(
        blocks,
        "\
Table of Contents

   1.  Introduction . . . . . . . . . . . . . . . . . . . . . . .  1
     1.1.  A Heading So Long That It Has to Go On to a Second
           Line . . . . . . . . . . . . . . . . . . . . . . . . .  2
   2.  Rules  . . . . . . . . . . . . . . . . . . . . . . . . . .  3

1.  Introduction

   The sender MUST wait for the reply that is described in Section
   2.  It then sends the next message, which is a rather well-
   formed one, and this sentence runs over the foot of the page and

Writer                     Standards Track                 [Page 1]
\u{c}
RFC 9999                      Waiting                      May 2020

   on to the next.

1.1.  A Heading So Long That It Has to Go On to a Second Line Of Its
      Own

   o  A bullet with quite enough words to reach the right-hand side
      and wrap.

Writer                     Standards Track                 [Page 2]
\u{c}
RFC 9999                      Waiting                      May 2020

2.  Rules

      +-----+
      | 3.1 |
      +-----+

   2.1 Indented Heading

   Words.
",
    );
    assert_eq!(memo.shape(), "1 >1.1 2 >2.1");
    assert_eq!(
        memo.own_text("1"),
        "Introduction\n\nThe sender MUST wait for the reply that is described in Section 2. It then sends the next \
         message, which is a rather well-formed one, and this sentence runs over the foot of the page and on to the next."
    );
    assert!(memo.own_text("1.1").ends_with(
        "Its Own\n\nA bullet with quite enough words to reach the right-hand side and wrap."
    ));
    assert_eq!(memo.own_text("2"), "Rules\n\n+-----+\n| 3.1 |\n+-----+");
}

#[test]
fn text_without_indentation_or_blank_lines() {
    let policy = document(
        blocks,
        "1. Scope\r\nThis policy covers all staff who travel on business for more than\r\n\
         2.5 days in a month.\r\n2. Meals\r\n2.1 Meals are capped:\r\n(a) at home;\r\n(b) abroad.\r\n2.2 Keep receipts.\r\n",
    );
    assert_eq!(policy.shape(), "1 2 >2.1 >>2.1(a) >>2.1(b) >2.2");
    assert!(policy.own_text("1").ends_with("more than 2.5 days in a month."));
}

#[test]
fn a_licence_mixes_titles_run_in_clauses_and_boxes() {
    let stars = "*".repeat(50);
    let licence = document(
        blocks,
        &format!(
            "1. Definitions.\n\n\"Work\" means the work.\n\n\"You\" means you.\n\n\
             2. Grant. You may copy the Work, subject to the conditions in section\n3. Nothing else is granted to you.\n\n\
             3. Inability to Comply Due to Statute.\n\nDo your best.\n\n\
             {stars}\n* {:46} *\n* {:46} *\n* {:46} *\n{stars}\n",
            "4. Warranty", "", "None."
        ),
    );
    assert_eq!(licence.shape(), "1 >work >you 2 3 4");
    assert_eq!(licence.own_text("4"), "Warranty\n\nNone.");
}

#[test]
fn unnumbered_headings() {
    assert_eq!(
        document(blocks, "Travel\n======\n\nMeals\n-----\nCapped.\n").shape(),
        "travel >meals"
    );
    assert_eq!(
        document(blocks, "MEALS\n\nThey are capped.\n\nHotel stays\n\nBook early.\n").shape(),
        "meals hotel-stays"
    );
}

#[test]
fn rfcs_have_each_numbered_heading_and_no_furniture() {
    let heading = Regex::new(r"(?m)^([0-9]+(?:\.[0-9]+)*)\.? +\S").unwrap();
    for (number, count) in [(2460, 19), (5246, 57), (8200, 25), (8446, 87), (9000, 206)] {
        let Some(path) = shared(&format!("corpora/rfc/rfc{number}.txt")) else { return };
        let (rfc, source) = (load(blocks, &path), std::fs::read_to_string(&path).unwrap());
        let printed = heading.captures_iter(&source).map(|found| found.get(1).unwrap().as_str());
        assert_eq!(rfc.ids_like("[0-9.]+"), printed.collect(), "RFC {number}");
        assert_eq!(rfc.ids_like("[0-9.]+").len(), count, "RFC {number}");
        for text in rfc.paragraphs.iter().filter_map(|paragraph| paragraph.content.text.as_deref())
        {
            assert!(
                !text.contains("[Page ") && !text.contains(&format!("RFC {number}  ")),
                "{text}"
            );
            assert!(!text.contains("Table of Contents"), "{text}");
        }
        assert_no_words_lost(&rfc, &source, r"(?m)^RFC \d+ .*|^.*\[Page \d+\]|^.*\.\. ?\d+$|\n");
    }
}

#[test]
fn typed_documents_get_the_addresses_they_show() {
    for (text, shape) in [
        (
            "1. Aims\n*******\n\nUse\n===\n\nText.\n\nmake\n^^^^\n\nText.\n\n2. Keys, and how they are made, stored and destroyed\n****************************************************",
            "1 >use >>make 2",
        ),
        (
            "1 Scope\nThis standard covers all records.\n2 Rules\n2.1 Backups\n\
             2.1.a Check that each backup is encrypted.\n2.1.b Restore one.",
            "1 2 >2.1 >>2.1.a >>2.1.b",
        ),
        (
            "ARTICLE II - MEETINGS\n\nSection 2.01 Annual Meeting. It is held in each year.\n\n\
             Section 2.02 Quorum. A majority is a quorum.\n\nSection 9.01 Notices applies to it too.",
            "II >2.01 >2.02",
        ),
        ("V2.1.1 Verify that keys are long.\n\nV2.1.2 Verify that keys are new.", "2.1.1 2.1.2"),
        (
            "\"Work\" means the files.\n\n1. You may copy it.\n\n2. You may change it.",
            "preamble >work 1 2",
        ),
        (
            "Article 1\n\n1. Upgrade it.\n\n   1. Stop it.\n\n      Wait.\n\n   2. Copy it.\n\n2. Start it.\n\n   1. Log in.\n\n3. Use it.\n\n   4. Stop.",
            "1 >1(1) >>1(1)(1) >>1(1)(2) >1(2) >>1(2)(1) >1(3) >1(4)",
        ),
    ] {
        assert_eq!(document(blocks, text).shape(), shape);
    }
}
