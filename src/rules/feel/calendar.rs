//! Dates and times. FEEL's years run to nine digits either way, beyond what `time` holds.

use std::fmt;

use rust_decimal::Decimal;

use super::{
    fault::{Outcome, excerpt},
    number::is_digits,
};

pub const SECOND: i128 = 1_000_000_000;
pub const MINUTE: i128 = 60 * SECOND;
pub const HOUR: i128 = 60 * MINUTE;
pub const DAY: i128 = 24 * HOUR;

/// Seconds as nanoseconds; finer digits are dropped.
pub fn read_seconds(text: &str) -> Option<i128> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if !fraction.is_empty() && !is_digits(fraction) {
        return None;
    }
    read_count(whole)?.checked_mul(SECOND)?.checked_add(read_count(&format!("{fraction:0<9.9}"))?)
}

/// Less than a minute of nanoseconds, as seconds.
pub fn seconds(nanos: i128) -> Decimal {
    Decimal::new((nanos % MINUTE) as i64, 9).normalize()
}

const MAX_YEAR: i64 = 999_999_999;
const MAX_OFFSET: i128 = 18 * HOUR;
/// The Gregorian calendar repeats every 400 years, weekdays included.
const CYCLE_DAYS: i64 = 146_097;
const EPOCH_JULIAN_DAY: i64 = 2_440_588;

/// Days since 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// Since midnight.
    pub(super) nanos: i64,
    /// Seconds east of UTC; none for a local time.
    pub(super) offset: Option<i32>,
    pub(super) zone: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DateTime {
    pub(super) date: Date,
    pub(super) time: Time,
}

fn out_of_range() -> String {
    format!("the date is beyond the year {MAX_YEAR}")
}

fn two_digits(text: &str) -> Option<i64> {
    (text.len() == 2 && is_digits(text)).then(|| text.parse().ok()).flatten()
}

impl Date {
    pub(super) fn new(year: i64, month: i64, day: i64) -> Option<Self> {
        if !(-MAX_YEAR..=MAX_YEAR).contains(&year) {
            return None;
        }
        let month = time::Month::try_from(u8::try_from(month).ok()?).ok()?;
        let twin_year = i32::try_from(year.rem_euclid(400)).ok()?;
        let twin =
            time::Date::from_calendar_date(twin_year, month, u8::try_from(day).ok()?).ok()?;
        let days = i64::from(twin.to_julian_day()) - EPOCH_JULIAN_DAY;
        Some(Self(days + year.div_euclid(400) * CYCLE_DAYS))
    }

    pub(super) fn parse(text: &str) -> Outcome<Self> {
        let read = || {
            let mut parts = text.rsplitn(3, '-');
            let (day, month, year) = (parts.next()?, parts.next()?, parts.next()?);
            let digits = year.strip_prefix('-').unwrap_or(year);
            let shaped = digits.len() == 4 || (digits.len() > 4 && !digits.starts_with('0'));
            let year = year.parse().ok().filter(|_| shaped && is_digits(digits))?;
            Self::new(year, two_digits(month)?, two_digits(day)?)
        };
        read().ok_or_else(|| format!("{} is not a date such as 2026-06-30", excerpt(text)))
    }

    /// The same day of the cycle in the years 1970 to 2369.
    pub(super) fn twin(self) -> time::Date {
        time::OffsetDateTime::UNIX_EPOCH.date()
            + time::Duration::days(self.0.rem_euclid(CYCLE_DAYS))
    }

    pub(super) fn year(self) -> i64 {
        i64::from(self.twin().year()) + self.0.div_euclid(CYCLE_DAYS) * 400
    }

    pub(super) fn month(self) -> i64 {
        u8::from(self.twin().month()).into()
    }

    pub(super) fn day(self) -> i64 {
        self.twin().day().into()
    }

    /// Months since the start of the year 0.
    pub(super) fn months(self) -> i64 {
        self.year() * 12 + self.month() - 1
    }

    pub(super) fn days_since(self, other: Self) -> i64 {
        self.0 - other.0
    }

    pub(super) fn plus_days(self, days: i128) -> Outcome<Self> {
        let date = Self(i64::try_from(days + i128::from(self.0)).map_err(|_| out_of_range())?);
        if date.year().abs() <= MAX_YEAR { Ok(date) } else { Err(out_of_range()) }
    }

    /// A day that the new month lacks becomes its last.
    pub(super) fn plus_months(self, months: i64) -> Outcome<Self> {
        let months = self.months().saturating_add(months);
        let on = |day| Self::new(months.div_euclid(12), months.rem_euclid(12) + 1, day);
        (1..=self.day()).rev().find_map(on).ok_or_else(out_of_range)
    }

    /// Midnight UTC, which is what a date means beside a date and time.
    pub(super) fn start(self) -> DateTime {
        DateTime { date: self, time: Time { nanos: 0, offset: Some(0), zone: None } }
    }
}

impl Time {
    /// `nanos` and `offset` are in nanoseconds.
    pub(super) fn new(hour: i64, minute: i64, nanos: i128, offset: Option<i128>) -> Option<Self> {
        let valid = (0..24).contains(&hour)
            && (0..60).contains(&minute)
            && (0..MINUTE).contains(&nanos)
            && offset.is_none_or(|offset| offset.abs() <= MAX_OFFSET && offset % SECOND == 0);
        valid.then(|| Self {
            nanos: (i128::from(hour) * HOUR + i128::from(minute) * MINUTE + nanos) as i64,
            offset: offset.map(|offset| (offset / SECOND) as i32),
            zone: None,
        })
    }

