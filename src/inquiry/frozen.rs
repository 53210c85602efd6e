//! Evidence from the list of an earlier run, with no store.

use super::Evidence;
use crate::model::{Error, Instant, Moment, Query, Read, Result};

/// Answers only what the earlier run asked. Anything else is an error.
pub struct Frozen {
    recorded: Vec<Read>,
    reads: Vec<Read>,
}

impl Frozen {
    pub fn new(recorded: Vec<Read>) -> Self {
        Self { recorded, reads: Vec::new() }
    }

    fn answer(&mut self, what: &str, valid: Instant, asks: impl Fn(&Read) -> bool) -> Result<Read> {
        let at = self.recorded.iter().position(|read| read.valid == valid && asks(read));
        let at = at.ok_or_else(|| {
            Error::input(format!("the recorded run did not read {what} for {}", valid.brief()))
        })?;
        let read = self.recorded[at].clone();
        // The reads that checked its pins follow it, and lie further down the same path.
        let beneath =
            |next: &&Read| next.via.len() > read.via.len() && next.via.starts_with(&read.via);
        let checks = self.recorded[at + 1..].iter().take_while(beneath).filter(|next| {
            let holder = &next.via[read.via.len()];
            read.passages().any(|passage| passage.address.as_str() == holder)
        });
        self.reads.extend([&read].into_iter().chain(checks).cloned());
        Ok(read)
    }
}

impl Evidence for Frozen {
    fn get(&mut self, citation: &str, valid: Instant) -> Result<Read> {
        self.answer(citation, valid, |read| {
            read.get.as_deref() == Some(citation) && read.via.is_empty()
        })
    }

    fn search(&mut self, query: &Query, valid: Instant) -> Result<Read> {
        let what = format!("a search for {:?}", query.text);
        self.answer(&what, valid, |read| read.search.as_ref() == Some(query))
    }

    fn basis(&mut self, holder: &str, citation: &str, valid: Instant) -> Result<Read> {
        self.answer(citation, valid, |read| {
            read.get.as_deref() == Some(citation) && read.via == [holder]
        })
    }

    fn valid_time(&self, moment: Moment) -> Instant {
        let at = moment.start();
        let was_moved = at.is_day()
            && !moment.is_day()
            && self.recorded.iter().any(|read| read.valid == at.next());
        if was_moved { at.next() } else { at }
    }

    fn reads(&self) -> &[Read] {
        &self.reads
    }
}
