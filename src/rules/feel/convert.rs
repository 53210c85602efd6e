//! Values to and from JSON, instants and text.

use std::fmt;

use serde_json::Value as Json;

use super::{
    Value,
    ast::Literal,
    calendar::{Date, DateTime, Time},
    duration,
    fault::Outcome,
    number,
    vast::Vast,
};
use crate::model::{EvaluatorVersion, Instant, Moment};

impl Value {
    /// Strings stay strings. A number that cannot be held exactly is unknown.
    pub fn from_json(json: &Json) -> Self {
        Self::from_json_as(json, EvaluatorVersion::Feel1)
    }

    /// Like [`Self::from_json`]. After the first version, a vast number can be compared.
    pub fn from_json_as(json: &Json, version: EvaluatorVersion) -> Self {
        let read = |json| Self::from_json_as(json, version);
        match json {
            Json::Null => Self::Null,
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(digits) => numeral(digits.as_str(), version)
                .map_or_else(|cause| Self::Unknown(cause.into()), |it| (&it).into()),
            Json::String(text) => Self::string(text),
            Json::Array(items) => Self::list(items.iter().map(read).collect()),
            Json::Object(entries) => {
                Self::context(entries.iter().map(|(key, value)| (key, read(value))))
            }
        }
    }

    /// The day of a date and time, on its own clocks.
    pub fn day(&self) -> Option<Self> {
        if let Self::DateTime(at) = self { Some(Self::Date(at.date)) } else { None }
    }

    /// A date and time as an input may give it.
    pub fn from_date_time(text: &str) -> Option<Self> {
        DateTime::read_input(text).map(Self::DateTime)
    }

    /// The one form in which a manifest keeps such an input.
    pub fn to_date_time(&self) -> Option<String> {
        if let Self::DateTime(at) = self { Some(at.as_input()) } else { None }
    }

    /// Numbers, dates and durations become strings, and what is unknown null.
    pub fn to_json(&self) -> Json {
        self.json_with(&Json::String)
    }

    /// As [`Self::to_json`], but numbers are exact JSON numbers.
    pub fn to_data(&self) -> Json {
        self.json_with(&|digits| digits.parse().map_or(Json::String(digits), Json::Number))
    }

    fn json_with(&self, number: &dyn Fn(String) -> Json) -> Json {
        match self {
            Self::Null | Self::Unknown(_) => Json::Null,
            Self::Bool(truth) => Json::Bool(*truth),
            Self::Number(_) | Self::Vast(_) => number(self.to_string()),
            Self::List(items) => items.iter().map(|item| item.json_with(number)).collect(),
            Self::Context(context) => {
                context.iter().map(|(key, value)| (&**key, value.json_with(number))).collect()
            }
            _ => Json::String(self.to_string()),
        }
    }

    /// A date at midnight UTC, else a date and time.
    pub fn from_instant(instant: Instant) -> Self {
        let at = DateTime::from_micros(instant.micros());
        if at.time.nanos == 0 { Self::Date(at.date) } else { Self::DateTime(at) }
    }

    /// From a date, a date and time, or either in ISO form. A time with no offset is no instant.
    pub fn to_moment(&self) -> Option<Moment> {
        let at = match self {
            Self::String(text) => return text.parse().ok(),
            Self::Date(date) => date.start(),
            Self::DateTime(at) if at.time.offset.is_some() => *at,
            _ => return None,
        };
        let instant =
            Instant::from_micros(i64::try_from(at.position().div_euclid(1000)).ok()?).ok()?;
        Some(match self {
            Self::Date(_) => Moment::Day(instant),
            _ => Moment::with_offset(instant, at.time.offset?),
        })
    }
}

impl From<&Literal> for Value {
    fn from(literal: &Literal) -> Self {
        match *literal {
            Literal::Null => Self::Null,
            Literal::Bool(truth) => Self::Bool(truth),
            Literal::Number(number) => Self::Number(number),
            Literal::Vast(ref number) => Self::Vast(number.clone()),
            Literal::String(ref text) => Self::String(text.clone()),
            Literal::Date(date) => Self::Date(date),
            Literal::Time(time) => Self::Time(time),
            Literal::DateTime(at) => Self::DateTime(at),
            Literal::Span(nanos) => Self::Span(nanos),
            Literal::Months(months) => Self::Months(months),
        }
    }
}

pub fn numeral(digits: &str, version: EvaluatorVersion) -> Outcome<Literal> {
    number::parse(digits).map(Literal::Number).or_else(|cause| {
        let vast = Vast::parse(digits).filter(|_| version != EvaluatorVersion::Feel1);
        vast.map(|it| Literal::Vast(it.into())).ok_or(cause)
    })
}

/// What `@"text"` stands for.
pub fn temporal(text: &str) -> Outcome<Literal> {
    if text.trim_start_matches('-').starts_with('P') {
        duration::parse(text)
    } else if text.as_bytes().get(2) == Some(&b':') {
        Time::parse(text).map(Literal::Time)
    } else if text.contains('T') {
        DateTime::parse(text).map(Literal::DateTime)
    } else {
        Date::parse(text).map(Literal::Date)
    }
}

/// As `string()` gives it: a string is quoted only inside a list, context or range.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Unknown(_) => f.write_str("unknown"),
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Number(number) if number.is_zero() => write!(f, "{}", number.abs()),
            Self::Number(number) => write!(f, "{number}"),
            Self::Vast(number) => write!(f, "{number}"),
            Self::String(text) => f.write_str(text),
            Self::Date(date) => write!(f, "{date}"),
            Self::Time(time) => write!(f, "{time}"),
            Self::DateTime(at) => write!(f, "{at}"),
            Self::Span(nanos) => duration::write_span(f, *nanos),
            Self::Months(months) => duration::write_months(f, *months),
            Self::Range(range) => write!(f, "{}", **range),
            Self::Function(function) => write!(f, "{}", **function),
            Self::List(items) => {
                let items: Vec<_> = items.iter().map(quoted).collect();
                write!(f, "[{}]", items.join(", "))
            }
            Self::Context(context) => {
                let entry = |(key, value): (&_, _)| format!("{}: {}", key_text(key), quoted(value));
                write!(f, "{{{}}}", context.iter().map(entry).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

pub fn quoted(value: &Value) -> String {
    match value {
        Value::String(text) => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
        _ => value.to_string(),
    }
}

fn key_text(key: &std::sync::Arc<str>) -> String {
    let plain = !key.is_empty() && !key.contains(['{', '}', ':', ',', '"']);
    if plain { key.to_string() } else { quoted(&Value::String(key.clone())) }
}
