//! Search against a fresh store, against frozen vectors, and without its index.

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{
    analyser::Analyser,
    language::Language,
    parsed_query::{ParsedQuery, Term},
};
use crate::{
    AsOf, Batch, Content, Query, Reader, Row, Store, View,
    model::AnalyserVersion,
    store::Control,
    testing::{day, seeded, store},
};

const WORDS: [&str; 8] = ["key", "keys", "signed", "audit", "shall", "not", "expire", "(KA)"];

pub(super) fn row(address: &str, text: &str) -> Row {
    Row::new(address.parse().unwrap(), day(0), Content::text(text))
}

pub(super) fn commit(store: &Store, rows: impl IntoIterator<Item = Row>) {
    store.commit(rows.into_iter().fold(Batch::new(), Batch::row)).unwrap();
}

pub(super) fn owner(store: &Store) -> View {
    store.view(Reader::owner(), AsOf::now()).unwrap()
}

/// A store that ranks as the first release did.
pub(super) fn first_ranked() -> (tempfile::TempDir, Store) {
    let (dir, store) = store();
    store.commit(Batch::new().control(Control::Rank(Default::default()))).unwrap();
    (dir, store)
}

/// Addresses with the bits of their scores.
pub(super) fn hits(view: &View, query: &Query, at: usize) -> Vec<(String, u64)> {
    let hits = view.search(query, day(at)).unwrap().into_iter();
    hits.map(|hit| (hit.passage.address.into(), hit.score.to_bits())).collect()
}

pub(super) fn addresses(view: &View, query: &Query) -> Vec<String> {
    hits(view, query, 0).into_iter().map(|(address, _)| address).collect()
}

fn text(words: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&WORDS[..]), words).prop_map(|words| words.join(" "))
}

/// Every file beneath `dir`, oldest first.
fn files(dir: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let mut all =
        Vec::from_iter(paths.flat_map(|it| if it.is_dir() { files(&it) } else { vec![it] }));
    all.sort_by_key(|path| path.metadata().unwrap().modified().unwrap());
    all
}

#[test]
fn hits_and_scores_are_those_of_a_fresh_store_whatever_the_index() {
    let secret = prop::bool::weighted(0.3);
    let version = (0..12usize, text(0..9), 0..4usize, 0..4usize, secret, 1..4usize).prop_map(
        |(at, text, from, published, secret, up)| {
            let mut row = row(&format!("{}#{at}", ["A", "B"][at % 2]), &text);
            row.parent = at.checked_sub(2 * up).map(|it| it.to_string());
            let row = Row { valid_from: day(from), ..row.published(day(published)) };
            let repeal = text.is_empty() && from > 1;
            Row { content: row.content.clone().filter(|_| !repeal), ..row }
                .labels(secret.then_some("x"))
        },
    );
    let query =
        (text(1..4), text(0..3), 1..8usize, any::<bool>()).prop_map(|(words, phrase, top, one)| {
            let query = Query::new(format!("{words} \"{phrase}\"")).top(top);
            if one { query.source("A") } else { query }
        });
    let loads = prop::collection::vec(prop::collection::vec(version, 4..14), 2..5);
    let case = (loads, prop::collection::vec(query, 6), 1..4usize, 1..4usize, any::<bool>());
    seeded(25, case, |(loads, queries, valid, known, earlier)| {
        let (_dir, busy) = store();
        // The last load is left out of the index, which so has several segments and a lag.
        for rows in loads {
            busy.add_segment().unwrap();
            commit(&busy, rows);
        }
        let as_of = if earlier { AsOf::commit(1) } else { AsOf::now() }.known(day(known));
        let view = || busy.view(Reader::named("nobody"), as_of.clone()).unwrap();
        let visible =
            ["A", "B"].into_iter().flat_map(|source| view().get(source, day(valid)).unwrap());
        let (_dir, fresh) = store();
        commit(
            &fresh,
            visible
                .rev()
                .map(|p| Row { parent: p.parent, ..row(p.address.as_str(), &p.text.unwrap()) }),
        );
        let answers = |view: View| Vec::from_iter(queries.iter().map(|q| hits(&view, q, valid)));
        let expected = answers(owner(&fresh));

        assert_eq!(answers(view()), expected, "with several segments");
        for afresh in [false, true] {
            busy.reindex(afresh).unwrap();
            let index = super::index::postings(&view()).unwrap();
            assert_eq!(index.count(), view().content_count().unwrap(), "the index is in use");
            assert_eq!(answers(view()), expected, "merged, or rebuilt: {afresh}");
        }
    });
}

