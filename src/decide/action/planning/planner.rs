//! Posteriors, expected utilities and the value of information, by backward induction.
//!
//! A belief is named by how often each tool gave each outcome, so orders of the same readings meet.
//! Each is worked out once, which is what lets the lab run an episode in a few look-ups.

use std::{collections::HashMap, rc::Rc};

use super::{
    policy::Policy,
    problem::{Choice, Problem},
};
use crate::{model::Read, rules::feel::Value};

/// The belief before any tool is called.
pub const PRIOR: usize = 0;

/// The planner looks as many calls ahead as fit in this many beliefs, and plans again after each.
const LOOKAHEAD_BELIEFS: f64 = 20_000.0;
const KEPT_BELIEFS: usize = 200_000;
const UNKNOWN: usize = usize::MAX;

pub struct Planner {
    pub problem: Problem,
    pub(super) policy: Policy,
    pub(super) beliefs: Vec<Belief>,
    index: HashMap<Vec<u8>, usize>,
    /// Where each tool's outcomes start in a belief's counts.
    offsets: Vec<usize>,
    pub(super) lookahead: usize,
    /// Utilities this close are equal.
    pub(super) tolerance: f64,
}

pub struct Belief {
    counts: Vec<u8>,
    pub calls: usize,
    pub p: Rc<[f64]>,
    /// The expected utility of each choice.
    pub utility: Vec<f64>,
    /// The reason code that forbids each action, then each tool.
    pub bars: Vec<Option<String>>,
    /// The best permitted choice.
    pub best: Choice,
    /// Why each tool cannot add evidence.
    pub closed: Vec<Option<Closed>>,
    next: Vec<usize>,
    /// The best course, by how many more calls are looked at.
    courses: Vec<Option<Course>>,
    plan: Option<Option<Rc<Plan>>>,
}

