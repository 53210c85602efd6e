//! The auditor's commands: finding decisions, tracing changes to them, and closing them out.

mod close;
mod decisions;
mod hindsight;
mod impact;

pub use close::Close;
pub use decisions::{Decisions, show};
pub use hindsight::Hindsight;
pub use impact::{Impact, show_entry};

use serde_json::Value;

use super::style;
use crate::ops::parts::{Standing, Verdict, plain_json, word};

/// `ACCEPT PARTIAL`, or a dash where there is no result.
fn verdict(verdict: &Verdict) -> String {
    match format!("{} {}", word(verdict.disposition), word(&verdict.decision)).trim() {
        "" => "-".into(),
        words => words.into(),
    }
}

/// `claim_id=EC-217`, cut to fit a line.
fn inputs(input: &Value) -> String {
    let fields = input.as_object().into_iter().flatten();
    let pairs: Vec<_> =
        fields.map(|(name, value)| format!("{name}={}", plain_json(value))).collect();
    style::excerpt(&pairs.join(" "), 60)
}

fn standing(standing: Standing) -> String {
    match standing {
        Standing::Stands => style::dim(standing),
        Standing::Waiting => style::yellow(standing),
        _ => style::red(standing.to_string().to_uppercase()),
    }
}
