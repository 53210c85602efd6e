//! What a cell says: FEEL's unary tests, with text, dates and amounts also as people type them.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    model::{Component, EvaluatorVersion},
    rules::feel::{Comparison, Expression, Mode, Scope, Value, equal},
};

type Outcome<T> = Result<T, String>;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is ours")
}

/// One alternative of a cell.
#[derive(Debug)]
enum Alternative {
    /// A value, and how it was written: the text `007` is not the text `7`.
    Equal(Value, String),
    /// All of these hold.
    Bounds(Vec<(Comparison, Value)>),
    /// An expression of `?`.
    Condition(Expression),
}

/// A test of one input. With no alternatives, anything passes.
#[derive(Debug, Default)]
pub struct Test {
    alternatives: Vec<Alternative>,
    is_negated: bool,
}

fn is_blank(cell: &str) -> bool {
    matches!(cell.trim(), "" | "-" | "–" | "—")
}

/// The value that a cell states. What is no number, date or FEEL literal is text.
pub fn value(cell: &str) -> Outcome<Value> {
    static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^([-−+]?)\p{Sc}?\s?((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)?(?:\.\d+)?(?:[eE][-+]?\d+)?)\s?\p{Sc}?$",
        )
    });
    static LITERAL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^(@?".*"|(date|time|date and time|duration)\s*\(.*\))$"#));
    static DAY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d{4}-\d\d-\d\d$"));
    let cell = cell.trim();
    let amount = AMOUNT
        .captures(cell)
        .filter(|it| it[2].starts_with(|ch: char| ch.is_ascii_digit() || ch == '.'));
    let feel = match amount {
        _ if is_blank(cell) => return Ok(Value::Null),
        Some(parts) => format!(
            "{}{}",
            if matches!(&parts[1], "-" | "−") { "-" } else { "" },
            parts[2].replace(',', "")
        ),
        None if DAY.is_match(cell) => format!("@\"{cell}\""),
        None if LITERAL.is_match(cell) => cell.into(),
        None if ["true", "false", "null"].contains(&cell.to_lowercase().as_str()) => {
            cell.to_lowercase()
        }
        None => {
            return Ok(Value::from_date_time(cell)
                .filter(|_| !cell.contains(['@', '[']))
                .unwrap_or(Value::string(cell)));
        }
    };
    let value = parsed(&feel)?.eval(&Scope::default(), Mode::Strict).value;
    value.unknown().map(String::from).map_or(Ok(value), Err)
}

fn parsed(feel: &str) -> Outcome<Expression> {
    Expression::parse_as(feel, EvaluatorVersion::newest()).map_err(|error| error.message)
}

/// The parts between commas that are outside quotes, brackets and numbers.
fn alternatives(cell: &str) -> Outcome<Vec<&str>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0usize;
    let mut is_quoted = false;
    for (at, ch) in cell.char_indices() {
        let in_interval = || cell[start..at].contains("..");
        match ch {
            '"' if !cell[..at].ends_with('\\') => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '[' if in_interval() => depth = depth.saturating_sub(1),
            ']' if cell[start..at].trim().is_empty() => depth += 1,
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            ',' if depth == 0 => {
                let digits = cell[at + 1..].bytes().take_while(u8::is_ascii_digit).count();
                match digits * usize::from(cell[..at].ends_with(|it: char| it.is_ascii_digit())) {
                    0 => parts.push(cell[std::mem::replace(&mut start, at + 1)..at].trim()),
                    3 => {}
                    _ => return Err(
                        "its comma could be a decimal mark or part two numbers; write 1.5, or 1, 5"
                            .into(),
                    ),
                }
            }
            _ => {}
        }
    }
    parts.push(cell[start..].trim());
    Ok(parts)
}

impl Alternative {
    fn parse(text: &str) -> Outcome<Self> {
        static INTERVAL: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^([\[(\]])(.+?)\.\.(.+)([\])\[])$"));
        static COMPARISON: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(<=|>=|!=|[<>=≤≥≠])(.+)$"));
        let names_input =
            |it: &Expression| it.names().contains("?") || it.maybe_names().contains("?");
        if let Some(condition) =
            text.contains('?').then(|| parsed(text).ok().filter(names_input)).flatten()
        {
            return Ok(Self::Condition(condition));
        }
        if let Some(parts) = INTERVAL.captures(text) {
            let low = if &parts[1] == "[" { Comparison::AtLeast } else { Comparison::Greater };
            let high = if &parts[4] == "]" { Comparison::AtMost } else { Comparison::Less };
            return Ok(Self::Bounds(vec![(low, value(&parts[2])?), (high, value(&parts[3])?)]));
        }
        let Some(parts) = COMPARISON.captures(text) else {
            return Ok(Self::Equal(value(text)?, text.into()));
        };
        let symbol = parts[1].replace('≤', "<=").replace('≥', ">=").replace('≠', "!=");
        let comparison = Comparison::from_symbol(&symbol).ok_or("it is no comparison")?;
        Ok(Self::Bounds(vec![(comparison, value(&parts[2])?)]))
    }

