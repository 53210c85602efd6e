//! The only door to programs, models and the clock. All that comes through it is recorded.

use std::{
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value as Json, json};

use super::{
    RunOptions, Tool, ToolCall, ToolError, ToolErrorClass as Class, ToolInfo,
    replies::{ModelReply, Replies, Role, ToolReply},
};
use crate::{
    llm::{Model, Prompt, Served},
    model::{Hash, canonical},
    rules::{Contract, MAX_INPUT_DEPTH, ToolSpec},
};

/// How long past its time-out a tool may take to stop by itself.
const GRACE: Duration = Duration::from_millis(500);

pub struct ToolRequest<'a> {
    pub call: Hash,
    pub key: Hash,
    pub arguments: Json,
    pub spec: &'a ToolSpec,
    pub contract: &'a Contract,
    /// A check has already failed, so nothing outside may be changed.
    pub blocked: bool,
}

pub struct Outside<'a> {
    /// None in a rerun.
    live: Option<&'a RunOptions>,
    deadline: Option<Instant>,
    pub replies: Replies,
    /// A rerun asked a tool or a judge for something that has no recorded reply.
    pub unrecorded: bool,
    /// How often the run has called other playbooks.
    pub calls: usize,
}

impl<'a> Outside<'a> {
    /// Calls what `options` offers, except where `tools` already holds the reply.
    pub fn live(options: &'a RunOptions, contract: &Contract, tools: Vec<ToolReply>) -> Self {
        let name = |model: &Option<Arc<dyn Model>>| model.as_ref().map(|model| model.name().into());
        let (judge, explainer) = (name(&options.judge), name(&options.explainer));
        Self {
            live: Some(options),
            deadline: contract.time_limit.map(|limit| Instant::now() + limit),
            replies: Replies { tools, judge, explainer, ..Replies::default() },
            unrecorded: false,
            calls: 0,
        }
    }

    pub fn recorded(replies: Replies) -> Self {
        Self { live: None, deadline: None, replies, unrecorded: false, calls: 0 }
    }

    pub fn is_live(&self) -> bool {
        self.live.is_some()
    }

    fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    fn note_time(&mut self) {
        self.replies.late |= self.time_left() == Some(Duration::ZERO);
    }

    pub fn tool(&mut self, request: ToolRequest) -> ToolReply {
        let ToolRequest { call, spec, contract, .. } = request;
        let mut reply = ToolReply {
            call,
            tool: spec.tool.clone(),
            version: None,
            effect: None,
            result: Json::Null,
            error: None,
        };
        if let Some(recorded) = self.replies.tools.iter().find(|reply| reply.call == call) {
            // The playbook of a what-if may have a narrower contract than the one that was run.
            let error = authorise(contract, recorded.effect.as_deref()).err();
            return ToolReply { error: error.or(recorded.error.clone()), ..recorded.clone() };
        }
        let Some(options) = self.live else {
            self.unrecorded = true;
            let error =
                ToolError::new(Class::Unrecorded, "no reply was recorded for these arguments");
            return ToolReply { error: Some(error), ..reply };
        };
        let result = match options.tools.iter().find(|(info, _)| info.name == spec.tool) {
            None => {
                Err(ToolError::new(Class::Unavailable, format!("no tool is named {}", spec.tool)))
            }
            Some((info, tool)) => {
                (reply.version, reply.effect) = (Some(info.version.clone()), info.effect.clone());
                self.call(info, tool, request)
            }
        };
        match result {
            Ok(result) => reply.result = result,
            Err(error) => reply.error = Some(error),
        }
        self.note_time();
        self.replies.tools.push(reply.clone());
        reply
    }

    fn call(
        &self,
        info: &ToolInfo,
        tool: &Arc<dyn Tool>,
        request: ToolRequest,
    ) -> Result<Json, ToolError> {
        authorise(request.contract, info.effect.as_deref())?;
        if request.blocked && info.effect.is_some() {
            return Err(ToolError::new(
                Class::Precondition,
                "it has an effect, and an earlier check failed",
            ));
        }
        let timeout = [request.spec.timeout, self.time_left()]
            .into_iter()
            .flatten()
            .fold(info.timeout, Ord::min);
        let idempotency_key = request.key.to_string();
        invoke(info, tool, ToolCall { arguments: request.arguments, idempotency_key, timeout })
    }

