//! The three ways a decision can ask for evidence.

use super::cautions::{Caution, Watched};
use crate::model::{Error, Instant, Moment, Query, Read, Result};

/// Answers a decision's reads and keeps a list of them: from a store, or from an earlier list.
pub trait Evidence {
    /// An address or citation with all beneath it. A miss is a [`Read`] that found nothing.
    fn get(&mut self, citation: &str, valid: Instant) -> Result<Read>;

    /// Like [`Self::get`], without the paragraphs beneath it. Only outside pipelines read so.
    fn get_alone(&mut self, citation: &str, _valid: Instant) -> Result<Read> {
        Err(Error::input(format!("{citation} cannot be read alone here")))
    }

    /// The ordered hits, each with all beneath it.
    fn search(&mut self, query: &Query, valid: Instant) -> Result<Read>;

    /// Like [`Self::get`], for wording that `holder` (such as `rule OVER_CAP`) pins and does not
    /// cite. A change to it touches the decision as `derived`.
    fn basis(&mut self, holder: &str, citation: &str, valid: Instant) -> Result<Read>;

    /// What has moved or changed around the reads from place `from` on, since `playbook` was written.
    fn cautions(&self, _playbook: &Watched, _from: usize) -> Result<Vec<Caution>> {
        Ok(Vec::new())
    }

    /// The valid time at which to read for a time as it was written.
    fn valid_time(&self, moment: Moment) -> Instant {
        moment.start()
    }

    /// Every read so far, in order, with those that checked a parameter's pins.
    fn reads(&self) -> &[Read];

    /// Puts each of the `recorded` questions again.
    fn ask_again(&mut self, recorded: &[Read]) -> Result<()> {
        let is_parameter = |holder: &String| {
            recorded.iter().flat_map(Read::passages).any(|p| p.address.as_str() == holder)
        };
        for read in recorded {
            match (&read.search, &read.get, read.via.as_slice()) {
                (Some(query), _, _) => self.search(query, read.valid)?,
                (None, Some(citation), []) if read.alone => self.get_alone(citation, read.valid)?,
                (None, Some(citation), []) => self.get(citation, read.valid)?,
                (None, Some(citation), [holder]) if !is_parameter(holder) => {
                    self.basis(holder, citation, read.valid)?
                }
                // The reads that check a parameter's pins come by themselves.
                _ => continue,
            };
        }
        Ok(())
    }
}
