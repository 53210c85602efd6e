//! Dates and instants.

use crate::{
    Instant,
    ingest::{DateOrder, parse_moment},
    model::Moment,
};

/// A time survives being written and read, and a date that could be two days is never guessed.
pub fn dates(bytes: &[u8]) {
    let micros = bytes.first_chunk().map(|bytes| i64::from_le_bytes(*bytes) >> 5);
    micros.into_iter().flat_map(Instant::from_micros).for_each(round_trip);

    let Ok(text) = str::from_utf8(bytes) else { return };
    let orders = [None, Some(DateOrder::DayFirst), Some(DateOrder::MonthFirst)];
    let readings = orders.map(|order| parse_moment(text, order).ok());
    if let Ok(strict) = text.parse::<Moment>() {
        assert_eq!(readings, [Some(strict); 3]);
    }
    match readings {
        // Points say that the day comes first.
        [unaided, day_first, _] if text.contains('.') && unaided == day_first => {}
        [unaided, Some(one), Some(other)] if one != other => assert_eq!(unaided, None),
        [unaided, day_first, month_first] => assert_eq!(unaided, day_first.or(month_first)),
    }
    for moment in readings.into_iter().flatten() {
        assert!(moment.start() <= moment.last() && moment.last() <= moment.end());
        round_trip(moment.start());
        round_trip(moment.last());
    }
}

fn round_trip(instant: Instant) {
    for written in [instant.to_string(), instant.brief()] {
        assert_eq!(written.parse::<Instant>().unwrap(), instant);
    }
}
