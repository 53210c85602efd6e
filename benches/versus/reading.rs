//! `get` and `search`, in this process.

use std::collections::BTreeSet;

use knowable::{
    AsOf, Batch, Content, Edition, Paragraph, Query, Reader, Row, Store, View, ops, probe,
};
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
        sqlite::Sqlite,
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

/// Compares the first `few` of `queries`, each a request of its own, after the rest have been asked.
pub fn searches(
    what: &str,
    (store, sqlite): (&Store, Option<&Sqlite>),
    (queries, few): (&[String], usize),
    (valid, known): (i64, i64),
) -> Outcome {
    // The clock moves on between requests.
    let mut ticks = 0;
    let mut search = |words: &String| {
        ticks += 1;
        let [valid, known] = [valid + ticks, known].map(|it| Some(time(it).to_string()));
        let times = ops::Times { valid, known, ..Default::default() };
        let session = ops::Session::new(store, Reader::named(READER)).at(&times)?;
        Ok(ops::search(
            &session,
            ops::SearchRequest { query: words.clone(), ..Default::default() },
        )?)
    };
    let (timed, earlier) = queries.split_at(few);
    mean(earlier, &mut search)?;
    let running = mean(timed, &mut search)?;
    let first = mean(timed, |words| {
        probe::forget_searches(store);
        search(words)
    })?;
    let theirs =
        sqlite.map(|it| mean(timed, |words| it.search(words, (valid, known), 10))).transpose()?;
    compare(&format!("{what}, a request among others"), running, theirs, seconds, Some(50.0));
    compare(&format!("{what}, the first since a load"), first, theirs, seconds, None);
    Ok(())
}

fn queries(count: usize, (words, first): (u64, f64)) -> Vec<String> {
    let mut random = Random(words);
    Vec::from_iter((0..count).map(|_| random.words(words, first)))
}

pub fn search(Rivals { store, sqlite, workload, .. }: &Rivals) -> Outcome {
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
    let each_kind = |what: &str| {
        QUERIES.into_iter().zip([100, 6]).try_for_each(|(kind, few)| {
            let what = format!("search, {} terms{what}", kind.0);
            searches(&what, (store, sqlite.as_ref()), (&queries(200 + few, kind), few), HELD)
        })
    };
    each_kind("")?;
    rankings(store)?;

    // Partial editions, repeals that cover whole sources, and restrictions, none of which SQLite has.
    let mut batch = Batch::new();
    for number in (0..workload.addresses()).step_by(20_000) {
        let address = |at: u64| workload.address(number + at).parse::<knowable::Address>();
        let (start, published) = (time(HELD.0 - DAY), time(HELD.1 - DAY));
        let amended =
            (1..=25).map(|it| Paragraph::new(format!("1.{it}"), Content::text("Amended.")));
        let edition =
            Edition::new(address(0)?.source(), start, amended).partial().published(published);
        let repeal = Row::repeal(address(1000)?.source().parse()?, start).published(published);
        batch = batch.edition(edition).row(repeal).restrict(address(2000)?, ["l15"]);
    }
    let irregular = store.commit(batch)?;
    each_kind(", irregular sources")?;
    store.commit(Batch::new().retract(irregular.commit))?;
    Ok(())
}

/// What context costs: the newest ranking against plain BM25, on the same store.
fn rankings(store: &Store) -> Outcome {
    let times = |is_plain: bool| {
        probe::rank(store, is_plain)?;
        let held = view(store, HELD.1)?;
        let search = |words: &String| Ok(held.search(&Query::new(words), time(HELD.0))?);
        let time_of = |kind| {
            let queries = queries(500, kind);
            median(5, || {
                probe::forget_searches(store);
                mean(&queries[..200], search).and(mean(&queries[200..], search))
            })
        };
        QUERIES.into_iter().map(time_of).collect::<Outcome<Vec<_>>>()
    };
    let plain = times(true)?;
    for ((ours, plain), (terms, _)) in times(false)?.into_iter().zip(plain).zip(QUERIES) {
        compare(
            &format!("{terms} terms, against plain BM25"),
            ours,
            Some(plain),
            seconds,
            Some(0.67),
        );
    }
    Ok(())
}

/// Against tantivy's own search of just the visible passages, in one segment, with no text fetched.
pub fn tantivy(Rivals { store, dir, sqlite, workload }: &Rivals) -> Outcome {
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
        let held = view(store, HELD.1)?;
        for number in 0..workload.addresses() {
            for passage in held.get(workload.address(number), time(HELD.0))? {
                writer.add_document(tantivy::doc!(field => passage.text.unwrap_or_default()))?;
            }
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
        let what = format!("search, {} terms, against tantivy", kind.0);
        compare(&what, mean(timed, ours)?, Some(mean(timed, theirs)?), seconds, None);
    }
    Ok(())
}
