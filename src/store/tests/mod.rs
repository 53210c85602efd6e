//! Tests of the store through its own interface.

mod damage;
#[cfg(unix)]
mod damage_large;
mod faults;
mod feed;
mod format;
mod model;
mod stories;
mod writers;

pub(super) use damage::seeded_bytes;
