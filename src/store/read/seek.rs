//! What is in force at one valid time, found without painting the whole timeline.
//!
//! Only a few assertions bear on one instant: the last loaded with an end that covers it, the
//! latest open row after that one, and whatever starts or ends nearest on each side. A deep history
//! finds each of them through a tree of summaries. Where that is not enough to be sure, the caller
//! paints. A property test holds the two to the same answers.

use std::{cmp::Reverse, collections::BTreeSet};

use crate::{
    model::{End, Instant, Span},
    store::log::{Made, Marks},
};

const LEAF_STROKES: usize = if cfg!(test) { 2 } else { 16 };

/// One assertion, as it is painted.
#[derive(Clone, Copy, Debug)]
pub struct Stroke {
    pub from: Instant,
    /// None for an open row.
    pub to: Option<Instant>,
    pub position: u64,
    pub commit: u64,
    pub published: Instant,
    /// Which mark it paints. None for a repeal, or where an edition leaves the address out.
    pub mark: Option<usize>,
}

impl Stroke {
    /// The strokes of the rows among `marks`.
    pub fn of_rows(marks: &Marks) -> Vec<Self> {
        let mut strokes = Vec::with_capacity(marks.all.len());
        for (index, mark) in marks.all.iter().enumerate() {
            let Made::Row(row) = mark.made else { continue };
            let to = match row.end {
                End::Open => None,
                End::Forever => Some(Instant::NEVER),
                End::At(to) => Some(to),
            };
            let (position, mark) = (mark.position, mark.content.map(|_| index));
            let (from, commit, published) = (row.from, row.commit, row.published);
            strokes.push(Self { from, to, position, commit, published, mark });
        }
        strokes
    }
}

/// Which assertions a view keeps.
#[derive(Clone, PartialEq)]
pub struct Knowledge {
    pub commit: u64,
    pub known: Instant,
    pub retracted: BTreeSet<u64>,
}

impl Knowledge {
    pub fn keeps(&self, commit: u64, published: Instant) -> bool {
        commit <= self.commit && published <= self.known && !self.retracted.contains(&commit)
    }
}

/// The least and the greatest of each field, over a run of strokes.
#[derive(Clone, Copy)]
struct Summary {
    from: (Instant, Instant),
    /// Over those that have an end.
    to: (Instant, Instant),
    position: (u64, u64),
    commit: u64,
    published: Instant,
    open: bool,
}

impl Summary {
    const EMPTY: Self = Self {
        from: (Instant::NEVER, Instant::MIN),
        to: (Instant::NEVER, Instant::MIN),
        position: (u64::MAX, 0),
        commit: u64::MAX,
        published: Instant::NEVER,
        open: false,
    };

    fn of(stroke: &Stroke) -> Self {
        let Stroke { from, to, position, commit, published, .. } = *stroke;
        let (open, to) = (to.is_none(), to.map_or(Self::EMPTY.to, |to| (to, to)));
        Self { from: (from, from), to, position: (position, position), commit, published, open }
    }

    fn join(self, other: Self) -> Self {
        fn both<T: Ord>(one: (T, T), other: (T, T)) -> (T, T) {
            (one.0.min(other.0), one.1.max(other.1))
        }
        Self {
            from: both(self.from, other.from),
            to: both(self.to, other.to),
            position: both(self.position, other.position),
            commit: self.commit.min(other.commit),
            published: self.published.min(other.published),
            open: self.open || other.open,
        }
    }
}

pub enum SeekResult {
    /// The mark in force, and its span.
    Version(usize, Span),
    Nothing,
    Unsure,
}

pub struct Strokes {
    all: Vec<Stroke>,
    /// A heap: node `n` has children `2n` and `2n + 1`. Empty where a scan is quick enough.
    tree: Vec<Summary>,
    only_versions: bool,
}

impl Strokes {
    pub fn few(all: Vec<Stroke>) -> Self {
        Self { only_versions: all.iter().all(|it| it.mark.is_some()), all, tree: Vec::new() }
    }

    pub fn many(mut all: Vec<Stroke>) -> Self {
        all.sort_by_key(|stroke| stroke.from);
        let leaves = all.len().div_ceil(LEAF_STROKES).next_power_of_two();
        let mut tree = vec![Summary::EMPTY; leaves * 2];
        for (leaf, run) in tree[leaves..].iter_mut().zip(all.chunks(LEAF_STROKES)) {
            *leaf = run.iter().map(Summary::of).fold(Summary::EMPTY, Summary::join);
        }
        for node in (1..leaves).rev() {
            tree[node] = tree[node * 2].join(tree[node * 2 + 1]);
        }
        Self { tree, ..Self::few(all) }
    }

    /// The kept stroke with the greatest score. `score` must give a run at least what it gives any
    /// stroke in it, and None only if it gives them all None.
    fn best<K: Ord + Copy>(
        &self,
        knowledge: &Knowledge,
        score: impl Fn(&Summary) -> Option<K>,
    ) -> Option<(K, &Stroke)> {
        let mut best = None;
        match self.tree.is_empty() {
            true => scan(&self.all, knowledge, &score, &mut best),
            false => self.descend(1, knowledge, &score, &mut best),
        }
        best
    }

    fn descend<'a, K: Ord + Copy>(
        &'a self,
        node: usize,
        knowledge: &Knowledge,
        score: &impl Fn(&Summary) -> Option<K>,
        best: &mut Option<(K, &'a Stroke)>,
    ) {
        if let Some(leaf) = node.checked_sub(self.tree.len() / 2) {
            let run = self.all.chunks(LEAF_STROKES).nth(leaf).unwrap_or_default();
            return scan(run, knowledge, score, best);
        }
        let [left, right] = [node * 2, node * 2 + 1].map(|child| {
            let run = &self.tree[child];
            let may_keep = run.commit <= knowledge.commit && run.published <= knowledge.known;
            (may_keep.then(|| score(run)).flatten(), child)
        });
        for (bound, child) in if left.0 > right.0 { [left, right] } else { [right, left] } {
            if bound > best.map(|(score, _)| score) {
                self.descend(child, knowledge, score, best);
            }
        }
    }

