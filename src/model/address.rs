//! Where a passage lives: `SOURCE#PARAGRAPH`, or a bare source.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{Error, Result};

const MAX_PART_BYTES: usize = 1024;

/// A source and, optionally, one of its paragraphs. Case-sensitive, in Unicode NFC.
///
/// ```
/// let address: knowable::Address = "GDPR#37(1)(c)".parse()?;
/// assert_eq!((address.source(), address.paragraph()), ("GDPR", Some("37(1)(c)")));
/// # Ok::<(), knowable::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(String);

impl Address {
    /// Joins parts that are already clean. An empty paragraph means the bare source.
    pub(crate) fn join(source: &str, paragraph: &str) -> Self {
        Self(if paragraph.is_empty() { source.into() } else { [source, "#", paragraph].concat() })
    }

    /// An address as the store keeps it, which was cleaned on its way in.
    pub(crate) fn stored(address: impl Into<String>) -> Self {
        Self(address.into())
    }

    /// A source's name, trimmed and in NFC.
    pub(crate) fn clean_source(source: &str) -> Result<String> {
        if source.contains('#') {
            return Err(Error::input(format!("the source {source:?} holds a '#'"))
                .with_hint("'#' separates a source from its paragraph; choose a name without it"));
        }
        clean("source", source)
    }

    /// A paragraph's number, trimmed and in NFC.
    pub(crate) fn clean_paragraph(paragraph: &str) -> Result<String> {
        clean("paragraph", paragraph)
    }

    /// The part before the `#`.
    pub fn source(&self) -> &str {
        self.0.split_once('#').map_or(&self.0, |(source, _)| source)
    }

    /// The part after the `#`.
    pub fn paragraph(&self) -> Option<&str> {
        self.0.split_once('#').map(|(_, paragraph)| paragraph)
    }

    /// The paragraph, or the empty string that stands for the bare source in keys.
    pub(crate) fn key(&self) -> &str {
        self.paragraph().unwrap_or_default()
    }

    /// The whole address.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn clean(what: &str, text: &str) -> Result<String> {
    let text: String =
        if text.is_ascii() { text.trim().into() } else { text.trim().nfc().collect() };
    let fault = if text.is_empty() {
        "is empty".to_string()
    } else if text.len() > MAX_PART_BYTES {
        format!("is longer than {MAX_PART_BYTES} bytes")
    } else if text.chars().any(char::is_control) {
        format!("{text:?} holds a control character")
    } else {
        return Ok(text);
    };
    Err(Error::input(format!("the {what} {fault}"))
        .with_hint("an address is SOURCE#PARAGRAPH, such as GDPR#37(1)(c), or a bare source"))
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_clean = |part: &str| {
            (1..=MAX_PART_BYTES).contains(&part.len())
                && part.bytes().all(|it| it.is_ascii_graphic())
        };
        Ok(match text.split_once('#') {
            Some((source, paragraph)) if is_clean(source) && is_clean(paragraph) => {
                Self(text.into())
            }
            Some((source, paragraph)) => {
                Self::join(&Self::clean_source(source)?, &Self::clean_paragraph(paragraph)?)
            }
            None => Self(Self::clean_source(text)?),
        })
    }
}

impl TryFrom<String> for Address {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.0
    }
}

impl AsRef<str> for Address {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}
