//! Reads, searches and commits on a synthetic store: `cargo bench --features bench --bench store`.

use criterion::Criterion;
use knowable::{AsOf, Batch, Content, Instant, Query, Reader, Result, Row, Store};

const ADDRESSES: u64 = 10_000;
const VERSIONS: u64 = 5;
const DEEP_VERSIONS: u64 = 20_000;
const WORDS: u64 = 60;

fn day(number: u64) -> Result<Instant> {
    Instant::from_micros(number as i64 * 86_400_000_000)
}

/// Words of very uneven frequency, the same on every run.
fn text(seed: u64) -> String {
    let word = |at: u64| {
        let mixed = (seed * WORDS + at).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        format!("w{}", (mixed >> 4) % (2 << (mixed % 15)))
    };
    (0..WORDS).map(word).collect::<Vec<_>>().join(" ")
}

fn row(address: &str, from: u64, seed: u64) -> Result<Row> {
    Ok(Row::new(address.parse()?, day(from)?, Content::text(text(seed))).published(day(from)?))
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let dir = tempfile::tempdir()?;
    let store = Store::open(&dir)?;
    let mut batch = Batch::new();
    for seed in 0..ADDRESSES * VERSIONS {
        batch = batch.row(row(&format!("S#{}", seed % ADDRESSES), seed / ADDRESSES * 1000, seed)?);
    }
    for from in 0..DEEP_VERSIONS {
        batch = batch.row(row("deep", from, from)?);
    }
    store.commit(batch)?;
    let (valid, query) = (day(2500)?, Query::new("w7 w300 w9000"));
    let view = || store.view(Reader::owner(), AsOf::now());
    let held = view()?;
    assert_eq!((held.get("deep", valid)?.len(), held.search(&query, valid)?.len()), (1, 10));

    let mut criterion = Criterion::default().configure_from_args();
    criterion.bench_function("get, 5 versions", |b| b.iter(|| held.get("S#77", valid)));
    criterion.bench_function("get, 20,000 versions", |b| b.iter(|| held.get("deep", valid)));
    criterion.bench_function("search, view held", |b| b.iter(|| held.search(&query, valid)));
    criterion.bench_function("search, new view", |b| b.iter(|| view()?.search(&query, valid)));
    let mut seed = ADDRESSES * VERSIONS;
    criterion.bench_function("commit one row", |b| {
        b.iter(|| {
            seed += 1;
            store.commit(Batch::new().row(row(&format!("new#{seed}"), 0, seed)?))
        });
    });
    criterion.final_summary();
    Ok(())
}
