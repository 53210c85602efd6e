//! Holds the store to a slow reading of one sentence: a view keeps the assertions recorded by its
//! commit and published by its known time, applies them in load order, and reads the result at
//! its valid time. The model has one cell for each day, and no index or cache.

use std::collections::BTreeSet;

use proptest::prelude::*;

use crate::{
    AsOf, Batch, Content, Edition, Instant, Paragraph, Reader, Row, Store,
    testing::{day, seeded, store},
};

const DAYS: usize = 9;
/// The paragraphs of the one source, in document order, each with its parent.
const TREE: [(&str, Option<usize>); 5] =
    [("1", None), ("1.1", Some(0)), ("1.1.1", Some(1)), ("1.2", Some(0)), ("2", None)];

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Open,
    Forever,
    After(usize),
}

#[derive(Clone, Debug, PartialEq)]
enum What {
    Version(usize),
    /// None repeals the whole source.
    Repeal(Option<usize>),
    Edition {
        names: [bool; 5],
        partial: bool,
    },
    /// The commit this many back.
    Retract(usize),
}

#[derive(Clone, Debug, PartialEq)]
struct Load {
    what: What,
    from: usize,
    end: End,
    published: Option<usize>,
    secret: bool,
}

fn load() -> impl Strategy<Value = Load> {
    let names = any::<[bool; 5]>().prop_filter("an edition names something", |n| n.contains(&true));
    let what = prop_oneof![
        6 => (0..TREE.len()).prop_map(What::Version),
        2 => proptest::option::weighted(0.85, 0..TREE.len()).prop_map(What::Repeal),
        4 => (names, prop::bool::weighted(0.3)).prop_map(|(names, partial)| What::Edition { names, partial }),
        1 => (1..4usize).prop_map(What::Retract),
    ];
    let end = prop_oneof![4 => Just(End::Open), 1 => Just(End::Forever), 2 => (1..3usize).prop_map(End::After)];
    let published = proptest::option::weighted(0.8, 0..4usize);
    (what, 0..DAYS - 3, end, published, prop::bool::weighted(0.25)).prop_map(
        |(what, from, end, published, secret)| Load { what, from, end, published, secret },
    )
}

impl Load {
    fn until(&self) -> Option<usize> {
        if let End::After(days) = self.end { Some(self.from + days) } else { None }
    }

