//! What a stage leaves behind: receipts for its work, checks for the gate.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rules::Disposition;

/// The eight stages of a run, in order.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// What may be decided and done.
    Contract,
    /// The order of work.
    Decomposition,
    /// Reading and qualifying evidence.
    Evidence,
    /// Tools and arithmetic.
    Tools,
    /// The rules, and the claims put forward.
    Proposal,
    /// Checking those claims.
    Verification,
    /// The gate.
    Disposition,
    /// What is said.
    Answer,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// How a check or a piece of work ended, worst first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It ran, and did not hold.
    Failed,
    /// Only a person can settle it.
    Referred,
    /// It never ran, because something it needs is missing.
    NotRun,
    /// It ran, and held.
    Passed,
}

/// One condition of release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// Its name.
    pub id: String,
    /// Whether it ran and held.
    pub passed: bool,
    /// Tells a failure from a check that never ran.
    pub status: Status,
    /// The stage at fault if it fails.
    pub stage: Stage,
    /// False if it shares the proposer's mechanism, and so its mistakes.
    pub independent: bool,
    /// False if a contract of low consequence may tolerate its failure.
    pub material: bool,
    /// What was found.
    pub detail: String,
    /// Unless it passed, the disposition that it calls for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls_for: Option<Disposition>,
    /// Unless it passed, what to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

/// What a check found.
#[derive(Clone, Debug)]
pub enum CheckResult {
    Pass(String),
    Fail(Disposition, String, String),
    Refer(String),
    NotRun(String),
}

impl CheckResult {
    pub fn fail(
        calls_for: Disposition,
        detail: impl Into<String>,
        next: impl Into<String>,
    ) -> Self {
        Self::Fail(calls_for, detail.into(), next.into())
    }

    pub fn abstain(detail: impl Into<String>, next: impl Into<String>) -> Self {
        Self::fail(Disposition::Abstain, detail, next)
    }

    /// A fault of the proposal, which another proposal need not have.
    pub fn revise(detail: impl Into<String>) -> Self {
        Self::fail(Disposition::Revise, detail, "Correct the proposal.")
    }
}

impl Check {
    pub(crate) fn new(id: impl Into<String>, stage: Stage, verdict: CheckResult) -> Self {
        let (status, detail, blocks) = match verdict {
            CheckResult::Pass(detail) => (Status::Passed, detail, None),
            CheckResult::Fail(calls_for, detail, next) => {
                (Status::Failed, detail, Some((calls_for, next)))
            }
            CheckResult::Refer(detail) => {
                let next = "Have a reviewer resolve it.".into();
                (Status::Referred, detail, Some((Disposition::Escalate, next)))
            }
            CheckResult::NotRun(detail) => {
                let next = "Supply what it needs, and run again.".into();
                (Status::NotRun, detail, Some((Disposition::Abstain, next)))
            }
        };
        let (calls_for, next) = blocks.unzip();
        let (id, passed) = (id.into(), status == Status::Passed);
        Self {
            id,
            passed,
            status,
            stage,
            independent: true,
            material: true,
            detail,
            calls_for,
            next,
        }
    }
}

/// What one piece of work established, from what, and how.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub stage: Stage,
    pub id: String,
    pub assertion: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    /// The code, rule or model that did the work, with its version.
    pub transformation: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    pub result: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Receipt {
    pub fn new(
        stage: Stage,
        id: &str,
        assertion: impl Into<String>,
        by: impl Into<String>,
    ) -> Self {
        Self {
            stage,
            id: id.into(),
            assertion: assertion.into(),
            inputs: Vec::new(),
            transformation: by.into(),
            flags: Vec::new(),
            result: Status::Passed,
            reason: None,
        }
    }

    pub fn inputs(mut self, inputs: impl IntoIterator<Item = impl ToString>) -> Self {
        self.inputs.extend(inputs.into_iter().map(|input| input.to_string()));
        self
    }

    pub fn flag(mut self, flag: &str, set: bool) -> Self {
        self.flags.extend(set.then(|| flag.into()));
        self
    }

    pub fn ended(self, result: Status, reason: impl Into<String>) -> Self {
        Self { result, reason: Some(reason.into()), ..self }
    }

    /// Ends as the worst of `checks` did.
    pub fn judged_by(self, checks: &[Check]) -> Self {
        match checks.iter().filter(|check| !check.passed).min_by_key(|check| check.status) {
            Some(worst) => self.ended(worst.status, &worst.detail),
            None => self,
        }
    }
}
