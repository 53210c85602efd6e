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
mod quote;
mod syntax;
pub mod table;
mod template;

pub use figures::Figures;
pub use formula::Formula;
pub use input::{Input, Kind, MAX_DEPTH as MAX_INPUT_DEPTH, bind, scope as input_scope};
pub use packet::{Packet, Tag, Turn, apply};
pub use playbook::{
    ANSWER, Case, ClaimSpec, ClaimType, Condition, Consequence, Contract, Disposition,
    EvidenceSpec, Playbook, Rule, RulePin, Step, ToolSpec, Work,
};
pub use quote::quotes;
pub use table::Problem;
pub use template::{Template, plain, plain_json};