    fn passes(&self, input: &Value) -> Outcome<bool> {
        match self {
            Self::Equal(Value::Null, _) => Ok(*input == Value::Null),
            Self::Equal(wanted @ (Value::Date(_) | Value::DateTime(_)), _) => {
                equal(&like(input, wanted), wanted)
            }
            Self::Equal(wanted, written)
                if input.as_str().is_some() && wanted.as_str().is_none() =>
            {
                Ok(input.as_str() == Some(written))
            }
            Self::Equal(wanted, _) => equal(input, wanted),
            Self::Bounds(bounds) => {
                let holds = |(comparison, bound): &(Comparison, Value)| {
                    comparison.apply(&like(input, bound), bound)
                };
                bounds.iter().try_fold(true, |all, bound| Ok(all && holds(bound)?))
            }
            Self::Condition(condition) => {
                let result = condition
                    .eval(&Scope::from_iter([("?".into(), input.clone())]), Mode::Strict)
                    .value;
                result.as_bool().ok_or_else(|| {
                    result.unknown().unwrap_or("it is neither true nor false").into()
                })
            }
        }
    }
}

/// `input` as a table means it beside `bound`: JSON has dates as text, and a time is on its own day.
fn like(input: &Value, bound: &Value) -> Value {
    let typed = match (input, bound) {
        (Value::String(text), Value::Date(_) | Value::DateTime(_)) => {
            value(text).unwrap_or_else(|_| input.clone())
        }
        _ => input.clone(),
    };
    match bound {
        Value::Date(_) => typed.day().unwrap_or(typed),
        _ => typed,
    }
}

impl Test {
    pub fn parse(cell: &str) -> Outcome<Self> {
        let cell = cell.trim();
        if is_blank(cell) {
            return Ok(Self::default());
        }
        let negated = cell
            .strip_prefix("not")
            .and_then(|it| it.trim_start().strip_prefix('(')?.strip_suffix(')'));
        let parts = alternatives(negated.unwrap_or(cell))?;
        let mut alternatives =
            parts.iter().map(|it| Alternative::parse(it)).collect::<Outcome<Vec<_>>>()?;
        // A name such as `Korea, Republic of` is also itself.
        if parts.len() > 1
            && alternatives.iter().all(|it| matches!(it, Alternative::Equal(Value::String(_), _)))
        {
            alternatives
                .push(Alternative::Equal(Value::string(negated.unwrap_or(cell)), String::new()));
        }
        Ok(Self { alternatives, is_negated: negated.is_some() })
    }

    /// For a column of limits, such as "issued before": the input stands so to the cell.
    pub fn limit(cell: &str, comparison: Comparison) -> Outcome<Self> {
        let bound = Some(value(cell)?).filter(|it| *it != Value::Null);
        Ok(Self {
            alternatives: Vec::from_iter(
                bound.map(|it| Alternative::Bounds(vec![(comparison, it)])),
            ),
            is_negated: false,
        })
    }

    pub fn passes(&self, input: &Value) -> Outcome<bool> {
        if self.alternatives.is_empty() {
            return Ok(true);
        }
        if let Some(cause) = input.unknown() {
            return Err(cause.into());
        }
        let mut fault = None;
        for alternative in &self.alternatives {
            match alternative.passes(input) {
                Ok(true) => return Ok(!self.is_negated),
                Ok(false) => {}
                Err(cause) => fault = fault.or(Some(cause)),
            }
        }
        fault.map_or(Ok(self.is_negated), Err)
    }

    /// The values at which its answer may turn. None if an expression hides them.
    pub fn turning_points(&self) -> Option<Vec<&Value>> {
        let mut points = Vec::new();
        for alternative in &self.alternatives {
            match alternative {
                Alternative::Equal(_, written) if written.is_empty() => {}
                Alternative::Equal(value, _) => points.push(value),
                Alternative::Bounds(bounds) => points.extend(bounds.iter().map(|(_, value)| value)),
                Alternative::Condition(_) => return None,
            }
        }
        Some(points)
    }

    pub fn is_ordered(&self) -> bool {
        self.alternatives.iter().any(|it| matches!(it, Alternative::Bounds(_)))
    }

    /// Whether it passes values that it does not name.
    pub fn is_open(&self) -> bool {
        self.is_negated || self.alternatives.is_empty()
    }
}
