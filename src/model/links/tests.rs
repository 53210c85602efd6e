//! References and terms, on made-up laws.

use super::LinkedSource;
use crate::model::{Address, Hash, Instant, Passage};

/// Each line is an id with a `>` for every paragraph above it, a space, and the text.
fn source(lines: &str) -> LinkedSource {
    let mut open: Vec<&str> = Vec::new();
    let passage = |line| {
        let (entry, text) = str::split_once(line, ' ').unwrap_or((line, ""));
        let id = entry.trim_start_matches('>');
        open.truncate(entry.len() - id.len());
        let parent = open.last().map(|it| it.to_string());
        open.push(id);
        let passage = Passage {
            address: Address::join("S", id),
            text: Some(text.replace('¶', "\n")),
            data: None,
            edition: None,
            valid_from: Instant::MIN,
            valid_to: None,
            published: Instant::MIN,
            recorded: Instant::MIN,
            commit: 0,
            hash: Hash::BLANK,
            parent,
            labels: Default::default(),
            derived_from: Vec::new(),
            zone: None,
        };
        (passage, Vec::new())
    };
    LinkedSource::new(lines.lines().map(str::trim).map(passage).collect(), Vec::new())
}

const ACT: &str = "chapter-I Ships\n>5 Fees\n>>5(1) Pay:\n>>>5(1)(a) dues\n>>>5(1)(b) tolls\n>>5(2) Late.\n>6 Fines\n\
    >7 Appeals\n>>7(1) Heard:\n>>>7(1)(a) soon\n>>>7(1)(b) TEXT\n>>7(2) Costs.\n>>7(3) Time.\nannex-I Forms\n>annex-I.1 One";

/// The ids that these words name from 7(1)(b), with `?` for what is broken and `~` for another law.
fn named(words: &str) -> String {
    let act = source(
        &ACT.replace("TEXT", &format!("All of the rules in {words} hold under this Article.")),
    );
    let mut ids = Vec::new();
    for cited in act.references(act.place(&Address::join("S", "7(1)(b)")).unwrap()) {
        match cited.is_own {
            true => {
                ids.extend(cited.targets.found.iter().map(|at| act.passages[*at].address.key()))
            }
            false => ids.push("~"),
        }
        ids.extend(
            (cited.is_own && cited.targets.is_broken && cited.reference.is_evident).then_some("?"),
        );
    }
    ids.join(" ")
}

#[test]
fn references_are_read_from_where_they_stand() {
    for (words, ids) in [
        ("paragraph 2", "7(2)"),
        ("point (a)", "7(1)(a)"),
        ("(1)(a) of this section", "7(1)(a)"),
        ("paragraphs 1 to 3", "7(1) 7(2) 7(3)"),
        ("Article 5(1)(a), (b) and (2)", "5(1)(a) 5(1)(b) 5(2)"),
        ("points (a) and (b) of Article 5(1)", "5(1)(a) 5(1)(b)"),
        ("point (b) of the first subparagraph of Article 5(1)", "5(1)(b)"),
        ("Articles 6 and 5, paragraph 2", "6 5(2)"),
        ("paragraph 1 and paragraph 2 of Article 5", "5(1) 5(2)"),
        ("Article 5(1), and paragraph 2 of that Article", "5(1) 5(2)"),
        ("Article 6 and 5 days", "6"),
        ("§§ 5(1) and (2), 7(2) and (3)", "5(1) 5(2) 7(2) 7(3)"),
        ("subsection 5(2)", "?"),
        ("point 1 of Annex I", "annex-I.1"),
        ("Article 6 of this Regulation", "6"),
        ("paragraph 6", "?"),
        ("Article 9", "?"),
    ] {
        assert_eq!(named(words), ids, "{words}");
    }
}

#[test]
fn a_reference_to_another_law_never_lands_in_this_one() {
    for (words, ids) in [
        ("Article 5 of Directive 95/46/EC", "~"),
        ("Article 5 and Article 6 of Regulation (EU) 2016/679", "~ ~"),
        ("section 5 (Fees) of the Harbours Act", "~"),
        ("Article 6 TFEU", "~"),
        ("RFC 5280, Section 5 and Section 6", "~ ~"),
        ("Section 6 of [RFC5280]", "~"),
        ("15 U.S.C. 5 and 15 U.S.C. § 6", "~ ~"),
        ("section 6 of title 5", "~"),
        ("Annex I to Directive 2009/28/EC", "~"),
        ("the Directive, and Article 6 thereof", "~"),
        ("paragraph 2 and Article 6 of that Directive", "7(2) ~"),
    ] {
        assert_eq!(named(words), ids, "{words}");
    }
}

#[test]
fn an_instructions_numbers_are_those_of_the_law_that_it_amends() {
    let act = source(
        "1 The Ports Act is amended as follows:\n>1(a) in section 2, for “ten” read “six”.\n2 Section 1 starts in May.",
    );
    assert_eq!([1, 2].map(|at| act.references(at)[0].is_own), [false, true]);
}

fn used(law: &str, id: &str) -> String {
    let law = source(law);
    let at = law.place(&Address::join("S", id)).unwrap();
    let uses = law.uses(at).map(|(it, words)| {
        format!("{}={}", law.words(at, words), law.passages[it.at].address.key())
    });
    Vec::from_iter(uses).join(" ")
}

#[test]
fn the_longest_term_in_the_narrowest_scope_is_the_one_used() {
    let law = "1 Definitions\n>1(1) ‘data’ means facts;\n>1(2) ‘data breach’ means a loss of data;\n\
        >1(3) Authority means the harbour master.\npart-2 Ships\n>2 In this Part, “data” includes charts.\n\
        >3 Data breaches and data go to the authorities.\npart-3 Other\n>4 Keep data. This means nothing.";
    assert_eq!(used(law, "3"), "Data breaches=1(2) data=2 authorities=1(3)");
    assert_eq!(used(law, "4"), "data=1(1)");
    assert_eq!(used(law, "1(2)"), "data=1(1)");
}

#[test]
fn a_contract_tells_its_terms_by_their_capitals() {
    let contract = "1 Quay Ltd (the “Keeper”) stores the Goods.\n2 Definitions\n>goods Goods: what is stored.\n\
        3 The other goods are not the concern of the Keeper, unlike the Goods of the Keeper.\n4 Any keeper of goods.";
    assert_eq!(used(contract, "3"), "Keeper=1 Goods=goods");
    assert_eq!(used(contract, "4"), "");
}
