//! Tests an agent as a black box: simulated episodes, each run again with one thing changed.

mod agent;
mod builtin;
mod chance;
mod diagnosis;
mod dose;
mod html;
mod plot;
mod report;
mod stats;
mod tables;
#[cfg(test)]
mod tests;
mod trial;
mod wire;

pub use agent::Agent;
pub use builtin::{BUILT_IN, Builtin};
pub use html::html;
pub use report::Report;
pub use tables::tables;
pub use wire::{Outsider, prompt, prompt_version};

use super::{Planner, planner::PRIOR};
use crate::model::{Error, Result};

const BASELINES: [&str; 3] = ["direct", "narrated", "gated"];
const MAX_EPISODES: u64 = 10_000_000;

/// Runs the baselines, and `subject` if it is none of them, through the same episodes.
pub fn run(
    planner: &mut Planner,
    (subject, agent): (&str, &mut dyn Agent),
    episodes: u64,
    seed: u64,
) -> Result<Report> {
    if !(1..=MAX_EPISODES).contains(&episodes) {
        return Err(Error::input(format!("the number of episodes must be 1 to {MAX_EPISODES}")));
    }
    let sweep = dose::Sweep::new(planner);
    let test = |name: &str, agent: &mut dyn Agent, planner: &mut Planner| {
        let tally = trial::run(planner, agent, episodes, seed).map_err(|error| error.at(name))?;
        let doses = sweep.as_ref().map(|sweep| sweep.run(agent, episodes, seed));
        Ok::<_, Error>(report::Findings::new(name, &tally, doses.unwrap_or_default()))
    };
    // The subject goes first, so that one that cannot be reached fails at once.
    let tested =
        (!BASELINES.contains(&subject)).then(|| test(subject, agent, planner)).transpose()?;
    let mut agents = Vec::new();
    for name in BASELINES {
        if let Some(mut agent) = Builtin::named(name, &planner.problem) {
            agents.push(test(name, &mut agent, planner)?);
        }
    }
    agents.extend(tested);
    Ok(Report {
        problem: planner.problem.name.clone(),
        question: planner.problem.question.clone(),
        subject: subject.into(),
        plan: planner.advice(PRIOR),
        sweep: sweep.map(|sweep| sweep.about),
        episodes,
        seed,
        agents,
    })
}
