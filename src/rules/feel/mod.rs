//! FEEL, the expression language of DMN 1.5: exact decimals, no clock, and a step budget.

mod arithmetic;
mod ast;
mod builtins;
mod calendar;
mod calls;
mod compare;
mod convert;
mod duration;
mod eval;
mod fault;
mod lexer;
mod loops;
mod names;
mod number;
mod parser;
mod paths;
mod pattern;
mod range;
mod signature;
#[cfg(test)]
mod tests;
mod types;
mod value;
mod vast;
mod zones;

use std::{collections::BTreeSet, sync::Arc};

pub use eval::{Evaluation, Mode, Scope};
pub use fault::SyntaxError;
pub use value::Value;
pub use zones::{ZoneStretch, Zones};

pub(super) use self::{
    ast::Comparison,
    compare::{equal, order},
};

use crate::model::{Component, EvaluatorVersion};

pub fn is_built_in(name: &str) -> bool {
    builtins::find(name).is_some()
}

/// A parsed expression.
#[derive(Clone, Debug)]
pub struct Expression(Arc<ast::Node>, EvaluatorVersion);

impl Expression {
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        Self::parse_as(text, EvaluatorVersion::newest())
    }

    /// An expression that means what it meant to `version`.
    pub fn parse_as(text: &str, version: EvaluatorVersion) -> Result<Self, SyntaxError> {
        parser::parse(text, version).map(|root| Self(Arc::new(root), version))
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

    /// Whether it is sure to give a list, if the variables that `is_list` names are lists.
    pub fn gives_list(&self, is_list: &dyn Fn(&str) -> bool) -> bool {
        names::gives_list(&self.0, is_list)
    }

    pub fn defines_function(&self) -> bool {
        matches!(self.0.expr, ast::Expr::Function(_))
    }

    pub fn eval(&self, scope: &Scope, mode: Mode) -> Evaluation {
        let machine = eval::Machine::new(scope, mode);
        match self.1 {
            EvaluatorVersion::Feel1 | EvaluatorVersion::Feel2 => machine.run(&self.0),
            #[cfg(test)]
            EvaluatorVersion::Test => {
                let first = machine.run(&self.0);
                let negated = first.value.as_bool().map(|truth| Value::from_json(&(!truth).into()));
                Evaluation { value: negated.unwrap_or(first.value), ..first }
            }
        }
    }
}
