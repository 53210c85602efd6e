//! `get` and `search`, in this process.

use std::collections::BTreeSet;

use knowable::{AsOf, Query, Reader, Store, View, probe};
use tantivy::{
    Index, TantivyDocument, Term,
    collector::TopDocs,
    query::BooleanQuery,
    schema::{IndexRecordOption, Schema, TextFieldIndexing, TextOptions},
};

use crate::{
    Rivals,
    common::{
        Outcome,
        sqlite::{self, Sqlite},
        workload::{DAY, DEEP, READER, Random, START, time},
    },
    report::{compare, mean, median, seconds},
};

/// The valid and known time of the views that are held.
const HELD: (i64, i64) = (START + 3500 * DAY, START + 3800 * DAY);
/// Keywords, which leave out the 30 commonest words; and questions, which do not.
const QUERIES: [(u64, f64); 2] = [(3, 30.0), (15, 1.0)];

pub fn view(store: &Store, known: i64) -> Outcome<View> {
    Ok(store.view(Reader::named(READER), AsOf::now().known(time(known)))?)
}

/// Compares reads of these addresses and valid times, and returns our seconds for one.
pub fn gets(
    what: &str,
    view: &View,
    sqlite: Option<&Sqlite>,
    reads: &[(String, i64)],
    known: i64,
) -> Outcome<f64> {
    let ours = median(3, || mean(reads, |(address, valid)| Ok(view.get(address, time(*valid))?)))?;
    let mut theirs = None;
    if let Some(sqlite) = sqlite {
        // One transaction spares SQLite a lock for each read, as one view does us.
        let (_reading, mut get) = (sqlite.0.unchecked_transaction()?, sqlite.getter()?);
        for (address, valid) in reads {
            let text = view.get(address, time(*valid))?.into_iter().next().and_then(|it| it.text);
            assert_eq!(text, get(address, *valid, known)?.map(|(text, _)| text), "{address}");
        }
        theirs = Some(median(3, || mean(reads, |(address, valid)| get(address, *valid, known)))?);
    }
    compare(what, ours, theirs, seconds, Some(1.0));
    Ok(ours)
}

pub fn get(Rivals { store, sqlite, workload, .. }: &Rivals) -> Outcome {
    let (mut random, known) = (Random(2), START + 5000 * DAY);
    let mut read =
        |_| (workload.address(random.below(workload.addresses())), workload.times(&mut random).0);
    let (reads, held) = (Vec::from_iter((0..200_000).map(&mut read)), view(store, known)?);
    gets("get, any address and time", &held, sqlite.as_ref(), &reads, known)?;

    // Each view has its own known time, and is opened beforehand.
    let times = (0..2000).map(|_| workload.times(&mut random));
    let views = times.map(|(valid, known)| Ok((view(store, known)?, valid, known)));
    let views = views.collect::<Outcome<Vec<_>>>()?;
    let time_of = |address: &str| {
        median(5, || mean(&views, |(view, valid, _)| Ok(view.get(address, time(*valid))?)))
    };
    let visible = |address: &&String| held.get(address, time(known)).is_ok_and(|it| !it.is_empty());
    let shallow = time_of(
        reads.iter().map(|(address, _)| address).find(visible).ok_or("nothing is visible")?,
    )?;
    for deep in DEEP {
        if let Some(mut get) = sqlite.as_ref().map(Sqlite::getter).transpose()? {
            for (view, valid, known) in views.iter().take(300) {
                let text = view.get(deep, time(*valid))?.pop().and_then(|passage| passage.text);
                assert_eq!(text, get(deep, *valid, *known)?.map(|(text, _)| text), "{deep}");
            }
        }
        let what = format!("get in {deep}, against one shallow history");
        compare(&what, time_of(deep)?, Some(shallow), seconds, Some(1.0 / 3.0));
    }
    Ok(())
}

/// Compares the first `few` of `queries`, after the rest have been put to the view that is held.
pub fn searches(
    what: &str,
    (store, sqlite): (&Store, Option<&Sqlite>),
    (queries, few): (&[String], usize),
    (valid, known): (i64, i64),
) -> Outcome {
    let search = |view: &View, words: &String| Ok(view.search(&Query::new(words), time(valid))?);
    let ((timed, earlier), held) = (queries.split_at(few), view(store, known)?);
    mean(earlier, |words| search(&held, words))?;
    let cached = mean(timed, |words| search(&held, words))?;
    let first = mean(timed, |words| search(&view(store, known)?, words))?;
    let theirs =
        sqlite.map(|it| mean(timed, |words| it.search(words, (valid, known), 10))).transpose()?;
    compare(&format!("{what}, view cached"), cached, theirs, seconds, Some(50.0));
    compare(&format!("{what}, first query of a view"), first, theirs, seconds, Some(10.0));
    Ok(())
}

