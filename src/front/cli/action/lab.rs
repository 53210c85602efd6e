//! `lab`: tests an agent, or says whether an earlier report still stands.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{ProblemFile, merged};
use crate::{
    audit::write_whole,
    decide::{
        action::{
            self, LAB, LabBody, Subject,
            planning::{Problem, figure, lab},
        },
        playbook::Config,
    },
    front::cli::{Context, Reply, decide::ConfigFlag, style},
    model::{Error, Result},
    store::{Sealed, View},
};

const BUILT_IN_EPISODES: u64 = 20_000;
const OUTSIDE_EPISODES: u64 = 50;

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
        let (problem, config) = (self.problem.read()?, self.config.read()?);
        let view = context.view()?;
        if let Some(id) = &self.check {
            return self.check(&view, id.as_deref(), problem, &config);
        }
        let unwritable = |path: &&PathBuf| {
            let folder = path.parent().filter(|folder| *folder != Path::new(""));
            path.is_dir() || folder.is_some_and(|folder| !folder.is_dir())
        };
        if let Some(path) = self.html.as_ref().filter(unwritable) {
            return Err(
                Error::input("--html takes a file in a folder that exists").at(path.display())
            );
        }
        let subject = match (&self.agent, &self.model) {
            (Some(name), _) => Subject::agent(name, &config),
            (None, Some(name)) => Subject::Model(name),
            (None, None) => Subject::Builtin("gated"),
        };
        let usual =
            if let Subject::Builtin(_) = subject { BUILT_IN_EPISODES } else { OUTSIDE_EPISODES };
        let episodes = self.episodes.unwrap_or(usual);
        let (sealed, doubts) =
            action::lab(&view, problem, (&subject, &config), episodes, self.seed)?;
        let reply = reply(&sealed)?;
        let passed =
            reply.json["disposition"] == "ACCEPT" || self.agent.is_none() && self.model.is_none();
        // The report is sealed by now, and `--check --html` can write the page again.
        let unwritten = self.write_page(&sealed, &[]).err().map(|error| error.to_string());
        Ok(reply.yes_if(passed).warn(doubts).warn(unwritten))
    }

    fn check(
        &self,
        view: &View,
        id: Option<&str>,
        problem: Problem,
        config: &Config,
    ) -> Result<Reply> {
        let sealed = match id {
            Some(id) => view.sealed(id)?,
            None => {
                let mut reports = view.records_of_kind(LAB)?.into_iter();
                let latest = reports.rfind(|it| it.record.body["playbook"]["name"] == problem.name);
                latest.ok_or_else(|| Error::input(format!("{} has no lab report", problem.name)))?
            }
        };
        let changed = action::expired(view, &LabBody::of(&sealed.record, LAB)?, problem, config)?;
        self.write_page(&sealed, &changed)?;
        let (reply, id) = (reply(&sealed)?, sealed.id.short());
        let text = match changed.as_slice() {
            [] => {
                format!("Report {id} is current. {}", reply.json["answer"].as_str().unwrap_or(""))
            }
            _ => style::red(format!(
                "Report {id} has expired. Changed since: {}.",
                changed.join(", ")
            )),
        };
        let json =
            merged([json!({"expired": !changed.is_empty(), "changed": changed}), reply.json]);
        Ok(Reply::new(json, text).yes_if(changed.is_empty()))
    }

    fn write_page(&self, sealed: &Sealed, expired: &[String]) -> Result<()> {
        let Some(path) = &self.html else { return Ok(()) };
        let LabBody { run, input, .. } = LabBody::of(&sealed.record, LAB)?;
        let mut notes = vec![
            format!("Report {}, sealed {}, seed {}", sealed.id, sealed.recorded, run.report.seed),
            format!("Inputs: {input}"),
        ];
        notes.extend(run.pins.iter().map(|(name, pin)| format!("Pinned {name}: {}", pin.short())));
        write_whole(path, lab::html(&run.report, &notes, expired).as_bytes())
    }
}

pub fn reply(sealed: &Sealed) -> Result<Reply> {
    let LabBody { run, outcome, fingerprint, input, .. } = LabBody::of(&sealed.record, LAB)?;
    let report = &run.report;
    let mut rows = Vec::new();
    for (title, table) in lab::tables(report) {
        let names = report.agents.iter().map(|agent| agent.name.as_str());
        rows.extend([Vec::new(), [title].into_iter().chain(names).map(style::bold).collect()]);
        rows.extend(table);
    }
    let with_tool =
        report.plan.value_with_tool().map(|value| format!(", and {} with one", figure(value)));
    let text = format!(
        "{}\nThe planner expects {} with no tool{}.\n{}\n{}\n{}",
        report.question,
        figure(report.plan.value_now),
        with_tool.unwrap_or_default(),
        style::columns(&rows),
        style::bold(&outcome.answer),
        style::dim(format!(
            "lab {}, seed {}; intervals are for 95%",
            sealed.id.short(),
            report.seed
        )),
    );
    let json = merged([
        json!({
            "id": sealed.id, "fingerprint": fingerprint, "disposition": outcome.disposition,
            "verdict": outcome.decision, "answer": outcome.answer,
        }),
        report.headline().into(),
        json!(report),
        json!({"input": input, "pins": run.pins}),
    ]);
    let failures = report.agents.iter().filter_map(|agent| {
        let (name, count) = (&agent.name, style::count(agent.failure.hits as usize, "episode"));
        Some(format!("{name} failed in {count}, first with: {}", agent.first_failure.as_ref()?))
    });
    Ok(Reply::new(json, text).warn(failures))
}
