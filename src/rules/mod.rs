//! What follows from these facts?

pub mod feel;
