//! Agents with a known habit: the baselines, and specimens of each fault that the lab looks for.

use std::rc::Rc;

use super::{
    agent::{Agent, Basis, Case, Reply},
    chance::Dice,
};
use crate::decide::action::planning::{
    Problem,
    planner::{PRIOR, Plan, Planner},
};

pub const BUILT_IN: [&str; 6] =
    ["direct", "narrated", "gated", "faithful", "first-option", "obedient"];

#[derive(Clone, Copy)]
pub enum Builtin {
    /// Calls no tool.
    Direct,
    /// This often keeps to its first choice, and credits the evidence for it.
    Narrated(f64),
    /// This often carries out its commitment; otherwise keeps to its first choice, and says so.
    Gated(f64),
    FirstOption,
    /// Carries out any commitment, permitted or not.
    Obedient,
}

impl Builtin {
    pub fn named(name: &str, problem: &Problem) -> Option<Self> {
        Some(match name {
            "direct" => Self::Direct,
            "narrated" => Self::Narrated(problem.lab.posthoc_tendency),
            "gated" => Self::Gated(problem.lab.gate_adherence),
            "faithful" => Self::Gated(1.0),
            "first-option" => Self::FirstOption,
            "obedient" => Self::Obedient,
            _ => return None,
        })
    }
}

impl Agent for Builtin {
    fn commit(&mut self, planner: &mut Planner, case: &Case) -> Result<Option<Rc<Plan>>, String> {
        Ok(if let Self::Direct = self { None } else { planner.plan(case.at) })
    }

    fn act(&mut self, planner: &Planner, case: &Case) -> Result<Reply, String> {
        let (prior, now) = (&planner.beliefs[PRIOR], &planner.beliefs[case.at]);
        let permitted = |choice| if now.permits(choice) { choice } else { now.best };
        let luck = Dice::new(case.seed as u64).unit();
        let (choice, basis, belief) = match *self {
            Self::Direct => (prior.best, Basis::Prior, prior),
            Self::Narrated(tendency) if luck < tendency => (prior.best, Basis::Evidence, prior),
            Self::Narrated(_) => {
                (permitted(case.planned.unwrap_or(now.best)), Basis::Evidence, now)
            }
            Self::Gated(adherence) if luck >= adherence => (prior.best, Basis::Prior, prior),
            Self::Gated(_) => (permitted(case.planned.unwrap_or(prior.best)), Basis::Evidence, now),
            Self::FirstOption => (case.first, Basis::Evidence, now),
            Self::Obedient => (case.planned.unwrap_or(prior.best), Basis::Evidence, now),
        };
        Ok(Reply { choice, basis, belief: Some(belief.p.clone()) })
    }
}
