//! One page of the feed: the next addresses that read differently, in the order of their bytes.

use std::{collections::BTreeSet, ops::Bound, sync::Arc};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    candidates::{self, Candidates, stored_address},
    cursor::{Cursor, Standpoint, Stretch},
};
use crate::{
    model::{Address, Passage, Result},
    store::{
        disk::{Table, decode},
        log::Control,
        read::view::{Version, View},
    },
};

/// How many candidates are fetched at a time.
const CANDIDATES_AT_ONCE: usize = 1024;

/// What happened at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChangeKind {
    /// A passage came into force, or into the reader's sight. Add it.
    Started,
    /// Its content, parent or labels differ. Replace it.
    Changed,
    /// It is no longer in force, or no longer in the reader's sight. Drop it.
    Ended,
    /// Its whole history has been erased. Drop it, and every copy of it.
    Erased,
}

/// One entry of the change feed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PassageChange {
    /// What happened.
    pub kind: ChangeKind,
    /// Where.
    pub address: Address,
    /// What is there now, without the paragraphs beneath it. Null if it ended or was erased.
    pub passage: Option<Passage>,
}

/// Compares one stretch of a copy with the view that it is to match.
struct Comparison<'a> {
    present: &'a View,
    within: Option<&'a Address>,
    before: Option<(Standpoint, View)>,
    after: (Standpoint, &'a View),
    erased: BTreeSet<Address>,
    candidates: Candidates,
}

