//! HTTP: an API, and the review pages.

mod api;
mod call;
mod connection;
mod cookies;
mod gate;
mod listen;
mod message;
mod openapi;
mod pages;
mod route;
mod uploads;

pub use self::{listen::Server, message::Settings};
