//! Named time zones. A run keeps each stretch of the rules that it used, and a replay asks those first.

use std::{
    collections::BTreeSet,
    sync::{Mutex, MutexGuard, PoisonError},
};

use jiff::{Timestamp, tz::TimeZoneDatabase};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    calendar::{DAY, DateTime, SECOND, Time},
    fault::{Outcome, excerpt},
};

/// Far more than the database has. Names are kept for good, so that a time stays a small value.
const MAX_NAMES: usize = 4000;
const MAX_NAME_BYTES: usize = 64;

/// A stretch of time over which a zone keeps one offset.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct ZoneStretch {
    pub zone: String,
    /// Seconds since 1970. Null if it has always held.
    pub from: Option<i64>,
    /// Excluded. Null if no end is known.
    pub until: Option<i64>,
    /// Seconds east of UTC.
    pub offset: i32,
}

#[derive(Debug, Default)]
pub struct Zones {
    recorded: Vec<ZoneStretch>,
    used: Mutex<BTreeSet<ZoneStretch>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn interned(name: &str) -> Outcome<&'static str> {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = locked(&NAMES);
    if let Some(known) = names.get(name) {
        return Ok(known);
    }
    let has_room = names.len() < MAX_NAMES / 2 && name.len() <= MAX_NAME_BYTES;
    let is_listed =
        || TimeZoneDatabase::bundled().get(name).is_ok_and(|it| it.iana_name() == Some(name));
    if !has_room && !is_listed() {
        return Err(no_zone(name));
    }
    let kept = name.to_string().leak();
    names.insert(kept);
    Ok(kept)
}

fn no_zone(name: &str) -> String {
    format!("{} is not a time zone such as Europe/Paris", excerpt(name))
}

fn look_up(name: &str, second: i64) -> Outcome<ZoneStretch> {
    let zone = TimeZoneDatabase::bundled().get(name).ok().filter(|it| !it.is_unknown());
    let zone = zone.ok_or_else(|| no_zone(name))?;
    // The offset at either end of the database's years holds beyond them.
    let at = Timestamp::from_second(
        second.clamp(Timestamp::MIN.as_second(), Timestamp::MAX.as_second() - 1),
    );
    let at = at.map_err(|cause| cause.to_string())?;
    let just_after = Timestamp::from_second(at.as_second() + 1).unwrap_or(at);
    Ok(ZoneStretch {
        zone: zone.iana_name().unwrap_or(name).into(),
        from: zone.preceding(just_after).next().map(|it| it.timestamp().as_second()),
        until: zone.following(at).next().map(|it| it.timestamp().as_second()),
        offset: zone.to_offset(at).seconds(),
    })
}

impl Zones {
    /// Rules that follow `recorded` where it speaks, and this release's database elsewhere.
    pub fn following(recorded: Vec<ZoneStretch>) -> Self {
        Self { recorded, used: Mutex::default() }
    }

    /// Each stretch that has been asked for.
    pub fn used(&self) -> Vec<ZoneStretch> {
        locked(&self.used).iter().cloned().collect()
    }

    /// The zone's own name and its offset, at so many nanoseconds since 1970.
    fn at(&self, name: &str, nanos: i128) -> Outcome<(&'static str, i32)> {
        let second = nanos.div_euclid(SECOND) as i64;
        let covers = |it: &&ZoneStretch| {
            it.zone.eq_ignore_ascii_case(name)
                && it.from.is_none_or(|from| from <= second)
                && it.until.is_none_or(|until| second < until)
        };
        let stretch =
            self.recorded.iter().find(covers).cloned().map_or_else(|| look_up(name, second), Ok)?;
        let found = (interned(&stretch.zone)?, stretch.offset);
        locked(&self.used).insert(stretch);
        Ok(found)
    }

