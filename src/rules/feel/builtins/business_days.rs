//! Business days, against a calendar that is a list of holidays or evidence that holds one.

use std::{collections::BTreeSet, ops::RangeInclusive};

use super::{
    call::{Builtin, Call, builtin},
    temporal::day,
};
use crate::rules::feel::{
    Value,
    calendar::{Date, DateTime},
    fault::{Outcome, excerpt},
};

pub const ALL: &[Builtin] = &[
    builtin("is business day", "date, calendar", |call| {
        Calendar::of(call, 1)?.is_open(day(call, 0)?).map(Value::Bool)
    }),
    builtin("add business days", "date, days, calendar", add),
    builtin("business days between", "from, to, calendar", between),
];

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

struct Calendar {
    holidays: BTreeSet<Date>,
    /// By days from Monday.
    weekend: Vec<u8>,
    /// The days whose holidays it lists. None for a plain list, which is taken at its word.
    covers: Option<RangeInclusive<Date>>,
}

fn field<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    let Value::Context(context) = value else { return None };
    context.get(name).filter(|it| **it != Value::Null)
}

fn items(value: Option<&Value>) -> &[Value] {
    match value {
        Some(Value::List(items)) => items,
        Some(one) => std::slice::from_ref(one),
        None => &[],
    }
}

fn date(value: &Value) -> Outcome<Date> {
    match field(value, "date").unwrap_or(value) {
        Value::Date(date) => Ok(*date),
        Value::String(text) => Date::parse(text.trim()),
        other => Err(format!("a holiday must be a date, not {}", other.kind())),
    }
}

/// The holidays of one passage: a list in its data, a table, a `date`, or its own number.
fn holidays_in(passage: &Value) -> Outcome<Vec<Date>> {
    let data = field(passage, "data").unwrap_or(passage);
    let mut dates = items(field(data, "holidays")).iter().map(date).collect::<Outcome<Vec<_>>>()?;
    for row in items(field(data, "tables")).iter().flat_map(|table| items(field(table, "rows"))) {
        let found = items(Some(row)).iter().find_map(|cell| date(cell).ok());
        dates.push(found.ok_or_else(|| {
            format!("the row {} has no date such as 2026-12-25", excerpt(&row.to_string()))
        })?);
    }
    let id = field(passage, "address").and_then(Value::as_str).and_then(|it| it.split_once('#'));
    dates.extend(
        field(data, "date").map(date).transpose()?.or(id.and_then(|(_, id)| Date::parse(id).ok())),
    );
    Ok(dates)
}

impl Calendar {
    fn of(call: &mut Call, at: usize) -> Outcome<Self> {
        call.scan_all()?;
        let given = &call.values[at];
        let mut calendar = Self { holidays: BTreeSet::new(), weekend: vec![5, 6], covers: None };
        match given {
            Value::List(dates) => {
                calendar.holidays = dates.iter().map(date).collect::<Outcome<_>>()?
            }
            Value::Context(_) => calendar.read(given)?,
            _ => return Err(call.wrong(at, "a list of holidays, or evidence that has one")),
        }
        Ok(calendar)
    }

    fn read(&mut self, evidence: &Value) -> Outcome<()> {
        for passage in [evidence].into_iter().chain(items(field(evidence, "parts"))) {
            self.holidays.extend(holidays_in(passage)?);
        }
        let data = field(evidence, "data").unwrap_or(evidence);
        if let Some(weekend) = field(data, "weekend") {
            let number = |day: &Value| {
                let name = day.as_str().map(str::to_lowercase).filter(|it| it.len() >= 3);
                let found =
                    name.and_then(|name| WEEKDAYS.iter().position(|it| it.starts_with(&name)));
                found
                    .map(|it| it as u8)
                    .ok_or_else(|| format!("{} is no day of the week", excerpt(&day.to_string())))
            };
            self.weekend = items(Some(weekend)).iter().map(number).collect::<Outcome<_>>()?;
        }
        // A year that it does not reach would pass for one with no holidays.
        let first = self.holidays.first().and_then(|it| Date::new(it.year(), 1, 1));
        let last = self.holidays.last().and_then(|it| Date::new(it.year(), 12, 31));
        let from = field(data, "from").map(date).transpose()?.or(first);
        let to = field(data, "to").map(date).transpose()?.or(last);
        let (from, to) =
            from.zip(to).ok_or("the calendar lists no holiday, as a date such as 2026-12-25")?;
        self.covers = Some(from..=to);
        Ok(())
    }

    fn is_open(&self, date: Date) -> Outcome<bool> {
        if let Some(covers) = self.covers.as_ref().filter(|it| !it.contains(&date)) {
            return Err(format!(
                "the calendar runs from {} to {}, and says nothing of {date}",
                covers.start(),
                covers.end()
            ));
        }
        Ok(!self.holidays.contains(&date)
            && !self.weekend.contains(&date.twin().weekday().number_days_from_monday()))
    }
}

/// The day itself is not counted. Adding none gives that day if it is a business day, or else the next.
fn add(call: &mut Call) -> Outcome<Value> {
    let calendar = Calendar::of(call, 2)?;
    let mut date = day(call, 0)?;
    let days = call.integer(1)?;
    let mut left =
        if days == 0 { u64::from(!calendar.is_open(date)?) } else { days.unsigned_abs() };
    while left > 0 {
        call.machine.spend(1)?;
        date = date.plus_days(if days < 0 { -1 } else { 1 })?;
        left -= u64::from(calendar.is_open(date)?);
    }
    match call.values[0].single() {
        Value::DateTime(at) => {
            call.machine.on_its_clocks(Value::DateTime(DateTime { date, ..*at }), true)
        }
        _ => Ok(Value::Date(date)),
    }
}

/// Those after the earlier day, up to and including the later. Negative if `to` comes first.
fn between(call: &mut Call) -> Outcome<Value> {
    let calendar = Calendar::of(call, 2)?;
    let from = day(call, 0)?;
    let to = day(call, 1)?;
    let mut count = 0;
    for offset in 1..=to.days_since(from).abs() {
        call.machine.spend(1)?;
        count += i64::from(calendar.is_open(from.min(to).plus_days(offset.into())?)?);
    }
    Ok(Value::integer(if to < from { -count } else { count }))
}
