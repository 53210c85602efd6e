//! `expr`: tries a FEEL expression, with no store.

use crate::{
    front::cli::{Context, Reply},
    model::Result,
    ops,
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
    pub fn run(self, context: &Context) -> Result<Reply> {
        let set = ops::assignments(&self.set, true).map_err(|it| it.at_option("set"))?;
        let request =
            ops::EvaluateRequest { expression: self.expression, set, strict: self.strict };
        let reply = ops::evaluate(&context.session()?, request)?;
        Ok(Reply::new(&reply, &reply.text))
    }
}
