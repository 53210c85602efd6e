//! How is a request spelled, and a reply shown? Each front end parses, calls `ops`, and shows.
//!
//! They know nothing of one another. `program` and `serve` are the `knowable` command, which
//! starts them.

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "server")]
mod http;
#[cfg(feature = "cli")]
mod mcp;
#[cfg(feature = "cli")]
pub mod program;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "cli")]
mod serve;
