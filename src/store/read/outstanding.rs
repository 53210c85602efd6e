//! The instructions of a notice that were left unapplied, for as long as the text may lack them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::view::View;
use crate::model::{Address, Instant, Passage, Result};

/// The body of an `unapplied` record. It quotes nothing, so that no erasure need touch it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outstanding {
    pub source: String,
    pub notice: String,
    pub effective: Instant,
    pub published: Instant,
    pub commit: u64,
    /// Each instruction, and the id of the provision concerned. That is empty if it is not known.
    pub instructions: Vec<(String, String)>,
}

impl View {
    /// A warning for each instruction that concerns these passages, until a later load restates its provision.
    pub(crate) fn outstanding(&self, passages: &[Passage], valid: Instant) -> Result<Vec<String>> {
        let Some(first) = passages.first().filter(|it| it.address.paragraph().is_some()) else {
            return Ok(Vec::new());
        };
        let source = first.address.source();
        // A notice that is applied again leaves only what it leaves then.
        let records = self.statements::<Outstanding>("unapplied", source)?;
        let mut warnings = Vec::new();
        for record in BTreeMap::from_iter(records.iter().map(|it| (&it.notice, it))).into_values() {
            if record.published > self.scope().known
                || self.local_time(source, valid)? < record.effective
            {
                continue;
            }
            for (instruction, id) in &record.instructions {
                let address = Address::join(source, id);
                let concerns = passages.iter().any(|it| it.address == address)
                    || self.lies_at_or_beneath(&first.address, &address)?;
                let is_settled =
                    |it: &Passage| it.commit > record.commit && it.valid_from >= record.effective;
                if concerns
                    && let own = self.read(&address, valid)?
                    && !own.is_empty()
                    && !own.iter().any(is_settled)
                {
                    let Outstanding { notice, commit, .. } = record;
                    warnings.push(format!("{notice}, {instruction}, was not applied to {address} in commit {commit}, so this text may be out of date"));
                }
            }
        }
        Ok(warnings)
    }
}
