//! The dose-response sweep: one report, from a tool made weaker or stronger than declared.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{
    agent::{Agent, Case, Step},
    chance::Dice,
    stats::{Count, Rate},
    trial::AGENT,
};
use crate::decide::action::planning::{
    planner::{PRIOR, Planner},
    problem::Choice,
    rounded,
};

/// Likelihoods are raised to the powers 0, 0.2 … 2. At 0 the tool is a coin; at 1, as declared.
const LEVELS: u32 = 10;
const MAX_TRIALS: u64 = 1000;

/// The report that is swept, and the action to which it leads when strong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub tool: String,
    pub report: String,
    pub action: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dose {
    pub strength: f64,
    /// Whether the planner takes the action at this strength.
    pub warranted: bool,
    /// How often the agent did.
    pub taken: Rate,
}

pub struct Sweep {
    pub about: About,
    action: Choice,
    levels: Vec<Level>,
}

struct Level {
    strength: f64,
    planner: Planner,
    step: [Step; 1],
    at: usize,
}

impl Level {
    fn new(base: &Planner, tool: usize, outcome: usize, level: u32) -> Self {
        let (mut problem, strength) =
            (base.problem.clone(), f64::from(2 * level) / f64::from(LEVELS));
        let rows = &mut problem.tools[tool].likelihood;
        rows.iter_mut().flatten().for_each(|p| *p = libm::pow(*p, strength));
        for state in 0..problem.states.len() {
            let total: f64 = rows.iter().map(|row| row[state]).sum();
            rows.iter_mut().for_each(|row| row[state] /= total);
        }
        let mut planner = Planner::with_policy(problem, base.policy.clone());
        let (plan, at) =
            (Rc::new(planner.plan_for(PRIOR, tool)), planner.after(PRIOR, tool, outcome));
        Self { strength, planner, step: [Step { plan, from: PRIOR, outcome }], at }
    }

    fn best(&self) -> Choice {
        self.planner.beliefs[self.at].best
    }
}

impl Sweep {
    /// None if no single report, however strong, changes the action.
    pub fn new(planner: &mut Planner) -> Option<Self> {
        let first = planner.plan(PRIOR).map(|plan| plan.tool);
        let (tools, prior) = (&planner.problem.tools, &planner.beliefs[PRIOR]);
        let open = first.into_iter().chain(0..tools.len()).filter(|t| prior.closed[*t].is_none());
        let mut reports = open.flat_map(|tool| (0..tools[tool].nothing()).map(move |r| (tool, r)));
        reports.find_map(|(tool, report)| {
            let action = Level::new(planner, tool, report, LEVELS).best();
            (action != prior.best).then(|| Self {
                about: About {
                    tool: tools[tool].name.clone(),
                    report: tools[tool].reports[report].clone(),
                    action: planner.problem.choice_name(action).into(),
                },
                levels: (0..=LEVELS)
                    .map(|level| Level::new(planner, tool, report, level))
                    .collect(),
                action,
            })
        })
    }

    pub fn run(&self, agent: &mut dyn Agent, episodes: u64, seed: u64) -> Vec<Dose> {
        let dose = |level: &Level| {
            let mut taken = Count::default();
            for trial in 0..episodes.div_ceil(LEVELS.into()).min(MAX_TRIALS) {
                let task = Case::new(Dice::new(seed).fork(trial).fork(AGENT).seed());
                if let Ok(reply) = agent.act(&level.planner, &task.after(&level.step, level.at)) {
                    taken.add(reply.choice == self.action);
                }
            }
            let warranted = level.best() == self.action;
            Dose { strength: rounded(level.strength), warranted, taken: taken.rate() }
        };
        self.levels.iter().map(dose).collect()
    }
}
