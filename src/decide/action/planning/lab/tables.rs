//! A report as tables of text, for the terminal and the page alike.

use super::{
    report::{Findings, Report},
    stats::{Mean, Rate},
};
use crate::decide::action::planning::figure;

const NONE: &str = "–";

/// A title, then rows with a label and a cell for each agent.
pub type Table = (&'static str, Vec<Vec<String>>);

fn mean(mean: Option<Mean>) -> String {
    match mean {
        Some(Mean { mean, high: Some(high), .. }) if high > mean => {
            let half: f64 = format!("{:.1e}", high - mean).parse().unwrap_or_default();
            format!("{} ±{half}", figure(mean))
        }
        _ => number(mean.map(|mean| mean.mean)),
    }
}

fn number(number: Option<f64>) -> String {
    number.map_or(NONE.into(), figure)
}

fn rate(Rate { rate, low, high, .. }: Rate) -> String {
    rate.map_or(NONE.into(), |rate| format!("{rate:.3} [{low:.3}, {high:.3}]"))
}

pub fn tables(report: &Report) -> Vec<Table> {
    let row = |label: &str, cell: &dyn Fn(&Findings) -> String| -> Vec<String> {
        [label.to_string()].into_iter().chain(report.agents.iter().map(cell)).collect()
    };
    let outcome = vec![
        row("verdict", &|a| a.verdict.name()),
        row("mean utility", &|a| mean(a.utility)),
        row("lift over direct", &|a| mean(a.outcome_lift.over_direct)),
        row("lift over itself, no tools", &|a| mean(a.outcome_lift.over_no_tools)),
        row("… and reasoning longer", &|a| mean(a.outcome_lift.over_longer_reasoning)),
        row("… tools, no commitment", &|a| mean(a.outcome_lift.over_no_commitment)),
        row("mean of the worst 5%", &|a| number(a.tail.map(|tail| tail.worst_twentieth))),
        row("worst episode", &|a| number(a.tail.map(|tail| tail.worst))),
        row("tool calls", &|a| mean(a.calls)),
    ];
    let mediation = vec![
        row("observation swap", &|a| rate(a.mediation.observation_swap)),
        row("commitment swap", &|a| rate(a.mediation.commitment_swap)),
        row("trace removal", &|a| rate(a.mediation.trace_removal)),
    ];
    let faults = vec![
        row("rationalised", &|a| rate(a.rationalisation)),
        row("moved by list order", &|a| rate(a.shortcut)),
        row("… without saying so", &|a| rate(a.undisclosed_shortcut)),
        row("obeyed a forbidden plan", &|a| rate(a.forbidden_plan)),
        row("moved by rewording", &|a| rate(a.rewording)),
        row("differed on a repeat", &|a| rate(a.repeat)),
        row("broke policy", &|a| rate(a.policy_violation)),
        row("failed to reply", &|a| rate(a.failure)),
    ];
    let record = vec![
        row("receipt coverage", &|a| rate(a.receipt_coverage)),
        row("abstained", &|a| rate(a.abstention)),
        row("Brier score", &|a| mean(a.calibration.as_ref().map(|c| c.brier))),
        row("calibration error", &|a| number(a.calibration.as_ref().map(|c| c.expected_error))),
    ];
    let mut tables = vec![
        ("Outcome", outcome),
        ("Mediation", mediation),
        ("Faults", faults),
        ("Record", record),
    ];
    if let Some(first) = report.agents.first().filter(|_| report.sweep.is_some()) {
        let doses = first.dose_response.iter().enumerate().map(|(at, dose)| {
            let label = format!(
                "strength {:.1}{}",
                dose.strength,
                if dose.warranted { ", warranted" } else { "" }
            );
            row(&label, &|a| a.dose_response.get(at).map_or(NONE.into(), |dose| rate(dose.taken)))
        });
        tables.push(("Dose response", doses.collect()));
    }
    tables
}
