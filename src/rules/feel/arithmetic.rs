//! `+ - * / **` over numbers, strings, dates, times and durations.

use rust_decimal::Decimal;

use super::{
    Value::{self, Date, DateTime, Months, Number, Span, Time},
    ast::Operator,
    calendar,
    compare::elapsed,
    duration,
    fault::Outcome,
    number,
};

impl Operator {
    pub fn apply(self, a: &Value, b: &Value) -> Outcome<Value> {
        let defined = match self {
            Self::Add => add(a, b).or_else(|| add(b, a)),
            Self::Subtract => subtract(a, b),
            Self::Multiply => multiply(a, b).or_else(|| multiply(b, a)),
            Self::Divide => divide(a, b),
            Self::Power => {
                a.as_number().zip(b.as_number()).map(|(a, b)| number::power(a, b).map(Number))
            }
        };
        defined.unwrap_or_else(|| {
            let (a, b) = (a.kind(), b.kind());
            Err(match self {
                Self::Add => format!("cannot add {a} and {b}"),
                Self::Subtract => format!("cannot subtract {b} from {a}"),
                Self::Multiply => format!("cannot multiply {a} by {b}"),
                Self::Divide => format!("cannot divide {a} by {b}"),
                Self::Power => format!("cannot raise {a} to the power of {b}"),
            })
        })
    }
}

pub fn negate(value: &Value) -> Outcome<Value> {
    match value {
        Number(number) => Ok(Number(-*number)),
        Value::Vast(number) => Ok(Value::Vast(number.negated().into())),
        Span(nanos) => Ok(Span(-nanos)),
        Months(months) => Ok(Months(-months)),
        _ => Err(format!("cannot negate {}", value.kind())),
    }
}

// Each of these gives None where the operator is not defined for the types.

fn add(a: &Value, b: &Value) -> Option<Outcome<Value>> {
    Some(match (a, b) {
        (Number(a), Number(b)) => number::add(*a, *b).map(Number),
        (Value::String(a), Value::String(b)) => Ok(Value::string(format!("{a}{b}"))),
        (Span(a), Span(b)) => duration::span(a + b),
        (Months(a), Months(b)) => duration::months(i128::from(*a) + i128::from(*b)),
        (Date(date), Span(nanos)) => date.start().plus(*nanos).map(|at| Date(at.date)),
        (Date(date), Months(months)) => date.plus_months(*months).map(Date),
        (Time(time), Span(nanos)) => Ok(Time(time.plus(*nanos))),
        (DateTime(at), Span(nanos)) => at.plus(*nanos).map(DateTime),
        (DateTime(at), Months(months)) => {
            at.date.plus_months(*months).map(|date| DateTime(calendar::DateTime { date, ..*at }))
        }
        _ => return None,
    })
}

fn subtract(a: &Value, b: &Value) -> Option<Outcome<Value>> {
    match negate(b) {
        Ok(opposite) => add(a, &opposite),
        Err(_) => Some(elapsed(a, b)?.and_then(duration::span)),
    }
}

fn multiply(a: &Value, b: &Value) -> Option<Outcome<Value>> {
    match (a, b) {
        (Number(a), Number(b)) => Some(number::multiply(*a, *b).map(Number)),
        (_, Number(factor)) => scaled(a, |length| number::multiply(length, *factor)),
        _ => None,
    }
}

fn divide(a: &Value, b: &Value) -> Option<Outcome<Value>> {
    match (a, b) {
        (Number(a), Number(b)) => Some(number::divide(*a, *b).map(Number)),
        (_, Number(divisor)) => scaled(a, |length| number::divide(length, *divisor)),
        (Span(_), Span(_)) | (Months(_), Months(_)) => {
            Some(number::divide(length(a)?, length(b)?).map(Number))
        }
        _ => None,
    }
}

/// A duration in its own unit.
fn length(value: &Value) -> Option<Decimal> {
    match value {
        Span(nanos) => Decimal::try_from_i128_with_scale(*nanos, 0).ok(),
        Months(months) => Some((*months).into()),
        _ => None,
    }
}

/// A duration of the same kind with a new length, less any fraction of a month or nanosecond.
fn scaled(value: &Value, change: impl Fn(Decimal) -> Outcome<Decimal>) -> Option<Outcome<Value>> {
    let make = if matches!(value, Span(_)) { duration::span } else { duration::months };
    // Rounding first keeps P3M * (1/3) from falling just short of a month.
    Some(change(length(value)?).and_then(|length| make(length.round_dp(9).trunc().mantissa())))
}
