//! Reading names, fields and items, where what is absent differs from what is wrong.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::{
    Value,
    ast::{Expr, Literal, Name, Node},
    builtins,
    calendar::{self, DAY, HOUR, MINUTE},
    eval::Machine,
    fault::excerpt,
    number,
    value::{Env, Frame, Function},
};

/// A value, or a message naming what is absent.
type Lookup = Result<Value, String>;

impl Machine<'_> {
    /// A name, path or filter, for which absence is a fault.
    pub fn read(&mut self, node: &Node, env: &Env) -> Value {
        match self.look_up(node, env) {
            Ok(Value::Unknown(cause)) => self.fail(cause),
            Ok(value) => value,
            Err(absence) => self.fail(absence),
        }
    }

    /// The operand of a presence test, for which absence is null. Other faults stay faults.
    pub fn probe(&mut self, node: &Node, env: &Env) -> Value {
        self.descend(node, env).unwrap_or(Value::Null)
    }

    fn descend(&mut self, node: &Node, env: &Env) -> Lookup {
        self.deeper(|machine| machine.look_up(node, env)).unwrap_or(Ok(Value::Null))
    }

    fn look_up(&mut self, node: &Node, env: &Env) -> Lookup {
        match &node.expr {
            Expr::Name(name) => self.variable(name, &[], env),
            Expr::Path(base, fields) => self.path(base, fields, env),
            Expr::Filter(base, predicate) => self.filter(base, predicate, env),
            Expr::Call { callee, arguments, names } => self.try_call(callee, arguments, names, env),
            _ => Ok(self.eval(node, env)),
        }
    }

    /// The innermost frame that binds `name`.
    pub fn frame<'e>(&mut self, name: &str, env: &'e Env) -> Option<&'e Frame> {
        let mut passed = 0;
        let frame = env.frames().inspect(|_| passed += 1).find(|frame| frame.get(name).is_some());
        self.scan(passed + name.len() / 8).ok().and(frame)
    }

    /// `fields` are those about to be read from it.
    fn variable(&mut self, name: &str, fields: &[Name], env: &Env) -> Lookup {
        if let Some(value) = self.frame(name, env).and_then(|frame| frame.get(name)) {
            return Ok(value.clone());
        }
        let value = self.scope.get(name);
        let item = env.frames().find(|frame| frame.name.is_none());
        if value.is_none() {
            // In a playbook, a missing field called `count` must not turn into the function.
            if let Some(builtin) = builtins::find(name).filter(|_| !self.strict) {
                return Ok(Function::Builtin(builtin.signature).into());
            }
            if let Some(item) = item {
                return Err(format!("{} is missing", dotted(&item_place(item), name, fields)));
            }
        }
        let path = dotted("", name, &fields[..stored(value, fields)]);
        self.scan(path.len() / 8)?;
        let found = value.cloned().ok_or_else(|| format!("{path} is missing"));
        self.used.insert(path);
        found
    }

    fn path(&mut self, base: &Node, fields: &[Name], env: &Env) -> Lookup {
        let value = match &base.expr {
            Expr::Name(name) => self.variable(name, fields, env)?,
            _ => self.descend(base, env)?,
        };
        self.fields(value, fields, &|machine| machine.place(base, env))
    }

    /// Follows `fields` from a value that `place` can name.
    fn fields(
        &mut self,
        mut value: Value,
        fields: &[Name],
        place: &dyn Fn(&mut Self) -> Option<String>,
    ) -> Lookup {
        for (done, field) in fields.iter().enumerate() {
            let upto = |machine: &mut Self, count: usize| {
                let path = dotted(&place(machine).unwrap_or_default(), "", &fields[..count]);
                Some(path).filter(|path| !path.is_empty())
            };
            let whole = |machine: &mut Self| upto(machine, fields.len()).unwrap_or_default();
            self.scan(field.len() / 8)?;
            let next = match &value {
                Value::Unknown(_) => break,
                Value::Null => None,
                Value::Context(context) => context.get(field).cloned(),
                Value::List(items) => {
                    return Ok(self.project(items, &fields[done..], &|machine| upto(machine, done)));
                }
                other => Some(property(other, field).unwrap_or_else(|| {
                    let path = whole(self);
                    self.fail(format!("cannot read {path}: {} has no {field}", other.kind()))
                })),
            };
            value = next.ok_or_else(|| format!("{} is missing", whole(self)))?;
        }
        Ok(value)
    }

    /// The same fields of every item.
    fn project(
        &mut self,
        items: &[Value],
        fields: &[Name],
        place: &dyn Fn(&mut Self) -> Option<String>,
    ) -> Value {
        let each = items.iter().enumerate().map_while(|(index, item)| {
            let place = |machine: &mut Self| Some(format!("{}[{}]", place(machine)?, index + 1));
            self.deeper(|machine| {
                let found = machine.fields(item.clone(), fields, &place);
                found.unwrap_or_else(|absence| machine.fail(absence))
            })
        });
        Value::list(each.collect())
    }

    fn filter(&mut self, base: &Node, predicate: &Node, env: &Env) -> Lookup {
        let value = self.descend(base, env)?;
        if value == Value::Null {
            return Err(format!("{} is null", self.list_place(base, env)));
        }
        let items = match self.items(base, value, env) {
            Ok(items) => items,
            Err(stand_in) => return Ok(stand_in),
        };
        let place = self.list_place(base, env);
        if items.is_empty() {
            let position = self.position(predicate, env);
            return position
                .map_or(Ok(Value::list(Vec::new())), |at| self.item(&items, at, &place));
        }
        let mut kept = Vec::new();
        for (index, item) in items.iter().enumerate() {
            let inner = env.with_item(None, item.clone(), Some((place.clone(), index + 1)));
            let result = self.eval(predicate, &inner);
            if let (0, Value::Number(_)) = (index, &result)
                && let Some(position) = self.position(predicate, env)
            {
                return self.item(&items, position, &place);
            }
            match self.truth(predicate, &result, &inner) {
                Ok(true) => kept.push(item.clone()),
                Err(unknown) if self.strict || self.is_halted() => return Ok(unknown),
                _ => {}
            }
        }
        Ok(Value::list(kept))
    }

    /// The number that a filter gives with no item in view. One read from an item is no position.
    fn position(&mut self, predicate: &Node, env: &Env) -> Option<Decimal> {
        let noted = self.warnings.len();
        let position = self.eval(predicate, &env.with_item(None, Value::Null, None)).as_number();
        self.warnings.truncate(noted);
        position
    }

    fn item(&mut self, items: &[Value], position: Decimal, place: &str) -> Lookup {
        if position.is_zero() || !position.is_integer() {
            return Ok(self.fail(format!("cannot read {place}[{position}]: items count from 1")));
        }
        let index = number::whole(position).and_then(|at| builtins::index(at, items.len()));
        index.map(|at| items[at].clone()).ok_or_else(|| format!("{place}[{position}] is missing"))
    }

    /// The full name of what `node` reads, such as `claim.lines[2].amount`.
    fn place(&mut self, node: &Node, env: &Env) -> Option<String> {
        match &node.expr {
            Expr::Name(name) => Some(match self.frame(name, env) {
                Some(frame) if frame.field(name).is_some() => dotted(&item_place(frame), name, &[]),
                Some(frame) if frame.origin.is_some() => item_place(frame),
                _ => name.to_string(),
            }),
            Expr::Path(base, fields) => Some(dotted(&self.place(base, env)?, "", fields)),
            Expr::Filter(base, predicate) => Some(match &predicate.expr {
                Expr::Literal(Literal::Number(at)) => format!("{}[{at}]", self.place(base, env)?),
                _ => format!("{}[…]", self.place(base, env)?),
            }),
            _ => None,
        }
    }

    pub fn list_place(&mut self, node: &Node, env: &Env) -> Arc<str> {
        self.place(node, env).unwrap_or_else(|| "the list".to_owned()).into()
    }

    /// "claim.total is a string", if `node` reads a field.
    pub fn describe(&mut self, node: &Node, value: &Value, env: &Env) -> Option<String> {
        let place = self.place(node, env)?;
        Some(match value {
            Value::Number(_) => format!("{place} is {value}"),
            Value::String(text) => format!("{place} is {}", excerpt(text)),
            _ => format!("{place} is {}", value.kind()),
        })
    }
}

