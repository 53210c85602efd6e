//! `act`: one real run, with configured tools or the person at the terminal.

use std::{
    io::{self, Write},
    time::Duration,
};

use serde_json::Value;

use super::{ProblemFile, trace};
use crate::{
    decide::{
        action::{ActOptions, act},
        playbook::{Tool, ToolCall, ToolError, ToolErrorClass, ToolInfo},
    },
    front::cli::{Context, Reply, decide::ConfigFlag, style},
    model::{Error, Result},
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
        let (problem, mut tools) = (self.problem.read()?, self.config.read()?.tools);
        for name in &self.ask {
            let probe = problem.tools.iter().find(|tool| tool.name == *name);
            let probe =
                probe.ok_or_else(|| Error::input(format!("the problem has no tool {name}")))?;
            let question = format!("What does {name} report ({})? ", probe.reports.join(", "));
            tools = tools.tool(Person { name: probe.request.tool.clone(), question });
        }
        let Context { valid, known, recorded, at_commit, .. } = context;
        let current =
            [valid, known, recorded].iter().all(|flag| flag.is_none()) && at_commit.is_none();
        let options = ActOptions { tools: &tools, proposed: self.propose.as_deref(), current };
        let (sealed, doubts) = act(&context.view()?, problem, &options)?;
        let reply = trace::reply(&sealed)?;
        let accepted = reply.json["disposition"] == "ACCEPT";
        Ok(reply.yes_if(accepted).warn(doubts))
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
