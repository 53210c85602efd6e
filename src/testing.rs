//! What unit tests share.

use std::path::PathBuf;

/// A file of the outside corpora and cases, or None, said aloud, when they are not at hand.
pub fn shared(path: &str) -> Option<PathBuf> {
    let root = std::env::var_os("KNOWABLE_SHARED").filter(|root| !root.is_empty());
    if root.is_none() {
        // Written past the test harness, which would hide it for a passing test.
        let note = format!("skipped: set KNOWABLE_SHARED to test with {path}\n");
        let _ = std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes());
    }
    root.map(|root| PathBuf::from(root).join(path))
}
