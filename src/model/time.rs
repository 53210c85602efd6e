//! Instants, the days that people write for them, and half-open spans.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use time::{Date, Month, OffsetDateTime, format_description::well_known::Rfc3339};

use super::{Error, Result};

pub const DAY_MICROS: i64 = 86_400_000_000;

/// A point in UTC, to the microsecond, in the years 1 to 9999.
///
/// Parsing takes an RFC 3339 instant, or a date for the start of that day.
///
/// ```
/// # use knowable::Instant;
/// let noon: Instant = "2026-06-30T14:00:00+02:00".parse()?;
/// assert_eq!(noon.to_string(), "2026-06-30T12:00:00Z");
/// assert!("1782820800".parse::<Instant>().is_err());
/// # Ok::<(), knowable::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(i64);

impl Instant {
    pub(crate) const MIN: Self = Self(-62_135_596_800_000_000);
    pub(crate) const MAX: Self = Self(253_402_300_799_999_999);
    /// Later than every real instant: the end of a span that has none.
    pub(crate) const NEVER: Self = Self(i64::MAX);

    /// The instant this many microseconds after 1970-01-01T00:00:00Z.
    pub fn from_micros(micros: i64) -> Result<Self> {
        if (Self::MIN.0..=Self::MAX.0).contains(&micros) {
            Ok(Self(micros))
        } else {
            Err(Error::input("the time is outside the years 1 to 9999"))
        }
    }

    /// Microseconds since 1970-01-01T00:00:00Z.
    pub fn micros(self) -> i64 {
        self.0
    }

    /// The last microsecond of this instant's day.
    pub fn end_of_day(self) -> Self {
        Self(self.start_of_day().0.saturating_add(DAY_MICROS - 1))
    }

    pub(crate) fn start_of_day(self) -> Self {
        Self(self.0 - self.0.rem_euclid(DAY_MICROS))
    }

    /// Whether it is midnight in UTC, which as a valid time stands for that day in any zone.
    pub(crate) fn is_day(self) -> bool {
        self == self.start_of_day()
    }

    /// The next microsecond; [`Self::NEVER`] after the last.
    pub(crate) fn next(self) -> Self {
        if self >= Self::MAX { Self::NEVER } else { Self(self.0 + 1) }
    }

    pub(crate) fn previous(self) -> Self {
        Self((self.0 - 1).clamp(Self::MIN.0, Self::MAX.0))
    }

    /// `2026-06-30`, whatever the time of day.
    pub(crate) fn date(self) -> String {
        let mut text = self.to_string();
        text.truncate(10);
        text
    }

    /// The date alone at midnight, else the whole instant.
    pub(crate) fn brief(self) -> String {
        if self == self.start_of_day() { self.date() } else { self.to_string() }
    }
}

impl fmt::Display for Instant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let micros = self.0.clamp(Self::MIN.0, Self::MAX.0);
        let at = OffsetDateTime::UNIX_EPOCH + time::Duration::microseconds(micros);
        let (year, month, day) = (at.year(), u8::from(at.month()), at.day());
        let (hour, minute, second) = at.to_hms();
        // By hand, since a manifest holds dozens and `write!` is ten times slower.
        let mut text = *b"0000-00-00T00:00:00.000000Z";
        let (year, fraction) = (year.unsigned_abs(), at.microsecond());
        let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(u32::from);
        let numbers = [year, month, day, hour, minute, second, fraction];
        for (mut number, mut end) in numbers.into_iter().zip([4, 7, 10, 13, 16, 19, 26]) {
            while number > 0 {
                end -= 1;
                (text[end], number) = (b'0' + (number % 10) as u8, number / 10);
            }
        }
        let last = if fraction == 0 { 19 } else { 26 };
        text[last] = b'Z';
        f.write_str(str::from_utf8(&text[..=last]).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Instant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Instant {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse().map(Moment::start)
    }
}

impl Serialize for Instant {
    fn serialize<S: serde::Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        if out.is_human_readable() { out.collect_str(self) } else { out.serialize_i64(self.0) }
    }
}

impl<'de> Deserialize<'de> for Instant {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        if input.is_human_readable() {
            String::deserialize(input)?.parse()
        } else {
            Self::from_micros(i64::deserialize(input)?)
        }
        .map_err(serde::de::Error::custom)
    }
}

