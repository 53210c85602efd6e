//! Applies assertions in load order, giving an address its timeline.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    own_dates::{self, Entries, stated_in},
    timeline::{Segment, State, Timeline, subtract},
};
use crate::{
    model::{Address, Instant, Span},
    store::log::{EditionEntry, Entry, StatedBy},
};

/// The editions of one source, in load order.
pub struct Editions {
    pub all: Vec<EditionEntry>,
    /// For each, where no whole edition loaded before it beats it.
    wins: Vec<Vec<Span>>,
    /// All are whole and even, so each paints at most one span.
    pub are_plain: bool,
    pub have_own_dates: bool,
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
        let are_plain = all.iter().all(|edition| !edition.partial && edition.is_even());
        let have_own_dates = all.iter().any(|edition| edition.own_dates);
        Self { wins: wins.collect(), are_plain, have_own_dates, all }
    }

    /// Without those that omit an address, if any do.
    fn about(&self, (entries, address): &(Entries, Address)) -> Option<Self> {
        let speaks =
            |it: &&EditionEntry| !it.may_omit(address.key()) || !stated_in(entries, it).is_empty();
        let any_omits = !self.all.iter().all(|it| speaks(&it));
        any_omits.then(|| Self::new(self.all.iter().filter(speaks).cloned().collect()))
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
    parents: BTreeSet<String>,
    timeline: Timeline,
    /// The partial editions so far that name it.
    partials: Vec<&'a EditionEntry>,
}

impl<'a> Member<'a> {
    /// `strokes` are what the edition says of it, each over the ones before.
    fn apply_edition(
        &mut self,
        edition: &'a EditionEntry,
        wins: &[Span],
        strokes: &[(Span, State)],
    ) {
        let rivals = self.partials.iter().filter(|old| beats(old, edition));
        let in_force = Span::new(edition.effective, edition.valid_to);
        let by_row = |segment: &Segment| match &segment.state {
            State::Version(entry) => entry.is_row(),
            State::Repealed => true,
            State::Dormant(..) | State::Absent => false,
        };
        let by_partial = |entry: &Arc<Entry>| {
            let mut partials = self.partials.iter().filter(|_| !edition.partial);
            partials.any(|it| entry.stated == StatedBy::Edition(it.stamp.position))
        };
        let is_spared =
            |segment: &Segment| by_row(segment) || segment.version().is_some_and(by_partial);
        for span in subtract(wins.to_vec(), rivals.map(|old| reach(old))) {
            for (own, state) in strokes {
                let span = span.intersect(in_force).intersect(*own);
                match edition.rereads {
                    true => drop(self.timeline.paint_around(span, state, is_spared)),
                    false => self.timeline.paint(span, state.clone()),
                }
            }
            for lapsed in span.without(in_force) {
                self.timeline.paint_around(lapsed, &State::Absent, by_row);
            }
        }
        if edition.partial {
            self.partials.push(edition);
        }
    }
}

/// What `edition` says of one member of a lineage. Nothing if it is partial and leaves that out.
fn strokes(
    (lineage, index): (&[(Entries, Address)], usize),
    edition: &EditionEntry,
    editions: &Editions,
) -> Vec<(Span, State)> {
    let (always, mut awake) = (Span::new(Instant::MIN, None), Vec::new());
    let mut dormant = Vec::new();
    for entry in stated_in(&lineage[index].0, edition) {
        let mut span = always;
        if editions.have_own_dates {
            let force = own_dates::of(entry, (lineage, index), edition, &editions.all);
            span = force.span();
            dormant.push((always, State::Dormant(entry.clone(), Arc::new(force))));
        }
        awake.push((span, State::Version(entry.clone())));
    }
    if awake.is_empty() && !edition.partial {
        awake.push((always, State::Absent));
    }
    dormant.into_iter().chain(awake).collect()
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
    let narrowed = editions.about(&lineage[0]);
    let editions = narrowed.as_ref().unwrap_or(editions);
    let mut rows = Vec::new();
    let mut family = Vec::new();
    for (index, (entries, address)) in lineage.iter().enumerate() {
        rows.extend(entries.iter().filter_map(|entry| match entry.stated {
            StatedBy::Row(from, end) => Some((index, from, end, entry.clone())),
            StatedBy::Edition(_) => None,
        }));
        let parents = entries.iter().filter_map(|entry| entry.parent.clone()).collect();
        let (timeline, partials) = Default::default();
        family.push(Member { address: address.clone(), parents, timeline, partials });
    }
    rows.sort_by_key(|(.., entry)| entry.stamp.position);

    let mut waiting = editions.all.iter().zip(&editions.wins).peekable();
    let mut editions_before = |position: u64, family: &mut [_]| {
        while let Some((edition, wins)) =
            waiting.next_if(|(edition, _)| edition.stamp.position < position)
        {
            for (index, member) in family.iter_mut().enumerate() {
                let strokes = strokes((&lineage, index), edition, editions);
                if !strokes.is_empty() {
                    Member::apply_edition(member, edition, wins, &strokes);
                }
            }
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
