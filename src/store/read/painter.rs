//! Applies assertions in load order, giving an address its timeline.

use std::{collections::BTreeSet, sync::Arc};

use super::timeline::{Segment, State, Timeline, subtract};
use crate::{
    model::{Address, Instant, Span},
    store::log::{EditionEntry, Entry, StatedBy},
};

/// The assertions of one view about one address, in load order.
pub type Entries = Arc<Vec<Arc<Entry>>>;

/// The editions of one source, in load order.
pub struct Editions {
    pub all: Vec<EditionEntry>,
    /// For each, where no whole edition loaded before it beats it.
    wins: Vec<Vec<Span>>,
    /// None is partial and none lapses, so each paints at most one span.
    pub are_plain: bool,
}

fn beats(one: &EditionEntry, other: &EditionEntry) -> bool {
    let later = one.dated && other.dated && one.stamp.published > other.stamp.published;
    one.effective > other.effective || (one.effective == other.effective && later)
}

/// Where an edition outranks others. A whole one that has lapsed still keeps older ones out.
fn reach(edition: &EditionEntry) -> Span {
    Span::new(edition.effective, edition.valid_to.filter(|_| edition.partial))
}

impl Editions {
    pub fn new(all: Vec<EditionEntry>) -> Self {
        let wins = all.iter().enumerate().map(|(index, edition)| {
            let rivals = all[..index].iter().filter(|old| !old.partial && beats(old, edition));
            subtract(vec![reach(edition)], rivals.map(reach))
        });
        let are_plain = all.iter().all(|edition| !edition.partial && edition.valid_to.is_none());
        Self { wins: wins.collect(), are_plain, all }
    }

    pub fn winning(&self) -> impl Iterator<Item = (&EditionEntry, Span)> {
        self.all
            .iter()
            .zip(&self.wins)
            .filter_map(|(edition, wins)| Some((edition, *wins.first()?)))
    }

    /// The whole edition that wins at `valid`.
    pub fn governing(&self, valid: Instant) -> Option<&EditionEntry> {
        let latest_first = self.all.iter().zip(&self.wins).rev();
        let mut whole = latest_first.filter(|(edition, _)| !edition.partial);
        let wins = |spans: &[Span]| spans.iter().any(|span| span.contains(valid));
        whole.find(|(_, spans)| wins(spans)).map(|(edition, _)| edition)
    }
}

/// An address whose timeline is being worked out.
struct Member<'a> {
    address: Address,
    entries: Entries,
    parents: BTreeSet<String>,
    timeline: Timeline,
    /// The partial editions so far that name it.
    partials: Vec<&'a EditionEntry>,
}

impl<'a> Member<'a> {
    fn apply_edition(&mut self, edition: &'a EditionEntry, wins: &[Span]) {
        let position = edition.stamp.position;
        let next = self.entries.partition_point(|entry| entry.stamp.position < position);
        let state = match self.entries.get(next) {
            Some(entry) if entry.stated == StatedBy::Edition(position) => {
                State::Version(entry.clone())
            }
            _ if edition.partial => return,
            _ => State::Absent,
        };
        let rivals = self.partials.iter().filter(|old| beats(old, edition));
        let in_force = Span::new(edition.effective, edition.valid_to);
        let by_row = |segment: &Segment| match &segment.state {
            State::Version(entry) => entry.is_row(),
            State::Repealed => true,
            State::Absent => false,
        };
        for span in subtract(wins.to_vec(), rivals.map(|old| reach(old))) {
            self.timeline.paint(span.intersect(in_force), state.clone());
            for lapsed in span.without(in_force) {
                self.timeline.paint_around(lapsed, &State::Absent, by_row);
            }
        }
        if edition.partial {
            self.partials.push(edition);
        }
    }
}

/// Carries a repeal from `family[top]` down to the members beneath it.
fn cascade(family: &mut [Member], top: usize, span: Span) {
    if family[top].address.paragraph().is_none() {
        for member in family.iter_mut() {
            member.timeline.paint(span, State::Repealed);
        }
        return;
    }
    let (mut todo, mut done) = (vec![(top, span)], BTreeSet::new());
    while let Some((index, span)) = todo.pop() {
        if !done.insert((index, span.from, span.to)) {
            continue;
        }
        let parent = family[index].address.key().to_string();
        let elsewhere = |segment: &Segment| {
            segment.version().is_some_and(|entry| entry.parent.as_ref() != Some(&parent))
        };
        for (index, child) in family.iter_mut().enumerate() {
            if child.parents.contains(&parent) {
                let painted = child.timeline.paint_around(span, &State::Repealed, elsewhere);
                todo.extend(painted.into_iter().map(|span| (index, span)));
            }
        }
    }
}

/// The timeline of the first of `lineage`. The rest are what it has lain beneath.
pub fn paint(lineage: Vec<(Entries, Address)>, editions: &Editions) -> Timeline {
    let mut rows = Vec::new();
    let mut family = Vec::new();
    for (index, (entries, address)) in lineage.into_iter().enumerate() {
        rows.extend(entries.iter().filter_map(|entry| match entry.stated {
            StatedBy::Row(from, end) => Some((index, from, end, entry.clone())),
            StatedBy::Edition(_) => None,
        }));
        let parents = entries.iter().filter_map(|entry| entry.parent.clone()).collect();
        let (timeline, partials) = Default::default();
        family.push(Member { address, entries, parents, timeline, partials });
    }
    rows.sort_by_key(|(.., entry)| entry.stamp.position);

    let mut waiting = editions.all.iter().zip(&editions.wins).peekable();
    let mut editions_before = |position: u64, family: &mut [_]| {
        while let Some((edition, wins)) =
            waiting.next_if(|(edition, _)| edition.stamp.position < position)
        {
            family.iter_mut().for_each(|member| Member::apply_edition(member, edition, wins));
        }
    };
    for (index, from, end, entry) in rows {
        editions_before(entry.stamp.position, &mut family);
        let span = family[index].timeline.apply_row(from, end, &entry);
        if entry.is_repeal() && index > 0 {
            cascade(&mut family, index, span);
        }
    }
    editions_before(u64::MAX, &mut family);
    family.swap_remove(0).timeline
}
