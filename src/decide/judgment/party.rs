//! A configured model or program, acting as author or adversary.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use serde_json::Value;

use crate::{
    decide::playbook::{Config, Tool, ToolCall},
    ingest::parse_json,
    llm::{Model, Prompt},
    model::{self, Hash},
};

/// A reply, or in words why there is none.
pub type Reply<T> = Result<T, String>;

#[derive(Clone)]
pub enum Party {
    /// With its name in the configuration, since two may differ only in their settings.
    Model(String, Arc<dyn Model>),
    Program(Arc<dyn Tool>),
}

/// When the time allowed for models and programs runs out, if ever.
#[derive(Clone, Copy, Default)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub fn after(time: Option<Duration>) -> Self {
        Self(time.and_then(|time| Instant::now().checked_add(time)))
    }

    fn left(self) -> Reply<Option<Duration>> {
        match self.0.map(|end| end.saturating_duration_since(Instant::now())) {
            Some(Duration::ZERO) => Err("the time budget is spent".into()),
            left => Ok(left),
        }
    }

    /// Every prompt stands alone: no conversation carries over from author to adversary.
    pub fn ask(self, model: &dyn Model, prompt: Prompt) -> Reply<Value> {
        let prompt = Prompt { time_left: self.left()?, ..prompt };
        let reply = parse_json(&model.ask(&prompt)?).map_err(|_| "its reply is not JSON")?;
        jsonschema::validate(&prompt.schema, &reply)
            .map_err(|cause| format!("its reply does not fit the form: {}", cause.masked()))?;
        Ok(reply)
    }

    pub fn call(self, program: &dyn Tool, arguments: Value) -> Reply<Value> {
        let timeout = self.left()?.unwrap_or(Duration::MAX).min(program.info().timeout);
        let idempotency_key = Hash::of_json("tool call", &arguments).to_string();
        program.call(&ToolCall { arguments, idempotency_key, timeout }).map_err(|e| e.to_string())
    }
}

impl Party {
    /// As the transcript names it.
    pub fn name(&self) -> String {
        match self {
            Self::Model(name, model) if name == model.name() => format!("model {name}"),
            Self::Model(name, model) => format!("model {name} ({})", model.name()),
            Self::Program(program) => format!("program {}", program.info().name),
        }
    }

    /// The model or the tool that the operator's configuration calls `name`.
    pub fn configured(config: &Config, name: &str) -> model::Result<Self> {
        use crate::model::Error;
        match (config.tools.tools.iter().find(|(info, _)| info.name == name), config.model(name)) {
            (None, Ok(model)) => Ok(Self::Model(name.into(), Arc::new(model))),
            (Some((info, program)), Err(_)) if info.effect.is_none() => {
                Ok(Self::Program(program.clone()))
            }
            (Some(_), Err(_)) => Err(Error::input(format!("the tool {name} has an effect"))
                .with_hint("an author or an adversary is called often, and may only reply")),
            (Some(_), Ok(_)) => Err(Error::input(format!("{name} names both a model and a tool"))),
            (None, Err(_)) => Err(Error::input(format!("no model or tool is named {name}"))
                .with_hint(format!("add [model.{name}] or [tool.{name}] to the --config file"))),
        }
    }
}
