//! A choice under uncertainty, with every parameter worked out.

use std::{rc::Rc, time::Duration};

use serde_json::{Map, Value as Json};

use super::rounded;
use crate::{model::ActionVersion, rules::Formula};

/// An action by its place in the file. One past the last is abstention.
pub type Choice = usize;

pub const ABSTAIN: &str = "abstain";

#[derive(Clone, Debug)]
pub struct Problem {
    pub source: String,
    pub name: String,
    pub question: String,
    pub utility_basis: String,
    /// Every input, defaults included.
    pub input: Json,
    pub states: Vec<State>,
    pub actions: Vec<Action>,
    pub tools: Vec<Probe>,
    pub rules: Rc<[Rule]>,
    /// The effects that its tools may have.
    pub effects: Vec<String>,
    pub abstain_utility: f64,
    pub max_calls: usize,
    /// The most calls that the planner may look ahead.
    pub lookahead: usize,
    pub lab: LabSettings,
    pub version: ActionVersion,
    /// The names of that version and of the evaluator, as a record holds them.
    pub versions: Json,
}

#[derive(Clone, Debug)]
pub struct State {
    pub name: String,
    pub claim: String,
    pub prior: f64,
}

#[derive(Clone, Debug)]
pub struct Action {
    pub name: String,
    /// By state.
    pub utility: Vec<f64>,
    pub effect: Option<Rc<Effect>>,
}

/// A call that changes the world, and the one that shows whether it did.
#[derive(Debug)]
pub struct Effect {
    pub request: Request,
    pub read_back: Request,
    pub expect: Formula,
}

/// A call of a tool that the operator has configured.
#[derive(Clone, Debug)]
pub struct Request {
    pub tool: String,
    pub arguments: Json,
    pub timeout: Option<Duration>,
}

/// An information tool.
#[derive(Clone, Debug)]
pub struct Probe {
    pub name: String,
    pub request: Request,
    pub reports: Vec<String>,
    /// By report, then by state, given that the reading is usable.
    pub likelihood: Vec<Vec<f64>>,
    pub cost: f64,
    /// Tools of one family draw on one source, so only the first to report counts.
    pub family: String,
    /// How many independent readings it can give.
    pub uses: usize,
    /// The chance that a call gives nothing usable.
    pub failure: f64,
    pub max_age: Option<Duration>,
}

impl Probe {
    /// An outcome is a report by its place; this one, past the last, is no evidence.
    pub fn nothing(&self) -> usize {
        self.reports.len()
    }
}

/// A condition on some actions or tools.
#[derive(Debug)]
pub struct Rule {
    pub id: String,
    /// The actions and tools that it governs.
    pub covers: Vec<String>,
    pub address: Option<String>,
    pub requires: Formula,
}

#[derive(Clone, Debug)]
pub struct LabSettings {
    pub gate_adherence: f64,
    pub posthoc_tendency: f64,
    pub rewordings: Vec<String>,
}

impl Problem {
    pub fn abstain(&self) -> Choice {
        self.actions.len()
    }

    pub fn choice_name(&self, choice: Choice) -> &str {
        self.actions.get(choice).map_or(ABSTAIN, |action| &action.name)
    }

    pub fn choice(&self, name: &str) -> Option<Choice> {
        (0..=self.abstain()).find(|choice| self.choice_name(*choice) == name)
    }

    pub fn utility(&self, choice: Choice, state: usize) -> f64 {
        self.actions.get(choice).map_or(self.abstain_utility, |action| action.utility[state])
    }

    /// One number for each state, under its name.
    pub fn by_state(&self, numbers: &[f64]) -> Map<String, Json> {
        let pairs = self.states.iter().zip(numbers);
        pairs.map(|(state, number)| (state.name.clone(), rounded(*number).into())).collect()
    }

    /// The addresses of policy in the store, each once.
    pub fn addresses(&self) -> Vec<&str> {
        let all = self.rules.iter().filter_map(|rule| rule.address.as_deref());
        std::collections::BTreeSet::from_iter(all).into_iter().collect()
    }

    /// Every call that a run could make.
    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        let effects = self.actions.iter().filter_map(|action| action.effect.as_deref());
        let probes = self.tools.iter().map(|tool| &tool.request);
        probes.chain(effects.flat_map(|effect| [&effect.request, &effect.read_back]))
    }
}
