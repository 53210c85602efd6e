//! What the benchmarks need of the crate's private parts. None of this is public API.

use std::path::Path;

use serde_json::Value;

use crate::{
    Address, Batch, Content, Instant, Passage, Playbook, Query, Reader, Result, RunOptions, Store,
    View,
    decide::playbook::{Runs, Versions, run_unsealed},
    inquiry::Evidence,
    model::{Error, Found, Ranking, Read, canonical},
    ops,
    store::Control,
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

/// Drops what searches share, as a load does.
pub fn forget_searches(store: &Store) {
    store.forget_corpora();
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
