//! Applying the Federal Register's amendatory instructions to a part of the CFR.

use std::collections::BTreeSet;

use crate::support::{Sandbox, shared, strings};

/// Each line is an element: `§` opens a section, `#` is a heading, `!` an instruction and `*` a line of stars.
fn xml(lines: &str) -> String {
    let mut xml = String::new();
    let mut open = "";
    for line in lines.lines().map(str::trim).filter(|it| !it.is_empty()) {
        let (mark, rest) = line.split_once(' ').unwrap_or((line, ""));
        if ["§", "!", "@"].contains(&mark) {
            xml += std::mem::take(&mut open);
        }
        xml += &match mark {
            "§" => {
                let (number, subject) = rest.split_once(' ').unwrap();
                open = "</SECTION>";
                format!("<SECTION><SECTNO>§ {number}</SECTNO><SUBJECT>{subject}</SUBJECT>")
            }
            "@" => {
                open = "</APPENDIX>";
                format!("<APPENDIX><HD>{rest}</HD>")
            }
            "!" => format!("<AMDPAR>{rest}</AMDPAR>"),
            "#" => format!("<HD>{rest}</HD>"),
            "*" => "<STARS/>".into(),
            _ => format!("<P>{line}</P>"),
        };
    }
    xml.replace('{', "<E T=\"03\">").replace('}', "</E>") + open
}

const PART: &str = "
    § 7.1 Definitions.
    In this part:
    {Boat} means a small vessel.
    {Quay} means a landing place.
    § 7.2 Permits.
    (a) {Duty.} A master needs a permit. It lasts a year.
    (b) A permit states:
    (1) The name; or
    (2) The berth, which is:
    (i) North; or
    (ii) South.
    (c) The fee is $10.
    § 7.4 Fines.
    (a) The harbor master sets fines.
    (b) The harbor master collects them.
    @ Supplement I to Part 7—Interpretations
    # Section 7.2—Permits
    # 2(a) Duty
    1. {Masters.} A pilot is no master.
    2. {Years.} These count:
    i. Leap years.
    # 2(c) Fee
    1. Cash is taken.";

fn loaded(part: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let file =
        sandbox.write("part.xml", format!("<PART><HD>PART 7—HARBORS</HD>{}</PART>", xml(part)));
    sandbox.ok(&["load", file, "--source", "P", "--effective", "2020-01-01"]);
    sandbox
}

fn amend<'a>(sandbox: &Sandbox, notice: &str) -> Vec<&'a str> {
    let notice = format!("<RULE><REGTEXT TITLE=\"33\" PART=\"7\">{}</REGTEXT></RULE>", xml(notice));
    vec!["amend", sandbox.write("rule.xml", notice), "--source", "P", "--effective", "2021-01-01"]
}

fn shown(sandbox: &Sandbox) -> Vec<(String, String)> {
    let reply = sandbox.ok(&["get", "P", "--valid", "2021-01-01"]);
    let passages = reply["passages"].as_array().unwrap().iter();
    let text = |it: &serde_json::Value| it.as_str().unwrap_or_default().to_string();
    passages.map(|it| (text(&it["address"]), text(&it["text"]))).collect()
}

/// The amended part must be what loading the part with these edits gives.
#[track_caller]
fn gives(notice: &str, edits: &[(&str, &str)]) {
    let sandbox = loaded(PART);
    sandbox.ok(&amend(&sandbox, notice));
    let after = edits.iter().fold(PART.to_string(), |part, (old, new)| part.replace(old, new));
    assert_eq!(shown(&sandbox), shown(&loaded(&after)));
}

#[test]
fn stars_keep_what_a_revision_does_not_set_out() {
    gives(
        "! 1. The authority citation for part 7 continues to read as follows:
        ! 2. Section 7.2 is amended by revising the section heading, the last sentence of paragraph (a), and paragraphs (b) introductory text and (b)(2)(ii), and adding paragraph (b)(3) to read as follows:
        § 7.2 Licenses.
        (a) * * * It lasts a month.
        (b) A license states:
        *
        (2) * * *
        (ii) West.
        (3) The date.
        *",
        &[("7.2 Permits", "7.2 Licenses"), ("a year", "a month"), ("A permit states", "A license states"), ("South.", "West.\n(3) The date.")],
    );
}

#[test]
fn lettered_instructions_redesignate_add_reserve_and_change_words() {
    gives(
        "! 1. Amend § 7.2 by:
        ! a. Redesignating paragraphs (b) and (c) as paragraphs (c) and (d);
        ! b. Adding a new paragraph (b);
        ! c. Removing “or” from the end of newly redesignated paragraph (c)(1) and adding “and” in its place; and
        ! d. Removing and reserving paragraph (a).
        The addition reads as follows:
        § 7.2 Permits.
        *
        (b) A tug needs none.
        *
        ! 2. In § 7.4, remove the words “harbor master” wherever they appear and add, in their place, the word “Captain”.
        ! 3. Section 8.1 is removed.",
        &[
            ("(c) The fee", "(d) The fee"),
            ("(b) A permit", "(b) A tug needs none.\n(c) A permit"),
            ("name; or", "name; and"),
            ("{Duty.} A master needs a permit. It lasts a year.", "[Reserved]"),
            ("harbor master", "Captain"),
        ],
    );
}

