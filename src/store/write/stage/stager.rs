//! The state of a batch that is being staged, and how its changes are counted.

use super::twins::{LetterSums, Twins};
use crate::{
    model::{Address, Content, Error, Hash, Instant, Result, Span},
    store::{
        log::{Controls, Entry, Inherited},
        read::{Filter, Resolver, Timeline, View},
        write::{
            admission::Admission,
            append::Appender,
            change::Change,
            derived_from::Pins,
            no_op_loads::{NoOpCandidates, NoOps},
        },
    },
};
use foldhash::HashSet;
use std::{collections::BTreeMap, sync::Arc};

#[derive(Default)]
pub struct Outcome {
    /// How many rows, editions, controls and records the batch holds, and how many were written.
    pub items: usize,
    pub wrote: usize,
    pub candidates: NoOpCandidates,
    pub changes: Vec<Change>,
    pub sealed: Vec<Hash>,
    pub warnings: Vec<String>,
}

/// What is settled before a batch is staged, or between one try and the next.
pub struct StagingPlan {
    pub admission: Admission,
    pub recorded: Instant,
    pub key: Option<(String, Hash)>,
    pub pins: Pins,
    pub no_ops: NoOps,
    /// A named writer's view of the store before the commit. With one, the batch is staged as if
    /// the store held only what they may see, which gives their receipt and is never saved.
    pub sight: Option<View>,
}

impl StagingPlan {
    /// Keeps what the writer may see, and all that they are writing now.
    pub fn filter(&self) -> Option<Filter> {
        let sight = self.sight.clone()?;
        Some(Arc::new(move |address, stamp, _, labels| {
            Ok(stamp.commit > sight.pin().commit || sight.may_see(address, labels)?)
        }))
    }
}

pub struct Stager<'a> {
    pub log: Appender,
    /// The number that the commit will have.
    pub number: u64,
    pub resolver: Resolver,
    pub controls: Controls,
    pub plan: &'a mut StagingPlan,
    pub outcome: Outcome,
    pub row_changes: BTreeMap<String, Box<Change>>,
    pub twins: Twins,
    /// Content that records have read, and that the store is known to hold.
    pub present: HashSet<Hash>,
    pub sums: LetterSums,
}

/// The labels of every version replaced over `span`; where there is none, those of the closest
/// version, so that a gap in a secret's history does not publish it.
pub fn inheritance(timeline: &Timeline, span: Span) -> Inherited {
    let mut replaced: Vec<_> = timeline.overlapping(span).filter_map(|s| s.version()).collect();
    if replaced.is_empty() {
        replaced.extend(timeline.closest(span.from));
    }
    inherited_from(&replaced)
}

pub fn inherited_from(replaced: &[&Arc<Entry>]) -> Inherited {
    Inherited {
        parent: replaced.first().and_then(|entry| entry.parent.clone()),
        labels: replaced.iter().flat_map(|entry| entry.labels.iter().cloned()).collect(),
        aliases: replaced.first().map(|entry| entry.aliases.clone()).unwrap_or_default(),
    }
}

impl Stager<'_> {
    pub fn tally(&mut self, wrote: bool) {
        self.outcome.items += 1;
        self.outcome.wrote += usize::from(wrote);
    }

    /// The id of the content in force at each address.
    pub fn contents_at(&self, addresses: &[Address], valid: Instant) -> Result<Vec<Option<u64>>> {
        let content = |address| {
            let version = self.resolver.staged_version(self.log.tables(), address, valid)?;
            Ok(version.and_then(|entry| entry.content))
        };
        addresses.iter().map(content).collect()
    }

    /// Counts one address, from content ids. `at_hand` is the new content, if the caller has it.
    /// Only `across_loads` is a new text looked at for having nothing to do with the old.
    pub fn count(
        &self,
        change: &mut Change,
        address: &Address,
        (old, new): (Option<u64>, Option<u64>),
        at_hand: Option<&Content>,
        across_loads: bool,
    ) -> Result<bool> {
        let read = |id| Ok::<_, Error>(self.log.tables().content(id)?.1);
        match (old, new, at_hand) {
            _ if old == new => return Ok(false),
            (None, ..) => {
                change.added.push(address);
                if let Some((_, labels)) = self.controls.erasures.get(address)
                    && self
                        .plan
                        .sight
                        .as_ref()
                        .map_or(Ok(true), |it| it.may_see(address, labels))?
                {
                    change.revived.push(address.clone());
                }
            }
            (Some(_), None, _) => change.removed.push(address),
            (Some(old), Some(new), _) if !across_loads && self.sums.differ(old, new) => {
                change.changed.push(address);
            }
            (Some(old), _, Some(new)) => {
                return Ok(change.replace(address, &read(old)?, new, across_loads));
            }
            (Some(old), Some(new), None) => {
                return Ok(change.replace(address, &read(old)?, &read(new)?, across_loads));
            }
        }
        Ok(old.is_some())
    }
}
