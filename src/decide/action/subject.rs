//! The agent under test: built in, or a program or model from the operator's configuration.

use serde_json::Value as Json;

use super::{
    body::{LAB, Setting, Tested},
    expiry, planner,
};
use crate::{
    decide::{
        action::planning::{
            Problem,
            lab::{self, Agent, BUILT_IN, Builtin, Outsider},
        },
        playbook::{Config, ToolCall, outside::invoke, prompts::json_in},
    },
    inquiry::Evidence,
    llm::Model,
    model::{Error, Hash, Record, Result},
    store::{Sealed, View},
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

    fn label(&self) -> String {
        match self {
            Self::Builtin(name) => name.to_string(),
            Self::Program(name) => format!("program:{name}"),
            Self::Model(name) => format!("model:{name}"),
        }
    }

    fn open(&self, problem: &Problem, config: &Config) -> Result<Box<dyn Agent>> {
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

/// Tests `subject` and seals the report. Also gives the planner's doubts about policy.
pub fn lab(
    view: &View,
    problem: Problem,
    (subject, config): (&Subject, &Config),
    episodes: u64,
    seed: u64,
) -> Result<(Sealed, Vec<String>)> {
    let (mut agent, mut inquiry) = (subject.open(&problem, config)?, view.inquiry());
    let mut planner = planner(problem, &mut inquiry, view.valid())?;
    let pins = expiry::pins(&planner, subject, config);
    let report = lab::run(&mut planner, (&subject.label(), &mut *agent), episodes, seed)?;
    let (scope, valid, reads) = (view.scope(), view.valid(), inquiry.reads());
    let body =
        Setting { scope, valid, problem: &planner.problem, reads }.lab(Tested { report, pins });
    Ok((inquiry.seal(Record::new(LAB, &body))?, planner.doubts()))
}
