//! What a view holds, across valid time: its sources, their editions, an address's revisions.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    editions::EditionSummary,
    view::{Version, View},
};
use crate::{
    model::{Address, End, Instant, Moment, Passage, Result, Span},
    store::log::StatedBy,
};

/// One assertion about an address, and where it still holds.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Revision {
    /// The version as asserted, with the span that its loader stated. None for a repeal.
    pub passage: Option<Passage>,
    pub valid_from: Instant,
    pub published: Instant,
    pub recorded: Instant,
    pub commit: u64,
    /// Whether it is a version that later loads have left in force anywhere.
    pub stands: bool,
}

/// A stretch of valid time over which an address and all beneath it keep one wording.
pub(crate) struct Period {
    pub span: Span,
    /// Empty where nothing is in force.
    pub passages: Vec<Passage>,
    /// The names of the editions that stated this wording.
    pub editions: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SourceSummary {
    pub source: String,
    /// How many passages are in force.
    pub passages: usize,
    pub editions: Vec<EditionSummary>,
}

impl View {
    /// Every visible assertion about `address` itself, by valid time and then load order.
    pub(crate) fn revisions(&self, address: &Address) -> Result<Vec<Revision>> {
        let editions = self.resolver().editions(self.tables(), address.source())?;
        let timeline = self.timeline(address)?;
        let standing: BTreeSet<_> = timeline.versions().map(|(_, e)| e.stamp.position).collect();
        let mut revisions = Vec::new();
        for entry in self.resolver().entries(self.tables(), address)?.iter() {
            let span = match entry.stated {
                StatedBy::Row(from, End::At(to)) => Some(Span::new(from, Some(to))),
                StatedBy::Row(from, _) => Some(Span::new(from, None)),
                StatedBy::Edition(position) => {
                    let edition = editions.all.iter().find(|e| e.stamp.position == position);
                    edition.map(|edition| Span::new(edition.effective, edition.valid_to))
                }
            };
            let Some(span) = span else { continue };
            let Some(version) = self.if_visible(address, span, entry)? else { continue };
            revisions.push(Revision {
                passage: (!entry.is_repeal()).then(|| self.passage(&version)).transpose()?,
                valid_from: span.from,
                published: entry.stamp.published,
                recorded: entry.stamp.recorded,
                commit: entry.stamp.commit,
                stands: standing.contains(&entry.stamp.position),
            });
        }
        revisions.sort_by_key(|revision| revision.valid_from);
        Ok(revisions)
    }

    /// When each visible assertion at or beneath `address` was published, and its commit.
    pub(crate) fn publications(&self, address: &Address) -> Result<BTreeSet<(Instant, u64)>> {
        let editions = self.editions(address.source())?;
        let mut times = BTreeSet::from_iter(editions.iter().map(|it| (it.published, it.commit)));
        for member in self.family(address)? {
            times.extend(self.revisions(&member)?.iter().map(|it| (it.published, it.commit)));
        }
        Ok(times)
    }

    /// Whether a loader gave `published`, one of `publications`. If not, it is the time of a load.
    pub(crate) fn is_dated(
        &self,
        publications: &BTreeSet<(Instant, u64)>,
        published: Instant,
    ) -> Result<bool> {
        for (_, commit) in publications.range((published, 0)..=(published, u64::MAX)) {
            if self.tables().commit(*commit)?.recorded != published {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// How `address` and all beneath it read along valid time.
    pub(crate) fn periods(&self, address: &Address) -> Result<Vec<Period>> {
        // Uneven timelines are read once for each edition, and may not fit the shared memory.
        let view = if address.paragraph().is_none() { &self.remembering() } else { self };
        let mut times = BTreeSet::new();
        for member in self.family(address)? {
            for Version { span, .. } in self.versions(&member)? {
                times.extend([span.from].into_iter().chain(span.end()));
            }
        }
        let mut periods: Vec<Period> = Vec::new();
        for time in times {
            let passages = view.read(address, self.valid_time(Moment::Exact(time)))?;
            let mut named = Vec::from_iter(passages.iter().filter_map(|it| it.edition.as_ref()));
            named.dedup();
            let named = Vec::from_iter(named.into_iter().cloned());
            let before = periods.last().map_or(&[][..], |period| &period.passages);
            if !Passage::all_say_the_same(before, &passages) {
                periods.last_mut().into_iter().for_each(|period| period.span.to = time);
                periods.push(Period {
                    span: Span::new(time, None),
                    passages,
                    editions: Vec::new(),
                });
            }
            if let Some(Period { editions, .. }) = periods.last_mut() {
                for name in named {
                    editions.extend((!editions.contains(&name)).then_some(name));
                }
            }
        }
        Ok(periods)
    }

    /// The sources with anything visible, at any valid time.
    pub(crate) fn sources(&self, valid: Instant) -> Result<Vec<SourceSummary>> {
        let mut summaries = Vec::new();
        for source in self.tables().sources()? {
            if self.shows(&Address::join(&source, ""))? {
                let passages = self.in_force(&source, valid)?.len();
                summaries.push(SourceSummary {
                    passages,
                    editions: self.editions(&source)?,
                    source,
                });
            }
        }
        Ok(summaries)
    }
}