#[test]
fn forbidden_passages_that_outrank_the_visible_ones_take_no_place() {
    let (_dir, store) = store();
    commit(&store, (0..30).map(|at| row(&format!("secret#{at}"), "key key key").labels(["x"])));
    commit(&store, [row("open#1", "a key among many other words"), row("open#2", "nothing")]);
    let view = store.view(Reader::named("nobody"), AsOf::now()).unwrap();
    assert_eq!(addresses(&view, &Query::new("key").top(3)), ["open#1"]);
    assert!(addresses(&view, &Query::new("key").source("secret")).is_empty());
}

#[test]
fn replaced_passages_shift_no_score() {
    let ((_one, replaced), (_other, fresh)) = (store(), store());
    commit(&replaced, [row("a", "key key key expires"), row("b", "key")]);
    replaced.add_segment().unwrap();
    for store in [&replaced, &fresh] {
        commit(store, [row("a", "audit"), row("b", "key")]);
    }
    let query = Query::new("key audit");
    assert_eq!(hits(&owner(&replaced), &query, 0), hits(&owner(&fresh), &query, 0));
}

#[test]
fn phrases_must_match_and_nothing_is_a_syntax_error() {
    let (_dir, store) = store();
    commit(&store, [row("a", "Keys shall not expire."), row("b", "Not all keys shall expire.")]);
    let found = |text: &str| addresses(&owner(&store), &Query::new(text));
    assert_eq!(found("“shall not” key"), ["a"]);
    assert_eq!(found("\"not shall\" key"), [""; 0]);
    for odd in ["key\"", "(key", "key AND OR", "title:key^~*", "-key\0", "\"\" key"] {
        assert_eq!(found(odd), ["a", "b"], "{odd}");
    }
    assert_eq!([found(""), found("\"?!")], [[""; 0]; 2]);
}

#[test]
fn a_damaged_lost_or_foreign_index_changes_no_answer() {
    let ((dir, ours), (other_dir, other)) = (store(), store());
    commit(&ours, (0..300).map(|at| row(&format!("a#{at}"), &format!("{} {at}", WORDS[at % 8]))));
    commit(&other, [row("b", "key audit")]);
    other.reindex(true).unwrap();
    let answer = || hits(&owner(&Store::open(dir.path()).unwrap()), &Query::new("key 7 audit"), 0);
    let (expected, index) = (answer(), dir.path().join("index"));
    assert_eq!(expected[0].0, "a#7");
    for file in files(&index) {
        if let Some(mut bytes) = std::fs::read(&file).ok().filter(|bytes| !bytes.is_empty()) {
            let middle = bytes.len() / 3;
            bytes[middle] ^= 0x55;
            std::fs::write(&file, bytes).unwrap();
            assert_eq!(answer(), expected, "{file:?}");
        }
    }
    std::fs::remove_dir_all(&index).unwrap();
    std::fs::rename(other_dir.path().join("index"), &index).unwrap();
    assert_eq!(answer(), expected);
    std::fs::remove_dir_all(&index).unwrap();
    assert_eq!(answer(), expected);
}

