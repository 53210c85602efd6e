//! What follows from these facts?

pub mod explanation;
pub mod feel;
mod figures;
mod formula;
mod graph;
mod input;
mod lint;
mod packet;
mod playbook;
mod problem;
mod quote;
mod syntax;
pub mod table;
mod template;

pub use figures::Figures;
pub use formula::Formula;
pub use input::{Input, Kind, MAX_DEPTH as MAX_INPUT_DEPTH, bind, scope as input_scope};
pub use packet::{Packet, Turn, apply};
pub use playbook::Tag;
pub use playbook::{
    ANSWER, Case, ClaimSpec, ClaimType, Condition, Consequence, Contract, Disposition,
    EvidenceSpec, Playbook, Rule, RulePin, Step, ToolSpec, Work,
};
pub use problem::Problem;
pub use quote::quotes;
pub use template::{Template, plain, plain_json};
