//! `for`, `some` and `every`.

use std::ops::ControlFlow;

use super::{
    Value,
    ast::{Iteration, Junction, Node},
    compare::order,
    eval::{Machine, verdict},
    fault::Outcome,
    number,
    value::{Env, Shared},
};

/// The items to go over, or what stands in for the result when there are none to be had.
type Items = Result<Shared<Vec<Value>>, Value>;

/// Called for each combination of items, or with the stand-in for a list that could not be had.
type Visit<'v, M> = dyn FnMut(&mut M, Result<&Env, Value>) -> ControlFlow<Value> + 'v;

impl Machine<'_> {
    pub fn for_loop(&mut self, over: &[Iteration], body: &Node, partial: bool, env: &Env) -> Value {
        let mut results = Vec::new();
        let flow = self.each(over, env, &mut |machine, env| {
            let result = match env {
                Err(stand_in) => return ControlFlow::Break(stand_in),
                Ok(env) if partial && machine.spend(results.len()).is_ok() => {
                    machine.eval(body, &env.with(&"partial".into(), Value::list(results.clone())))
                }
                Ok(env) => machine.eval(body, env),
            };
            results.push(result);
            ControlFlow::Continue(())
        });
        flow.break_value().unwrap_or_else(|| Value::list(results))
    }

    pub fn quantified(
        &mut self,
        junction: Junction,
        over: &[Iteration],
        body: &Node,
        env: &Env,
    ) -> Value {
        let mut result = Ok(!junction.decisive());
        let flow = self.each(over, env, &mut |machine, env| {
            match env.and_then(|env| machine.condition(body, env)) {
                Ok(truth) if truth == junction.decisive() => {
                    return ControlFlow::Break(Value::Bool(truth));
                }
                fault @ Err(_) if result.is_ok() => result = fault,
                _ => {}
            }
            ControlFlow::Continue(())
        });
        flow.break_value().unwrap_or_else(|| verdict(result))
    }

    fn each(
        &mut self,
        over: &[Iteration],
        env: &Env,
        visit: &mut Visit<'_, Self>,
    ) -> ControlFlow<Value> {
        let Some((iteration, inner)) = over.split_first() else { return visit(self, Ok(env)) };
        let items = match self.domain(iteration, env) {
            Ok(items) => items,
            Err(stand_in) => return visit(self, Err(stand_in)),
        };
        let place = iteration.to.is_none().then(|| self.list_place(&iteration.from, env));
        for (index, item) in items.iter().enumerate() {
            let origin = place.clone().map(|place| (place, index + 1));
            let env = env.with_item(Some(&iteration.name), item.clone(), origin);
            self.deeper(|machine| machine.each(inner, &env, visit))
                .unwrap_or(ControlFlow::Break(Value::Null))?;
        }
        ControlFlow::Continue(())
    }

    fn domain(&mut self, Iteration { from, to, .. }: &Iteration, env: &Env) -> Items {
        let first = self.eval(from, env);
        let list = match (to, &first) {
            (Some(to), _) => {
                let last = self.eval(to, env);
                self.count(&first, &last, (true, true))
                    .map_err(|cause| self.blame(&cause, &[(from, &first), (to, &last)], env))?
            }
            (None, Value::Range(range)) => match order(&range.start, &range.end) {
                Ok(ordering) if ordering.is_gt() => {
                    Err("the range ends before it starts".to_owned())
                }
                _ => self.count(&range.start, &range.end, range.included),
            }
            .map_err(|cause| self.blame(&cause, &[(from, &first)], env))?,
            (None, _) => first,
        };
        self.items(from, list, env)
    }

    /// The standard takes any other value as a list of one; a playbook is told of its mistake.
    pub fn items(&mut self, node: &Node, value: Value, env: &Env) -> Items {
        match value {
            Value::List(items) => Ok(items),
            _ if self.strict || matches!(value, Value::Null | Value::Unknown(_)) => {
                let cause = format!("expected a list, not {}", value.kind());
                Err(self.blame(&cause, &[(node, &value)], env))
            }
            _ => self.items(node, Value::list(vec![value]), env),
        }
    }

    /// The integers or the days from `first` to `last`, upward or downward.
    fn count(&mut self, first: &Value, last: &Value, included: (bool, bool)) -> Outcome<Value> {
        let whole = |value: &Value| value.as_number().and_then(number::whole).map(i128::from);
        let (start, distance) = match (first, last, whole(first), whole(last)) {
            (Value::Date(first), Value::Date(last), ..) => (0, last.days_since(*first).into()),
            (.., Some(first), Some(last)) => (first, last - first),
            _ => return Err("a loop counts from integer to integer, or date to date".to_owned()),
        };
        self.spend(usize::try_from(distance.abs()).unwrap_or(usize::MAX))?;
        let steps = i128::from(!included.0)..distance.abs() + i128::from(included.1);
        let items = steps.map(|step| step * distance.signum()).map(|offset| match first {
            Value::Date(date) => date.plus_days(offset).map(Value::Date),
            _ => Ok(Value::integer(start + offset)),
        });
        items.collect::<Outcome<_>>().map(Value::list)
    }
}
