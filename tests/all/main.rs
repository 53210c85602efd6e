//! Integration tests, in one binary.

mod pipeline;
mod pipeline_author;
mod pipeline_models;
mod pipeline_real_model;
mod pipeline_review;
mod support;
