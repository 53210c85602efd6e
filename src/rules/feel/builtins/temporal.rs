//! Making dates, times and durations, and asking the calendar about them.

use rust_decimal::Decimal;

use super::call::{Builtin, Call, builtin};
use crate::rules::feel::{
    Value,
    calendar::{Date, DateTime, SECOND, Time},
    duration,
    fault::Outcome,
    number,
};

pub const ALL: &[Builtin] = &[
    builtin("date", "from|year, month, day", date),
    builtin("time", "from|hour, minute, second|hour, minute, second, offset", time),
    builtin("date and time", "from|date, time", date_and_time),
    builtin("duration", "from", |call| match call.values[0].single() {
        same @ (Value::Span(_) | Value::Months(_)) => Ok(same.clone()),
        _ => duration::parse(call.string(0)?).map(|literal| Value::from(&literal)),
    }),
    builtin("years and months duration", "from, to", whole_months),
    builtin("day of year", "date", |call| Ok(Value::integer(day(call, 0)?.twin().ordinal()))),
    builtin("week of year", "date", |call| Ok(Value::integer(day(call, 0)?.twin().iso_week()))),
    builtin("day of week", "date", |call| {
        Ok(Value::string(day(call, 0)?.twin().weekday().to_string()))
    }),
    builtin("month of year", "date", |call| {
        Ok(Value::string(day(call, 0)?.twin().month().to_string()))
    }),
    // Unlike `=`, it tells 10:00:00Z from 11:00:00+01:00.
    builtin("is", "value1, value2|value1|value2", |call| {
        call.scan_all()?;
        if !call.has(1) && !call.named {
            return Err("it takes two values".to_owned());
        }
        Ok(Value::Bool(call.values[0] == *call.values.get(1).unwrap_or(&Value::Null)))
    }),
];

pub fn day(call: &Call, at: usize) -> Outcome<Date> {
    match call.values[at].single() {
        Value::Date(date) | Value::DateTime(DateTime { date, .. }) => Ok(*date),
        _ => Err(call.wrong(at, "a date")),
    }
}

fn date(call: &mut Call) -> Outcome<Value> {
    let date = if call.has(1) {
        let (year, month, day) = (call.integer(0)?, call.integer(1)?, call.integer(2)?);
        Date::new(year, month, day).ok_or_else(|| format!("there is no date {year}-{month}-{day}"))
    } else {
        call.string(0).map_or_else(|_| day(call, 0), Date::parse)
    };
    date.map(Value::Date)
}

fn time(call: &mut Call) -> Outcome<Value> {
    if call.has(1) {
        let offset = match call.values.get(3) {
            None | Some(Value::Null) => None,
            Some(Value::Span(nanos)) => Some(*nanos),
            Some(_) => return Err(call.wrong(3, "a days and time duration")),
        };
        let nanos = number::multiply(call.number(2)?, Decimal::from(SECOND))?.floor().mantissa();
        let time = Time::new(call.integer(0)?, call.integer(1)?, nanos, offset);
        return time.map(Value::Time).ok_or_else(|| "there is no such time".to_owned());
    }
    Ok(Value::Time(match call.values[0].single() {
        Value::Time(time) | Value::DateTime(DateTime { time, .. }) => *time,
        Value::Date(date) => date.start().time,
        _ => match &call.machine.scope.zones {
            Some(zones) => zones.read_time(call.string(0)?)?,
            None => Time::parse(call.string(0)?)?,
        },
    }))
}

fn date_and_time(call: &mut Call) -> Outcome<Value> {
    let zones = call.machine.scope.zones.as_deref();
    let alone = || match (call.values[0].single(), zones) {
        (Value::DateTime(at), _) => Ok(*at),
        (Value::Date(date), _) => Ok(date.start()),
        (_, Some(zones)) => zones.read_date_time(call.string(0)?),
        (_, None) => DateTime::parse(call.string(0)?),
    };
    match (call.values.get(1).map(Value::single), zones) {
        (None, _) => alone().map(Value::DateTime),
        (Some(Value::Time(time)), _) => {
            let at = DateTime { date: day(call, 0)?, time: *time };
            call.machine.on_its_clocks(Value::DateTime(at), true)
        }
        (Some(Value::String(name)), Some(zones)) => {
            let mut at = alone()?;
            // A date starts at that zone's midnight.
            at.time.offset.take_if(|_| matches!(call.values[0].single(), Value::Date(_)));
            zones.place(at, name).map(Value::DateTime)
        }
        _ => Err(call.wrong(1, "a time")),
    }
}

/// Completed months between two days; times of day play no part.
fn whole_months(call: &mut Call) -> Outcome<Value> {
    let (from, to) = (day(call, 0)?, day(call, 1)?);
    let months = to.months() - from.months();
    let unfinished = (to.day() - from.day()).signum() == -months.signum();
    Ok(Value::Months(if unfinished { months - months.signum() } else { months }))
}