    pub(super) fn parse(text: &str) -> Outcome<Self> {
        let time = Self::read(text).map(|(time, _)| time);
        time.ok_or_else(|| unreadable(text, "a time such as 09:30:00Z"))
    }

    /// The time, and whether it was written `24:00:00`, the next day's midnight.
    fn read(text: &str) -> Option<(Self, bool)> {
        let (clock, zone) =
            text.split_at(text.find(['Z', 'z', '+', '-', '@']).unwrap_or(text.len()));
        let offset = match zone {
            "" => None,
            "Z" | "z" | "@UTC" | "@GMT" | "@Etc/UTC" | "@Etc/GMT" => Some(0),
            _ => Some(read_offset(zone)?),
        };
        let mut parts = clock.splitn(3, ':');
        let (hour, minute) = (two_digits(parts.next()?)?, two_digits(parts.next()?)?);
        let seconds =
            parts.next().filter(|seconds| seconds.find('.').unwrap_or(seconds.len()) == 2);
        let nanos = read_seconds(seconds?)?;
        let next_day = (hour, minute, nanos) == (24, 0, 0);
        Some((Self::new(if next_day { 0 } else { hour }, minute, nanos, offset)?, next_day))
    }

    pub(super) fn offset_nanos(self) -> Option<i128> {
        self.offset.map(|seconds| i128::from(seconds) * SECOND)
    }

    /// Nanoseconds since midnight UTC, or since local midnight if there is no offset.
    pub(super) fn position(self) -> i128 {
        i128::from(self.nanos) - self.offset_nanos().unwrap_or(0)
    }

    /// Round the clock.
    pub(super) fn plus(self, nanos: i128) -> Self {
        Self { nanos: (i128::from(self.nanos) + nanos).rem_euclid(DAY) as i64, ..self }
    }
}

/// `+02:00`, perhaps with seconds, in nanoseconds.
fn read_offset(text: &str) -> Option<i128> {
    let parts: Option<Vec<_>> = text.strip_prefix(['+', '-'])?.split(':').map(two_digits).collect();
    let seconds = match parts?[..] {
        [hours, minutes @ ..60] => hours * 3600 + minutes * 60,
        [hours, minutes @ ..60, seconds @ ..60] => hours * 3600 + minutes * 60 + seconds,
        _ => return None,
    };
    Some(i128::from(if text.starts_with('-') { -seconds } else { seconds }) * SECOND)
}

fn unreadable(text: &str, wanted: &str) -> String {
    if text.contains('@') {
        format!("{} names a time zone, whose rules can change: give an offset", excerpt(text))
    } else {
        format!("{} is not {wanted}", excerpt(text))
    }
}

impl DateTime {
    /// A date alone is its local midnight.
    pub(super) fn parse(text: &str) -> Outcome<Self> {
        let read = || {
            let (date, time) = text.split_once('T').unwrap_or((text, "00:00:00"));
            let (time, next_day) = Time::read(time)?;
            Some(Self { date: Date::parse(date).ok()?.plus_days(next_day.into()).ok()?, time })
        };
        read().ok_or_else(|| unreadable(text, "a date and time such as 2026-06-30T09:30:00Z"))
    }

    pub(super) fn from_micros(micros: i64) -> Self {
        let day = (DAY / 1000) as i64;
        let time = Time { nanos: micros.rem_euclid(day) * 1000, offset: Some(0), zone: None };
        Self { date: Date(micros.div_euclid(day)), time }
    }

    /// Nanoseconds since 1970 began: in UTC, or locally if there is no offset.
    pub(super) fn position(self) -> i128 {
        i128::from(self.date.0) * DAY + self.time.position()
    }

    pub(super) fn plus(self, nanos: i128) -> Outcome<Self> {
        let days = (i128::from(self.time.nanos) + nanos).div_euclid(DAY);
        Ok(Self { date: self.date.plus_days(days)?, time: self.time.plus(nanos) })
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.year() < 0 { "-" } else { "" };
        write!(f, "{sign}{:04}-{:02}-{:02}", self.year().abs(), self.month(), self.day())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nanos = i128::from(self.nanos);
        let pad = if nanos % MINUTE < 10 * SECOND { "0" } else { "" };
        let seconds = seconds(nanos % MINUTE);
        write!(f, "{:02}:{:02}:{pad}{seconds}", nanos / HOUR, nanos % HOUR / MINUTE)?;
        if let Some(zone) = self.zone {
            return write!(f, "@{zone}");
        }
        match self.offset {
            None => Ok(()),
            Some(0) => f.write_str("Z"),
            Some(offset) => {
                let (sign, size) = (if offset < 0 { '-' } else { '+' }, offset.abs());
                write!(f, "{sign}{:02}:{:02}", size / 3600, size / 60 % 60)?;
                if size % 60 == 0 { Ok(()) } else { write!(f, ":{:02}", size % 60) }
            }
        }
    }
}

impl fmt::Display for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}T{}", self.date, self.time)
    }
}

pub fn read_count(text: &str) -> Option<i128> {
    text.parse().ok().filter(|_| is_digits(text))
}
