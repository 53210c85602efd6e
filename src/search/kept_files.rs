//! Results that are costly to work out, kept beside the text index so that an erasure removes them.
//!
//! One that is lost or damaged costs time, and changes no answer.

use std::{fs, io::Write};

use super::index::{index_dir, put_file};
use crate::store::{Summed, Summing, View};

const PREFIX: &str = "kept-";
const MAX_FILES: usize = 16;

fn name(key: &str) -> String {
    format!("{PREFIX}{:.32}", blake3::hash(key.as_bytes()).to_hex().as_str())
}

impl View {
    /// What `read` makes of the bytes that were kept under `key`.
    pub(crate) fn kept_file<T>(
        &self,
        key: &str,
        read: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Option<T> {
        let file = Summed::open(fs::read(index_dir(self.store()).join(name(key))).ok()?)?;
        read(file.get(0..file.len())?)
    }

    /// Keeps `bytes` if it can, in place of the oldest file once there are many.
    pub(crate) fn keep_file(&self, key: &str, bytes: &[u8]) {
        let _ = put_file(self.store(), &name(key), self.last_erasure(), false, |out| {
            let mut out = Summing::new(out);
            out.write_all(bytes).and_then(|()| out.finish())
        });
        let entries = fs::read_dir(index_dir(self.store())).into_iter().flatten().flatten();
        let kept = entries.filter(|it| it.file_name().to_string_lossy().starts_with(PREFIX));
        let mut kept = Vec::from_iter(
            kept.filter_map(|it| Some((it.metadata().ok()?.modified().ok()?, it.path()))),
        );
        kept.sort();
        for (_, path) in kept.iter().rev().skip(MAX_FILES) {
            let _ = fs::remove_file(path);
        }
    }
}
