//! `plan`: what the planner would do, with nothing called or sealed.

use serde_json::{Map, Value};

use super::ProblemFile;
use crate::{
    front::cli::{Context, Reply, style},
    model::{Error, Result},
    ops::{
        self,
        parts::planning::{Advice, figure},
    },
};

#[derive(clap::Args)]
pub struct Plan {
    #[command(flatten)]
    problem: ProblemFile,
    /// Suppose that a tool has reported this
    #[arg(long, value_name = "TOOL=REPORT")]
    given: Vec<String>,
}

impl Plan {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let pair = |reading: &String| match reading.split_once('=') {
            Some((tool, report)) => Ok((tool.into(), report.into())),
            None => Err(Error::input(format!("--given takes TOOL=REPORT, not {reading:?}"))),
        };
        let given = self.given.iter().map(pair).collect::<Result<_>>()?;
        let reply = ops::plan(
            &context.session()?,
            ops::PlanRequest { posed: self.problem.read()?.0, given },
        )?;
        Ok(Reply::new(&reply, format!("{}\n{}", style::bold(&reply.question), text(&reply.advice))))
    }
}

/// `safe 0.55, failed 0.45`.
pub fn belief(belief: &Map<String, Value>) -> String {
    let each =
        belief.iter().map(|(state, p)| format!("{state} {}", figure(p.as_f64().unwrap_or(0.0))));
    Vec::from_iter(each).join(", ")
}

fn table(heading: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows = Vec::from_iter([heading.iter().map(style::dim).collect()].into_iter().chain(rows));
    if rows.len() > 1 { format!("\n{}", style::columns(&rows)) } else { String::new() }
}

fn text(advice: &Advice) -> String {
    let actions = advice.actions.iter().map(|action| {
        let policy =
            action.forbidden_by.as_ref().map(|id| style::red(format!("forbidden by {id}")));
        vec![
            action.name.clone(),
            figure(action.expected_utility),
            policy.unwrap_or("permitted".into()),
        ]
    });
    let tools = advice.tools.iter().map(|tool| {
        let (adds, value) = (figure(tool.information_value), tool.value.map(figure));
        let status = tool.status.replace('_', " ");
        vec![tool.name.clone(), figure(tool.cost), adds, value.unwrap_or("–".into()), status]
    });
    let branches = advice.branches.iter();
    let branches = branches.map(|b| vec![b.sentence(), figure(b.chance), belief(&b.posterior)]);
    let (action, now) = (&advice.action, figure(advice.value_now));
    let next = match (&advice.tool, advice.stop) {
        (Some(tool), _) => format!(
            "Call {tool}: {} expected, against {now} for {action} now.",
            figure(advice.value)
        ),
        (None, stop) => {
            format!("Stop, since {}: {action}, {now} expected.", stop.map_or("", |s| s.reason()))
        }
    };
    format!(
        "Belief: {}\n{}{}\n{}\n{}",
        belief(&advice.belief),
        table(&["action", "expected utility", "policy"], actions),
        table(&["tool", "cost", "adds alone", "value if called", "status"], tools),
        style::bold(next),
        table(&["revision rule", "chance", "posterior"], branches),
    )
}
