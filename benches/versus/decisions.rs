//! Sealing decisions. Ours uses every core and SQLite one, so both are timed by the processor.

use knowable::{AsOf, Playbook, Reader, View, probe};
use rusqlite::params;
use serde_json::Value;

use crate::{
    Rivals,
    common::{
        Outcome,
        sqlite::Sqlite,
        workload::{DAY, READER, Random, START, time},
    },
    report::{compare, seconds, worked},
};

const READS: usize = 8;
const GROUP: usize = 1000;
const VALID: i64 = START + 4000 * DAY;
const DECIDED: usize = 20_000;

const TABLES: &str = "
    DROP TABLE IF EXISTS manifests; DROP TABLE IF EXISTS links;
    CREATE TABLE manifests(id INTEGER PRIMARY KEY, body BLOB);
    CREATE TABLE links(address TEXT, manifest INTEGER, PRIMARY KEY(address, manifest)) WITHOUT ROWID;";
const LINK: &str = "INSERT OR IGNORE INTO links VALUES(?, ?)";

fn playbook() -> Outcome<Playbook> {
    let inputs = String::from_iter((0..READS).map(|at| format!("a{at} = 'string'\n")));
    let reads = String::from_iter((0..READS).map(|at| format!("e{at} = {{ get = 'a{at}' }}\n")));
    Ok(Playbook::parse(&format!(
        "name = 'bench'\n[input]\n{inputs}[evidence]\n{reads}\
         [values]\nlength = 'string length(e0.text) + string length(e7.text)'\n\
         [[rule]]\nid = 'LONG'\nwhen = 'length > 700'\ndecide = 'LONG'\nbecause = 'It has {{length}}.'\n\
         [[rule]]\nid = 'SHORT'\ndecide = 'SHORT'\nbecause = 'It is short.'\n"
    ))?)
}

fn lines(reads: &[Vec<&str>]) -> String {
    let input = |reads: &Vec<&str>| {
        Value::from_iter((0..).map(|at| format!("a{at}")).zip(reads.iter().copied()))
    };
    reads.iter().map(|reads| format!("{}\n", input(reads))).collect()
}

/// A fingerprint, and a manifest's bytes.
type Made = (String, Vec<u8>);

/// Reads, and inserts a manifest and its links, for each line. Without `made`, it also decides.
fn in_sqlite(
    sqlite: &Sqlite,
    (view, playbook): (&View, &Playbook),
    inputs: &str,
    made: Option<&[Made]>,
) -> Outcome<(Vec<Made>, f64)> {
    sqlite.0.execute_batch(TABLES)?;
    let (mut get, mut link) = (sqlite.getter()?, sqlite.0.prepare(LINK)?);
    let mut insert = sqlite.0.prepare("INSERT INTO manifests VALUES(?, ?)")?;
    let mut read = |address: &str| {
        let (text, [from, to, published]) = get(address, VALID, i64::MAX).ok()??;
        Some((text, time(from), knowable::Instant::from_micros(to).ok(), time(published)))
    };
    worked(|| {
        let mut decided = Vec::new();
        for group in Vec::from_iter(inputs.lines().enumerate()).chunks(GROUP) {
            let transaction = sqlite.0.unchecked_transaction()?;
            for (id, line) in group {
                let input: Value = serde_json::from_str(line)?;
                let addresses = || {
                    input.as_object().into_iter().flat_map(|it| it.values().flat_map(Value::as_str))
                };
                match made {
                    Some(_) => assert_eq!(addresses().filter_map(&mut read).count(), READS),
                    None => {
                        decided.push(probe::decide_elsewhere(view, playbook, &input, &mut read)?)
                    }
                }
                insert.execute(params![*id as i64, made.unwrap_or(&decided)[*id].1])?;
                addresses()
                    .try_for_each(|address| link.execute(params![address, *id as i64]).map(drop))?;
            }
            transaction.commit()?;
        }
        Ok(decided)
    })
}

pub fn run(Rivals { store, sqlite, workload, .. }: &Rivals) -> Outcome {
    let view = || store.view(Reader::named(READER), AsOf::now().valid(time(VALID)));
    let (held, playbook, mut random) = (view()?, playbook()?, Random(6));
    let mut addresses = Vec::from_iter((0..workload.addresses()).map(|it| workload.address(it)));
    addresses.retain(|it| held.get(it, time(VALID)).is_ok_and(|found| !found.is_empty()));
    drop(held);
    let mut reads = |count: usize| {
        let mut skewed = |_| &*addresses[random.skewed(1.0, addresses.len() as f64) as usize - 1];
        Vec::from_iter((0..count).map(|_| Vec::from_iter((0..READS).map(&mut skewed))))
    };

    let all = reads(DECIDED.min(workload.versions as usize / 20));
    let (inputs, count) = (lines(&all), all.len() as f64);
    let (fingerprints, ours) = worked(|| Ok(probe::decide(view()?, &playbook, &inputs)?))?;
    if let Some(sqlite) = sqlite {
        let (made, deciding) = in_sqlite(sqlite, (&view()?, &playbook), &inputs, None)?;
        assert!(fingerprints.iter().eq(made.iter().map(|(fingerprint, _)| fingerprint)));
        let (_, storing) = in_sqlite(sqlite, (&view()?, &playbook), &inputs, Some(&made))?;
        compare(
            "a decision of a batch, the same rules over SQLite",
            ours / count,
            Some(deciding / count),
            seconds,
            Some(1.0),
        );
        compare(
            "a decision of a batch, SQLite running no rules",
            ours / count,
            Some(storing / count),
            seconds,
            Some(1.0),
        );
    }
    Ok(())
}
