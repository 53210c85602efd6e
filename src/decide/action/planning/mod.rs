//! Did evidence steer this action? Nothing here reads a store or a clock, or starts a program.
//!
//! `syntax` reads a `problem`; the `planner` weighs it within its `policy`; `trace` conducts one
//! run, which `export` and `otlp` reshape; `lab` tests an agent on many simulated ones.

mod advice;
mod export;
pub mod lab;
mod otlp;
mod planner;
mod policy;
mod problem;
mod receipt;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;

pub use advice::Advice;
pub use export::export;
pub use otlp::otlp;
pub use planner::Planner;
pub use problem::{Problem, Request};
pub use receipt::{Call, Failure};
pub use trace::{Commitment, Seal, Trace, World, conduct};

/// Ten significant digits, so that what is shown and sealed carries no rounding noise.
fn rounded(number: f64) -> f64 {
    format!("{number:.9e}").parse().unwrap_or(number) + 0.0
}

/// A figure for people: four significant digits, or the whole of a larger number.
pub fn figure(number: f64) -> String {
    let short = if number.abs() < 1e3 { format!("{number:.3e}") } else { format!("{number:.0}") };
    (short.parse().unwrap_or(number) + 0.0).to_string()
}
