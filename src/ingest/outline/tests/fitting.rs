//! What the whole document settles, and no line could alone.

use super::outline;
use crate::ingest::DoubtKind;

const SECTIONS: &str = "# Short title\n1. This Act may be called the Harbour Act.\n\
                        # Mooring\n2.—(1) No person may moor a boat.\n(2) A master may:\n(a) tow it; or\n(b) sell it.\n\
                        # Fees\n3. The fee is ten crowns, paid in advance.\n";

#[test]
fn a_contents_list_without_pages_takes_no_number_and_side_headings_are_titles() {
    for title in ["ARRANGEMENT OF SECTIONS\n", ""] {
        let act = outline(&format!(
            "Harbour Act\n{title}1. Short title\n2. Mooring\n3. Fees\n{SECTIONS}"
        ));
        assert_eq!(act.shape(), "preamble 1 2 >2(1) >2(2) >>2(2)(a) >>2(2)(b) 3");
        assert_eq!(act.own_text("3"), "Fees\n\nThe fee is ten crowns, paid in advance.");
        assert_eq!(act.cite("\"Mooring\""), ["2"]);
    }
}

#[test]
fn a_schedule_counts_afresh_and_a_mention_of_it_opens_nothing() {
    let act = outline(&format!(
        "{}FIRST SCHEDULE\n1. The board has five members.\n2. Each serves a year.",
        SECTIONS.replace("(2) A master", "First Schedule\n(2) A master")
    ));
    assert_eq!(
        act.shape(),
        "1 2 >2(1) >2(2) >>2(2)(a) >>2(2)(b) 3 schedule-1 >schedule-1.1 >schedule-1.2"
    );
}

#[test]
fn a_new_heading_or_other_markup_changes_no_address() {
    let numbered = |lines: &str| {
        let document = outline(lines);
        Vec::from_iter(document.ids_like("[0-9].*").into_iter().map(String::from))
    };
    let plain = numbered(
        "1. Name\nIt is the Club.\n2. Members\n(a) Full members vote.\n(b) Guests do not.",
    );
    assert_eq!(plain, ["1", "2", "2(a)", "2(b)"]);
    for lines in [
        "# 1. Name\nIt is the Club.\n# 2. Members\n## (a) Full members vote.\n## (b) Guests do not.",
        ">1. Name\nIt is the Club.\n>2. Members\n>>(a) Full members vote.\n>>(b) Guests do not.",
        "# Rules\n## 1. Name\nIt is the Club.\n## 2. Members\n### Voting\n(a) Full members vote.\n### Others\n(b) Guests do not.",
    ] {
        assert_eq!(numbered(lines), plain, "{lines}");
    }
}

#[test]
fn a_mark_after_a_title_opens_its_list_but_one_within_a_sentence_stays() {
    let order = outline(
        "Sec. 1. Policy. (a) Agencies shall (i) plan and (ii) act.\n(b) They report.\n\
         Sec. 2. Duties. Each shall: (a) count; (b) weigh.",
    );
    assert_eq!(order.shape(), "1 >1(a) >1(b) 2");
    assert_eq!(order.own_text("2"), "Duties. Each shall: (a) count; (b) weigh.");
}

#[test]
fn an_inserted_section_lies_beside_the_one_before_it() {
    let section =
        |number: &str| format!("{number} (1) The master keeps a list.\n(2) It is public.\n");
    let numbers = (1..=12).map(|it| it.to_string()).chain(["12.1".into(), "13".into()]);
    let act = outline(&String::from_iter(numbers.map(|it| section(&it))));
    assert_eq!(act.at("12.1").parent, None);
    assert_eq!(act.cite("s 12.1(2)"), ["12.1(2)"]);
}

#[test]
fn what_does_not_fit_is_a_doubt() {
    let long = "Words and words. ".repeat(800);
    let act = outline(&format!(
        "Contents\nArticle 1 Aim\nArticle 2 Scope\nArticle 3 Fees\nArticle 4 Fines\n\
         # Article 1 Aim\n{long}\n# Article 2 Scope\n(a) Boats.\n(b) Ships.\n(q) Rafts.\n(c) Logs.\n# Article 4 Fines\nTen.\n# Article 4 Fines\nTwenty."
    ));
    let doubts = Vec::from_iter(act.doubts.iter().map(|it| (it.kind, it.paragraph.as_str())));
    use DoubtKind::*;
    assert_eq!(
        doubts,
        [(Giant, "1"), (NoSection, "1"), (MarkInText, "2(b)"), (Gap, "4"), (Repeat, "4-2")]
    );
}
