//! A slow reading of one sentence: a view keeps the assertions recorded by its commit and
//! published by its known time, applies them in load order, and reads the result at its valid
//! time. The model has one cell for each day, and no index or cache.

use std::{collections::BTreeSet, ops::Range};

use crate::{
    AsOf, Batch, Content, Edition, Instant, Paragraph, Reader, Row, Store,
    model::{Commencement, Force, Starting},
};

pub const DAYS: usize = 9;
/// The paragraphs of the one source, in document order, each with its parent.
pub const TREE: [(&str, Option<usize>); 5] =
    [("1", None), ("1.1", Some(0)), ("1.1.1", Some(1)), ("1.2", Some(0)), ("2", None)];

/// The start of a day, counted from 2020-01-01.
pub fn day(number: usize) -> Instant {
    Instant::from_micros((18_262 + number as i64) * 86_400_000_000).unwrap()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Open,
    Forever,
    After(usize),
}

/// What an edition's markup says of one paragraph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OwnDates {
    pub paragraph: usize,
    pub from: usize,
    pub until: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum What {
    Version(usize),
    /// None repeals the whole source.
    Repeal(Option<usize>),
    Edition {
        names: [bool; 5],
        partial: bool,
        own: Option<OwnDates>,
    },
    /// A provision's start.
    Commence(usize),
    /// The commit this many back.
    Retract(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    pub what: What,
    pub from: usize,
    pub end: End,
    pub published: Option<usize>,
    pub secret: bool,
}

impl Load {
    fn until(&self) -> Option<usize> {
        if let End::After(days) = self.end { Some(self.from + days) } else { None }
    }

    /// Each version's text is its commit, which so names the load that a passage came from.
    pub fn batch(&self, commit: usize) -> Batch {
        let (from, labels) = (day(self.from), self.secret.then_some("secret"));
        let content = Content::text(commit.to_string());
        let paragraph = match &self.what {
            What::Retract(back) => {
                return Batch::new().retract(commit.saturating_sub(*back).max(1) as u64);
            }
            What::Commence(paragraph) => {
                let commencement = Commencement {
                    source: "S".into(),
                    of: Starting::Paragraph(TREE[*paragraph].0.into()),
                    effective: from,
                    published: self.published.map(day),
                };
                return Batch::new().commencement(commencement, Default::default());
            }
            What::Edition { names, partial, own } => {
                let force = |id: &str| {
                    let own = own.filter(|it| TREE[it.paragraph].0 == id)?;
                    Force::dated(
                        Some(day(own.from)),
                        Some(own.until).filter(|it| *it < DAYS).map(day),
                    )
                };
                let named = TREE.iter().zip(names).filter(|(_, named)| **named);
                let paragraphs = named.map(|((id, parent), _)| Paragraph {
                    parent: parent.map(|parent| TREE[parent].0.into()),
                    force: force(id),
                    ..Paragraph::new(*id, content.clone())
                });
                return Batch::new().edition(Edition {
                    partial: *partial,
                    valid_to: self.until().map(day),
                    published: self.published.map(day),
                    ..Edition::new("S", from, paragraphs).labels(labels).replace()
                });
            }
            What::Version(paragraph) => Some(*paragraph),
            What::Repeal(paragraph) => *paragraph,
        };
        let address = paragraph.map_or("S".into(), |at| format!("S#{}", TREE[at].0));
        let mut row = Row::new(address.parse().unwrap(), from, content).labels(labels);
        row.content.take_if(|_| matches!(self.what, What::Repeal(_)));
        row.parent = paragraph.and_then(|at| TREE[at].1).map(|parent| TREE[parent].0.into());
        row.published = self.published.map(day);
        Batch::new().row(match self.end {
            End::Open => row,
            End::Forever => row.forever(),
            End::After(days) => row.until(day(self.from + days)),
        })
    }

    fn names(&self, paragraph: usize) -> bool {
        match &self.what {
            What::Edition { names, .. } => names[paragraph],
            what => *what == What::Version(paragraph) || *what == What::Repeal(Some(paragraph)),
        }
    }

    /// Whether this is an edition with anything to say about the paragraph on that day.
    fn speaks(&self, paragraph: Option<usize>, at: usize) -> bool {
        let What::Edition { partial, .. } = self.what else { return false };
        let lapsed = self.until().is_some_and(|until| at >= until);
        self.from <= at && (!partial || (!lapsed && paragraph.is_some_and(|p| self.names(p))))
    }

    fn own_dates(&self, paragraph: usize) -> Option<OwnDates> {
        let What::Edition { own, .. } = self.what else { return None };
        own.filter(|it| it.paragraph == paragraph && self.names(paragraph))
    }

    fn outranks(&self, other: &Self) -> bool {
        let later = self.published.zip(other.published).is_some_and(|(own, other)| own > other);
        self.from > other.from || (self.from == other.from && later)
    }
}

/// What the load of one commit left in a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Version(usize),
    /// An edition has it, and its own dates keep it out of force. The flag is for those after them.
    Dormant(usize, bool),
    Repealed(usize),
    Absent(usize),
    Lapsed(usize),
}

