//! The commands that plan an action, take it, export its trace and test an agent.

mod act;
mod lab;
mod plan;
mod trace;

pub use act::Act;
pub use lab::{Lab, show as show_lab};
pub use plan::Plan;
pub use trace::{Trace, show as show_trace};

use std::path::PathBuf;

use crate::{
    model::Result,
    ops::{
        self, Posed,
        parts::{planning::Problem, read_text},
    },
};

#[derive(clap::Args)]
struct ProblemFile {
    /// A problem file, in TOML
    #[arg(value_name = "PROBLEM")]
    path: PathBuf,
    /// Give an input a value in place of its default
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
}

impl ProblemFile {
    /// It is parsed here too, so that a fault is placed in the file.
    fn read(&self) -> Result<(Posed, Problem)> {
        let input = ops::assignments(&self.set, false).map_err(|it| it.at_option("set"))?;
        let text = read_text(&self.path)?;
        let problem =
            Problem::parse(&text, &input).map_err(|error| error.at(self.path.display()))?;
        Ok((Posed { problem: text, input }, problem))
    }
}