impl<'a> Comparison<'a> {
    fn new(
        present: &'a View,
        within: Option<&'a Address>,
        seen: Option<Standpoint>,
        after: (Standpoint, &'a View),
    ) -> Result<Self> {
        let mut comparison = Self {
            present,
            within,
            before: None,
            after,
            erased: BTreeSet::new(),
            candidates: None,
        };
        if let Some(seen) = seen {
            let before = seen.view(present)?;
            comparison.candidates = candidates::between((seen, &before), after)?;
            comparison.erased = comparison.erased_since(seen, &before)?;
            comparison.before = Some((seen, before));
        }
        if let Some(within) = within.filter(|_| comparison.candidates.is_none()) {
            comparison.candidates = Some(Arc::new(present.family(within)?.into_iter().collect()));
        }
        Ok(comparison)
    }

    /// The erased addresses of which the reader could have had a version. No view shows them now.
    fn erased_since(&self, seen: Standpoint, before: &View) -> Result<BTreeSet<Address>> {
        let mut erased = BTreeSet::new();
        if !self.present.has_erased_since(seen.access) {
            return Ok(erased);
        }
        let judges = if seen.is_proven { vec![before] } else { vec![before, self.present] };
        for pair in self.present.tables().scan(Table::Controls, &[]) {
            let (commit, Control::Erase(erasure)) = decode::<(u64, Control)>(&pair?.1)? else {
                continue;
            };
            for group in erasure.groups().into_iter().filter(|_| commit > seen.access) {
                let may_see = |view: &&View| {
                    view.scope().access.allows(&group.labels)
                        && !view.restricted().any(|it| group.beneath.contains(it))
                };
                if group.commit <= seen.commit && judges.iter().all(may_see) {
                    erased.extend(group.addresses);
                }
            }
        }
        // What lay beneath what has gone with the rest, so the source is all that can be told.
        erased.retain(|it| self.within.is_none_or(|within| within.source() == it.source()));
        Ok(erased)
    }

    /// The next few addresses to compare. Empty when there are no more.
    fn addresses_after(&self, done: Option<&Address>) -> Result<BTreeSet<Address>> {
        let rest = (done.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded);
        let mut next: BTreeSet<Address> = match &self.candidates {
            Some(all) => all.range::<Address, _>(rest).take(CANDIDATES_AT_ONCE).cloned().collect(),
            None => {
                let done = done.map(|it| it.as_str().as_bytes());
                let page = self.present.tables().after(Table::Histories, done)?;
                page.iter().map(|(key, _)| stored_address(key)).collect::<Result<_>>()?
            }
        };
        let last = next.last().cloned();
        let erased = self.erased.range::<Address, _>(rest);
        next.extend(erased.take_while(|it| last.as_ref().is_none_or(|last| *it < last)).cloned());
        // Damage could send a walk back to where it began, for ever.
        next.retain(|it| Some(it) > done);
        Ok(next)
    }

    fn shown(&self, view: &View, at: Standpoint, address: &Address) -> Result<Option<Version>> {
        let Some(version) = view.version(address, at.valid)? else { return Ok(None) };
        if let Some(within) = self.within
            && !view.lies_at_or_beneath(address, within)?
        {
            return Ok(None);
        }
        // Naming a commit must not show a reader what has been hidden from them since.
        let may_know = at.is_proven || self.present.may_see(address, &version.entry.labels)?;
        Ok(may_know.then_some(version))
    }

    fn changes_at(&self, address: &Address) -> Result<Vec<PassageChange>> {
        let change = |kind, passage| PassageChange { kind, address: address.clone(), passage };
        let (to, after) = self.after;
        let mut changes = Vec::new();
        if self.erased.contains(address) {
            changes.push(change(ChangeKind::Erased, None));
        }
        let old = match &self.before {
            Some((from, before)) => self.shown(before, *from, address)?.map(|it| (it, before)),
            None => None,
        };
        match (old, self.shown(after, to, address)?) {
            (None, None) => {}
            (Some(_), None) => changes.push(change(ChangeKind::Ended, None)),
            (None, Some(new)) => {
                changes.push(change(ChangeKind::Started, Some(after.passage(&new)?)));
            }
            (Some((old, before)), Some(new)) => {
                let is_same = old.content_id() == new.content_id()
                    && old.entry.parent == new.entry.parent
                    && &old.entry.labels | &before.restrictions(address)?
                        == &new.entry.labels | &after.restrictions(address)?;
                if !is_same {
                    changes.push(change(ChangeKind::Changed, Some(after.passage(&new)?)));
                }
            }
        }
        Ok(changes)
    }
}

/// Some changes, and where the copy stands once they are applied.
pub struct Page {
    pub changes: Vec<PassageChange>,
    pub cursor: Cursor,
    pub more: bool,
    /// The commit that the changes lead to.
    pub commit: u64,
}

impl View {
    /// The changes at up to `limit` addresses that bring a copy at `cursor` towards this view.
    pub(crate) fn changes(&self, cursor: &Cursor, limit: usize) -> Result<Page> {
        let within = cursor.within.clone();
        let (target, mut done, stretches) = match self.unfinished(cursor)? {
            Some((target, done)) => (target, Some(done), &cursor.stretches[1..]),
            None => (Standpoint::of(self), None, &cursor.stretches[..]),
        };
        let after = target.view(self)?;
        let mut changes: Vec<PassageChange> = Vec::new();
        let mut count = 0;
        for stretch in stretches {
            let comparison =
                Comparison::new(self, within.as_ref(), stretch.seen, (target, &after))?;
            let is_inside = |it: &Address| stretch.through.as_ref().is_none_or(|last| it <= last);
            loop {
                let mut addresses = comparison.addresses_after(done.as_ref())?;
                addresses.retain(is_inside);
                for address in &addresses {
                    let found = comparison.changes_at(address)?;
                    // A page is cut only at a change that the reader will see, so `more` tells nothing else.
                    if !found.is_empty() && count >= limit.max(1) {
                        let through = changes.last().map(|it| it.address.clone());
                        let is_left = |it: &&Stretch| it.through.is_none() || it.through > through;
                        let mut left = Vec::from_iter(stretches.iter().filter(is_left).cloned());
                        left.insert(0, Stretch { through, seen: Some(target) });
                        let cursor = Cursor { within: within.clone(), stretches: left };
                        return Ok(Page { changes, cursor, more: true, commit: target.commit });
                    }
                    count += usize::from(!found.is_empty());
                    changes.extend(found);
                }
                let Some(last) = addresses.pop_last() else { break };
                done = Some(last);
            }
            done.clone_from(&stretch.through);
        }
        let stretches = vec![Stretch { through: None, seen: Some(target) }];
        let cursor = Cursor { within, stretches };
        Ok(Page { changes, cursor, more: false, commit: target.commit })
    }

    /// The standpoint that earlier pages led towards, and their last address, if it can still be
    /// served. If not, the walk starts again towards this view, and skips what is right already.
    fn unfinished(&self, cursor: &Cursor) -> Result<Option<(Standpoint, Address)>> {
        let Some(Stretch { through: Some(done), seen: Some(target) }) = cursor.stretches.first()
        else {
            return Ok(None);
        };
        let then = target.view(self)?;
        // While anything is restricted, any new row may put an old passage beneath it.
        let same_restrictions = then.all_restrictions() == self.all_restrictions()
            && (self.all_restrictions().is_empty()
                || self.tables().commit(self.scope().access.commit)?.evidence <= target.access);
        let holds = target.commit <= self.pin().commit
            && target.known <= self.scope().known
            && then.scope().access.grants == self.scope().access.grants
            && same_restrictions
            && !self.has_erased_since(target.access);
        Ok(holds.then(|| (*target, done.clone())))
    }
}