#[test]
fn terms_and_scores_match_the_published_vectors() {
    let vectors: Value = serde_json::from_str(include_str!("../../formats/vectors.json")).unwrap();
    let (_dir, store) = first_ranked();
    for (at, vector) in vectors["terms"].as_array().unwrap().iter().enumerate() {
        let text = vector["text"].as_str().unwrap();
        let mut analyser = Analyser::new(AnalyserVersion::Snowball1);
        let found = analyser.texts(&[text]);
        let spelt = [&found.words, &found.codes].map(|it| Vec::from_iter(analyser.spelt(it)));
        assert_eq!(json!(spelt), json!([vector["terms"], vector["codes"]]));
        commit(&store, (found.language == Language::English).then(|| row(&at.to_string(), text)));
    }
    for vector in vectors["scores"].as_array().unwrap() {
        let found = hits(&owner(&store), &Query::new(vector["query"].as_str().unwrap()), 0);
        let found = found.iter().map(|(address, bits)| json!([address, format!("{bits:016x}")]));
        assert_eq!(Value::from_iter(found), vector["hits"]);
    }
}

/// `formats/search.md`, for every passage in turn.
fn slow_hits(texts: &[String], query: &str) -> Vec<(String, u64)> {
    let words = Vec::from_iter(texts.iter().map(|text| Vec::from_iter(text.split(' '))));
    let count = words.len() as f64;
    let mean = words.iter().map(Vec::len).sum::<usize>() as f64 / count;
    let mut scores = vec![0.0; texts.len()];
    for Term { stems: sought, weight, .. } in
        ParsedQuery::parse(query, AnalyserVersion::Snowball1, &Language::ALL[..3]).terms
    {
        let held = Vec::from_iter(
            words.iter().map(|all| all.iter().filter(|it| **it == sought[0]).count()),
        );
        let holders = held.iter().filter(|held| **held > 0).count() as f64;
        let idf = libm::log(1.0 + (count - holders + 0.5) / (holders + 0.5));
        for ((score, held), all) in scores.iter_mut().zip(held).zip(&words) {
            let (held, norm) = (held as f64, 1.2 * (1.0 - 0.75 + 0.75 * all.len() as f64 / mean));
            *score += weight * idf * (held * (1.2 + 1.0) / (held + norm));
        }
    }
    let mut hits =
        Vec::from_iter((0..).map(|at| format!("S#{at}")).zip(scores).filter(|it| it.1 > 0.0));
    hits.sort_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
    hits.into_iter().map(|(address, score)| (address, score.to_bits())).collect()
}

#[test]
fn pruning_loses_no_hit_and_moves_no_score() {
    // A product of two draws makes a few words common and most rare, with many ties and twins.
    let word = (0..12usize, 0..12usize).prop_map(|(one, other)| format!("w{}", one * other / 3));
    let text =
        |most| prop::collection::vec(word.clone(), 1..most).prop_map(|words| words.join(" "));
    let queries = prop::collection::vec((text(40), text(4), 1..30usize), 40);
    seeded(4, (prop::collection::vec(text(9), 400), queries), |(texts, queries)| {
        let (_dir, store) = first_ranked();
        for (from, part) in (0..).step_by(50).zip(texts.chunks(50)) {
            store.add_segment().unwrap();
            commit(&store, (from..).zip(part).map(|(at, text)| row(&format!("S#{at}"), text)));
        }
        let view = owner(&store);
        assert!(super::index::postings(&view).unwrap().count() > 250, "merged segments are in use");
        for (long, short, top) in queries {
            for query in [long, short] {
                let expected = Vec::from_iter(slow_hits(&texts, &query).into_iter().take(top));
                assert_eq!(hits(&view, &Query::new(&query).top(top), 0), expected, "{query}");
            }
        }
    });
}

#[test]
fn french_and_german_have_their_own_stemmers() {
    let (_dir, store) = store();
    commit(
        &store,
        [
            row("fr", "Les données personnelles sont traitées par les autorités nationales."),
            row("de", "Die Verarbeitungen der Daten sind den Behörden zu melden. Maßnahmen"),
            row("en", "The national authority treats the data."),
        ],
    );
    let found = |text: &str| addresses(&owner(&store), &Query::new(text));
    for query in
        ["traiter", "autorité", "donnee personnel", "\"autorites nationales\"", "nationaux"]
    {
        assert_eq!(found(query).first().unwrap(), "fr", "{query}");
    }
    for query in ["Verarbeitung", "behorde", "Massnahme", "\"Verarbeitungen der Daten\""] {
        assert_eq!(found(query), ["de"], "{query}");
    }
    assert_eq!(found("treating authorities"), ["en"]);
}

