//! Integration tests, in one binary.

mod action;
mod impact;
mod judgment;
mod judgment_authors;
mod judgment_real_model;
mod judgment_review;
mod lab;
mod layout;
mod mcp;
mod pipeline;
mod pipeline_author;
mod pipeline_models;
mod pipeline_real_model;
mod pipeline_review;
mod processes;
mod proof;
mod rundir;
mod rundir_formats;
mod spec;
mod standards;
mod support;
mod time;
mod upkeep;
mod warehouse;
mod workflow;
