//! Where a source's days begin and end.

use jiff::{Timestamp, tz::TimeZoneDatabase};
use serde::{Deserialize, Serialize};

use super::{Error, Instant, Result};

/// The years 1900 to 2100. The offset at either end holds beyond it.
const FIRST_SECOND: i64 = -2_208_988_800;
const LAST_SECOND: i64 = 4_133_980_800;

/// A time zone with its rules spelt out, so that a later zone database moves no stored day.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Zone {
    pub name: String,
    /// From which second since 1970 each offset holds, and that offset in seconds. Ascending.
    pub offsets: Vec<(i64, i32)>,
}

impl Zone {
    /// The zone with this IANA name, in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        let zone = TimeZoneDatabase::bundled().get(name.trim()).ok().filter(|it| !it.is_unknown());
        let zone = zone.ok_or_else(|| {
            Error::input(format!("{name:?} is not a time zone"))
                .with_hint("give an IANA name, such as Australia/Sydney or UTC")
        })?;
        let first = Timestamp::constant(FIRST_SECOND, 0);
        let changes =
            zone.following(first).map(|it| (it.timestamp().as_second(), it.offset().seconds()));
        let mut offsets = vec![(FIRST_SECOND, zone.to_offset(first).seconds())];
        offsets.extend(changes.take_while(|(from, _)| *from < LAST_SECOND));
        offsets.dedup_by_key(|(_, offset)| *offset);
        Ok(Self { name: zone.iana_name().unwrap_or(name).into(), offsets })
    }

    /// The first instant of the day that starts at `day` in UTC.
    pub fn start_of(&self, day: Instant) -> Instant {
        if day == Instant::NEVER {
            return day;
        }
        let midnight = day.micros() / 1_000_000;
        // The first stretch in which the clock reaches midnight. It may jump past it, or show it twice.
        let near =
            self.offsets.partition_point(|(from, _)| *from < midnight - 86_400).saturating_sub(1);
        let start = (near..self.offsets.len()).find_map(|at| {
            let (from, offset) = self.offsets[at];
            let start = (midnight - i64::from(offset)).max(if at == 0 { i64::MIN } else { from });
            self.offsets.get(at + 1).is_none_or(|(until, _)| start < *until).then_some(start)
        });
        start.and_then(|second| Instant::from_micros(second * 1_000_000).ok()).unwrap_or(day)
    }

    /// `valid`, or if that stands for a day, its start here.
    pub fn place(&self, valid: Instant) -> Instant {
        if valid.is_day() { self.start_of(valid) } else { valid }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_starts_at_its_first_instant() {
        for (zone, day, start) in [
            ("america/new_york", "2026-04-01", "2026-04-01T04:00:00Z"),
            ("America/New_York", "2026-03-08", "2026-03-08T05:00:00Z"),
            ("Australia/Sydney", "2026-04-01", "2026-03-31T13:00:00Z"),
            ("UTC", "0001-01-01", "0001-01-01T00:00:00Z"),
            // The clocks went from 23:59 to 01:00.
            ("America/Sao_Paulo", "2018-11-04", "2018-11-04T03:00:00Z"),
            // They went from 00:59 back to 00:00.
            ("America/Havana", "2024-11-03", "2024-11-03T04:00:00Z"),
        ] {
            let found = Zone::named(zone).unwrap().start_of(day.parse().unwrap());
            assert_eq!(found.to_string(), start, "{zone} {day}");
        }
        assert!(Zone::named("Mars/Olympus").is_err());
    }
}