    /// Asks a model and records nothing: a proposer's replies are kept as proposals.
    pub fn ask(
        &mut self,
        model: &dyn Model,
        mut prompt: Prompt,
    ) -> (Result<String, String>, Option<Served>) {
        prompt.time_left = self.time_left();
        let reply = match prompt.time_left {
            Some(Duration::ZERO) => (Err("the contract's time limit is spent".into()), None),
            _ => model.ask_served(&prompt),
        };
        self.note_time();
        reply
    }

    /// The name and the reply of the model in `role`. None if the run has no such model.
    pub fn consult(
        &mut self,
        role: Role,
        prompt: Prompt,
    ) -> Option<(String, Result<String, String>)> {
        let name = self.replies.model(role)?.clone();
        let hash = Hash::of_json("prompt", &json!([prompt.system, prompt.user, prompt.schema]));
        let recorded =
            self.replies.models.iter().find(|reply| (reply.role, reply.prompt) == (role, hash));
        if let Some(ModelReply { reply, error, .. }) = recorded.cloned() {
            return Some((name, reply.ok_or(error.unwrap_or_default())));
        }
        let model = self.live.and_then(|options| match role {
            Role::Judge => options.judge.as_ref(),
            Role::Explainer => options.explainer.as_ref(),
        });
        let Some(model) = model else {
            self.unrecorded |= role == Role::Judge;
            return Some((name, Err("no reply was recorded for this prompt".into())));
        };
        // The gate has closed by the time of the explanation, so its delay changes nothing.
        let late = self.replies.late;
        let (answer, served) = self.ask(&**model, prompt);
        if role == Role::Explainer {
            self.replies.late = late;
        }
        let (reply, error) = (answer.clone().ok(), answer.clone().err());
        self.replies.models.push(ModelReply { role, prompt: hash, reply, error, served });
        Some((name, answer))
    }
}

/// Calls a tool within its time-out, and holds the arguments and the result to its schemas.
pub fn invoke(info: &ToolInfo, tool: &Arc<dyn Tool>, call: ToolCall) -> Result<Json, ToolError> {
    conform(&info.arguments, &call.arguments, Class::Arguments)?;
    let timeout = call.timeout;
    let late = || ToolError::new(Class::Timeout, "it did not reply in time");
    if timeout.is_zero() {
        return Err(late());
    }

    // A tool that ignores its time-out is left to finish on its own thread, unheard.
    let (sender, receiver) = mpsc::channel();
    let tool = Arc::clone(tool);
    thread::Builder::new()
        .spawn(move || sender.send(tool.call(&call)))
        .map_err(|cause| ToolError::new(Class::Unavailable, cause.to_string()))?;
    let mut result = match receiver.recv_timeout(timeout.saturating_add(GRACE)) {
        Err(mpsc::RecvTimeoutError::Disconnected) => {
            Err(ToolError::new(Class::Failed, "it panicked"))
        }
        Ok(result) => result,
        _ => Err(late()),
    }?;
    if canonical::depth(&result) > MAX_INPUT_DEPTH {
        return Err(ToolError::new(Class::Result, "its result is nested too deep"));
    }
    conform(&info.result, &result, Class::Result)?;
    result.sort_all_objects();
    Ok(result)
}

pub fn authorise(contract: &Contract, effect: Option<&str>) -> Result<(), ToolError> {
    match effect.filter(|effect| !contract.allows(effect)) {
        Some(effect) => Err(ToolError::new(
            Class::Authority,
            format!("the contract does not allow the effect {effect}"),
        )),
        None => Ok(()),
    }
}

fn conform(schema: &Json, value: &Json, class: Class) -> Result<(), ToolError> {
    let validator = jsonschema::validator_for(schema).map_err(|cause| {
        ToolError::new(Class::Unavailable, format!("its schema is wrong: {cause}"))
    })?;
    validator.validate(value).map_err(|cause| {
        let place = cause.instance_path().to_string();
        let at = if place.is_empty() { place } else { format!(" at {place}") };
        ToolError::new(class, format!("{}{at}", cause.masked()))
    })
}
