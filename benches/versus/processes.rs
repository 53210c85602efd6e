//! Whole runs of the command, on the large store and on a tiny one.

use std::{
    path::Path,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use crate::{
    Rivals,
    common::{
        Outcome,
        workload::{Random, Workload},
    },
    report::{compare, memory, peak_memory, seconds},
};

pub fn command(store: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_knowable"));
    command.arg("--store").arg(store).args(arguments).stdout(Stdio::null());
    command
}

/// One run of the command.
pub struct Cost {
    pub seconds: f64,
    pub peak: Option<f64>,
    pub output: Vec<u8>,
}

impl Cost {
    pub fn json(&self) -> Outcome<serde_json::Value> {
        Ok(serde_json::from_slice(&self.output)?)
    }
}

/// Runs it once. A negative answer is no failure.
pub fn cost(store: &Path, arguments: &[&str]) -> Outcome<Cost> {
    let has_ended = AtomicBool::new(false);
    thread::scope(|scope| {
        let start = Instant::now();
        let child =
            command(store, arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (id, has_ended) = (child.id(), &has_ended);
        let watcher = scope.spawn(move || {
            let mut peak = None;
            while !has_ended.load(Relaxed) {
                thread::sleep(Duration::from_millis(2));
                peak = peak_memory(id).or(peak);
            }
            peak
        });
        let output = child.wait_with_output();
        let seconds = start.elapsed().as_secs_f64();
        has_ended.store(true, Relaxed);
        let (output, peak) = (output?, watcher.join().unwrap_or_default());
        match output.status.code() {
            Some(0 | 1) => Ok(Cost { seconds, peak, output: output.stdout }),
            _ => Err(format!("{arguments:?}: {}", String::from_utf8_lossy(&output.stderr)).into()),
        }
    })
}

pub fn load_store(store: &Path, file: &Path) -> Outcome<Cost> {
    cost(store, &["init"])?;
    cost(store, &["load", &file.to_string_lossy()])
}

/// The middle one of several runs.
pub fn usual_cost(store: &Path, arguments: &[&str]) -> Outcome<Cost> {
    let mut all = (0..7).map(|_| cost(store, arguments)).collect::<Outcome<Vec<_>>>()?;
    all.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
    Ok(all.swap_remove(3))
}

/// One line for a cost that should be within `times` of `other`, with its peak memory.
pub fn within(what: &str, ours: &Cost, other: f64, times: f64) {
    let peak = ours.peak.map(|it| format!(" [{:.0} MB]", it / 1e6)).unwrap_or_default();
    compare(&format!("{what}{peak}"), ours.seconds, Some(other), seconds, Some(1.0 / times));
}

pub fn run(Rivals { dir, workload, .. }: &Rivals) -> Outcome {
    let [large, tiny, file] = ["store", "tiny", "tiny.txt"].map(|name| dir.join(name));
    Workload { versions: 1000 }.write(&file)?;
    if !tiny.exists() {
        load_store(&tiny, &file)?;
    }
    let (address, words) = (workload.address(77), Random(3).words(3, 30.0));
    let past = ["search", &words, "--valid", "2019-06-30", "--known", "2020-06-30"];
    for (what, arguments) in
        [("get", &["get", &address][..]), ("search", &past[..2]), ("search of the past", &past)]
    {
        let time = |store| Outcome::Ok(usual_cost(store, arguments)?.seconds);
        let what = format!("a whole process, {what}, against a tiny store");
        compare(&what, time(&large)?, Some(time(&tiny)?), seconds, Some(1.0 / 3.0));
    }

    let mut random = Random(4);
    std::fs::write(&file, String::from_iter((0..1000).map(|_| random.words(15, 1.0) + "\n")))?;
    let peak = cost(&large, &["search", "--batch", &file.to_string_lossy()])?.peak;
    memory("memory for 1,000 searches", peak, 1000);
    Ok(())
}
