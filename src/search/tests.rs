//! Search against a fresh store, against frozen vectors, and without its index.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::analyser;
use crate::{
    AsOf, Batch, Content, Query, Reader, Row, Store, View,
    testing::{day, seeded, store},
};

const WORDS: [&str; 8] = ["key", "keys", "signed", "signing", "shall", "not", "expire", "audit"];

fn row(address: &str, text: &str) -> Row {
    Row::new(address.parse().unwrap(), day(0), Content::text(text))
}

fn commit(store: &Store, rows: impl IntoIterator<Item = Row>) {
    store.commit(rows.into_iter().fold(Batch::new(), Batch::row)).unwrap();
}

fn owner(store: &Store) -> View {
    store.view(Reader::owner(), AsOf::now()).unwrap()
}

/// Addresses with the bits of their scores.
fn hits(view: &View, query: &Query, at: usize) -> Vec<(String, u64)> {
    let hits = view.search(query, day(at)).unwrap().into_iter();
    hits.map(|hit| (hit.passage.address.into(), hit.score.to_bits())).collect()
}

fn addresses(view: &View, query: &Query) -> Vec<String> {
    hits(view, query, 0).into_iter().map(|(address, _)| address).collect()
}

fn text(words: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&WORDS[..]), words).prop_map(|words| words.join(" "))
}

#[test]
fn hits_and_scores_are_those_of_a_fresh_store_whatever_the_index() {
    let secret = prop::bool::weighted(0.3);
    let version = (0..12usize, text(0..9), 0..4usize, 0..4usize, secret).prop_map(
        |(at, text, from, published, secret)| {
            let row = row(&format!("{}#{at}", ["A", "B"][at % 2]), &text);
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
        commit(&fresh, visible.rev().map(|p| row(p.address.as_str(), &p.text.unwrap())));
        let answers = |view: View| Vec::from_iter(queries.iter().map(|q| hits(&view, q, valid)));
        let expected = answers(owner(&fresh));

        assert_eq!(answers(view()), expected, "with several segments");
        for afresh in [false, true] {
            busy.reindex(afresh).unwrap();
            let index = super::index::snapshot(&view()).unwrap();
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
    for file in std::fs::read_dir(&index).unwrap().map(|entry| entry.unwrap().path()) {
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
    let (_dir, store) = store();
    for (at, vector) in vectors["terms"].as_array().unwrap().iter().enumerate() {
        let text = vector["text"].as_str().unwrap();
        assert_eq!(json!(analyser::terms(text)), vector["terms"]);
        commit(&store, [row(&at.to_string(), text)]);
    }
    for vector in vectors["scores"].as_array().unwrap() {
        let found = hits(&owner(&store), &Query::new(vector["query"].as_str().unwrap()), 0);
        let found = found.iter().map(|(address, bits)| json!([address, format!("{bits:016x}")]));
        assert_eq!(Value::from_iter(found), vector["hits"]);
    }
}
