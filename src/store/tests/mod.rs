//! Tests of the store through its own interface.

mod damage;
mod faults;
mod format;
mod model;
mod stories;
mod writers;

pub(super) use damage::seeded_bytes;
