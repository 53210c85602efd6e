//! Holds the change feed to a copy made by reading every address.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::model::load;
use crate::{
    Address, AsOf, Batch, Content, Instant, Reader, Row, Store, View,
    fuzzing::model::{DAYS, Load, TREE, What},
    model::Labels,
    store::{ChangeKind, Cursor, disk::File},
    testing::{day, seeded},
};

type Copy = BTreeMap<Address, (Option<String>, Option<String>, Labels)>;

#[derive(Clone, Debug)]
enum Step {
    Load(Load),
    Grant(bool),
    Restrict(usize),
    Erase(usize),
    Day(usize),
    /// Reads at most this many pages of two.
    Read(usize),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        10 => load().prop_map(Step::Load),
        2 => any::<bool>().prop_map(Step::Grant),
        1 => (0..TREE.len()).prop_map(Step::Restrict),
        1 => (0..TREE.len()).prop_map(Step::Erase),
        4 => (0..DAYS).prop_map(Step::Day),
        8 => prop_oneof![Just(1), Just(9)].prop_map(Step::Read),
    ]
}

fn address(paragraph: usize) -> Address {
    Address::join("S", TREE[paragraph].0)
}

fn in_force(view: &View, within: Option<&Address>) -> Copy {
    let own = (0..TREE.len()).filter_map(|at| view.own(&address(at), view.valid()).unwrap());
    own.filter(|it| within.is_none_or(|top| view.lies_at_or_beneath(&it.address, top).unwrap()))
        .map(|it| (it.address, (it.text, it.parent, it.labels)))
        .collect()
}

/// Applies one page, in which every entry but an erasure must be needed. Says whether there are more.
fn apply(view: &View, text: &mut String, copy: &mut Copy) -> bool {
    let page = view.changes(&Cursor::from_text(text, view).unwrap(), 2).unwrap();
    for change in page.changes {
        if let Some(passage) = &change.passage {
            assert!(view.may_see(&change.address, &passage.labels).unwrap());
        }
        let new = change.passage.map(|it| (it.text, it.parent, it.labels));
        let old = copy.remove(&change.address);
        match change.kind {
            ChangeKind::Started => assert!(old.is_none() && new.is_some()),
            ChangeKind::Changed => assert!(old.is_some() && new.is_some() && old != new),
            ChangeKind::Ended => assert!(old.is_some() && new.is_none()),
            ChangeKind::Erased => assert!(new.is_none()),
        }
        copy.extend(new.map(|new| (change.address, new)));
    }
    *text = page.cursor.to_text(view).unwrap();
    page.more
}

/// A store whose clock stands still, so that the model's days are past or still to come.
fn store_on(dir: &tempfile::TempDir, today: Instant) -> Store {
    Store::open_with(dir.path(), Box::new(move || today), Box::new(File::open)).unwrap()
}

#[test]
fn a_copy_that_follows_the_feed_holds_what_is_in_force() {
    seeded(80, (prop::collection::vec(step(), 4..26), any::<bool>()), |(steps, is_ahead)| {
        let dir = tempfile::tempdir().unwrap();
        let store =
            store_on(&dir, if is_ahead { day(0).previous().start_of_day() } else { day(20) });
        let mut today = 0;
        let view =
            |reader: &Reader, at| store.view(reader.clone(), AsOf::now().valid(day(at))).unwrap();
        let ana = Reader::named("ana");
        let mut followers = [(Reader::owner(), None), (ana.clone(), None), (ana, Some(address(1)))]
            .map(|(reader, within)| {
                let text = Cursor::start(within.clone()).to_text(&view(&reader, 0)).unwrap();
                (reader, within, text, Copy::new())
            });
        for step in steps.into_iter().chain([Step::Read(9)]) {
            let next = view(&Reader::owner(), 0).pin().commit as usize + 1;
            // Some of these are refused, such as an erasure of nothing.
            match step {
                Step::Load(Load { what: What::Retract(_), .. }) if next == 1 => {}
                Step::Load(load) => {
                    let published = load.published.filter(|_| !is_ahead);
                    _ = store.commit(Load { published, ..load }.batch(next));
                }
                Step::Grant(true) => _ = store.commit(Batch::new().grant("ana", ["secret"])),
                Step::Grant(false) => _ = store.commit(Batch::new().revoke("ana", ["secret"])),
                Step::Restrict(at) => {
                    _ = store.commit(Batch::new().restrict(address(at), ["secret"]))
                }
                Step::Erase(at) => _ = store.erase_from_log(&address(at), "asked", false, false),
                Step::Day(at) => today = at,
                Step::Read(pages) => {
                    for (reader, within, text, copy) in &mut followers {
                        let view = view(reader, today);
                        if (0..pages).all(|_| apply(&view, text, copy)) || pages == 1 {
                            continue;
                        }
                        // Those pages may have finished a walk towards an earlier commit.
                        while apply(&view, text, copy) {}
                        assert_eq!(
                            *copy,
                            in_force(&view, within.as_ref()),
                            "{reader:?} {within:?}"
                        );
                    }
                }
            }
        }
    });
}

#[test]
fn one_change_is_found_without_reading_the_rest_of_the_store() {
    let dir = tempfile::tempdir().unwrap();
    let store = store_on(&dir, day(0));
    let row = |number: usize, from| {
        Row::new(
            Address::join("S", &number.to_string()),
            day(from),
            Content::text(format!("{from}")),
        )
    };
    store
        .commit((0..50).map(|it| row(it, 0)).fold(Batch::new().row(row(7, 3)), Batch::row))
        .unwrap();
    let on = |at| store.view(Reader::owner(), AsOf::now().valid(day(at))).unwrap();
    let before = on(1);
    store.commit(Batch::new().row(row(9, 1))).unwrap();
    assert_eq!(before.candidates_towards(&on(2)), ["S#9"]);
    assert_eq!(before.candidates_towards(&on(4)), ["S#7", "S#9"]);
}
