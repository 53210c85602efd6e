//! Regular expressions that are written in the source.

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($pattern:expr) => {
        std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"))
    };
}
pub(crate) use pattern;
