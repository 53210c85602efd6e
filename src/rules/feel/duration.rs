//! The two kinds of duration: nanoseconds, and months.

use std::fmt;

use rust_decimal::Decimal;

use super::{
    Value,
    ast::Literal,
    calendar::{DAY, HOUR, MINUTE, SECOND, read_count, read_seconds, seconds},
    fault::{Outcome, excerpt},
};

fn too_long() -> String {
    "the duration is too long".to_owned()
}

/// The bound lets a decimal hold any days and time duration.
fn bounded_nanos(nanos: i128) -> Outcome<i128> {
    if nanos.abs() <= Decimal::MAX.mantissa() { Ok(nanos) } else { Err(too_long()) }
}

/// The bound lets any years and months duration be negated.
fn bounded_months(months: i128) -> Outcome<i64> {
    i64::try_from(months.abs()).map(|_| months as i64).map_err(|_| too_long())
}

pub fn span(nanos: i128) -> Outcome<Value> {
    bounded_nanos(nanos).map(Value::Span)
}

pub fn months(months: i128) -> Outcome<Value> {
    bounded_months(months).map(Value::Months)
}

/// An ISO 8601 duration of one kind or the other.
pub fn parse(text: &str) -> Outcome<Literal> {
    let (sign, unsigned) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let read = || {
        let body = unsigned.strip_prefix('P').filter(|body| !body.is_empty())?;
        if let Some(total) = total(body, &[('Y', 12), ('M', 1)]) {
            return Some(bounded_months(sign * total).map(Literal::Months));
        }
        let (days, clock) = body.split_once('T').unwrap_or((body, "0S"));
        let clock = Some(clock).filter(|clock| !clock.is_empty())?;
        let clock = total(clock, &[('H', HOUR), ('M', MINUTE), ('S', SECOND)])?;
        let nanos = total(days, &[('D', DAY)])?.checked_add(clock)?;
        Some(bounded_nanos(sign * nanos).map(Literal::Span))
    };
    read().unwrap_or_else(|| {
        Err(format!("{} is not a duration such as P1Y6M or P2DT12H", excerpt(text)))
    })
}

/// Adds up counts with these unit letters, each optional but in this order.
fn total(mut text: &str, units: &[(char, i128)]) -> Option<i128> {
    let mut total = 0i128;
    for (letter, size) in units {
        if let Some((count, rest)) = text.split_once(*letter) {
            let part = match letter {
                'S' => read_seconds(count)?,
                _ => read_count(count)?.checked_mul(*size)?,
            };
            total = total.checked_add(part)?;
            text = rest;
        }
    }
    text.is_empty().then_some(total)
}

pub fn write_span(f: &mut fmt::Formatter<'_>, nanos: i128) -> fmt::Result {
    f.write_str(if nanos < 0 { "-P" } else { "P" })?;
    let nanos = nanos.abs();
    write_part(f, nanos / DAY, 'D')?;
    if nanos % DAY != 0 || nanos == 0 {
        f.write_str("T")?;
    }
    write_part(f, nanos % DAY / HOUR, 'H')?;
    write_part(f, nanos % HOUR / MINUTE, 'M')?;
    if nanos % MINUTE != 0 || nanos == 0 { write!(f, "{}S", seconds(nanos)) } else { Ok(()) }
}

pub fn write_months(f: &mut fmt::Formatter<'_>, months: i64) -> fmt::Result {
    f.write_str(if months < 0 { "-P" } else { "P" })?;
    let months = i128::from(months).abs();
    write_part(f, months / 12, 'Y')?;
    if months == 0 { f.write_str("0M") } else { write_part(f, months % 12, 'M') }
}

fn write_part(f: &mut fmt::Formatter<'_>, count: i128, letter: char) -> fmt::Result {
    if count == 0 { Ok(()) } else { write!(f, "{count}{letter}") }
}
