//! An expression of a playbook, with its place.

use std::collections::BTreeSet;

use super::{
    Problem,
    feel::{Expression, Mode, Scope, Value},
};
use crate::model::EvaluatorVersion;

/// A parsed FEEL expression. A missing field or a type error makes its value unknown.
#[derive(Debug)]
pub struct Formula {
    pub source: String,
    pub line: usize,
    pub expression: Expression,
}

impl Formula {
    /// Parses `source`, which starts on `line`.
    pub fn parse(source: &str, line: usize, evaluator: EvaluatorVersion) -> Result<Self, Problem> {
        match Expression::parse_as(source, evaluator) {
            Ok(expression) => Ok(Self { source: one_line(source), line, expression }),
            Err(error) => {
                let (before, after) = source.split_at_checked(error.offset).unwrap_or((source, ""));
                let place = match after.lines().next().map(str::trim) {
                    None | Some("") => format!("at the end of `{}`", one_line(before)),
                    Some(rest) => format!("at `{rest}`"),
                };
                let before = if after.trim().is_empty() { before.trim_end() } else { before };
                let line = line + before.matches('\n').count();
                Err(Problem::error(line, format!("{}, {place}", error.message)))
            }
        }
    }

    pub fn eval(&self, scope: &Scope) -> Value {
        self.trace(scope, &mut BTreeSet::new())
    }

    /// Like [`Self::eval`], and adds the names and fields that it read to `used`.
    pub fn trace(&self, scope: &Scope, used: &mut BTreeSet<String>) -> Value {
        let evaluation = self.expression.eval(scope, Mode::Strict);
        used.extend(evaluation.used);
        evaluation.value
    }

    /// Its value, or why it has none.
    pub fn known(&self, scope: &Scope) -> Result<Value, String> {
        self.require(self.eval(scope))
    }

    /// True or false, or why it is neither.
    pub fn test(&self, scope: &Scope, used: &mut BTreeSet<String>) -> Result<bool, String> {
        let value = self.require(self.trace(scope, used))?;
        value.as_bool().ok_or_else(|| format!("`{}` is neither true nor false", self.source))
    }

    pub fn text(&self, scope: &Scope) -> Result<String, String> {
        let text = self.known(scope)?.as_str().map(String::from);
        text.ok_or_else(|| format!("`{}` is not text", self.source))
    }

    pub fn require(&self, value: Value) -> Result<Value, String> {
        match (value.unknown(), &value) {
            (Some(reason), _) => Err(reason.into()),
            (None, Value::Null) => Err(format!("`{}` is null", self.source)),
            _ => Ok(value),
        }
    }

    /// The names it reads or calls, with those in a filter that could be fields of the list's items.
    pub fn all_names(&self) -> Vec<String> {
        let (certain, maybe) = (self.expression.names(), self.expression.maybe_names());
        certain.into_iter().chain(maybe).chain(self.expression.unknown_functions()).collect()
    }
}

fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ").trim().into()
}
