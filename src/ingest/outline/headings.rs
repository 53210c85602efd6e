//! Numbers that are evident in a marked heading, though in running text they would be amounts
//! or references.

use std::sync::LazyLock;

use regex::Regex;

use super::number::{Kind, Number, path};
use crate::model::pattern;

/// The number of a heading that `Number::opening` finds none in. May mend the heading's spacing.
pub fn number(text: &mut String) -> Option<Number> {
    glued(text).or_else(|| subdivided(text)).or_else(|| long(text))
}

/// `3.Logging`, and `3Liability` where a style sheet makes the space.
fn glued(text: &mut String) -> Option<Number> {
    static GLUED: LazyLock<Regex> = pattern!(r"^([0-9]{1,2}(?:\.[0-9]{1,2})*\.?)\p{Lu}\p{Ll}{2}");
    let end = GLUED.captures(text)?[1].len();
    text.insert(end, ' ');
    Number::opening(text)
}

/// `164.312(a)(1)`, `Article 7(1)`.
fn subdivided(text: &str) -> Option<Number> {
    static POINTS: LazyLock<Regex> =
        pattern!(r"^([^(]{1,30}[0-9A-Za-z])((?:\([0-9A-Za-z]{1,4}\))+)");
    let found = POINTS.captures(text)?;
    let stem = Number::opening(&found[1]).or_else(|| long(&found[1]));
    let stem = stem.filter(|stem| stem.end == found[1].len() && !stem.is_simple())?;
    let (value, steps) = (stem.value + &found[2], [stem.path, path(&found[2])].concat());
    let number = Number::ending(stem.kind, value, steps, text, found[0].len())?;
    Some(Number { announced: stem.announced, ..number })
}

/// `1910.1200`, `52.204-21`.
fn long(text: &str) -> Option<Number> {
    static LONG: LazyLock<Regex> =
        pattern!(r"^[0-9]{1,4}\.(?:[0-9]{3,5}-[0-9]{1,3}|[0-9]{1,5}[a-z]?)");
    let value = LONG.find(text)?.as_str();
    Number::ending(Kind::Decimal, value.into(), path(value), text, value.len())
}
