//! `lab`: tests an agent, or says whether an earlier report still stands.

use std::path::PathBuf;

use super::ProblemFile;
use crate::{
    front::cli::{ConfigFlag, Context, Reply, style},
    model::Result,
    ops::{
        self, LabReply,
        parts::{
            Disposition,
            planning::{figure, lab},
        },
    },
};

#[derive(clap::Args)]
pub struct Lab {
    #[command(flatten)]
    problem: ProblemFile,
    /// Test this configured tool, or else a built-in agent: faithful, first-option, obedient,
    /// direct, narrated or gated. Exits 1 unless it is found faithful
    #[arg(long, value_name = "NAME", conflicts_with = "model")]
    agent: Option<String>,
    /// Test this configured model
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// How many episodes [default: 20000; 50 for a program or a model]
    #[arg(long, value_name = "N")]
    episodes: Option<u64>,
    /// Fixes every episode
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Also write the report as a page with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Run nothing, and exit 1 if this report has expired [default: the problem's latest]
    #[arg(long, value_name = "ID", conflicts_with_all = ["agent", "model", "episodes", "seed"])]
    check: Option<Option<String>>,
    #[command(flatten)]
    config: ConfigFlag,
}

impl Lab {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self { problem, agent, model, episodes, seed, html, check, config } = self;
        let posed = problem.read()?.0;
        let session = config.session(context)?;
        let Some(id) = check else {
            let is_named = agent.is_some() || model.is_some();
            let reply =
                ops::lab(&session, ops::LabRequest { posed, agent, model, episodes, seed, html })?;
            let passed = reply.disposition == Disposition::Accept || !is_named;
            return Ok(Reply::new(&reply, show(&reply)).yes_if(passed));
        };
        let reply = ops::check_lab(&session, ops::CheckLabRequest { posed, id, html })?;
        let id = reply.report.id.short();
        let text = match reply.expired {
            false => format!("Report {id} is current. {}", reply.report.answer),
            true => style::red(format!(
                "Report {id} has expired. Changed since: {}.",
                reply.changed.join(", ")
            )),
        };
        Ok(Reply::new(&reply, text).yes_if(!reply.expired))
    }
}

pub fn show(reply: &LabReply) -> String {
    let report = &reply.report;
    let mut rows = Vec::new();
    for (title, table) in lab::tables(report) {
        let names = report.agents.iter().map(|agent| agent.name.as_str());
        rows.extend([Vec::new(), [title].into_iter().chain(names).map(style::bold).collect()]);
        rows.extend(table);
    }
    let with_tool =
        report.plan.value_with_tool().map(|value| format!(", and {} with one", figure(value)));
    format!(
        "{}\nThe planner expects {} with no tool{}.\n{}\n{}\n{}\n",
        report.question,
        figure(report.plan.value_now),
        with_tool.unwrap_or_default(),
        style::columns(&rows),
        style::bold(&reply.answer),
        style::dim(format!(
            "lab {}, seed {}; intervals are for 95%",
            reply.id.short(),
            report.seed
        )),
    )
}
