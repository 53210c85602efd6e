//! How does a question become a sealed record?

pub mod action;
pub mod judgment;
mod page;
pub mod playbook;
