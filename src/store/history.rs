//! What a view holds, across valid time: its sources, their editions, an address's revisions.

use serde::Serialize;

use super::{
    Version, View,
    entry::{EditionEntry, Stated},
};
use crate::model::{Address, End, Instant, Passage, Result, Span};

/// One assertion about an address, and where it still holds.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Revision {
    /// The version as asserted, with the span that its loader stated. None for a repeal.
    pub passage: Option<Passage>,
    pub valid_from: Instant,
    pub published: Instant,
    pub recorded: Instant,
    pub commit: u64,
    /// Where it is in force in the view. Empty once it has been wholly replaced.
    #[serde(skip)]
    pub holds: Vec<Span>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct EditionSummary {
    pub edition: Option<String>,
    pub effective: Instant,
    pub published: Instant,
    pub commit: u64,
    pub partial: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct SourceSummary {
    pub source: String,
    /// How many passages are in force.
    pub passages: usize,
    pub editions: Vec<EditionSummary>,
}

impl View {
    /// Every visible assertion about `address` itself, by valid time and then load order.
    pub(crate) fn revisions(&self, address: &Address) -> Result<Vec<Revision>> {
        let editions = self.resolver().editions(self.tables(), address.source())?;
        let mut holding = std::collections::BTreeMap::<u64, Vec<Span>>::new();
        for (span, entry) in self.timeline(address)?.versions() {
            holding.entry(entry.stamp.position).or_default().push(span);
        }
        let mut revisions = Vec::new();
        for entry in self.resolver().entries(self.tables(), address)?.iter() {
            let span = match entry.stated {
                Stated::Row(from, End::At(to)) => Some(Span::new(from, Some(to))),
                Stated::Row(from, _) => Some(Span::new(from, None)),
                Stated::Edition(position) => {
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
                holds: holding.remove(&entry.stamp.position).unwrap_or_default(),
            });
        }
        revisions.sort_by_key(|revision| revision.valid_from);
        Ok(revisions)
    }

    /// The valid times at which anything visible at or beneath `address` starts or ends.
    pub(crate) fn turning_points(&self, address: &Address) -> Result<Vec<Instant>> {
        let mut times = std::collections::BTreeSet::new();
        for member in self.family(address)? {
            for Version { span, .. } in self.versions(&member)? {
                times.extend([span.from].into_iter().chain(span.end()));
            }
        }
        Ok(times.into_iter().collect())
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

    /// The visible editions of `source`, by effective date and then publication.
    pub(crate) fn editions(&self, source: &str) -> Result<Vec<EditionSummary>> {
        let mut visible = Vec::new();
        for edition in &self.resolver().editions(self.tables(), source)?.all {
            let EditionEntry { stamp, name, effective, partial, labels, .. } = edition;
            if self.may_see(&Address::join(source, ""), labels)? {
                visible.push(EditionSummary {
                    edition: name.clone(),
                    effective: *effective,
                    published: stamp.published,
                    commit: stamp.commit,
                    partial: *partial,
                });
            }
        }
        visible.sort_by_key(|edition| (edition.effective, edition.published));
        Ok(visible)
    }
}
