//! What the second analyser and scorer add.

use serde_json::{Value, json};

use super::{
    analyser::Analyser,
    tests::{addresses, commit, first_ranked, hits, owner, row},
};
use crate::{
    AsOf, Batch, Query, Reader, Store,
    model::AnalyserVersion,
    ops,
    testing::{day, store},
};

fn filled(rows: &[(&str, &str)]) -> (tempfile::TempDir, Store) {
    let (dir, store) = store();
    let beneath = |(address, text): &(&str, &str)| match address
        .split_once('#')
        .and_then(|it| it.1.rsplit_once('.'))
    {
        Some((parent, _)) => row(address, text).parent(parent),
        None => row(address, text),
    };
    commit(&store, rows.iter().map(beneath));
    (dir, store)
}

fn found(store: &Store, text: &str) -> Vec<String> {
    addresses(&owner(store), &Query::new(text))
}

fn search(store: &Store, reader: Reader, query: &str) -> ops::SearchReply {
    ops::search(
        &ops::Session::new(store, reader),
        ops::SearchRequest { query: query.into(), ..Default::default() },
    )
    .unwrap()
}

const RULES: [(&str, &str); 7] = [
    ("Act#1", "Complaints\nA firm must answer a complaint:"),
    ("Act#1.a", "within 24 hours"),
    ("Act#2", "Breaches"),
    ("Act#2.1", "A firm must notify the authority of a breach:"),
    ("Act#2.1.a", "within 24 hours"),
    ("Act#3", "The data protection officer (DPO) keeps a register."),
    ("Act#4", "The data protection officer reports to the board."),
];

#[test]
fn a_paragraph_ranks_with_what_stands_above_it_and_shows_that() {
    let (_dir, store) = filled(&RULES);
    let reply = search(&store, Reader::owner(), "notify a breach within how many hours");
    let first = &reply.hits[0];
    assert_eq!(first.hit.passage.address.as_str(), "Act#2.1.a");
    assert_eq!(
        (&first.headings[..], first.lead_in.as_deref()),
        (&["Breaches".to_string()][..], Some(RULES[3].1))
    );
    assert_eq!(
        found(&store, "complaint hours")[..2].iter().filter(|it| *it == "Act#1.a").count(),
        1
    );

    commit(&store, [row("Act#2.1", RULES[3].1).labels(["x"])]);
    let reply = search(&store, Reader::named("nobody"), "notify hours");
    assert_eq!(reply.hits[0].hit.score, reply.hits[1].hit.score);
    assert!(!json!(reply).to_string().contains("authority"));
}

#[test]
fn words_that_stand_together_count_for_more() {
    let (_dir, store) =
        filled(&[("a", "period of notice, and validity"), ("b", "notice, and period of validity")]);
    assert_eq!(found(&store, "period of validity"), ["b", "a"]);
}

#[test]
fn either_spelling_is_found_and_the_form_typed_comes_first() {
    let (_dir, store) = filled(&[
        ("a", "authorised behaviour licence"),
        ("b", "authorizes behavior license"),
        ("c", "author of four"),
    ]);
    for (query, first) in
        [("authorised", "a"), ("authorizes", "b"), ("behavior", "b"), ("licence", "a")]
    {
        assert_eq!(
            (found(&store, query).len(), found(&store, query)[0].as_str()),
            (2, first),
            "{query}"
        );
    }
}

#[test]
fn a_visible_text_can_equate_two_wordings() {
    let defined = [
        ("Act#5", "“Supplier” means Acme Limited."),
        ("Act#6", "Acme pays."),
        ("Act#7", "A DPO is independent."),
    ];
    let (_dir, store) = filled(&[&RULES[..], &defined].concat());
    assert!(found(&store, "dpo").contains(&"Act#4".into()));
    assert!(found(&store, "data protection officers").contains(&"Act#7".into()));
    assert_eq!(found(&store, "supplier"), ["Act#5", "Act#6"]);
    store.commit(Batch::new().restrict("Act#3".parse().unwrap(), ["x"])).unwrap();
    assert_eq!(
        addresses(&store.view(Reader::named("nobody"), AsOf::now()).unwrap(), &Query::new("DPO")),
        ["Act#7"]
    );
}

#[test]
fn a_citation_goes_to_its_paragraph() {
    let (_dir, store) =
        filled(&[&RULES[..], &[("Memo#1", "Act section 4 is section 4 of the Act.")]].concat());
    for query in ["Act section 4", "Act#4", "Act § 4", "section 4"] {
        assert_eq!(found(&store, query)[0], "Act#4", "{query}");
    }
}

#[test]
fn quoted_words_are_exact_and_numbers_keep_their_signs() {
    let rows = [
        ("a", "An importer pays 5% under § 1983."),
        ("b", "It is important: 5 were paid in 1983."),
    ];
    let (_dir, store) = filled(&rows);
    for query in ["\"importer\"", "\"§ 1983\"", "\"5 %\"", "\"§1983\""] {
        assert_eq!(found(&store, query), ["a"], "{query}");
    }
    assert_eq!([found(&store, "5%"), found(&store, "§ 1983")], [["a", "b"]; 2]);
    assert_eq!(found(&store, "\"importers\""), [""; 0]);
    assert_eq!(found(&store, "What does an \"importer\" pay?"), ["a"]);
    let misquoted = search(&store, Reader::owner(), "What do \"importers\" pay?");
    assert!(
        misquoted.hits[0].hit.passage.address.as_str() == "a"
            && misquoted.warnings[0].contains("quotes")
    );
}

