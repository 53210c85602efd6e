//! What the benchmarks need of the crate's private parts. None of this is public API.

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    Address, AsOf, Batch, Content, Instant, Passage, Playbook, Query, Reader, Result, RunOptions,
    Store, View,
    decide::playbook::{Runs, Versions, run_unsealed},
    inquiry::Evidence,
    model::{Error, Found, Ranking, Read, Record, canonical},
    ops,
    store::{Control, Sealing},
};

/// Loads and indexes rows or a plan, as the command line does.
pub fn load(store: &Store, file: &Path) -> Result<()> {
    let evidence = ops::Evidence { files: vec![file.into()], ..Default::default() };
    let session = ops::Session::new(store, Reader::owner());
    ops::load(&session, ops::LoadRequest { evidence, ..Default::default() }).map(drop)
}

/// Ranks by the first release's plain BM25, or else in the newest way, and indexes for that.
pub fn rank(store: &Store, is_plain: bool) -> Result<()> {
    let ranking = if is_plain { Ranking::default() } else { Ranking::newest(None) };
    store.load(Batch::new().control(Control::Rank(ranking)))?;
    store.refresh_index().map(drop)
}

/// The places in the log of the records that read `address`.
pub fn citing(view: &View, address: &Address) -> Result<Vec<u64>> {
    let readers = view.readers_of(address)?;
    let mut positions = Vec::with_capacity(readers.len() as usize);
    for (high, lows) in readers.bitmaps() {
        lows.iter().for_each(|low| positions.push(u64::from(high) << 32 | u64::from(low)));
    }
    Ok(positions)
}

/// Seals one group of manifests that only read, each its own list of addresses.
pub fn seal_readers(store: &Store, valid: Instant, group: &[Vec<&str>]) -> Result<()> {
    let (view, mut batch) = (store.view(Reader::owner(), AsOf::now())?, Batch::new());
    let outcome = json!({"disposition": "ACCEPT"});
    let body = json!({"scope": view.scope(), "playbook": {"name": "reader"}, "outcome": outcome});
    for addresses in group {
        let mut inquiry = view.inquiry();
        addresses.iter().try_for_each(|address| inquiry.get(address, valid).map(drop))?;
        batch = batch.sealing(Sealing::new(inquiry.signed(Record::new("manifest", &body))));
    }
    drop(view);
    store.commit(batch).map(drop)
}

/// Decides and seals each line of `inputs`, as `run --batch` does, and returns the fingerprints.
pub fn decide(view: View, playbook: &Playbook, inputs: &str) -> Result<Vec<String>> {
    let (mut fingerprints, options) = (Vec::new(), RunOptions::new());
    let inputs = crate::ingest::json_lines(inputs).map(|located| Ok(located?.value));
    Runs::new(playbook, view, &options, None).run(inputs, |decided| {
        fingerprints.push(decided.fingerprint.to_string());
        Ok(())
    })?;
    Ok(fingerprints)
}

/// A text with its start, end and publication time.
pub type Version = (String, Instant, Option<Instant>, Instant);

struct Elsewhere<F>(F, Vec<Read>);

impl<F: FnMut(&str) -> Option<Version>> Evidence for Elsewhere<F> {
    fn get(&mut self, citation: &str, valid: Instant) -> Result<Read> {
        let address: Address = citation.parse()?;
        let found = self.0(citation).map(|(text, valid_from, valid_to, published)| {
            let content = Content::text(text);
            let (edition, parent, labels, derived_from) = Default::default();
            let passage = Passage {
                address: address.clone(),
                hash: content.hash(),
                text: content.text,
                data: None,
                edition,
                valid_from,
                valid_to,
                published,
                recorded: published,
                commit: 1,
                parent,
                labels,
                derived_from,
                zone: None,
            };
            Found { address, passages: vec![passage], score: None }
        });
        let read =
            Read { get: Some(citation.into()), found: Vec::from_iter(found), ..Read::empty(valid) };
        self.1.push(read.clone());
        Ok(read)
    }

    fn search(&mut self, _: &Query, _: Instant) -> Result<Read> {
        Err(Error::input("the benchmark's playbook does not search"))
    }

    fn basis(&mut self, _: &str, citation: &str, valid: Instant) -> Result<Read> {
        self.get(citation, valid)
    }

    fn reads(&self) -> &[Read] {
        &self.1
    }
}

/// The fingerprint and bytes of the manifest that `playbook` gives on another database's evidence.
pub fn decide_elsewhere(
    view: &View,
    playbook: &Playbook,
    input: &Value,
    read: impl FnMut(&str) -> Option<Version>,
) -> Result<(String, Vec<u8>)> {
    let (mut evidence, options) = (Elsewhere(read, Vec::new()), RunOptions::new());
    let body = run_unsealed(
        playbook,
        (view.scope(), view.valid()),
        &Versions::current(crate::model::ReadMethod::newest()),
        input,
        &mut evidence,
        &options,
    )?;
    evidence.1.iter_mut().flat_map(Read::shown_mut).for_each(|passage| passage.text = None);
    Ok((body.fingerprint.to_string(), canonical::to_bytes(&(body, evidence.1))))
}

/// Does for each text what a load does for the sake of links, and counts what it finds.
pub fn scan_for_links(texts: &[String]) -> usize {
    texts.iter().map(|text| crate::model::links::references::find(text).len()).sum()
}