/// A time as written: a whole day, or an exact instant. Its role decides which end of a day counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// The day that starts at this instant.
    Day(Instant),
    Exact(Instant),
    /// An instant that was written with an offset, and what its writer's clock showed.
    Local(Instant, Instant),
}

impl Moment {
    /// A calendar day, if there is one with these numbers.
    pub fn day(year: i32, month: u8, day: u8) -> Option<Self> {
        let date = Date::from_calendar_date(year, Month::try_from(month).ok()?, day).ok()?;
        let seconds = date.midnight().assume_utc().unix_timestamp();
        Instant::from_micros(seconds * 1_000_000).ok().map(Self::Day)
    }

    /// `at`, as written on a clock that is this many seconds ahead of UTC.
    pub fn with_offset(at: Instant, seconds: i32) -> Self {
        match Instant::from_micros(at.0 + i64::from(seconds) * 1_000_000) {
            Ok(clock) if clock != at => Self::Local(at, clock),
            _ => Self::Exact(at),
        }
    }

    pub fn is_day(self) -> bool {
        matches!(self, Self::Day(_))
    }

    /// Its writer's clock, taken for UTC, if that shows another day.
    pub fn own_day(self) -> Option<Instant> {
        match self {
            Self::Local(at, clock) if at.start_of_day() != clock.start_of_day() => Some(clock),
            _ => None,
        }
    }

    /// As `valid_from`, `published` or `--valid`.
    pub fn start(self) -> Instant {
        let (Self::Day(at) | Self::Exact(at) | Self::Local(at, _)) = self;
        at
    }

    /// As `--known` or `--recorded`.
    pub fn last(self) -> Instant {
        match self {
            Self::Day(at) => at.end_of_day(),
            Self::Exact(at) | Self::Local(at, _) => at,
        }
    }

    /// As `valid_to`: the first instant not covered. 9999-12-31 covers all that is left.
    pub fn end(self) -> Instant {
        match self {
            Self::Day(at) => at.end_of_day().next(),
            Self::Exact(at) | Self::Local(at, _) => at,
        }
    }
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let parsed = match text.len() {
            10 => iso_day(text),
            _ => OffsetDateTime::parse(text, &Rfc3339).ok().and_then(|at| {
                let micros = i64::try_from(at.unix_timestamp_nanos().div_euclid(1000)).ok()?;
                Some(Self::with_offset(
                    Instant::from_micros(micros).ok()?,
                    at.offset().whole_seconds(),
                ))
            }),
        };
        parsed.ok_or_else(|| {
            Error::input(format!("{text:?} is not a date or an instant in the years 1 to 9999"))
                .with_hint("write 2026-06-30, or 2026-06-30T09:00:00Z with its zone")
        })
    }
}

fn iso_day(text: &str) -> Option<Moment> {
    let shaped = text.bytes().enumerate().all(|(index, byte)| match index {
        4 | 7 => byte == b'-',
        _ => byte.is_ascii_digit(),
    });
    if !shaped {
        return None;
    }
    Moment::day(text[..4].parse().ok()?, text[5..7].parse().ok()?, text[8..].parse().ok()?)
}

/// `from` included, `to` excluded. An endless span ends at [`Instant::NEVER`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub from: Instant,
    pub to: Instant,
}

impl Span {
    pub fn new(from: Instant, to: Option<Instant>) -> Self {
        Self { from, to: to.unwrap_or(Instant::NEVER) }
    }

    pub fn end(self) -> Option<Instant> {
        (self.to != Instant::NEVER).then_some(self.to)
    }

    pub fn is_empty(self) -> bool {
        self.from >= self.to
    }

    pub fn contains(self, at: Instant) -> bool {
        self.from <= at && at < self.to
    }

    pub fn intersect(self, other: Self) -> Self {
        Self { from: self.from.max(other.from), to: self.to.min(other.to) }
    }

    /// What is left of this span outside `hole`, in order.
    pub fn without(self, hole: Self) -> impl Iterator<Item = Self> {
        let before = Self { from: self.from, to: self.to.min(hole.from) };
        let after = Self { from: self.from.max(hole.to), to: self.to };
        [before, after].into_iter().filter(|part| !part.is_empty())
    }
}

/// As people write it, with the last day included.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let from = self.from.brief();
        match self.end() {
            None => write!(f, "from {from}"),
            Some(to) if to == to.start_of_day() => write!(f, "{from} to {}", to.previous().date()),
            Some(to) => write!(f, "{from} until {to}"),
        }
    }
}
