//! Knowable and SQLite under criterion, on 100,000 versions: `cargo bench --features bench --bench store`.

mod common;

use std::cell::RefCell;

use common::{
    Outcome,
    sqlite::{self, Sqlite},
    workload::{DAY, DEEP, READER, Random, START, Workload, grants, time},
};
use criterion::{BatchSize, Criterion};
use knowable::{AsOf, Batch, Content, Query, Reader, Row, Store, probe};

fn main() -> Outcome {
    let (dir, workload) = (tempfile::tempdir()?, Workload { versions: 100_000 });
    let (file, store) = (dir.path().join("rows.jsonl"), Store::open(dir.path().join("store"))?);
    let (ends, sqlite) = (workload.write(&file)?, Sqlite::open(&dir.path().join("sqlite"))?);
    probe::load(&store, &file)?;
    store.commit(grants())?;
    sqlite.load(sqlite::rows(&file)?, &ends)?;

    let (valid, known) = (START + 2500 * DAY, START + 2800 * DAY);
    let view = || store.view(Reader::named(READER), AsOf::now().known(time(known)));
    let (held, mut get) = (view()?, sqlite.getter()?);
    let random = RefCell::new(Random(2));
    let address = || workload.address(random.borrow_mut().below(workload.addresses()));
    for address in (0..1000).map(|_| address()).chain(DEEP.map(String::from)) {
        let ours = held.get(&address, time(valid))?.pop().and_then(|passage| passage.text);
        assert_eq!(ours, get(&address, valid, known)?.map(|(text, _)| text), "{address}");
    }

    let (mut criterion, each) = (Criterion::default().configure_from_args(), BatchSize::SmallInput);
    let mut group = criterion.benchmark_group("get");
    group.bench_function("knowable", |b| {
        b.iter_batched(address, |it| held.get(it, time(valid)), each)
    });
    group.bench_function("sqlite", |b| b.iter_batched(address, |it| get(&it, valid, known), each));
    for deep in DEEP {
        let time = || time(workload.times(&mut random.borrow_mut()).0);
        group.bench_function(deep, |b| b.iter_batched(time, |it| held.get(deep, it), each));
    }
    group.finish();

    for (count, first) in [(3, 30.0), (15, 1.0)] {
        let words = || random.borrow_mut().words(count, first);
        let mut group = criterion.benchmark_group(format!("search, {count} terms"));
        group.sample_size(20).bench_function("knowable, view held", |b| {
            b.iter_batched(words, |it| held.search(&Query::new(it), time(valid)), each)
        });
        group.bench_function("knowable, new view", |b| {
            b.iter_batched(words, |it| view()?.search(&Query::new(it), time(valid)), each)
        });
        group.bench_function("sqlite", |b| {
            b.iter_batched(words, |it| sqlite.search(&it, (valid, known), 10), each)
        });
        group.finish();
    }

    drop(held);
    criterion.bench_function("commit one row", |b| {
        b.iter(|| {
            let text = Content::text(random.borrow_mut().words(60, 1.0));
            store.commit(Batch::new().row(Row::new(address().parse()?, time(known), text)))
        });
    });
    criterion.final_summary();
    Ok(())
}
