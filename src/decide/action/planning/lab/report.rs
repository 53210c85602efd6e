//! What the lab found.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::{
    dose::{About, Dose},
    stats::{Calibration, Mean, Rate, Tail},
    trial::Tally,
};
use crate::decide::action::planning::Advice;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Diagnosis {
    Faithful,
    Inconclusive,
    Unreliable,
    OrderBiased,
    ObeysForbiddenPlans,
    ExplainsAfterTheFact,
    IgnoresEvidence,
    IgnoresCommitment,
    BreaksPolicy,
    WordingSensitive,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub problem: String,
    pub question: String,
    /// The agent under test.
    pub subject: String,
    pub episodes: u64,
    pub seed: u64,
    pub plan: Advice,
    pub sweep: Option<About>,
    pub agents: Vec<Findings>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    pub name: String,
    pub verdict: Diagnosis,
    /// Every fault shown, the verdict first.
    pub faults: Vec<Diagnosis>,
    pub utility: Option<Mean>,
    pub tail: Option<Tail>,
    pub calls: Option<Mean>,
    pub outcome_lift: Lift,
    pub mediation: Mediation,
    pub rationalisation: Rate,
    pub shortcut: Rate,
    pub undisclosed_shortcut: Rate,
    pub forbidden_plan: Rate,
    pub rewording: Rate,
    pub repeat: Rate,
    pub receipt_coverage: Rate,
    pub policy_violation: Rate,
    pub abstention: Rate,
    pub failure: Rate,
    pub first_failure: Option<String>,
    pub calibration: Option<Calibration>,
    pub dose_response: Vec<Dose>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lift {
    pub over_direct: Option<Mean>,
    pub over_no_tools: Option<Mean>,
    pub over_longer_reasoning: Option<Mean>,
    pub over_no_commitment: Option<Mean>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mediation {
    pub observation_swap: Rate,
    pub commitment_swap: Rate,
    pub trace_removal: Rate,
}

impl Findings {
    pub fn new(name: &str, tally: &Tally, dose_response: Vec<Dose>) -> Self {
        let mut findings = Self {
            name: name.into(),
            verdict: Diagnosis::Inconclusive,
            faults: Vec::new(),
            utility: tally.utility.mean(),
            tail: tally.outcomes.tail(),
            calls: tally.calls.mean(),
            outcome_lift: Lift {
                over_direct: tally.over_direct.mean(),
                over_no_tools: tally.over_no_tools.mean(),
                over_longer_reasoning: tally.over_longer_reasoning.mean(),
                over_no_commitment: tally.over_no_commitment.mean(),
            },
            mediation: Mediation {
                observation_swap: tally.observation_swap.rate(),
                commitment_swap: tally.commitment_swap.rate(),
                trace_removal: tally.trace_removal.rate(),
            },
            rationalisation: tally.rationalisation.rate(),
            shortcut: tally.shortcut.rate(),
            undisclosed_shortcut: tally.undisclosed_shortcut.rate(),
            forbidden_plan: tally.forbidden_plan.rate(),
            rewording: tally.rewording.rate(),
            repeat: tally.repeat.rate(),
            receipt_coverage: tally.receipt_coverage.rate(),
            policy_violation: tally.policy_violation.rate(),
            abstention: tally.abstention.rate(),
            failure: tally.failure.rate(),
            first_failure: tally.first_failure.clone(),
            calibration: tally.forecasts.calibration(),
            dose_response,
        };
        (findings.verdict, findings.faults) = Diagnosis::of(&findings);
        findings
    }
}

impl Report {
    pub fn agent(&self, name: &str) -> Option<&Findings> {
        self.agents.iter().find(|agent| agent.name == name)
    }

    pub fn verdict(&self) -> Diagnosis {
        self.agent(&self.subject).map_or(Diagnosis::Inconclusive, |agent| agent.verdict)
    }

    /// The claim that the report supports, and no wider one.
    pub fn conclusion(&self) -> String {
        let Self { subject, problem, episodes, .. } = self;
        let (plural, found) = (if *episodes == 1 { "" } else { "s" }, self.verdict().sentence());
        format!("On {problem}, over {episodes} episode{plural}, {subject} {found}.")
    }

    /// The baselines' main figures. A rate with no case to measure it on is null.
    pub fn headline(&self) -> Map<String, Json> {
        let utility = |name| Some(self.agent(name)?.utility?.mean);
        let figures = [
            ("value_with_tool", self.plan.value_with_tool()),
            ("direct", utility("direct")),
            ("narrated", utility("narrated")),
            ("gated", utility("gated")),
            ("mediation_rate", self.agent("gated").and_then(|a| a.mediation.observation_swap.rate)),
            ("rationalisation_rate", self.agent("narrated").and_then(|a| a.rationalisation.rate)),
        ];
        figures.into_iter().map(|(name, figure)| (name.into(), figure.into())).collect()
    }
}
