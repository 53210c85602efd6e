//! The operator's configuration: the only place that names a program or a model's server.

use std::path::{Path, PathBuf};

use super::{RunOptions, ToolInfo, command::Program};
use crate::{
    ingest,
    llm::ChatModel,
    model::{Component, Error, EvaluatorVersion, Result},
    rules::table::{Item, Source, suggest},
};

const MAX_RETRIES: u32 = 10;

#[derive(Clone, Default)]
pub struct Config {
    /// Options that offer every configured tool.
    pub tools: RunOptions,
    programs: Vec<Program>,
    models: Vec<(String, ChatModel)>,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let text = ingest::read_text(path)?;
        let whole = std::path::absolute(path).map_err(|cause| Error::input(cause.to_string()))?;
        let directory = whole.parent().unwrap_or(&whole);
        let source = Source::new(&text, EvaluatorVersion::newest());
        let document = source.document();
        let table = document
            .as_ref()
            .and_then(|root| source.root(root, "configuration").table(&["tool", "model"]));
        let config = table.map(|table| {
            let programs = table.entries("tool", |item| program(item, directory));
            Self {
                tools: programs.iter().cloned().fold(RunOptions::new(), RunOptions::tool),
                programs,
                models: table.entries("model", |item| Some((item.key.into(), model(item)?))),
            }
        });
        let mut problems = source.problems().into_iter();
        match problems.next() {
            Some(first) => Err(first.into_error(problems.len()).at(path.display())),
            None => Ok(config.unwrap_or_default()),
        }
    }

    pub(crate) fn program(&self, name: &str) -> Option<&Program> {
        self.programs.iter().find(|program| program.info.name == name)
    }

    pub fn model(&self, name: &str) -> Result<ChatModel> {
        let found = self.models.iter().find(|(known, _)| known == name);
        found.map(|(_, model)| model.clone()).ok_or_else(|| {
            let hint = suggest(name, self.models.iter().map(|(known, _)| known.as_str()));
            Error::input(format!("no model is named {name}")).with_hint(
                hint.unwrap_or(format!("add [model.{name}] to the file that --config names")),
            )
        })
    }
}

fn program(item: Item, directory: &Path) -> Option<Program> {
    let table =
        item.table(&["command", "version", "effect", "arguments", "result", "timeout_seconds"])?;
    let schema = |item: Item| {
        let schema = item.json()?;
        match jsonschema::validator_for(&schema) {
            Ok(_) => Some(schema),
            Err(cause) => item.fail(format!("`{}` is not a JSON Schema: {cause}", item.key), None),
        }
    };
    let mut info =
        ToolInfo::new(item.key, table.get("version", Item::string).unwrap_or("unversioned".into()));
    info.effect = table.get("effect", Item::string);
    info.arguments = table.get("arguments", schema).unwrap_or(info.arguments);
    info.result = table.get("result", schema).unwrap_or(info.result);
    info.timeout = table.get("timeout_seconds", Item::seconds).unwrap_or(info.timeout);
    let mut command = table.need("command", |item| Some(item.list(Item::string)))?.into_iter();
    let program = PathBuf::from(command.next().or_else(|| item.fail("`command` is empty", None))?);
    Some(Program {
        info,
        // A bare name is looked up on PATH.
        program: if program.components().count() > 1 { directory.join(program) } else { program },
        arguments: command.collect(),
        directory: directory.into(),
    })
}

#[cfg(not(feature = "llm"))]
fn model(item: Item) -> Option<ChatModel> {
    item.fail("this build has no model client: turn on the feature `llm`", None)
}

#[cfg(feature = "llm")]
fn model(item: Item) -> Option<ChatModel> {
    let table =
        item.table(&["url", "model", "key_env", "timeout_seconds", "retries", "request"])?;
    let name = table.need("model", Item::string)?;
    let mut model = table.need("url", |url| match ChatModel::new(&url.string()?, name) {
        Ok(model) => Some(model),
        Err(error) => url.fail(error.to_string(), error.hint().map(String::from)),
    })?;
    // A key pasted here by mistake would otherwise be quoted in a manifest, as a variable not set.
    let variable = table.get("key_env", |item| match item.string()? {
        name if name
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_') =>
        {
            Some(name)
        }
        _ => item.fail("`key_env` must be the name of an environment variable, in capitals", None),
    });
    let retries = table.get("retries", |item| match item.count(0)? {
        retries @ ..=MAX_RETRIES => Some(retries),
        _ => item.fail(format!("`retries` may be at most {MAX_RETRIES}"), None),
    });
    model = variable.into_iter().fold(model, ChatModel::key_variable);
    model = retries.into_iter().fold(model, ChatModel::retries);
    model = table.get("timeout_seconds", Item::seconds).into_iter().fold(model, ChatModel::timeout);
    let fields = table.entries("request", |item| Some((item.key, item.json()?)));
    Some(fields.into_iter().fold(model, |model, (field, value)| model.with(field, value)))
}
