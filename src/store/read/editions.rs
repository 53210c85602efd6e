//! Editions by name: listing them, and reading one whether or not it is in force.

use std::{collections::BTreeSet, sync::Arc};

use schemars::JsonSchema;
use serde::Serialize;

use super::{own_dates::stated_in, timeline::State, view::View};
use crate::{
    model::{Address, Edition, Instant, Passage, Result},
    store::log::EditionEntry,
};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct EditionSummary {
    pub edition: Option<String>,
    pub effective: Instant,
    pub published: Instant,
    pub commit: u64,
    pub partial: bool,
}

impl View {
    /// What the edition or rows called `name` stated, and whether that is in force at the view's
    /// valid time.
    pub(crate) fn get_edition(&self, citation: &str, name: &str) -> Result<(Vec<Passage>, bool)> {
        let wanted = name.to_string();
        let alone =
            self.filtered(Arc::new(move |_, _, edition, _| Ok(edition == Some(&wanted)))).waking();
        let Some(address) = alone.resolve(citation, self.valid())?.single(citation)? else {
            return Ok((Vec::new(), false));
        };
        let stated = match alone.find(&address, self.valid())? {
            Some(found) => Some(found),
            None => alone.nearest(&address, self.valid())?.into_iter().next(),
        };
        let mut passages = stated.map(|found| found.passages).unwrap_or_default();
        let mut in_force = !passages.is_empty();
        let valid = self.local_time(address.source(), self.valid())?;
        for passage in &mut passages {
            // Read alone, an edition never ends. Its real end comes from the whole view.
            let versions = self.versions(&passage.address)?;
            let own = versions.iter().rev().find(|v| v.entry.edition.as_deref() == Some(name));
            let rival = versions.iter().find(|version| version.span.contains(passage.valid_from));
            passage.valid_to = own.or(rival).map_or(passage.valid_to, |version| version.span.end());
            in_force &= own.is_some_and(|version| version.span.contains(valid));
        }
        Ok((passages, in_force))
    }

    /// Why `address` is not in force at `valid`, if its own dates are the cause.
    pub(crate) fn dormancy(&self, address: &Address, valid: Instant) -> Result<Option<String>> {
        let valid = self.local_time(address.source(), valid)?;
        Ok(match self.timeline(address)?.at(valid).map(|segment| &segment.state) {
            Some(State::Dormant(entry, force)) if self.may_see(address, &entry.labels)? => {
                Some(format!("{address} {}", force.excuse(valid)))
            }
            _ => None,
        })
    }

    /// Whether the edition that `summary` lists has just the paragraphs of `edition`, all of them visible.
    pub(crate) fn states_the_same(
        &self,
        source: &str,
        summary: &EditionSummary,
        edition: &Edition,
    ) -> Result<bool> {
        let editions = self.resolver().editions(self.tables(), source)?;
        let is_listed = |it: &&EditionEntry| {
            (it.stamp.commit, it.effective, &it.name)
                == (summary.commit, summary.effective, &summary.edition)
        };
        let Some(old) = editions.all.iter().rfind(is_listed) else { return Ok(false) };
        let mut stated = BTreeSet::new();
        for address in self.family(&Address::join(source, ""))? {
            for entry in stated_in(&self.resolver().entries(self.tables(), &address)?, old) {
                if let Some(content) = entry.content
                    && self.may_see(&address, &entry.labels)?
                {
                    stated.insert((address.key().to_string(), self.content(content)?.0));
                }
            }
        }
        Ok(stated
            == edition.paragraphs.iter().map(|it| (it.id.clone(), it.content.hash())).collect())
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
