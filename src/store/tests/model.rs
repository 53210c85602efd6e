//! Holds the store to the slow model, on seeded cases.

use proptest::prelude::*;

use crate::{
    AsOf, Batch, Reader, Store,
    fuzzing::model::{Cell, DAYS, End, Load, OwnDates, TREE, What, apply, commit, compare, keep},
    testing::{day, seeded, store},
};

pub fn load() -> impl Strategy<Value = Load> {
    let names = any::<[bool; 5]>().prop_filter("an edition names something", |n| n.contains(&true));
    let own = (0..TREE.len(), 0..DAYS - 3, prop_oneof![1..3usize, Just(DAYS)]).prop_map(
        |(paragraph, from, days)| OwnDates { paragraph, from, until: DAYS.min(from + days) },
    );
    let what = prop_oneof![
        6 => (0..TREE.len()).prop_map(What::Version),
        2 => proptest::option::weighted(0.85, 0..TREE.len()).prop_map(What::Repeal),
        4 => (names, prop::bool::weighted(0.3), proptest::option::weighted(0.25, own))
            .prop_map(|(names, partial, own)| What::Edition { names, partial, own }),
        2 => (0..TREE.len()).prop_map(What::Commence),
        1 => (1..4usize).prop_map(What::Retract),
    ];
    let end = prop_oneof![4 => Just(End::Open), 1 => Just(End::Forever), 2 => (1..3usize).prop_map(End::After)];
    let published = proptest::option::weighted(0.8, 0..4usize);
    (what, 0..DAYS - 3, end, published, prop::bool::weighted(0.25)).prop_map(
        |(what, from, end, published, secret)| Load { what, from, end, published, secret },
    )
}

#[test]
fn every_view_agrees_with_the_slow_model() {
    seeded(60, prop::collection::vec(load(), 1..14), |loads| {
        let (dir, store) = store();
        let (mut log, mut times) = (Vec::new(), Vec::new());
        for load in loads {
            if commit(&store, &mut log, load) {
                // The columns of a search in between must go on suiting later commits.
                compare(&store, &log, (log.len() == 5).then_some(5).into_iter());
                times.push(store.view(Reader::owner(), AsOf::now()).unwrap().commit().recorded);
            }
        }
        compare(&store, &log, 0..=log.len());
        for (before, time) in times.into_iter().enumerate() {
            let commit = |at| store.view(Reader::owner(), AsOf::recorded(at)).unwrap().pin().commit;
            assert_eq!((commit(time.previous()), commit(time)), (before as u64, before as u64 + 1));
        }
        assert_eq!(store.check().unwrap(), Vec::<String>::new());
        store.rebuild_tables().unwrap();
        drop(store);
        compare(&Store::open(dir.path()).unwrap(), &log, [log.len() / 2, log.len()].into_iter());
    });
}

#[test]
fn one_batch_gives_what_its_loads_give_one_by_one() {
    let dated = load().prop_filter("no retraction", |load| !matches!(load.what, What::Retract(_)));
    let dated = dated.prop_map(|load| Load { published: load.published.or(Some(1)), ..load });
    seeded(60, prop::collection::vec(dated, 1..12), |mut loads| {
        let mut seen = Vec::new();
        loads.retain(|load| {
            !seen.contains(load) && {
                seen.push(load.clone());
                true
            }
        });
        let (_dir, store) = store();
        let mut batch = Batch::new();
        batch.items = loads.iter().zip(1..).flat_map(|(load, at)| load.batch(at).items).collect();
        assert_eq!(store.commit(batch.clone()).unwrap().commit, 1);
        let view = store.view(Reader::owner(), AsOf::now()).unwrap();
        let cells = apply(&keep(&loads, loads.len(), None));
        for (at, ((id, _), days)) in
            (0..DAYS).flat_map(|at| TREE.iter().zip(&cells).map(move |p| (at, p)))
        {
            let found = view.own(&format!("S#{id}").parse().unwrap(), day(at)).unwrap();
            let expected =
                if let Some(Cell::Version(by)) = days[at] { Some(by.to_string()) } else { None };
            assert_eq!(found.and_then(|passage| passage.text), expected, "{id} on day {at}");
        }
        assert_eq!(store.commit(batch).unwrap().commit, 1, "loading again changes nothing");
    });
}
