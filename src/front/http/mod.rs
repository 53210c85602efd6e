//! How do people and programs ask over HTTP? An API and review pages; no logic lives here.

mod api;
mod call;
mod connection;
mod gate;
mod http;
mod listen;
mod openapi;
mod pages;
mod route;
pub mod tokens;

pub use listen::{Server, Settings};
