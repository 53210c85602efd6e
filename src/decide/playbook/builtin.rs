//! The tools that every playbook has. They are pure, so a rerun computes them again.

use serde_json::Value as Json;

use super::{ToolError, ToolErrorClass};
use crate::{
    model::EvaluatorVersion,
    rules::{Formula, Kind, feel::Scope},
};

pub struct Builtin {
    pub name: &'static str,
    pub parameters: [&'static str; 2],
    kind: Kind,
    formula: &'static str,
}

const fn arithmetic(name: &'static str, formula: &'static str) -> Builtin {
    Builtin { name, parameters: ["a", "b"], kind: Kind::Number, formula }
}

static ALL: [Builtin; 5] = [
    arithmetic("add", "a + b"),
    arithmetic("subtract", "a - b"),
    arithmetic("multiply", "a * b"),
    arithmetic("divide", "a / b"),
    Builtin {
        name: "days_between",
        parameters: ["a", "b"],
        kind: Kind::Date,
        formula: "(b - a).days",
    },
];

pub fn find(name: &str) -> Option<&'static Builtin> {
    ALL.iter().find(|builtin| builtin.name == name)
}

impl Builtin {
    pub fn call(&self, arguments: &Json, evaluator: EvaluatorVersion) -> Result<Json, ToolError> {
        let wrong = || {
            let ([a, b], kind) = (self.parameters, self.kind.name());
            ToolError::new(
                ToolErrorClass::Arguments,
                format!("it takes `{a}` and `{b}`, each a {kind}"),
            )
        };
        if arguments.as_object().is_none_or(|given| given.len() != self.parameters.len()) {
            return Err(wrong());
        }
        let mut scope = Scope::default();
        for name in self.parameters {
            let argument = self.kind.coerce(&arguments[name]).ok_or_else(wrong)?;
            scope.insert(name.into(), self.kind.value(&argument, evaluator));
        }
        let formula = Formula::parse(self.formula, 0, evaluator).map_err(|problem| problem.message);
        let result = formula.and_then(|formula| formula.known(&scope));
        result
            .map(|value| value.to_data())
            .map_err(|why| ToolError::new(ToolErrorClass::Failed, why))
    }
}
