//! Search by meaning keeps the store's promises.

use std::path::Path;

use super::tests::{addresses, commit, hits, owner, row};
use crate::{
    AsOf, Batch, Declaration, Disposition, How, Impact, Playbook, Query, Reader, Store, ops,
    store::Backup,
    testing::{day, store},
};

fn session(store: &Store) -> ops::Session {
    ops::Session::new(store, Reader::owner())
}

fn embed_own(store: &Store, vectors: &[(&str, [f32; 3])]) -> ops::RankReply {
    let own = |(address, vector): &(&str, [f32; 3])| ops::OwnVector {
        address: Some(address.to_string()),
        vector: vector.to_vec(),
        hash: None,
    };
    let request = ops::EmbedRequest {
        model: "mine".into(),
        vectors: Some(vectors.iter().map(own).collect()),
        ..Default::default()
    };
    ops::embed(&session(store), request).unwrap()
}

#[test]
fn own_vectors_find_what_shares_no_word_and_impact_follows_them() {
    let (_dir, store) = store();
    commit(&store, [row("a", "Vehicles are parked."), row("b", "Fees are due.")]);
    embed_own(&store, &[("a", [1.0, 0.2, 0.0]), ("b", [0.0, 1.0, 0.0])]);
    let query = Query::new("car").top(1).vector(&[1.0, 0.0, 0.0]).unwrap();
    assert_eq!(addresses(&owner(&store), &query), ["a"]);
    assert!(
        owner(&store)
            .search(&Query::new("car"), day(0))
            .unwrap_err()
            .to_string()
            .contains("needs one too")
    );
    let mut inquiry = owner(&store).inquiry();
    inquiry.find(&query, day(0)).unwrap();
    let sealed = Declaration::new("d", Disposition::Accept, "Parked.").seal(inquiry).unwrap();

    commit(&store, [row("c", "Automobiles need permits.")]);
    assert!(
        owner(&store).search(&query, day(0)).unwrap_err().to_string().contains("c has no vector")
    );
    assert_eq!(embed_own(&store, &[("c", [1.0, 0.0, 0.0])]).lacking, 0);
    let affected = owner(&store).impact(Impact::all()).unwrap();
    assert_eq!(
        (affected[0].id, affected[0].how, affected[0].changes[0].address.as_str()),
        (sealed.id(), How::Missed, "c")
    );
    assert!(
        ops::replay(&session(&store), ops::DecisionRequest { id: sealed.id().to_string() })
            .unwrap()
            .ok
    );
}

#[cfg(feature = "encoder")]
fn embed(store: &Store, model: &Path) -> ops::RankReply {
    ops::embed(
        &session(store),
        ops::EmbedRequest { model: model.display().to_string(), ..Default::default() },
    )
    .unwrap()
}

#[cfg(feature = "encoder")]
#[test]
fn a_model_covers_later_loads_and_leaks_nothing_and_is_not_needed_for_a_replay() {
    let model = tempfile::tempdir().unwrap();
    crate::encoder::tiny_model(model.path());
    let (dir, busy) = store();
    commit(
        &busy,
        [row("a", "keys expire"), row("b", "old logs"), row("secret", "keys keys").labels(["x"])],
    );
    let query = Query::new("keys and logs");
    let by_words = hits(&owner(&busy), &query, 0);
    assert_eq!([embed(&busy, model.path()).embedded, embed(&busy, model.path()).embedded], [3, 0]);
    assert_eq!(hits(&busy.view(Reader::owner(), AsOf::commit(1)).unwrap(), &query, 0), by_words);
    assert_eq!(hits(&owner(&busy), &query.clone().words_only(), 0), by_words);
    commit(&busy, [row("b", "logs are kept"), row("c", "fees")]);

    let (_dir, fresh) = store();
    embed(&fresh, model.path());
    commit(&fresh, [row("c", "fees"), row("b", "logs are kept"), row("a", "keys expire")]);
    let outsider = busy.view(Reader::named("nobody"), AsOf::now()).unwrap();
    assert_eq!(hits(&outsider, &query, 0), hits(&owner(&fresh), &query, 0));
    assert_ne!(hits(&outsider, &query, 0), hits(&outsider, &query.clone().words_only(), 0));

    let playbook = Playbook::parse(
        "name = 'p'\nanswer = '{found[1].address}'\nevidence.found.search = '\"keys\"'",
    )
    .unwrap();
    let id = playbook.run(outsider.inquiry(), Default::default()).unwrap().id().to_string();
    drop((outsider, busy, model));
    let busy = Store::open(dir.path()).unwrap();
    assert!(ops::replay(&session(&busy), ops::DecisionRequest { id }).unwrap().ok);
    assert!(
        owner(&busy).search(&query, day(0)).unwrap_err().to_string().contains("cannot be opened")
    );
    assert!(busy.commit(Batch::new().row(row("d", "new"))).is_err());
    assert_eq!(busy.check().unwrap(), [""; 0]);
}

#[test]
fn an_erasure_takes_a_vector_with_its_content_and_a_backup_keeps_the_rest() {
    let (dir, store) = store();
    commit(&store, [row("a", "Vehicles."), row("b", "Fees."), row("twin", "Fees.")]);
    embed_own(&store, &[("a", [1.0, 0.5, 0.25]), ("b", [0.0, 1.0, 0.0])]);
    let file = dir.path().join("copy.jsonl");
    let backup = || {
        let _ = std::fs::remove_file(&file);
        ops::backup(
            &session(&store),
            serde_json::from_value(serde_json::json!({"file": file})).unwrap(),
        )
        .unwrap();
        std::fs::read_to_string(&file).unwrap().matches("encoder").count()
    };
    let before = backup();
    for address in ["a", "twin"] {
        store.erase(&address.parse().unwrap(), "asked", false).unwrap();
    }
    assert_eq!(backup(), before - 1);
    let copy = Store::restore(&Backup::open(&file).unwrap(), &dir.path().join("copy")).unwrap();
    assert_eq!(addresses(&owner(&copy), &Query::new("x").vector(&[1.0, 1.0, 0.0]).unwrap()), ["b"]);
    assert_eq!(copy.check().unwrap(), [""; 0]);
}
