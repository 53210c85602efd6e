//! `lint` and `test`, for whoever writes a playbook.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{helpers::ConfigFlag, read_playbook};
use crate::{
    decide::playbook::Playbook,
    front::cli::{Context, Reply, style},
    ingest,
    model::{Error, ErrorKind, Result},
    rules::Problem,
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
        let tools = self.config.read()?.tools;
        // Pins are checked if there is a store, but linting needs none.
        let view = match context.view() {
            Err(error)
                if error.kind() == ErrorKind::Unavailable && context.named_dir().is_none() =>
            {
                None
            }
            view => Some(view?),
        };
        let (mut listed, mut text, mut errors) = (Vec::new(), String::new(), 0);
        for path in &self.playbooks {
            let source = ingest::read_text(path)?;
            let (playbook, mut problems) = Playbook::lint(&source);
            if let Some(playbook) = playbook {
                problems.extend(playbook.lint_against(view.as_ref(), &tools)?);
                problems.sort_by_key(|problem| problem.line);
            }
            let lines: Vec<&str> = source.lines().collect();
            for problem in problems {
                errors += usize::from(!problem.warning);
                text += &show(path, &lines, &problem);
                let mut entry = json!(problem);
                entry["file"] = path.display().to_string().into();
                listed.push(entry);
            }
        }
        text += &format!(
            "{}, {}.",
            style::count(errors, "error"),
            style::count(listed.len() - errors, "warning")
        );
        Ok(Reply::new(json!({"ok": errors == 0, "problems": listed}), text).yes_if(errors == 0))
    }
}

fn show(path: &Path, lines: &[&str], problem: &Problem) -> String {
    let Problem { line, message, hint, warning } = problem;
    let level = if *warning { style::yellow("warning") } else { style::red("error") };
    let written = lines.get(line.saturating_sub(1)).map(|written| style::excerpt(written, 160));
    let written = style::dim(format!("{line:>5} | {}", written.unwrap_or_default()));
    let hint = hint.as_ref().map(|hint| format!("        {} {hint}\n", style::bold("hint:")));
    format!(
        "{}:{line}: {level}: {message}\n{written}\n{}",
        path.display(),
        hint.unwrap_or_default()
    )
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
        let tools = self.config.read()?.tools;
        let (mut cases, mut text, mut failed) = (Vec::new(), String::new(), 0);
        for path in &self.playbooks {
            let (playbook, file) = (read_playbook(path)?, path.display().to_string());
            if playbook.cases.is_empty() {
                return Err(Error::input("the playbook has no [[test]]").at(file));
            }
            for case in &playbook.cases {
                let failures = playbook
                    .try_case(case, path.parent().unwrap_or(path), &|| context.view(), &tools)
                    .map_err(|error| {
                        error.at(format!("the test on line {}", case.line)).at(&file)
                    })?;
                let passed = failures.is_empty();
                failed += usize::from(!passed);
                let status = if passed { style::green("ok    ") } else { style::red("FAILED") };
                text += &format!(
                    "{status} {} {}\n",
                    case.name,
                    style::dim(format!("({file}:{})", case.line))
                );
                text += &style::indent(&failures.join("\n"), 9);
                cases.push(json!({
                    "file": file, "line": case.line, "name": case.name, "passed": passed,
                    "failures": failures,
                }));
            }
        }
        text +=
            &format!("{} of {} passed.", cases.len() - failed, style::count(cases.len(), "case"));
        Ok(Reply::new(json!({"ok": failed == 0, "cases": cases}), text).yes_if(failed == 0))
    }
}