    /// Each version's text is its commit, which so names the load that a passage came from.
    fn batch(&self, commit: usize) -> Batch {
        let (from, labels) = (day(self.from), self.secret.then_some("secret"));
        let content = Content::text(commit.to_string());
        let paragraph = match &self.what {
            What::Retract(back) => {
                return Batch::new().retract(commit.saturating_sub(*back).max(1) as u64);
            }
            What::Edition { names, partial } => {
                let named = TREE.iter().zip(names).filter(|(_, named)| **named);
                let paragraphs = named.map(|((id, parent), _)| Paragraph {
                    parent: parent.map(|parent| TREE[parent].0.into()),
                    ..Paragraph::new(*id, content.clone())
                });
                return Batch::new().edition(Edition {
                    partial: *partial,
                    valid_to: self.until().map(day),
                    published: self.published.map(day),
                    ..Edition::new("S", from, paragraphs).labels(labels)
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

    fn outranks(&self, other: &Self) -> bool {
        let later = self.published.zip(other.published).is_some_and(|(own, other)| own > other);
        self.from > other.from || (self.from == other.from && later)
    }
}

/// What the load of one commit left in a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cell {
    Version(usize),
    Repealed(usize),
    Absent(usize),
    Lapsed(usize),
}

type Days = [Option<Cell>; DAYS];

fn starts(days: &Days, at: usize) -> bool {
    days[at].is_some() && (at == 0 || days[at - 1] != days[at])
}

fn run_end(days: &Days, at: usize) -> usize {
    (at..DAYS).find(|later| days[*later] != days[at]).unwrap_or(DAYS)
}

/// The days of each paragraph, and last those of the bare source.
fn apply(kept: &[(usize, &Load)]) -> [Days; 6] {
    let mut cells = [[None; DAYS]; 6];
    let is_edition = |commit: usize| {
        kept.iter().any(|(at, load)| *at == commit && matches!(load.what, What::Edition { .. }))
    };
    // A paragraph lies beneath its parent once the view holds an assertion that says so.
    let parent =
        |child: &usize| TREE[*child].1.filter(|_| kept.iter().any(|(_, l)| l.names(*child)));
    for (index, (commit, load)) in kept.iter().enumerate() {
        let (target, cell) = match load.what {
            What::Retract(_) => continue,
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
                            Some(Cell::Version(*commit))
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
            let beneath = target == 5
                || (row < 5
                    && std::iter::successors(Some(row), parent).any(|above| above == target));
            if row == target || (beneath && matches!(cell, Cell::Repealed(_))) {
                days[from..to].fill(Some(cell));
            }
        }
    }
    cells
}

fn keep(log: &[Load], commit: usize, known: Option<usize>) -> Vec<(usize, &Load)> {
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

fn compare(store: &Store, log: &[Load], commits: impl Iterator<Item = usize>) {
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
            }
        }
    }
}

#[test]
fn every_view_agrees_with_the_slow_model() {
    seeded(120, prop::collection::vec(load(), 1..14), |loads| {
        let (dir, store) = store();
        let (mut log, mut times) = (Vec::new(), Vec::new());
        for load in loads.into_iter().skip_while(|load| matches!(load.what, What::Retract(_))) {
            let pin = store.commit(load.batch(log.len() + 1)).unwrap();
            if pin.commit as usize > log.len() {
                times.push(store.view(Reader::owner(), AsOf::now()).unwrap().commit().recorded);
                log.push(load);
            } else {
                // Every version has a text of its own, so only these can be there already.
                assert!(matches!(load.what, What::Repeal(_) | What::Retract(_)), "{load:?}");
            }
        }
        compare(&store, &log, 0..=log.len());
        for (before, time) in times.into_iter().enumerate() {
            let commit = |at| store.view(Reader::owner(), AsOf::recorded(at)).unwrap().pin().commit;
            assert_eq!((commit(time.previous()), commit(time)), (before as u64, before as u64 + 1));
        }
        assert_eq!(store.check().unwrap(), Vec::<String>::new());
        store.rebuild_tables().unwrap();
        drop(store);
        compare(&Store::open(dir.path()).unwrap(), &log, [log.len() / 2, log.len()].into_iter());
    });
}

#[test]
fn one_batch_gives_what_its_loads_give_one_by_one() {
    let dated = load().prop_filter("no retraction", |load| !matches!(load.what, What::Retract(_)));
    let dated = dated.prop_map(|load| Load { published: load.published.or(Some(1)), ..load });
    seeded(60, prop::collection::vec(dated, 1..12), |mut loads| {
        let mut seen = Vec::new();
        loads.retain(|load| {
            !seen.contains(load) && {
                seen.push(load.clone());
                true
            }
        });
        let (_dir, store) = store();
        let mut batch = Batch::new();
        batch.items = loads.iter().zip(1..).flat_map(|(load, at)| load.batch(at).items).collect();
        assert_eq!(store.commit(batch.clone()).unwrap().commit, 1);
        let view = store.view(Reader::owner(), AsOf::now()).unwrap();
        let cells = apply(&keep(&loads, loads.len(), None));
        for (at, ((id, _), days)) in
            (0..DAYS).flat_map(|at| TREE.iter().zip(&cells).map(move |p| (at, p)))
        {
            let found = view.own(&format!("S#{id}").parse().unwrap(), day(at)).unwrap();
            let expected =
                if let Some(Cell::Version(by)) = days[at] { Some(by.to_string()) } else { None };
            assert_eq!(found.and_then(|passage| passage.text), expected, "{id} on day {at}");
        }
        assert_eq!(store.commit(batch).unwrap().commit, 1, "loading again changes nothing");
    });
}