#[test]
fn only_a_visible_word_is_offered_for_one_that_occurs_nowhere() {
    let (_dir, store) = filled(&RULES);
    commit(&store, [row("secret", "A zeppelin.").labels(["x"])]);
    let offered = |reader, query| {
        Vec::from_iter(search(&store, reader, query).suggestions.into_iter().map(|it| it.nearest))
    };
    assert_eq!(
        offered(Reader::owner(), "athority compliant zepelin breach"),
        ["authority", "complaint", "zeppelin"]
    );
    assert_eq!(offered(Reader::named("nobody"), "zepelin xylophone"), [""; 0]);
}

/// A text, and another form of one of its words.
const LANGUAGES: [(&str, &str); 20] = [
    ("El responsable debe cumplir las obligaciones de la ley", "obligacion"),
    ("O titular pode pedir as informações ao controlador", "informação"),
    ("Il titolare deve informare gli interessati del trattamento", "trattamenti"),
    ("De werkgever moet de overeenkomsten bewaren", "overeenkomst"),
    ("Arbetsgivaren ska betala ersättningarna och ränta", "ersättning"),
    ("Arbejdsgiveren skal betale af erstatningerne og renter", "erstatning"),
    ("Foretaket skal etter loven lagre av opplysningene", "opplysninger"),
    ("Työnantaja ei saa ja voi purkaa sopimukset", "sopimuksen"),
    ("A munkáltató nem és nem kell a szerződéseket felmondja", "szerződés"),
    ("Operatorul trebuie să păstreze contractele pentru un an", "contractului"),
    ("İşveren ve işçi bu sözleşmeleri saklar", "sözleşme"),
    ("Работодатель обязан хранить договоры", "договора"),
    ("Ο εργοδότης τηρεί τις συμβάσεις", "σύμβαση"),
    ("يَجِبُ دَفْعُ أُجْرَة العامل", "اجرة"),
    ("שָׂכָר ישולם", "שכר"),
    ("ஒப்பந்தங்கள் செல்லும்", "ஒப்பந்தம்"),
    ("นายจ้างต้องจ่ายค่าจ้างทุกเดือน", "เดือน"),
    ("사용자는 임금을 매월 지급하여야 한다", "임금"),
    ("이 법은 공포한 날부터 시행한다", "법"),
    ("The employer keeps the agreements", "agreement"),
];

#[test]
fn each_language_is_found_by_another_form_of_a_word() {
    let (_dir, store) = store();
    commit(
        &store,
        LANGUAGES.iter().enumerate().map(|(at, (text, _))| row(&format!("t{at}"), text)),
    );
    let missed = LANGUAGES
        .iter()
        .enumerate()
        .filter(|(at, (_, query))| found(&store, query) != [format!("t{at}")]);
    assert_eq!(Vec::from_iter(missed.map(|(_, (_, query))| (query, found(&store, query)))), []);
}

#[test]
fn an_older_store_changes_its_ranking_only_by_a_commit() {
    let (_dir, store) = first_ranked();
    commit(&store, [row("a", "importer"), row("b", "important")]);
    let quoted = Query::new("\"importer\"");
    let before = owner(&store);
    assert_eq!(addresses(&before, &quoted), ["a", "b"]);
    assert!(search(&store, Reader::owner(), "importer").warnings[0].contains("knowable rank"));
    ops::rank(&ops::Session::new(&store, Reader::owner()), Default::default()).unwrap();
    assert_eq!(addresses(&owner(&store), &quoted), ["a"]);
    let pinned = store.view(Reader::owner(), AsOf::pin(before.pin().clone())).unwrap();
    assert_eq!(hits(&pinned, &quoted, 0), hits(&before, &quoted, 0));
}

#[test]
fn terms_and_scores_match_the_published_vectors() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/formats/search-vectors.json");
    let texts =
        LANGUAGES.iter().map(|it| it.0).chain([RULES[5].1, "5.5% of £1,000 under § 12.1(a)"]);
    let terms = texts.map(|text| {
        let mut analyser = Analyser::new(AnalyserVersion::Snowball2);
        let found = analyser.texts(&[text]);
        let [terms, codes] =
            [&found.words, &found.codes].map(|it| Vec::from_iter(analyser.spelt(it)).join(" | "));
        json!({"text": text, "terms": terms, "further": codes})
    });
    let (_dir, store) = filled(&RULES);
    let scores =
        ["notify a breach within 24 hours", "DPO register", "complaints", "Act § 4"].map(|query| {
            let hits = owner(&store).search(&Query::new(query), day(0)).unwrap();
            let hits =
                hits.iter().map(|it| format!("{} {:016x}", it.passage.address, it.score.to_bits()));
            json!({"query": query, "hits": Vec::from_iter(hits)})
        });
    let found = json!({"terms": Vec::from_iter(terms), "passages": Value::from_iter(RULES), "scores": scores});
    if std::env::var_os("KNOWABLE_WRITE_SNAPSHOTS").is_some() {
        std::fs::write(path, format!("{found:#}\n")).unwrap();
    }
    assert_eq!(found, std::fs::read_to_string(path).unwrap().parse::<Value>().unwrap());
}
