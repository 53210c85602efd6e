//! Rounding, arithmetic and statistics.

use std::collections::BTreeMap;

use rust_decimal::Decimal;

use super::call::{Builtin, Call, builtin};
use crate::rules::feel::{
    Value::{self, Number},
    fault::{Outcome, excerpt},
    number::{self, Rounding},
};

pub const ALL: &[Builtin] = &[
    builtin("number", "from|from, grouping separator, decimal separator", parse),
    builtin("decimal", "n, scale", |call| round(call, Rounding::HalfEven)),
    builtin("floor", "n|n, scale", |call| round(call, Rounding::Floor)),
    builtin("ceiling", "n|n, scale", |call| round(call, Rounding::Ceiling)),
    builtin("round up", "n|n, scale", |call| round(call, Rounding::Up)),
    builtin("round down", "n|n, scale", |call| round(call, Rounding::Down)),
    builtin("round half up", "n|n, scale", |call| round(call, Rounding::HalfUp)),
    builtin("round half down", "n|n, scale", |call| round(call, Rounding::HalfDown)),
    builtin("abs", "n", abs),
    builtin("modulo", "dividend, divisor", |call| {
        number::modulo(call.number(0)?, call.number(1)?).map(Number)
    }),
    builtin("sqrt", "number", |call| irrational(call, number::sqrt)),
    builtin("log", "number", |call| irrational(call, number::log)),
    builtin("exp", "number", |call| irrational(call, number::exp)),
    builtin("odd", "number", |call| Ok(Value::Bool(!is_even(call)?))),
    builtin("even", "number", |call| is_even(call).map(Value::Bool)),
    builtin("sum", "list…", |call| number::sum(&some_numbers(call)?).map(Number)),
    builtin("product", "list…", |call| {
        some_numbers(call)?.into_iter().try_fold(Decimal::ONE, number::multiply).map(Number)
    }),
    builtin("mean", "list…", |call| mean(&some_numbers(call)?).map(Number)),
    builtin("median", "list…", median),
    builtin("stddev", "list…", stddev),
    builtin("mode", "list…", mode),
];

fn parse(call: &mut Call) -> Outcome<Value> {
    let text = call.string(0)?;
    let (grouping, point) = (call.optional_string(1)?, call.optional_string(2)?);
    let allowed = matches!(grouping, "" | " " | "," | ".") && matches!(point, "" | "," | ".");
    if !allowed || (grouping == point && !point.is_empty()) {
        return Err(
            "the separators must differ: a comma, a period or, to group, a space".to_owned()
        );
    }
    let digits = text.trim().replace(grouping, "");
    if point == "," && digits.contains('.') {
        return Err(format!("{} is not a number with a decimal comma", excerpt(text)));
    }
    number::parse(&if point == "," { digits.replace(',', ".") } else { digits }).map(Number)
}

fn round(call: &Call, rounding: Rounding) -> Outcome<Value> {
    let scale = if call.has(1) { call.truncated(1)? } else { 0 };
    number::round(call.number(0)?, scale, rounding).map(Number)
}

fn abs(call: &mut Call) -> Outcome<Value> {
    match call.values[0].single() {
        Number(number) => Ok(Number(number.abs())),
        Value::Span(nanos) => Ok(Value::Span(nanos.abs())),
        Value::Months(months) => Ok(Value::Months(months.abs())),
        _ => Err(call.wrong(0, "a number or a duration")),
    }
}

fn irrational(call: &mut Call, work_out: fn(Decimal) -> Outcome<Decimal>) -> Outcome<Value> {
    call.machine.spend(50)?;
    work_out(call.number(0)?).map(Number)
}

fn is_even(call: &Call) -> Outcome<bool> {
    let number = call.number(0)?.normalize();
    if number.is_integer() { Ok(number.mantissa() % 2 == 0) } else { Err("not an integer".into()) }
}

fn numbers(call: &mut Call) -> Outcome<Vec<Decimal>> {
    call.machine.spend(call.items().len())?;
    Call::each(call.items(), "a number", Value::as_number).collect()
}

fn some_numbers(call: &mut Call) -> Outcome<Vec<Decimal>> {
    Some(numbers(call)?).filter(|all| !all.is_empty()).ok_or_else(|| "the list is empty".to_owned())
}

fn mean(numbers: &[Decimal]) -> Outcome<Decimal> {
    number::divide(number::sum(numbers)?, numbers.len().into())
}

fn median(call: &mut Call) -> Outcome<Value> {
    let mut numbers = some_numbers(call)?;
    numbers.sort();
    mean(&numbers[(numbers.len() - 1) / 2..=numbers.len() / 2]).map(Number)
}

/// Of a sample.
fn stddev(call: &mut Call) -> Outcome<Value> {
    let numbers = numbers(call)?;
    if numbers.len() < 2 {
        return Err("it takes two numbers or more".to_owned());
    }
    let mean = mean(&numbers)?;
    let square = |number: &Decimal| number::power(number::add(*number, -mean)?, Decimal::TWO);
    let squares = numbers.iter().map(square).collect::<Outcome<Vec<_>>>()?;
    number::sqrt(number::divide(number::sum(&squares)?, (numbers.len() - 1).into())?).map(Number)
}

fn mode(call: &mut Call) -> Outcome<Value> {
    let mut counts = BTreeMap::<Decimal, usize>::new();
    for number in numbers(call)? {
        *counts.entry(number).or_default() += 1;
    }
    let most = counts.values().max();
    let modes = counts.iter().filter(|(_, count)| Some(*count) == most);
    Ok(Value::list(modes.map(|(number, _)| Number(*number)).collect()))
}
