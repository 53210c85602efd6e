//! Sealing decisions, finding those that cite a paragraph, and tracing a correction.

use std::process::Stdio;

use knowable::{Address, AsOf, Batch, Content, Playbook, Reader, Row, View, probe};
use rusqlite::params;
use serde_json::Value;

use crate::{
    Rivals,
    common::{
        Outcome,
        sqlite::Sqlite,
        workload::{DAY, READER, Random, START, time},
    },
    processes::command,
    report::{compare, median, seconds, timed},
};

const READS: usize = 8;
const GROUP: usize = 1000;
const VALID: i64 = START + 4000 * DAY;
/// How many decisions are timed, and how many a correction touches.
const DECIDED: usize = 20_000;
const TOUCHED: usize = 500;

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
    timed(|| {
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

pub fn run(Rivals { store, sqlite, workload, dir }: &Rivals) -> Outcome {
    let view = || store.view(Reader::named(READER), AsOf::now().valid(time(VALID)));
    let (held, playbook, mut random) = (view()?, playbook()?, Random(6));
    let mut addresses = Vec::from_iter((0..workload.addresses()).map(|it| workload.address(it)));
    addresses.retain(|it| held.get(it, time(VALID)).is_ok_and(|found| !found.is_empty()));
    drop(held);
    let mut reads = |count: usize| {
        let mut skewed = |_| &*addresses[random.skewed(1.0, addresses.len() as f64) as usize - 1];
        Vec::from_iter((0..count).map(|_| Vec::from_iter((0..READS).map(&mut skewed))))
    };

    let mut all = reads(DECIDED.min(workload.versions as usize / 20));
    let (inputs, count) = (lines(&all), all.len() as f64);
    let (fingerprints, ours) = timed(|| Ok(probe::decide(view()?, &playbook, &inputs)?))?;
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

    // The same decisions are traced among a tenth of the other manifests, and among all of them.
    let (cap, mut touched): (Address, _) = ("cap".parse()?, reads(TOUCHED));
    let set = |text: &str| {
        store.commit(Batch::new().row(Row::new(cap.clone(), time(START), Content::text(text))))
    };
    set("The cap is 35.")?;
    touched.iter_mut().for_each(|reads| reads[0] = "cap");
    probe::decide(view()?, &playbook, &lines(&touched))?;
    all.extend(touched);
    let mut traced = Vec::new();
    let correction = set("The cap is 40, drinks included.")?.commit;
    for total in [workload.versions as usize / 10, workload.versions as usize] {
        while all.len() < total {
            let group = reads((GROUP * 5).min(total - all.len()));
            probe::seal_readers(store, time(VALID), &group)?;
            all.extend(group);
        }
        // In a new process, since sealing has left this one's heap in pieces.
        let arguments = ["impact", "--commit", &correction.to_string(), "--as", READER, "--json"];
        traced.push(median(9, || {
            let mut impact = command(&dir.join("store"), &arguments);
            let (output, took) = timed(|| Ok(impact.stdout(Stdio::piped()).output()?))?;
            let report: Value = serde_json::from_slice(&output.stdout)?;
            assert_eq!(report["manifests"].as_array().map(Vec::len), Some(TOUCHED));
            Ok(took)
        })?);
    }
    let what = format!("impact on {TOUCHED} decisions, against a tenth of the manifests");
    compare(&what, traced[1], Some(traced[0]), seconds, Some(1.0 / 1.5));

    let (cited, held) = (&addresses[3], view()?);
    let ours = || Ok(probe::citing(&held, &cited.parse()?)?);
    let (count, mut theirs) = (ours()?.len(), None);
    assert_eq!(count, all.iter().filter(|reads| reads.contains(&cited.as_str())).count());
    if let Some(Sqlite(connection)) = sqlite {
        let links =
            all.iter().zip(0i64..).flat_map(|(reads, id)| reads.iter().map(move |it| (*it, id)));
        let mut links = Vec::from_iter(links);
        links.sort();
        let (transaction, mut link) =
            (connection.unchecked_transaction()?, connection.prepare(LINK)?);
        links.iter().try_for_each(|(address, id)| link.execute(params![address, id]).map(drop))?;
        transaction.commit()?;
        connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        let mut list = connection.prepare("SELECT manifest FROM links WHERE address = ?")?;
        theirs = Some(median(9, || {
            let (ids, took) = timed(|| {
                Ok(list.query_map([cited], |it| it.get(0))?.collect::<Result<Vec<i64>, _>>()?)
            })?;
            assert_eq!(ids.len(), count);
            Ok(took)
        })?);
    }
    let what = format!("listing the {count} manifests that cite a paragraph");
    compare(&what, median(9, || Ok(timed(ours)?.1))?, theirs, seconds, Some(5.0));
    Ok(())
}
