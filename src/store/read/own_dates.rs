//! Which of a provision's own dates apply in an edition: those that the edition states, else those
//! of the last edition before it that states any; within those of all that it lies beneath.

use std::sync::Arc;

use crate::{
    model::{Address, Force},
    store::log::{EditionEntry, Entry, StatedBy},
};

/// The assertions of one view about one address, in load order.
pub type Entries = Arc<Vec<Arc<Entry>>>;

/// What `edition` states of an address. It is more than one text only if each has its own dates.
pub fn stated_in<'a>(entries: &'a [Arc<Entry>], edition: &EditionEntry) -> &'a [Arc<Entry>] {
    let position = edition.stamp.position;
    let rest = &entries[entries.partition_point(|entry| entry.stamp.position < position)..];
    &rest[..rest.iter().take_while(|entry| entry.stated == StatedBy::Edition(position)).count()]
}

/// A status such as `repealed` is no date, and holds for its own edition alone.
fn carried(entries: &[Arc<Entry>], edition: &EditionEntry, all: &[EditionEntry]) -> Force {
    let rank = |it: &EditionEntry| (it.effective, it.stamp.published, it.stamp.position);
    let forces = |it| Vec::from_iter(stated_in(entries, it).iter().flat_map(|it| &it.force));
    let earlier = all.iter().filter(|it| it.own_dates && rank(it) < rank(edition));
    let last = earlier.filter(|it| !forces(it).is_empty()).max_by_key(|it| rank(it));
    let mut dated = last.map(forces).unwrap_or_default();
    dated.retain(|force| force.status.is_none());
    let ends: Option<Vec<_>> = dated.iter().map(|force| force.to).collect();
    Force {
        from: dated.iter().map(|force| force.from).min().flatten(),
        to: ends.and_then(|ends| ends.into_iter().max()),
        status: None,
    }
}

/// The dates of `entry`, which `edition` states of `lineage[index]`.
pub fn of(
    entry: &Entry,
    (lineage, index): (&[(Entries, Address)], usize),
    edition: &EditionEntry,
    all: &[EditionEntry],
) -> Force {
    let (mut force, mut next) = (Force::default(), Some((entry, &lineage[index].0)));
    // Parents may form a circle.
    for _ in lineage {
        let Some((entry, entries)) = next else { break };
        let own = entry.force.as_deref().cloned();
        force = force.within(&own.unwrap_or_else(|| carried(entries, edition, all)));
        let parent = lineage.iter().find(|(_, it)| Some(it.key()) == entry.parent.as_deref());
        // Beneath a parent with several texts, each paragraph states all its dates.
        next = parent.and_then(|(entries, _)| match stated_in(entries, edition) {
            [only] => Some((&**only, entries)),
            _ => None,
        });
    }
    force
}
