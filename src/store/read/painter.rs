//! Applies assertions in load order, giving an address its timeline.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use super::{
    commencements::{Commencements, start_of_life},
    own_dates::{self, Entries, stated_in},
    timeline::{Segment, State, Timeline, subtract},
};
use crate::{
    model::{Address, End, Instant, Span},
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
    pub commencements: Commencements,
    /// How the ids start that any of them may omit.
    omitted: BTreeSet<String>,
    reigns: OnceLock<Timeline>,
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
        let commencements = Commencements::default();
        let omitted = all.iter().flat_map(|edition| edition.omits.iter().cloned()).collect();
        let reigns = OnceLock::new();
        Self {
            wins: wins.collect(),
            are_plain,
            have_own_dates,
            all,
            commencements,
            omitted,
            reigns,
        }
    }

    pub fn may_omit(&self, paragraph: &str) -> bool {
        self.omitted.iter().any(|start| paragraph.starts_with(start))
    }

    /// The timeline of a paragraph that every whole edition states, and that nothing else bears on.
    /// Each version has its edition's stamp.
    pub fn reigns(&self) -> &Timeline {
        self.reigns.get_or_init(|| {
            let mut member = Member::new(Address::stored(""), BTreeSet::new());
            for (edition, wins) in self.all.iter().zip(&self.wins).filter(|(it, _)| !it.partial) {
                let stated = StatedBy::Edition(edition.stamp.position);
                let entry =
                    Entry { stamp: edition.stamp, stated, content: None, traits: Arc::default() };
                let always = Span::new(Instant::MIN, None);
                member.apply_edition(edition, wins, &[(always, State::Version(entry.into()))]);
            }
            member.timeline
        })
    }

    pub fn commenced_by(self, commencements: Commencements) -> Self {
        Self { are_plain: self.are_plain && commencements.is_empty(), commencements, ..self }
    }

    /// As they are for a provision that starts at `early.from`, and whose first text is from `early.to`.
    fn brought_forward(&self, early: Span) -> Self {
        let kept = self.all.iter().filter(|it| !early.contains(it.effective)).cloned();
        let moved = kept.map(|edition| match edition.effective == early.to {
            true => EditionEntry { effective: early.from, ..edition },
            false => edition,
        });
        Self::new(moved.collect())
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
    fn new(address: Address, parents: BTreeSet<String>) -> Self {
        Self { address, parents, timeline: Timeline::default(), partials: Vec::new() }
    }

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
    commenced: Option<(usize, u64)>,
) -> Vec<(Span, State)> {
    let (always, mut awake) = (Span::new(Instant::MIN, None), Vec::new());
    let mut dormant = Vec::new();
    for entry in stated_in(&lineage[index].0, edition) {
        let mut span = always;
        if editions.have_own_dates {
            let force = own_dates::of(entry, (lineage, index), (edition, &editions.all), commenced);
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
pub fn paint(lineage: &[(Entries, Address)], editions: &Editions, postpones: bool) -> Timeline {
    let nearest = editions.commencements.nearest(lineage.iter().map(|(_, address)| address));
    let Some((top, commenced)) = nearest else {
        return paint_stated(lineage, editions, None, None);
    };
    let start = commenced.body.effective;
    let first_text = match lineage[top].1.paragraph() {
        Some(_) => start_of_life(&paint_stated(&lineage[top..=top], editions, None, None), start),
        None => editions.all.iter().map(|it| it.effective).min().or_else(|| {
            start_of_life(&paint_stated(&lineage[..1], editions, None, None), Instant::MIN)
        }),
    };
    let first_text = first_text.unwrap_or(start);
    let early = (start < first_text).then(|| Span::new(start, Some(first_text)));
    let mut timeline =
        paint_stated(lineage, editions, Some((top, commenced.stamp.position)), early);
    if postpones {
        timeline.postpone(Span::new(first_text.min(start), Some(start)));
    }
    timeline
}

/// A row, and where in the log it takes its turn.
struct Turn {
    after: u64,
    member: usize,
    from: Instant,
    end: End,
    entry: Arc<Entry>,
}

/// The rows of a lineage, in the order in which they apply.
fn turns(lineage: &[(Entries, Address)], editions: &Editions, early: Option<Span>) -> Vec<Turn> {
    let mut turns = Vec::new();
    for (member, (entries, _)) in lineage.iter().enumerate() {
        // The earliest start among its amendments so far.
        let mut amended = Instant::MAX;
        for entry in entries.iter() {
            let StatedBy::Row(mut from, end) = entry.stated else { continue };
            if entry.amends() {
                amended = amended.min(from);
            } else if let Some(early) = early.filter(|it| it.to == from && from < amended) {
                from = early.from;
            }
            // A consolidation holds only what has started by its date. An amendment that starts
            // later outlasts it, and so do the corrections of that amendment.
            let outlasted = (amended <= from).then(|| editions.governing(from)).flatten();
            let outlasted = outlasted.filter(|edition| {
                let is_amended_since = |it: &Arc<Entry>| {
                    matches!(it.stated, StatedBy::Row(at, _) if it.amends() && edition.effective < at && at <= from)
                };
                entries.iter().any(is_amended_since)
            });
            let after = entry.stamp.position.max(outlasted.map_or(0, |it| it.stamp.position + 1));
            turns.push(Turn { after, member, from, end, entry: entry.clone() });
        }
    }
    turns.sort_by_key(|turn| (turn.after, turn.entry.stamp.position));
    turns
}

/// `early` runs from a start that comes before the provision's first text, to that text.
fn paint_stated(
    lineage: &[(Entries, Address)],
    editions: &Editions,
    commenced: Option<(usize, u64)>,
    early: Option<Span>,
) -> Timeline {
    let narrowed = editions.about(&lineage[0]);
    let editions = narrowed.as_ref().unwrap_or(editions);
    let moved = early.map(|early| editions.brought_forward(early));
    let editions = moved.as_ref().unwrap_or(editions);
    let mut family = Vec::new();
    for (entries, address) in lineage {
        let parents = entries.iter().filter_map(|entry| entry.parent.clone()).collect();
        family.push(Member::new(address.clone(), parents));
    }

    let mut waiting = editions.all.iter().zip(&editions.wins).peekable();
    let mut editions_before = |position: u64, family: &mut [_]| {
        while let Some((edition, wins)) =
            waiting.next_if(|(edition, _)| edition.stamp.position < position)
        {
            for (index, member) in family.iter_mut().enumerate() {
                let strokes = strokes((lineage, index), edition, editions, commenced);
                if !strokes.is_empty() {
                    Member::apply_edition(member, edition, wins, &strokes);
                }
            }
        }
    };
    for Turn { after, member, from, end, entry } in turns(lineage, editions, early) {
        editions_before(after, &mut family);
        let span = family[member].timeline.apply_row(from, end, &entry);
        if entry.is_repeal() && member > 0 {
            cascade(&mut family, member, span);
        }
    }
    editions_before(u64::MAX, &mut family);
    family.swap_remove(0).timeline
}
