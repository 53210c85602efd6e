//! The built-in functions, and finding one by its name.

mod business_days;
mod call;
mod contexts;
mod lists;
mod numbers;
mod ranges;
mod strings;
mod temporal;

pub use call::{Builtin, index};

use std::{collections::BTreeMap, sync::LazyLock};

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    [
        business_days::ALL,
        contexts::ALL,
        lists::ALL,
        numbers::ALL,
        ranges::ALL,
        strings::ALL,
        temporal::ALL,
    ]
    .into_iter()
    .flatten()
}

pub fn find(name: &str) -> Option<&'static Builtin> {
    static BY_NAME: LazyLock<BTreeMap<&str, &Builtin>> =
        LazyLock::new(|| all().map(|builtin| (builtin.signature.name, builtin)).collect());
    BY_NAME.get(name).copied()
}