impl Belief {
    pub fn permits(&self, choice: Choice) -> bool {
        choice + 1 == self.utility.len() || self.bars[choice].is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closed {
    UsedUp,
    Forbidden,
    SameSource,
}

/// What to do next, and what is then to be expected, net of costs.
#[derive(Clone, Copy)]
pub struct Course {
    pub tool: Option<usize>,
    pub value: f64,
    calls: f64,
}

/// A tool to call, and for each of its outcomes the choice to make if no other is called.
#[derive(Clone, Debug)]
pub struct Plan {
    pub tool: usize,
    pub rule: Vec<Choice>,
}

impl Planner {
    /// `reads` holds a read of each of the problem's addresses.
    pub fn new(problem: Problem, reads: &[Read]) -> Self {
        let policy = Policy::new(&problem, reads);
        Self::with_policy(problem, policy)
    }

    pub(super) fn with_policy(problem: Problem, policy: Policy) -> Self {
        let mut offsets = vec![0];
        for (at, tool) in problem.tools.iter().enumerate() {
            offsets.push(offsets[at] + tool.nothing() + 1);
        }
        let utilities = problem.actions.iter().flat_map(|action| &action.utility);
        let mut planner = Self {
            tolerance: utilities.fold(0.0, |most, utility| utility.abs().max(most)) * 1e-12,
            lookahead: lookahead(&problem),
            beliefs: Vec::new(),
            index: HashMap::new(),
            problem,
            policy,
            offsets,
        };
        planner.belief(vec![0; planner.offsets[planner.problem.tools.len()]]);
        planner
    }

    pub fn policy_version(&self) -> crate::model::Hash {
        self.policy.version
    }

    /// Why some rules could not be decided.
    pub fn doubts(&self) -> Vec<String> {
        self.policy.doubts.iter().cloned().collect()
    }

    /// Bounds memory. Of the beliefs handed out so far, only [`PRIOR`] keeps its number.
    pub(super) fn trim(&mut self) {
        if self.beliefs.len() > KEPT_BELIEFS {
            *self = Self::with_policy(self.problem.clone(), self.policy.clone());
        }
    }

    /// The chance of an outcome of calling `tool`.
    pub(super) fn chance(&self, at: usize, tool: usize, outcome: usize) -> f64 {
        let tool = &self.problem.tools[tool];
        if outcome == tool.nothing() {
            return tool.failure;
        }
        (1.0 - tool.failure) * dot(&self.beliefs[at].p, &tool.likelihood[outcome])
    }

    /// Whether any state that is still possible could give this outcome.
    pub(super) fn possible(&self, at: usize, tool: usize, outcome: usize) -> bool {
        let likelihood = self.problem.tools[tool].likelihood.get(outcome);
        likelihood.is_none_or(|likelihood| dot(&self.beliefs[at].p, likelihood) > 0.0)
    }

    /// The belief after an outcome. One that is impossible, or repeats a source, is no evidence.
    pub(super) fn after(&mut self, at: usize, tool: usize, outcome: usize) -> usize {
        let slot = self.offsets[tool] + outcome;
        if self.beliefs[at].next[slot] == UNKNOWN {
            let counts_as_evidence =
                self.beliefs[at].closed[tool].is_none() && self.possible(at, tool, outcome);
            let mut counts = self.beliefs[at].counts.clone();
            counts[if counts_as_evidence { slot } else { self.offsets[tool + 1] - 1 }] += 1;
            self.beliefs[at].next[slot] = self.belief(counts);
        }
        self.beliefs[at].next[slot]
    }

    /// The commitment to make at a belief. None if it is time to stop.
    pub(super) fn plan(&mut self, at: usize) -> Option<Rc<Plan>> {
        if let Some(plan) = &self.beliefs[at].plan {
            return plan.clone();
        }
        let tool = self.course(at, self.lookahead).tool;
        let plan = tool.map(|tool| Rc::new(self.plan_for(at, tool)));
        self.beliefs[at].plan = Some(plan.clone());
        plan
    }

    pub(super) fn plan_for(&mut self, at: usize, tool: usize) -> Plan {
        let rule = (0..=self.problem.tools[tool].nothing()).map(|outcome| {
            let next = self.after(at, tool, outcome);
            self.beliefs[next].best
        });
        Plan { tool, rule: rule.collect() }
    }

    /// The best course within `depth` calls. Of equal ones, that with the fewest calls.
    pub(super) fn course(&mut self, at: usize, depth: usize) -> Course {
        let belief = &self.beliefs[at];
        let depth = depth.min(self.problem.max_calls.saturating_sub(belief.calls));
        let mut best = Course { tool: None, value: belief.utility[belief.best], calls: 0.0 };
        if let Some(known) = belief.courses[depth] {
            return known;
        }
        if depth > 0 && !self.dominates(at) {
            for tool in 0..self.problem.tools.len() {
                if self.beliefs[at].closed[tool].is_none() {
                    let course = self.through(at, tool, depth);
                    let margin = course.value - best.value;
                    let shorter = margin >= -self.tolerance && course.calls < best.calls - 1e-9;
                    if margin > self.tolerance || shorter {
                        best = course;
                    }
                }
            }
        }
        self.beliefs[at].courses[depth] = Some(best);
        best
    }

    /// The best course within `depth` calls that starts with `tool`.
    pub(super) fn through(&mut self, at: usize, tool: usize, depth: usize) -> Course {
        let probe = &self.problem.tools[tool];
        let mut course = Course { tool: Some(tool), value: -probe.cost, calls: 1.0 };
        for outcome in 0..=probe.nothing() {
            let chance = self.chance(at, tool, outcome);
            if chance > 0.0 {
                let next = self.after(at, tool, outcome);
                let then = self.course(next, depth - 1);
                course.value += chance * then.value;
                course.calls += chance * then.calls;
            }
        }
        course
    }

    /// Whether the best permitted choice is as good as any other in every possible state.
    pub(super) fn dominates(&self, at: usize) -> bool {
        let (Belief { p, best, .. }, problem) = (&self.beliefs[at], &self.problem);
        (0..p.len()).filter(|state| p[*state] > 0.0).all(|state| {
            let ours = problem.utility(*best, state);
            (0..=problem.abstain()).all(|other| problem.utility(other, state) <= ours)
        })
    }

    fn belief(&mut self, counts: Vec<u8>) -> usize {
        if let Some(known) = self.index.get(&counts) {
            return *known;
        }
        let problem = &self.problem;
        let of = |tool: usize| &counts[self.offsets[tool]..self.offsets[tool + 1]];
        let mut p = Vec::from_iter(problem.states.iter().map(|state| state.prior));
        let (mut seen, mut reported) = (Vec::new(), Vec::new());
        for (at, tool) in problem.tools.iter().enumerate() {
            let mut reports = Vec::new();
            for (report, count) in of(at)[..tool.nothing()].iter().enumerate() {
                for _ in 0..*count {
                    update(&mut p, &tool.likelihood[report]);
                    reports.push(Value::string(&tool.reports[report]));
                }
            }
            reported.extend((!reports.is_empty()).then_some(tool));
            seen.push((&tool.name, Value::list(reports)));
        }
        let bars = self.policy.bars(problem, &p, Value::context(seen));

        let expected = problem.actions.iter().map(|action| dot(&p, &action.utility));
        let utility = Vec::from_iter(expected.chain([problem.abstain_utility]));
        let permitted = (0..problem.abstain()).filter(|action| bars[*action].is_none());
        let better = |best: Choice, other: Choice| match utility[other] - utility[best] {
            margin if margin > self.tolerance => other,
            _ => best,
        };
        let best = permitted.chain([problem.abstain()]).reduce(better).unwrap_or_default();

        let total = |counts: &[u8]| counts.iter().map(|count| usize::from(*count)).sum::<usize>();
        let calls = total(&counts);
        let closed = problem.tools.iter().enumerate().map(|(at, tool)| {
            if bars[problem.abstain() + at].is_some() {
                Some(Closed::Forbidden)
            } else if total(of(at)) >= tool.uses {
                Some(Closed::UsedUp)
            } else if reported.iter().any(|t| t.family == tool.family && t.name != tool.name) {
                Some(Closed::SameSource)
            } else {
                (calls >= problem.max_calls).then_some(Closed::UsedUp)
            }
        });
        let belief = Belief {
            closed: closed.collect(),
            next: vec![UNKNOWN; counts.len()],
            courses: vec![None; self.lookahead + 1],
            plan: None,
            counts: counts.clone(),
            p: p.into(),
            calls,
            utility,
            bars,
            best,
        };
        self.index.insert(counts, self.beliefs.len());
        self.beliefs.push(belief);
        self.beliefs.len() - 1
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Bayes' rule.
fn update(p: &mut [f64], likelihood: &[f64]) {
    let total = dot(p, likelihood);
    if total > 0.0 {
        p.iter_mut().zip(likelihood).for_each(|(p, likelihood)| *p *= likelihood / total);
    }
}

fn lookahead(problem: &Problem) -> usize {
    // How many beliefs lie exactly so many calls away.
    let mut beliefs = vec![0.0; problem.max_calls + 1];
    beliefs[0] = 1.0;
    for tool in &problem.tools {
        let outcomes = tool.nothing() + usize::from(tool.failure > 0.0);
        for calls in (1..beliefs.len()).rev() {
            let mut ways = 1.0;
            for uses in 1..=tool.uses.min(calls) {
                ways *= (outcomes + uses - 1) as f64 / uses as f64;
                beliefs[calls] += ways * beliefs[calls - uses];
            }
        }
    }
    let within = |depth: &usize| beliefs[..=*depth].iter().sum::<f64>() <= LOOKAHEAD_BELIEFS;
    (1..beliefs.len()).take(problem.lookahead).take_while(within).last().unwrap_or(1)
}