#[test]
fn a_citation_finds_its_own_paragraph_and_then_those_that_cite_it() {
    let (_dir, store) = store();
    let rows = [
        ("NIST#ac-2.1", "Support the management of system accounts."),
        (
            "cites",
            "The provider shall meet the requirements of AC\u{2011}02(1) in every region it serves.",
        ),
        ("near#a", "AC-1(2) AC-1(2)"),
        ("near#b", "AC-2(2), 606-10-19-25"),
        (
            "revenue",
            "A good is distinct if both of the criteria in 606-10-25-19 are met by the entity.",
        ),
    ];
    commit(&store, rows.map(|(address, text)| row(address, text)));
    commit(
        &store,
        (0..40).map(|at| row(&format!("filler#f{at}"), "Nothing of note is said here by anyone.")),
    );
    commit(&store, [row("secret#ac-2.1", "Hidden.").labels(["x"])]);
    let view = store.view(Reader::named("nobody"), AsOf::now()).unwrap();
    assert_eq!(addresses(&view, &Query::new("AC-2(1)").top(2)), ["NIST#ac-2.1", "cites"]);
    assert_eq!(addresses(&view, &Query::new("606-10-25-19").top(1)), ["revenue"]);
    assert_eq!(addresses(&view, &Query::new("\"AC-2(1)\" accounts")), [""; 0]);
}

#[test]
fn a_title_in_the_data_is_searched_beside_the_text() {
    let (_dir, store) = store();
    let data = serde_json::json!({"title": "Rotation", "owner": "security"});
    let content = crate::Content::text("Keys expire.").with_data(data);
    commit(&store, [crate::Row::new("a".parse().unwrap(), day(0), content)]);
    let found = |text: &str| addresses(&owner(&store), &Query::new(text)).len();
    assert_eq!([found("rotating"), found("keys"), found("security")], [1, 1, 0]);
}

#[test]
fn words_that_only_frame_a_question_do_not_count() {
    let (_dir, store) = store();
    commit(&store, [row("a", "What you can do"), row("b", "Keys expire"), row("c", "WHO rules")]);
    let found = |text: &str| addresses(&owner(&store), &Query::new(text));
    assert_eq!(
        [found("When can keys expire?"), found("what can"), found("WHO key")[..1].to_vec()],
        [["b"], ["a"], ["c"]]
    );
}

#[test]
fn an_index_update_that_stops_at_any_file_changes_no_answer() {
    let (dir, store) = store();
    let rows = |from: usize| {
        (from..from + 300).map(|at| row(&format!("a#{at}"), &format!("{} {at}", WORDS[at % 8])))
    };
    let index = dir.path().join("index");
    let state =
        || Vec::from_iter(files(&index).into_iter().map(|it| (std::fs::read(&it).unwrap(), it)));
    commit(&store, rows(0));
    store.refresh_index().unwrap();
    let before = state();
    commit(&store, rows(300));
    store.refresh_index().unwrap();
    let written = Vec::from_iter(state().into_iter().filter(|file| !before.contains(file)));
    let answer = || hits(&owner(&Store::open(dir.path()).unwrap()), &Query::new("key 407 7"), 0);
    let expected = answer();
    assert!(written.len() > 5 && expected[0].0 == "a#407");
    for (done, torn) in (0..=written.len()).flat_map(|done| [(done, false), (done, true)]) {
        std::fs::remove_dir_all(&index).unwrap();
        std::fs::create_dir_all(index.join("snowball-2")).unwrap();
        let half = written
            .get(done)
            .filter(|_| torn)
            .map(|(bytes, path)| (bytes[..bytes.len() / 2].into(), path.clone()));
        for (bytes, path) in before.iter().chain(&written[..done]).chain(&half) {
            std::fs::write(path, bytes).unwrap();
        }
        assert_eq!(answer(), expected, "after {done} files, torn: {torn}");
    }
}
