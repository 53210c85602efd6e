//! What a view knows will change after its valid time.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    timeline::State,
    view::{Version, View},
};
use crate::{
    model::{Address, Force, Instant, Result},
    store::disk::Table,
};

/// What happens to one source at one time.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Upcoming {
    /// The editions, or the notices and instructions, that bring the new wording.
    pub editions: BTreeSet<String>,
    /// What comes into force.
    pub added: Vec<Address>,
    /// What takes other wording or data.
    pub changed: Vec<Address>,
    /// What ceases to be in force.
    pub removed: Vec<Address>,
}

#[derive(Default)]
pub(crate) struct Outlook {
    /// By time and source. No time is for what is to start on a day that has not been fixed.
    pub changes: BTreeMap<(Option<Instant>, String), Upcoming>,
    /// If there are changes: the parameters that pin any wording, now or later.
    pub parameters: Vec<Address>,
}

impl View {
    /// The changes to `within`, or else to every source. Parameters are listed from all.
    pub(crate) fn outlook(&self, within: Option<&Address>) -> Result<Outlook> {
        let mut outlook = Outlook::default();
        let addresses = match within {
            Some(address) => self.family(address)?,
            None => self.may_turn()?,
        };
        for address in addresses {
            let (versions, now) = self.versions_from_now(&address)?;
            self.note_changes(&address, &versions, now, &mut outlook)?;
        }
        if outlook.changes.is_empty() {
            return Ok(outlook);
        }
        for address in self.tables().parts_under(Table::Mentions, &["parameter"])? {
            let address = Address::stored(&address);
            let versions = self.versions_from_now(&address)?.0;
            if versions.iter().any(|it| !it.entry.derived_from.is_empty()) {
                outlook.parameters.push(address);
            }
        }
        Ok(outlook)
    }

    /// The versions that have not ended, and the instant at which their source is read.
    fn versions_from_now(&self, address: &Address) -> Result<(Vec<Version>, Instant)> {
        let now = self.local_time(address.source(), self.valid())?;
        let mut versions = self.versions(address)?;
        versions.retain(|it| it.span.to > now);
        Ok((versions, now))
    }

    /// Every address at which something may start or end after the valid time.
    fn may_turn(&self) -> Result<Vec<Address>> {
        let tables = self.tables();
        // A day starts earlier in some zones.
        let earliest = match self.has_zones() && self.valid().is_day() {
            true => self.valid().previous().start_of_day(),
            false => self.valid(),
        };
        // Only what lay ahead when it was loaded is filed as a turning point.
        let sources = if earliest >= tables.commit(self.last_evidence())?.recorded {
            let mut turning = BTreeSet::new();
            tables.turning_between(earliest, Instant::MAX, &mut turning)?;
            BTreeSet::from_iter(turning.iter().map(|it| it.source().to_string()))
        } else {
            BTreeSet::from_iter(tables.sources()?)
        };
        let families = sources.iter().map(|source| self.family(&Address::join(source, "")));
        Ok(families.collect::<Result<Vec<_>>>()?.concat())
    }

    fn note_changes(
        &self,
        address: &Address,
        versions: &[Version],
        now: Instant,
        outlook: &mut Outlook,
    ) -> Result<()> {
        let key = |at| (at, address.source().to_string());
        for (index, version) in versions.iter().enumerate() {
            let span = version.span;
            let before =
                index.checked_sub(1).map(|it| &versions[it]).filter(|it| it.span.to == span.from);
            if span.from > now && !before.map_or(Ok(false), |it| self.say_the_same(it, version))? {
                let change = outlook.changes.entry(key(Some(span.from))).or_default();
                change.editions.extend(version.entry.edition.clone());
                let list = if before.is_some() { &mut change.changed } else { &mut change.added };
                list.push(address.clone());
            }
            let next = versions.get(index + 1).map(|it| it.span.from);
            if let Some(end) = span.end().filter(|end| Some(*end) != next) {
                outlook.changes.entry(key(Some(end))).or_default().removed.push(address.clone());
            }
        }
        if let Some((segment, entry)) = self.timeline(address)?.stated().last()
            && let State::Dormant(_, force) = &segment.state
            && force.status.as_deref() == Some(Force::PENDING)
            && segment.span.end().is_none()
            && self.may_see(address, &entry.labels)?
        {
            outlook.changes.entry(key(None)).or_default().added.push(address.clone());
        }
        Ok(())
    }

    fn say_the_same(&self, one: &Version, other: &Version) -> Result<bool> {
        let content = |version: &Version| self.content(version.content_id()).map(|it| it.1);
        Ok(one.content_id() == other.content_id() || content(one)?.says_the_same(&content(other)?))
    }
}
