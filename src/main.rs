//! The `knowable` command.

fn main() {}
