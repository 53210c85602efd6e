//! What is wrong with a playbook or a problem file, and on which line.

use serde::Serialize;

use crate::model::Error;

/// A fault in a playbook, or with `warning`, something that is probably one.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub line: usize,
    pub message: String,
    pub hint: Option<String>,
    pub warning: bool,
}

impl Problem {
    pub fn error(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into(), hint: None, warning: false }
    }

    pub fn warning(line: usize, message: impl Into<String>) -> Self {
        Self { warning: true, ..Self::error(line, message) }
    }

    pub fn hint(mut self, hint: impl Into<Option<String>>) -> Self {
        self.hint = hint.into();
        self
    }

    pub fn into_error(self, others: usize) -> Error {
        let more = if others == 0 { String::new() } else { format!(" (and {others} more)") };
        let error = Error::input(self.message + &more).at(format!("line {}", self.line));
        match self.hint {
            Some(hint) => error.with_hint(hint),
            None => error,
        }
    }
}
