//! How is a request spelled, and a reply shown? Each front end parses, calls `ops`, and shows.

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "server")]
mod http;
#[cfg(feature = "cli")]
mod mcp;
#[cfg(feature = "python")]
mod python;
