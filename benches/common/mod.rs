//! The synthetic workload, and the SQLite schema that a user would otherwise build.

pub mod sqlite;
pub mod workload;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
