//! The commands that plan an action, take it, export its trace and test an agent.

mod act;
mod lab;
mod plan;
mod trace;

pub use act::Act;
pub use lab::Lab;
pub use plan::Plan;
pub use trace::Trace;

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::{Reply, decide::assignments};
use crate::{
    decide::action::{LAB, TRACE, planning::Problem},
    ingest,
    model::Result,
    store::Sealed,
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
    fn read(&self) -> Result<Problem> {
        let given = assignments(&self.set)?.into_iter();
        let given = given.map(|(name, value)| (name.into(), value.into())).collect();
        let text = ingest::read_text(&self.path)?;
        Problem::parse(&text, &given).map_err(|error| error.at(self.path.display()))
    }
}

/// A trace or a lab report, for `show`. None for any other record.
pub fn show(sealed: &Sealed) -> Result<Option<Reply>> {
    match sealed.record.kind.as_str() {
        TRACE => trace::reply(sealed).map(Some),
        LAB => lab::reply(sealed).map(Some),
        _ => Ok(None),
    }
}

/// The fields of several objects, as one.
fn merged<const N: usize>(parts: [Value; N]) -> Value {
    let fields = |part| if let Value::Object(fields) = part { fields } else { Map::new() };
    parts.into_iter().flat_map(fields).collect()
}
