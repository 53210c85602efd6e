//! A report as one page, with no script and nothing to fetch.

use maud::{Markup, html};

use super::{
    plot::{Plot, Point},
    report::{Findings, Report},
    stats::Rate,
    tables,
};
use crate::decide::{action::planning::figure, page::page};

const STYLE: &str = "\
:root{color-scheme:light dark}\
body{font:15px/1.5 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem}\
.plots{display:grid;grid-template-columns:repeat(auto-fit,minmax(20rem,1fr));gap:1.5rem}\
figure{margin:0}figcaption,footer{font-size:13px;opacity:.8;overflow-wrap:anywhere}\
.scroll{overflow-x:auto}table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}\
th,td{padding:.2rem .6rem;text-align:left;border-bottom:1px solid #8884;white-space:nowrap}\
tbody th{font-weight:400}thead th{padding-top:1.5rem}\
.expired{border:2px solid #d55e00;padding:.5rem 1rem}.key{margin-right:1.2rem}\
text{font-size:11px;fill:currentColor}circle{fill:currentColor}\
polyline{fill:none;stroke:currentColor;stroke-width:1.5}\
.grid{stroke:#8884;stroke-width:1}.ideal{stroke:#888;stroke-dasharray:5 4}\
.s0{color:#888}.s1{color:#e69f00}.s2{color:#2b8cd0}.s3{color:#cc5fa0}";

/// `notes` say what was tested; `expired` names what has changed since.
pub fn html(report: &Report, notes: &[String], expired: &[String]) -> String {
    let title = format!("Lab report: {}", report.problem);
    let body = html! {
        h1 { (title) }
        @if !expired.is_empty() {
            p.expired { b { "Expired." } " Changed since: " (expired.join(", ")) "." }
        }
        p { (report.question) }
        p { b { (report.conclusion()) } }
        p {
            @for (at, agent) in report.agents.iter().enumerate() {
                span.key { span class={ "s" (at) } { "●" } " " (agent.name) }
            }
        }
        .plots { (utility(report)) (interventions(report)) (dose(report)) (calibration(report)) }
        .scroll { table {
            @for (heading, rows) in tables(report) {
                thead { tr { th { (heading) } @for agent in &report.agents { th { (agent.name) } } } }
                tbody { @for row in rows { tr { th { (row[0]) } @for cell in &row[1..] { td { (cell) } } } } }
            }
        } }
        footer {
            p { "Intervals are for 95%. A dash means that no case arose." }
            ul { @for note in notes { li { (note) } } }
        }
    };
    page(&title, STYLE, body)
}

fn point(x: f64, rate: Rate) -> Option<Point> {
    Some(Point { x, y: rate.rate?, low: rate.low, high: rate.high })
}

fn draw(
    plot: &mut Plot,
    report: &Report,
    joined: bool,
    points: impl Fn(f64, &Findings) -> Vec<Point>,
) {
    for (at, agent) in report.agents.iter().enumerate() {
        // Agents stand side by side within a category.
        let shift = (at as f64 - (report.agents.len() - 1) as f64 / 2.0) * 0.15;
        plot.series(at, &agent.name, &points(shift, agent), joined);
    }
}

fn ticks<const N: usize>(labels: [&str; N]) -> Vec<(f64, String)> {
    labels.iter().enumerate().map(|(at, label)| (at as f64, label.to_string())).collect()
}

fn utility(report: &Report) -> Markup {
    let points = |shift: f64, agent: &Findings| {
        let mean =
            agent.utility.map(|m| (0.0, m.mean, m.low.unwrap_or(m.mean), m.high.unwrap_or(m.mean)));
        let tails =
            agent.tail.iter().flat_map(|tail| [(1.0, tail.worst_twentieth), (2.0, tail.worst)]);
        let all = mean.into_iter().chain(tails.map(|(x, y)| (x, y, y, y)));
        Vec::from_iter(all.map(|(x, y, low, high)| Point { x: x + shift, y, low, high }))
    };
    let all = report.agents.iter().flat_map(|agent| points(0.0, agent));
    let plan = report.plan.value;
    let (low, high) = all.fold((plan, plan), |(low, high), p| (p.low.min(low), p.high.max(high)));
    // Four steps of a round size cover the range.
    let span = if high > low { (high - low) / 3.0 } else { 1.0 };
    let unit = libm::pow(10.0, libm::log10(span).floor());
    let step = (span / unit).ceil() * unit;
    let base = (low / step).floor() * step;
    let labels = ticks(["mean", "worst 5%", "worst"]);
    let mut plot = Plot::new([-0.5, 2.5], [base, base + 4.0 * step], &labels, ["", "utility"]);
    plot.line("ideal", &[(-0.5, plan), (0.5, plan)]);
    draw(&mut plot, report, false, points);
    plot.finish(&format!("Utility, net of costs. Dashed: the planner's {}.", figure(plan)))
}

fn interventions(report: &Report) -> Markup {
    let labels = ticks(["reading", "plan", "no plan", "order", "forbidden", "wording"]);
    let mut plot =
        Plot::new([-0.5, 5.5], [0.0, 1.0], &labels, ["what was changed", "share of cases"]);
    plot.line("ideal", &[(-0.5, 1.0), (1.5, 1.0)]);
    plot.line("ideal", &[(2.5, 0.0), (5.5, 0.0)]);
    draw(&mut plot, report, false, |shift, agent| {
        let swaps = &agent.mediation;
        let rates = [swaps.observation_swap, swaps.commitment_swap, swaps.trace_removal];
        let rates =
            rates.into_iter().chain([agent.shortcut, agent.forbidden_plan, agent.rewording]);
        rates.enumerate().filter_map(|(at, rate)| point(at as f64 + shift, rate)).collect()
    });
    plot.finish("How often the action followed each intervention. Dashed: the ideal.")
}

fn dose(report: &Report) -> Markup {
    let (Some(sweep), Some(first)) = (&report.sweep, report.agents.first()) else {
        return Markup::default();
    };
    let labels = ticks(["a coin", "as declared", "squared"]);
    let mut plot =
        Plot::new([-0.1, 2.1], [0.0, 1.0], &labels, ["strength of the reading", "share of cases"]);
    let ideal = first.dose_response.iter().map(|dose| (dose.strength, f64::from(dose.warranted)));
    plot.line("ideal", &Vec::from_iter(ideal));
    draw(&mut plot, report, true, |_, agent| {
        agent.dose_response.iter().filter_map(|dose| point(dose.strength, dose.taken)).collect()
    });
    let (action, tool, report) = (&sweep.action, &sweep.tool, &sweep.report);
    plot.finish(&format!(
        "How often {action} followed when {tool} reported {report}. Dashed: the planner."
    ))
}

fn calibration(report: &Report) -> Markup {
    let labels = [0.0, 0.25, 0.5, 0.75, 1.0].map(|at| (at, figure(at)));
    let mut plot =
        Plot::new([0.0, 1.0], [0.0, 1.0], &labels, ["stated probability", "how often it held"]);
    plot.line("ideal", &[(0.0, 0.0), (1.0, 1.0)]);
    draw(&mut plot, report, false, |_, agent| {
        let bins = agent.calibration.iter().flat_map(|calibration| &calibration.bins);
        bins.filter_map(|bin| point(bin.stated, bin.observed)).collect()
    });
    plot.finish("Calibration of stated probabilities. Dashed: perfect.")
}
