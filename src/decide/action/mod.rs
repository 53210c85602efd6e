//! Action traces and lab reports on the log. See `docs/actions.md`.

mod body;
mod expiry;
mod lab;
pub mod planning;
mod replay;
mod run;
mod subject;
#[cfg(test)]
pub mod tests;

pub use body::{LAB, LabBody, Outcome, TRACE, TraceBody};
pub use expiry::{expired, lab};
pub use lab::rederive as rederive_lab;
pub use replay::{commitment_faults, rederive as rederive_trace};
pub use run::{ActOptions, act, planner};
pub use subject::Subject;
