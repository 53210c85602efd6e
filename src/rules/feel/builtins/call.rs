//! Calling a built-in function: matching its arguments, and reading them.

use rust_decimal::Decimal;

use crate::rules::feel::{
    Value, ast::Name, eval::Machine, fault::Outcome, number, signature::Signature, value::Context,
};

#[derive(Debug)]
pub struct Builtin {
    pub signature: Signature,
    run: fn(&mut Call) -> Outcome<Value>,
}

pub const fn builtin(
    name: &'static str,
    forms: &'static str,
    run: fn(&mut Call) -> Outcome<Value>,
) -> Builtin {
    Builtin { signature: Signature { name, forms }, run }
}

/// The index for a position that counts from 1, or from -1 at the end.
pub fn index(position: i64, length: usize) -> Option<usize> {
    let count =
        usize::try_from(position.unsigned_abs()).ok().filter(|n| (1..=length).contains(n))?;
    Some(if position > 0 { count - 1 } else { length - count })
}

impl Builtin {
    pub fn call(&self, machine: &mut Machine, values: &[Value], names: &[Name]) -> Outcome<Value> {
        let Signature { name, forms } = self.signature;
        let (parameters, values) = self
            .signature
            .bind(values, names)
            .ok_or_else(|| format!("{name} takes ({})", forms.replace('|', ") or (")))?;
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

pub struct Call<'c, 'a> {
    pub machine: &'c mut Machine<'a>,
    pub values: &'c [Value],
    pub parameters: Vec<&'static str>,
    pub named: bool,
}

impl<'c> Call<'c, '_> {
    pub fn has(&self, at: usize) -> bool {
        at < self.values.len()
    }

    pub fn wrong(&self, at: usize, wanted: &str) -> String {
        format!("{} must be {wanted}, not {}", self.parameters[at], self.values[at].kind())
    }

    pub fn number(&self, at: usize) -> Outcome<Decimal> {
        self.values[at].single().as_number().ok_or_else(|| self.wrong(at, "a number"))
    }

    pub fn integer(&self, at: usize) -> Outcome<i64> {
        number::whole(self.number(at)?)
            .ok_or_else(|| format!("{} must be an integer", self.parameters[at]))
    }

    /// A position, length or scale, whose fraction is dropped.
    pub fn truncated(&self, at: usize) -> Outcome<i64> {
        number::whole(self.number(at)?.trunc())
            .ok_or_else(|| format!("{} is too large", self.parameters[at]))
    }

    pub fn string(&self, at: usize) -> Outcome<&'c str> {
        self.values[at].single().as_str().ok_or_else(|| self.wrong(at, "a string"))
    }

    /// Empty if left out or null.
    pub fn optional_string(&self, at: usize) -> Outcome<&'c str> {
        if matches!(self.values.get(at), None | Some(Value::Null)) {
            Ok("")
        } else {
            self.string(at)
        }
    }

    pub fn context(&self, at: usize) -> Outcome<&'c Context> {
        match self.values[at].single() {
            Value::Context(context) => Ok(context),
            _ => Err(self.wrong(at, "a context")),
        }
    }

    /// The standard takes any other value as a list of one; a playbook is told of its mistake.
    pub fn list(&self, at: usize) -> Outcome<&'c [Value]> {
        match &self.values[at] {
            Value::List(items) => Ok(items),
            Value::Null => Err(self.wrong(at, "a list")),
            _ if self.machine.strict => Err(self.wrong(at, "a list")),
            _ => Ok(&self.values[at..=at]),
        }
    }

    /// One list, or the arguments themselves.
    pub fn items(&self) -> &'c [Value] {
        match self.values {
            [Value::List(items)] => items,
            values => values,
        }
    }

    /// The items, each as `read` gives it.
    pub fn each<T>(
        items: &'c [Value],
        wanted: &str,
        read: impl Fn(&'c Value) -> Option<T>,
    ) -> impl Iterator<Item = Outcome<T>> {
        items.iter().enumerate().map(move |(index, item)| {
            read(item).ok_or_else(|| format!("item {} is {}, not {wanted}", index + 1, item.kind()))
        })
    }

    /// Pays for looking into the arguments at every depth.
    pub fn scan_all(&mut self) -> Outcome<()> {
        self.machine.scan(self.values.iter().map(Value::weight).sum())
    }

    /// The indexes that a start position and perhaps a length, the second and third arguments, select.
    pub fn window(&self, length: usize) -> Outcome<std::ops::Range<usize>> {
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