    /// `at` on the clocks of a zone. One with no offset is taken to be on those clocks already.
    pub(super) fn place(&self, at: DateTime, name: &str) -> Outcome<DateTime> {
        let local = at.position();
        let instant = match at.time.offset {
            Some(_) => local,
            // A time that the clocks show twice is the first. One that they skip is moved on by the gap.
            None => {
                let with = |offset: i32| local - i128::from(offset) * SECOND;
                let before = self.at(name, local - DAY)?.1;
                let after = self.at(name, local + DAY)?.1;
                let is_after = self.at(name, with(before))?.1 != before
                    && self.at(name, with(after))?.1 == after;
                with(if is_after { after } else { before })
            }
        };
        let (zone, offset) = self.at(name, instant)?;
        let shift =
            instant + i128::from(offset) * SECOND - (local + at.time.offset_nanos().unwrap_or(0));
        let moved = at.plus(shift)?;
        Ok(DateTime {
            time: Time { offset: Some(offset), zone: Some(zone), ..moved.time },
            ..moved
        })
    }

    /// `2026-06-30T09:30:00@Europe/Paris`, or a date and time that names no zone.
    pub(super) fn read_date_time(&self, text: &str) -> Outcome<DateTime> {
        let Some((local, name)) = text.split_once('@') else { return DateTime::parse(text) };
        match DateTime::parse(local)? {
            at if at.time.offset.is_none() => self.place(at, name),
            _ => Err(both(text)),
        }
    }

    /// A time of day has no offset in a zone whose clocks change.
    pub(super) fn read_time(&self, text: &str) -> Outcome<Time> {
        let Some((local, name)) = text.split_once('@') else { return Time::parse(text) };
        let time = Time::parse(local)?;
        if time.offset.is_some() {
            return Err(both(text));
        }
        let offset = Time::parse(text).ok().and_then(|in_utc| in_utc.offset);
        Ok(Time { zone: Some(self.at(name, 0)?.0), offset, ..time })
    }
}

fn both(text: &str) -> String {
    format!("{} has both an offset and a time zone", excerpt(text))
}

impl DateTime {
    /// As people and programs write one: with a space for the `T`, no seconds, or a zone after `@` or in brackets.
    pub(super) fn read_input(text: &str) -> Option<Self> {
        let text = text.trim();
        let (text, zone) =
            match text.strip_suffix(']').and_then(|it| it.split_once('[')).or(text.split_once('@'))
            {
                Some((text, zone)) => (text, Some(zone)),
                None => (text, None),
            };
        let (date, time) = text.split_once(['T', 't', ' '])?;
        let (clock, offset) = time.split_at(time.find(['Z', 'z', '+', '-']).unwrap_or(time.len()));
        let seconds = if clock.matches(':').count() == 1 { ":00" } else { "" };
        let at = Self::parse(&format!("{date}T{}{seconds}{offset}", clock.trim())).ok()?;
        match zone {
            None => Some(at),
            // Its offset was fixed when it was first given, whatever the database says now.
            Some(zone) if at.time.offset.is_some() => {
                Some(Self { time: Time { zone: Some(interned(zone).ok()?), ..at.time }, ..at })
            }
            Some(zone) => Zones::default().place(at, zone).ok(),
        }
    }

    /// With both its offset and its zone, as RFC 9557 writes them.
    pub(super) fn as_input(self) -> String {
        let unzoned = Self { time: Time { zone: None, ..self.time }, ..self };
        self.time.zone.map_or(unzoned.to_string(), |zone| format!("{unzoned}[{zone}]"))
    }
}

#[test]
fn recorded_rules_outrank_the_database() {
    let abolished =
        ZoneStretch { zone: "Europe/Paris".into(), from: Some(0), until: None, offset: 3600 };
    let zones = Zones::following(vec![abolished.clone()]);
    let summer = "2026-07-01T12:00:00@Europe/Paris";
    assert_eq!(zones.read_date_time(summer).unwrap().time.offset, Some(3600));
    assert_eq!(zones.used(), [abolished]);
    assert_eq!(Zones::default().read_date_time(summer).unwrap().time.offset, Some(7200));
}
