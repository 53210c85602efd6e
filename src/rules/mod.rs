//! What follows from these facts?

pub mod decision_table;
pub mod explanation;
pub mod feel;
mod figures;
mod formula;
mod graph;
mod input;
mod lint;
mod lint_steps;
mod packet;
mod playbook;
mod problem;
mod quote;
mod syntax;
mod syntax_steps;
pub mod table;
mod template;

pub use figures::Figures;
pub use formula::Formula;
pub use input::{Input, Kind, MAX_DEPTH as MAX_INPUT_DEPTH, bind, scope as input_scope};
pub use lint_steps::table_problems;
pub use packet::{Packet, Turn, apply};
pub use playbook::Tag;
pub use playbook::{
    ANSWER, CallSpec, Case, ClaimSpec, ClaimType, Condition, Consequence, Contract, Disposition,
    Each, EvidenceSpec, Playbook, Rule, RulePin, Step, TableRows, TableSpec, ToolSpec, Work,
};
pub use problem::Problem;
pub use quote::quotes;
pub use syntax_steps::{EMBEDDED, files_named};
pub use template::{Template, plain, plain_json};
