//! The three ways a decision can ask for evidence.

use crate::model::{Instant, Query, Read, Result};

/// Answers a decision's reads and keeps a list of them: from a store, or from an earlier list.
pub trait Evidence {
    /// An address or citation with all beneath it. A miss is a [`Read`] that found nothing.
    fn get(&mut self, citation: &str, valid: Instant) -> Result<Read>;

    /// The ordered hits, each with all beneath it.
    fn search(&mut self, query: &Query, valid: Instant) -> Result<Read>;

    /// Like [`Self::get`], for wording that `holder` (such as `rule OVER_CAP`) pins and does not
    /// cite. A change to it touches the decision as `derived`.
    fn basis(&mut self, holder: &str, citation: &str, valid: Instant) -> Result<Read>;

    /// Every read so far, in order, with those that checked a parameter's pins.
    fn reads(&self) -> &[Read];
}