fn queries(count: usize, (words, first): (u64, f64)) -> Vec<String> {
    let mut random = Random(words);
    Vec::from_iter((0..count).map(|_| random.words(words, first)))
}

pub fn search(Rivals { store, sqlite, .. }: &Rivals) -> Outcome {
    // FTS5 ranks by the statistics of every version, so it is the matches that must agree.
    if let Some(sqlite) = sqlite {
        let held = view(store, HELD.1)?;
        for words in queries(10, (3, 2000.0)) {
            let hits = held.search(&Query::new(&words).top(usize::MAX), time(HELD.0))?.into_iter();
            let hits =
                hits.map(|hit| (hit.passage.address.into(), hit.passage.text.unwrap_or_default()));
            let theirs = BTreeSet::from_iter(sqlite.search(&words, HELD, -1)?);
            assert!(!theirs.is_empty() && BTreeSet::from_iter(hits) == theirs, "{words}");
        }
    }
    for (kind, few) in QUERIES.into_iter().zip([100, 6]) {
        let what = format!("search, {} terms", kind.0);
        searches(&what, (store, sqlite.as_ref()), (&queries(200 + few, kind), few), HELD)?;
    }
    rankings(store)
}

/// What context costs: the newest ranking against plain BM25, on the same store.
fn rankings(store: &Store) -> Outcome {
    let times = |is_plain: bool| {
        probe::rank(store, is_plain)?;
        let mut times = Vec::new();
        for kind in QUERIES {
            let queries = queries(500, kind);
            let (earlier, timed) = queries.split_at(200);
            let search =
                |view: &View, words: &String| Ok(view.search(&Query::new(words), time(HELD.0))?);
            let cached = median(5, || {
                let held = view(store, HELD.1)?;
                mean(earlier, |words| search(&held, words))
                    .and(mean(timed, |words| search(&held, words)))
            })?;
            times.push((format!("{} terms, view cached", kind.0), cached));
            times.push((
                format!("{} terms, first query of a view", kind.0),
                mean(timed, |words| search(&view(store, HELD.1)?, words))?,
            ));
        }
        Outcome::Ok(times)
    };
    let plain = times(true)?;
    for ((what, ours), (_, plain)) in times(false)?.into_iter().zip(plain) {
        compare(&format!("{what}, against plain BM25"), ours, Some(plain), seconds, Some(0.67));
    }
    Ok(())
}

/// Against tantivy's own search of every version, in one segment, with no filter and no text fetched.
pub fn tantivy(Rivals { store, dir, sqlite, .. }: &Rivals) -> Outcome {
    if sqlite.is_none() {
        return Ok(());
    }
    let (mut schema, path) = (Schema::builder(), dir.join("tantivy"));
    let indexing = TextFieldIndexing::default().set_index_option(IndexRecordOption::WithFreqs);
    let field =
        schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
    if std::fs::create_dir(&path).is_ok() {
        let index = Index::create_in_dir(&path, schema.build())?;
        let mut writer = index.writer::<TantivyDocument>(1 << 30)?;
        for row in sqlite::rows(&dir.join("rows.jsonl"))? {
            writer.add_document(tantivy::doc!(field => row?.text))?;
        }
        writer.commit()?;
        writer.merge(&index.searchable_segment_ids()?).wait()?;
    }
    let (searcher, held) = (Index::open_in_dir(path)?.reader()?.searcher(), view(store, HELD.1)?);
    let ours = |words: &String| Ok(held.search(&Query::new(words), time(HELD.0))?);
    let theirs = |words: &String| {
        let terms = words.split(' ').map(|word| Term::from_field_text(field, word));
        let query = BooleanQuery::new_multiterms_query(terms.collect());
        Ok(searcher.search(&query, &TopDocs::with_limit(10).order_by_score())?)
    };
    for kind in QUERIES {
        let queries = queries(500, kind);
        let (earlier, timed) = queries.split_at(200);
        mean(earlier, ours).and(mean(earlier, theirs))?;
        let what = format!("search, {} terms, view cached, against tantivy", kind.0);
        compare(&what, mean(timed, ours)?, Some(mean(timed, theirs)?), seconds, Some(2.0));
    }
    Ok(())
}
