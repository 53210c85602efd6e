//! Text with holes: `£{excess:.2} is above the cap`.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use rust_decimal::RoundingStrategy;
use serde_json::Value as Json;

use super::{
    Formula, Problem,
    feel::{Scope, Value},
};
use crate::model::EvaluatorVersion;

/// A playbook's templates have equal shares of this.
const MAX_TEXT_BYTES: usize = 16 << 20;

/// Text in which `{EXPRESSION}` stands for a value, and `{{` and `}}` for braces.
#[derive(Debug)]
pub struct Template {
    parts: Vec<Part>,
    /// How many templates share the limit. Zero for no limit.
    sharers: Arc<AtomicUsize>,
}

#[derive(Debug)]
enum Part {
    Text(String),
    /// An expression, and how many decimal places to show.
    Hole(Formula, Option<u32>),
}

impl Template {
    pub fn parse(
        source: &str,
        mut line: usize,
        evaluator: EvaluatorVersion,
    ) -> Result<Self, Problem> {
        let mut parts = Vec::new();
        let mut rest = source.trim_end();
        while let Some(at) = rest.find(['{', '}']) {
            let (text, tail) = rest.split_at(at);
            line += text.matches('\n').count();
            if tail.starts_with("{{") || tail.starts_with("}}") {
                parts.push(Part::Text(rest[..=at].into()));
                rest = &tail[2..];
                continue;
            }
            let end = closing_brace(tail).ok_or_else(|| {
                Problem::error(line, format!("a `{}` has no partner", &tail[..1]))
                    .hint("write {{ or }} for a brace itself".to_string())
            })?;
            let (expression, places) = split_places(&tail[1..end]);
            parts.push(Part::Text(text.into()));
            parts.push(Part::Hole(Formula::parse(expression, line, evaluator)?, places));
            line += expression.matches('\n').count();
            rest = &tail[end + 1..];
        }
        parts.push(Part::Text(rest.into()));
        Ok(Self { parts, sharers: Arc::default() })
    }

    /// This template, as one more of those that `sharers` counts.
    pub fn sharing(self, sharers: &Arc<AtomicUsize>) -> Self {
        sharers.fetch_add(1, Relaxed);
        Self { sharers: sharers.clone(), ..self }
    }

    /// The parts end to end, unless they come to more than this template's share.
    fn join(&self, parts: impl Iterator<Item = Result<String, String>>) -> Result<String, String> {
        let most = MAX_TEXT_BYTES.checked_div(self.sharers.load(Relaxed)).unwrap_or(usize::MAX);
        let mut text = String::new();
        for part in parts {
            text += &part?;
            if text.len() > most {
                return Err(format!("its text is longer than the limit of {most} bytes"));
            }
        }
        Ok(text)
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.parts.iter().filter_map(|part| match part {
            Part::Hole(formula, _) => Some(formula),
            Part::Text(_) => None,
        })
    }

    /// The text, or why a hole cannot be filled.
    pub fn render(&self, scope: &Scope) -> Result<String, String> {
        self.trace(scope, &mut BTreeSet::new())
    }

    /// Like [`Self::render`], and adds the names and fields that it read to `used`.
    pub fn trace(&self, scope: &Scope, used: &mut BTreeSet<String>) -> Result<String, String> {
        let parts = self.parts.iter().map(|part| match part {
            Part::Text(text) => Ok(text.clone()),
            Part::Hole(formula, places) => fill(formula, *places, formula.trace(scope, used)),
        });
        self.join(parts)
    }

    /// The text with `?` in each hole that cannot be filled, for messages that release nothing.
    pub fn sketch(&self, scope: &Scope) -> String {
        let parts = self.parts.iter().map(|part| match part {
            Part::Text(text) => text.clone(),
            Part::Hole(formula, places) => {
                fill(formula, *places, formula.eval(scope)).unwrap_or_else(|_| "?".into())
            }
        });
        self.join(parts.map(Ok)).unwrap_or_else(|_| "?".into())
    }
}

fn fill(formula: &Formula, places: Option<u32>, value: Value) -> Result<String, String> {
    let value = formula.require(value)?;
    let Some(places) = places else {
        return Ok(plain(&value));
    };
    let number =
        value.as_number().ok_or_else(|| format!("`{}` is not a number", formula.source))?;
    let mut rounded = number.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero);
    rounded.rescale(places);
    rounded.set_sign_positive(rounded.is_zero() || rounded.is_sign_positive());
    Ok(rounded.to_string())
}

/// A value as it reads in a sentence: no quotes around text, commas between a list's items.
pub fn plain(value: &Value) -> String {
    plain_json(&value.to_json())
}

pub fn plain_json(json: &Json) -> String {
    match json {
        Json::String(text) => text.clone(),
        Json::Array(items) => items.iter().map(plain_json).collect::<Vec<_>>().join(", "),
        Json::Object(fields) => {
            let pairs = fields.iter().map(|(key, field)| format!("{key}: {}", plain_json(field)));
            format!("({})", pairs.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// Where the hole that opens `text` ends, passing over strings and nested contexts.
fn closing_brace(text: &str) -> Option<usize> {
    let (mut depth, mut quoted, mut escaped) = (0usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if quoted => escaped = true,
            b'"' => quoted = !quoted,
            b'{' if !quoted => depth += 1,
            b'}' if !quoted => {
                depth = depth.checked_sub(1)?;
                if depth == 0 {
                    return Some(at);
                }
            }
            _ => {}
        }
    }
    None
}

/// Splits `total:.2`, or `total:.2f` as other languages write it.
fn split_places(hole: &str) -> (&str, Option<u32>) {
    let split = hole.rsplit_once(":.").and_then(|(expression, places)| {
        let places = places.trim_end().trim_end_matches('f').parse().ok()?;
        (places <= 28).then_some((expression, Some(places)))
    });
    split.unwrap_or((hole, None))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(source: &str) -> Result<String, String> {
        let scope = [("n", "2.5"), ("item", r#"{"tags": ["a", "b"]}"#)]
            .map(|(name, json)| (name.into(), Value::from_json(&json.parse().unwrap())));
        Template::parse(source, 1, EvaluatorVersion::Feel1)
            .map_err(|problem| problem.message)?
            .render(&Scope::from_iter(scope))
    }

    #[test]
    fn holes_take_expressions_and_decimal_places() {
        assert_eq!(render("£{n:.2}, {n:.0f}, {n + 1}").unwrap(), "£2.50, 3, 3.5");
        assert_eq!(render("{-0.001:.2}").unwrap(), "0.00");
        assert_eq!(render("{{{item.tags}}} é").unwrap(), "{a, b} é");
        assert_eq!(render(r#"{ {a: "}"}.a }"#).unwrap(), "}");
    }

    #[test]
    fn a_hole_that_cannot_be_filled_is_never_left_blank() {
        assert!(render("{item.price}").unwrap_err().contains("price"));
        assert!(render("{item.tags:.2}").unwrap_err().contains("not a number"));
        assert!(render("a { b").unwrap_err().contains("no partner"));
        assert!(render("a } b").unwrap_err().contains("no partner"));
    }
}
