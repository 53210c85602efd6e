//! `demo`: the whole story, told by running the real commands on the handbook example.

use super::{Context, Reply, output, style};
use crate::{
    model::{Error, Reader, Result},
    ops,
};
use serde_json::json;
use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

macro_rules! examples {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../docs/examples/handbook/", $name)))),*]
    };
}

const STORY: (&str, &str) = examples!("story.txt")[0];
const FILES: [(&str, &str); 8] = examples!(
    "handbook-2026.md",
    "handbook-2026-erratum.md",
    "parameters.jsonl",
    "playbook.toml",
    "report.toml",
    "restated.jsonl",
    "terms.md",
    "terms-erratum.md"
);
const DEFAULT_DIR: &str = "knowable-demo";
/// In the story, this stands for the id of the first decision.
const FIRST: &str = "FIRST";

#[derive(clap::Args)]
pub struct Demo {
    /// A new or empty directory for the example's files and store [default: knowable-demo]
    dir: Option<PathBuf>,
}

impl Demo {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let dir = self.dir.unwrap_or_else(unused_default);
        // KNOWABLE_STORE is left alone: it names a store with real evidence in it.
        let store = context.store.clone().unwrap_or_else(|| dir.join(".knowable"));
        let failed = |cause: std::io::Error| Error::input(cause.to_string()).at(dir.display());
        if let Some(used) = [&dir, &store].into_iter().find(|dir| !is_unused(dir)) {
            return Err(Error::input(format!("{} is not empty", used.display()))
                .with_hint("the demo writes over nothing; name a new directory"));
        }
        fs::create_dir_all(&dir).map_err(failed)?;
        for (name, content) in FILES.into_iter().chain([STORY]) {
            fs::write(dir.join(name), content).map_err(failed)?;
        }
        let store = std::path::absolute(store).map_err(failed)?;
        // Nobody may be listening, and the store is still worth leaving.
        let say = |text: String| drop((!context.json).then(|| output::say(&text)));
        let mut commands = Vec::new();
        for line in STORY.1.lines().filter(|line| !line.is_empty()) {
            if line.starts_with('#') {
                say(format!("\n{}", style::yellow(line)));
                continue;
            }
            let line = if line.contains(FIRST) {
                line.replace(FIRST, &first_decision(&store)?)
            } else {
                line.into()
            };
            say(format!("\n{}", style::bold(format!("$ knowable {line}"))));
            let mut command = match context.launcher.first() {
                Some(interpreter) => Command::new(interpreter),
                None => Command::new(std::env::current_exe().map_err(failed)?),
            };
            command.args(context.launcher.iter().skip(1));
            command.args(line.split(' ')).current_dir(&dir).env_remove("KNOWABLE_STORE");
            if context.store.is_some() {
                command.env("KNOWABLE_STORE", &store);
            }
            if context.json {
                command.stdout(Stdio::null());
            }
            if !command.status().map_err(failed)?.success() {
                return Err(Error::unavailable(format!("the demo stopped at `knowable {line}`")));
            }
            commands.push(line);
        }
        let shown = context.store.clone().unwrap_or_else(|| dir.join(".knowable"));
        let tries = ["log", "history cap:meal", "search meal", "impact --open"];
        let tries =
            tries.map(|command| format!("  knowable --store {} {command}\n", shown.display()));
        let text = format!(
            "\nThe files are in {}. To explore the store:\n{}",
            dir.display(),
            tries.concat()
        );
        let (dir, store) = (dir.display().to_string(), store.display().to_string());
        Ok(Reply::new(json!({"dir": dir, "store": store, "commands": commands}), text))
    }
}

fn is_unused(dir: &Path) -> bool {
    fs::read_dir(dir).map_or(!dir.exists(), |mut entries| entries.next().is_none())
}

/// `knowable-demo`, else `knowable-demo-2` and so on: an earlier one may have been worked in.
fn unused_default() -> PathBuf {
    let numbered = (2..1000).map(|number| format!("{DEFAULT_DIR}-{number}"));
    let mut names = [DEFAULT_DIR.into()].into_iter().chain(numbered).map(PathBuf::from);
    names.find(|dir| is_unused(dir)).unwrap_or_else(|| DEFAULT_DIR.into())
}

fn first_decision(store: &Path) -> Result<String> {
    let session = ops::Session::in_dir(Some(store.into()), Reader::owner());
    let first =
        ops::decisions(&session, ops::DecisionsRequest::default())?.manifests.into_iter().next();
    first.map(|first| first.id.short()).ok_or_else(|| Error::unavailable("the demo sealed nothing"))
}
