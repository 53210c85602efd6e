//! Dates and times as people type them.

use std::{str::FromStr, sync::LazyLock};

use regex::{Captures, Regex};

use crate::model::{Error, Moment, Result, pattern};

/// Which comes first in a date such as `03/04/2026`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// 3 April: `dmy`.
    DayFirst,
    /// March 4: `mdy`.
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            _ => Err(Error::input(format!("{text:?} is not a date order: choose dmy or mdy"))),
        }
    }
}

const MONTHS: &str =
    "january february march april may june july august september october november december";

static WRITTEN: LazyLock<Regex> = pattern!(
    r"(?x) ^ (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?
        (?<a>[0-9]{1,4}|[a-z]{3,9}) (?:st|nd|rd|th)? (?<mark>[-/.]\s*|\s+)
        (?<b>[0-9]{1,2}|[a-z]{3,9}) (?:st|nd|rd|th)? (?:[-/.,]\s*|\s+)
        (?<c>[0-9]{1,4})
        (?: (?:t|,?\s+) (?<hour>[0-9]{1,2}) : (?<minute>[0-9]{2})
            (?: : (?<second>[0-9]{2}) (?:[.,](?<fraction>[0-9]+))? )? \s* (?<half>am|pm)?
            \s* (?:z|utc|gmt)? (?: (?<zone>[-+][0-9]{2}) :? (?<zone_minute>[0-9]{2})? )?
        )? $"
);

/// A day or an instant. A time with no zone is in UTC. A date that could be two days is refused.
pub fn parse_moment(text: &str, order: Option<DateOrder>) -> Result<Moment> {
    let text = text.trim();
    recognise(text, order).unwrap_or_else(|| {
        let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
        let what = if is_number { "a bare number, not a date" } else { "not a date" };
        Err(Error::input(format!("{text:?} is {what}")).with_hint(
            "write 2026-06-30, 30 Jun 2026 or 2026-06-30T09:00:00Z, with a four-digit year",
        ))
    })
}

/// None for text that does not have the shape of a date.
pub fn recognise(text: &str, order: Option<DateOrder>) -> Option<Result<Moment>> {
    if let Ok(moment) = text.parse() {
        return Some(Ok(moment));
    }
    let lower = text.to_lowercase();
    let parts = WRITTEN.captures(&lower)?;
    let (a, b, c) = (&parts["a"], &parts["b"], &parts["c"]);
    let number = |digits: &str| digits.parse::<u8>().ok();
    let year = |digits: &str| digits.parse::<i32>().ok().filter(|_| digits.len() == 4);
    let day = if let Some(year) = year(a) {
        Moment::day(year, month(b).or_else(|| number(b))?, number(c)?)
    } else if let Some(month) = month(a) {
        Moment::day(year(c)?, month, number(b)?)
    } else if let Some(month) = month(b) {
        Moment::day(year(c)?, month, number(a)?)
    } else {
        let (year, a, b) = (year(c)?, number(a)?, number(b)?);
        let (day_first, month_first) = (Moment::day(year, b, a), Moment::day(year, a, b));
        match order {
            Some(DateOrder::DayFirst) => day_first,
            Some(DateOrder::MonthFirst) => month_first,
            // Those who write dates with points put the day first.
            None if parts["mark"].starts_with('.') => day_first,
            None => match (day_first, month_first) {
                (Some(one), Some(other)) if one != other => {
                    return Some(Err(ambiguous(text, one, other)));
                }
                _ => day_first.or(month_first),
            },
        }
    };
    let moment =
        if parts.name("hour").is_some() { day.and_then(|d| timed(d, &parts)) } else { day };
    Some(moment.ok_or_else(|| {
        Error::input(format!("{text:?} is not a real date or time in the years 1 to 9999"))
            .with_hint("write 2026-06-30, or check the order of day and month (--date-order)")
    }))
}

fn month(name: &str) -> Option<u8> {
    let mut months = MONTHS.split(' ').zip(1..);
    months.find(|(month, _)| month.starts_with(name)).map(|(_, number)| number)
}

fn timed(day: Moment, parts: &Captures) -> Option<Moment> {
    let part = |name, absent| parts.name(name).map_or(absent, |found| found.as_str());
    let hour = match (part("half", ""), parts["hour"].parse::<u8>().ok()?) {
        ("", hour) => hour,
        (_, 13..) => return None,
        ("am", hour) => hour % 12,
        (_, hour) => hour % 12 + 12,
    };
    let (date, minute) = (day.start().date(), &parts["minute"]);
    let (second, fraction) = (part("second", "00"), part("fraction", "0"));
    let (zone, zone_minute) = (part("zone", "+00"), part("zone_minute", "00"));
    format!("{date}T{hour:02}:{minute}:{second}.{fraction}{zone}:{zone_minute}").parse().ok()
}

fn ambiguous(text: &str, day_first: Moment, month_first: Moment) -> Error {
    let (one, other) = (day_first.start().date(), month_first.start().date());
    Error::input(format!("{text:?} is ambiguous: it could be {one} or {other}"))
        .with_hint(format!("add --date-order dmy for {one}, or --date-order mdy for {other}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_day_agree() {
        let spellings = "2026-01-13|2026-1-13|13.01.2026|13. 1. 2026|13 Jan 2026|13-JAN-2026|\
            January 13, 2026|Jan. 13th 2026|2026/01/13|13/01/2026|1/13/2026|Tuesday, 13 January 2026";
        for text in spellings.split('|') {
            assert_eq!(parse_moment(text, None).ok(), Moment::day(2026, 1, 13), "{text}");
        }
        assert_eq!(parse_moment("03.04.2026", None).ok(), Moment::day(2026, 4, 3));
    }

    #[test]
    fn spellings_of_one_instant_agree() {
        let spellings = "2026-01-13 14:30|2026-01-13T14:30:00|2026-01-13 15:30:00+01|\
            2026-01-13T20:00:00+0530|1/13/2026 2:30 PM|13 Jan 2026 14:30:00.000 UTC";
        for text in spellings.split('|') {
            assert_eq!(
                parse_moment(text, None).ok().map(Moment::start),
                "2026-01-13T14:30:00Z".parse().ok(),
                "{text}"
            );
        }
    }

    #[test]
    fn an_ambiguous_date_needs_the_flag() {
        let error = parse_moment("03/04/2026", None).unwrap_err();
        assert!(error.to_string().contains("\"03/04/2026\""));
        assert!(error.hint().unwrap().contains("`date_order`"));
        let ordered = |text, order: &str| parse_moment(text, order.parse().ok()).ok();
        assert_eq!(ordered("03/04/2026", "dmy"), Moment::day(2026, 4, 3));
        assert_eq!(ordered("03/04/2026", "mdy"), Moment::day(2026, 3, 4));
        assert_eq!(ordered("13/04/2026", "mdy"), None);
    }

    #[test]
    fn what_is_no_date_is_refused() {
        let faults = "|46035|20260113|2026|13/01/26|2026-02-30|0000-01-01|01.13.2026|13 Foo 2026|\
            2026-01-13 25:00|2026-01-13 09:00 CET|٢٠٢٦-01-13";
        for text in faults.split('|') {
            assert!(parse_moment(text, None).is_err(), "{text}");
        }
    }
}