#[test]
fn definitions_sections_and_appendices_go_in_their_order() {
    gives(
        "! 1. In § 7.1, add in alphabetical order a definition for “Pier” and revise the definition of {Boat} to read as follows:
        § 7.1 Definitions.
        *
        {Boat} means any vessel.
        {Pier} means a long quay.
        *
        ! 2. Add § 7.3 to read as follows:
        § 7.3 Lights.
        (a) Lights are shown.
        ! 3. Section 7.4 is revised to read as follows:
        § 7.4 Penalties.
        There are none.
        ! 4. Appendix A to part 7 is added to read as follows:
        @ Appendix A to Part 7—Berths
        1. North is deep.",
        &[
            ("a small vessel.", "any vessel.\n{Pier} means a long quay."),
            ("§ 7.4 Fines.", "§ 7.3 Lights.\n(a) Lights are shown.\n§ 7.4 Penalties.\nThere are none."),
            ("(a) The harbor master sets fines.", ""),
            ("(b) The harbor master collects them.", "@ Appendix A to Part 7—Berths\n1. North is deep."),
        ],
    );
}

#[test]
fn comments_are_found_under_their_entries() {
    gives(
        "! 1. In Supplement I to Part 7, under {Section 7.2—Permits:}
        ! a. Under {2(a) Duty,} paragraph 1 is revised and paragraph 2.ii is added.
        ! b. {2(b) Contents} and paragraph 1 are added.
        ! c. Under {Paragraph 2(c),} paragraph 1 is redesignated as paragraph 2, and new paragraph 1 is added.
        @ Supplement I to Part 7—Interpretations
        *
        # 2(a) Duty
        1. {Masters.} A pilot is a master.
        2. {Years.} * * *
        ii. Other years.
        # 2(b) Contents
        1. Ink is used.
        # 2(c) Fee
        1. Cards are taken.
        *",
        &[
            ("is no master", "is a master"),
            ("Leap years.", "Leap years.\nii. Other years.\n# 2(b) Contents\n1. Ink is used."),
            ("1. Cash", "1. Cards are taken.\n2. Cash"),
        ],
    );
}

#[test]
fn what_is_unclear_is_named_and_so_is_what_counts_on_it() {
    let sandbox = loaded(PART);
    let mut args = amend(
        &sandbox,
        "! 1. Section 7.2 is amended by:
        ! a. Redesignating paragraph (b) as paragraph (c).
        ! b. Removing newly redesignated paragraph (c).
        ! 2. Section 7.4 is amended by revising paragraphs (a) and (b) to read as follows:
        § 7.4 Fines.
        (a) None.
        ! 3. Section 7.1 is amended by shortening it.
        ! 4. In § 7.4, revise paragraph (b) to read as follows:
        § 7.4 Fines.
        (b) * * * soon * * *",
    );
    args.push("--partial");
    let whys = strings(&sandbox.ok(&args)["unapplied"], "why").join("\n");
    for cause in [
        "7.2(c) already",
        "follows a redesignation",
        "(b) is not set out",
        "‘shortening’",
        "stars stand for",
    ] {
        assert!(whys.contains(cause), "{cause} in {whys}");
    }
    assert_eq!(shown(&sandbox), shown(&loaded(PART)));
}

#[test]
fn a_real_notice_amends_its_own_part_and_is_no_edition_of_it() {
    let Some(folder) = shared("corpora/cfpb-reg-m/gpo") else { return };
    let sandbox = Sandbox::new();
    let part = format!("{folder}/CFR-2012-title12-vol8-part1013.xml");
    let notice = format!("{folder}/FR-2014-21847.xml");
    sandbox.ok(&["load", &part, "--source", "M", "--effective", "2012-01-01"]);
    let refusal = sandbox.refused(&["load", &notice, "--source", "M", "--effective", "2015-01-01"]);
    assert!(refusal.contains("amending notice"), "{refusal}");
    let reply = sandbox.ok(&["amend", &notice, "--source", "M", "--effective", "2015-01-01"]);
    assert_eq!(reply["added"], 1);
    let comment = sandbox.text(&["M#part-1013-supplement-I-2-e(9)(vi)"]).unwrap();
    assert!(comment.contains("$54,600"), "{comment}");
}

#[test]
fn nine_tenths_of_real_instructions_become_operations() {
    let Some(folder) = shared("corpora/notices") else { return };
    let sandbox = Sandbox::new();
    let any = sandbox.write("any.md", "# Any\n\nWords.\n");
    sandbox.ok(&["load", any, "--source", "P", "--effective", "2020-01-01"]);
    let mut read = 0;
    let mut unread = 0;
    for number in 1..=20 {
        let file = format!("{folder}/fr-{number:02}.xml.gz");
        let reply = sandbox.ok(&[
            "amend",
            &file,
            "--source",
            "P",
            "--effective",
            "2021-01-01",
            "--dry-run",
        ]);
        let lines = reply["operations"].as_str().unwrap().lines();
        let ids = BTreeSet::from_iter(lines.filter_map(|it| it.strip_prefix("instruction = ")));
        let unapplied = strings(&reply["unapplied"], "instruction");
        read += ids.len();
        unread += unapplied.iter().filter(|it| !ids.contains(&*format!("{it:?}"))).count();
    }
    println!("{read} read, {unread} not");
    assert!(read > 240 && read >= 9 * unread, "{read} read, {unread} not");
}

#[test]
fn each_change_is_made_in_its_own_place() {
    gives(
        "! 1. Section 7.4 is amended in paragraph (a) by removing “harbor” and in paragraph (b) by removing “master”.
        ! 2. Section 7.2, paragraph (c) is removed.
        ! 3. Amend § 7.2 in paragraphs (a) and (b) by removing “permit” and adding in its place “pass”.
        ! 4. Section 7.1 is amended by removing the definitions of “Boat,” “Quay.”",
        &[
            ("harbor master sets", "master sets"),
            ("harbor master collects", "harbor collects"),
            ("(c) The fee is $10.", ""),
            ("permit", "pass"),
            ("{Boat} means a small vessel.", ""),
            ("{Quay} means a landing place.", ""),
        ],
    );
}
