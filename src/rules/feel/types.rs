//! Types, as `instance of` and typed parameters name them.

use super::{Value, ast::Type};

/// What [`Value::type_name`] gives. Longer names come before their prefixes.
pub const NAMES: &[&str] = &[
    "date and time",
    "days and time duration",
    "years and months duration",
    "date",
    "time",
    "number",
    "string",
    "boolean",
    "list",
    "context",
    "range",
    "function",
    "null",
];

impl Type {
    /// `instance of`, where null is an instance of nothing but `null`.
    pub fn has_instance(&self, value: &Value) -> bool {
        match value {
            Value::Null => matches!(self, Self::Named("null")),
            _ => self.admits(value),
        }
    }

    /// Whether the value conforms. Null conforms to every type.
    pub fn admits(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Any, _) | (_, Value::Null) => true,
            (Self::Named(name), _) => *name == value.type_name(),
            (Self::List(inner), Value::List(items)) => items.iter().all(|item| inner.admits(item)),
            (Self::Range(inner), Value::Range(range)) => {
                inner.admits(&range.start) && inner.admits(&range.end)
            }
            (Self::Context(fields), Value::Context(context)) => fields
                .iter()
                .all(|(key, inner)| context.get(key).is_some_and(|field| inner.admits(field))),
            (Self::Function(count), Value::Function(function)) => function.takes(*count),
            _ => false,
        }
    }

    /// The value as this type, by the standard's implicit conversions if need be.
    pub fn coerce(&self, value: &Value) -> Option<Value> {
        match (self, value) {
            _ if self.admits(value) => Some(value.clone()),
            (Self::Named("date and time"), Value::Date(date)) => {
                Some(Value::DateTime(date.start()))
            }
            (Self::List(_) | Self::Named("list"), _) => {
                Some(Value::list(vec![value.clone()])).filter(|list| self.admits(list))
            }
            _ => Some(value.single()).filter(|only| self.admits(only)).cloned(),
        }
    }
}
