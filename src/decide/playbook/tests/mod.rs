//! The stages on a real store. Every run made here is also derived again from its manifest alone.

mod claims;
mod core;
mod evidence;
mod mutations;
mod tools;

use serde_json::Value as Json;

use super::*;
use crate::{
    AsOf, Batch, Reader, Store, View,
    ingest::{Options, rows_from_json},
    inquiry::Frozen,
};

pub struct Desk {
    store: Store,
    _dir: tempfile::TempDir,
}

impl Desk {
    fn new(rows: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let desk = Self { store: Store::open(dir.path().join("store")).unwrap(), _dir: dir };
        if !rows.is_empty() {
            desk.load(rows);
        }
        desk
    }

    fn load(&self, rows: &str) {
        let rows = rows_from_json(rows, "rows", &Options::default()).unwrap();
        self.store.commit(rows.into_iter().fold(Batch::new(), Batch::row)).unwrap();
    }

    fn view(&self) -> View {
        self.store.view(Reader::owner(), AsOf::now()).unwrap()
    }

    fn run(&self, source: &str, input: Json) -> Manifest {
        self.run_with(source, input, &RunOptions::new())
    }

    fn run_with(&self, source: &str, input: Json, options: &RunOptions) -> Manifest {
        let playbook = Playbook::parse(source).unwrap();
        replayed(playbook.run_with(self.view().inquiry(), input, options).unwrap())
    }
}

fn replayed(manifest: Manifest) -> Manifest {
    let Manifest { body, sealed } = &manifest;
    let playbook = Playbook::parse(&body.playbook.source).unwrap();
    let again = rerun(body, &playbook, &mut Frozen::new(sealed.record.reads.clone())).unwrap();
    assert_eq!(again, *body);
    assert_eq!(body.fingerprint_with(&sealed.record.reads), body.fingerprint);
    assert_eq!(body.outcome.blockers.is_empty(), manifest.disposition() == Disposition::Accept);
    manifest
}

fn failed(manifest: &Manifest) -> Vec<&str> {
    let failed = manifest.checks().iter().filter(|check| check.status == Status::Failed);
    failed.map(|check| check.id.as_str()).collect()
}

#[track_caller]
fn ends(manifest: &Manifest, disposition: Disposition, words: &str) {
    let answer = manifest.answer();
    assert_eq!(manifest.disposition(), disposition, "{:#?}", manifest.checks());
    assert!(answer.contains(words), "{words:?} is not in {answer:?}");
}