    pub fn at(&self, knowledge: &Knowledge, valid: Instant) -> SeekResult {
        // All that was loaded before this one is painted over at `valid`.
        let cover = self.best(knowledge, |run| {
            (run.from.0 <= valid && valid < run.to.1).then_some(run.position.1)
        });
        let cover = cover.map(|(_, stroke)| stroke);
        let (floor, since) = cover.map_or((Instant::MIN, 0), |it| (it.from, it.position + 1));
        let open = self.best(knowledge, |run| {
            let fits =
                run.open && run.from.0 <= valid && run.from.1 >= floor && run.position.1 >= since;
            fits.then_some((run.from.1.min(valid), run.position.1))
        });
        let Some(winner) = open.map(|(_, stroke)| stroke).or(cover) else {
            return SeekResult::Nothing;
        };
        // What ends between the winner's start and `valid`, among the strokes in these positions.
        let last_end = |first: u64, last: u64| {
            let found = self.best(knowledge, |run| {
                let fits = run.to.0 <= valid && run.to.1 > winner.from;
                (fits && run.position.1 >= first && run.position.0 <= last)
                    .then_some(run.to.1.min(valid))
            });
            found.map(|(end, _)| end)
        };
        // Such an end may have stopped an open row short of `valid`.
        if open.is_some() && last_end(since, winner.position).is_some() {
            return SeekResult::Unsure;
        }
        let Some(mark) = winner.mark else { return SeekResult::Nothing };
        let from = last_end(winner.position, u64::MAX).unwrap_or(winner.from);
        let next_start = |after: Instant, first: u64| {
            let found = self.best(knowledge, |run| {
                (run.from.1 > after && run.position.1 >= first)
                    .then_some(Reverse(run.from.0.max(after.next())))
            });
            found.map_or(Instant::NEVER, |(Reverse(start), _)| start)
        };
        let next = next_start(valid, since);
        let end = cover.and_then(|cover| cover.to).unwrap_or(Instant::NEVER);
        // An open row runs past the end of its cover unless it corrects it, or something starts there.
        let sure = next <= end
            || open.is_none()
            || (winner.from == floor && self.only_versions)
            || next_start(end.previous(), 0) == end;
        if sure {
            SeekResult::Version(mark, Span { from, to: next.min(end) })
        } else {
            SeekResult::Unsure
        }
    }
}

fn scan<'a, K: Ord + Copy>(
    run: &'a [Stroke],
    knowledge: &Knowledge,
    score: &impl Fn(&Summary) -> Option<K>,
    best: &mut Option<(K, &'a Stroke)>,
) {
    for stroke in run {
        let own = score(&Summary::of(stroke));
        if own > best.map(|(score, _)| score) && knowledge.keeps(stroke.commit, stroke.published) {
            *best = own.map(|score| (score, stroke));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{cell::Cell, sync::Arc};

    use proptest::prelude::*;

    use super::*;
    use crate::{
        store::{
            log::{Entry, Stamp, StatedBy},
            read::timeline::Timeline,
        },
        testing::{day, seeded},
    };

    #[test]
    fn seeking_gives_what_painting_gives() {
        let end = prop_oneof![5 => Just(None), 4 => (1..6usize).prop_map(Some), 1 => Just(Some(0))];
        let row = (0..12usize, end, 0..3usize, prop::bool::weighted(0.15));
        let (sure, asked) = (Cell::new(0), Cell::new(0));
        seeded(3000, (prop::collection::vec(row, 0..14), 0..3usize), |(rows, known)| {
            let knowledge = Knowledge { commit: 11, known: day(known), retracted: [3].into() };
            let (mut strokes, mut timeline) = (Vec::new(), Timeline::default());
            for (at, (from, days, published, repeal)) in rows.into_iter().enumerate() {
                let to = days.map(|days| if days == 0 { Instant::NEVER } else { day(from + days) });
                let (from, position, published) = (day(from), at as u64, day(published));
                let mark = (!repeal).then_some(at);
                strokes.push(Stroke { from, to, position, commit: position, published, mark });
                if knowledge.keeps(position, published) {
                    let end = to.map_or(End::Open, End::At);
                    let stamp =
                        Stamp { position, commit: position, recorded: published, published };
                    let (stated, content) = (StatedBy::Row(from, end), mark.map(|at| at as u64));
                    let entry = Entry { stamp, stated, content, traits: Arc::default() };
                    timeline.apply_row(from, end, &Arc::new(entry));
                }
            }
            for strokes in [Strokes::few(strokes.clone()), Strokes::many(strokes)] {
                for valid in (0..18).map(day) {
                    let painted =
                        timeline.at(valid).and_then(|it| Some((it.version()?.content?, it.span)));
                    asked.set(asked.get() + 1);
                    let sought = match strokes.at(&knowledge, valid) {
                        SeekResult::Unsure => continue,
                        SeekResult::Nothing => None,
                        SeekResult::Version(mark, span) => Some((mark as u64, span)),
                    };
                    sure.set(sure.get() + 1);
                    assert_eq!(sought, painted, "at {valid}");
                }
            }
        });
        assert!(sure.get() * 10 > asked.get() * 8, "{sure:?} of {asked:?}");
    }
}
