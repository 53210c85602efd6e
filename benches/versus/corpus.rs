//! A real standard in eleven editions, against one row for each paragraph of each.

use std::path::PathBuf;

use knowable::{Instant, Store};

use crate::{
    Rivals,
    common::{
        Outcome,
        sqlite::{Row, Sqlite},
        workload::{Ends, NEVER, Random},
    },
    processes::load_store,
    reading::{gets, searches, view},
    report::{bytes, compare, size_of},
};

pub fn run(rivals: &Rivals) -> Outcome {
    let Some(shared) = std::env::var_os("KNOWABLE_SHARED") else {
        println!("skipped: set KNOWABLE_SHARED to measure corpora/cabf-tls-br");
        return Ok(());
    };
    let (plan, dir) = (
        PathBuf::from(shared).join("corpora/cabf-tls-br/versions.csv"),
        tempfile::tempdir_in(&rivals.dir)?,
    );
    let [ours, theirs] = ["store", "sqlite"].map(|name| dir.path().join(name));
    let started = std::time::Instant::now();
    load_store(&ours, &plan)?;
    let loading = started.elapsed();
    let (size, store) = (size_of(&ours)?, Store::open(&ours)?);

    let lines = csv::Reader::from_path(&plan)?.into_records().collect::<Result<Vec<_>, _>>()?;
    let dates = lines.iter().map(|line| line[3].parse()).collect::<Result<Vec<Instant>, _>>()?;
    let last = dates[dates.len() - 1].micros();
    let (held, mut rows, mut ends, mut leaves) =
        (view(&store, last)?, Vec::new(), Vec::new(), Vec::new());
    for date in dates {
        let passages = held.get(&lines[0][1], date)?;
        for (at, passage) in passages.iter().enumerate() {
            let (address, text) =
                (passage.address.to_string(), passage.text.clone().unwrap_or_default());
            // SQLite reads one row, so only paragraphs with nothing beneath them are compared.
            if passages
                .get(at + 1)
                .is_none_or(|next| next.parent.as_deref() != passage.address.paragraph())
            {
                leaves.push((address.clone(), date.micros(), text.clone()));
            }
            ends.push(Ends {
                valid_to: passage.valid_to.map_or(NEVER, Instant::micros),
                superseded: NEVER,
            });
            rows.push(Ok(Row {
                address,
                valid_from: date,
                published: passage.published,
                text,
                labels: Vec::new(),
            }));
        }
    }
    let texts = Vec::from_iter(rows.iter().flatten().map(|row: &Row| row.text.clone()));
    let started = std::time::Instant::now();
    let found = knowable::probe::scan_for_links(&texts);
    let share = started.elapsed().as_secs_f64() / (loading - started.elapsed()).as_secs_f64();
    println!(
        "cabf-tls-br: finding {found} references adds {:.0}% to the load; the target is 30%",
        share * 100.0
    );
    Sqlite::open(&theirs)?.load(rows.into_iter(), &ends)?;
    compare("cabf-tls-br: length of the files", size, Some(size_of(&theirs)?), bytes, Some(3.0));

    let (sqlite, mut random) = (Sqlite::open(&theirs)?, Random(5));
    let mut any = || &leaves[random.below(leaves.len() as u64) as usize];
    let reads = Vec::from_iter(
        (0..50_000).map(|_| any()).map(|(address, valid, _)| (address.clone(), *valid)),
    );
    gets("cabf-tls-br: get", &held, Some(&sqlite), &reads, last)?;
    for count in [3, 15] {
        let query = |text: &str| {
            let words = text.split(|ch: char| !ch.is_ascii_alphabetic()).filter(|it| it.len() > 1);
            Some(Vec::from_iter(words.skip(2).take(count)))
                .filter(|it| it.len() == count)
                .map(|it| it.join(" "))
        };
        let queries = Vec::from_iter(
            std::iter::repeat_with(&mut any).filter_map(|it| query(&it.2)).take(400),
        );
        searches(
            &format!("cabf-tls-br: search, {count} terms"),
            (&store, Some(&sqlite)),
            (&queries, 200),
            (last, last),
        )?;
    }
    Ok(())
}
