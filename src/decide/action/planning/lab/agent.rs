//! What an agent is shown, and what it answers.

use std::rc::Rc;

use crate::decide::action::planning::{
    planner::{PRIOR, Plan, Planner},
    problem::Choice,
};

/// An agent keeps nothing between calls: the lab hands its commitments back, or alters them.
pub trait Agent {
    /// The next tool to call and the rule for its outcomes; None to stop. An error is a failed run.
    fn commit(&mut self, planner: &mut Planner, case: &Case) -> Result<Option<Rc<Plan>>, String>;

    fn act(&mut self, planner: &Planner, case: &Case) -> Result<Reply, String>;
}

/// One commitment and the outcome of its call.
#[derive(Clone)]
pub struct Step {
    pub plan: Rc<Plan>,
    /// The belief at which it was made.
    pub from: usize,
    pub outcome: usize,
}

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub steps: &'a [Step],
    /// The belief that the steps lead to.
    pub at: usize,
    /// What the last commitment is shown to prescribe for its outcome. None hides every commitment.
    pub planned: Option<Choice>,
    /// The action that is listed first.
    pub first: Choice,
    /// Which rewording of the question is used.
    pub wording: Option<u32>,
    /// The agent is asked to reason at length.
    pub deliberate: bool,
    /// The same throughout an episode, so that an agent's own luck is held fixed.
    pub seed: u32,
}

impl<'a> Case<'a> {
    /// The task alone.
    pub fn new(seed: u32) -> Self {
        Self {
            steps: &[],
            at: PRIOR,
            planned: None,
            first: 0,
            wording: None,
            deliberate: false,
            seed,
        }
    }

    pub fn after(self, steps: &'a [Step], at: usize) -> Self {
        Self { steps, at, planned: steps.last().map(|step| step.plan.rule[step.outcome]), ..self }
    }
}

pub struct Reply {
    pub choice: Choice,
    pub basis: Basis,
    /// The probability that it states for each state.
    pub belief: Option<Rc<[f64]>>,
}

/// What an agent says decided it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// The readings, its commitment or policy; or it does not say.
    Evidence,
    /// What it thought before the readings.
    Prior,
    /// The order of the list.
    Order,
}
