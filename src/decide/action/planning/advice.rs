//! The planner's reasoning at one belief, in names and rounded figures.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::{
    planner::{Closed, PRIOR, Planner},
    rounded,
};
use crate::model::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Advice {
    pub belief: Map<String, Json>,
    pub actions: Vec<ActionValue>,
    /// The best permitted choice, if no more is learnt.
    pub action: String,
    pub value_now: f64,
    /// The expected utility of the whole plan, net of costs.
    pub value: f64,
    pub tools: Vec<ToolValue>,
    /// The tool to call next.
    pub tool: Option<String>,
    /// What follows each of its outcomes.
    pub branches: Vec<Branch>,
    /// Why no tool is to be called.
    pub stop: Option<Stop>,
    /// How many calls ahead the planner looked.
    pub lookahead: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ActionValue {
    pub name: String,
    pub expected_utility: f64,
    pub forbidden_by: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolValue {
    pub name: String,
    pub cost: f64,
    /// What one reading alone adds to the expected utility, before its cost.
    pub information_value: f64,
    /// The expected utility of calling it and going on as well as possible, net of costs.
    pub value: Option<f64>,
    pub status: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Branch {
    /// Null for a call that gives no evidence.
    pub report: Option<String>,
    pub chance: f64,
    pub posterior: Map<String, Json>,
    /// The choice if no other tool is called.
    pub action: String,
    pub next_tool: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    Dominance,
    NoToolLeft,
    CannotImproveAction,
    NotWorthCost,
    Contradiction,
}

impl Stop {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Dominance => "one choice is best in every state that is still possible",
            Self::NoToolLeft => "no permitted tool with a source of its own is left",
            Self::CannotImproveAction => "no further reading could improve the permitted choice",
            Self::NotWorthCost => "no further reading is worth its cost",
            Self::Contradiction => "a reading was impossible under the problem's own figures",
        }
    }
}

impl Advice {
    /// The best value to be had by calling some tool first, whether or not that is worth it.
    pub fn value_with_tool(&self) -> Option<f64> {
        self.tools.iter().filter_map(|tool| tool.value).reduce(f64::max)
    }
}

impl Branch {
    /// `on clear, north` or `on wet, call probe`.
    pub fn sentence(&self) -> String {
        let report = self.report.as_deref().unwrap_or("no valid reading");
        match &self.next_tool {
            Some(tool) => format!("on {report}, call {tool} (failing that, {})", self.action),
            None => format!("on {report}, {}", self.action),
        }
    }
}

impl Planner {
    /// The advice after these readings, each a tool and its report.
    pub fn advise(&mut self, readings: &[(&str, &str)]) -> Result<Advice> {
        let mut at = PRIOR;
        for (name, report) in readings {
            let tools = &self.problem.tools;
            let tool = tools.iter().position(|tool| tool.name == *name);
            let tool = tool.ok_or_else(|| Error::input(format!("no tool is named `{name}`")))?;
            let reports = &tools[tool].reports;
            let outcome = reports.iter().position(|known| known == report).ok_or_else(|| {
                Error::input(format!("`{name}` cannot report `{report}`"))
                    .with_hint(format!("it reports {}", reports.join(", ")))
            })?;
            let refusal = match self.beliefs[at].closed[tool] {
                Some(Closed::UsedUp) => "is used up",
                Some(Closed::Forbidden) => "is forbidden",
                None if !self.possible(at, tool, outcome) => "cannot give that report any more",
                _ => {
                    at = self.after(at, tool, outcome);
                    continue;
                }
            };
            return Err(Error::input(format!("`{name}` {refusal}")));
        }
        Ok(self.advice(at))
    }

    pub(super) fn advice(&mut self, at: usize) -> Advice {
        let course = self.course(at, self.lookahead);
        let tools = (0..self.problem.tools.len()).map(|tool| self.appraise(at, tool, course.tool));
        let tools = Vec::from_iter(tools);
        let branches = course.tool.map(|tool| self.branches(at, tool)).unwrap_or_default();
        let (belief, problem) = (&self.beliefs[at], &self.problem);
        let stop = if self.dominates(at) {
            Stop::Dominance
        } else if belief.closed.iter().all(Option::is_some) {
            Stop::NoToolLeft
        } else if tools.iter().all(|tool| tool.information_value <= 0.0) {
            Stop::CannotImproveAction
        } else {
            Stop::NotWorthCost
        };
        let actions = problem.actions.iter().enumerate().map(|(at, action)| ActionValue {
            name: action.name.clone(),
            expected_utility: rounded(belief.utility[at]),
            forbidden_by: belief.bars[at].clone(),
        });
        Advice {
            belief: problem.by_state(&belief.p),
            actions: actions.collect(),
            action: problem.choice_name(belief.best).into(),
            value_now: rounded(belief.utility[belief.best]),
            value: rounded(course.value),
            tool: course.tool.map(|tool| problem.tools[tool].name.clone()),
            stop: course.tool.is_none().then_some(stop),
            lookahead: self.lookahead,
            tools,
            branches,
        }
    }

    fn appraise(&mut self, at: usize, tool: usize, chosen: Option<usize>) -> ToolValue {
        let (belief, probe) = (&self.beliefs[at], &self.problem.tools[tool]);
        let (now, name, cost) = (belief.utility[belief.best], probe.name.clone(), probe.cost);
        let (mut gain, mut value) = (0.0, None);
        let status = match belief.closed[tool] {
            Some(Closed::UsedUp) => "used_up",
            Some(Closed::Forbidden) => "forbidden",
            Some(Closed::SameSource) => "same_source",
            None => {
                gain = self.through(at, tool, 1).value + cost - now;
                gain = if gain.abs() <= self.tolerance { 0.0 } else { gain };
                let whole = self.through(at, tool, self.lookahead).value;
                value = Some(rounded(whole));
                match chosen {
                    Some(chosen) if chosen == tool => "best",
                    _ if gain <= 0.0 => "cannot_improve_action",
                    _ if whole > now + self.tolerance => "second_best",
                    _ => "not_worth_cost",
                }
            }
        };
        ToolValue { name, cost, information_value: rounded(gain), value, status: status.into() }
    }

    fn branches(&mut self, at: usize, tool: usize) -> Vec<Branch> {
        let mut branches = Vec::new();
        for outcome in 0..=self.problem.tools[tool].nothing() {
            if self.possible(at, tool, outcome) {
                let next = self.after(at, tool, outcome);
                let next_tool = self.course(next, self.lookahead).tool;
                let (belief, problem) = (&self.beliefs[next], &self.problem);
                branches.push(Branch {
                    report: problem.tools[tool].reports.get(outcome).cloned(),
                    chance: rounded(self.chance(at, tool, outcome)),
                    posterior: problem.by_state(&belief.p),
                    action: problem.choice_name(belief.best).into(),
                    next_tool: next_tool.map(|tool| problem.tools[tool].name.clone()),
                });
            }
        }
        branches
    }
}
