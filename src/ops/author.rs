//! For whoever writes a playbook: its faults, its example cases, and trying an expression.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{bundle::bundled, session::Session};
use crate::{
    decide::playbook::Playbook,
    model::{Component, Error, Result},
    rules::{Problem, feel},
};

/// The request of [`lint`] and [`test`](test()).
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct PlaybooksRequest {
    /// Playbooks, in TOML.
    pub playbooks: Vec<PathBuf>,
}

/// The reply of [`lint`].
#[derive(Serialize)]
#[non_exhaustive]
pub struct LintReply {
    /// Whether there are only warnings, or nothing.
    pub ok: bool,
    /// By file and line.
    pub problems: Vec<LintProblem>,
}

/// A fault or a doubt in a playbook.
#[derive(Serialize)]
#[non_exhaustive]
pub struct LintProblem {
    /// Its line, message and hint.
    #[serde(flatten)]
    pub problem: Problem,
    /// The playbook's file.
    pub file: String,
    /// What that line says.
    pub written: String,
}

/// Finds a playbook's faults, by line. Its pins are checked too, if there is a store.
pub fn lint(session: &Session, request: PlaybooksRequest) -> Result<LintReply> {
    let view = session.view_if_any()?;
    let mut problems = Vec::new();
    for path in &request.playbooks {
        let source = bundled(path)?;
        let (playbook, mut found) = Playbook::lint(&source);
        if let Some(playbook) = playbook {
            found.extend(playbook.lint_against(view.as_ref(), &session.config_for(None).tools)?);
            found.sort_by_key(|problem| problem.line);
        }
        let lines = Vec::from_iter(source.lines());
        problems.extend(found.into_iter().map(|problem| LintProblem {
            file: path.display().to_string(),
            written: lines.get(problem.line.saturating_sub(1)).unwrap_or(&"").to_string(),
            problem,
        }));
    }
    Ok(LintReply { ok: problems.iter().all(|it| it.problem.warning), problems })
}

/// The reply of [`test`](test()).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TestReply {
    /// Whether every case passed.
    pub ok: bool,
    /// In the order written.
    pub cases: Vec<TestedCase>,
}

/// One `[[test]]` of a playbook.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TestedCase {
    /// The playbook's file.
    pub file: String,
    /// Where the case starts.
    pub line: usize,
    /// Its name.
    pub name: String,
    /// Whether it came out as expected.
    pub passed: bool,
    /// How it did not.
    pub failures: Vec<String>,
}

/// Runs each playbook's example cases. It seals nothing, and calls no tool that has an effect.
pub fn test(session: &Session, request: PlaybooksRequest) -> Result<TestReply> {
    let tools = session.config_for(None).tools;
    let mut cases = Vec::new();
    for path in &request.playbooks {
        let playbook = Playbook::read(path)?;
        let file = path.display().to_string();
        if playbook.cases.is_empty() {
            return Err(Error::input("the playbook has no [[test]]").at(file));
        }
        for case in &playbook.cases {
            let failures = playbook
                .try_case(case, path.parent().unwrap_or(path), &|| session.view(), &tools)
                .map_err(|error| error.at(format!("the test on line {}", case.line)).at(&file))?;
            let passed = failures.is_empty();
            cases.push(TestedCase {
                file: file.clone(),
                line: case.line,
                name: case.name.clone(),
                passed,
                failures,
            });
        }
    }
    Ok(TestReply { ok: cases.iter().all(|case| case.passed), cases })
}

/// The request of [`evaluate`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct EvaluateRequest {
    /// A FEEL expression, such as `max(0, 38.00 - 35)`.
    pub expression: String,
    /// The values of the names in it.
    #[serde(default)]
    pub set: Map<String, Value>,
    /// Evaluate as a playbook does: a missing field or a type error is unknown, not null.
    #[serde(default)]
    pub strict: bool,
}

/// The reply of [`evaluate`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct EvaluateReply {
    /// Numbers and dates are strings.
    pub value: Value,
    /// Its FEEL type.
    #[serde(rename = "type")]
    pub kind: String,
    /// The value as FEEL writes it.
    pub text: String,
    /// Why it is null, if it is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Evaluates a FEEL expression, with no store.
pub fn evaluate(_: &Session, request: EvaluateRequest) -> Result<EvaluateReply> {
    let expression = feel::Expression::parse(&request.expression).map_err(|error| {
        let before = request.expression.char_indices().take_while(|(at, _)| *at < error.offset);
        Error::input(error.message.clone()).at(format!("character {}", before.count() + 1))
    })?;
    let value = |(name, json): (&String, _)| {
        (name.clone(), feel::Value::from_json_as(json, Component::newest()))
    };
    let mut scope = feel::Scope::from_iter(request.set.iter().map(value));
    scope.zones = Some(Default::default());
    let mode = if request.strict { feel::Mode::Strict } else { feel::Mode::Standard };
    let evaluation = expression.eval(&scope, mode);
    let value = evaluation.value;
    let mut warnings = evaluation.warnings;
    if value == feel::Value::Null && warnings.is_empty() {
        warnings.push("the value is null".into());
    }
    Ok(EvaluateReply {
        value: value.to_json(),
        kind: value.type_name().into(),
        text: value.to_string(),
        warnings,
    })
}
