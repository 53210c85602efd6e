//! Whole commands on a standard with many editions, and on a large one.

use std::{fs, path::Path};

use crate::{
    common::{Outcome, workload::Random},
    processes::{Cost, cost, usual_cost, within},
};

/// A store with one source, in which a hundredth of the paragraphs change with each edition.
fn standard(dir: &Path, editions: usize, paragraphs: usize) -> Outcome<tempfile::TempDir> {
    let (store, mut random) = (tempfile::tempdir_in(dir)?, Random(7));
    let mut texts = Vec::from_iter((0..paragraphs).map(|_| random.words(20, 1.0)));
    let mut plan = String::from("file,standard,version,effective_from,published\n");
    // The last is written and not loaded.
    for number in 0..=editions {
        for _ in 0..paragraphs / 100 {
            texts[random.below(paragraphs as u64) as usize] = random.words(20, 1.0);
        }
        let line = |(at, text): (usize, _)| format!("{}.{},{text}\n", at / 50 + 1, at % 50 + 1);
        let lines = String::from_iter(texts.iter().enumerate().map(line));
        fs::write(dir.join(format!("{number}.csv")), format!("id,text\n{lines}"))?;
        if number < editions {
            plan += &format!("{number}.csv,Std,v{number},{0}-01-01,{0}-01-01\n", 1900 + number);
        }
    }
    fs::write(dir.join("plan.csv"), plan)?;
    cost(store.path(), &["init"])?;
    cost(store.path(), &["load", &dir.join("plan.csv").to_string_lossy()])?;
    Ok(store)
}

pub fn run(dir: &Path) -> Outcome {
    let reads = |editions: usize| -> Outcome<Vec<(&str, Cost)>> {
        let store = standard(dir, editions, 10_000)?;
        let store = store.path();
        let [from, to] = [1898, 1899].map(|year| format!("{}-06-01", year + editions));
        let next = dir.join(format!("{editions}.csv"));
        let load =
            ["load", &next.to_string_lossy(), "--source", "Std", "--effective", "2020-01-01"];
        let mut history = cost(store, &["history", "Std", "--json"])?;
        history.seconds /= history.output.len() as f64 / 1e6;
        Ok(vec![
            ("get SOURCE", usual_cost(store, &["get", "Std"])?),
            (
                "get SOURCE, of an early edition",
                usual_cost(store, &["get", "Std", "--valid", "1903-06-01"])?,
            ),
            ("diff", usual_cost(store, &["diff", "Std", "--from", &from, "--to", &to])?),
            ("ls", usual_cost(store, &["ls", "Std"])?),
            ("a mistyped number", usual_cost(store, &["get", "Std 7.77"])?),
            ("history SOURCE, for each MB printed", history),
            ("one more load", cost(store, &load)?),
        ])
    };
    for ((what, many), (_, few)) in reads(100)?.into_iter().zip(reads(10)?) {
        within(&format!("{what}: 100 editions against 10"), &many, few.seconds, 1.5);
    }

    let small_work = |paragraphs: usize| -> Outcome<_> {
        let store = standard(dir, 1, paragraphs)?;
        let log = usual_cost(store.path(), &["log", "--limit", "1"])?;
        let repeal = cost(store.path(), &["repeal", "Std#7.7", "--effective", "2022-01-01"])?;
        Ok([("log --limit 1", log), ("repealing a paragraph", repeal)])
    };
    for ((what, large), (_, small)) in small_work(100_000)?.into_iter().zip(small_work(1000)?) {
        within(&format!("{what}: 100,000 paragraphs against 1,000"), &large, small.seconds, 1.5);
    }
    Ok(())
}
