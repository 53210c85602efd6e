//! Tests of the store through its own interface.

mod format;
mod model;
mod stories;
