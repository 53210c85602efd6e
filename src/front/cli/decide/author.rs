//! `lint` and `test`, for whoever writes a playbook.

use std::path::PathBuf;

use crate::{
    front::cli::{ConfigFlag, Context, Reply, style},
    model::Result,
    ops::{self, LintProblem, PlaybooksRequest},
};

#[derive(clap::Args)]
pub struct Lint {
    /// Playbooks, in TOML
    #[arg(required = true, value_name = "PLAYBOOK")]
    playbooks: Vec<PathBuf>,
    #[command(flatten)]
    config: ConfigFlag,
}

impl Lint {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let reply = ops::lint(
            &self.config.session(context)?,
            PlaybooksRequest { playbooks: self.playbooks },
        )?;
        let warnings = reply.problems.iter().filter(|it| it.problem.warning).count();
        let errors = style::count(reply.problems.len() - warnings, "error");
        let text = String::from_iter(reply.problems.iter().map(show))
            + &format!("{errors}, {}.", style::count(warnings, "warning"));
        Ok(Reply::new(&reply, text).yes_if(reply.ok))
    }
}

fn show(LintProblem { problem, file, written }: &LintProblem) -> String {
    let line = problem.line;
    let level = if problem.warning { style::yellow("warning") } else { style::red("error") };
    let written = style::dim(format!("{line:>5} | {}", style::excerpt(written, 160)));
    let hint =
        problem.hint.as_ref().map(|hint| format!("        {} {hint}\n", style::bold("hint:")));
    format!("{file}:{line}: {level}: {}\n{written}\n{}", problem.message, hint.unwrap_or_default())
}

#[derive(clap::Args)]
pub struct Test {
    /// Playbooks with [[test]] cases
    #[arg(required = true, value_name = "PLAYBOOK")]
    playbooks: Vec<PathBuf>,
    #[command(flatten)]
    config: ConfigFlag,
}

impl Test {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let reply = ops::test(
            &self.config.session(context)?,
            PlaybooksRequest { playbooks: self.playbooks },
        )?;
        let mut text = String::new();
        for case in &reply.cases {
            let status = if case.passed { style::green("ok    ") } else { style::red("FAILED") };
            let place = style::dim(format!("({}:{})", case.file, case.line));
            text += &format!("{status} {} {place}\n", case.name);
            text += &style::indent(&case.failures.join("\n"), 9);
        }
        let passed = reply.cases.iter().filter(|case| case.passed).count();
        text += &format!("{passed} of {} passed.", style::count(reply.cases.len(), "case"));
        Ok(Reply::new(&reply, text).yes_if(reply.ok))
    }
}
