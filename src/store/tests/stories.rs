//! One rule or one reported fault each, told as a short story.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use serde_json::json;

use crate::{
    AsOf, Batch, Content, Diff, Edition, ErrorKind, Instant, Paragraph, Reader, Row, Store, View,
    store::Resolution,
    testing::{day, store},
};

fn row(address: &str, from: usize, text: &str) -> Row {
    Row::new(address.parse().unwrap(), day(from), Content::text(text))
}

fn rows(rows: impl IntoIterator<Item = Row>) -> Batch {
    rows.into_iter().fold(Batch::new(), Batch::row)
}

/// Each paragraph is `id:text`, beneath the id before its last dot.
fn edition(from: usize, paragraphs: &[&str]) -> Edition {
    let paragraphs = paragraphs.iter().map(|spec| {
        let (id, text) = spec.split_once(':').unwrap();
        let parent = id.rsplit_once('.').map(|(parent, _)| parent.into());
        Paragraph { parent, ..Paragraph::new(id, Content::text(text)) }
    });
    Edition::new("S", day(from), paragraphs)
}

fn now(store: &Store) -> View {
    store.view(Reader::owner(), AsOf::now()).unwrap()
}

fn said(view: &View, citation: &str, at: usize) -> String {
    let passages = view.get(citation, day(at)).unwrap().into_iter();
    passages.filter_map(|passage| passage.text).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_clock_that_stalls_or_steps_back_never_reorders_commits() {
    let (dir, micros) = (tempfile::tempdir().unwrap(), Arc::new(AtomicI64::new(day(100).micros())));
    let clock = micros.clone();
    let clock = Box::new(move || Instant::from_micros(clock.load(Ordering::SeqCst)).unwrap());
    let store =
        Store::open_with(dir.path(), clock, Box::new(super::super::disk::File::open)).unwrap();
    let mut last = day(100);
    for (step, time) in [100, 100, 50, 101].into_iter().enumerate() {
        micros.store(day(time).micros(), Ordering::SeqCst);
        store.commit(rows([row("a", 0, &step.to_string())])).unwrap();
        let passage = now(&store).get("a", day(0)).unwrap().remove(0);
        assert_eq!(passage.text, Some(step.to_string()), "a writer reads its own write");
        assert!(passage.recorded > last);
        last = passage.recorded;
    }
}

#[test]
fn a_refused_batch_leaves_no_trace() {
    let (_dir, store) = store();
    let before = store.commit(rows([row("a", 0, "kept")])).unwrap();
    for bad in [
        row("b", 5, "inverted").until(day(4)),
        row("b", 5, "empty").until(day(5)),
        row("b", 5, "unpublished").published(Instant::MAX),
        row("b", 5, "unfounded").derived_from("nowhere#1"),
    ] {
        let error = store.commit(rows([row("a", 0, "lost"), bad])).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert_eq!((now(&store).pin(), now(&store).content_count().unwrap()), (&before, 1));
    }
}

#[test]
fn twenty_thousand_versions_of_one_address_load_and_read() {
    let (_dir, store) = store();
    store.commit(rows((0..20_000).map(|at| row("deep", at, &at.to_string())))).unwrap();
    let view = now(&store);
    for at in (0..20_000).step_by(97) {
        assert_eq!(said(&view, "deep", at), at.to_string());
    }
    // Later reads, from any view of this state, seek in the timeline that the first worked out.
    let address = "deep".parse().unwrap();
    assert!(Arc::ptr_eq(
        &view.timeline(&address).unwrap(),
        &now(&store).timeline(&address).unwrap()
    ));
}

#[test]
fn undated_loads_are_skipped_when_together_they_change_nothing() {
    let (_dir, store) = store();
    let file = || {
        let repeal = Row::repeal("b".parse().unwrap(), day(3));
        rows([row("a", 0, "typo"), row("a", 0, "fixed"), row("b", 0, "brief").forever(), repeal])
            .edition(edition(0, &["1:old"]))
            .edition(edition(5, &["1:new", "2:more"]))
    };
    assert_eq!(store.commit(file()).unwrap().commit, 1);
    assert_eq!(store.commit(file()).unwrap().commit, 1);
    let reordered = Batch::new().edition(edition(5, &["2:more", "1:new"]));
    assert_eq!(store.commit(reordered).unwrap().commit, 2);
    assert_eq!(said(&now(&store), "S", 5), "more new");
}

#[test]
fn a_retracted_load_can_be_loaded_again() {
    let (_dir, store) = store();
    let file = || rows([row("a", 0, "text").published(day(0))]);
    store.commit(file()).unwrap();
    store.commit(Batch::new().retract(1)).unwrap();
    assert_eq!(said(&now(&store), "a", 0), "");
    assert_eq!(store.commit(file()).unwrap().commit, 3);
    assert_eq!(said(&now(&store), "a", 0), "text");
}

#[test]
fn a_key_commits_once_and_only_its_own_request() {
    let (_dir, store) = store();
    let first = store.commit(rows([row("a", 0, "one")]).key("k")).unwrap();
    store.commit(rows([row("a", 0, "two")])).unwrap();
    assert_eq!(store.commit(rows([row("a", 0, "one")]).key("k")).unwrap(), first);
    assert_eq!(said(&now(&store), "a", 0), "two");
    assert!(store.commit(rows([row("a", 0, "three")]).key("k")).is_err());
}

#[test]
fn a_pin_holds_only_in_its_own_store() {
    let ((_one, one), (_other, other)) = (store(), store());
    let pin = one.commit(rows([row("a", 0, "text")])).unwrap();
    other.commit(rows([row("a", 0, "text")])).unwrap();
    assert!(one.view(Reader::owner(), AsOf::pin(pin.clone())).is_ok());
    assert!(other.view(Reader::owner(), AsOf::pin(pin)).is_err());
}

#[test]
fn corrections_and_partial_editions_keep_their_place() {
    let (_dir, store) = store();
    store.commit(Batch::new().edition(edition(0, &["9:a", "9.2:b", "9.1:c", "1:d"]))).unwrap();
    store.commit(rows([row("S#9.2", 0, "B"), row("S#9.0", 0, "e").parent("9")])).unwrap();
    store.commit(Batch::new().edition(edition(2, &["9.2:B2", "9.2a:f"]).partial())).unwrap();
    assert_eq!(said(&now(&store), "S", 1), "a B c e d");
    assert_eq!(said(&now(&store), "S#9", 2), "a B2 f c e");
}

#[test]
fn paragraphs_that_are_each_others_parents_are_still_read() {
    let (_dir, store) = store();
    store.commit(rows([row("S#a", 0, "a").parent("b"), row("S#b", 0, "b").parent("a")])).unwrap();
    assert_eq!(said(&now(&store), "S#a", 0), "a b");
    assert_eq!(now(&store).get("S", day(0)).unwrap().len(), 2);
    store.commit(rows([Row::repeal("S#a".parse().unwrap(), day(1))])).unwrap();
    assert_eq!(said(&now(&store), "S", 1), "");
}

#[test]
fn labels_are_inherited_and_a_forbidden_version_uncovers_nothing() {
    let (_dir, store) = store();
    let ana = |as_of| store.view(Reader::named("ana"), as_of).unwrap();
    let secret = row("a", 2, "secret").labels(["hr"]).published(day(9));
    store.commit(rows([row("a", 0, "public"), secret])).unwrap();
    // Published before the version it corrects, so some views hold it alone.
    store.commit(rows([row("a", 2, "corrected").published(day(1))])).unwrap();
    assert_eq!([1, 2].map(|at| said(&ana(AsOf::now()), "a", at)), ["public", ""]);
    assert_eq!(said(&ana(AsOf::now().known(day(1))), "a", 2), "");

    store.commit(Batch::new().grant("ana", ["hr"])).unwrap();
    assert_eq!(said(&ana(AsOf::commit(1)), "a", 2), "secret", "present grants apply to past reads");
    store
        .commit(Batch::new().revoke("ana", ["hr"]).row(row("a", 3, "open").labels(None::<&str>)))
        .unwrap();
    assert_eq!([2, 3].map(|at| said(&ana(AsOf::now()), "a", at)), ["", "open"]);
}

#[test]
fn a_new_edition_keeps_the_labels_of_the_last_for_new_paragraphs_too() {
    let (_dir, store) = store();
    store.commit(Batch::new().edition(edition(0, &["1:a"]).labels(["hr"]))).unwrap();
    store.commit(Batch::new().edition(edition(5, &["1:a", "2:new"]))).unwrap();
    let ana = store.view(Reader::named("ana"), AsOf::now()).unwrap();
    assert_eq!(said(&ana, "S", 5), "");
    assert!(ana.sources(day(5)).unwrap().is_empty() && ana.commit_summary(2).unwrap().is_none());
    assert_eq!(ana.resolve("s 2", day(5)).unwrap(), Resolution::Unknown);
    assert!(ana.suggestions("S#3", day(5)).unwrap().is_empty());
}

#[test]
fn a_restriction_covers_the_past_and_all_beneath() {
    let (_dir, store) = store();
    store.commit(Batch::new().edition(edition(0, &["1:a", "1.1:b", "2:c"]))).unwrap();
    store.commit(Batch::new().restrict("S#1".parse().unwrap(), ["legal"])).unwrap();
    let ana = store.view(Reader::named("ana"), AsOf::commit(1)).unwrap();
    assert_eq!([said(&ana, "S", 0), said(&ana, "S#1.1", 0)], ["c", ""]);
}

#[test]
fn citations_resolve_to_the_closest_match_or_list_their_candidates() {
    let (_dir, store) = store();
    let ids = ["5(a):lower", "5(A):upper", "12a:inserted", "7(b)(i):one", "7(B)(I):other"];
    store.commit(Batch::new().edition(edition(0, &ids))).unwrap();
    let view = now(&store);
    for (citation, text) in [
        ("S § 5(a)", "lower"),
        ("s Art. 05 (A)", "upper"),
        ("Article 12A of S", "inserted"),
        ("S#12(a)", ""),
    ] {
        assert_eq!(said(&view, citation, 0), text, "{citation}");
    }
    let error = view.get("S 7(b)(I)", day(0)).unwrap_err().to_string();
    assert!(error.contains("S#7(b)(i)") && error.contains("S#7(B)(I)"), "{error}");
}

#[test]
fn numbers_in_data_keep_every_digit() {
    let (_dir, store) = store();
    let data = r#"{"cap":35.00,"huge":123456789012345678901234567890.000000000000000000001}"#;
    let content = Content::data(serde_json::from_str(data).unwrap());
    store.commit(rows([Row::new("a".parse().unwrap(), day(0), content)])).unwrap();
    assert_eq!(json!(now(&store).get("a", day(0)).unwrap()[0].data).to_string(), data);
}

#[test]
fn a_diff_tells_moves_from_changes_and_ignores_typography() {
    let (_dir, store) = store();
    let pay = "Fees are due on the first day of each month and are not refunded";
    let old =
        ["1:It's fine", "2:Dropped entirely", &format!("3:{pay}"), "3.1:Scope", "4:Cap is 30"];
    let new = ["1:It’s  fine", &format!("2:{pay} ever"), "2.1:Scope", "4:Cap is 35", "5:Brand new"];
    store.commit(Batch::new().edition(edition(0, &old)).edition(edition(1, &new))).unwrap();
    let [before, after] = [0, 1].map(|at| now(&store).get("S", day(at)).unwrap());
    let diff = json!(Diff::between(&before, &after));
    let listed = |list: &str, field: &str| {
        diff[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| entry[field].clone())
            .collect::<serde_json::Value>()
    };
    assert_eq!(
        [listed("moved", "from"), listed("moved", "to")],
        [json!(["S#3", "S#3.1"]), json!(["S#2", "S#2.1"])]
    );
    assert_eq!(listed("changed", "address"), json!(["S#4"]));
    assert_eq!(
        [listed("removed", "address"), listed("added", "address")],
        [json!(["S#2"]), json!(["S#5"])]
    );
}
