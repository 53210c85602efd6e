//! Document order, from stored parents and load positions. It is never parsed from an address.

use std::collections::{BTreeMap, BTreeSet};

use super::view::{Version, View};
use crate::{
    model::{Address, Instant, Result},
    store::{
        disk::Table,
        log::{Flags, StatedBy},
    },
};

impl View {
    /// `address` and all beneath it at `valid`, in document order, each with its depth.
    pub(crate) fn outline(
        &self,
        address: &Address,
        valid: Instant,
    ) -> Result<Vec<(usize, Version)>> {
        let versions = match address.paragraph() {
            None => self.in_force(address.source(), valid)?,
            Some(_) => self.subtree(address, valid)?,
        };
        let present: BTreeSet<String> = versions.iter().map(|v| v.address.key().into()).collect();
        let (mut head, mut children) = (None, BTreeMap::<String, Vec<Version>>::new());
        for version in versions {
            // A paragraph whose parent is not there moves up to the top.
            let parent = version.entry.parent.as_deref().filter(|id| present.contains(*id));
            match version.address == *address {
                true => head = Some(version),
                false => children
                    .entry(parent.unwrap_or(address.key()).into())
                    .or_default()
                    .push(version),
            }
        }
        let mut todo = Vec::new();
        let mut outline: Vec<_> = head.map(|version| (0, version)).into_iter().collect();
        let mut next = children.remove(address.key()).map(|siblings| (outline.len(), siblings));
        loop {
            if let Some((depth, siblings)) = next {
                let sorted = self.sorted(siblings, valid)?;
                todo.extend(sorted.into_iter().rev().map(|version| (depth, version)));
            }
            next = match todo.pop() {
                Some((depth, version)) => {
                    let beneath = children.remove(version.address.key());
                    outline.push((depth, version));
                    beneath.map(|siblings| (depth + 1, siblings))
                }
                // Rows loaded apart can make paragraphs each other's parents. None is dropped.
                None => match children.pop_first() {
                    Some((_, siblings)) => Some((0, siblings)),
                    None => return Ok(outline),
                },
            };
        }
    }

    fn subtree(&self, address: &Address, valid: Instant) -> Result<Vec<Version>> {
        let source = address.source();
        let look = |address: &Address| -> Result<_> {
            let (flags, found) = self.flagged_version(address, valid)?;
            let version = found.map(|(span, entry)| self.if_visible(address, span, &entry));
            Ok((version.transpose()?.flatten(), flags.has(Flags::CHILDREN)))
        };
        let (version, has_children) = look(address)?;
        let mut versions = Vec::from_iter(version);
        let mut todo = Vec::from_iter(has_children.then(|| address.key().to_string()));
        let mut passed = BTreeSet::from([address.key().to_string()]);
        while let Some(parent) = todo.pop() {
            for child in self.tables().parts_under(Table::Children, &[source, &parent])? {
                let (version, has_children) = look(&Address::join(source, &child))?;
                if let Some(version) = version.filter(|v| v.entry.parent.as_ref() == Some(&parent))
                    && child != address.key()
                {
                    versions.push(version);
                    todo.extend(has_children.then_some(child));
                } else if has_children
                    && self.waits_beneath(&Address::join(source, &child), &parent, valid)?
                    && passed.insert(child.clone())
                {
                    todo.push(child);
                }
            }
        }
        Ok(versions)
    }

    /// Whether `address` is still to start beneath `parent`, so that a part of it may have started alone.
    fn waits_beneath(&self, address: &Address, parent: &str, valid: Instant) -> Result<bool> {
        if self.resolver().editions(self.tables(), address.source())?.commencements.is_empty() {
            return Ok(false);
        }
        let valid = self.local_time(address.source(), valid)?;
        let timeline = self.timeline(address)?;
        match timeline.stated().find(|(segment, _)| valid < segment.span.to) {
            Some((segment, entry)) if entry.parent.as_deref() == Some(parent) => {
                let waits = segment.version().is_none() || valid < segment.span.from;
                Ok(waits && self.may_see(address, &entry.labels)?)
            }
            _ => Ok(false),
        }
    }

