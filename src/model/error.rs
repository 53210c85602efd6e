//! One error type, which keeps bad input apart from a damaged store.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The result of any fallible call.
pub type Result<T> = std::result::Result<T, Error>;

/// A longer cause has quoted some huge input, and only its two ends are kept.
const MAX_CAUSE_BYTES: usize = 4000;
const END_BYTES: usize = 200;

/// Whose problem an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request or a file is wrong. Nothing was written.
    Input,
    /// Stored bytes fail verification.
    Damaged,
    /// The store cannot be opened, read or written just now.
    Unavailable,
    /// The data names a format or semantics version that this release does not know.
    Unsupported,
}

/// Why a request that is well formed was refused. Such an error has the kind [`ErrorKind::Input`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// What it names does not exist, or the reader may not see it.
    NotFound,
    /// Whoever asks may not do this.
    Forbidden,
    /// The store has moved on since the request was prepared.
    Conflict,
    /// A limit on what is held open has been reached.
    TooMany,
}

/// A failure with its place, its cause and, where there is one, what to try.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.message(as_field))]
pub struct Error {
    kind: ErrorKind,
    refusal: Option<Refusal>,
    place: Option<String>,
    cause: String,
    hint: Option<Box<Hint>>,
}

/// Hints and places name an option as `--valid-to`. Only the command line shows it so: to everyone
/// else it is the field `valid_to`.
#[derive(Clone, Debug)]
struct Hint {
    with_flags: String,
    with_fields: String,
}

fn as_field(flag: &str) -> String {
    flag.trim_start_matches('-').replace('-', "_")
}

impl Error {
    fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        let mut cause: String = cause.into();
        if cause.len() > MAX_CAUSE_BYTES {
            let [start, end] =
                [END_BYTES, cause.len() - END_BYTES].map(|at| cause.floor_char_boundary(at));
            cause.replace_range(start..end, "…");
        }
        Self { kind, refusal: None, place: None, cause, hint: None }
    }

    pub(crate) fn input(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, cause)
    }

    pub(crate) fn refused(refusal: Refusal, cause: impl Into<String>) -> Self {
        Self { refusal: Some(refusal), ..Self::input(cause) }
    }

    pub(crate) fn damaged(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Damaged, cause)
    }

    pub(crate) fn unavailable(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, cause)
    }

    pub(crate) fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, cause)
    }

    /// Names the place, outermost last: `.at("line 3").at("rows.csv")` reads `rows.csv, line 3`.
    pub(crate) fn at(mut self, place: impl std::fmt::Display) -> Self {
        self.place = Some(match self.place.take() {
            Some(inner) => format!("{place}, {inner}"),
            None => place.to_string(),
        });
        self
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        // A whole command, such as `knowable impact --open`, stays as it is typed.
        static FLAG: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"`knowable [^`]*`|\B(--[a-z][a-z-]*)").expect("a valid pattern")
        });
        let with_flags = hint.into();
        let with_fields = FLAG.replace_all(&with_flags, |found: &Captures| match found.get(1) {
            Some(flag) => format!("`{}`", as_field(flag.as_str())),
            None => found[0].into(),
        });
        self.hint = Some(Box::new(Hint { with_fields: with_fields.into(), with_flags }));
        self
    }

    /// Names the field of a request as the place.
    pub(crate) fn at_option(self, field: &str) -> Self {
        self.at(format!("--{}", field.replace('_', "-")))
    }

    fn message(&self, spell: fn(&str) -> String) -> String {
        match &self.place {
            Some(flag) if flag.starts_with("--") && !flag.contains(' ') => {
                format!("{}: {}", spell(flag), self.cause)
            }
            Some(place) => format!("{place}: {}", self.cause),
            None => self.cause.clone(),
        }
    }

    /// The message and the hint, with options spelt as flags.
    pub(crate) fn for_command_line(&self) -> (String, Option<&str>) {
        (self.message(str::to_string), self.hint.as_ref().map(|hint| hint.with_flags.as_str()))
    }

    /// The same error, with its place and its cause put through `reword`.
    pub(crate) fn reworded(self, reword: impl Fn(&str) -> String) -> Self {
        Self { place: self.place.as_deref().map(&reword), cause: reword(&self.cause), ..self }
    }

    /// Whose problem this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Why the request was refused, if it was well formed.
    pub fn refusal(&self) -> Option<Refusal> {
        self.refusal
    }

    /// What to try next.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_ref().map(|hint| hint.with_fields.as_str())
    }
}
