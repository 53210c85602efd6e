//! HTTP: an API, and the review pages.

mod api;
mod call;
mod connection;
mod cookies;
mod gate;
mod http;
mod listen;
mod openapi;
mod pages;
mod route;

pub use self::{http::Settings, listen::Server};
