//! Chooses the marks, and their nesting, that fit the whole document best.
//!
//! A numbering is a sequence with a grammar: each mark follows an open one, or opens a level beneath
//! it. `costs` scores each such step. This search carries the best few outlines along side by side, so
//! a doubtful `(i)` or a stray `Article 9` is settled by what comes after it, however much later.

use std::collections::HashSet;

use super::{
    candidates::{CERTAIN, Candidate, Position},
    costs::{Costs, Link},
    unit::{Form, Unit},
};

/// How many outlines are carried along, and how far behind the best one may fall.
const WIDTH: usize = 24;
const SLACK: f32 = 16.0;
pub const MAX_DEPTH: usize = 16;
/// How many closed series an outline remembers, to go on with them under the next heading.
const MAX_CLOSED: usize = 12;

/// A mark that the outline takes.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub candidate: usize,
    /// The candidate that it lies beneath.
    pub parent: Option<usize>,
    pub link: Link,
}

/// An outline of the document so far.
#[derive(Clone, Default)]
struct Draft {
    score: f32,
    /// The candidates that are open, outermost first.
    open: Vec<usize>,
    /// The last candidate of each series that was closed.
    closed: Vec<usize>,
    /// The last candidate taken, and how many levels it leaves open to hold a stacked mark.
    last: Option<(usize, usize)>,
    /// Its last choice, in the list that all drafts share.
    trail: Option<usize>,
}

/// A way for a draft to go on.
struct Step {
    score: f32,
    draft: usize,
    /// The candidate, the depth at which it goes, and how it fits there. None leaves it as text.
    taken: Option<(usize, usize, Link)>,
}

/// The choices of the best outline, in document order.
pub fn best(units: &[Unit], candidates: &[Candidate]) -> Vec<Choice> {
    let mut costs = Costs::new(units, candidates);
    let mut drafts = vec![Draft::default()];
    let mut trails: Vec<(Choice, Option<usize>)> = Vec::new();
    let mut first = 0;
    let mut reached = 0;
    for rivals in
        candidates.chunk_by(|one, other| (one.unit, one.start) == (other.unit, other.start))
    {
        let unit = rivals[0].unit;
        if units[reached..unit].iter().any(|it| it.form == Form::Part) {
            drafts.truncate(1);
            drafts[0].open.clear();
        }
        reached = unit;
        costs.reach(unit);
        let mut steps = Vec::new();
        for (at, draft) in drafts.iter().enumerate() {
            if rivals[0].evidence < CERTAIN {
                steps.push(Step { score: draft.score, draft: at, taken: None });
            }
            for candidate in first..first + rivals.len() {
                for (depth, link, score) in draft.ways_to_take(candidate, candidates, &costs) {
                    let taken = Some((candidate, depth, link));
                    steps.push(Step { score: draft.score + score, draft: at, taken });
                }
            }
        }
        first += rivals.len();
        if !steps.is_empty() {
            drafts = advance(&drafts, steps, candidates, &mut trails);
        }
    }
    let trail = std::iter::successors(drafts[0].trail, |at| trails[*at].1);
    let mut choices = Vec::from_iter(trail.map(|at| trails[at].0));
    choices.reverse();
    choices
}

/// The best drafts that the steps lead to, best first. Of two with the same open marks, one is kept.
fn advance(
    drafts: &[Draft],
    mut steps: Vec<Step>,
    candidates: &[Candidate],
    trails: &mut Vec<(Choice, Option<usize>)>,
) -> Vec<Draft> {
    let top = steps.iter().map(|step| step.score).fold(f32::MIN, f32::max);
    steps.retain(|step| step.score > top - SLACK);
    steps.sort_by(|one, other| other.score.total_cmp(&one.score));
    let mut seen = HashSet::new();
    let mut next = Vec::new();
    for Step { score, draft, taken } in steps {
        let old = &drafts[draft];
        let kept = match taken {
            Some((_, depth, link)) if link != Link::Echo => &old.open[..depth],
            _ => &old.open,
        };
        if !seen.insert((kept, taken.map(|(candidate, depth, _)| (candidate, depth)))) {
            continue;
        }
        // Scores are kept near zero, where a float is exact enough however long the document.
        let mut new = Draft { score: score - top, ..old.clone() };
        if let Some((candidate, depth, link)) = taken {
            let parent = depth.checked_sub(1).map(|above| old.open[above]);
            trails.push((Choice { candidate, parent, link }, old.trail));
            new.trail = Some(trails.len() - 1);
            new.last = Some((candidate, depth + 1));
            if link != Link::Echo {
                new.open(candidate, depth, candidates);
            }
        }
        next.push(new);
        if next.len() == WIDTH {
            break;
        }
    }
    next
}

impl Draft {
    /// Each depth at which `candidate` could go, with how it would fit and its score.
    fn ways_to_take(
        &self,
        candidate: usize,
        all: &[Candidate],
        costs: &Costs,
    ) -> Vec<(usize, Link, f32)> {
        let new = &all[candidate];
        let mut depths = costs.depths_allowed(&self.open);
        if new.position == Position::Stacked {
            let follows = |(last, _): &(usize, usize)| {
                (all[*last].unit, all[*last].end()) == (new.unit, new.start)
            };
            let Some((_, depth)) = self.last.filter(follows) else { return Vec::new() };
            depths = depth..=depth;
        }
        let mut ways = Vec::new();
        for depth in depths.filter(|depth| *depth < MAX_DEPTH) {
            let fits = costs.ways(candidate, &self.open, depth, &self.closed);
            ways.extend(
                fits.into_iter().flatten().map(|(link, score)| (depth, link, score + new.evidence)),
            );
        }
        ways
    }

    fn open(&mut self, candidate: usize, depth: usize, all: &[Candidate]) {
        // Innermost first, so that a section outlasts a list within it that is written alike.
        for closed in self.open.drain(depth..).rev() {
            self.closed.retain(|old| all[*old].mark.series != all[closed].mark.series);
            self.closed.push(closed);
        }
        self.closed.drain(..self.closed.len().saturating_sub(MAX_CLOSED));
        self.open.push(candidate);
    }
}
