//! Numbers too large for arithmetic, such as the `9e99` that closes a top band. They can be compared.

use std::{cmp::Ordering, fmt};

use super::number;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vast {
    is_negative: bool,
    /// The power of ten of its first digit.
    exponent: i64,
    /// Without zeros at either end.
    digits: String,
}

impl Vast {
    /// None unless `text` is a number beyond every decimal.
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = format!("{whole}{fraction}");
        let digits = all.trim_start_matches('0');
        let exponent = i64::from(exponent.parse::<i32>().ok()?) + digits.len() as i64
            - fraction.len() as i64
            - 1;
        let is_vast =
            number::is_digits(digits) && (exponent > 28 || exponent == 28 && digits >= "8");
        is_vast.then(|| Self {
            is_negative: text.starts_with('-'),
            exponent,
            digits: digits.trim_end_matches('0').into(),
        })
    }

    pub fn negated(&self) -> Self {
        Self { is_negative: !self.is_negative, ..self.clone() }
    }

    /// How it stands to any decimal.
    pub fn sign(&self) -> Ordering {
        if self.is_negative { Ordering::Less } else { Ordering::Greater }
    }

    pub fn order(&self, other: &Self) -> Ordering {
        let size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        self.sign().cmp(&other.sign()).then(if self.is_negative { size.reverse() } else { size })
    }
}

impl fmt::Display for Vast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_negative { "-" } else { "" };
        let (first, rest) = self.digits.split_at(1);
        let point = if rest.is_empty() { "" } else { "." };
        write!(f, "{sign}{first}{point}{rest}e+{}", self.exponent)
    }
}
