//! Writers and readers killed at seeded times, several at once. `KNOWABLE_KILLS` asks for more.

use std::{
    process::Stdio,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::support::Sandbox;

/// Enough for each load to update the text index too.
const ROWS: usize = 270;
const WORKERS: u64 = 3;
const ROUNDS: u64 = 3;

fn rows(source: &str) -> String {
    let row = |at| json!({"address": format!("{source}#{at}"), "valid_from": "2020-01-01", "text": format!("{source} {at}")});
    (0..ROWS).map(|at| format!("{}\n", row(at))).collect()
}

/// A killed writer's commit may still land while another process is taking over from it.
fn await_settling(sandbox: &Sandbox) {
    let is_settled = || {
        let turn = std::fs::File::open(sandbox.dir().join(".knowable/write.lock")).unwrap();
        turn.lock().unwrap();
        turn.metadata().unwrap().len() == 0
    };
    for _ in 0..100 {
        if is_settled() {
            return;
        }
        sandbox.ok(&["ls"]);
    }
    panic!("no reader settled an abandoned turn");
}

/// Whether the store holds `source`, which must be all there or not at all, by `get` and by `search`.
fn holds(sandbox: &Sandbox, source: &str) -> bool {
    await_settling(sandbox);
    let got = sandbox.run(&["get", source, "--json"]);
    assert!(got.code < 2, "{got:?}");
    let hits = sandbox.ok(&["search", source, "--top", "999"]);
    let counts =
        [&got.json()["passages"], &hits["hits"]].map(|it| it.as_array().map_or(0, Vec::len));
    assert!(counts == [0; 2] || counts == [ROWS; 2], "{source}: {counts:?}");
    counts[0] > 0
}

struct Worker<'a> {
    sandbox: &'a Sandbox,
    seed: u64,
    /// About how long a load takes.
    usual: Duration,
    kills: &'a AtomicUsize,
}

impl Worker<'_> {
    /// Whether the command succeeded before it could be killed.
    fn interrupt(&mut self, args: &[&str], patience: f64) -> bool {
        self.seed = self
            .seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        let mut child = self.sandbox.command(args).stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(self.usual.mul_f64(patience * (self.seed >> 54) as f64 / 1024.0));
        child.kill().unwrap();
        let code = child.wait().unwrap().code();
        self.kills.fetch_add(usize::from(code.is_none()), Relaxed);
        assert!(matches!(code, None | Some(0)), "{args:?} exited {code:?}");
        code.is_some()
    }

    /// Returns whether the store should hold `source` from now on.
    fn round(&mut self, source: &str, erases: bool) -> bool {
        let file = format!("{source}.jsonl");
        let acknowledged = self.interrupt(&["load", self.sandbox.write(&file, rows(source))], 2.0);
        self.interrupt(&["search", source], 0.3);
        let held = holds(self.sandbox, source);
        assert!(held || !acknowledged, "{source} was lost");
        if !(held && erases) {
            return held;
        }
        let acknowledged = self.interrupt(&["erase", source, "--reason", "test"], 4.0);
        let held = holds(self.sandbox, source);
        assert!(!(held && acknowledged), "{source} came back");
        held
    }
}

#[test]
fn what_was_acknowledged_survives_nothing_is_partial_and_no_lock_is_left() {
    let wanted = std::env::var("KNOWABLE_KILLS").map_or(5, |count| count.parse().unwrap());
    let (kills, mut seed) = (AtomicUsize::new(0), 0);
    while kills.load(Relaxed) < wanted {
        let (sandbox, start) = (&Sandbox::new(), Instant::now());
        sandbox.ok(&["load", sandbox.write("first.jsonl", rows("first"))]);
        let usual = start.elapsed();
        let work = |seed: u64| {
            let mut worker = Worker { sandbox, seed, usual, kills: &kills };
            let sources = (0..ROUNDS)
                .map(|round| (format!("s{seed}r{round}"), (seed + round).is_multiple_of(4)));
            Vec::from_iter(sources.map(|(source, erases)| (worker.round(&source, erases), source)))
        };
        let outcomes = thread::scope(|scope| {
            let workers =
                Vec::from_iter((seed..seed + WORKERS).map(|it| scope.spawn(move || work(it))));
            Vec::from_iter(workers.into_iter().flat_map(|worker| worker.join().unwrap()))
        });
        sandbox.ok(&["load", sandbox.write("last.jsonl", rows("last"))]);
        for (held, source) in
            outcomes.into_iter().chain(["first", "last"].map(|it| (true, it.into())))
        {
            assert_eq!(holds(sandbox, &source), held, "{source}");
        }
        sandbox.ok(&["check"]);
        seed += WORKERS;
    }
    println!("{kills:?} processes were killed");
}
