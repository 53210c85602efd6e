//! `expr`: tries a FEEL expression, with no store.

use serde_json::json;

use super::assignments;
use crate::{
    front::cli::Reply,
    model::{Error, Result},
    rules::feel::{Expression, Mode, Scope, Value},
};

#[derive(clap::Args)]
pub struct Expr {
    /// A FEEL expression, such as 'max(0, 38.00 - 35)'
    #[arg(allow_hyphen_values = true)]
    expression: String,
    /// Give a name a value: JSON, or else text
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// Evaluate as a playbook does: a missing field or a type error is unknown, not null
    #[arg(long)]
    strict: bool,
}

impl Expr {
    pub fn run(self) -> Result<Reply> {
        let expression = Expression::parse(&self.expression).map_err(|error| {
            let before = self.expression.char_indices().take_while(|(at, _)| *at < error.offset);
            Error::input(error.message.clone()).at(format!("character {}", before.count() + 1))
        })?;
        let value =
            |text: &str| text.parse().map_or(Value::string(text), |json| Value::from_json(&json));
        let scope: Scope = assignments(&self.set)?
            .into_iter()
            .map(|(name, text)| (name.into(), value(text)))
            .collect();
        let evaluation =
            expression.eval(&scope, if self.strict { Mode::Strict } else { Mode::Standard });
        let (value, mut warnings) = (evaluation.value, evaluation.warnings);
        if value == Value::Null && warnings.is_empty() {
            warnings.push("the value is null".into());
        }
        let json = json!({"value": value.to_json(), "type": value.type_name()});
        Ok(Reply::new(json, value.to_string()).warn(warnings))
    }
}
