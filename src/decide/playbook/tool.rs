//! What a tool is.

use std::{fmt, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Exact computation or outside state, which a playbook calls by name.
///
/// Its replies are recorded, so a replay never calls it.
///
/// ```
/// use knowable::{AsOf, Playbook, Reader, RunOptions, Store, Tool, ToolCall, ToolError, ToolInfo};
/// use serde_json::{Value, json};
///
/// struct Grades;
///
/// impl Tool for Grades {
///     fn info(&self) -> ToolInfo {
///         ToolInfo::new("grades", "1")
///     }
///
///     fn call(&self, call: &ToolCall) -> Result<Value, ToolError> {
///         Ok(json!(if call.arguments["who"] == "ana" { "senior" } else { "junior" }))
///     }
/// }
///
/// # let dir = tempfile::tempdir().unwrap();
/// let store = Store::open(&dir)?;
/// let playbook = Playbook::parse(
///     r#"
///     name = "grade"
///     answer = "{who} is {grade}."
///     input = { who = "string" }
///     tool.grade = { use = "grades", with = { who = "who" } }
///     "#,
/// )?;
/// let inquiry = store.view(Reader::owner(), AsOf::now())?.inquiry();
/// let manifest = playbook.run_with(inquiry, json!({"who": "ana"}), &RunOptions::new().tool(Grades))?;
/// assert_eq!(manifest.answer(), "ana is senior.");
/// # Ok::<(), knowable::Error>(())
/// ```
pub trait Tool: Send + Sync {
    /// Its name, its types and the authority it needs.
    fn info(&self) -> ToolInfo;

    /// Does the work. The arguments fit the schema, and the contract allows the effect.
    fn call(&self, call: &ToolCall) -> Result<Value, ToolError>;
}

/// What a [`Tool`] says about itself.
#[derive(Clone, Debug)]
pub struct ToolInfo {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) effect: Option<String>,
    pub(crate) arguments: Value,
    pub(crate) result: Value,
    pub(crate) timeout: Duration,
}

impl ToolInfo {
    /// A tool with no effect that takes and gives any JSON, within 30 seconds.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            effect: None,
            arguments: true.into(),
            result: true.into(),
            timeout: Duration::from_secs(30),
        }
    }

    /// It changes something outside, so only a contract that lists this effect may call it.
    pub fn effect(self, effect: impl Into<String>) -> Self {
        Self { effect: Some(effect.into()), ..self }
    }

    /// The JSON Schema of its arguments, which are an object.
    pub fn arguments(self, arguments: Value) -> Self {
        Self { arguments, ..self }
    }

    /// The JSON Schema of its result.
    pub fn result(self, result: Value) -> Self {
        Self { result, ..self }
    }

    /// The longest a call may take. A playbook can only shorten it.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

/// One call of a [`Tool`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolCall {
    /// An object. Numbers are exact, and dates are text.
    pub arguments: Value,
    /// The same whenever the same playbook makes this call for the same input.
    pub idempotency_key: String,
    /// How long the run will wait.
    pub timeout: Duration,
}

/// Why a tool gave no result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error, JsonSchema)]
#[error("{class}: {message}")]
#[non_exhaustive]
pub struct ToolError {
    /// What kind of failure it was.
    pub class: ToolErrorClass,
    /// What happened.
    pub message: String,
}

impl ToolError {
    /// A failure of this class.
    pub fn new(class: ToolErrorClass, message: impl Into<String>) -> Self {
        Self { class, message: message.into() }
    }
}

/// The kinds of [`ToolError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ToolErrorClass {
    /// The playbook's `requires` does not hold.
    Precondition,
    /// The contract does not allow the tool's effect.
    Authority,
    /// The arguments do not fit their schema.
    Arguments,
    /// The result does not fit its schema or type.
    Result,
    /// It took too long.
    Timeout,
    /// It is not configured, or could not be started or reached.
    Unavailable,
    /// It ran and reported a failure.
    Failed,
    /// A rerun made a call that the original run did not.
    Unrecorded,
}

impl fmt::Display for ToolErrorClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
