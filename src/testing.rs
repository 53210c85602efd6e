//! What unit tests share.

use std::path::PathBuf;

use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use crate::Store;
pub use crate::fuzzing::model::day;

/// A file of the outside corpora and cases, or None, said aloud, when they are not at hand.
/// With `CI` set, their absence fails the test.
pub fn shared(path: &str) -> Option<PathBuf> {
    let root = std::env::var_os("KNOWABLE_SHARED").filter(|root| !root.is_empty());
    if root.is_none() {
        assert!(
            std::env::var_os("CI").is_none(),
            "CI is set, so KNOWABLE_SHARED must be, for {path}"
        );
        // Written past the test harness, which would hide it for a passing test.
        let note = format!("skipped: set KNOWABLE_SHARED to test with {path}\n");
        let _ = std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes());
    }
    root.map(|root| PathBuf::from(root).join(path))
}

/// A store in a directory that is removed with it.
pub fn store() -> (tempfile::TempDir, Store) {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path()).unwrap();
    (dir, store)
}

/// Runs a property on the same cases every time. A failure prints the smallest case found.
pub fn seeded<S: Strategy>(cases: u32, strategy: S, property: impl Fn(S::Value)) {
    let config =
        Config { cases, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&strategy, |case| {
        property(case);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
