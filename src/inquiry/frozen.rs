//! Evidence from the list of an earlier run, with no store.

use std::collections::HashMap;

use super::Evidence;
use crate::model::{Error, Instant, Moment, Query, Read, Result};

/// Answers only what the earlier run asked. Anything else is an error.
pub struct Frozen {
    recorded: Vec<Read>,
    /// The places in `recorded` of each citation, or of the searches, at each valid time.
    places: HashMap<(Option<String>, Instant), Vec<usize>>,
    reads: Vec<Read>,
}

impl Frozen {
    pub fn new(recorded: Vec<Read>) -> Self {
        let mut places: HashMap<_, Vec<usize>> = HashMap::new();
        for (at, read) in recorded.iter().enumerate() {
            places.entry((read.get.clone(), read.valid)).or_default().push(at);
        }
        Self { recorded, places, reads: Vec::new() }
    }

    fn answer(
        &mut self,
        citation: Option<&str>,
        valid: Instant,
        asks: impl Fn(&Read) -> bool,
    ) -> Result<Read> {
        let places = self.places.get(&(citation.map(String::from), valid));
        let at = places.into_iter().flatten().copied().find(|at| asks(&self.recorded[*at]));
        let what = citation.unwrap_or("that search");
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
        self.answer(Some(citation), valid, |read| read.via.is_empty() && !read.alone)
    }

    fn get_alone(&mut self, citation: &str, valid: Instant) -> Result<Read> {
        self.answer(Some(citation), valid, |read| read.alone)
    }

    fn search(&mut self, query: &Query, valid: Instant) -> Result<Read> {
        self.answer(None, valid, |read| {
            read.search.as_ref().is_some_and(|it| query.is_asked_by(it))
        })
    }

    fn basis(&mut self, holder: &str, citation: &str, valid: Instant) -> Result<Read> {
        self.answer(Some(citation), valid, |read| read.via == [holder])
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
