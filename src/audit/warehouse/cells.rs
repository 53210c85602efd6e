//! The types of columns, and what their cells hold.

use serde::Serialize;
use serde_json::Value;

use crate::model::Instant;

/// The type of a column. Any cell may be null.
#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Json,
    Time,
    Count,
    Flag,
}

pub type Columns = &'static [(&'static str, Kind)];

#[derive(Serialize)]
#[serde(untagged)]
pub enum Cell {
    Null,
    Text(String),
    Json(Value),
    Time(Instant),
    Count(u64),
    Flag(bool),
}
