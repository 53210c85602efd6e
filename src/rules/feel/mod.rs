//! FEEL, the expression language of DMN 1.5: exact decimals, no clock, and a step budget.

mod arithmetic;
mod ast;
mod builtins;
mod calendar;
mod calls;
mod compare;
mod convert;
mod duration;
mod env;
mod eval;
mod lexer;
mod loops;
mod names;
mod number;
mod parser;
mod paths;
mod pattern;
mod range;
#[cfg(test)]
mod tests;
mod types;
mod value;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

pub use value::Value;

/// Names these semantics in a manifest. It changes whenever a result could.
pub const VERSION: &str = "feel/1";

/// The variables an expression can read.
pub type Scope = BTreeMap<String, Value>;

/// A result, or in plain words why there is none.
type Outcome<T = Value> = Result<T, String>;

/// What becomes of a missing field or a type error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Null and a warning, as the DMN standard says.
    Standard,
    /// [`Value::Unknown`], which never passes for false.
    Strict,
}

/// What an expression came to.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    pub value: Value,
    /// The first few distinct faults met on the way, whether or not they decided the value.
    pub warnings: Vec<String>,
    /// The dotted paths looked up in the scope, those found missing included.
    pub used: BTreeSet<String>,
}

/// Why a text is not FEEL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// In bytes from the start of the text.
    pub offset: usize,
    pub message: String,
}

impl SyntaxError {
    fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (at byte {})", self.message, self.offset)
    }
}

impl std::error::Error for SyntaxError {}

/// A parsed expression.
#[derive(Clone, Debug)]
pub struct Expression(Arc<ast::Node>);

impl Expression {
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        parser::parse(text).map(|root| Self(Arc::new(root)))
    }

    /// The variables that the scope must supply.
    pub fn names(&self) -> BTreeSet<String> {
        names::free(&self.0).certain
    }

    /// Other names inside filters, each either a field of the items or a variable.
    pub fn maybe_names(&self) -> BTreeSet<String> {
        let free = names::free(&self.0);
        &free.in_filters - &free.certain
    }

    /// Functions it calls that are neither built in nor defined within it.
    pub fn unknown_functions(&self) -> Vec<String> {
        names::free(&self.0).functions.into_iter().collect()
    }

    pub fn eval(&self, scope: &Scope, mode: Mode) -> Evaluation {
        eval::Machine::new(scope, mode).run(&self.0)
    }
}
