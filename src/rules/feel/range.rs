//! Ranges: `[1..5)`, and tests such as `< 10`.

use std::fmt;

use super::{
    Value,
    ast::{Comparison, Junction},
    compare::{kleene, order},
    convert::quoted,
    fault::Outcome,
    value::Range,
};

impl Range {
    pub(super) fn between(start: Value, end: Value, included: (bool, bool)) -> Outcome<Self> {
        let known = |value: &Value| !matches!(value, Value::Null | Value::Unknown(_));
        if known(&start) && known(&end) {
            order(&start, &end)?;
        }
        Ok(Self { start, end, included, test: None })
    }

    pub(super) fn test(comparison: Comparison, value: Value) -> Self {
        let (start, end, included) = match comparison {
            Comparison::Less => (Value::Null, value, (false, false)),
            Comparison::AtMost => (Value::Null, value, (false, true)),
            Comparison::Greater => (value, Value::Null, (false, false)),
            Comparison::AtLeast => (value, Value::Null, (true, false)),
            Comparison::Equal => (value.clone(), value, (true, true)),
            Comparison::NotEqual => (value.clone(), value, (false, false)),
        };
        Self { start, end, included, test: Some(comparison) }
    }

    pub(super) fn is_open_below(&self) -> bool {
        matches!(self.test, Some(Comparison::Less | Comparison::AtMost))
    }

    pub(super) fn is_open_above(&self) -> bool {
        matches!(self.test, Some(Comparison::Greater | Comparison::AtLeast))
    }

    /// What a test compares with.
    fn operand(&self) -> &Value {
        if self.is_open_below() { &self.end } else { &self.start }
    }

    pub(super) fn contains(&self, value: &Value) -> Outcome<bool> {
        if let Some(comparison) = self.test {
            return comparison.apply(value, self.operand());
        }
        let above = if self.included.0 { Comparison::AtLeast } else { Comparison::Greater };
        let below = if self.included.1 { Comparison::AtMost } else { Comparison::Less };
        kleene(Junction::All, [above.apply(value, &self.start), below.apply(value, &self.end)])
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(comparison) = self.test {
            return write!(f, "({} {})", comparison.symbol(), quoted(self.operand()));
        }
        let open = if self.included.0 { '[' } else { '(' };
        let close = if self.included.1 { ']' } else { ')' };
        write!(f, "{open}{}..{}{close}", quoted(&self.start), quoted(&self.end))
    }
}
