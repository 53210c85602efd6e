//! Equality, order and three-valued logic.

use std::cmp::Ordering;

use super::{
    Value,
    ast::{Comparison, Junction},
    fault::Outcome,
};

impl Comparison {
    pub fn from_symbol(symbol: &str) -> Option<Self> {
        [Self::Equal, Self::NotEqual, Self::Less, Self::AtMost, Self::Greater, Self::AtLeast]
            .into_iter()
            .find(|comparison| comparison.symbol() == symbol)
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "=",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
        }
    }

    pub fn apply(self, a: &Value, b: &Value) -> Outcome<bool> {
        match self {
            Self::Equal => equal(a, b),
            Self::NotEqual => equal(a, b).map(|same| !same),
            Self::Less => order(a, b).map(Ordering::is_lt),
            Self::AtMost => order(a, b).map(Ordering::is_le),
            Self::Greater => order(a, b).map(Ordering::is_gt),
            Self::AtLeast => order(a, b).map(Ordering::is_ge),
        }
    }
}

/// Kleene's logic: a decisive operand wins, and failing that the first fault.
pub fn kleene<E>(
    junction: Junction,
    operands: impl IntoIterator<Item = Result<bool, E>>,
) -> Result<bool, E> {
    let mut result = Ok(!junction.decisive());
    for operand in operands {
        match operand {
            Ok(truth) if truth == junction.decisive() => return operand,
            Err(_) if result.is_ok() => result = operand,
            _ => {}
        }
    }
    result
}

/// FEEL's `=`: anything compares with null, but different types do not compare.
pub fn equal(a: &Value, b: &Value) -> Outcome<bool> {
    match (a, b) {
        (Value::Unknown(cause), _) | (_, Value::Unknown(cause)) => Err(cause.to_string()),
        (Value::Null, _)
        | (_, Value::Null)
        | (Value::Bool(_), Value::Bool(_))
        | (Value::Function(_), Value::Function(_)) => Ok(a == b),
        (Value::List(a), Value::List(b)) if a.len() != b.len() => Ok(false),
        (Value::List(a), Value::List(b)) => {
            kleene(Junction::All, a.iter().zip(b.iter()).map(|(a, b)| equal(a, b)))
        }
        (Value::Context(a), Value::Context(b)) if a.iter().len() != b.iter().len() => Ok(false),
        (Value::Context(a), Value::Context(b)) => kleene(
            Junction::All,
            a.iter().map(|(key, a)| b.get(key).map_or(Ok(false), |b| equal(a, b))),
        ),
        (Value::Range(a), Value::Range(b)) => {
            let alike = a.test == b.test && a.included == b.included;
            kleene(Junction::All, [Ok(alike), equal(&a.start, &b.start), equal(&a.end, &b.end)])
        }
        _ => order(a, b).map(Ordering::is_eq),
    }
}

pub fn order(a: &Value, b: &Value) -> Outcome<Ordering> {
    match (a, b) {
        (Value::Unknown(cause), _) | (_, Value::Unknown(cause)) => Err(cause.to_string()),
        (Value::Number(a), Value::Number(b)) => Ok(a.cmp(b)),
        (Value::Vast(a), Value::Vast(b)) => Ok(a.order(b)),
        (Value::Vast(a), Value::Number(_)) => Ok(a.sign()),
        (Value::Number(_), Value::Vast(b)) => Ok(b.sign().reverse()),
        (Value::String(a), Value::String(b)) => Ok(a.cmp(b)),
        (Value::Span(a), Value::Span(b)) => Ok(a.cmp(b)),
        (Value::Months(a), Value::Months(b)) => Ok(a.cmp(b)),
        _ => match elapsed(a, b) {
            Some(nanos) => Ok(nanos?.cmp(&0)),
            None => Err(format!("cannot compare {} with {}", a.kind(), b.kind())),
        },
    }
}

/// Nanoseconds from `b` to `a`, if both are times, or both dates with or without a time.
pub fn elapsed(a: &Value, b: &Value) -> Option<Outcome<i128>> {
    let place = |value: &Value| match value {
        Value::Date(date) => Some((date.start().position(), true)),
        Value::DateTime(at) => Some((at.position(), at.time.offset.is_some())),
        _ => None,
    };
    let ((a, a_fixed), (b, b_fixed)) = match (a, b) {
        (Value::Time(a), Value::Time(b))
            if a.zone != b.zone && a.offset.and(b.offset).is_none() =>
        {
            return Some(Err(
                "a time of day in a named zone can be set only against one in the same zone".into(),
            ));
        }
        (Value::Time(a), Value::Time(b)) => {
            ((a.position(), a.offset.is_some()), (b.position(), b.offset.is_some()))
        }
        _ => (place(a)?, place(b)?),
    };
    Some(if a_fixed == b_fixed {
        Ok(a - b)
    } else {
        Err("a time with no offset cannot be set against a date or a time with one".to_owned())
    })
}

/// Whether `input` passes one test on the right of `in`. Unless `strict`, an item of another type
/// is simply not the input.
pub fn passes(input: &Value, test: &Value, strict: bool) -> Outcome<bool> {
    let matches = |test: &Value| match (input, test) {
        (Value::Range(_), _) => equal(input, test),
        (_, Value::Range(range)) => range.contains(input),
        _ => equal(input, test),
    };
    let Value::List(items) = test else { return matches(test) };
    let is_list = |value: &Value| matches!(value, Value::List(_));
    if is_list(input) && !items.is_empty() && !items.iter().any(is_list) {
        return equal(input, test).or_else(|cause| if strict { Err(cause) } else { Ok(false) });
    }
    let found = kleene(Junction::Any, items.iter().map(matches));
    if strict { found } else { Ok(found == Ok(true)) }
}
