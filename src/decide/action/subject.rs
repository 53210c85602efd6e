//! The agent under test: built in, or a program or model from the operator's configuration.

use serde_json::Value as Json;

use super::planning::{
    Problem,
    lab::{self, Agent, BUILT_IN, Builtin, Outsider},
};
use crate::{
    decide::playbook::{Config, ToolCall, outside::invoke, prompts::json_in},
    llm::Model,
    model::{Error, Hash, Result},
};

pub enum Subject<'a> {
    Builtin(&'a str),
    Program(&'a str),
    Model(&'a str),
}

impl<'a> Subject<'a> {
    /// The configured tool of this name, else the built-in agent.
    pub fn agent(name: &'a str, config: &Config) -> Self {
        if config.program(name).is_some() { Self::Program(name) } else { Self::Builtin(name) }
    }

    /// The subject that a report calls `label`.
    pub(super) fn labelled(label: &'a str) -> Self {
        match label.split_once(':') {
            Some(("program", name)) => Self::Program(name),
            Some(("model", name)) => Self::Model(name),
            _ => Self::Builtin(label),
        }
    }

    pub(super) fn label(&self) -> String {
        match self {
            Self::Builtin(name) => name.to_string(),
            Self::Program(name) => format!("program:{name}"),
            Self::Model(name) => format!("model:{name}"),
        }
    }

    pub(super) fn open(&self, problem: &Problem, config: &Config) -> Result<Box<dyn Agent>> {
        let unknown = |name| {
            let known = BUILT_IN.join(", ");
            Error::input(format!("no agent is named {name}")).with_hint(format!(
                "use one of {known}, or add [tool.{name}] to the file that --config names"
            ))
        };
        Ok(match *self {
            Self::Builtin(name) => {
                Box::new(Builtin::named(name, problem).ok_or_else(|| unknown(name))?)
            }
            Self::Program(name) => {
                let found = config.tools.tools.iter().find(|(info, _)| info.name == name);
                let (info, tool) = found.ok_or_else(|| unknown(name))?.clone();
                if let Some(effect) = &info.effect {
                    return Err(Error::input(format!("{name} has the effect {effect}"))
                        .with_hint("the lab runs an agent many times, so it must change nothing"));
                }
                Box::new(Outsider(move |arguments: Json| {
                    let idempotency_key = Hash::of_json("idempotency key", &arguments).to_string();
                    let call = ToolCall { arguments, idempotency_key, timeout: info.timeout };
                    invoke(&info, &tool, call).map_err(|error| error.to_string())
                }))
            }
            Self::Model(name) => {
                let model = config.model(name)?;
                Box::new(Outsider(move |request: Json| {
                    json_in(&model.ask(&lab::prompt(&request))?)
                }))
            }
        })
    }
}
