//! Calling functions.

use super::{
    Value,
    ast::{Expr, Name, Node, Type},
    builtins,
    eval::Machine,
    fault::Outcome,
    signature::{Signature, arrange},
    value::{Env, Function, Shared},
};

impl Machine<'_> {
    pub fn call(&mut self, callee: &Node, arguments: &[Node], names: &[Name], env: &Env) -> Value {
        self.try_call(callee, arguments, names, env).unwrap_or_else(|absence| self.fail(absence))
    }

    /// The result, or a message naming the entry that `get value` found absent.
    pub fn try_call(
        &mut self,
        callee: &Node,
        arguments: &[Node],
        names: &[Name],
        env: &Env,
    ) -> Result<Value, String> {
        let function = match self.callee(callee, env) {
            Value::Function(function) => function,
            other => {
                let cause = format!("cannot call {}", other.kind());
                return Ok(self.blame(&cause, &[(callee, &other)], env));
            }
        };
        let builtin = if let Function::Builtin(builtin) = *function { builtin.name } else { "" };
        let mut values = Vec::with_capacity(arguments.len());
        for (index, argument) in arguments.iter().enumerate() {
            let tests_presence = matches!(builtin, "is defined" | "get or else")
                && names.get(index).map_or(index == 0, |name| &**name == "value");
            let read = if tests_presence { Self::probe } else { Self::eval };
            values.push(read(self, argument, env));
        }
        let outcome = self.invoke(&function, &values, names);
        outcome.or_else(|cause| {
            let operands: Vec<_> = arguments.iter().zip(&values).collect();
            match (builtin, &values[..]) {
                ("get value", [Value::Context(_), Value::String(key)]) if names.is_empty() => {
                    Err(format!("{}.{key} is missing", self.list_place(&arguments[0], env)))
                }
                _ => Ok(self.blame(&cause, &operands, env)),
            }
        })
    }

    /// A variable hides a built-in only if it is a function, so `date(date)` works.
    fn callee(&mut self, node: &Node, env: &Env) -> Value {
        let Expr::Name(name) = &node.expr else { return self.eval(node, env) };
        let bound = self.frame(name, env).and_then(|frame| frame.get(name));
        match (bound.or(self.scope.get(&**name)), builtins::find(name)) {
            (Some(Value::Function(_)), _) | (Some(_), None) => self.eval(node, env),
            (_, Some(builtin)) => Function::Builtin(builtin.signature).into(),
            (None, None) => Value::Unknown(format!("there is no function {name}").into()),
        }
    }

    /// `names` is empty when the arguments go by position.
    pub fn invoke(
        &mut self,
        function: &Shared<Function>,
        values: &[Value],
        names: &[Name],
    ) -> Outcome<Value> {
        let (lambda, mut env) = match &**function {
            Function::Builtin(Signature { name, .. }) => {
                let builtin =
                    builtins::find(name).ok_or_else(|| format!("there is no function {name}"))?;
                return builtin.call(self, values, names);
            }
            Function::Closure { lambda, env, key: None } => (lambda, env.clone()),
            Function::Closure { lambda, env, key: Some(key) } => {
                (lambda, env.with(key, Value::Function(function.clone())))
            }
        };
        let parameters = &lambda.parameters;
        self.scan(parameters.len().saturating_mul(8 + names.len()))?;
        let declared: Vec<&str> = parameters.iter().map(|(name, _)| &**name).collect();
        let values = arrange(&declared, values, names)
            .ok_or_else(|| format!("the function takes ({})", declared.join(", ")))?;
        for ((name, wanted), value) in parameters.iter().zip(values) {
            if !matches!(wanted, Type::Any) {
                self.scan(value.weight())?;
            }
            let value = wanted.coerce(&value);
            env = env.with(name, value.ok_or_else(|| format!("{name} has the wrong type"))?);
        }
        // Counted as a level of its own, since a call takes more stack than other expressions.
        Ok(self.deeper(|machine| machine.eval(&lambda.body, &env)).unwrap_or(Value::Null))
    }
}
