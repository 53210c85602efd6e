//! The times that choose a view.

use crate::model::{Instant, Moment, Pin};

/// Which state of knowledge a view shows.
#[derive(Clone, Debug, Default)]
pub struct AsOf {
    pub(in crate::store) commit: Option<u64>,
    pub(in crate::store) pin: Option<Pin>,
    pub(in crate::store) recorded: Option<Instant>,
    pub(in crate::store) known: Option<Instant>,
    pub(in crate::store) valid: Option<Moment>,
    pub(in crate::store) believed: Option<u64>,
}

impl AsOf {
    /// Everything that the store holds.
    pub fn now() -> Self {
        Self::default()
    }

    /// Exactly this state. A store with another history refuses it.
    pub fn pin(pin: Pin) -> Self {
        Self { commit: Some(pin.commit), pin: Some(pin), ..Self::default() }
    }

    /// The store as it was after this commit.
    pub fn commit(commit: u64) -> Self {
        Self { commit: Some(commit), ..Self::default() }
    }

    /// The store as it was at this time.
    pub fn recorded(at: Instant) -> Self {
        Self { recorded: Some(at), ..Self::default() }
    }

    /// Only what had been published by this time.
    pub fn known(mut self, at: Instant) -> Self {
        self.known = Some(at);
        self
    }

    /// The valid time of a decision that names none. The default is now. Midnight UTC stands for
    /// the start of that day in each source's own zone.
    pub fn valid(self, at: Instant) -> Self {
        self.valid_as_written(Moment::Day(at))
    }

    pub(crate) fn valid_as_written(self, moment: Moment) -> Self {
        Self { valid: Some(moment), ..self }
    }

    /// Keeps what the store held at `commit`, even if that was retracted later. A retraction is
    /// news of its own day, and was not knowable before it.
    pub(crate) fn believing(self, commit: u64) -> Self {
        Self { believed: Some(commit), ..self }
    }
}