pub type Days = [Option<Cell>; DAYS];

fn starts(days: &Days, at: usize) -> bool {
    days[at].is_some() && (at == 0 || days[at - 1] != days[at])
}

fn run_end(days: &Days, at: usize) -> usize {
    (at..DAYS).find(|later| days[*later] != days[at]).unwrap_or(DAYS)
}

type Kept<'a> = [(usize, &'a Load)];

/// The days on which the edition of `commit` lets a paragraph be in force: within its own dates and
/// those above it, each from this edition or else from the last before it that states any.
/// `commenced` is a paragraph with a start of its own, and the commit that gave it.
fn allowed(
    kept: &Kept,
    (commit, edition): (usize, &Load),
    paragraph: usize,
    commenced: Option<(usize, usize)>,
) -> Range<usize> {
    let rank = |(at, load): &(usize, &Load)| (load.from, load.published.unwrap_or(DAYS + at), *at);
    let mut days = 0..DAYS;
    let mut is_started = false;
    for above in
        std::iter::successors(Some(paragraph), |it| TREE[*it].1).take_while(|it| edition.names(*it))
    {
        let earlier = kept
            .iter()
            .filter(|it| rank(it) < rank(&(commit, edition)) && it.1.own_dates(above).is_some());
        let stated = edition.own_dates(above);
        is_started |= commenced.is_some_and(|(top, _)| top == above);
        let is_restated =
            stated.is_some() && commenced.is_some_and(|(top, by)| top == above && commit > by);
        if let Some(own) = stated.or_else(|| earlier.max_by_key(|it| rank(it))?.1.own_dates(above))
        {
            let from = if is_started && !is_restated { 0 } else { own.from };
            days = days.start.max(from)..days.end.min(own.until);
        }
    }
    days
}

/// A paragraph lies beneath its parent once the view holds an assertion that says so.
fn lineage<'a>(kept: &'a Kept, paragraph: usize) -> impl Iterator<Item = usize> + 'a {
    let parent =
        |child: &usize| TREE[*child].1.filter(|_| kept.iter().any(|(_, load)| load.names(*child)));
    std::iter::successors(Some(paragraph), parent)
}

/// The days of each paragraph.
pub fn apply(kept: &Kept) -> [Days; 5] {
    std::array::from_fn(|paragraph| {
        let deciding = |top: usize| {
            let about = kept.iter().filter(|(_, load)| load.what == What::Commence(top));
            let is_later = |old: &Load, new: &Load| {
                old.published.zip(new.published).is_some_and(|(old, new)| old > new)
            };
            Some((top, about.reduce(|old, new| if is_later(old.1, new.1) { old } else { new })?))
        };
        match lineage(kept, paragraph).find_map(deciding) {
            None => paint(kept, None)[paragraph],
            Some((top, (commit, load))) => commenced(kept, paragraph, (top, *commit), load.from),
        }
    })
}

