//! The built-in functions: finding one, matching its arguments, and reading them.

mod contexts;
mod lists;
mod numbers;
mod ranges;
mod strings;
mod temporal;

use std::{collections::BTreeMap, sync::LazyLock};

use rust_decimal::Decimal;

use super::{Outcome, Value, ast::Name, calls::arrange, eval::Machine, number, value::Context};

#[derive(Debug)]
pub struct Builtin {
    pub name: &'static str,
    /// Parameter lists with `|` between them. A last parameter `name…` takes one value or more.
    signatures: &'static str,
    run: fn(&mut Call) -> Outcome,
}

const fn builtin(
    name: &'static str,
    signatures: &'static str,
    run: fn(&mut Call) -> Outcome,
) -> Builtin {
    Builtin { name, signatures, run }
}

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    [contexts::ALL, lists::ALL, numbers::ALL, ranges::ALL, strings::ALL, temporal::ALL]
        .into_iter()
        .flatten()
}

pub fn find(name: &str) -> Option<&'static Builtin> {
    static BY_NAME: LazyLock<BTreeMap<&str, &Builtin>> =
        LazyLock::new(|| all().map(|builtin| (builtin.name, builtin)).collect());
    BY_NAME.get(name).copied()
}

/// The index for a position that counts from 1, or from -1 at the end.
pub fn index(position: i64, length: usize) -> Option<usize> {
    let count =
        usize::try_from(position.unsigned_abs()).ok().filter(|n| (1..=length).contains(n))?;
    Some(if position > 0 { count - 1 } else { length - count })
}

impl Builtin {
    pub fn takes(&self, count: usize) -> bool {
        self.bind(&vec![Value::Null; count], &[]).is_some()
    }

    /// The first signature that fits, with the values in its order.
    fn bind(&self, values: &[Value], names: &[Name]) -> Option<(Vec<&'static str>, Vec<Value>)> {
        // `before` has both (point, range) and (range, point), so the order written comes first.
        let as_written =
            |signature: &&str| signature.split(", ").eq(names.iter().map(|name| &**name));
        let signatures = self.signatures.split('|');
        signatures.clone().filter(as_written).chain(signatures).find_map(|signature| {
            let mut parameters: Vec<_> = signature.trim_end_matches('…').split(", ").collect();
            if signature.ends_with('…') && names.is_empty() && values.len() > parameters.len() {
                parameters.resize(values.len(), parameters[parameters.len() - 1]);
            }
            arrange(&parameters, values, names).map(|values| (parameters, values))
        })
    }

    pub fn call(&self, machine: &mut Machine, values: &[Value], names: &[Name]) -> Outcome {
        let name = self.name;
        let (parameters, values) = self
            .bind(values, names)
            .ok_or_else(|| format!("{name} takes ({})", self.signatures.replace('|', ") or (")))?;
        // These either decide despite an unknown, or look at only a part of their argument.
        let selective = matches!(name, "all" | "any" | "is defined" | "get or else" | "get value");
        if !selective {
            if let Some(cause) = values.iter().find_map(Value::unknown) {
                return Err(cause.to_owned());
            }
            machine.scan(values.iter().map(Value::breadth).sum())?;
        }
        machine.spend(3)?;
        let mut call = Call { machine, values: &values, parameters, named: !names.is_empty() };
        let result = (self.run)(&mut call).map_err(|cause| format!("{name}: {cause}"))?;
        if !selective {
            machine.spend(result.breadth())?;
        }
        Ok(result)
    }
}

struct Call<'c, 'a> {
    machine: &'c mut Machine<'a>,
    values: &'c [Value],
    parameters: Vec<&'static str>,
    named: bool,
}

impl<'c> Call<'c, '_> {
    fn has(&self, at: usize) -> bool {
        at < self.values.len()
    }

    fn wrong(&self, at: usize, wanted: &str) -> String {
        format!("{} must be {wanted}, not {}", self.parameters[at], self.values[at].kind())
    }

    fn number(&self, at: usize) -> Outcome<Decimal> {
        self.values[at].single().as_number().ok_or_else(|| self.wrong(at, "a number"))
    }

    fn integer(&self, at: usize) -> Outcome<i64> {
        number::whole(self.number(at)?)
            .ok_or_else(|| format!("{} must be an integer", self.parameters[at]))
    }

    /// A position, length or scale, whose fraction is dropped.
    fn truncated(&self, at: usize) -> Outcome<i64> {
        number::whole(self.number(at)?.trunc())
            .ok_or_else(|| format!("{} is too large", self.parameters[at]))
    }

    fn string(&self, at: usize) -> Outcome<&'c str> {
        self.values[at].single().as_str().ok_or_else(|| self.wrong(at, "a string"))
    }

    /// Empty if left out or null.
    fn optional_string(&self, at: usize) -> Outcome<&'c str> {
        if matches!(self.values.get(at), None | Some(Value::Null)) {
            Ok("")
        } else {
            self.string(at)
        }
    }

    fn context(&self, at: usize) -> Outcome<&'c Context> {
        match self.values[at].single() {
            Value::Context(context) => Ok(context),
            _ => Err(self.wrong(at, "a context")),
        }
    }

    /// The standard takes any other value as a list of one; a playbook is told of its mistake.
    fn list(&self, at: usize) -> Outcome<&'c [Value]> {
        match &self.values[at] {
            Value::List(items) => Ok(items),
            Value::Null => Err(self.wrong(at, "a list")),
            _ if self.machine.strict => Err(self.wrong(at, "a list")),
            _ => Ok(&self.values[at..=at]),
        }
    }

    /// One list, or the arguments themselves.
    fn items(&self) -> &'c [Value] {
        match self.values {
            [Value::List(items)] => items,
            values => values,
        }
    }

    /// The items, each as `read` gives it.
    fn each<T>(
        items: &'c [Value],
        wanted: &str,
        read: impl Fn(&'c Value) -> Option<T>,
    ) -> impl Iterator<Item = Outcome<T>> {
        items.iter().enumerate().map(move |(index, item)| {
            read(item).ok_or_else(|| format!("item {} is {}, not {wanted}", index + 1, item.kind()))
        })
    }

    /// Pays for looking into the arguments at every depth.
    fn scan_all(&mut self) -> Outcome<()> {
        self.machine.scan(self.values.iter().map(Value::weight).sum())
    }

    /// The indexes that a start position and perhaps a length, the second and third arguments, select.
    fn window(&self, length: usize) -> Outcome<std::ops::Range<usize>> {
        let position = self.truncated(1)?;
        let start = match index(position, length) {
            Some(start) => start,
            None if usize::try_from(position) == Ok(length + 1) => length,
            None => return Err(format!("there is no position {position} among {length}")),
        };
        if !self.has(2) {
            return Ok(start..length);
        }
        let count = usize::try_from(self.truncated(2)?).map_err(|_| "length is negative")?;
        Ok(start..start.saturating_add(count).min(length))
    }
}
