//! Injects faults into expense claims, and counts what the gate lets through.
//!
//! `cargo bench --bench faults [-- CASES [SEED]]`

mod fault_study;

use std::process::ExitCode;

fn main() -> ExitCode {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse().ok());
    let (cases, seed) = (numbers.next().unwrap_or(2400), numbers.next().unwrap_or(1));
    let trials = fault_study::run(cases as usize, seed);
    println!("{cases} cases, seed {seed}\n\n{}", fault_study::report(&trials));
    ExitCode::from(u8::from(trials.iter().any(|trial| !trial.is_right())))
}