/// The days of a paragraph at or beneath one that starts on `start`.
fn commenced(kept: &Kept, paragraph: usize, (top, by): (usize, usize), start: usize) -> Days {
    // Its first text is that of the life which holds the start, else the next, else the last.
    let alone =
        kept.iter().filter(|(_, it)| !matches!(it.what, What::Repeal(of) if of != Some(top)));
    let own = paint(&Vec::from_iter(alone.copied()), None)[top];
    let lives = |at: &usize| matches!(own[*at], Some(Cell::Version(_) | Cell::Dormant(..)));
    let within = (start..DAYS).find(lives).or((0..DAYS).rfind(lives));
    let first = within.map_or(start, |at| (0..=at).rev().take_while(lives).last().unwrap());
    // For an earlier start, that text and its corrections are read as if they started then.
    let mut loads = Vec::from_iter(kept.iter().map(|(commit, load)| (*commit, Load::clone(load))));
    loads.retain(|(_, it)| {
        !(matches!(it.what, What::Edition { .. }) && (start..first).contains(&it.from))
    });
    for (_, load) in loads.iter_mut().filter(|(_, it)| start < first && it.from == first) {
        load.from = start;
        if let End::After(days) = &mut load.end {
            *days += first - start;
        }
    }
    let mut days =
        paint(&Vec::from_iter(loads.iter().map(|(commit, load)| (*commit, load))), Some((top, by)))
            [paragraph];
    days[first.min(start)..start].fill(None);
    days
}

/// The days of each paragraph, and last those of the bare source, before any commencement.
fn paint(kept: &Kept, commenced: Option<(usize, usize)>) -> [Days; 6] {
    let mut cells = [[None; DAYS]; 6];
    let is_edition = |commit: usize| {
        kept.iter().any(|(at, load)| *at == commit && matches!(load.what, What::Edition { .. }))
    };
    for (index, (commit, load)) in kept.iter().enumerate() {
        let (target, cell) = match load.what {
            What::Retract(_) | What::Commence(_) => continue,
            What::Version(paragraph) => (paragraph, Cell::Version(*commit)),
            What::Repeal(paragraph) => (paragraph.unwrap_or(5), Cell::Repealed(*commit)),
            What::Edition { .. } => {
                for (row, at) in (0..6).flat_map(|row| (0..DAYS).map(move |at| (row, at))) {
                    let paragraph = (row < 5).then_some(row);
                    let beaten =
                        |(_, old): &(_, &Load)| old.speaks(paragraph, at) && old.outranks(load);
                    if !load.speaks(paragraph, at) || kept[..index].iter().any(beaten) {
                        continue;
                    }
                    let cell = &mut cells[row][at];
                    *cell = match (*cell, load.until().is_some_and(|until| at >= until)) {
                        (Some(Cell::Repealed(_)), true) => *cell,
                        (Some(Cell::Version(by)), true) if !is_edition(by) => *cell,
                        (_, true) => Some(Cell::Lapsed(*commit)),
                        _ if paragraph.is_some_and(|p| load.names(p)) => {
                            let days = allowed(kept, (*commit, load), row, commenced);
                            Some(match days.contains(&at) {
                                true => Cell::Version(*commit),
                                false => Cell::Dormant(*commit, !days.is_empty() && at >= days.end),
                            })
                        }
                        _ => Some(Cell::Absent(*commit)),
                    };
                }
                continue;
            }
        };
        let (days, from) = (&cells[target], load.from);
        let to = match load.end {
            End::After(days) => from + days,
            End::Forever => DAYS,
            End::Open if starts(days, from) && matches!(days[from], Some(Cell::Version(_))) => {
                run_end(days, from)
            }
            End::Open => (from + 1..DAYS).find(|at| starts(days, *at)).unwrap_or(DAYS),
        };
        for (row, days) in cells.iter_mut().enumerate() {
            let beneath =
                target == 5 || (row < 5 && lineage(kept, row).any(|above| above == target));
            if row == target || (beneath && matches!(cell, Cell::Repealed(_))) {
                days[from..to].fill(Some(cell));
            }
        }
    }
    cells
}

