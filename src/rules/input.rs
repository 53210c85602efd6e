//! A playbook's typed inputs.

use serde_json::{Map, Value as Json};

use super::{
    feel::{Scope, Value},
    table::suggest,
};
use crate::model::{Error, EvaluatorVersion, Moment, Result, canonical};

/// Deeper JSON could not be read back once it is inside a record.
pub const MAX_DEPTH: usize = 64;

#[derive(Debug)]
pub struct Input {
    pub name: String,
    pub line: usize,
    pub kind: Kind,
    /// If left out, it is null.
    pub optional: bool,
}

/// The type of an input or of a tool's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    String,
    Number,
    Boolean,
    Date,
    List,
    Object,
    DateTime,
}

impl Kind {
    pub const ALL: [(&str, Self); 8] = [
        ("string", Self::String),
        ("number", Self::Number),
        ("boolean", Self::Boolean),
        ("date", Self::Date),
        ("list", Self::List),
        ("object", Self::Object),
        ("datetime", Self::DateTime),
        ("date and time", Self::DateTime),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    /// `json` as this type, in one form. Text is parsed, since a command line has only text.
    pub fn coerce(self, json: &Json) -> Option<Json> {
        let mut json = match (self, json) {
            (Self::String | Self::Date | Self::DateTime, _) => json.clone(),
            (Self::Boolean, Json::String(text)) => text.trim().to_lowercase().parse().ok()?,
            (Self::Number, Json::String(text)) => match text.parse() {
                Ok(json) => json,
                // People also write `+5`, `.5` and `007`.
                Err(_) => {
                    let number = rust_decimal::Decimal::from_str_exact(text.trim()).ok()?;
                    number.to_string().parse().ok()?
                }
            },
            (_, Json::String(text)) => text.parse().ok()?,
            _ => json.clone(),
        };
        json.sort_all_objects();
        let fits = match self {
            Self::String => json.is_string(),
            Self::Number => json.is_number() && Value::from_json(&json).as_number().is_some(),
            Self::Boolean => json.is_boolean(),
            Self::Date => {
                let Ok(Moment::Day(day)) = json.as_str()?.parse() else { return None };
                return Some(day.date().into());
            }
            Self::DateTime => {
                return Value::from_date_time(json.as_str()?)?.to_date_time().map(Json::from);
            }
            Self::List => json.is_array(),
            Self::Object => json.is_object(),
        };
        fits.then_some(json)
    }

    /// The FEEL value of JSON that [`Self::coerce`] gave.
    pub fn value(self, json: &Json, evaluator: EvaluatorVersion) -> Value {
        let typed = match (self, json.as_str()) {
            (Self::Date, Some(day)) => day.parse().ok().map(Value::from_instant),
            (Self::DateTime, Some(text)) => Value::from_date_time(text),
            _ => None,
        };
        typed.unwrap_or_else(|| Value::from_json_as(json, evaluator))
    }
}

/// The request's inputs, typed and in one form. An optional one that is absent stays absent.
pub fn bind(inputs: &[Input], given: &Json) -> Result<Json> {
    let empty = Map::new();
    let given = match given {
        Json::Null => &empty,
        _ if canonical::depth(given) > MAX_DEPTH => {
            return Err(Error::input(format!("the input is nested more than {MAX_DEPTH} deep")));
        }
        Json::Object(given) => given,
        _ => return Err(Error::input("the input must be an object of names and values")),
    };
    let names = || inputs.iter().map(|input| input.name.as_str());
    if let Some(name) = given.keys().find(|name| !names().any(|known| known == *name)) {
        let hint = suggest(name, names()).unwrap_or_else(|| match inputs {
            [] => "it takes no input".into(),
            _ => format!("its inputs are {}", names().collect::<Vec<_>>().join(", ")),
        });
        return Err(Error::input(format!("the playbook has no input `{name}`")).with_hint(hint));
    }
    let mut bound = Map::new();
    for Input { name, kind, optional, .. } in inputs {
        let what = match kind {
            Kind::Date => "a date such as 2026-06-30".into(),
            Kind::DateTime => {
                "a date and time such as 2026-06-30T09:30:00+02:00 or 2026-06-30T09:30@Europe/Paris"
                    .into()
            }
            Kind::List => "a list such as [1, 2]".into(),
            Kind::Object => r#"an object such as {"a": 1}"#.into(),
            _ => format!("a {}", kind.name()),
        };
        match given.get(name).filter(|value| !value.is_null()) {
            None if *optional => {}
            None => {
                let error = Error::input(format!("the input `{name}` is missing"));
                return Err(error.with_hint(format!("set it to {what}")));
            }
            Some(value) => {
                let wrong =
                    || Error::input(format!("the input `{name}` must be {what}, not {value}"));
                bound.insert(name.clone(), kind.coerce(value).ok_or_else(wrong)?);
            }
        }
    }
    bound.sort_keys();
    Ok(bound.into())
}

/// The names that bound inputs give to expressions.
pub fn scope(inputs: &[Input], bound: &Json, evaluator: EvaluatorVersion) -> Scope {
    inputs
        .iter()
        .map(|input| (input.name.clone(), input.kind.value(&bound[&input.name], evaluator)))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_is_read_as_the_declared_type_and_no_other() {
        let coerce =
            |kind: Kind, text: &str| kind.coerce(&json!(text)).map(|json| json.to_string());
        assert_eq!(coerce(Kind::String, "007").unwrap(), "\"007\"");
        assert_eq!(coerce(Kind::Number, "38.10").unwrap(), "38.10");
        assert_eq!(coerce(Kind::Number, ".5").unwrap(), "0.5");
        assert_eq!(coerce(Kind::Boolean, "TRUE").unwrap(), "true");
        assert_eq!(coerce(Kind::Object, r#"{"b":1,"a":2}"#).unwrap(), r#"{"a":2,"b":1}"#);
        for (kind, text) in [
            (Kind::Number, "1,5"),
            (Kind::Date, "2026-02-30"),
            (Kind::List, "3"),
            (Kind::Boolean, "1"),
        ] {
            assert_eq!(coerce(kind, text), None, "{text}");
        }
        assert_eq!(Kind::String.coerce(&json!(7)), None);
    }
}