    /// Siblings go as the whole edition in force has them. One that a partial edition adds follows
    /// its neighbour there, and any other comes last, in the order first loaded.
    fn sorted(&self, mut siblings: Vec<Version>, valid: Instant) -> Result<Vec<Version>> {
        let [first, _, ..] = siblings.as_slice() else { return Ok(siblings) };
        let editions = self.resolver().editions(self.tables(), first.address.source())?;
        let valid = self.local_time(first.address.source(), valid)?;
        // Before the first edition, an early provision reads as in that one.
        let first = editions
            .all
            .iter()
            .map(|it| it.effective)
            .min()
            .filter(|_| !editions.commencements.is_empty());
        let governing = editions.governing(first.map_or(valid, |first| first.max(valid)));
        let whole = governing.map(|found| StatedBy::Edition(found.stamp.position));
        siblings.sort_by_key(|version| version.entry.stamp.position);
        let is_of_whole = |version: &Version| Some(version.entry.stated) == whole;
        let is_omitted = |version: &Version| {
            !is_of_whole(version) && governing.is_some_and(|it| it.may_omit(version.address.key()))
        };
        let any_is_omitted = siblings.iter().any(is_omitted);
        let (mut places, mut histories) = (Vec::new(), Vec::new());
        for version in &siblings {
            // Its past is long, and places it only beside one that the edition omits.
            let entries = match is_of_whole(version) && !any_is_omitted {
                true => Default::default(),
                false => self.resolver().entries(self.tables(), &version.address)?,
            };
            let own = Some(&version.entry).filter(|entry| Some(entry.stated) == whole);
            let stated = own.or_else(|| entries.iter().find(|entry| Some(entry.stated) == whole));
            let loaded = entries.first().map_or(0, |entry| entry.stamp.position);
            places.push((stated.map(|entry| entry.stamp.position), loaded));
            histories.push(entries);
        }
        let key = |index: usize| {
            let (stated, loaded) = places[index];
            let version = &siblings[index];
            let neighbour = |other: usize| {
                let together = siblings[other].entry.stated == version.entry.stated;
                together.then_some(places[other].0)
            };
            let own = version.entry.stamp.position;
            if let Some(position) = stated {
                (position, 1, own)
            } else if governing.is_some_and(|it| it.may_omit(version.address.key())) {
                // It goes before whatever follows it in the last edition to have it.
                let last =
                    histories[index].iter().rfind(|it| !it.is_row()).unwrap_or(&version.entry);
                let own = last.stamp.position;
                let later = places.iter().zip(&histories).filter_map(|((stated, _), history)| {
                    let there = history.iter().find(|it| it.stated == last.stated)?.stamp.position;
                    Some((there, stated.filter(|_| there > own)?))
                });
                later.min().map_or((u64::MAX, 1, own), |(_, next)| (next, 0, own))
            } else if whole.is_none() || version.entry.is_row() {
                (u64::MAX, 1, loaded)
            } else if let Some(before) = (0..index).rev().map_while(neighbour).flatten().next() {
                (before, 2, own)
            } else {
                let after = (index..siblings.len()).map_while(neighbour).flatten().next();
                after.map_or((u64::MAX, 1, loaded), |after| (after, 0, own))
            }
        };
        let keys: Vec<_> = (0..siblings.len()).map(key).collect();
        // Each that a notice has put after a sibling, in the order in which they were put.
        let placed = histories
            .iter()
            .zip(&siblings)
            .zip(&places)
            .filter(|(_, (stated, _))| stated.is_none());
        let mut placed = Vec::from_iter(placed.filter_map(|((history, version), _)| {
            let earlier =
                history.iter().filter(|it| it.stamp.position <= version.entry.stamp.position);
            let entry = earlier.rev().find(|it| it.after.is_some())?;
            Some((entry.stamp.position, version.address.clone(), entry.after.clone()?))
        }));
        placed.sort();
        let mut keyed: Vec<_> = keys.into_iter().zip(siblings).collect();
        keyed.sort_by_key(|(key, _)| *key);
        let mut sorted = Vec::from_iter(keyed.into_iter().map(|(_, version)| version));
        for (_, address, after) in placed {
            let Some(from) = sorted.iter().position(|it| it.address == address) else { continue };
            let version = sorted.remove(from);
            let to = sorted.iter().position(|it| it.address.key() == after).map(|it| it + 1);
            sorted.insert(to.or(after.is_empty().then_some(0)).unwrap_or(from), version);
        }
        Ok(sorted)
    }
}
