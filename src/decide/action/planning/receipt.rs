//! What a tool replied, and whether that is evidence.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::problem::Probe;
use crate::model::{Hash, Instant};

/// How far a tool's clock may run ahead of ours.
const CLOCK_SKEW_MICROS: i64 = 60_000_000;

/// One call of a tool, as it happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub tool: String,
    pub version: Option<String>,
    pub arguments: Json,
    pub called_at: Instant,
    pub returned_at: Instant,
    pub reply: Json,
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The class of a tool error, such as `timeout`.
    pub class: String,
    pub message: String,
}

impl Call {
    /// The hash of the whole reply, before a report is taken from it.
    pub fn digest(&self) -> Option<Hash> {
        self.failure.is_none().then(|| Hash::of_json("tool reply", &self.reply))
    }

    /// False if the tool was never started.
    pub fn may_have_run(&self) -> bool {
        let refused = ["authority", "arguments", "unavailable"];
        self.failure.as_ref().is_none_or(|failure| !refused.contains(&failure.class.as_str()))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// The family of the tool.
    pub source: String,
    pub raw_digest: Option<Hash>,
    pub parsed_result: Option<String>,
    /// When the tool says that it looked; else when it replied.
    pub observed_at: Instant,
    pub validity: Validity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Validity {
    Valid,
    Timeout,
    Failed,
    Unreadable,
    Undated,
    Stale,
    Postdated,
    Impossible,
}

impl std::fmt::Display for Validity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Receipt {
    /// Reads `"clear"` or `{"report": "clear", "observed_at": …}`. Also gives the outcome.
    pub fn of(probe: &Probe, call: &Call) -> (Self, usize) {
        let said = match call.reply.get("report").unwrap_or(&call.reply) {
            Json::String(text) => text.trim().to_string(),
            other => other.to_string(),
        };
        let find = |same: fn(&str, &str) -> bool| probe.reports.iter().position(|r| same(r, &said));
        let report = find(|a, b| a == b).or_else(|| find(str::eq_ignore_ascii_case));
        let report = report.filter(|_| call.failure.is_none());
        let stamp = call.reply.get("observed_at").filter(|stamp| !stamp.is_null());
        let observed = stamp.and_then(|stamp| stamp.as_str()?.parse::<Instant>().ok());
        let age = observed.map(|observed| call.returned_at.micros() - observed.micros());
        let validity = match (&call.failure, age, probe.max_age) {
            (Some(failure), ..) if failure.class == "timeout" => Validity::Timeout,
            (Some(_), ..) => Validity::Failed,
            _ if report.is_none() || stamp.is_some() != observed.is_some() => Validity::Unreadable,
            (_, None, Some(_)) => Validity::Undated,
            (_, Some(age), _) if age < -CLOCK_SKEW_MICROS => Validity::Postdated,
            (_, Some(age), Some(max)) if i128::from(age) > max.as_micros() as i128 => {
                Validity::Stale
            }
            _ => Validity::Valid,
        };
        let receipt = Self {
            source: probe.family.clone(),
            raw_digest: call.digest(),
            parsed_result: report.map(|report| probe.reports[report].clone()),
            observed_at: observed.unwrap_or(call.returned_at),
            validity,
        };
        (receipt, report.filter(|_| validity == Validity::Valid).unwrap_or(probe.nothing()))
    }
}
