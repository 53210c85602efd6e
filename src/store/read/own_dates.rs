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

/// The dates of `entry`, which `edition` states of `lineage[index]`. `commenced` is a place in the
/// lineage, and the position of the record that gave that provision a start.
pub fn of(
    entry: &Entry,
    (lineage, index): (&[(Entries, Address)], usize),
    (edition, all): (&EditionEntry, &[EditionEntry]),
    commenced: Option<(usize, u64)>,
) -> Force {
    let is_pending = |force: &Force| force.status.as_deref() == Some(Force::PENDING);
    let mut force = Force::default();
    let mut next = Some((entry, index));
    let mut is_started = false;
    // Parents may form a circle.
    for _ in lineage {
        let Some((entry, at)) = next else { break };
        let stated = entry.force.as_deref().cloned();
        let is_stated = stated.is_some();
        let mut own = stated.unwrap_or_else(|| carried(&lineage[at].0, edition, all));
        if let Some((top, position)) = commenced {
            is_started |= at == top;
            // What waits with the provision starts with it.
            if is_pending(&own) && (is_started || lineage[top].1.paragraph().is_none()) {
                own.status = None;
                force.status.take_if(|status| status == Force::PENDING);
            }
            // A file loaded since has the last word on the provision's own start.
            let is_restated = at == top && is_stated && edition.stamp.position > position;
            // Several texts of one provision follow each other by their dates.
            let is_alone = stated_in(&lineage[at].0, edition).len() == 1;
            own.from.take_if(|_| is_started && is_alone && !is_restated);
        }
        force = force.within(&own);
        let parent = lineage.iter().position(|(_, it)| Some(it.key()) == entry.parent.as_deref());
        // Beneath a parent with several texts, each paragraph states all its dates.
        next = parent.and_then(|at| match stated_in(&lineage[at].0, edition) {
            [only] => Some((&**only, at)),
            _ => None,
        });
    }
    force
}
