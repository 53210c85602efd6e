//! `act`: one real run, with configured tools or the person at the terminal.

use std::{
    io::{self, Write},
    time::Duration,
};

use serde_json::Value;

use super::{ProblemFile, trace};
use crate::{
    front::cli::{ConfigFlag, Context, Reply, style},
    model::{Error, Result},
    ops::{
        self,
        parts::{Disposition, RunOptions, Tool, ToolCall, ToolError, ToolErrorClass, ToolInfo},
    },
};

#[derive(clap::Args)]
pub struct Act {
    #[command(flatten)]
    problem: ProblemFile,
    /// Answer for this tool yourself, on standard input, if it is called
    #[arg(long, value_name = "TOOL")]
    ask: Vec<String>,
    /// Put this action to the gate, in place of the planner's
    #[arg(long, value_name = "ACTION")]
    propose: Option<String>,
    #[command(flatten)]
    config: ConfigFlag,
}

impl Act {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let (posed, problem) = self.problem.read()?;
        let mut own = RunOptions::new();
        for name in &self.ask {
            let probe = problem.tools.iter().find(|tool| tool.name == *name);
            let probe =
                probe.ok_or_else(|| Error::input(format!("the problem has no tool {name}")))?;
            let question = format!("What does {name} report ({})? ", probe.reports.join(", "));
            own = own.tool(Person { name: probe.request.tool.clone(), question });
        }
        let reply = ops::act(
            &self.config.session(context)?,
            ops::ActRequest { posed, propose: self.propose, own },
        )?;
        Ok(Reply::new(&reply, trace::show(&reply))
            .yes_if(reply.outcome.disposition == Disposition::Accept))
    }
}

struct Person {
    name: String,
    question: String,
}

impl Tool for Person {
    fn info(&self) -> ToolInfo {
        ToolInfo::new(&self.name, "a person").timeout(Duration::from_secs(86_400))
    }

    /// A line is a report, or the JSON that a program would give.
    fn call(&self, _: &ToolCall) -> std::result::Result<Value, ToolError> {
        let _ = write!(io::stderr(), "{}", style::render(&self.question, false));
        let mut line = String::new();
        match io::stdin().read_line(&mut line) {
            Ok(1..) => Ok(line.parse().unwrap_or_else(|_| line.trim().into())),
            _ => Err(ToolError::new(ToolErrorClass::Failed, "no answer was given")),
        }
    }
}
