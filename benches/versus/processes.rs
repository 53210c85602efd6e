//! Whole runs of the command, on the large store and on a tiny one.

use std::{
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use crate::{
    Rivals,
    common::{
        Outcome,
        workload::{Random, Workload},
    },
    loading::load_store,
    report::{compare, median, memory, peak_memory, seconds, timed},
};

pub fn command(store: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_knowable"));
    command.arg("--store").arg(store).args(arguments).stdout(Stdio::null());
    command
}

pub fn run(Rivals { dir, workload, .. }: &Rivals) -> Outcome {
    let [large, tiny, file] = ["store", "tiny", "tiny.txt"].map(|name| dir.join(name));
    Workload { versions: 1000 }.write(&file)?;
    load_store(&tiny, &file)?;
    let (address, words) = (workload.address(77), Random(3).words(3, 30.0));
    let past = ["search", &words, "--valid", "2019-06-30", "--known", "2020-06-30"];
    for (what, arguments) in
        [("get", &["get", &address][..]), ("search", &past[..2]), ("search of the past", &past)]
    {
        let time = |store| {
            median(41, || {
                let (status, took) = timed(|| Ok(command(store, arguments).status()?))?;
                status.success().then_some(took).ok_or_else(|| format!("{what}: {status}").into())
            })
        };
        let what = format!("a whole process, {what}, against a tiny store");
        compare(&what, time(&large)?, Some(time(&tiny)?), seconds, Some(1.0 / 3.0));
    }

    let mut random = Random(4);
    std::fs::write(&file, String::from_iter((0..1000).map(|_| random.words(15, 1.0) + "\n")))?;
    let mut search = command(&large, &["search", "--batch"]).arg(&file).spawn()?;
    let mut peak = None;
    while search.try_wait()?.is_none() {
        peak = peak_memory(search.id()).or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
    memory("memory for 1,000 searches, against 1 GiB", peak);
    Ok(())
}