pub fn keep(log: &[Load], commit: usize, known: Option<usize>) -> Vec<(usize, &Load)> {
    let mut retracted = BTreeSet::new();
    let mut kept = Vec::new();
    for at in (1..=commit).rev() {
        let load = &log[at - 1];
        if retracted.contains(&at) {
            continue;
        }
        if let What::Retract(back) = load.what {
            retracted.insert(at.saturating_sub(back).max(1));
        }
        // Without a date it was published on recording, which is after any known day here.
        if known.is_none_or(|known| load.published.is_some_and(|published| published <= known)) {
            kept.insert(0, (at, load));
        }
    }
    kept
}

/// Commits `load`. If that changed the store, adds it to `log` and returns true.
pub fn commit(store: &Store, log: &mut Vec<Load>, load: Load) -> bool {
    if log.is_empty() && matches!(load.what, What::Retract(_)) {
        return false;
    }
    let is_new = store.commit(load.batch(log.len() + 1)).unwrap().commit as usize > log.len();
    // Every version has a text of its own, so only these can be there already.
    assert!(
        is_new || matches!(load.what, What::Repeal(_) | What::Retract(_) | What::Commence(_)),
        "{load:?}"
    );
    log.extend(is_new.then_some(load));
    is_new
}

pub fn compare(store: &Store, log: &[Load], commits: impl Iterator<Item = usize>) {
    let every_text =
        crate::Query::new(String::from_iter((0..=log.len()).map(|at| format!("{at} "))));
    for (commit, known) in commits.flat_map(|c| [None, Some(0), Some(2)].map(|known| (c, known))) {
        let cells = apply(&keep(log, commit, known));
        for reader in [Reader::owner(), Reader::named("nobody")] {
            let as_of = known.map(day).into_iter().fold(AsOf::commit(commit as u64), AsOf::known);
            let view = store.view(reader.clone(), as_of).unwrap();
            for at in 0..DAYS {
                let version = |(days, (id, _)): (&Days, &(&str, _))| {
                    let Some(Cell::Version(by)) = days[at] else { return None };
                    let from = (0..=at).rev().find(|at| starts(days, *at)).unwrap();
                    let to = Some(run_end(days, at)).filter(|to| *to < DAYS);
                    let visible = reader == Reader::owner() || !log[by - 1].secret;
                    visible.then(|| (format!("S#{id}"), by.to_string(), day(from), to.map(day)))
                };
                let expected: BTreeSet<_> = cells.iter().zip(&TREE).filter_map(version).collect();
                let found = view.get("S", day(at)).unwrap().into_iter();
                let found: BTreeSet<(String, _, Instant, _)> = found
                    .map(|p| (p.address.into(), p.text.unwrap(), p.valid_from, p.valid_to))
                    .collect();
                assert_eq!(
                    found, expected,
                    "commit {commit}, known {known:?}, day {at}, {reader:?}"
                );
                // Search finds what is visible by another way.
                let hits = view
                    .search_once(&every_text, day(at))
                    .unwrap()
                    .into_iter()
                    .map(|hit| hit.passage);
                let hits =
                    hits.map(|p| (p.address.into(), p.text.unwrap(), p.valid_from, p.valid_to));
                assert_eq!(
                    BTreeSet::from_iter(hits),
                    expected,
                    "searching {commit}, {known:?}, {at}"
                );
            }
        }
    }
}
