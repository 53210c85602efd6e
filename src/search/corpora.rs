//! Corpora that are kept, so that requests with the same grants share the work of building one.

use std::sync::{Arc, Mutex};

use super::corpus::Corpus;
use crate::{
    model::{Instant, Result},
    store::{Footing, Store, View, locked},
};

/// Each may hold 100 MB of postings.
const KEPT: usize = 4;

/// The footing and the last commit of evidence.
type BuiltFor = (Footing, u64);

/// Latest first.
#[derive(Default)]
struct Corpora(Mutex<Vec<(BuiltFor, Arc<Corpus>)>>);

impl Store {
    pub(crate) fn forget_corpora(&self) {
        locked(&self.caches().get::<Corpora>().0).clear();
    }
}

impl View {
    fn corpora(&self) -> Arc<Corpora> {
        if self.is_plain() { self.store().caches() } else { self.caches() }.get()
    }

    pub(super) fn forget_corpora(&self) {
        locked(&self.corpora().0).clear();
    }

    pub(super) fn corpus(&self, valid: Instant) -> Result<Arc<Corpus>> {
        let corpora = self.corpora();
        let key = (self.footing(), self.last_evidence());
        let mut kept = locked(&corpora.0);
        let found = kept.iter().position(|(built_for, it)| {
            *built_for == key && it.method == self.read_method() && it.census.holds_at(valid)
        });
        let corpus = match found {
            Some(at) => kept.remove(at).1,
            None => {
                // Other readers need not wait for this one.
                drop(kept);
                let corpus = Arc::new(Corpus::build(self, valid)?);
                kept = locked(&corpora.0);
                kept.retain(|((footing, _), _)| footing.erasure >= key.0.erasure);
                corpus
            }
        };
        kept.insert(0, (key, corpus.clone()));
        kept.truncate(KEPT);
        Ok(corpus)
    }
}