fn item_place(frame: &Frame) -> String {
    frame.origin.as_ref().map_or_else(String::new, |(list, at)| format!("{list}[{at}]"))
}

fn dotted(base: &str, name: &str, fields: &[Name]) -> String {
    let parts = [base, name].into_iter().filter(|part| !part.is_empty());
    parts.chain(fields.iter().map(|field| &**field)).collect::<Vec<_>>().join(".")
}

/// How many of `fields` address data, as opposed to a property such as a date's year.
fn stored(mut value: Option<&Value>, fields: &[Name]) -> usize {
    for (count, field) in fields.iter().enumerate() {
        match value {
            Some(Value::Context(context)) => value = context.get(field),
            Some(other) if property(other, field).is_some() => return count,
            _ => break,
        }
    }
    fields.len()
}

fn property(value: &Value, name: &str) -> Option<Value> {
    Some(match (value, name) {
        (Value::Date(date), "year") => Value::integer(date.year()),
        (Value::Date(date), "month") => Value::integer(date.month()),
        (Value::Date(date), "day") => Value::integer(date.day()),
        (Value::Date(date), "weekday") => {
            Value::integer(date.twin().weekday().number_from_monday())
        }
        (Value::Time(time), "hour") => Value::integer(i128::from(time.nanos) / HOUR),
        (Value::Time(time), "minute") => Value::integer(i128::from(time.nanos) % HOUR / MINUTE),
        (Value::Time(time), "second") => Value::Number(calendar::seconds(time.nanos.into())),
        (Value::Time(time), "time offset") => time.offset_nanos().map_or(Value::Null, Value::Span),
        (Value::Time(time), "timezone") => time.zone.map_or(Value::Null, Value::string),
        (Value::DateTime(at), _) => property(&Value::Date(at.date), name)
            .or_else(|| property(&Value::Time(at.time), name))?,
        (Value::Months(months), "years") => Value::integer(months / 12),
        (Value::Months(months), "months") => Value::integer(months % 12),
        (Value::Span(nanos), "days") => Value::integer(nanos / DAY),
        (Value::Span(nanos), "hours") => Value::integer(nanos % DAY / HOUR),
        (Value::Span(nanos), "minutes") => Value::integer(nanos % HOUR / MINUTE),
        (Value::Span(nanos), "seconds") => Value::Number(calendar::seconds(*nanos)),
        (Value::Range(range), "start") => range.start.clone(),
        (Value::Range(range), "end") => range.end.clone(),
        (Value::Range(range), "start included") => Value::Bool(range.included.0),
        (Value::Range(range), "end included") => Value::Bool(range.included.1),
        _ => return None,
    })
}
